"""Robot soccer: a legged robot, a ball, a target point and standing obstacles on a field."""

import math
from collections.abc import Mapping
from typing import Any

from gambeta.files import validated
from gambeta.worlds.contract import CompiledEngine, Engine, World
from gambeta.worlds.soccer.layout import STATE, packed
from gambeta.worlds.soccer.quantities import controls, facts, sensors
from gambeta.worlds.soccer.ranges import with_ranges
from gambeta.worlds.soccer.settings import Soccer


def build(table: Mapping[str, Any]) -> World:
    """The world that a task's `[world]` table describes. Nothing is compiled until it starts."""
    settings = with_ranges(validated(Soccer, table, "world"))
    return World(
        name="soccer",
        sensors=sensors(settings),
        facts=facts(settings),
        controls=controls(settings),
        start=_start,
        state_size=STATE.itemsize // 8,
        data=packed(settings),
        tick=settings.tick,
        scene=_scene(settings),
    )


def _start() -> Engine:
    from gambeta.worlds.soccer.engine import reset, step

    return CompiledEngine(reset, step)


def _scene(settings: Soccer) -> dict[str, Any]:
    return {
        "kind": "soccer",
        **settings.field.model_dump(exclude={"wall_bounce"}),
        "robot_radius": settings.robot.radius,
        "ball_radius": settings.ball.radius if settings.ball.present else None,
        "camera_width": math.radians(settings.robot.camera.width_deg),
        "camera_range": settings.robot.camera.range,
        "obstacles": settings.obstacles.count,
    }
