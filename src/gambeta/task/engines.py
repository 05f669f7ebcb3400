"""A task's worlds, started in this process."""

import pickle
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gambeta.behaviour.kernel import FAULT
from gambeta.errors import WorldError
from gambeta.language.native import NativeCode
from gambeta.task.episode import SCENARIO, STEPS, Cast, Rig
from gambeta.worlds.contract import World


class Blueprint(NamedTuple):
    """A simulation as data. `programs` is pickled once, since it is sent with every job."""

    key: int
    programs: bytes
    cast: Cast
    limit: int
    episode: int
    readings: int
    controls: int
    state: int


class Engines:
    """One engine per scenario, and the compiled programs of each simulation run on them."""

    def __init__(self, worlds: Sequence[World], weights: Sequence[float]) -> None:
        self.worlds = worlds
        self.engines = [world.start() for world in worlds]
        self._addresses = np.array([(e.reset_address, e.step_address) for e in self.engines])
        self._data = np.zeros((len(worlds), max(1, *(world.data.size for world in worlds))))
        for row, world in zip(self._data, worlds, strict=True):
            row[: world.data.size] = world.data.ravel()
        self._shares = np.cumsum(weights) / np.sum(weights)
        self._state_size = max(world.state_size for world in worlds)
        self._compiled: dict[int, NativeCode] = {}
        self._compiling = threading.Lock()

    def rig(self, blueprint: Blueprint) -> Rig:
        """The simulation, compiled on first use."""
        with self._compiling:
            if blueprint.key not in self._compiled:
                self._compiled[blueprint.key] = NativeCode(*pickle.loads(blueprint.programs))
        arrays = self._compiled[blueprint.key].addresses, self._addresses, self._data, self._shares
        size = blueprint.state + self._state_size
        return Rig._make((*arrays, *blueprint[2:], size))

    def failure(self, blueprint: Blueprint, slots: np.ndarray, seed: int) -> BaseException:
        """Why an episode with these slots failed."""
        if error := self.engines[int(slots[blueprint.episode + SCENARIO])].error:
            return error
        where = f"at step {slots[blueprint.episode + STEPS]:.0f} of episode {seed}"
        if not slots[FAULT]:
            return WorldError(f"the world reported a failure {where}.")
        origin = self._compiled[blueprint.key].origin(slots[FAULT])
        return WorldError(
            f"{origin} divided by zero, or was NaN or infinite, {where}. "
            "Guard it, as in 'a / b if b != 0 else 0'."
        )

    def close(self) -> None:
        """Close the worlds."""
        for engine in self.engines:
            engine.close()
