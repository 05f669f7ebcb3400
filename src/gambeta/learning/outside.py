"""A user's own teacher: any callable, or a model with `predict`.

It stays in this process, so it need not survive pickling, and plays in worlds of its own.
"""

import ctypes
import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gambeta.behaviour.model import MAIN, Machine
from gambeta.behaviour.plan import control
from gambeta.behaviour.plan import mask as mask_flag
from gambeta.behaviour.runtime import Runtime
from gambeta.behaviour.size import sensors_read
from gambeta.errors import GambetaError
from gambeta.language.tree import Name
from gambeta.learning.menu import Menu, Readings
from gambeta.learning.rollout import DIRECT, GAVE_UP, play
from gambeta.task.engines import Engines
from gambeta.worlds.tracebacks import users_traceback

_CHOOSER = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.POINTER(ctypes.c_double)] * 6)
_NO_COLUMNS = np.zeros(0, np.int64)


class OutsideTeacher:
    """A `distil.Teacher` that maps what the task's Gymnasium environment observes to its action."""

    shape, weights = np.zeros(1, np.int64), np.zeros(1)

    def __init__(self, menu: Menu, model: Any) -> None:
        self._menu, self._policy = menu, _as_function(model)
        task = menu.task
        self._controls = task.world.controls
        self._lows, self._highs = np.transpose([quantity.bounds for quantity in self._controls])
        self._whole = np.array([quantity.type != "number" for quantity in self._controls])
        self._choices = [mask_flag(index) for index in range(task.world.choices)]
        self._names = [*menu.behaviour.quantities, *(flag.name for flag in self._choices)]
        self._columns = menu.simulation.columns([*map(Name, self._names)])
        self._control_slots = menu.simulation.columns([control(c.name) for c in self._controls])
        self._callback = _CHOOSER(self._choose)
        self._error: BaseException | None = None
        worlds = [scenario.world for scenario in task.scenarios]
        self._remote = self._space = None
        if task.world.scene.get("kind") == "gym":
            from gambeta.worlds.gym.remote import RemoteWorlds

            self._remote = RemoteWorlds(
                worlds, task.learning.patience, menu.arena.workers.stop_flag
            )
            worlds, self._space = self._remote.worlds, self._remote.observation_space()
        self._engines = Engines(worlds, [scenario.weight for scenario in task.scenarios])

    def close(self) -> None:
        (self._remote or self._engines).close()

    def address(self) -> int:
        return ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def play(self, seeds: np.ndarray) -> np.ndarray:
        return self._play(seeds, _NO_COLUMNS)[0]

    def watch(self, seeds: np.ndarray) -> tuple[np.ndarray, Readings]:
        episodes, ticks = self._play(seeds, self._columns)
        # An episode's last row is no decision, and its mask may allow nothing.
        ticks = np.delete(ticks, np.cumsum(episodes["steps"].astype(int) + 1) - 1, axis=0)
        return episodes, dict(zip(self._names, ticks.T, strict=True))

    def advise(self, readings: Readings) -> tuple[np.ndarray, Readings]:
        """An option costs as much as its controls differ from the teacher's.

        Where the readings hold no mask, everything is allowed.
        """
        allowed = np.ones_like(next(iter(readings.values())))
        rows = np.column_stack([readings.get(name, allowed) for name in self._names])
        wanted = np.array([self._ask(row) for row in rows])
        spans = [min(c.bounds[1] - c.bounds[0], 1e9) or 1.0 for c in self._controls]
        gaps = [
            self._controls_of(state, rows) - wanted for state in self._menu.behaviour.main.states
        ]
        costs = np.column_stack(
            [np.where(self._whole, gap != 0, (gap / spans) ** 2).sum(1) for gap in gaps]
        )
        return costs, {c.name: column for c, column in zip(self._controls, wanted.T, strict=True)}

    def _controls_of(self, state: Any, rows: np.ndarray) -> np.ndarray:
        behaviour = self._menu.behaviour
        alone = Machine(MAIN, (state,), state.name)
        behaviour = replace(behaviour, machines={**behaviour.machines, MAIN: alone})
        runtime = Runtime(behaviour)
        varied = rows if sensors_read(behaviour) else rows[:1]
        return np.array([runtime.act(row[: len(behaviour.sensors)].tolist()) for row in varied])

    def _play(self, seeds: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        blueprint, players = self._menu.simulation.blueprint, self._menu.players
        stop = self._menu.arena.workers.stop_flag
        try:
            return play(
                self._engines, blueprint, players, seeds, (0, len(seeds)), self, columns, stop
            )
        except GambetaError as error:
            raise self._error or error from None

    def _choose(self, _code: Any, slots: Any, *_: Any) -> int:
        try:
            controls = self._ask(np.array([slots[column] for column in self._columns.tolist()]))
        except BaseException as error:
            self._error = error
            return GAVE_UP
        for slot, value in zip(self._control_slots, controls, strict=True):
            slots[slot] = value
        return DIRECT

    def _ask(self, row: np.ndarray) -> np.ndarray:
        """The teacher's controls for one row of the task's sensors and the mask."""
        count = len(row) - len(self._choices)
        sensors, mask = row[:count], row[count:] != 0
        observation = sensors.copy() if self._space is None else self._observation(sensors, mask)
        try:
            action = self._policy(observation, mask)
        except Exception as error:
            raise GambetaError(
                f"the teacher raised {type(error).__name__} on the observation "
                f"{observation!r:.200}.\n\n{users_traceback(error)}"
            ) from error
        controls = self._as_controls(action)
        if mask.any() and not mask[int(controls[0] - self._lows[0])]:
            # As for a behaviour, the first allowed choice stands in.
            controls[0] = self._lows[0] + mask.argmax()
        return controls

    def _as_controls(self, action: Any) -> np.ndarray:
        try:
            given = np.asarray(action, float).reshape(len(self._controls))
        except (TypeError, ValueError, RuntimeError):
            given = np.full(len(self._controls), np.nan)
        controls = given.clip(self._lows, self._highs)
        if not np.isfinite(given).all() or (self._whole & (controls.round() != given)).any():
            wanted = ", ".join(
                f"{q.name} ({'a whole number' if whole else 'a number'} from {low:g} to {high:g})"
                for q, whole, low, high in zip(
                    self._controls, self._whole, self._lows, self._highs, strict=True
                )
            )
            raise GambetaError(f"the teacher returned {action!r:.80}. It should give: {wanted}.")
        return controls

    def _observation(self, sensors: np.ndarray, mask: np.ndarray) -> Any:
        """The observation that these sensors and this mask came from."""
        mask_at, used = self._menu.behaviour.mask_at, 0

        def rebuilt(space: Any, path: tuple[str | int, ...]) -> Any:
            nonlocal used
            parts = getattr(space, "spaces", None)
            if isinstance(parts, dict):
                return {key: rebuilt(part, (*path, key)) for key, part in parts.items()}
            if parts is not None:
                return tuple(rebuilt(part, (*path, n)) for n, part in enumerate(parts))
            values = mask
            if path != mask_at:
                values = sensors[used : used + math.prod(space.shape)]
                used += len(values)
            return values.astype(space.dtype).reshape(space.shape)[()]

        return rebuilt(self._space, ())


def _as_function(model: Any) -> Callable[[Any, np.ndarray], Any]:
    """The teacher as a function of an observation and a mask, which may be empty."""
    predicts = hasattr(model, "predict")
    function = model.predict if predicts else model
    if not callable(function):
        raise GambetaError(
            f"the teacher is {model!r:.60}. Give a function, or a model with predict."
        )
    try:
        parameters = set(inspect.signature(function).parameters)
    except ValueError:  # Some compiled functions have no signature.
        parameters = set()
    options = dict.fromkeys(parameters & {"deterministic"}, True)
    mask_names = parameters & {"mask", "action_masks"}

    def act(observation: Any, mask: np.ndarray) -> Any:
        masks = dict.fromkeys(mask_names, mask if len(mask) else None)
        answer = function(observation, **options, **masks)
        # Stable-Baselines3 returns the action with a recurrent state.
        is_pair = isinstance(answer, tuple) and len(answer) == 2
        return answer[0] if is_pair and isinstance(answer[1], tuple | None) else answer

    return act
