"""Choosing among options by their values. An option that is not allowed has the value -inf."""

import math

from gambeta.behaviour.kernel import FIRST_MACHINE, STATES, is_allowed
from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import uniform

CONSTANT, LINEAR, EXPONENTIAL = range(3)
SCHEDULES = {"constant": CONSTANT, "linear": LINEAR, "exponential": EXPONENTIAL}


@compiled
def scheduled(schedule: int, start: float, end: float, progress: float) -> float:
    """ε or the temperature, when `progress` of the learning is done."""
    if schedule == CONSTANT or end >= start:
        return start
    if schedule == LINEAR:
        return start + (end - start) * min(progress, 1.0)
    return start * (max(end, 1e-4 * start) / start) ** min(progress, 1.0)


@compiled
def rule_out_forbidden(code: Pointer, slots: Pointer, values: Pointer) -> None:
    """Mark the options that are not allowed now, unless none is."""
    machine = code[FIRST_MACHINE]
    allowed = 0
    for option in range(code[machine + STATES]):
        allowed += is_allowed(code, machine, option, slots)
    if 0 < allowed < code[machine + STATES]:
        for option in range(code[machine + STATES]):
            if not is_allowed(code, machine, option, slots):
                values[option] = -math.inf


@compiled
def first_best(values: Pointer, options: int) -> int:
    """The fixed tie rule of a policy in use."""
    best = 0
    for option in range(1, options):
        if values[option] > values[best]:
            best = option
    return best


@compiled
def epsilon_greedy(values: Pointer, options: int, epsilon: float, random: Pointer) -> int:
    """Any allowed option with chance `epsilon`, and otherwise any of the best."""
    least = values[first_best(values, options)]
    if uniform(random, 0.0, 1.0) < epsilon:
        least = -1.7e308
    count = 0
    for option in range(options):
        count += values[option] >= least
    skip = int(uniform(random, 0.0, count))
    for option in range(options):
        skip -= values[option] >= least
        if skip < 0:
            return option
    return 0


@compiled
def boltzmann(values: Pointer, options: int, temperature: float, random: Pointer) -> int:
    """An option with chance in proportion to exp(value / temperature)."""
    best = first_best(values, options)
    total = 0.0
    for option in range(options):
        total += math.exp((values[option] - values[best]) / temperature)
    left = uniform(random, 0.0, total)
    for option in range(options):
        left -= math.exp((values[option] - values[best]) / temperature)
        if left < 0.0:
            return option
    return best
