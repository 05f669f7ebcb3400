"""Putting things on the field: the start of an episode, and the referee's restarts."""

import math

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import uniform
from gambeta.worlds.soccer.ball import USUAL_PACE
from gambeta.worlds.soccer.geometry import angle_of, clip, direction, length, wrap
from gambeta.worlds.soccer.lanes import greater
from gambeta.worlds.soccer.layout import IN_PLAY, NO_TOUCH, OUT, Record
from gambeta.worlds.soccer.ranges import MAX_TRIES
from gambeta.worlds.soccer.robot import from_spine

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
SPIRAL_SPOTS = 10_000


@compiled
def draw_start(data: Record, state: Record, random: Pointer) -> bool:
    """Draw whole arrangements until one meets every constraint. False if none does."""
    for _ in range(MAX_TRIES):
        if _arrange(data, state, random):
            state.robot.heading = wrap(drawn(random, data.start.robot.heading))
            if data.ball.present:
                send(data, state.ball, random)
            return True
    return False


@compiled
def restart(data: Record, state: Record) -> None:
    """Put the ball back at rest, on the first free spot of a spiral round where it belongs."""
    ball, reach = state.ball, data.robot.radius + data.ball.radius
    x, y = (ball.x, ball.y) if ball.call == OUT else (0.0, 0.0)
    for spot in range(SPIRAL_SPOTS):
        ball.x, ball.y = spiral(data, x, y, ball_limits(data), spot)
        if _is_free(state, ball.x, ball.y, reach, int(data.obstacles.count)):
            break
    put_in_play(ball)


@compiled
def ball_limits(data: Record) -> tuple[float, float]:
    """The largest x and y at which the referee puts the ball down."""
    margin = greater(data.field.margin, data.ball.radius)
    return data.field.end - margin, data.field.side - margin


@compiled
def spiral(
    data: Record, x: float, y: float, limits: tuple[float, float], spot: int
) -> tuple[float, float]:
    """The spots round a point, nearest first, with the point and each spot kept within limits."""
    end, side = limits
    x, y = clip(x, -end, end), clip(y, -side, side)
    away = 0.5 * data.robot.radius * math.sqrt(spot)
    cosine, sine = direction(spot * _GOLDEN_ANGLE)
    return clip(x + away * cosine, -end, end), clip(y + away * sine, -side, side)


@compiled
def put_in_play(ball: Record) -> None:
    """Leave the ball at rest and untouched."""
    ball.speed, ball.call, ball.last_touch, ball.last_touch_x = 0.0, IN_PLAY, NO_TOUCH, 0.0


@compiled
def drawn(random: Pointer, span: Record) -> float:
    """A number from a range in the settings."""
    return uniform(random, span.low, span.high)


@compiled
def _is_free(state: Record, x: float, y: float, reach: float, obstacles: int) -> bool:
    """Whether a point is `reach` from the robot and from this many of the obstacles."""
    for index in range(obstacles):
        if length(x - state.obstacles[index].x, y - state.obstacles[index].y) < reach:
            return False
    return length(*from_spine(state.robot, x, y)) >= reach


@compiled
def _arrange(data: Record, state: Record, random: Pointer) -> bool:
    start, robot, ball, target = data.start, state.robot, state.ball, state.target
    robot.x, robot.y = drawn(random, start.robot.x), drawn(random, start.robot.y)
    target.x, target.y = drawn(random, start.target.x), drawn(random, start.target.y)
    count, across = int(data.obstacles.count), data.obstacles.y
    for lane in range(count):
        other = state.obstacles[lane]
        other.x = drawn(random, data.obstacles.x)
        other.y = (
            across.low + (across.high - across.low) * (lane + uniform(random, 0.0, 1.0)) / count
        )
        if not _is_free(state, other.x, other.y, 2.0 * data.robot.radius, lane):
            return False
    if not data.ball.present:
        return True
    ball.x, ball.y = drawn(random, start.ball.x), drawn(random, start.ball.y)
    if length(ball.x - target.x, ball.y - target.y) < start.target.min_distance:
        return False
    return _is_free(state, ball.x, ball.y, data.robot.radius + data.ball.radius, count)


@compiled
def send(data: Record, ball: Record, random: Pointer) -> None:
    """Give the ball its starting speed, now or after its delay."""
    start = data.start.ball
    course = drawn(random, start.direction)
    if start.aimed:
        course = angle_of(-data.field.end - ball.x, drawn(random, start.aim_y) - ball.y)
    ball.course_x, ball.course_y = direction(course)
    ball.wait, ball.pace = drawn(random, start.delay), USUAL_PACE
    speed = drawn(random, start.speed)
    if ball.wait:
        ball.waiting, ball.launch_speed = 1.0, speed
    else:
        ball.speed = speed
