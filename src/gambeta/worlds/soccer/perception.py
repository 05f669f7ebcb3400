"""Writing the readings: the exact facts, and the robot's noisy and partial view of them."""

import math

import numpy as np

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.geometry import angle_of, clip, direction, length, time_to_touch, wrap
from gambeta.worlds.soccer.lanes import (
    Numbers,
    fma,
    greater,
    if_less,
    lanes,
    lesser,
    magnitude,
    unpacked,
)
from gambeta.worlds.soccer.layout import CONCEDED, INSTANT, OUT, SCORED, Record
from gambeta.worlds.soccer.noise import gaussians, happens, stirred

Sighting = tuple[bool, float, float]
"""Whether something is seen, and its x and y."""


@compiled
def observe(data: Record, state: Record, robot: Record, random: Pointer, out: Record) -> None:
    """Write the readings of a robot that is alone among obstacles."""
    draws, obstacle = (bits(random), bits(random)), (False, 0.0, 0.0)
    if data.obstacles.count:
        obstacle = _scan(data, state, robot, bits(random))
    perceive(data, state, robot, obstacle, draws, out)


@compiled
def perceive(
    data: Record,
    state: Record,
    robot: Record,
    obstacle: Sighting,
    draws: tuple[np.uint64, np.uint64],
    out: Record,
) -> None:
    """Write the readings that every robot has, given the nearest obstacle that it sees."""
    field, noise, sight = data.field, data.noise, data.robot.camera.range
    ball, target, draw = state.ball, state.target, draws[0]
    stretch, twist = gaussians(draws[1]), gaussians(draw)
    obstacle_seen, obstacle_x, obstacle_y = obstacle

    x = lanes(ball.x, field.end, target.x, obstacle_x) - robot.x
    y = lanes(ball.y, 0.0, target.y, obstacle_y) - robot.y
    distances, angles = length(x, y), angle_of(x, y) - robot.heading
    longest = lanes(sight, field.longest, field.longest, sight)
    ranges, bearings = blurred(noise, distances, angles, stretch, twist, longest)
    ball_distance, out.goal_distance, out.target_distance, obstacle_distance = unpacked(ranges)
    ball_angle, out.goal_angle, out.target_angle, obstacle_angle = unpacked(bearings)
    out.x = clip(fma(noise.position, stretch[4], robot.x), -field.farthest_x, field.farthest_x)
    out.y = clip(fma(noise.position, stretch[5], robot.y), -field.farthest_y, field.farthest_y)
    out.heading = wrap(fma(noise.bearing, twist[4], robot.heading))
    _report_robot(data, state, robot, out)

    out.ball_seen, out.ball_distance, out.ball_angle = 0.0, sight, 0.0
    if data.ball.present:
        out.robot_to_ball, out.ball_bearing = unpacked(distances)[0], wrap(unpacked(angles)[0])
        _report_ball(data, state, out)
        if _ball_in_view(data, state, robot, out) and not happens(draw, noise.missed):
            out.ball_seen, out.ball_distance, out.ball_angle = 1.0, ball_distance, ball_angle
            robot.ball_unseen = 0.0
    out.obstacle_seen, out.obstacle_distance, out.obstacle_angle = 0.0, sight, 0.0
    if obstacle_seen:
        out.obstacle_seen, robot.obstacle_unseen = 1.0, 0.0
        out.obstacle_distance, out.obstacle_angle = obstacle_distance, obstacle_angle
    out.time_since_ball = robot.ball_unseen * data.tick
    out.time_since_obstacle = robot.obstacle_unseen * data.tick
    robot.ball_unseen += 1.0
    robot.obstacle_unseen += 1.0


@compiled
def blurred(
    noise: Record,
    distances: Numbers,
    angles: Numbers,
    stretch: tuple[float, ...],
    twist: tuple[float, ...],
    longest: Numbers,
) -> tuple[Numbers, Numbers]:
    """Four distances and angles as a robot measures them, given Gaussian numbers for each."""
    scales = fma(lanes(stretch[0], stretch[1], stretch[2], stretch[3]), noise.range, 1.0)
    turned = fma(lanes(twist[0], twist[1], twist[2], twist[3]), noise.bearing, angles)
    return clip(distances * scales, 0.0, longest), wrap(turned)


@compiled
def in_own_area(field: Record, robot: Record) -> bool:
    """Whether the robot's centre is in the penalty area that it defends."""
    depth = robot.x + field.end
    return (depth >= 0.0) & (depth <= field.area_depth) & (2.0 * abs(robot.y) <= field.area_width)


@compiled
def out_of_view(data: Record, gaze: tuple[Numbers, Numbers], x: Numbers, y: Numbers) -> Numbers:
    """Above 0 if no part of a robot at this offset is between the edges of the camera's view."""
    camera, (gaze_x, gaze_y) = data.robot.camera, gaze
    ahead, aside = fma(x, gaze_x, y * gaze_y), magnitude(fma(y, gaze_x, -1.0 * x * gaze_y))
    past_edge = fma(aside, camera.edge_cosine, ahead * -camera.edge_sine)
    along_edge = fma(ahead, camera.edge_cosine, aside * camera.edge_sine)
    return past_edge - if_less(0.0, along_edge, data.robot.radius, 0.0)


@compiled
def _report_robot(data: Record, state: Record, robot: Record, out: Record) -> None:
    field, x, y = data.field, robot.x, robot.y
    out.robot_x, out.robot_y, out.robot_heading = x, y, robot.heading
    out.target_x, out.target_y = state.target.x, state.target.y
    out.head_pan = out.robot_pan = robot.pan
    out.busy = robot.busy_for > INSTANT
    out.dive_extent = robot.dive_side * robot.extent
    out.contact, out.touched, out.kicked = robot.contact, robot.touched, robot.kicked
    out.clearance = robot.clearance if data.obstacles.count else field.longest
    out.robot_out = (abs(x) > field.end) | (abs(y) > field.side)
    out.in_own_area = in_own_area(field, robot)


@compiled
def _report_ball(data: Record, state: Record, out: Record) -> None:
    ball = state.ball
    x, y, call = ball.x, ball.y, ball.call
    out.ball_x, out.ball_y, out.ball_speed, out.ball_moved = x, y, ball.speed, ball.moved
    out.ball_to_goal = length(data.field.end - x, y)
    out.ball_to_target = length(state.target.x - x, state.target.y - y)
    out.goal_scored, out.goal_conceded, out.ball_out = call == SCORED, call == CONCEDED, call == OUT
    out.last_touch, out.last_touch_x = ball.last_touch, ball.last_touch_x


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
def _scan(data: Record, state: Record, robot: Record, draw: np.uint64) -> Sighting:
    """Whether any obstacle is seen, and where the nearest such is. Also updates the clearance."""
    camera, radius = data.robot.camera, data.robot.radius
    gaze = direction(robot.heading + robot.pan)
    nearest, nearest_seen, seen = math.inf, (camera.range + radius) * (camera.range + radius), -1
    for index in range(int(data.obstacles.count)):
        x, y = state.obstacles[index].x - robot.x, state.obstacles[index].y - robot.y
        squared = fma(x, x, y * y)
        nearest = lesser(nearest, squared)
        draw = stirred(draw)
        if (
            out_of_view(data, gaze, x, y) <= 0.0
            and squared < nearest_seen
            and not happens(draw, data.noise.missed)
        ):
            nearest_seen, seen = squared, index
    robot.clearance = greater(math.sqrt(nearest) - 2.0 * radius, 0.0)
    other = state.obstacles[max(seen, 0)]
    return seen >= 0, other.x, other.y
