"""What a robot does with its controls: walk, look, kick and dive."""

import math

from gambeta.jit import compiled
from gambeta.worlds.soccer.geometry import angle_of, clip, direction, length, time_to_touch, wrap
from gambeta.worlds.soccer.intrinsics import seldom
from gambeta.worlds.soccer.lanes import greater, lesser
from gambeta.worlds.soccer.layout import IN_PLAY, INSTANT, KICK_TOUCH, Record


@compiled
def gait(data: Record, controls: Record, noise: tuple[float, ...]) -> tuple[float, float, float]:
    """The forward, side and turn speeds that the legs achieve in this tick."""
    body, slip = data.robot, data.noise.motion
    forward = clip(controls.forward, -body.backward, body.forward)
    side = clip(controls.side, -body.sideways, body.sideways)
    turn = clip(controls.turn, -body.turn, body.turn)
    ahead = greater(forward * body.per_forward, -forward * body.per_backward)
    aside = side * body.per_sideways
    effort = ahead * ahead + aside * aside
    if effort > 1.0 + 1e-12:
        seldom()
        share = 1.0 / math.sqrt(effort)
        forward *= share
        side *= share
    return (
        forward * (1.0 + slip * noise[0]),
        side * (1.0 + slip * noise[1]),
        turn * (1.0 + slip * noise[2]),
    )


@compiled
def pan_head(data: Record, robot: Record, controls: Record) -> None:
    """Move the head towards the angle asked for."""
    camera = data.robot.camera
    most = camera.pan_speed * data.tick
    robot.pan = clip(
        clip(controls.pan, -camera.pan, camera.pan), robot.pan - most, robot.pan + most
    )


@compiled
def begin_skill(
    data: Record,
    robot: Record,
    ball: Record,
    controls: Record,
    aim: float,
    noise: tuple[float, ...],
) -> None:
    """Start the dive or else the kick that the controls ask for, `aim` left of the heading."""
    if abs(controls.dive) > 0.5:
        dive = data.robot.dive
        robot.busy_for = dive.fall_seconds + dive.down_seconds + dive.rise_seconds
        robot.dive_side = math.copysign(1.0, controls.dive)
        robot.dive_x, robot.dive_y = direction(robot.heading + robot.dive_side * math.pi / 2)
    elif controls.kick > 0.0:
        kick = data.robot.kick
        robot.busy_for = kick.seconds
        x, y = ball.x - robot.x, ball.y - robot.y
        if (
            data.ball.present
            and ball.call == IN_PLAY
            and length(x, y) <= kick.reach
            and abs(wrap(angle_of(x, y) - robot.heading)) <= kick.angle
        ):
            course = robot.heading + aim + data.noise.kick * noise[3]
            ball.course_x, ball.course_y = direction(course)
            strength = greater(1.0 + data.noise.motion * noise[4], 0.0)
            ball.speed = kick.speed * lesser(controls.kick, 1.0) * strength
            robot.kicked = 1.0
            touch(robot, ball, KICK_TOUCH)


@compiled
def touch(robot: Record, ball: Record, how: float) -> None:
    """Record a touch. A ball that was waiting to be sent off no longer is."""
    robot.touched = 1.0
    ball.last_touch, ball.last_touch_x = how, ball.x
    ball.waiting = 0.0


@compiled
def plan_slice(data: Record, robot: Record, speeds: tuple[float, float, float]) -> None:
    """Set the velocities for one slice, and then turn. The move may yet be stopped short."""
    if robot.busy_for > INSTANT:
        robot.velocity_x = robot.velocity_y = 0.0
        if robot.dive_side:
            _plan_dive(data, robot)
        robot.busy_for -= data.slice
        return
    forward, side, turn = speeds
    cosine, sine = direction(robot.heading)
    robot.heading = wrap(robot.heading + data.slice * turn)
    set_velocity(data, robot, forward * cosine - side * sine, forward * sine + side * cosine)
    robot.clearance -= (abs(forward) + abs(side)) * data.slice


@compiled
def set_velocity(data: Record, robot: Record, velocity_x: float, velocity_y: float) -> None:
    """Walk like this for a slice, as far as the field's border allows."""
    robot.velocity_x = _within(robot.x, velocity_x, data.field.farthest_x, data.slice)
    robot.velocity_y = _within(robot.y, velocity_y, data.field.farthest_y, data.slice)


@compiled
def stop_at_obstacles(data: Record, state: Record, robot: Record) -> None:
    """Slow the planned walk or dive, so that it ends at the first obstacle in its way."""
    if robot.dive_side:
        x, y = robot.x + robot.extent * robot.dive_x, robot.y + robot.extent * robot.dive_y
        velocity_x, velocity_y = robot.extent_rate * robot.dive_x, robot.extent_rate * robot.dive_y
        robot.extent_rate *= _free_share(data, state, robot, x, y, velocity_x, velocity_y)
    elif robot.clearance < 0.0:
        velocity_x, velocity_y = robot.velocity_x, robot.velocity_y
        share = _free_share(data, state, robot, robot.x, robot.y, velocity_x, velocity_y)
        robot.velocity_x, robot.velocity_y = velocity_x * share, velocity_y * share


@compiled
def sweep(data: Record, robot: Record) -> float:
    """No part of the robot gets farther than this from where its centre is, in this slice."""
    approach = (abs(robot.velocity_x) + abs(robot.velocity_y) + robot.extent_rate) * data.slice
    return approach + robot.extent + data.robot.radius


@compiled
def from_spine(robot: Record, x: float, y: float) -> tuple[float, float]:
    """The way to a point from the robot's centre or, in a dive, from the line along its middle."""
    x, y = x - robot.x, y - robot.y
    along = clip(x * robot.dive_x + y * robot.dive_y, 0.0, robot.extent)
    return x - along * robot.dive_x, y - along * robot.dive_y


@compiled
def finish_slice(robot: Record, seconds: float) -> None:
    """Move as planned for this long."""
    robot.x += robot.velocity_x * seconds
    robot.y += robot.velocity_y * seconds
    if robot.dive_side:
        robot.extent += robot.extent_rate * seconds
        if robot.busy_for <= INSTANT:
            robot.dive_side = robot.extent = robot.extent_rate = 0.0


@compiled
def _within(position: float, velocity: float, limit: float, seconds: float) -> float:
    """The velocity, slowed if it would carry the position past ±limit."""
    reached = position + velocity * seconds
    if abs(reached) > limit:
        seldom()
        return (math.copysign(limit, reached) - position) / seconds
    return velocity


@compiled
def _plan_dive(data: Record, robot: Record) -> None:
    dive = data.robot.dive
    until_rising = robot.busy_for - dive.rise_seconds
    if until_rising <= INSTANT:
        robot.extent = robot.extent_rate = 0.0
        return
    fallen_for = dive.fall_seconds + dive.down_seconds - until_rising + data.slice
    wanted = dive.reach * lesser(fallen_for / dive.fall_seconds, 1.0)
    robot.extent_rate = (wanted - robot.extent) / data.slice


@compiled
def _free_share(
    data: Record,
    state: Record,
    robot: Record,
    x: float,
    y: float,
    velocity_x: float,
    velocity_y: float,
) -> float:
    """The share of a slice for which a disc of the robot can move before an obstacle stops it."""
    free = data.slice
    for index in range(int(data.obstacles.count)):
        other = state.obstacles[index]
        reach = 2.0 * data.robot.radius
        free = lesser(free, time_to_touch(x - other.x, y - other.y, velocity_x, velocity_y, reach))
    if free < data.slice:
        robot.contact = 1.0
    return free / data.slice
