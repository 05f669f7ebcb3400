"""What random play says about a task, before any learning."""

from typing import NamedTuple

import numpy as np

from gambeta.learning.arena import learning_seeds
from gambeta.learning.budget import Allowance
from gambeta.learning.menu import RANDOM_PLAY, Menu, Readings


class Yardstick(NamedTuple):
    """Random play, in figures.

    Attributes:
        floor: Its mean return.
        ceiling: The highest possible return, if the task simply pays for every step survived.
        penalty: What a violation costs: enough that one outranks any number of returns.
        affordable: How many such episodes the budget would buy.
        seen: What it sensed.
    """

    floor: float
    ceiling: float | None
    penalty: float
    affordable: float
    seen: Readings


def measured(menu: Menu, allowance: Allowance, random: np.random.Generator) -> Yardstick:
    """Play a few episodes at random."""
    limit = menu.task.steps or 1
    count = int(np.clip(min(allowance.budget.steps * 0.002, 20_000) / limit, 2, 30))
    # Loading the kernels must not count as the time that episodes take.
    menu.arena.play(menu.simulation, menu.players, learning_seeds(random, 4), RANDOM_PLAY, limit=1)
    allowance.extend(0.0)
    episodes, seen = menu.watch(RANDOM_PLAY, learning_seeds(random, count))
    allowance.charge(episodes)
    returns, steps = episodes["total"], episodes["steps"]
    ceiling = None
    if np.ptp(steps):
        rate = float(np.ptp(returns) / np.ptp(steps))
        unpaid = steps * rate - returns
        if (
            rate > 0
            and np.ptp(unpaid) < 1e-9 * rate * limit
            and -1e-9 < unpaid[0] / rate < 1 + 1e-9
        ):
            ceiling = rate * limit
    stakes = max(float(abs(returns).max()), 1.0)
    return Yardstick(float(returns.mean()), ceiling, 1e7 * stakes, allowance.affordable, seen)
