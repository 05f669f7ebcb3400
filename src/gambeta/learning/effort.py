"""The default budget: seconds on a compiled world, and a minute or a few on a Python one."""

import sys
from typing import Any

import numpy as np

from gambeta.learning.arena import LEARNING_SEEDS
from gambeta.learning.budget import Budget
from gambeta.learning.menu import RANDOM_PLAY, Menu
from gambeta.learning.rollout import Players, play
from gambeta.task.engines import Blueprint, Engines

COMPILED = Budget(steps=100e6, episodes=4e6)
PYTHON_LINES = 1.3e9
FEWEST_PYTHON_STEPS, MOST_PYTHON_STEPS = 2e5, 11e6
FEW_SENSORS, MANY_SENSORS, MOST_FOR_SENSORS = 6, 8, 2.6
VALUES_ONLY, NUMBERS_ONLY = 0.25, 0.7
"""Shares of the usual budget: for method "q", which has one core, and for keeping structure."""


def default_budget(menu: Menu, restructure: bool) -> Budget:
    """The task's own budget, or one that suits its world.

    A Python world gets fewer steps the more lines of Python a step runs, and more if it has many
    sensors. Counting lines, unlike timing, gives the same on every run.
    """
    task = menu.task
    if task.learning.steps is not None:
        return Budget(steps=task.learning.steps)
    share = VALUES_ONLY if task.learning.method == "q" else 1.0 if restructure else NUMBERS_ONLY
    if task.world.compiled:
        return Budget(COMPILED.steps * share, COMPILED.episodes * share)
    workers = menu.arena.workers
    lines = workers.result(workers.submit(_lines_per_step, menu.simulation.blueprint, menu.players))
    steps = np.clip(PYTHON_LINES / lines, FEWEST_PYTHON_STEPS, MOST_PYTHON_STEPS)
    steps *= np.interp(len(task.usable), (FEW_SENSORS, MANY_SENSORS), (1, MOST_FOR_SENSORS)) * share
    # An episode of a step or two costs mostly its reset.
    return Budget(steps=float(f"{steps:.2g}"), episodes=float(f"{steps / 20:.2g}"))


def _lines_per_step(engines: Engines, blueprint: Blueprint, players: Players) -> float:
    seeds = LEARNING_SEEDS + np.arange(2)
    job = (engines, blueprint._replace(limit=min(blueprint.limit, 60)), players, seeds, (0, 2))
    lines = 0

    def count(frame: Any, event: str, _: Any) -> Any:
        nonlocal lines
        if event == "call" and frame.f_globals.get("__name__", "").startswith(
            ("gambeta.", "numba")
        ):
            return None
        lines += event == "line"
        return count

    # The first time fills whatever caches the world has.
    play(*job, RANDOM_PLAY)
    before = sys.gettrace()
    sys.settrace(count)
    try:
        episodes = play(*job, RANDOM_PLAY).episodes
    finally:
        sys.settrace(before)
    return max(lines / episodes["steps"].sum(), 1.0)
