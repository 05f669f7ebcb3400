"""Keepaway: three keepers keep a ball from two takers (Stone, Sutton and Kuhlmann, 2005)."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from gambeta.files import Settings, validated
from gambeta.worlds.contract import CompiledEngine, Engine, World
from gambeta.worlds.keepaway import league
from gambeta.worlds.keepaway.layout import DATA, STATE
from gambeta.worlds.keepaway.quantities import CONTROLS, FACTS, KEEPERS, TAKERS, sensors

Side = Annotated[float, Field(strict=True, ge=10, le=50)]


class Keepaway(Settings):
    """The `[world]` table of a keepaway task."""

    length: Side = 20
    width: Side = 20
    noise: Annotated[float, Field(strict=True, ge=0, le=5)] = 1


def build(table: Mapping[str, Any]) -> World:
    """The world that a task's `[world]` table describes. Nothing is compiled until it starts."""
    settings = validated(Keepaway, table, "world")
    return World(
        name="keepaway",
        sensors=sensors(settings.length, settings.width),
        facts=FACTS,
        controls=CONTROLS,
        start=_start,
        state_size=STATE.itemsize // 8,
        data=np.array([(settings.length / 2, settings.width / 2, settings.noise)], DATA).view(
            float
        ),
        tick=league.CYCLE,
        players=KEEPERS,
        scene={
            "kind": "keepaway",
            "length": settings.length,
            "width": settings.width,
            "player_radius": league.PLAYER_RADIUS,
            "ball_radius": league.BALL_RADIUS,
            "reach": league.REACH,
            "keepers": list(KEEPERS),
            "takers": list(TAKERS),
        },
    )


def _start() -> Engine:
    from gambeta.worlds.keepaway.engine import reset, step

    return CompiledEngine(reset, step)
