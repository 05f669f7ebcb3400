"""Playing policies that pick from a task's options on every tick."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gambeta.behaviour.roles import ROLE
from gambeta.jit import FLOATS, INTEGERS, RANDOM_STATE, address_of
from gambeta.language.tree import Name
from gambeta.learning.arena import Arena, lined_up
from gambeta.learning.options import menu_for
from gambeta.learning.rollout import Chooser
from gambeta.learning.values import kernel
from gambeta.task.model import Task
from gambeta.task.simulation import Simulation, decisions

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
    """A task's options, ready for a chooser to pick from.

    Attributes:
        sensors: What a chooser may read. In a team of several roles, the role comes first.
    """

    def __init__(self, arena: Arena, task: Task) -> None:
        self.arena, self.task = arena, task
        self.behaviour = menu_for(task)
        self.simulation = Simulation(task, self.behaviour)
        self.players = lined_up([self.simulation.layout.assemble()])
        read = dict.fromkeys(name for role in task.learning_roles for name in role.sensors)
        self.sensors = (*[ROLE] * (len(task.learning_roles) > 1), *read)

    def play(self, chooser: Chooser, seeds: np.ndarray) -> np.ndarray:
        """Episodes under `chooser`."""
        return self.arena.play(self.simulation, self.players, seeds, chooser).episodes[0]

    def watch(self, chooser: Chooser, seeds: np.ndarray) -> tuple[np.ndarray, Readings]:
        """Episodes under `chooser`, and what was sensed in them."""
        simulation, names = self.simulation, list(self.behaviour.quantities)
        columns = simulation.watching([*map(Name, names)], simulation.learners)
        episodes, ticks = self.arena.play(simulation, self.players, seeds, chooser, columns)
        rows = decisions(ticks, len(simulation.learners))
        return episodes[0], dict(zip(names, rows.T, strict=True))
