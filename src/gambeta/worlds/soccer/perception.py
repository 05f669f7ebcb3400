"""Writing the readings: the exact facts, and the robot's noisy and partial view of them."""

import math

import numpy as np

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.geometry import (
    angle_of,
    clip,
    direction,
    greater,
    length,
    lesser,
    time_to_touch,
    wrap,
)
from gambeta.worlds.soccer.layout import CONCEDED, INSTANT, OUT, SCORED, Record
from gambeta.worlds.soccer.noise import gaussians, happens, stirred


@compiled
def observe(data: Record, state: Record, robot: Record, random: Pointer, out: Record) -> None:
    """Write one robot's block of readings."""
    _report_robot(data, state, robot, out)
    draw = bits(random)
    noise = gaussians(draw)
    _localise(data, state, robot, gaussians(bits(random)), noise[2], out)
    out.ball_seen = out.ball_angle = out.obstacle_seen = out.obstacle_angle = 0.0
    out.ball_distance = out.obstacle_distance = data.robot.camera.range
    if data.ball.present:
        _report_ball(data, state, robot, out)
        if not happens(draw, data.noise.missed) and _ball_in_view(data, state, robot, out):
            out.ball_seen, robot.ball_unseen = 1.0, 0.0
            out.ball_distance = _ranged(data, out.robot_to_ball, noise[0], data.robot.camera.range)
            out.ball_angle = wrap(out.ball_bearing + data.noise.bearing * noise[1])
    robot.clearance = data.field.longest
    if data.obstacles.count:
        _look_for_obstacles(data, state, robot, bits(random), out)
    out.clearance = robot.clearance
    out.time_since_ball = robot.ball_unseen * data.tick
    out.time_since_obstacle = robot.obstacle_unseen * data.tick
    robot.ball_unseen += 1.0
    robot.obstacle_unseen += 1.0


@compiled
def _report_robot(data: Record, state: Record, robot: Record, out: Record) -> None:
    field, x, y = data.field, robot.x, robot.y
    out.robot_x, out.robot_y, out.robot_heading = x, y, robot.heading
    out.target_x, out.target_y = state.target.x, state.target.y
    out.head_pan = out.robot_pan = robot.pan
    out.busy = robot.busy_for > INSTANT
    out.dive_extent = robot.dive_side * robot.extent
    out.contact, out.touched, out.kicked = robot.contact, robot.touched, robot.kicked
    out.robot_out = (abs(x) > field.end) | (abs(y) > field.side)
    depth = x + field.end
    out.in_own_area = (
        (depth >= 0.0) & (depth <= field.area_depth) & (abs(y + y) <= field.area_width)
    )


@compiled
def _report_ball(data: Record, state: Record, robot: Record, out: Record) -> None:
    ball = state.ball
    x, y, call = ball.x, ball.y, ball.call
    out.ball_x, out.ball_y, out.ball_speed, out.ball_moved = x, y, ball.speed, ball.moved
    out.robot_to_ball = length(x - robot.x, y - robot.y)
    out.ball_bearing = wrap(angle_of(x - robot.x, y - robot.y) - robot.heading)
    out.ball_to_goal = length(data.field.end - x, y)
    out.ball_to_target = length(state.target.x - x, state.target.y - y)
    out.goal_scored, out.goal_conceded, out.ball_out = call == SCORED, call == CONCEDED, call == OUT
    out.last_touch, out.last_touch_x = ball.last_touch, ball.last_touch_x


@compiled
def _ranged(data: Record, distance: float, error: float, most: float) -> float:
    return clip(distance * (1.0 + data.noise.range * error), 0.0, most)


@compiled
def _measured(
    data: Record, robot: Record, x: float, y: float, errors: tuple[float, float], most: float
) -> tuple[float, float]:
    """The noisy distance and angle to a point."""
    x, y = x - robot.x, y - robot.y
    angle = wrap(angle_of(x, y) + (data.noise.bearing * errors[1] - robot.heading))
    return _ranged(data, length(x, y), errors[0], most), angle


@compiled
def _localise(
    data: Record,
    state: Record,
    robot: Record,
    noise: tuple[float, ...],
    heading_error: float,
    out: Record,
) -> None:
    field, target = data.field, state.target
    out.goal_distance, out.goal_angle = _measured(
        data, robot, field.end, 0.0, (noise[0], noise[1]), field.longest
    )
    out.target_distance, out.target_angle = _measured(
        data, robot, target.x, target.y, (noise[2], noise[3]), field.longest
    )
    out.x = clip(robot.x + data.noise.position * noise[4], -field.farthest_x, field.farthest_x)
    out.y = clip(robot.y + data.noise.position * noise[5], -field.farthest_y, field.farthest_y)
    out.heading = wrap(robot.heading + data.noise.bearing * heading_error)


@compiled
def _ball_in_view(data: Record, state: Record, robot: Record, out: Record) -> bool:
    """Whether the ball's centre is in the camera, with no robot on the line to it."""
    camera = data.robot.camera
    off_axis = abs(out.ball_bearing - robot.pan)
    if (
        2.0 * lesser(off_axis, math.tau - off_axis) > camera.width
        or out.robot_to_ball > camera.range
    ):
        return False
    x, y = state.ball.x - robot.x, state.ball.y - robot.y
    for index in range(int(data.obstacles.count)):
        other = state.obstacles[index]
        if time_to_touch(robot.x - other.x, robot.y - other.y, x, y, data.robot.radius) < 1.0:
            return False
    return True


@compiled
def _look_for_obstacles(
    data: Record, state: Record, robot: Record, draw: np.uint64, out: Record
) -> None:
    """Report the nearest obstacle with any part in the camera, and update the clearance."""
    camera, radius, noise = data.robot.camera, data.robot.radius, gaussians(draw)
    gaze_x, gaze_y = direction(robot.heading + robot.pan)
    nearest, nearest_seen, seen = math.inf, (camera.range + radius) ** 2, -1
    for index in range(int(data.obstacles.count)):
        x, y = state.obstacles[index].x - robot.x, state.obstacles[index].y - robot.y
        squared = x * x + y * y
        nearest = lesser(nearest, squared)
        ahead, aside = x * gaze_x + y * gaze_y, abs(y * gaze_x - x * gaze_y)
        past_edge = aside * camera.edge_cosine - ahead * camera.edge_sine
        along_edge = ahead * camera.edge_cosine + aside * camera.edge_sine
        in_view = (past_edge <= 0.0) | ((past_edge <= radius) & (along_edge > 0.0))
        draw = stirred(draw)
        if in_view & (squared < nearest_seen) & (not happens(draw, data.noise.missed)):
            nearest_seen, seen = squared, index
    robot.clearance = greater(math.sqrt(nearest) - 2.0 * radius, 0.0)
    if seen >= 0:
        other = state.obstacles[seen]
        out.obstacle_seen, robot.obstacle_unseen = 1.0, 0.0
        out.obstacle_distance, out.obstacle_angle = _measured(
            data, robot, other.x, other.y, (noise[0], noise[1]), camera.range
        )
