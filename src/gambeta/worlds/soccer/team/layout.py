"""A team game's buffers as records.

Each robot is kept in its own side's frame, and the ball in the players'. The two frames differ
only in sign, so both sides meet the same arithmetic.
"""

from typing import Any

import numpy as np

from gambeta.worlds.soccer.layout import (
    BALL,
    DATA,
    OBSTACLES,
    POINT,
    ROBOT,
    as_tree,
    constants,
    leaves,
    record,
    shape,
)
from gambeta.worlds.soccer.layout import CONTROLS as BODY_CONTROLS
from gambeta.worlds.soccer.settings import Soccer
from gambeta.worlds.soccer.team.quantities import JOBS, PHASES, controls, facts, sensors
from gambeta.worlds.soccer.team.settings import MAX_SIDE, Player, Referee, TeamSoccer

ATTACK, DEFEND, SUPPORT, NO_JOB = map(float, range(len(JOBS)))
SET, KICK_OFF, PLAYING, FINISHED = map(float, range(len(PHASES)))
NO_FOUL, DEFENDING, PUSHING, CHARGING = 0.0, 1.0, 2.0, 3.0
STUCK, HALF_TIME = 4.0, 5.0
"""More of the ball's calls."""


def _rules(settings: TeamSoccer) -> dict[str, Any]:
    """What a team game adds to the constants. Times are in ticks."""
    referee, messages, ticks = settings.referee or Referee(), settings.messages, settings.ticks
    holders = [index for index, robot in enumerate(settings.robots.values()) if robot.has_ball]
    return {
        "players": len(settings.players),
        "count": len(settings.robots),
        "holder": holders[0] if holders else -1,
        "ball_ahead": settings.ball_ahead,
        "messages": {
            "delay": ticks(messages.delay),
            "loss": messages.loss,
            "timeout": ticks(messages.timeout),
            "incumbent_share": 1 - messages.hysteresis,
        },
        "referee": {
            "present": settings.referee is not None,
            "kicks_off": referee.kick_off != "none",
            "first_sign": {"players": 1, "opponents": -1}.get(referee.kick_off, 0),
            "half": ticks(referee.half_seconds),
            "game": game_ticks(settings) or 0,
            "set": ticks(referee.set_seconds),
            "removal": ticks(referee.removal_seconds),
            "pushing": ticks(referee.pushing_seconds),
            "stuck": ticks(referee.stuck_seconds),
        },
    }


def game_ticks(settings: TeamSoccer) -> int | None:
    """The steps until the referee ends the game."""
    referee = settings.referee
    return referee.halves * settings.ticks(referee.half_seconds) if referee else None


def packed(settings: TeamSoccer) -> np.ndarray:
    """The data buffer, which compiled code reads as a `GAME` record."""
    world = constants(settings)
    world["obstacles"]["count"] = len(settings.robots)  # any of them can hide the ball
    parts = [world, _rules(settings), *map(as_tree, settings.robots.values())]
    return np.array([leaf for part in parts for leaf in leaves(part)], dtype=np.float64)


def state_size(settings: TeamSoccer) -> int:
    """A `STATE`, and then the messages on their way: one for each robot and tick."""
    under_way = (settings.ticks(settings.messages.delay) + 1) * len(settings.robots)
    return STATE_SIZE + under_way * MESSAGE_SIZE


_RULES = _rules(TeamSoccer.model_construct())
GAME = record(
    (),
    ("world", DATA),
    *((key, shape(part)) for key, part in _RULES.items()),
    ("places", shape(as_tree(Player())), (2 * MAX_SIDE,)),
)
"""The buffer ends after the places of the robots that exist."""

_USUAL = Soccer()
_ADDED_CONTROLS = controls(_USUAL)[BODY_CONTROLS.itemsize // 8 :]
CONTROLS = record(
    (), ("body", BODY_CONTROLS), *((each.name, np.float64) for each in _ADDED_CONTROLS)
)
READINGS = record([*(each.name for each in sensors(_USUAL) + facts(_USUAL)), "undecided"])

MESSAGE = record(
    [
        "expires",  # the first tick at which it is ignored
        *("x", "y", "keeper", "job"),
        *("ball_x", "ball_y", "ball_tick", "ball_range"),  # the freshest sighting known
        *("attack", "defend", "support"),  # bids, less an incumbent's share; infinite for none
    ]
)
PLAYER = record(
    [
        "sign",  # 1 for a player and -1 for an opponent: from its frame to the ball's, and back
        *(ROBOT.names or ()),  # not first, or Numba would warn that this is a subtype of ROBOT
        "keeper",
        *("forward", "side", "turn"),  # the speeds that its legs achieve in this tick
        "sweep",  # how far it can reach in this slice
        *("blocks", "excess_x", "excess_y", "share"),  # how other robots are in its way
        *("sees_robot", "sees_opponent", "sees_keeper"),  # the nearest's index, or UNSEEN
        *("opponent_unseen", "keeper_unseen"),
        *("pass_made", "pass_received", "pushes", "charges", "foul"),  # in the current step
        "pushed_for",  # ticks of pushing, less ticks without
        *("off", "returns"),  # whether it is off the field, and the tick when it comes back
    ],
    ("says", MESSAGE),
    ("heard", MESSAGE, (MAX_SIDE,)),  # the last from each of its side, itself included
)
SIDE = record(["goals", "passes", "pass_completed"], ("ball", BALL), ("target", POINT), OBSTACLES)
"""A side's counts, and the field in its frame, with every robot as an obstacle."""
STATE = record(
    [
        "clock",  # ticks
        "first",  # the robot that is handled first in this step, wherever order could matter
        *("toucher", "owner", "touch_y"),  # the last touch: whose, their sign or 0, and where
        *("phase", "set_until", "kick_off_sign", "opening_sign"),
        *("still_x", "still_y", "still_since"),  # where the ball has lingered, and from when
    ],
    ("ball", BALL),
    ("sides", SIDE, (2,)),
    ("robots", PLAYER, (2 * MAX_SIDE,)),
)

CONTROLS_SIZE, READINGS_SIZE, MESSAGE_SIZE, STATE_SIZE = (
    layout.itemsize // 8 for layout in (CONTROLS, READINGS, MESSAGE, STATE)
)
