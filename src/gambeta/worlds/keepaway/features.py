"""Writing the readings: the 13 features, and the facts."""

import math

from gambeta.jit import compiled
from gambeta.worlds.keepaway.layout import FIRST_TAKER, PLAYERS
from gambeta.worlds.keepaway.vectors import relative, size, squared
from gambeta.worlds.soccer.geometry import angle_of, clip, length
from gambeta.worlds.soccer.lanes import Numbers, lanes, lesser, magnitude, unpacked
from gambeta.worlds.soccer.layout import Record


@compiled
def nearest(state: Record, start: int, stop: int) -> int:
    """Which of those players is nearest the ball."""
    best, least = start, math.inf
    for index in range(start, stop):
        distance = squared(state.players[index].at - state.ball.at)
        if distance < least:
            best, least = index, distance
    return best


@compiled
def mates(state: Record, keeper: int) -> tuple[complex, complex]:
    """Where a keeper's nearer and farther teammates are."""
    players = state.players
    first, second = players[(keeper + 1) % FIRST_TAKER], players[(keeper + 2) % FIRST_TAKER]
    return _ranked(players[keeper].at, first.at, second.at)


@compiled
def observe(data: Record, state: Record, keeper: int, out: Record) -> None:
    """Write the features as this keeper has them, and where everything is."""
    own, players = state.players[keeper].at, state.players
    near, far = mates(state, keeper)
    close, distant = _ranked(own, players[FIRST_TAKER].at, players[FIRST_TAKER + 1].at)
    radius = length(data.end, data.side)
    out.to_centre = min(size(own), radius)
    (
        out.near_mate_distance,
        out.far_mate_distance,
        out.near_taker_distance,
        out.far_taker_distance,
    ) = _sizes(near - own, far - own, close - own, distant - own, 2 * radius)
    (
        out.near_mate_to_centre,
        out.far_mate_to_centre,
        out.near_taker_to_centre,
        out.far_taker_to_centre,
    ) = _sizes(near, far, close, distant, radius)
    rooms = _sizes(near - close, near - distant, far - close, far - distant, 2 * radius)
    out.near_mate_room, out.far_mate_room = min(rooms[0], rooms[1]), min(rooms[2], rooms[3])
    x, y = _parts(
        relative(close - own, near - own),
        relative(distant - own, near - own),
        relative(close - own, far - own),
        relative(distant - own, far - own),
    )
    angles = unpacked(clip(angle_of(x, magnitude(y)), 0.0, math.pi))
    out.near_mate_opening = min(angles[0], angles[1])
    out.far_mate_opening = min(angles[2], angles[3])

    out.ball, out.holder, out.passes = state.ball.at, state.holder + 1, state.passes
    for index in range(PLAYERS):
        out.players[index].at = players[index].at
        out.players[index].heading = players[index].heading


@compiled
def _ranked(origin: complex, first: complex, second: complex) -> tuple[complex, complex]:
    in_order = squared(first - origin) <= squared(second - origin)
    return (first, second) if in_order else (second, first)


@compiled
def _parts(a: complex, b: complex, c: complex, d: complex) -> tuple[Numbers, Numbers]:
    return lanes(a.real, b.real, c.real, d.real), lanes(a.imag, b.imag, c.imag, d.imag)


@compiled
def _sizes(a: complex, b: complex, c: complex, d: complex, longest: float) -> Numbers:
    x, y = _parts(a, b, c, d)
    return unpacked(lesser(length(x, y), longest))
