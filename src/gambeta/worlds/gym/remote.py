"""Environments in a worker process, stepped from this one by a policy that cannot leave it."""

import ctypes
import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gambeta.worlds.contract import FAILED, World
from gambeta.worlds.gym.engine import CallbackEngine
from gambeta.worlds.pickling import pickled
from gambeta.worlds.processes import ProcessGroup, WorkerProcess
from gambeta.worlds.workers import GRACE_SECONDS, Stopped


class RemoteWorlds:
    """A hang or a crash in one of these worlds is an error, as it is in `Workers`.

    Attributes:
        worlds: The same worlds, with engines that pass each call on to the worker.
    """

    def __init__(self, worlds: Sequence[World], patience: float, stop_flag: np.ndarray) -> None:
        def check() -> None:
            if stop_flag[0]:
                raise Stopped

        self._group = ProcessGroup()
        self._process = WorkerProcess(self._group, patience, check)
        self.worlds = [
            replace(world, start=partial(self._engine, index, len(world.controls)))
            for index, world in enumerate(worlds)
        ]
        try:
            self._answer(pickled(partial(_Host, worlds)))
        except BaseException:
            self.close()
            raise

    def observation_space(self) -> Any:
        """That of the first environment."""
        return self._call(_Host.observation_space)

    def close(self) -> None:
        """Close the worlds and end the worker."""
        try:
            self._process.close(GRACE_SECONDS)
        finally:
            self._group.kill()

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._answer(pickle.dumps((function, arguments)))

    def _answer(self, message: bytes) -> Any:
        value, error = self._process.call(message)
        if error is not None:
            raise error
        return value

    def _engine(self, index: int, control_count: int) -> CallbackEngine:
        def forward(function: Callable[..., Any], given: int, size: int, readings: int) -> int:
            try:
                engine.error = None
                status, values = self._call(function, index, ctypes.string_at(given, size))
                ctypes.memmove(readings, values, len(values))
            except BaseException as error:
                engine.error, status = error, FAILED
            return status

        def reset(_data: int, _state: int, random: int, readings: int) -> int:
            return forward(_Host.reset, random, 8, readings)

        def step(_data: int, _state: int, _random: int, controls: int, readings: int) -> int:
            return forward(_Host.step, controls, 8 * control_count, readings)

        engine = CallbackEngine(reset, step)
        return engine


class _Host:
    """The worker's side. Buffers travel as bytes."""

    def __init__(self, worlds: Sequence[World]) -> None:
        self._engines: list[Any] = [world.start() for world in worlds]
        self._readings = ctypes.create_string_buffer(8 * worlds[0].block_size)

    def observation_space(self) -> Any:
        return self._engines[0].environment.observation_space

    def reset(self, index: int, seed: bytes) -> tuple[int, bytes]:
        return self._outcome(index, self._engines[index].reset(0, 0, seed, self._readings))

    def step(self, index: int, controls: bytes) -> tuple[int, bytes]:
        return self._outcome(index, self._engines[index].step(0, 0, 0, controls, self._readings))

    def _outcome(self, index: int, status: int) -> tuple[int, bytes]:
        if status == FAILED:
            raise self._engines[index].error
        return status, self._readings.raw

    def close(self) -> None:
        for engine in self._engines:
            engine.close()
