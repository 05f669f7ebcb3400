"""Playing policies that pick from a task's options on every tick."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gambeta.jit import FLOATS, INTEGERS, RANDOM_STATE, address_of
from gambeta.language.tree import Name
from gambeta.learning.arena import Arena, lined_up
from gambeta.learning.options import menu_of
from gambeta.learning.rollout import Chooser
from gambeta.learning.values import kernel
from gambeta.task.model import Task
from gambeta.task.simulation import Simulation

Readings = dict[str, np.ndarray]
"""Each sensor's reading on some ticks."""


@dataclass(frozen=True)
class CompiledChooser:
    """A `rollout.Chooser` that Numba compiles."""

    function: Callable[..., int]
    shape: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    weights: np.ndarray = field(default_factory=lambda: np.zeros(1))

    def address(self) -> int:
        return address_of(self.function, INTEGERS, FLOATS, INTEGERS, FLOATS, FLOATS, RANDOM_STATE)


RANDOM_PLAY = CompiledChooser(kernel.choose_any)


class Menu:
    """A task's options, ready for a chooser to pick from."""

    def __init__(self, arena: Arena, task: Task) -> None:
        self.arena, self.task = arena, task
        self.behaviour = menu_of(task.pool)
        self.simulation = Simulation(task, self.behaviour)
        self.players = lined_up([self.simulation.layout.assemble()])
        self.columns = self.simulation.columns([Name(name) for name in task.pool.quantities])

    def play(self, chooser: Chooser, seeds: np.ndarray) -> np.ndarray:
        """Episodes under `chooser`."""
        return self.arena.play(self.simulation, self.players, seeds, chooser).episodes[0]

    def watch(self, chooser: Chooser, seeds: np.ndarray) -> tuple[np.ndarray, Readings]:
        """Episodes under `chooser`, and what was sensed in them."""
        played = self.arena.play(self.simulation, self.players, seeds, chooser, self.columns)
        return played.episodes[0], self.readings(played.ticks)

    def readings(self, ticks: np.ndarray) -> Readings:
        """Recorded `columns`, by sensor."""
        return dict(zip(self.behaviour.quantities, ticks.T, strict=True))
