"""What the single and the vector environment share: spaces, buffers and the calls of the kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numba
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete

from gambeta.behaviour.model import MAIN, Machine, State
from gambeta.behaviour.plan import control
from gambeta.envs import kernel
from gambeta.errors import GambetaError, unknown
from gambeta.language.tree import Name
from gambeta.learning.arena import LEARNING_SEEDS
from gambeta.learning.options import menu_of
from gambeta.task.engines import Engines
from gambeta.task.model import Task
from gambeta.task.read import load_task
from gambeta.task.simulation import Simulation
from gambeta.task.wiring import choice
from gambeta.worlds.contract import FAILED

Actions = Literal["controls", "menu"]

MAX_SEED = 2**63 - 1
MAX_BYTES = 2**30
UNBOUNDED = float(np.finfo(np.float32).max)
"""Stands for infinity in a space, where Gymnasium warns against it."""


class Episodes:
    """`count` episodes of a task, side by side.

    Attributes:
        step: Steps them all by `buffers.actions`, and returns what `kernel.step` does.
    """

    def __init__(
        self,
        task: str | Path,
        settings: Mapping[str, Any] | None,
        actions: Actions,
        count: int = 1,
        restarts: bool = False,
    ) -> None:
        if actions not in ("controls", "menu"):
            raise unknown("kind of actions", actions, ("controls", "menu"))
        self.task = loaded = load_task(task, settings)
        if count > 1 and not loaded.world.compiled:
            raise GambetaError(
                f"{task}: its world runs in Python, one episode at a time. "
                "Give several TaskEnv to gymnasium.vector.SyncVectorEnv."
            )
        self.observation_names = tuple(loaded.pool.quantities)
        self.observation_space = _box(_observation_bounds(loaded))
        self.action_space: Box | Discrete
        if actions == "menu":
            behaviour = menu_of(loaded.pool)
            self.action_names = tuple(state.name for state in behaviour.main.states)
            self.action_space = Discrete(len(self.action_names))
            self._wanted = f"a whole number from 0 to {len(self.action_names) - 1}"
        else:
            idle = Machine(MAIN, (State("idle", ()),), "idle")
            behaviour = replace(loaded.pool, actions={}, machines={MAIN: idle})
            self.action_names = tuple(quantity.name for quantity in loaded.world.controls)
            self.action_space = _box([quantity.bounds for quantity in loaded.world.controls])
            self._wanted = f"a finite number for each of: {', '.join(self.action_names)}"

        simulation = Simulation(loaded, behaviour)
        scenarios = loaded.scenarios
        self._engines = Engines([s.world for s in scenarios], [s.weight for s in scenarios])
        self._blueprint = simulation.blueprint
        rig = self._engines.rig(self._blueprint)
        ports, mask_size = _ports(simulation, actions)
        if count * 8 * (rig.size + len(ports.observed) + mask_size) > MAX_BYTES:
            raise GambetaError(f"{count:,} environments of {task} need over 1 GB. Ask for fewer.")
        self.buffers = kernel.Buffers(
            slots=np.zeros((count, rig.size)),
            random=np.zeros((count, kernel.STREAMS), np.uint64),
            seeds=np.zeros(count, np.int64),
            statuses=np.full(count, kernel.UNSTARTED, np.int64),
            actions=np.zeros((count, len(ports.limits))),
            observations=np.zeros((count, len(ports.observed))),
            rewards=np.zeros(count),
            flags=np.zeros((4, count), bool),
            masks=np.zeros((count, mask_size), np.int8),
        )
        fixed = (rig, ports, self.buffers)
        self._reset = _bound(kernel.reset, fixed, np.zeros(0, bool), np.zeros(0, np.int64))
        self.step = _bound(kernel.step, (*fixed, restarts))

    def seed(self, seeds: Sequence[int | None], random: np.random.Generator) -> np.ndarray:
        """Let these seeds fix all later episodes too. Returns them as `reset` takes them."""
        seeders = self.buffers.random[:, kernel.SEEDER]
        for index, seed in enumerate(seeds):
            if seed is not None:
                if not isinstance(seed, int | np.integer) or not 0 <= seed <= MAX_SEED:
                    raise GambetaError(
                        f"the seed is {seed!r:.40}. Give a whole number from 0 to {MAX_SEED}."
                    )
                # Apart from the streams that the episode itself starts from this seed.
                seeders[index] = int(seed) + MAX_SEED + 1
            elif self.buffers.statuses[index] == kernel.UNSTARTED:
                seeders[index] = random.integers(MAX_SEED)
        return np.array([-1 if seed is None else seed for seed in seeds], np.int64)

    def reset(self, chosen: np.ndarray, seeds: np.ndarray) -> None:
        """Begin the chosen episodes. One whose seed is -1 draws the next of its own series."""
        index = self._reset(chosen, seeds)
        if index != kernel.ALL_WELL:
            raise self.error(index, FAILED)

    def error(self, index: int, status: int) -> BaseException:
        """Why an episode could not step."""
        buffers = self.buffers
        place = f"environment {index}: " if len(buffers.seeds) > 1 else ""
        if status == kernel.BAD_ACTION:
            return self.bad_action(buffers.actions[index].squeeze().tolist(), place)
        if status == kernel.UNSTARTED:
            return ResetNeeded(f"{place}no episode is running. Call reset() before step().")
        return self._engines.failure(self._blueprint, buffers.slots[index], buffers.seeds[index])

    def bad_action(self, action: object, place: str = "") -> GambetaError:
        """The error for an action that is not one."""
        return GambetaError(f"{place}the action is {action!r:.80}. Give {self._wanted}.")

    def close(self) -> None:
        """Close the worlds."""
        self._engines.close()


def _bound(function: Any, fixed: tuple[Any, ...], *examples: Any) -> Any:
    """A kernel with its first arguments fixed, to take others of just the examples' types.

    This skips Numba's dispatch, which takes longer over these arguments than a step does.
    """
    return partial(function.compile(tuple(map(numba.typeof, fixed + examples))), *fixed)


def _ports(simulation: Simulation, actions: Actions) -> tuple[kernel.Ports, int]:
    """The ports, and the length of the action mask: 0 if nothing is ever forbidden."""
    world, behaviour, plan = simulation.task.world, simulation.behaviour, simulation.layout.plan
    controls, choices = [], []
    if actions == "menu":
        states = behaviour.main.states
        limits = [(0.0, len(states) - 1.0, True)]
        mask_size = len(states) if plan.allowed or any(map(plan.busy, states)) else 0
    else:
        controls = [control(quantity.name) for quantity in world.controls]
        limits = [(*quantity.bounds, quantity.type != "number") for quantity in world.controls]
        choices, mask_size = [*map(choice, range(world.choices))], world.choices
    assembly = simulation.layout.assemble()
    ports = kernel.Ports(
        code=assembly.code,
        numbers=assembly.numbers,
        observed=simulation.columns([*map(Name, behaviour.quantities)]),
        controls=simulation.columns(controls),
        limits=np.array(limits, float),
        choices=simulation.columns(choices),
        first_seed=LEARNING_SEEDS,
    )
    return ports, mask_size


def _observation_bounds(task: Task) -> list[tuple[float, float]]:
    """Each sensor's widest bounds in any scenario."""
    bounds = {name: quantity.bounds for name, quantity in task.pool.quantities.items()}
    for scenario in task.scenarios:
        for sensor in scenario.world.sensors:
            if sensor.name in bounds:
                ends = (*bounds[sensor.name], *sensor.bounds)
                bounds[sensor.name] = min(ends), max(ends)
    return list(bounds.values())


def _box(bounds: Sequence[tuple[float, float]]) -> Box:
    low, high = np.clip(np.reshape(bounds, (-1, 2)), -UNBOUNDED, UNBOUNDED).T
    # Rescaling wrappers divide by the width, so a constant is given one.
    return Box(low, np.where(low == high, low + 1, high), dtype=np.float64)
