"""Making a seed fix an episode, also in an environment that ignores the one it is given."""

import random

import gymnasium
import numpy as np

from gambeta.worlds import heartbeat


def seed_shared_generators(seed: int) -> None:
    """Seed `random` and `numpy.random`, but only in a worker: the user's own are left alone."""
    if heartbeat.in_worker:
        random.seed(seed)
        np.random.seed(seed % 2**32)


class Seeder:
    """Seeds what an environment is likely to draw from, before each reset."""

    def __init__(self, environment: gymnasium.Env) -> None:
        self._core = environment.unwrapped
        self._given: np.random.Generator | None = None
        self._forgetful = True

    def __call__(self, seed: int) -> None:
        seed_shared_generators(seed)
        # An environment that has replaced our generator seeds itself, and seeding is slow.
        if self._given is not None and self._core.np_random is not self._given:
            self._forgetful = False
        if self._forgetful:
            gymnasium.Env.reset(self._core, seed=seed)
            self._given = self._core.np_random
