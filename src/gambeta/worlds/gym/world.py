"""From a task's `[world]` table, or an environment, to a world."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np

from gambeta.errors import GambetaError, located, unknown
from gambeta.files import Settings, validated
from gambeta.quantity import Quantity
from gambeta.worlds.contract import World
from gambeta.worlds.gym import probe
from gambeta.worlds.gym.convert import Layout
from gambeta.worlds.gym.engine import Starter
from gambeta.worlds.gym.names import check_names, identifier, named, standard_names
from gambeta.worlds.gym.source import Source, given, registered, with_registration
from gambeta.worlds.gym.spaces import MASK, Path, controls_of, mask_path, masked_choices, sensors_of

OUTCOME = (
    Quantity("reward", about="The environment's own reward for this step."),
    Quantity("terminated", type="boolean", about="The environment reached a real ending."),
    Quantity("truncated", type="boolean", about="The environment cut the episode short."),
)


class GymSettings(Settings):
    """The keys of `[world]` for a Gymnasium environment."""

    id: str | None = None
    """A registered id. `my_module:MyEnv-v0` imports the module first."""
    make: dict[str, Any] = {}
    """Options for `gymnasium.make`."""
    reset: dict[str, Any] | None = None
    """Passed to every reset as its `options`."""
    sensors: list[str] | None = None
    """A name for each number in the observation, in order."""
    controls: list[str] | None = None
    """A name for each number in the action, in order."""
    choices: list[str] | None = None
    """A name for each value of a Discrete action, in order."""
    facts: list[str] = []
    """Keys of `info` that rules may read. One that is absent from a step reads 0."""


def build(table: Mapping[str, Any], environment: Any = None) -> World:
    """Describe an environment, by making one and running it briefly.

    Args:
        table: The keys of `GymSettings`.
        environment: Used instead of `id`: an instance, which is copied and left untouched, or a
            function of no arguments that makes a new one.
    """
    settings = validated(GymSettings, table, "world")
    with probe.prints_to_stderr():
        with probe.user_code():
            source = _source(settings, environment)
            made = source()
        if not isinstance(made, gymnasium.Env):
            raise GambetaError(
                f"the function returned {made!r:.80}. Make it return one gymnasium.Env."
            )
        with closing(made):
            return _describe(made, with_registration(source, made), settings)


def _source(settings: GymSettings, environment: Any) -> Source:
    if environment is not None:
        if settings.make:
            raise GambetaError(
                "world.make: these options need an id. "
                "Remove them, and make your environment with them instead."
            )
        return given(environment)
    with located("world.id"):
        if settings.id is None:
            raise GambetaError(
                'this key is missing. Add it, such as id = "CartPole-v1", or pass the '
                "environment itself from Python, as `environment=`."
            )
        return registered(settings.id, settings.make)


def _describe(environment: gymnasium.Env, source: Source, settings: GymSettings) -> World:
    for space in ("observation_space", "action_space"):
        if not isinstance(getattr(environment, space, None), gymnasium.Space):
            raise GambetaError(f"the environment has no {space}. Set it to a Gymnasium space.")
    if environment.render_mode == "human":
        raise GambetaError(
            "render_mode is 'human', which would draw every step of learning. "
            "Leave it out, or use 'rgb_array'."
        )
    observations, actions = environment.observation_space, environment.action_space
    standard = standard_names(environment)
    mask_at = mask_path(observations, actions)
    sensors = _sensors(observations, mask_at, settings, standard)
    controls = _controls(actions, settings, standard)
    keys = tuple(dict.fromkeys(settings.facts))
    info = probe.first_infos(environment, settings.reset, mask_at, keys)
    choices = masked_choices(actions) if mask_at or MASK in info else 0
    spec = environment.unwrapped.spec
    name = spec.id if spec else type(environment.unwrapped).__name__
    modes = environment.metadata.get("render_modes", ())
    scene = {
        "kind": "gym",
        "id": name,
        "draws": "rgb_array" in (environment.render_mode, *modes),
        "fps": environment.metadata.get("render_fps"),
    }
    return World(
        name=name,
        sensors=sensors,
        controls=controls,
        facts=_facts(keys, info, sensors),
        start=Starter(source, settings.reset, Layout(sensors, controls, keys, choices, mask_at)),
        steps=_step_limit(environment),
        choices=choices,
        compiled=False,
        scene=scene | ({"mask_at": list(mask_at)} if mask_at else {}),
    )


def _sensors(
    space: gymnasium.Space, mask_at: Path | None, settings: GymSettings, standard: dict[str, Any]
) -> tuple[Quantity, ...]:
    sensors = sensors_of(space, mask_at)
    taken = [fact.name for fact in OUTCOME]
    if settings.sensors is not None:
        with located("world.sensors"):
            check_names(settings.sensors, len(sensors), "sensors", taken)
    return named(sensors, settings.sensors, standard.get("sensors", {}), "observation", taken)


def _controls(
    space: gymnasium.Space, settings: GymSettings, standard: dict[str, Any]
) -> tuple[Quantity, ...]:
    controls = controls_of(space)
    if settings.controls is not None:
        with located("world.controls"):
            check_names(settings.controls, len(controls), "controls")
    if not isinstance(space, gymnasium.spaces.Discrete):
        if settings.choices is not None:
            raise GambetaError(
                f"world.choices: the action is a {type(space).__name__}, and only a Discrete one "
                "has choices. Name its parts with `controls`."
            )
        return named(controls, settings.controls, standard.get("controls", {}), "action")
    if settings.choices is not None:
        with located("world.choices"):
            check_names(settings.choices, int(space.n), "choices")
    control = replace(controls[0], values=tuple(settings.choices or standard.get("choices", ())))
    return named([control], settings.controls, {}, standard.get("choice", "action"))


def _facts(
    keys: tuple[str, ...], info: dict[str, Any], sensors: tuple[Quantity, ...]
) -> tuple[Quantity, ...]:
    facts = list(OUTCOME)
    for key in keys:
        if key not in info:
            raise GambetaError(
                f"world.facts: {unknown('info key', key, map(str, info))} It did not appear in "
                f"{probe.MAX_STEPS:,} random steps; if it is rare, return it from reset too."
            )
        value = np.asarray(info[key], object).ravel()
        if value.size != 1 or not isinstance(value[0], int | float | np.number | np.bool_):
            raise GambetaError(
                f"world.facts: info[{key!r}] is {info[key]!r:.80}. "
                "A fact must be one number or boolean."
            )
        taken = [quantity.name for quantity in (*sensors, *facts)]
        name = identifier(f"info_{key}" if identifier(key) in taken else key, taken)
        boolean = isinstance(value[0], bool | np.bool_)
        facts.append(
            Quantity(name, type="boolean" if boolean else "number", about=f"info[{key!r}]")
        )
    return tuple(facts)


def _step_limit(environment: gymnasium.Env) -> int | None:
    """The tightest time limit. An environment that was never registered has no spec to say it."""
    limits = []
    while isinstance(environment, gymnasium.Wrapper):
        if isinstance(environment, gymnasium.wrappers.TimeLimit):
            limits.append(environment._max_episode_steps)
        environment = environment.env
    return min(limits, default=None)
