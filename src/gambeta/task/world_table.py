"""The `[world]` and `[scenarios]` tables."""

import sys
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from gambeta.behaviour.parts import check_label
from gambeta.errors import GambetaError, located, unknown
from gambeta.files import Settings, validated
from gambeta.task.model import Scenario
from gambeta.worlds.contract import World

MAX_STEPS = 1_000_000
MAX_DELAY_TICKS = 100
MAX_SCENARIOS = 100


class WorldTable(Settings):
    """What every kind of world takes. The other keys go to the world itself."""

    model_config = ConfigDict(extra="allow")

    kind: str
    steps: int | None = Field(None, ge=1, le=MAX_STEPS)
    sensor_delay: float = Field(0, ge=0)
    actuation_delay: float = Field(0, ge=0)
    own_reward: bool = True


class ScenarioTable(Settings):
    """A weight, and changes to the world's own keys."""

    model_config = ConfigDict(extra="allow")

    weight: float = Field(1, gt=0, le=1e15)


def read_scenarios(
    table: WorldTable, scenarios: Mapping[str, Any], folder: Path, environment: Any
) -> tuple[Scenario, ...]:
    """One world for each scenario, or just one if the task names none."""
    build = _builder(table.kind, folder, environment)
    settings = table.model_extra or {}
    if not scenarios:
        return (Scenario("", 1.0, build(settings)),)
    if len(scenarios) > MAX_SCENARIOS:
        raise GambetaError(f"there are {len(scenarios)} scenarios; the limit is {MAX_SCENARIOS}.")
    built: list[Scenario] = []
    for name, entry in scenarios.items():
        scenario = validated(ScenarioTable, entry, f"scenarios.{name}")
        with located(f"scenarios.{name}"):
            check_label(name)
            if shared := [key for key in entry if key.lower() in WorldTable.model_fields]:
                raise GambetaError(
                    f"'{shared[0]}' is the same in all scenarios. Set it in [world]."
                )
            world = build(_merged(settings, scenario.model_extra or {}))
            if built and _shape(world) != _shape(built[0].world):
                raise GambetaError(
                    f"its sensors, facts, controls, players or tick differ from those of "
                    f"'{built[0].name}'. Make it a task of its own."
                )
        built.append(Scenario(name, scenario.weight, world))
    return tuple(built)


def delay_in_ticks(key: str, delay: float, tick: float | None) -> int:
    """A delay in seconds as a whole number of ticks."""
    ticks = delay / (tick or 1.0)
    if ticks > MAX_DELAY_TICKS + 0.5 or abs(ticks - round(ticks)) > 1e-6:
        raise GambetaError(
            f"world.{key}: found {delay:g}. Give a whole number of ticks of {tick or 1:g}, "
            f"at most {MAX_DELAY_TICKS}."
        )
    return round(ticks)


def _builder(kind: str, folder: Path, environment: Any) -> Callable[[Mapping[str, Any]], World]:
    if environment is not None and kind.lower() != "gym":
        raise GambetaError(f"world.kind: found '{kind}'. With your own environment, write 'gym'.")
    if kind.lower() == "soccer":
        from gambeta.worlds import soccer

        return soccer.build
    if kind.lower() == "keepaway":
        from gambeta.worlds import keepaway

        return keepaway.build
    if kind.lower() == "gym":
        from gambeta.worlds import gym

        return partial(_beside, folder, partial(gym.build, environment=environment))
    if ":" in kind:
        return partial(_beside, folder, partial(_from_module, kind))
    raise GambetaError(
        f"world.kind: {unknown('world', kind, ['soccer', 'keepaway', 'gym'])} "
        "A compiled world of your own is 'module:function'."
    )


def _beside(
    folder: Path, build: Callable[[Mapping[str, Any]], World], settings: Mapping[str, Any]
) -> World:
    """Build a world whose module may lie beside the task file."""
    if ":" in str(settings.get("id", ":")) and str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    return build(settings)


def _from_module(kind: str, settings: Mapping[str, Any]) -> World:
    module, _, function = kind.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with located(f"world.kind = '{kind}'"):
        try:
            world = getattr(import_module(module), function)(**settings)
        except GambetaError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[1:]
            own = [f for f in frames if "importlib" not in f.filename]
            raise GambetaError(
                f"{error!r}\n{''.join(traceback.format_list(own))}".strip()
            ) from None
        if not isinstance(world, World):
            raise GambetaError(f"it returned {world!r:.60}. Make it return a World.")
    return world


def _shape(world: World) -> object:
    parts = (world.sensors, world.facts, world.controls)
    kinds = [[(q.name, q.type) for q in part] for part in parts]
    return kinds, world.tick, world.choices, world.players, world.opponents


def _merged(base: Any, changes: Any) -> Any:
    if isinstance(base, str) and isinstance(changes, Mapping):
        base = {"like": base}
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{key: _merged(base.get(key), value) for key, value in changes.items()}}
