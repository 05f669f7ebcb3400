"""What learning may spend. Only a budget in seconds reads the clock."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Progress = Callable[[str, float], None]
"""Told what is going on, and the share of the budget that is spent."""


class Budget(NamedTuple):
    """It is spent when any one of these is."""

    steps: float = math.inf
    episodes: float = math.inf
    seconds: float = math.inf


class Allowance:
    """One thread's share of a budget. Threads never share one, so no count depends on timing."""

    def __init__(self, budget: Budget, share: float = 0.0) -> None:
        self.budget = budget
        self.share = 0.0
        self.steps = self.episodes = 0
        self.extend(share)

    def extend(self, share: float, together: int = 1) -> None:
        """Allow more. `together` allowances run at once, so the same seconds serve them all."""
        self._timed_from = (self.share, time.monotonic(), together)
        self.share += share

    def charge(self, episodes: np.ndarray) -> None:
        """Count episodes of type `rollout.EPISODE`."""
        self.steps += int(episodes["steps"].sum())
        self.episodes += episodes.size

    @property
    def spent(self) -> float:
        """The share of the whole budget that has gone."""
        steps, episodes, seconds = self.budget
        before, began, together = self._timed_from
        timed = (
            before + (time.monotonic() - began) / together / seconds if seconds < math.inf else 0
        )
        return max(self.steps / steps, self.episodes / episodes, timed)

    @property
    def exhausted(self) -> bool:
        """Whether the share has gone."""
        return self.spent >= self.share

    @property
    def affordable(self) -> float:
        """How many episodes like those so far the whole budget would buy."""
        return self.episodes / max(self.spent, 1e-12)
