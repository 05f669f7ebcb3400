"""The first thing that a rolling ball meets. Every test is swept, so nothing can tunnel."""

import math

from gambeta.jit import compiled
from gambeta.worlds.soccer.geometry import length, time_to_touch
from gambeta.worlds.soccer.lanes import greater
from gambeta.worlds.soccer.layout import Record

Hit = tuple[float, float, float, float, float]
"""Seconds from now, what is hit, the x and y of its normal, and the closing speed along that."""
Motion = tuple[float, float, float, float]
"""The ball's x and y and its velocity, all relative to whatever it is tested against."""

NOTHING, BODY, OBSTACLE, WALL, END_LINE, SIDE_LINE = 0.0, 1.0, 2.0, 3.0, 4.0, 5.0
_STILL = 1e-10


@compiled
def first_hit(data: Record, state: Record, motion: Motion, elapsed: float) -> Hit:
    """What the ball meets first in the rest of a slice, of which `elapsed` seconds have gone."""
    x, y, velocity_x, velocity_y = motion
    reach = data.robot.radius + data.ball.radius
    hit = data.slice - elapsed, NOTHING, 0.0, 0.0, 0.0
    hit = body_hit(hit, state.robot, motion, elapsed, reach)
    for index in range(int(data.obstacles.count)):
        other = state.obstacles[index]
        hit = _disc(hit, (x - other.x, y - other.y, velocity_x, velocity_y), reach, OBSTACLE)
    return line_hit(hit, data.field, motion, data.ball.radius)


@compiled
def _disc(hit: Hit, motion: Motion, reach: float, what: float) -> Hit:
    x, y, velocity_x, velocity_y = motion
    time = time_to_touch(x, y, velocity_x, velocity_y, reach)
    if time >= hit[0]:
        return hit
    x, y = x + velocity_x * time, y + velocity_y * time
    distance = length(x, y)
    x, y = x / distance, y / distance
    return time, what, x, y, -(x * velocity_x + y * velocity_y)


@compiled
def body_hit(hit: Hit, robot: Record, motion: Motion, elapsed: float, reach: float) -> Hit:
    """A walking disc or, in a dive, a capsule: that disc, a moving tip and two flat flanks."""
    x = motion[0] - robot.x - robot.velocity_x * elapsed
    y = motion[1] - robot.y - robot.velocity_y * elapsed
    velocity_x, velocity_y = motion[2] - robot.velocity_x, motion[3] - robot.velocity_y
    hit = _disc(hit, (x, y, velocity_x, velocity_y), reach, BODY)
    if not robot.dive_side:
        return hit
    along_x, along_y, rate = robot.dive_x, robot.dive_y, robot.extent_rate
    extent = robot.extent + rate * elapsed
    from_tip = (
        x - extent * along_x,
        y - extent * along_y,
        velocity_x - rate * along_x,
        velocity_y - rate * along_y,
    )
    hit = _disc(hit, from_tip, reach, BODY)
    flank = math.copysign(1.0, y * along_x - x * along_y)
    normal_x, normal_y = -flank * along_y, flank * along_x
    closing = -(velocity_x * normal_x + velocity_y * normal_y)
    if closing > _STILL:
        time = greater(x * normal_x + y * normal_y - reach, 0.0) / closing
        along = (x + velocity_x * time) * along_x + (y + velocity_y * time) * along_y
        if time < hit[0] and 0.0 <= along <= extent + rate * time:
            return time, BODY, normal_x, normal_y, closing
    return hit


@compiled
def _time_to_line(position: float, velocity: float, line: float) -> float:
    """When a point reaches whichever of ±line it is heading for."""
    if abs(velocity) <= _STILL:
        return math.inf
    return greater((math.copysign(line, velocity) - position) / velocity, 0.0)


@compiled
def line_hit(hit: Hit, field: Record, motion: Motion, radius: float) -> Hit:
    """The ball's centre crosses lines, but it is its edge that meets walls and their posts."""
    x, y, velocity_x, velocity_y = motion
    if field.walls:
        time = _time_to_line(x, velocity_x, field.end - radius)
        if time < hit[0] and abs(y + velocity_y * time) >= field.post:
            hit = time, WALL, -math.copysign(1.0, velocity_x), 0.0, abs(velocity_x)
        time = _time_to_line(y, velocity_y, field.side - radius)
        if time < hit[0]:
            hit = time, WALL, 0.0, -math.copysign(1.0, velocity_y), abs(velocity_y)
        for post_x in -field.end, field.end:
            for post_y in -field.post, field.post:
                hit = _disc(hit, (x - post_x, y - post_y, velocity_x, velocity_y), radius, WALL)
    time = _time_to_line(x, velocity_x, field.end)
    if time < hit[0]:
        hit = time, END_LINE, 0.0, 0.0, 0.0
    time = _time_to_line(y, velocity_y, field.side)
    if time < hit[0]:
        hit = time, SIDE_LINE, 0.0, 0.0, 0.0
    return hit
