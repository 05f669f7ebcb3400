"""Q(λ) and SARSA(λ), in the forward view.

Decisions are kept until there are `horizon` of them or the episode ends. They are then updated
from the last to the first, each towards its λ-return, which costs the same whatever λ is. With
λ = 0 the horizon is one decision, and this is the textbook's one-step learner. Q(λ) is Watkins's:
the return is cut at an exploring choice. Nothing is carried from one episode into the next.
"""

from typing import NamedTuple

import numpy as np

from gambeta.behaviour.kernel import FIRST_MACHINE, STATES, UNCHOSEN
from gambeta.jit import Pointer, compiled, kernel, pointer
from gambeta.learning.rollout import keep_episode
from gambeta.learning.values.exploration import (
    boltzmann,
    epsilon_greedy,
    first_best,
    rule_out_forbidden,
    scheduled,
)
from gambeta.learning.values.features import GRIDS, OPTIONS, SENSORS, find_cells, sum_values
from gambeta.task.episode import (
    EARNED,
    RETURN,
    VIOLATED,
    Rig,
    advance,
    begin_episode,
    decide,
    must_choose,
    slots_of,
)
from gambeta.worlds.contract import ENDED, FAILED, RUNNING

OPTION, GAIN, DISCOUNT, ONWARD, CARRY, CELLS = range(6)
"""The columns of a kept decision."""


class Rates(NamedTuple):
    """The learner's settings. `start` and `end` are ε or the temperature."""

    sarsa: bool
    step_size: float
    discount: float
    trace_decay: float
    boltzmann: bool
    schedule: int
    start: float
    end: float


@compiled
def lambda_return(gain: float, discount: float, onward: float, carry: float, later: float) -> float:
    """A decision's target, from the next state's value and the next decision's target."""
    return gain + discount * (onward + carry * (later - onward))


@compiled
def _update(kept: Pointer, width: int, count: int, weights: Pointer, step_size: float) -> None:
    target, grids = kept[(count - 1) * width + ONWARD], width - CELLS
    for back in range(count):
        row = pointer(kept, (count - 1 - back) * width)
        target = lambda_return(row[GAIN], row[DISCOUNT], row[ONWARD], row[CARRY], target)
        value = 0.0
        for grid in range(grids):
            value += weights[int(row[CELLS + grid] + row[OPTION])]
        for grid in range(grids):
            weights[int(row[CELLS + grid] + row[OPTION])] += step_size / grids * (target - value)


@compiled
def _explore(values: Pointer, options: int, rates: Rates, level: float, random: Pointer) -> int:
    if rates.boltzmann:
        return boltzmann(values, options, level, random)
    return epsilon_greedy(values, options, level, random)


@compiled
def _look_ahead(last: Pointer, values: Pointer, options: int, option: int, rates: Rates) -> None:
    """Complete the last decision with what is known at the next."""
    best = values[first_best(values, options)]
    last[ONWARD] = values[option] if rates.sarsa else best
    last[CARRY] = rates.trace_decay if rates.sarsa or values[option] == best else 0.0


@kernel
def learn_episodes(
    rig: Rig,
    machine: np.ndarray,
    machine_numbers: np.ndarray,
    features: np.ndarray,
    all_weights: np.ndarray,
    rates: Rates,
    progress: tuple[float, float],
    steps: int,
    seeds: np.ndarray,
    episodes: np.ndarray,
    kept: np.ndarray,
    counts: np.ndarray,
    buffer: np.ndarray,
    random_states: np.ndarray,
    stop: np.ndarray,
) -> tuple[int, bool]:
    """Learn from whole episodes until `steps` or `seeds` run out.

    `progress` is the span of the schedule that this call covers. Each learning seat keeps `counts`
    decisions of its own in `kept`, and is paid for all that happens until its next. Returns the
    episodes played, and whether the next one failed.
    """
    code, numbers = pointer(machine, 0), pointer(machine_numbers, 0)
    shape, weights = pointer(features, 0), pointer(all_weights, 0)
    slots, random = pointer(buffer, 0), pointer(random_states, 0)
    grids, options = shape[GRIDS], shape[OPTIONS]
    values, cells = pointer(buffer, rig.size), pointer(buffer, rig.size + options)
    learners, horizon, width = kept.shape
    taken, stakes = 0, 1.0
    for episode in range(len(seeds)):
        if taken >= steps or stop[0]:
            return episode, False
        part = max(taken / steps, episode / len(seeds))
        done = progress[0] + (progress[1] - progress[0]) * part
        level = scheduled(rates.schedule, rates.start, rates.end, done)
        status = begin_episode(rig, code, numbers, slots, random, seeds[episode])
        while status != FAILED:
            for seat in range(len(rig.cast.seats) if status == RUNNING else learners):
                option = UNCHOSEN
                if status != RUNNING or must_choose(rig, code, slots, seat):
                    own = slots_of(rig, slots, seat)
                    find_cells(shape, weights, own, cells)
                    sum_values(shape, weights, cells, values)
                    rule_out_forbidden(code, own, values)
                    option = _explore(values, options, rates, level, pointer(random, 1))
                if option != UNCHOSEN and seat < learners:
                    rows, count = pointer(kept, seat * horizon * width), counts[seat]
                    if count:
                        last = pointer(rows, (count - 1) * width)
                        _look_ahead(last, values, options, option, rates)
                        if count == horizon or status != RUNNING:
                            _update(rows, width, count, weights, rates.step_size)
                            count = 0
                    row = pointer(rows, count * width)
                    row[OPTION], row[GAIN], row[DISCOUNT] = option, 0.0, 1.0
                    for grid in range(grids):
                        row[CELLS + grid] = cells[grid]
                    counts[seat] = count + 1 if status == RUNNING else 0
                if status == RUNNING:
                    decide(rig, code, numbers, slots, seat, option)
            if status != RUNNING:
                break

            status = advance(rig, slots, random)
            taken += 1
            stakes = max(stakes, abs(slots[rig.episode + RETURN]))
            # A broken limit ends the lesson, and costs more than any return yet seen.
            violated = slots[rig.episode + VIOLATED] != 0.0 and status != FAILED
            status = ENDED if violated else status
            for seat in range(learners):
                if counts[seat]:
                    row = pointer(kept, (seat * horizon + counts[seat] - 1) * width)
                    row[GAIN] += row[DISCOUNT] * slots[rig.cast.seats[seat, EARNED]]
                    row[GAIN] -= 3.0 * stakes if violated else 0.0
                    row[DISCOUNT] *= 0.0 if status == ENDED else rates.discount
        if status == FAILED:
            return episode, True
        keep_episode(rig, slots, episodes, episode)
    return len(seeds), False


@kernel
def values_of(
    features: np.ndarray,
    weights: np.ndarray,
    readings: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
) -> None:
    """Each option's value for each row of `readings`, whose columns are the sensors."""
    shape = pointer(features, 0)
    for row in range(len(readings)):
        sensors = pointer(readings, row * shape[SENSORS])
        find_cells(shape, pointer(weights, 0), sensors, pointer(cells, 0))
        found = pointer(values, row * shape[OPTIONS])
        sum_values(shape, pointer(weights, 0), pointer(cells, 0), found)


def choose_best(
    code: Pointer, slots: Pointer, shape: Pointer, weights: Pointer, room: Pointer, random: Pointer
) -> int:
    """A `rollout.Chooser`: the first allowed option of the highest value."""
    cells = pointer(room, shape[OPTIONS])
    find_cells(shape, weights, slots, cells)
    sum_values(shape, weights, cells, room)
    rule_out_forbidden(code, slots, room)
    return first_best(room, shape[OPTIONS])


def choose_any(
    code: Pointer, slots: Pointer, shape: Pointer, weights: Pointer, room: Pointer, random: Pointer
) -> int:
    """A `rollout.Chooser`: any allowed option."""
    options = code[code[FIRST_MACHINE] + STATES]
    for option in range(options):
        room[option] = 0.0
    rule_out_forbidden(code, slots, room)
    return epsilon_greedy(room, options, 1.0, random)
