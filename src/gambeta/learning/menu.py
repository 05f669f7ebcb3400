"""Playing policies that pick from a task's options on every tick."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from gambeta.errors import WorldError
from gambeta.jit import FLOATS, INTEGERS, RANDOM_STATE, address_of
from gambeta.language.tree import Name
from gambeta.learning.arena import LEARNING_SEEDS, Arena, lined_up
from gambeta.learning.options import menu_of
from gambeta.learning.rollout import Chooser
from gambeta.learning.values import kernel
from gambeta.task.model import Task
from gambeta.task.simulation import Simulation
from gambeta.task.source import overridden

ENDLESS = 20_000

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


def with_step_limit(arena: Arena, task: Task) -> Task:
    """The task with a limit on its episodes, found by random play if it has none."""
    if task.steps is not None:
        return task
    menu = Menu(arena, replace(task, steps=ENDLESS))
    for first in range(0, 6, 2):
        steps = menu.play(RANDOM_PLAY, LEARNING_SEEDS + np.arange(first, first + 2))["steps"]
        if steps.min() < ENDLESS:
            limit = max(1_000, int(steps.min()))
            return replace(task, steps=limit, text=overridden(task.text, {"world.steps": limit}))
    raise WorldError(
        f"the world never ends: six episodes of random play were still going at step {ENDLESS}. "
        "Give episodes a length, as in --set world.steps=1000."
    )
