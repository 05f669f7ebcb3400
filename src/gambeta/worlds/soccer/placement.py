"""Putting things on the field: the start of an episode, and the referee's restarts."""

import math

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import uniform
from gambeta.worlds.soccer.ball import USUAL_PACE
from gambeta.worlds.soccer.geometry import angle_of, clip, direction, length, wrap
from gambeta.worlds.soccer.lanes import greater
from gambeta.worlds.soccer.layout import IN_PLAY, NO_TOUCH, OUT, Record
from gambeta.worlds.soccer.ranges import MAX_TRIES

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_RESTART_SPOTS = 10_000


@compiled
def draw_start(data: Record, state: Record, random: Pointer) -> bool:
    """Draw whole arrangements until one meets every constraint. False if none does."""
    for _ in range(MAX_TRIES):
        if _arrange(data, state, random):
            state.robot.heading = wrap(_drawn(random, data.start.robot.heading))
            if data.ball.present:
                _send(data, state.ball, random)
            return True
    return False


@compiled
def restart(data: Record, state: Record) -> None:
    """Put the ball back at rest, on the first free spot of a spiral round where it belongs."""
    ball, field = state.ball, data.field
    margin = greater(field.margin, data.ball.radius)
    end, side = field.end - margin, field.side - margin
    x = clip(ball.x, -end, end) if ball.call == OUT else 0.0
    y = clip(ball.y, -side, side) if ball.call == OUT else 0.0
    for spot in range(_RESTART_SPOTS):
        away = 0.5 * data.robot.radius * math.sqrt(spot)
        cosine, sine = direction(spot * _GOLDEN_ANGLE)
        ball.x, ball.y = clip(x + away * cosine, -end, end), clip(y + away * sine, -side, side)
        reach = data.robot.radius + data.ball.radius
        if _is_free(state, ball.x, ball.y, reach, int(data.obstacles.count)):
            break
    ball.speed, ball.call, ball.last_touch, ball.last_touch_x = 0.0, IN_PLAY, NO_TOUCH, 0.0


@compiled
def _drawn(random: Pointer, span: Record) -> float:
    return uniform(random, span.low, span.high)


@compiled
def _is_free(state: Record, x: float, y: float, reach: float, obstacles: int) -> bool:
    """Whether a point is `reach` from the robot and from this many of the obstacles."""
    for index in range(obstacles):
        if length(x - state.obstacles[index].x, y - state.obstacles[index].y) < reach:
            return False
    robot = state.robot
    x, y = x - robot.x, y - robot.y
    along = clip(x * robot.dive_x + y * robot.dive_y, 0.0, robot.extent)
    return length(x - along * robot.dive_x, y - along * robot.dive_y) >= reach


@compiled
def _arrange(data: Record, state: Record, random: Pointer) -> bool:
    start, robot, ball, target = data.start, state.robot, state.ball, state.target
    robot.x, robot.y = _drawn(random, start.robot.x), _drawn(random, start.robot.y)
    target.x, target.y = _drawn(random, start.target.x), _drawn(random, start.target.y)
    count, across = int(data.obstacles.count), data.obstacles.y
    for lane in range(count):
        other = state.obstacles[lane]
        other.x = _drawn(random, data.obstacles.x)
        other.y = (
            across.low + (across.high - across.low) * (lane + uniform(random, 0.0, 1.0)) / count
        )
        if not _is_free(state, other.x, other.y, 2.0 * data.robot.radius, lane):
            return False
    if not data.ball.present:
        return True
    ball.x, ball.y = _drawn(random, start.ball.x), _drawn(random, start.ball.y)
    if length(ball.x - target.x, ball.y - target.y) < start.target.min_distance:
        return False
    return _is_free(state, ball.x, ball.y, data.robot.radius + data.ball.radius, count)


@compiled
def _send(data: Record, ball: Record, random: Pointer) -> None:
    start = data.start.ball
    course = _drawn(random, start.direction)
    if start.aimed:
        course = angle_of(-data.field.end - ball.x, _drawn(random, start.aim_y) - ball.y)
    ball.course_x, ball.course_y = direction(course)
    ball.wait, ball.pace = _drawn(random, start.delay), USUAL_PACE
    speed = _drawn(random, start.speed)
    if ball.wait:
        ball.waiting, ball.launch_speed = 1.0, speed
    else:
        ball.speed = speed
