"""A user's own teacher: any callable, or a model with `predict`.

It stays in this process, with a world of its own, so it need not survive pickling.
"""

import ctypes
import inspect
import traceback
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gambeta.behaviour.model import MAIN, Machine
from gambeta.behaviour.plan import control
from gambeta.behaviour.runtime import Runtime
from gambeta.behaviour.size import sensors_read
from gambeta.errors import GambetaError
from gambeta.learning.menu import Menu, Readings
from gambeta.learning.rollout import DIRECT, GAVE_UP, play

_CHOOSER = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.POINTER(ctypes.c_double)] * 6)
_NO_COLUMNS = np.zeros(0, np.int64)


class OutsideTeacher:
    """A `distil.Teacher` that maps what the task's Gymnasium environment observes to its action."""

    shape, weights = np.zeros(1, np.int64), np.zeros(1)

    def __init__(self, menu: Menu, model: Any) -> None:
        self._menu, self._policy = menu, _as_function(model)
        self._engines = menu.arena.start_engines()
        self._controls = menu.task.world.controls
        self._control_slots = menu.simulation.columns([control(c.name) for c in self._controls])
        environment = getattr(self._engines.engines[0], "environment", None)
        self._space = environment and environment.observation_space
        self._callback = _CHOOSER(self._choose)
        self._error: BaseException | None = None

    def close(self) -> None:
        self._engines.close()

    def address(self) -> int:
        return ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def play(self, seeds: np.ndarray) -> np.ndarray:
        return self._play(seeds, _NO_COLUMNS)[0]

    def watch(self, seeds: np.ndarray) -> tuple[np.ndarray, Readings]:
        episodes, ticks = self._play(seeds, self._menu.columns)
        return episodes, self._menu.readings(ticks)

    def advise(self, readings: Readings) -> tuple[np.ndarray, Readings]:
        """An option costs as much as its controls differ from the teacher's."""
        rows = np.column_stack([readings[name] for name in self._menu.behaviour.quantities])
        wanted = np.array([self._ask(row) for row in rows])
        spans = [min(c.bounds[1] - c.bounds[0], 1e9) or 1.0 for c in self._controls]
        whole = np.array([quantity.type != "number" for quantity in self._controls])
        gaps = [
            self._controls_of(state, rows) - wanted for state in self._menu.behaviour.main.states
        ]
        costs = np.column_stack(
            [np.where(whole, gap != 0, (gap / spans) ** 2).sum(1) for gap in gaps]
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
            controls = self._ask(np.array([slots[column] for column in self._menu.columns]))
        except BaseException as error:
            self._error = error
            return GAVE_UP
        for slot, value in zip(self._control_slots, controls, strict=True):
            slots[slot] = value
        return DIRECT

    def _ask(self, row: np.ndarray) -> np.ndarray:
        """The teacher's controls for one row of the task's sensors."""
        observation = row if self._space is None else self._observation(self._space, (), row)
        try:
            action = self._policy(observation)
        except Exception as error:
            raise GambetaError(f"the teacher raised an error:\n{traceback.format_exc()}") from error
        try:
            controls = np.asarray(action, float).reshape(len(self._controls))
        except (TypeError, ValueError):
            controls = np.array([np.nan])
        if not np.isfinite(controls).all():
            names = ", ".join(quantity.name for quantity in self._controls)
            raise GambetaError(f"the teacher returned {action!r:.80}. It should give: {names}.")
        lows, highs = np.transpose([quantity.bounds for quantity in self._controls])
        return np.clip(controls, lows, highs)

    def _observation(self, space: Any, path: tuple[str | int, ...], row: np.ndarray) -> Any:
        """The observation that these sensors came from. A mask inside it allows everything."""
        parts = getattr(space, "spaces", None)
        if isinstance(parts, dict):
            return {key: self._observation(part, (*path, key), row) for key, part in parts.items()}
        if parts is not None:
            return tuple(self._observation(part, (*path, n), row) for n, part in enumerate(parts))
        sensors = self._menu.behaviour.sensors
        inside = [n for n, sensor in enumerate(sensors) if (sensor.at or ())[: len(path)] == path]
        values = row[inside] if inside else np.ones(space.shape)
        return values.astype(space.dtype).reshape(space.shape)[()]


def _as_function(model: Any) -> Any:
    if not hasattr(model, "predict"):
        if not callable(model):
            raise GambetaError(
                f"the teacher is {model!r:.60}. Give a function, or a model with predict."
            )
        return model
    predict = model.predict
    if "deterministic" in inspect.signature(predict).parameters:
        predict = partial(predict, deterministic=True)

    def act(observation: Any) -> Any:
        answer = predict(observation)
        # Stable-Baselines3 returns the action with a recurrent state.
        with_state = isinstance(answer, tuple) and len(answer) == 2 and not np.isscalar(answer[1])
        return answer[0] if with_state else answer

    return act
