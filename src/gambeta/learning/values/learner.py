"""Learning values on a task, and acting on them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gambeta.errors import GambetaError
from gambeta.language.tree import Name
from gambeta.learning.arena import Arena, learning_seeds
from gambeta.learning.budget import Allowance
from gambeta.learning.menu import CompiledChooser, Menu, Readings
from gambeta.learning.rollout import EPISODE, ROOM, Chooser
from gambeta.learning.values import kernel
from gambeta.learning.values.exploration import SCHEDULES
from gambeta.learning.values.features import FIRST_SLOT, GRIDS, OPTIONS, SENSORS, features_for
from gambeta.task.engines import Blueprint, Engines

HORIZON = 64
LESSONS = 12
"""A stretch of learning is cut into this many calls, each a point on its curve."""


class Values:
    """Learned values of each option.

    Attributes:
        sensors, options: The names along the axes of `values`.
        returns, steps: Of each episode learned from, exploration included.
        curve: Steps so far, and the mean return of the latest episodes.
    """

    def __init__(self, menu: Menu, seen: Readings) -> None:
        self._menu, self._detached = menu, False
        self.sensors = menu.sensors
        self.options = tuple(state.name for state in menu.behaviour.main.states)
        quantities = [menu.behaviour.quantities[name] for name in self.sensors]
        self._features = features_for(
            quantities,
            self._rows(seen),
            len(self.options),
            menu.task.learning,
            len(menu.task.learning_roles) > 1,
        )
        self._weights = self._features.weights
        self._shape = self._features.shape.copy()
        self._shape[FIRST_SLOT : FIRST_SLOT + len(quantities)] = menu.simulation.columns(
            [*map(Name, self.sensors)]
        )
        self.returns, self.steps = np.zeros(0), np.zeros(0, int)
        self.curve: list[tuple[int, float]] = []

    @property
    def values(self) -> np.ndarray:
        """A table has one axis per sensor, then the options. Tiles have (all cells, options)."""
        flat = self._weights[3 * len(self.sensors) :]
        return flat.reshape(*(self._features.cells or (-1,)), len(self.options))

    @property
    def policy(self) -> np.ndarray:
        """The first best option in each cell of a table. With tiles, use `at`."""
        return self.values.argmax(axis=-1)

    @property
    def greedy(self) -> Chooser:
        """The policy that takes the best allowed option."""
        return CompiledChooser(kernel.choose_best, self._shape, self._weights)

    def at(self, readings: Any) -> np.ndarray:
        """The options' values, of shape (rows, options), for readings of shape (rows, sensors)."""
        rows = np.array(readings, float, order="C", ndmin=2)
        if rows.shape[1:] != (len(self.sensors),) or not np.isfinite(rows).all():
            raise GambetaError(
                f"found readings of shape {rows.shape}. Give rows of finite numbers, with one "
                f"for each of: {', '.join(self.sensors)}."
            )
        shape = self._features.shape
        found = np.empty((len(rows), shape[OPTIONS]))
        cells = np.empty(shape[GRIDS] + shape[SENSORS])
        kernel.values_of(shape, self._weights, rows, cells, found)
        return found

    def play(self, seeds: np.ndarray) -> np.ndarray:
        """Episodes of the greedy policy."""
        with self._playing() as menu:
            return menu.play(self.greedy, seeds)

    def watch(self, seeds: np.ndarray) -> tuple[np.ndarray, Readings]:
        """Episodes of the greedy policy, and what it sensed."""
        with self._playing() as menu:
            return menu.watch(self.greedy, seeds)

    def detach(self) -> None:
        """Outlive the arena: from now on, `play` and `watch` each open one of their own."""
        self._detached = True

    @contextmanager
    def _playing(self) -> Iterator[Menu]:
        if not self._detached:
            yield self._menu
            return
        with Arena(self._menu.task, 1) as arena:
            yield Menu(arena, self._menu.task)

    def advise(self, readings: Readings) -> tuple[np.ndarray, Readings]:
        """What each option loses against the best, with shape (ticks, options)."""
        values = self.at(self._rows(readings))
        return values.max(axis=1, keepdims=True) - values, {}

    def _rows(self, readings: Readings) -> np.ndarray:
        return np.column_stack([readings[name] for name in self.sensors])

    def learn(
        self,
        allowance: Allowance,
        random: np.random.Generator,
        told: Callable[[], None] = lambda: None,
    ) -> None:
        """Learn until the allowance is spent. `told` is called after each lesson."""
        menu, settings = self._menu, self._menu.task.learning
        hot = settings.exploration == "boltzmann"
        rates = kernel.Rates(
            settings.learner == "sarsa",
            float(settings.step_size),
            float(settings.discount),
            float(settings.trace_decay),
            hot,
            SCHEDULES[settings.schedule],
            float(settings.temperature if hot else settings.epsilon),
            float(settings.temperature_end if hot else settings.epsilon_end),
        )
        workers, budget, part = menu.arena.workers, allowance.budget, allowance.share / LESSONS
        longest = 500_000 if menu.arena.compiled else 10_000
        steps = max(1, int(min(budget.steps * part, longest)))
        count = max(1, int(min(budget.episodes * part, steps)))
        stride = steps / (budget.steps * allowance.share)
        while not allowance.exhausted:
            done = allowance.spent / allowance.share
            lesson = (rates, (done, done + stride), steps, learning_seeds(random, count))
            job = (menu.simulation.blueprint, menu.players[:2], self._shape, self._weights, lesson)
            self._weights, episodes = workers.result(
                workers.submit(_lesson, *job, workers.stop_flag)
            )
            allowance.charge(episodes)
            stride = allowance.spent / allowance.share - done
            self.returns = np.append(self.returns, episodes["total"])
            self.steps = np.append(self.steps, episodes["steps"].astype(int))
            self.curve.append((int(self.steps.sum()), float(episodes["total"].mean())))
            told()


def _lesson(
    engines: Engines,
    blueprint: Blueprint,
    machine: tuple[np.ndarray, np.ndarray],
    shape: np.ndarray,
    weights: np.ndarray,
    lesson: tuple[kernel.Rates, tuple[float, float], int, np.ndarray],
    stop: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    rig = engines.rig(blueprint)
    rates, progress, steps, seeds = lesson
    episodes = np.zeros((len(seeds), EPISODE.itemsize // 8))
    horizon = HORIZON if rates.trace_decay else 1
    kept = np.zeros((rig.cast.learners, horizon, kernel.CELLS + shape[GRIDS]))
    slots, random = np.zeros(rig.size + ROOM), np.zeros(2, np.uint64)
    played, failed = kernel.learn_episodes(
        rig,
        *machine,
        shape,
        weights,
        rates,
        progress,
        steps,
        seeds,
        episodes,
        kept,
        np.zeros(len(kept), np.int64),
        slots,
        random,
        stop,
    )
    if failed:
        raise engines.failure(blueprint, slots, seeds[played])
    return weights, episodes[:played].view(EPISODE)[:, 0]
