"""How the ball moves: rolling, bouncing, wandering and leaving the field."""

import math
from collections.abc import Callable

import numpy as np

from gambeta.jit import compiled
from gambeta.worlds.soccer.collisions import (
    BODY,
    END_LINE,
    NOTHING,
    SIDE_LINE,
    WALL,
    Hit,
    first_hit,
)
from gambeta.worlds.soccer.geometry import clip, direction, length
from gambeta.worlds.soccer.intrinsics import seldom
from gambeta.worlds.soccer.lanes import greater, lesser
from gambeta.worlds.soccer.layout import BODY_TOUCH, CONCEDED, INSTANT, OUT, SCORED, Record
from gambeta.worlds.soccer.noise import gaussians
from gambeta.worlds.soccer.robot import sweep, touch

_MAX_BOUNCES = 24

USUAL_PACE = 0.7
_PACE_DEVIATION = 0.25
_SWERVE_DEVIATION = 0.6  # rad/s
_MOOD_SECONDS = 2.0  # how long a pace or a swerve tends to last
_TURN_BACK = 2.0  # rad/s
_BRAKING_SECONDS = 0.5


def rolling(
    may_hit: Callable[..., bool], first_hit: Callable[..., Hit], note_hit: Callable[..., None]
) -> Callable[[Record, Record, np.uint64], float]:
    """The ball's `roll` among the robots that these three compiled functions know of."""

    @compiled
    def roll(data: Record, state: Record, draw: np.uint64) -> float:
        """Move the ball for one slice. Returns how long it moves: less if it is jammed."""
        ball, seconds = state.ball, data.slice
        speed, slowing = _pace(data, ball, draw)
        if may_hit(data, state, speed):
            seconds, speed = bounce(data, state, speed)
        elif speed:
            _advance(ball, speed * seconds)
        else:
            return seconds
        ball.speed = greater(speed - 0.5 * slowing, 0.0)
        return seconds

    @compiled
    def bounce(data: Record, state: Record, speed: float) -> tuple[float, float]:
        """Follow the ball from hit to hit. Returns the seconds taken and its last speed."""
        ball, elapsed = state.ball, 0.0
        for _ in range(_MAX_BOUNCES):
            velocity_x, velocity_y = ball.course_x * speed, ball.course_y * speed
            motion = ball.x, ball.y, velocity_x, velocity_y
            time, what, normal_x, normal_y, closing = first_hit(data, state, motion, elapsed)
            _advance(ball, speed * time)
            elapsed += time
            if what == END_LINE and abs(ball.y) < data.field.post:
                ball.call = SCORED if ball.x > 0.0 else CONCEDED
            elif what in (END_LINE, SIDE_LINE):
                ball.call = OUT
            if what == NOTHING or ball.call:
                return data.slice, speed
            note_hit(state, what)
            push = closing * (1.0 + (data.field.wall_bounce if what == WALL else data.ball.bounce))
            velocity_x, velocity_y = velocity_x + push * normal_x, velocity_y + push * normal_y
            speed = length(velocity_x, velocity_y)
            if speed:
                ball.course_x, ball.course_y = velocity_x / speed, velocity_y / speed
        return elapsed, 0.0

    return roll


@compiled
def _pace(data: Record, ball: Record, draw: np.uint64) -> tuple[float, float]:
    """The ball's speed in this slice, and how much of it friction takes."""
    if ball.waiting:
        if ball.wait <= INSTANT:
            ball.speed, ball.waiting = ball.launch_speed, 0.0
        ball.wait -= data.slice
    slowing = data.ball.friction * data.slice
    if data.ball.wander and _wander(data, ball, draw):
        slowing = 0.0
    # It rolls at its mean speed over the slice, which ends it exactly where friction would.
    speed = ball.speed - 0.5 * slowing
    if not ball.speed:
        speed = 0.0
    elif ball.speed < slowing:
        seldom()
        speed = 0.5 * ball.speed * ball.speed / slowing
    return speed, slowing


@compiled
def _advance(ball: Record, distance: float) -> None:
    ball.x += ball.course_x * distance
    ball.y += ball.course_y * distance
    ball.moved += distance


@compiled
def near_lines(field: Record, ball: Record, travel: float) -> bool:
    """Whether the ball is within this distance of a line."""
    return abs(ball.x) + travel >= field.end or abs(ball.y) + travel >= field.side


@compiled
def _may_hit(data: Record, state: Record, speed: float) -> bool:
    """A quick test that rules out any collision in most slices."""
    ball, robot = state.ball, state.robot
    travel = speed * data.slice + data.ball.radius
    reach = travel + sweep(data, robot)
    x, y = ball.x - robot.x, ball.y - robot.y
    if x * x + y * y <= reach * reach:
        return True
    return speed > 0.0 and (data.obstacles.count > 0.0 or near_lines(data.field, ball, travel))


@compiled
def _note_hit(state: Record, what: float) -> None:
    if what == BODY:
        touch(state.robot, state.ball, BODY_TOUCH)


roll = rolling(_may_hit, first_hit, _note_hit)


@compiled
def _wander(data: Record, ball: Record, draw: np.uint64) -> bool:
    """Steer a ball that moves by itself. False if it rolls faster, after a touch or a launch."""
    field, top, seconds = data.field, data.ball.wander, data.slice
    swerve, wanted = ball.swerve, top * clip(ball.pace, 0.0, 1.0)
    fading, noise = seconds * (1 / _MOOD_SECONDS), gaussians(draw)
    jolt = math.sqrt(2.0 * fading)
    ball.swerve += _SWERVE_DEVIATION * jolt * noise[0] - fading * ball.swerve
    ball.pace += _PACE_DEVIATION * jolt * noise[1] + fading * (USUAL_PACE - ball.pace)
    if ball.speed > top or ball.waiting:
        return False
    x, y = ball.course_x, ball.course_y
    if lesser(*_gaps_ahead(field, ball)) < field.margin:
        swerve = math.copysign(_TURN_BACK, y * ball.x - x * ball.y)
    cosine, sine = direction(swerve * seconds)
    ball.course_x, ball.course_y = x * cosine - y * sine, x * sine + y * cosine
    ball.speed = clip(wanted, ball.speed - top * seconds, ball.speed + top * seconds)
    gap = lesser(*_gaps_ahead(field, ball))
    if gap < ball.speed * _BRAKING_SECONDS + data.ball.radius:
        seldom()
        ball.speed = greater(gap - data.ball.radius, 0.0) / _BRAKING_SECONDS
    return True


@compiled
def _gaps_ahead(field: Record, ball: Record) -> tuple[float, float]:
    """How far the ball is from the end line and the side line that it is heading for."""
    return (
        field.end - ball.x * math.copysign(1.0, ball.course_x),
        field.side - ball.y * math.copysign(1.0, ball.course_y),
    )
