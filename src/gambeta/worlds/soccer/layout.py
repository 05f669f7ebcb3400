"""The world's flat buffers, described as records of float64 so that code can use names."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from gambeta.files import Settings
from gambeta.worlds.soccer.quantities import TOUCHES, controls, extents, facts, sensors
from gambeta.worlds.soccer.ranges import with_ranges
from gambeta.worlds.soccer.settings import MAX_OBSTACLES, Soccer, Span

Record = Any
"""A part of a buffer in compiled code, whose fields are read and written as attributes."""

LONGEST_SLICE = 0.1
"""A longer tick is simulated in slices, within which every velocity is constant."""
INSTANT = 1e-9
"""Times closer than this are the same, so that five ticks of 0.1 s make half a second."""

NO_TOUCH, BODY_TOUCH, KICK_TOUCH = (float(TOUCHES.index(how)) for how in ("none", "body", "kick"))
IN_PLAY, SCORED, CONCEDED, OUT = 0.0, 1.0, 2.0, 3.0


def record(numbers: Iterable[str], *parts: tuple[Any, ...]) -> np.dtype:
    """Named numbers, and then other records or arrays of them."""
    return np.dtype([*((name, np.float64) for name in numbers), *parts], align=True)


def as_tree(value: Any, degrees: bool = False) -> Any:
    """Settings as nested dictionaries of numbers, with `_deg` keys renamed and in radians."""
    if isinstance(value, Settings):
        return {
            key.removesuffix("_deg"): as_tree(part, key.endswith("_deg")) for key, part in value
        }
    if value is None or isinstance(value, Span):
        ends = value or Span(0, 0)
        return {"low": as_tree(ends.low, degrees), "high": as_tree(ends.high, degrees)}
    return math.radians(value) if degrees else float(value)


def constants(settings: Soccer) -> dict[str, Any]:
    """The settings, and what a step would otherwise have to work out from them."""
    tree = {key: as_tree(getattr(settings, key)) for key in Soccer.model_fields}
    field, robot, camera = tree["field"], tree["robot"], tree["robot"]["camera"]
    tree["slices"] = math.ceil(settings.tick / LONGEST_SLICE - INSTANT)
    tree["slice"] = settings.tick / tree["slices"]
    tree["start"]["ball"]["aimed"] = settings.start.ball.aim_y is not None
    field["end"], field["side"] = field["length"] / 2, field["width"] / 2
    field["post"], field["margin"] = field["goal_width"] / 2, settings.field.margin
    field["farthest_x"], field["farthest_y"], field["longest"] = extents(settings)
    for way in "forward", "backward", "sideways":
        robot[f"per_{way}"] = 1 / max(robot[way], 1e-9)
    # Rounded, because the last digit of a sine differs between maths libraries.
    camera["edge_sine"] = round(math.sin(camera["width"] / 2), 12)
    camera["edge_cosine"] = round(math.cos(camera["width"] / 2), 12)
    return tree


def shape(tree: Any) -> np.dtype:
    """The record that holds a tree of numbers."""
    if not isinstance(tree, dict):
        return np.dtype(np.float64)
    return record((), *((key, shape(part)) for key, part in tree.items()))


def leaves(tree: Any) -> list[float]:
    """The numbers of a tree, in the order of its `shape`."""
    if not isinstance(tree, dict):
        return [tree]
    return [leaf for part in tree.values() for leaf in leaves(part)]


def packed(settings: Soccer) -> np.ndarray:
    """The data buffer, which compiled code reads as a `DATA` record."""
    return np.array(leaves(constants(settings)), dtype=np.float64)


_USUAL = with_ranges(Soccer())

DATA = shape(constants(_USUAL))
CONTROLS = record(control.name for control in controls(_USUAL))
POINT = record(["x", "y"])
OBSTACLES = ("obstacles", POINT, (MAX_OBSTACLES,))
READINGS = record((each.name for each in sensors(_USUAL) + facts(_USUAL)), OBSTACLES)
"""The buffer ends after the obstacles that exist: the rest must not be touched."""

ROBOT = record(
    [
        *("x", "y", "heading", "pan"),
        *("velocity_x", "velocity_y"),  # in the current slice
        "busy_for",  # seconds until it can walk again
        "dive_side",  # 1 left or -1 right until it has stood up again, and otherwise 0
        *("dive_x", "dive_y"),  # the unit vector along the dive
        *("extent", "extent_rate"),  # how far the dive reaches, and how fast that grows
        "clearance",  # never more than the gap to the nearest obstacle
        *("contact", "touched", "kicked"),  # in the current step
        *("ball_unseen", "obstacle_unseen"),  # ticks since the last sighting
    ]
)
BALL = record(
    [
        *("x", "y", "speed"),
        *("course_x", "course_y"),  # the unit vector along which it rolls
        *("waiting", "wait", "launch_speed"),  # whether it is yet to be sent off, when, how fast
        *("swerve", "pace"),  # a wandering ball's rate of turn, and share of its top speed
        *("moved", "last_touch", "last_touch_x"),
        "call",  # IN_PLAY, or what the referee saw
    ]
)
STATE = record((), ("ball", BALL), ("target", POINT), ("robot", ROBOT), OBSTACLES)
