"""What teammates tell each other, and the jobs that each works out from the bids.

A player sends only what it senses, so every position heard carries the sender's noise.
"""

import math

import numpy as np

from gambeta.jit import Pointer, compiled, pointer
from gambeta.worlds.soccer.geometry import angle_of, clip, direction, length, wrap
from gambeta.worlds.soccer.intrinsics import view
from gambeta.worlds.soccer.lanes import lanes, lesser, unpacked
from gambeta.worlds.soccer.layout import Record
from gambeta.worlds.soccer.noise import happens, stirred
from gambeta.worlds.soccer.team.layout import (
    ATTACK,
    DEFEND,
    MESSAGE,
    MESSAGE_SIZE,
    NO_JOB,
    STATE_SIZE,
    SUPPORT,
)
from gambeta.worlds.soccer.team.quantities import MAX_BID
from gambeta.worlds.soccer.team.sides import members

_NO_BID = math.inf


@compiled
def fall_silent(says: Record) -> None:
    """A player at the start: it has no bid, no job, and no sighting that another's cannot beat."""
    says.attack = says.defend = says.support = _NO_BID
    says.job, says.ball_range = NO_JOB, math.inf


@compiled
def bid(game: Record, says: Record, controls: Record) -> None:
    """Take a player's bids from its controls. The bid for the job that it holds counts for less."""
    share = game.messages.incumbent_share
    says.attack = _cost(controls.attack_bid) * (share if says.job == ATTACK else 1.0)
    says.defend = _cost(controls.defend_bid) * (share if says.job == DEFEND else 1.0)
    says.support = _cost(controls.support_bid)


@compiled
def mailbags(game: Record, state: Record, memory: Pointer) -> tuple[Pointer, Pointer]:
    """Where this tick's messages are put, and those that arrive in it. The first arrive at once."""
    bags, size = int(game.messages.delay) + 1, int(game.count) * MESSAGE_SIZE
    sent = int(state.clock) % bags
    arriving = sent + 1 if sent + 1 < bags and state.clock >= game.messages.delay else 0
    return pointer(memory, STATE_SIZE + sent * size), pointer(memory, STATE_SIZE + arriving * size)


@compiled
def speak(game: Record, state: Record, index: int, out: Record, bag: Pointer) -> None:
    """Send a player's pose, freshest sighting and bids, given its readings."""
    robot, field = state.robots[index], game.world.field
    says = robot.says
    says.x, says.y, says.keeper = out.x, out.y, robot.keeper
    if out.ball_seen:
        cosine, sine = direction(out.heading + out.ball_angle)
        says.ball_x = clip(out.x + out.ball_distance * cosine, -field.farthest_x, field.farthest_x)
        says.ball_y = clip(out.y + out.ball_distance * sine, -field.farthest_y, field.farthest_y)
        says.ball_tick, says.ball_range = state.clock, out.ball_distance
    lasts = game.messages.delay + game.messages.timeout + 1.0
    says.expires = 0.0 if robot.off else state.clock + lasts
    _copy(says, _letter(bag, index))


@compiled
def listen(
    game: Record, state: Record, index: int, out: Record, bag: Pointer, draw: np.uint64
) -> None:
    """Take in the messages that reach a player, and write the readings that follow from them."""
    robot = state.robots[index]
    first, last = members(game, robot.sign)
    says, own, claimed = robot.says, index - first, False
    nearest, front, least, farthest = -1, -1, math.inf, -math.inf
    for number in range(last - first):
        heard, draw = robot.heard[number], stirred(draw)
        if number == own:
            _copy(says, heard)
            continue
        if not happens(draw, game.messages.loss):
            _copy(_letter(bag, first + number), heard)
        if heard.expires <= state.clock:
            continue
        claimed |= heard.job == ATTACK
        if _fresher(heard, says) and not out.ball_seen:
            says.ball_x, says.ball_y = heard.ball_x, heard.ball_y
            says.ball_tick, says.ball_range = heard.ball_tick, heard.ball_range
        if not heard.keeper:
            x, y = heard.x - out.x, heard.y - out.y
            if x * x + y * y < least:
                nearest, least = number, x * x + y * y
            if heard.x > farthest:
                front, farthest = number, heard.x
    out.ball_claimed = claimed
    out.time_since_team_ball = (state.clock - says.ball_tick) * game.world.tick
    _locate(game.world.field, robot, nearest, front, out)
    says.job, out.support_rank = _auction(robot.heard, last - first, own, state.clock)
    out.job = says.job


@compiled
def _cost(control: float) -> float:
    return lesser(control, MAX_BID) if control > 0.0 else _NO_BID


@compiled
def _letter(bag: Pointer, index: int) -> Record:
    return view(pointer(bag, index * MESSAGE_SIZE), MESSAGE)


@compiled
def _copy(source: Record, copy: Record) -> None:
    copy.expires, copy.x, copy.y, copy.keeper = source.expires, source.x, source.y, source.keeper
    copy.job, copy.ball_x, copy.ball_y = source.job, source.ball_x, source.ball_y
    copy.ball_tick, copy.ball_range = source.ball_tick, source.ball_range
    copy.attack, copy.defend, copy.support = source.attack, source.defend, source.support


@compiled
def _fresher(one: Record, other: Record) -> bool:
    """Of two sightings in one tick, the nearer is the more exact."""
    tied = (one.ball_tick == other.ball_tick) & (one.ball_range < other.ball_range)
    return (one.ball_tick > other.ball_tick) | tied


@compiled
def _locate(field: Record, robot: Record, nearest: int, front: int, out: Record) -> None:
    """The ball and two teammates, from where the player believes that it stands."""
    says, mate, front_mate = robot.says, robot.heard[max(nearest, 0)], robot.heard[max(front, 0)]
    x = lanes(says.ball_x, mate.x, front_mate.x, 0.0)
    y = lanes(says.ball_y, mate.y, front_mate.y, 0.0)
    distances = unpacked(lesser(length(x - out.x, y - out.y), field.longest))
    angles = unpacked(wrap(angle_of(x - out.x, y - out.y) - out.heading))
    to_goal = unpacked(length(x - field.end, y))
    out.team_ball_x, out.team_ball_y = says.ball_x, says.ball_y
    out.team_ball_distance = out.ball_distance if out.ball_seen else distances[0]
    out.team_ball_angle = out.ball_angle if out.ball_seen else angles[0]
    out.mate_heard = nearest >= 0
    if nearest >= 0:
        out.mate_x, out.mate_y, out.mate_to_goal = mate.x, mate.y, to_goal[1]
        out.front_mate_x, out.front_mate_y = front_mate.x, front_mate.y
        out.mate_distance, out.front_mate_distance = distances[1], distances[2]
        out.mate_angle, out.front_mate_angle = angles[1], angles[2]
        out.front_mate_to_goal = to_goal[2]
    else:
        out.mate_x = out.mate_y = out.mate_angle = 0.0
        out.front_mate_x = out.front_mate_y = out.front_mate_angle = 0.0
        out.mate_distance = out.front_mate_distance = field.longest
        out.mate_to_goal = out.front_mate_to_goal = field.longest


@compiled
def _auction(heard: Record, size: int, own: int, clock: float) -> tuple[float, float]:
    """A player's job, and its rank among the supporters. Ties go to the first named."""
    if not _bidding(heard[own], clock):
        return NO_JOB, 0.0
    attacker, defender, attack, defend = -1, -1, _NO_BID, _NO_BID
    for number in range(size):
        if heard[number].expires > clock and heard[number].attack < attack:
            attacker, attack = number, heard[number].attack
    for number in range(size):
        if heard[number].expires > clock and number != attacker and heard[number].defend < defend:
            defender, defend = number, heard[number].defend
    if own in (attacker, defender):
        return ATTACK if own == attacker else DEFEND, 0.0
    rank, support = 0.0, heard[own].support
    for number in range(size):
        other = heard[number]
        if number not in (attacker, defender) and _bidding(other, clock):
            rank += other.support < support or (other.support == support and number < own)
    return SUPPORT, rank


@compiled
def _bidding(message: Record, clock: float) -> bool:
    lowest = lesser(message.attack, lesser(message.defend, message.support))
    return (message.expires > clock) & (lowest < _NO_BID)
