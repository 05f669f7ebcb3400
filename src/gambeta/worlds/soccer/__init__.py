"""Robot soccer: a ball and a target point on a field, with one legged robot or two teams."""

from collections.abc import Mapping
from typing import Any

from gambeta.files import validated
from gambeta.worlds.contract import CompiledEngine, Engine, World
from gambeta.worlds.soccer.layout import STATE, packed
from gambeta.worlds.soccer.quantities import controls, facts, sensors
from gambeta.worlds.soccer.ranges import with_ranges
from gambeta.worlds.soccer.scene import scene
from gambeta.worlds.soccer.settings import Soccer
from gambeta.worlds.soccer.team.settings import TEAM_KEYS
from gambeta.worlds.soccer.team.world import team_world


def build(table: Mapping[str, Any]) -> World:
    """The world that a task's `[world]` table describes. Nothing is compiled until it starts."""
    if any(key.lower() in TEAM_KEYS for key in table):
        return team_world(table)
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
        scene=scene(settings),
    )


def _start() -> Engine:
    from gambeta.worlds.soccer.engine import reset, step

    return CompiledEngine(reset, step)
