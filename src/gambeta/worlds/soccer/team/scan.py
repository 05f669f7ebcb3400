"""Which other robots each camera sees. Four teammates are taken at once, one in each lane."""

import math

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.geometry import clip, direction
from gambeta.worlds.soccer.lanes import (
    Numbers,
    fma,
    if_less,
    lanes,
    lesser,
    quarters,
    root,
    unpacked,
)
from gambeta.worlds.soccer.layout import Record
from gambeta.worlds.soccer.perception import out_of_view
from gambeta.worlds.soccer.team.sides import members, side_of

UNSEEN = -1.0


@compiled
def scan(game: Record, state: Record, random: Pointer) -> None:
    """Set every robot's clearance, and the indices of the robots that it sees."""
    for sign in 1.0, -1.0:
        first, end = members(game, sign)
        for index in range(first, end, 4):
            robots, last = state.robots, end - 1
            second, third, fourth = min(index + 1, last), min(index + 2, last), min(index + 3, last)
            viewers = robots[index], robots[second], robots[third], robots[fourth]
            _scan_four(game, state, sign, viewers, random)


@compiled
def _scan_four(
    game: Record, state: Record, sign: float, viewers: tuple[Record, ...], random: Pointer
) -> None:
    data, spots, (a, b, c, d) = game.world, side_of(state, sign).obstacles, viewers
    at_x, at_y = lanes(a.x, b.x, c.x, d.x), lanes(a.y, b.y, c.y, d.y)
    pans = lanes(a.pan, b.pan, c.pan, d.pan)
    gaze = direction(lanes(a.heading, b.heading, c.heading, d.heading) + pans)
    sight, missed = data.robot.camera.range + data.robot.radius, data.noise.missed * 65536.0
    nearest, nearest_seen = _all(math.inf), _all(sight * sight)
    seen = opponent = keeper = _all(UNSEEN)
    for side in -sign, sign:
        opponent = seen  # they come first, so it ends as the nearest of them
        for index in range(*members(game, side)):
            x, y = spots[index].x - at_x, spots[index].y - at_y
            squared = fma(x, x, y * y)
            squared = if_less(0.0, squared, squared, math.inf)  # not the viewer itself
            nearest = lesser(nearest, squared)
            squared = if_less(0.0, out_of_view(data, gaze, x, y), math.inf, squared)
            squared = if_less(quarters(bits(random)), missed, math.inf, squared)
            seen = if_less(squared, nearest_seen, index, seen)
            nearest_seen = lesser(nearest_seen, squared)
            if state.robots[index].keeper and side != sign:
                keeper = if_less(squared, sight * sight, index, keeper)
    gaps = clip(root(nearest) - 2.0 * data.robot.radius, 0.0, data.field.longest)
    a.clearance, b.clearance, c.clearance, d.clearance = unpacked(gaps)
    a.sees_robot, b.sees_robot, c.sees_robot, d.sees_robot = unpacked(seen)
    a.sees_opponent, b.sees_opponent, c.sees_opponent, d.sees_opponent = unpacked(opponent)
    a.sees_keeper, b.sees_keeper, c.sees_keeper, d.sees_keeper = unpacked(keeper)


@compiled
def _all(value: float) -> Numbers:
    return lanes(value, value, value, value)
