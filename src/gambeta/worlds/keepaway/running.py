"""The fixed skills of a player without the ball: intercepting, tackling and getting open."""

import math

import numpy as np

from gambeta.jit import compiled
from gambeta.worlds.keepaway.layout import FIRST_TAKER, PLAYERS
from gambeta.worlds.keepaway.league import BALL_DECAY, FULL_DASH, PLAYER_DECAY, REACH
from gambeta.worlds.keepaway.physics import inertia
from gambeta.worlds.keepaway.vectors import angle, relative, squared
from gambeta.worlds.soccer.geometry import clip, length
from gambeta.worlds.soccer.lanes import Numbers, greater, lanes, lesser, magnitude, unpacked
from gambeta.worlds.soccer.layout import Record

HORIZON = 100
"""The most cycles that a player looks ahead."""
_ALIGNED = math.tan(math.radians(7))
"""A player dashes without turning first if its target is within this slope of its heading."""
_SURE_REACH = 0.9 * REACH
"""A player plans with less than its reach, to allow for noise."""

_CYCLES = np.arange(HORIZON + 1)
_ROLL = np.round((1 - BALL_DECAY**_CYCLES) / (1 - BALL_DECAY), 9)
_DRIFT = np.round((1 - PLAYER_DECAY**_CYCLES) / (1 - PLAYER_DECAY), 9)
_RUN = FULL_DASH * np.cumsum(_DRIFT)
"""After so many cycles: how far a unit of velocity takes each body, and full dashes a player."""

_GRID = np.linspace(-0.7, 0.7, 5)
_SPOTS = np.resize((_GRID[:, None] + 1j * _GRID).ravel(), 28)
"""Where a keeper may wait, in half-lengths of the region: 25, repeated to fill groups of four."""
_CONE = 0.3
"""A pass is blocked by a taker that is within this slope of its line."""
_BLOCKED = 1e9
_ARRIVED = 1.5


@compiled
def ball_after(ball: Record, cycles: int) -> complex:
    """Where the ball will be if nobody touches it."""
    return complex(ball.at + _ROLL[cycles] * ball.velocity)


@compiled
def cycles_to_ball(player: Record, ball: Record, most: int) -> int:
    """How soon a player can have the ball in reach, by a turn and then dashes; at most `most`."""
    for cycles in range(1, most):
        offset = _offset(player, ball, cycles)
        if squared(offset) <= (_SURE_REACH + _RUN[cycles]) ** 2:
            dashes = cycles if _on_course(offset) else cycles - _turns(player, offset)
            if squared(offset) <= (_SURE_REACH + _RUN[max(dashes, 0)]) ** 2:
                return cycles
    return most


@compiled
def intercept(player: Record, ball: Record, cycles: int) -> None:
    """Run to meet the ball after that many cycles, or face it if it is coming anyway."""
    offset = _offset(player, ball, cycles)
    if squared(offset) <= _SURE_REACH**2:
        turn_to(player, ball.at)
    else:
        _run(player, offset, _on_course(offset))


@compiled
def tackle(player: Record, ball: Record) -> None:
    """Run at a ball that is being held. It will be kicked again, so its velocity says nothing."""
    offset = relative(ball.at - player.at - player.velocity, player.facing)
    _run(player, offset, _on_course(offset))


@compiled
def turn_to(player: Record, point: complex) -> None:
    """Face a point, as far as one turn can."""
    _turn_by(player, angle(relative(point - player.at - player.velocity, player.facing)))


@compiled
def get_open(player: Record, ball: Record, spot: complex) -> None:
    """Run to a spot, and face the ball from there."""
    offset = relative(spot - player.at - _DRIFT[HORIZON] * player.velocity, player.facing)
    if squared(spot - player.at) < _ARRIVED**2:
        turn_to(player, ball.at)
    else:
        _run(player, offset, abs(offset.imag) < _ALIGNED * offset.real)


@compiled
def open_spots(data: Record, state: Record, passer: int, origin: complex) -> tuple[complex, ...]:
    """For each of the next two keepers, the least crowded spot that a pass can reach.

    A spot's crowding is the sum of 1 / distance over the other four players. If a taker blocks
    every pass from `origin`, the spot is the centre.
    """
    players = state.players
    first, second = players[(passer + 1) % FIRST_TAKER].at, players[(passer + 2) % FIRST_TAKER].at
    first_least = second_least = _BLOCKED
    first_spot = second_spot = 0j
    for start in range(0, len(_SPOTS), 4):
        a, b, c, d = _SPOTS[start], _SPOTS[start + 1], _SPOTS[start + 2], _SPOTS[start + 3]
        x = lanes(a.real, b.real, c.real, d.real) * data.end
        y = lanes(a.imag, b.imag, c.imag, d.imag) * data.side
        shared = _nearness(x, y, players[passer].at)
        for taker in range(FIRST_TAKER, PLAYERS):
            at = players[taker].at
            blocking = _blocking(x - origin.real, y - origin.imag, at - origin)
            shared = shared + _nearness(x, y, at) + clip(blocking * 1e30, 0.0, _BLOCKED)
        for_first = unpacked(shared + _nearness(x, y, second))
        for_second = unpacked(shared + _nearness(x, y, first))
        for lane in range(4):
            if for_first[lane] < first_least:
                first_least, first_spot = for_first[lane], _SPOTS[start + lane]
            if for_second[lane] < second_least:
                second_least, second_spot = for_second[lane], _SPOTS[start + lane]
    return (
        complex(first_spot.real * data.end, first_spot.imag * data.side),
        complex(second_spot.real * data.end, second_spot.imag * data.side),
    )


@compiled
def _nearness(x: Numbers, y: Numbers, player: complex) -> Numbers:
    return 1.0 / greater(length(x - player.real, y - player.imag), 1e-6)


@compiled
def _blocking(x: Numbers, y: Numbers, taker: complex) -> Numbers:
    """Above 0 if the taker is in the cone of a pass along (x, y), and nearer than its end."""
    along, across = x * taker.real + y * taker.imag, x * taker.imag - y * taker.real
    return lesser(_CONE * along - magnitude(across), x * x + y * y - squared(taker))


@compiled
def _offset(player: Record, ball: Record, cycles: int) -> complex:
    """The ball after that many cycles, as seen from where the player would drift to."""
    drifted = player.at + _DRIFT[cycles] * player.velocity
    return relative(ball_after(ball, cycles) - drifted, player.facing)


@compiled
def _on_course(offset: complex) -> bool:
    return offset.real > 0 and abs(offset.imag) < max(_ALIGNED * offset.real, 0.5 * REACH)


@compiled
def _turns(player: Record, offset: complex) -> int:
    return 1 if abs(angle(offset)) * inertia(player) <= math.pi else 2


@compiled
def _run(player: Record, offset: complex, on_course: bool) -> None:
    if on_course:
        player.dash = 1.0
    else:
        _turn_by(player, angle(offset))


@compiled
def _turn_by(player: Record, bearing: float) -> None:
    player.moment = clip(bearing * inertia(player), -math.pi, math.pi)
