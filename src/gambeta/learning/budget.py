"""What learning may spend. Only a budget in seconds reads the clock."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

Progress = Callable[[str, float], None]
"""Told what is going on, and the share of the budget that is spent."""


class Budget(NamedTuple):
    """It is spent when any one of these is."""

    steps: float = math.inf
    episodes: float = math.inf
    seconds: float = math.inf


COMPILED_BUDGET = Budget(steps=200e6)
PYTHON_BUDGET = Budget(steps=16e6, episodes=50e3)


@dataclass
class Allowance:
    """One thread's share of a budget. Threads never share one, so no count depends on timing.

    `together` allowances run at once, so each lasts that many times its share of the seconds.
    """

    budget: Budget
    share: float
    together: int = 1
    steps: int = 0
    episodes: int = 0
    _began: float = field(default_factory=time.monotonic)

    def charge(self, episodes: np.ndarray) -> None:
        """Count episodes of type `rollout.EPISODE`."""
        self.steps += int(episodes["steps"].sum())
        self.episodes += episodes.size

    @property
    def spent(self) -> float:
        """The share of the whole budget that has gone."""
        seconds = (time.monotonic() - self._began) / self.together
        budget = self.budget
        return max(self.steps / budget.steps, self.episodes / budget.episodes, seconds / budget[2])

    @property
    def exhausted(self) -> bool:
        """Whether the share has gone."""
        return self.spent >= self.share
