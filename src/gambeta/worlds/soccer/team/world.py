"""Building a team game from a task's `[world]` table."""

from collections.abc import Mapping
from typing import Any

from gambeta.files import validated
from gambeta.worlds.contract import CompiledEngine, Engine, World
from gambeta.worlds.soccer.scene import scene
from gambeta.worlds.soccer.team.layout import game_ticks, packed, state_size
from gambeta.worlds.soccer.team.quantities import controls, facts, sensors
from gambeta.worlds.soccer.team.ranges import with_team_ranges
from gambeta.worlds.soccer.team.settings import TeamSoccer


def team_world(table: Mapping[str, Any]) -> World:
    """The world of a table that names players."""
    settings = with_team_ranges(validated(TeamSoccer, table, "world"))
    teams = {
        "players": list(settings.players),
        "opponents": list(settings.opponents),
        "keepers": [robot.keeper for robot in settings.robots.values()],
        "referee": settings.referee is not None,
    }
    return World(
        name="soccer",
        sensors=sensors(settings),
        facts=facts(settings),
        controls=controls(settings),
        start=_start,
        state_size=state_size(settings),
        data=packed(settings),
        tick=settings.tick,
        steps=game_ticks(settings),
        players=tuple(settings.players),
        opponents=tuple(settings.opponents),
        scene=scene(settings) | teams,
    )


def _start() -> Engine:
    from gambeta.worlds.soccer.team.engine import reset, step

    return CompiledEngine(reset, step)
