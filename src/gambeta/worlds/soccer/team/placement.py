"""Putting robots and the ball on the field, clear of each other."""

import math

from gambeta.jit import Pointer, compiled
from gambeta.worlds.soccer.geometry import direction, length, wrap
from gambeta.worlds.soccer.lanes import lesser
from gambeta.worlds.soccer.layout import Record
from gambeta.worlds.soccer.placement import (
    SPIRAL_SPOTS,
    ball_limits,
    drawn,
    put_in_play,
    send,
    spiral,
)
from gambeta.worlds.soccer.ranges import MAX_TRIES
from gambeta.worlds.soccer.robot import from_spine
from gambeta.worlds.soccer.team.sides import members


@compiled
def draw_start(game: Record, state: Record, random: Pointer) -> bool:
    """Draw whole arrangements until one meets every constraint. False if none does."""
    for _ in range(MAX_TRIES):
        if _arrange(game, state, random):
            if game.world.ball.present:
                send(game.world, state.ball, random)
            return True
    return False


@compiled
def put_ball(game: Record, state: Record, x: float, y: float) -> None:
    """Restart play with the ball on the free spot nearest to this one."""
    data, ball = game.world, state.ball
    # The spiral is laid out in either side's frame, as the step's coin fell.
    sign = state.robots[int(state.first)].sign
    for spot in range(SPIRAL_SPOTS):
        spot_x, spot_y = spiral(data, sign * x, sign * y, ball_limits(data), spot)
        ball.x, ball.y = sign * spot_x, sign * spot_y
        if _is_free(game, state, ball.x, ball.y, data.ball.radius):
            break
    put_in_play(ball)
    ball.waiting = state.owner = state.sides[0].passes = state.sides[1].passes = 0.0
    state.still_x, state.still_y, state.still_since = ball.x, ball.y, state.clock


@compiled
def lift(robot: Record) -> None:
    """Take a robot off the field, and end whatever it was doing."""
    robot.off = 1.0
    robot.busy_for = robot.dive_side = robot.extent = robot.extent_rate = robot.pushed_for = 0.0


@compiled
def put_robot(game: Record, state: Record, robot: Record, pose: tuple[float, float, float]) -> None:
    """Stand a lifted robot on the free spot nearest to a pose in its own frame."""
    data, ball = game.world, state.ball
    limits, touching = (data.field.end, data.field.side), data.robot.radius + data.ball.radius
    for spot in range(SPIRAL_SPOTS):
        robot.x, robot.y = spiral(data, pose[0], pose[1], limits, spot)
        x, y = robot.sign * robot.x, robot.sign * robot.y
        clear_of_ball = length(x - ball.x, y - ball.y) >= touching
        if clear_of_ball and _is_free(game, state, x, y, data.robot.radius):
            break
    robot.heading, robot.off = wrap(pose[2]), 0.0


@compiled
def line_up(game: Record, state: Record, random: Pointer) -> None:
    """Place the ball and every robot that is not serving a removal for a kick-off."""
    count = int(game.count)
    for index in range(count):
        lift(state.robots[index])
    put_ball(game, state, 0.0, 0.0)
    taker = _taker(game, state)
    if taker >= 0:
        put_robot(game, state, state.robots[taker], (-1.5 * game.ball_ahead, 0.0, 0.0))
    for index in range(count):
        robot = state.robots[index]
        x, y, heading = _drawn_pose(random, game.places[index])
        if robot.off and not robot.returns:
            put_robot(game, state, robot, (lesser(x, -game.world.field.margin), y, heading))


@compiled
def _taker(game: Record, state: Record) -> int:
    """The field player of the side that kicks off whose range is farthest up, or -1."""
    taker, farthest = -1, -math.inf
    for index in range(*members(game, state.kick_off_sign)):
        robot, span = state.robots[index], game.places[index].x
        if not (robot.keeper or robot.returns) and span.low + span.high > farthest:
            taker, farthest = index, span.low + span.high
    return taker


@compiled
def _drawn_pose(random: Pointer, place: Record) -> tuple[float, float, float]:
    return drawn(random, place.x), drawn(random, place.y), wrap(drawn(random, place.heading))


@compiled
def _is_free(game: Record, state: Record, x: float, y: float, radius: float) -> bool:
    """Whether a disc, in the ball's frame, is clear of every robot on the field."""
    reach = radius + game.world.robot.radius
    for index in range(int(game.count)):
        robot = state.robots[index]
        if not robot.off and length(*from_spine(robot, robot.sign * x, robot.sign * y)) < reach:
            return False
    return True


@compiled
def _arrange(game: Record, state: Record, random: Pointer) -> bool:
    data, ball, target = game.world, state.ball, state.sides[0].target
    for index in range(int(game.count)):
        state.robots[index].off = 1.0
    for index in range(int(game.count)):
        robot = state.robots[index]
        robot.x, robot.y, robot.heading = _drawn_pose(random, game.places[index])
        if not _is_free(game, state, robot.sign * robot.x, robot.sign * robot.y, data.robot.radius):
            return False
        robot.off = 0.0
    target.x, target.y = drawn(random, data.start.target.x), drawn(random, data.start.target.y)
    state.sides[1].target.x, state.sides[1].target.y = -target.x, -target.y
    if not data.ball.present:
        return True
    ball.x, ball.y = drawn(random, data.start.ball.x), drawn(random, data.start.ball.y)
    if game.holder >= 0.0:
        holder = state.robots[int(game.holder)]
        cosine, sine = direction(holder.heading)
        ball.x = holder.sign * (holder.x + game.ball_ahead * cosine)
        ball.y = holder.sign * (holder.y + game.ball_ahead * sine)
        if lesser(data.field.end - abs(ball.x), data.field.side - abs(ball.y)) < data.ball.radius:
            return False
    state.still_x, state.still_y = ball.x, ball.y
    far_enough = length(ball.x - target.x, ball.y - target.y) >= data.start.target.min_distance
    return far_enough and _is_free(game, state, ball.x, ball.y, data.ball.radius)
