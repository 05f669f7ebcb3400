"""One cycle of the 2D simulation league: commands, noise, movement, collisions and decay."""

import math

import numpy as np

from gambeta.jit import Pointer, compiled
from gambeta.worlds.keepaway.layout import PLAYERS
from gambeta.worlds.keepaway.league import (
    BALL_DECAY,
    BALL_NOISE,
    BALL_TOP_ACCELERATION,
    BALL_TOP_SPEED,
    FULL_DASH,
    FULL_KICK,
    INERTIA,
    KICK_MARGIN,
    KICK_NOISE,
    PLAYER_DECAY,
    PLAYER_NOISE,
    PLAYER_RADIUS,
    PLAYER_TOP_SPEED,
    REBOUND,
    TOUCHING,
)
from gambeta.worlds.keepaway.vectors import angle, capped, relative, size, squared, unit
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.geometry import direction, wrap
from gambeta.worlds.soccer.layout import Record

_LEVELS = 1024
_SHARES = (np.arange(_LEVELS) + 0.5) / _LEVELS
_DIRECTIONS = np.round(np.exp(1j * math.tau * _SHARES), 9)


@compiled
def advance(state: Record, noise: float, random: Pointer) -> None:
    """Carry out every command, and move everything.

    There is one draw for each body whatever happens, so two behaviours meet the same noise.
    """
    ball, impulse = state.ball, 0j
    for index in range(PLAYERS):
        player, draw = state.players[index], np.int64(bits(random))
        if player.kick != 0:
            impulse += _impulse(player, ball, noise * _jitter(draw >> 20))
        if player.moment != 0:
            slip = 1 + noise * PLAYER_NOISE * (2 * _share(draw >> 20) - 1)
            face(player, player.heading + slip * player.moment / inertia(player))
        player.velocity += player.dash * FULL_DASH * player.facing
        _move(player, PLAYER_TOP_SPEED, noise * PLAYER_NOISE * _jitter(draw))
        player.velocity *= PLAYER_DECAY
        player.dash, player.moment, player.kick = 0.0, 0.0, 0j
    ball.velocity += capped(impulse, BALL_TOP_ACCELERATION)
    _move(ball, BALL_TOP_SPEED, noise * BALL_NOISE * _jitter(np.int64(bits(random))))
    ball.velocity *= BALL_DECAY
    _collide(state)


@compiled
def face(player: Record, heading: float) -> None:
    """Set a player's heading."""
    player.heading = wrap(heading)
    x, y = direction(player.heading)
    player.facing = complex(x, y)


@compiled
def inertia(player: Record) -> float:
    """What a turn's moment is divided by."""
    return 1 + INERTIA * size(player.velocity)


@compiled
def kick_strength(player: Record, ball: Record) -> float:
    """The acceleration of a kick at full power, which is less behind the body or far from it."""
    offset = relative(ball.at - player.at, player.facing)
    gap = max(size(offset) - TOUCHING, 0.0)
    return FULL_KICK * (1 - 0.25 * abs(angle(offset)) / math.pi - 0.25 * gap / KICK_MARGIN)


@compiled
def _impulse(player: Record, ball: Record, jitter: complex) -> complex:
    """A kick's acceleration. Its error grows with power, awkwardness and the ball's speed."""
    strength = kick_strength(player, ball)
    awkwardness = 1.5 - strength / FULL_KICK
    pace = 0.5 + 0.5 * size(ball.velocity) / (BALL_TOP_SPEED * BALL_DECAY)
    return strength * player.kick + KICK_NOISE * size(player.kick) * (awkwardness + pace) * jitter


@compiled
def _move(body: Record, top_speed: float, jitter: complex) -> None:
    velocity = capped(body.velocity, top_speed)
    body.velocity = velocity + size(velocity) * jitter
    body.at += body.velocity


@compiled
def _collide(state: Record) -> None:
    """Part what overlaps at the end of the cycle. As in the league, a fast ball can skip a body."""
    for first in range(PLAYERS):
        player = state.players[first]
        for second in range(first + 1, PLAYERS):
            _part(player, state.players[second], 2 * PLAYER_RADIUS, 0.5)
    for index in range(PLAYERS):
        _part(state.players[index], state.ball, TOUCHING, 0.0)


@compiled
def _part(first: Record, second: Record, apart: float, first_share: float) -> None:
    offset = second.at - first.at
    if squared(offset) < apart * apart:
        overlap = (apart + 1e-9) * unit(offset) - offset
        first.at -= first_share * overlap
        second.at += (1 - first_share) * overlap
        first.velocity *= REBOUND
        second.velocity *= REBOUND


@compiled
def _share(draw: np.int64) -> float:
    """A uniform number from 0 to 1, from the lowest 10 bits."""
    return (float(draw & (_LEVELS - 1)) + 0.5) * (1 / _LEVELS)


@compiled
def _jitter(draw: np.int64) -> complex:
    """A vector of any direction and a uniform length up to 1, from the lowest 20 bits."""
    return _share(draw) * complex(_DIRECTIONS[(draw >> 10) & (_LEVELS - 1)])
