"""What all the environments share: spaces, buffers and the calls of the kernel."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numba
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete

from gambeta.behaviour.model import MAIN, Behaviour, Machine, State
from gambeta.behaviour.plan import control
from gambeta.envs import kernel
from gambeta.errors import GambetaError, unknown
from gambeta.language.tree import Name
from gambeta.learning.arena import LEARNING_SEEDS
from gambeta.learning.options import menu_of
from gambeta.task.engines import Engines
from gambeta.task.model import Task
from gambeta.task.pool import with_only
from gambeta.task.read import load_task
from gambeta.task.simulation import Simulation
from gambeta.task.wiring import choice
from gambeta.worlds.contract import FAILED

Actions = Literal["controls", "menu"]

MAX_SEED = 2**63 - 1
MAX_BYTES = 2**30
UNBOUNDED = float(np.finfo(np.float32).max)
"""Stands for infinity in a space, where Gymnasium warns against it."""


class Player(NamedTuple):
    """A player who learns. `action_names` are the controls, or the entries of its role's menu."""

    name: str
    action_names: tuple[str, ...]
    action_space: Box | Discrete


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
        several_players: bool = False,
    ) -> None:
        if actions not in ("controls", "menu"):
            raise unknown("kind of actions", actions, ("controls", "menu"))
        self.task = loaded = _without_selves(load_task(task, settings))
        world, self._picks = loaded.world, actions == "menu"
        if count > 1 and not world.compiled:
            raise GambetaError(
                f"{task}: its world runs in Python, one episode at a time. "
                "Give several TaskEnv to gymnasium.vector.SyncVectorEnv."
            )
        learners = sum(len(role.agents) for role in loaded.learning_roles)
        if learners > 1 and not several_players:
            raise GambetaError(
                f"{task}: {learners} players learn in it, and a Gymnasium environment has one. "
                f"Use the PettingZoo environment, gambeta.envs.parallel_env({str(task)!r})."
            )
        self.observation_names = tuple(loaded.pool.quantities)
        self.observation_space = box(_observation_bounds(loaded))
        behaviour, names = _menus(loaded) if self._picks else _idle(loaded)
        self.simulation = simulation = Simulation(loaded, behaviour)
        bounds = [quantity.bounds for quantity in world.controls]
        self.players = [
            Player(seat.player, own, Discrete(len(own)) if self._picks else box(bounds))
            for seat in simulation.learners
            for own in [names[seat.role.name]]
        ]

        scenarios = loaded.scenarios
        self._engines = Engines([s.world for s in scenarios], [s.weight for s in scenarios])
        self._blueprint = simulation.blueprint
        rig = self._engines.rig(self._blueprint)
        ports, mask_size = _ports(simulation, self.players if self._picks else [])
        if count * 8 * (rig.size + ports.observed.size + mask_size) > MAX_BYTES:
            raise GambetaError(f"{count:,} environments of {task} need over 1 GB. Ask for fewer.")
        rows = count * learners
        self.buffers = kernel.Buffers(
            slots=np.zeros((count, rig.size)),
            random=np.zeros((count, kernel.STREAMS), np.uint64),
            seeds=np.zeros(count, np.int64),
            statuses=np.full(count, kernel.UNSTARTED, np.int64),
            actions=np.zeros((rows, len(ports.limits) or 1)),
            observations=np.zeros((rows, len(self.observation_names))),
            rewards=np.zeros(rows),
            flags=np.zeros((4, count), bool),
            masks=np.zeros((rows, mask_size), np.int8),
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
            action = buffers.actions[index].squeeze().tolist()
            return self.bad_action(action, place, index % len(self.players))
        if status == kernel.UNSTARTED:
            return ResetNeeded(f"{place}no episode is running. Call reset() before step().")
        return self._engines.failure(self._blueprint, buffers.slots[index], buffers.seeds[index])

    def bad_action(self, action: object, place: str = "", player: int = 0) -> GambetaError:
        """The error for an action that is not one."""
        name, names, _ = self.players[player]
        whose = f" of '{name}'" if len(self.players) > 1 else ""
        wanted = f"a finite number for each of: {', '.join(names)}"
        if self._picks:
            wanted = f"a whole number from 0 to {len(names) - 1}"
        return GambetaError(f"{place}the action{whose} is {action!r:.80}. Give {wanted}.")

    def put(self, row: np.ndarray, action: Any, player: int = 0) -> None:
        """Write a player's action into its row of `buffers.actions`."""
        if isinstance(action, tuple) and hasattr(action, "_asdict") and not self._picks:
            action = self._in_order(action._asdict())
        try:
            if self._picks:
                row[0] = action
            elif len(action) == len(row):
                row[...] = action
            else:
                raise ValueError
        except (TypeError, ValueError):
            row[...] = self._numbers_in(action, len(row), player)

    def _in_order(self, given: dict[str, Any]) -> list[Any]:
        """An exported behaviour's controls, which may be fewer than the world's or in any order."""
        controls = self.task.world.controls
        if all(quantity.name in given for quantity in controls) or len(given) < len(controls):
            values = [given.pop(quantity.name, quantity.rest) for quantity in controls]
            return values + list(given.values())
        # Names that Python reserves were changed by the export, and keep the world's order.
        return list(given.values())

    def _numbers_in(self, action: Any, count: int, player: int) -> np.ndarray:
        """An action as an exported behaviour may give it: bare, nested, or with enums by name."""
        try:
            values = np.array(action, object).reshape(count)
            for index, quantity in enumerate(self.task.world.controls):
                if not self._picks and values[index] in quantity.values:
                    values[index] = quantity.values.index(values[index])
            return values.astype(float)
        except (TypeError, ValueError):
            raise self.bad_action(action, player=player) from None

    def close(self) -> None:
        """Close the worlds."""
        self._engines.close()


def _bound(function: Any, fixed: tuple[Any, ...], *examples: Any) -> Any:
    """A kernel with its first arguments fixed, to take others of just the examples' types.

    This skips Numba's dispatch, which takes longer over these arguments than a step does.
    """
    return partial(function.compile(tuple(map(numba.typeof, fixed + examples))), *fixed)


def _without_selves(task: Task) -> Task:
    """An outside learner's earlier selves cannot be run in here, so pools do without them."""
    roles = []
    for role in task.roles:
        fixed = tuple(filter(None, role.behaviours))
        if role.behaviours and not fixed:
            raise GambetaError(
                f'opponents.{role.name}: an environment cannot play "self", the policy that drives '
                f'it. Give a behaviour, as in settings={{"opponents.{role.name}": "file.toml"}}.'
            )
        roles.append(role._replace(behaviours=fixed))
    return replace(task, roles=tuple(roles))


def _menus(task: Task) -> tuple[Behaviour, dict[str, tuple[str, ...]]]:
    """A behaviour with a state for each entry of any role's menu, and each role's entries."""
    menus = {r.name: menu_of(with_only(task.pool, r.actions)).main for r in task.learning_roles}
    states = tuple({s.name: s for menu in menus.values() for s in menu.states}.values())
    machines = {**task.pool.machines, MAIN: Machine(MAIN, states, states[0].name)}
    names = {role: tuple(state.name for state in menu.states) for role, menu in menus.items()}
    return replace(task.pool, machines=machines), names


def _idle(task: Task) -> tuple[Behaviour, dict[str, tuple[str, ...]]]:
    """A behaviour that only senses, and the controls that each role sets."""
    machines = {MAIN: Machine(MAIN, (State("idle", ()),), "idle")}
    controls = tuple(quantity.name for quantity in task.world.controls)
    return replace(task.pool, actions={}, machines=machines), {r.name: controls for r in task.roles}


def _ports(simulation: Simulation, picking: Sequence[Player]) -> tuple[kernel.Ports, int]:
    """The ports, and the length of the action mask: 0 if nothing is ever forbidden."""
    world, behaviour, plan = simulation.task.world, simulation.behaviour, simulation.layout.plan
    seats, states = simulation.learners, behaviour.main.states
    controls, choices = ((), 0) if picking else (world.controls, world.choices)
    indices = {state.name: index for index, state in enumerate(states)}
    longest = max((len(player.action_names) for player in picking), default=0)
    menus = np.full((len(seats), longest), -1, np.int64)
    for row, player in zip(menus, picking, strict=False):
        row[: len(player.action_names)] = [indices[name] for name in player.action_names]
    # In a team, a player may have to wait.
    forbids = world.agents > 1 or plan.allowed or any(map(plan.busy, states))

    def slots(variables: Callable[[int], list[Name]]) -> np.ndarray:
        return np.array([simulation.columns(variables(seat.agent), seat) for seat in seats])

    assembly = simulation.layout.assemble()
    ports = kernel.Ports(
        code=assembly.code,
        numbers=assembly.numbers,
        observed=slots(lambda _: [*map(Name, behaviour.quantities)]),
        controls=slots(lambda _: [control(quantity.name) for quantity in controls]),
        limits=np.array([(*q.bounds, q.type != "number") for q in controls], float).reshape(-1, 3),
        menus=menus,
        choices=slots(lambda agent: [choice(index, agent) for index in range(choices)]),
        first_seed=LEARNING_SEEDS,
    )
    return ports, longest if picking and forbids else choices


def _observation_bounds(task: Task) -> list[tuple[float, float]]:
    """Each sensor's widest bounds in any scenario."""
    bounds = {name: quantity.bounds for name, quantity in task.pool.quantities.items()}
    for scenario in task.scenarios:
        for sensor in scenario.world.sensors:
            if sensor.name in bounds:
                ends = (*bounds[sensor.name], *sensor.bounds)
                bounds[sensor.name] = min(ends), max(ends)
    return list(bounds.values())


def box(bounds: Sequence[tuple[float, float]]) -> Box:
    """The space with these lowest and highest values."""
    low, high = np.clip(np.reshape(bounds, (-1, 2)), -UNBOUNDED, UNBOUNDED).T
    # Rescaling wrappers divide by the width, so a constant is given one.
    return Box(low, np.where(low == high, low + 1, high), dtype=np.float64)
