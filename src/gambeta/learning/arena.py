"""Sharing episodes out among threads or processes. Results do not depend on how many there are."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np

from gambeta.behaviour.assemble import Assembly
from gambeta.errors import GambetaError
from gambeta.learning.rollout import Chooser, Played, Players, play
from gambeta.task.engines import Engines
from gambeta.task.model import Task
from gambeta.task.simulation import Simulation, packed
from gambeta.worlds.workers import Workers

LEARNING_SEEDS = 2**31
"""Learning uses episode seeds from here to twice this, and scoring those below."""

MAX_JOBS = 256
MAX_SEED = 2**31 - 1


def scoring_seeds(seed: int, episodes: int) -> np.ndarray:
    """The seeds of episodes that no learner ever meets."""
    return (seed * 1_000_000 + np.arange(episodes, dtype=np.int64)) % LEARNING_SEEDS


def learning_seeds(random: np.random.Generator, episodes: int) -> np.ndarray:
    """Fresh seeds for episodes to learn from."""
    return random.integers(LEARNING_SEEDS, 2 * LEARNING_SEEDS, episodes)


def default_jobs() -> int:
    """The cores that this process may use."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return min(len(cores) if cores else os.cpu_count() or 1, 16)


class Arena:
    """Workers that run one task's worlds."""

    def __init__(self, task: Task, jobs: int | None = None) -> None:
        if jobs is not None and not 1 <= jobs <= MAX_JOBS:
            raise GambetaError(f"jobs is {jobs}. Give a number from 1 to {MAX_JOBS}.")
        self.compiled = task.world.compiled
        worlds = [scenario.world for scenario in task.scenarios]
        self.start_engines = partial(Engines, worlds, [s.weight for s in task.scenarios])
        self.workers = Workers(
            self.start_engines,
            jobs=jobs or default_jobs(),
            compiled=self.compiled,
            patience=task.learning.patience,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()

    def play(
        self,
        simulation: Simulation,
        players: Players,
        seeds: np.ndarray,
        chooser: Chooser | None = None,
        columns: np.ndarray | None = None,
        limit: int | None = None,
        shared: bool = True,
    ) -> Played:
        """Every player on every seed. `episodes` has the shape (players, seeds).

        `limit` cuts episodes shorter than the task does. Unless `shared`, a compiled world runs in
        the calling thread, which is quicker when every core has such a thread already.
        """
        blueprint = simulation.blueprint
        blueprint = blueprint._replace(limit=min(limit or blueprint.limit, blueprint.limit))
        count = len(players.starts) * len(seeds)
        columns = np.zeros(0, np.int64) if columns is None else columns
        last = (chooser, columns, self.workers.stop_flag)
        # A job costs about as much as ten compiled episodes, or a tenth of a Python one.
        smallest, rounds = (300, 1) if self.compiled else (2, 2)
        parts = max(1, min(count // smallest, rounds * self.workers.jobs))
        if self.compiled and (parts == 1 or not shared):
            results = [self.workers.here(play, blueprint, players, seeds, (0, count), *last)]
        else:
            edges = pairwise(count * part // parts for part in range(parts + 1))
            results = self.workers.map(play, [(blueprint, players, seeds, e, *last) for e in edges])
        episodes = np.concatenate([result.episodes for result in results])
        ticks = np.concatenate([result.ticks for result in results])
        return Played(episodes.reshape(-1, len(seeds)), ticks)


def lined_up(assemblies: Sequence[Assembly]) -> Players:
    """Assembled machines, as one set of players."""
    return Players(*packed(assemblies))
