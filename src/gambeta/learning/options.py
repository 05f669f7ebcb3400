"""A finite menu of things to do, for policies that pick one on every tick."""

import math
import random
from dataclasses import replace
from itertools import product

from gambeta.behaviour.model import MAIN, Behaviour, Call, Machine, State
from gambeta.language.tree import Number
from gambeta.task.pool import LINEAR, groups_of

MAX_SETTINGS = 27
MAX_COMBINATIONS = 128


def menu_of(pool: Behaviour) -> Behaviour:
    """The pool with one state for each action, at a few settings of its tunable numbers."""
    groups = [
        [call for name in names for call in _settings(pool, name)]
        for names in groups_of(pool).values()
    ]
    combinations = _some(groups, max(MAX_COMBINATIONS, *map(len, groups)))
    states = {}
    for calls in combinations:
        name = " + ".join(map(_label, calls))
        states[name] = State(name, calls)
    main = Machine(MAIN, tuple(states.values()), next(iter(states)))
    return replace(pool, machines={**pool.machines, MAIN: main})


def _label(call: Call) -> str:
    values = ", ".join(f"{value[0]:.4g}" for _, value in call.arguments)
    return f"{call.name}({values})" if values else call.name


def _settings(pool: Behaviour, name: str) -> list[Call]:
    tunable = [
        [(argument, Number(value, default.span)) for value in _levels(argument, *default.span)]
        for argument, default in pool.callee(name).arguments
        if isinstance(default, Number) and default.span
    ]
    return [Call(name, arguments) for arguments in _some(tunable, MAX_SETTINGS)]


def _levels(argument: str, low: float, high: float) -> list[float]:
    """Both ends and the middle for a whole control; a firm value of each useful sign otherwise."""
    if argument.startswith(LINEAR):
        return [low, (low + high) / 2, high]
    if low < 0 < high and 0.7 < -low / high < 1 / 0.7:
        return [0.8 * low, 0.8 * high]
    near, far = sorted((low, high), key=abs)
    return [near + 0.75 * (far - near)]


def _some(lists: list[list], most: int) -> list[tuple]:
    """Every combination of one item from each list, or a fixed sample if there are too many."""
    if math.prod(map(len, lists)) <= most:
        return list(product(*lists))
    draw = random.Random(0)
    return list(dict.fromkeys(tuple(draw.choice(items) for items in lists) for _ in range(most)))
