"""The sensors, facts and controls of the soccer world, in the order of their buffers."""

import math

from gambeta.quantity import Quantity
from gambeta.worlds.soccer.settings import BORDER, Soccer

TOUCHES = ("none", "body", "kick")


def flag(name: str, about: str) -> Quantity:
    """A boolean."""
    return Quantity(name, type="boolean", about=about)


def angle(name: str, about: str, limit: float = math.pi) -> Quantity:
    """Radians, up to `limit` each way."""
    return signed(name, "rad", limit, about)


def signed(name: str, unit: str, limit: float, about: str) -> Quantity:
    """A number up to `limit` each way."""
    return Quantity(name, unit, low=-limit, high=limit, about=about)


def amount(name: str, unit: str, high: float, about: str) -> Quantity:
    """A number from 0 to `high`."""
    return Quantity(name, unit, low=0.0, high=high, about=about)


def extents(settings: Soccer) -> tuple[float, float, float]:
    """The largest x and y that a robot can reach, and the longest distance on the field."""
    x, y = settings.field.length / 2 + BORDER, settings.field.width / 2 + BORDER
    return x, y, 2 * math.sqrt(x * x + y * y)


def sighting(thing: str, which: str, sight: float) -> tuple[Quantity, ...]:
    """What the camera tells of one thing."""
    return (
        flag(f"{thing}_seen", f"The camera sees {which}."),
        amount(f"{thing}_distance", "m", sight, f"To {which}; the camera's range if unseen."),
        angle(f"{thing}_angle", f"From the body's heading to {which}; 0 if unseen."),
        amount(f"time_since_{thing}", "s", math.inf, f"Since {which} was seen, or the start."),
    )


def sensors(settings: Soccer) -> tuple[Quantity, ...]:
    """What the robot perceives."""
    x, y, longest = extents(settings)
    camera = settings.robot.camera
    return (
        *sighting("ball", "the ball", camera.range),
        *sighting("obstacle", "the nearest obstacle in view", camera.range),
        angle("head_pan", "From the body's heading to the camera's.", math.radians(camera.pan_deg)),
        amount("goal_distance", "m", longest, "To the centre of the opponents' goal."),
        angle("goal_angle", "From the heading to the centre of the opponents' goal."),
        amount("target_distance", "m", longest, "To the target point."),
        angle("target_angle", "From the heading to the target point."),
        signed("x", "m", x, "Own position, towards the opponents' goal."),
        signed("y", "m", y, "Own position, to the left."),
        angle("heading", "Own heading; 0 faces the opponents' end."),
        flag("busy", "Kicking, diving or getting up."),
    )


def facts(settings: Soccer) -> tuple[Quantity, ...]:
    """The truth. The obstacles' positions come last, since their number varies."""
    x, y, longest = extents(settings)
    robot = settings.robot
    return (
        signed("robot_x", "m", x, "The robot's position, towards the opponents' goal."),
        signed("robot_y", "m", y, "The robot's position, to the left."),
        angle("robot_heading", "The robot's heading."),
        signed("ball_x", "m", x, "The ball's position, towards the opponents' goal."),
        signed("ball_y", "m", y, "The ball's position, to the left."),
        amount("ball_speed", "m/s", math.inf, "The ball's speed."),
        signed("target_x", "m", x, "The target point, towards the opponents' goal."),
        signed("target_y", "m", y, "The target point, to the left."),
        amount("robot_to_ball", "m", longest, "From the robot's centre to the ball's."),
        angle("ball_bearing", "From the robot's heading to the ball."),
        amount("ball_to_goal", "m", longest, "From the ball to the opponents' goal's centre."),
        amount("ball_to_target", "m", longest, "From the ball to the target point."),
        amount("ball_moved", "m", math.inf, "The length of the ball's path since the start."),
        flag("goal_scored", "The ball entered the opponents' goal in this step."),
        flag("goal_conceded", "The ball entered the robot's own goal in this step."),
        flag("ball_out", "The ball crossed a line outside the goals in this step."),
        flag("robot_out", "The robot's centre is past a line."),
        flag("in_own_area", "The robot's centre is in its own penalty area."),
        flag("contact", "The robot ran into an obstacle in this step."),
        amount("clearance", "m", longest, "The gap from the robot's disc to the nearest obstacle."),
        flag("touched", "The robot touched or kicked the ball in this step."),
        flag("kicked", "A kick struck the ball in this step."),
        Quantity("last_touch", type="enum", values=TOUCHES, about="How the ball was last touched."),
        signed("last_touch_x", "m", x, "The ball's x at the last touch."),
        angle("robot_pan", "The head's angle.", math.radians(robot.camera.pan_deg)),
        signed("dive_extent", "m", robot.dive.reach, "How far a dive reaches to the left."),
        *(
            signed(f"obstacle_{number}_{axis}", "m", limit, f"The {axis} of obstacle {number}.")
            for number in range(1, settings.obstacles.count + 1)
            for axis, limit in (("x", x), ("y", y))
        ),
    )


def controls(settings: Soccer) -> tuple[Quantity, ...]:
    """What the robot can do."""
    robot = settings.robot
    return (
        Quantity("forward", "m/s", low=-robot.backward, high=robot.forward, about="Walk ahead."),
        signed("side", "m/s", robot.sideways, "Step to the left."),
        signed("turn", "rad/s", math.radians(robot.turn_deg), "Turn to the left."),
        angle("pan", "The angle that the head moves towards.", math.radians(robot.camera.pan_deg)),
        amount("kick", "", 1.0, "The power of a kick; 0 is no kick."),
        Quantity("dive", type="integer", low=-1, high=1, about="Dive right (-1) or left (1)."),
    )
