"""Resetting and stepping many episodes of one task, in one compiled call."""

import math
from typing import NamedTuple

import numpy as np

from gambeta.behaviour.kernel import FIRST_MACHINE, SLOTS, STATE, UNCHOSEN, is_allowed
from gambeta.jit import Pointer, compiled, kernel, pointer
from gambeta.task.episode import (
    EARNED,
    OUTCOME,
    STEPS,
    SUCCESS,
    VIOLATED,
    Rig,
    advance,
    begin_episode,
    decide,
    must_choose,
    slots_of,
)
from gambeta.worlds.contract import ENDED, FAILED, OUT_OF_TIME, RUNNING
from gambeta.worlds.random import bits

BAD_ACTION = -2
UNSTARTED = -3
"""Statuses of an episode, beside the world's."""

TERMINATED, TRUNCATED, SUCCEEDED, BROKE_RULE = range(4)
"""The rows of `Buffers.flags`."""

STREAMS, SEEDER = 3, 2
"""An episode has two random streams. The third gives the seeds of the episodes that follow."""

ALL_WELL = -1


class Ports(NamedTuple):
    """Where actions go and observations come from. Slots have a row for each player who learns.

    Attributes:
        observed: The slot of each entry of an observation.
        controls: The slot of each entry of an action. Empty if an action picks from a menu.
        limits: Per control, its lowest and highest value, and whether it is whole.
        menus: The state that each entry of a player's menu runs, and -1 past the menu's end.
        choices: The slots of the world's own mask, if that is the one shown.
        first_seed: Episodes that are given no seed draw one from here to twice this.
    """

    code: np.ndarray
    numbers: np.ndarray
    observed: np.ndarray
    controls: np.ndarray
    limits: np.ndarray
    menus: np.ndarray
    choices: np.ndarray
    first_seed: int


class Buffers(NamedTuple):
    """One row per episode, except that `flags` has one column.

    `actions`, `observations`, `rewards` and `masks` have one for each player of each episode.
    """

    slots: np.ndarray
    random: np.ndarray
    seeds: np.ndarray
    statuses: np.ndarray
    actions: np.ndarray
    observations: np.ndarray
    rewards: np.ndarray
    flags: np.ndarray
    masks: np.ndarray


@compiled
def _current_state(code: Pointer, slots: Pointer) -> int:
    return int(slots[code[code[FIRST_MACHINE] + SLOTS] + STATE])


@compiled
def _is_free(rig: Rig, code: Pointer, slots: Pointer, seat: int) -> bool:
    """On the first tick, even a player who must wait has no earlier choice to keep."""
    return slots[rig.episode + STEPS] == 0.0 or must_choose(rig, code, slots, seat)


@compiled
def _report(rig: Rig, ports: Ports, buffers: Buffers, index: int, status: int) -> None:
    code, slots = pointer(ports.code, 0), pointer(buffers.slots, index * rig.size)
    buffers.statuses[index] = status
    buffers.flags[TERMINATED, index] = status == ENDED
    buffers.flags[TRUNCATED, index] = status == OUT_OF_TIME
    buffers.flags[SUCCEEDED, index] = slots[rig.episode + OUTCOME] == SUCCESS
    buffers.flags[BROKE_RULE, index] = slots[rig.episode + VIOLATED] != 0.0
    for seat in range(rig.cast.learners):
        row, own = index * rig.cast.learners + seat, slots_of(rig, slots, seat)
        buffers.rewards[row] = slots[rig.cast.seats[seat, EARNED]]
        for column in range(ports.observed.shape[1]):
            # A sensor may be undefined once the episode has ended. It then keeps its last value.
            if math.isfinite(slots[ports.observed[seat, column]]):
                buffers.observations[row, column] = slots[ports.observed[seat, column]]
        for option in range(buffers.masks.shape[1]):
            if ports.choices.shape[1]:
                allowed = slots[ports.choices[seat, option]] != 0.0
            elif ports.menus[seat, option] >= 0 and _is_free(rig, code, slots, seat):
                allowed = is_allowed(code, code[FIRST_MACHINE], ports.menus[seat, option], own)
            else:
                allowed = ports.menus[seat, option] == _current_state(code, own)
            buffers.masks[row, option] = allowed


@compiled
def _begin(rig: Rig, ports: Ports, buffers: Buffers, index: int, seed: int) -> int:
    """Begin the episode of this seed, or of the next one drawn if it is negative."""
    slots = pointer(buffers.slots, index * rig.size)
    random = pointer(buffers.random, index * STREAMS)
    if seed < 0:
        drawn = bits(pointer(random, SEEDER)) % np.uint64(ports.first_seed)
        seed = ports.first_seed + int(np.int64(drawn))
    buffers.seeds[index] = seed
    code, numbers = pointer(ports.code, 0), pointer(ports.numbers, 0)
    return begin_episode(rig, code, numbers, slots, random, seed)


@compiled
def _act(rig: Rig, ports: Ports, buffers: Buffers, index: int) -> int:
    code, slots = pointer(ports.code, 0), pointer(buffers.slots, index * rig.size)
    numbers = pointer(ports.numbers, 0)
    for seat in range(rig.cast.learners):
        row = index * rig.cast.learners + seat
        for column in range(len(ports.limits)):
            value = buffers.actions[row, column]
            if ports.limits[column, 2]:
                value = np.floor(value + 0.5)
            low, high = ports.limits[column, 0], ports.limits[column, 1]
            slots[ports.controls[seat, column]] = min(max(value, low), high)
        if not len(ports.limits):
            chosen = ports.menus[seat, int(buffers.actions[row, 0])]
            free = _is_free(rig, code, slots, seat)
            decide(rig, code, numbers, slots, seat, chosen if free else UNCHOSEN)
    for seat in range(rig.cast.learners, len(rig.cast.seats)):
        decide(rig, code, numbers, slots, seat, UNCHOSEN)
    return advance(rig, slots, pointer(buffers.random, index * STREAMS))


@compiled
def _is_valid(ports: Ports, actions: np.ndarray, row: int, seat: int) -> bool:
    if not len(ports.limits):
        chosen = actions[row, 0]
        is_index = 0.0 <= chosen < ports.menus.shape[1] and chosen == np.floor(chosen)
        return is_index and ports.menus[seat, int(chosen)] >= 0
    valid = True
    for column in range(len(ports.limits)):
        valid &= math.isfinite(actions[row, column])
    return valid


@kernel
def reset(rig: Rig, ports: Ports, buffers: Buffers, chosen: np.ndarray, seeds: np.ndarray) -> int:
    """Begin the chosen episodes. Returns ALL_WELL, or the index of one that failed."""
    for index in range(len(chosen)):
        if chosen[index]:
            status = _begin(rig, ports, buffers, index, seeds[index])
            _report(rig, ports, buffers, index, status)
            if status == FAILED:
                return index
    return ALL_WELL


@kernel
def step(rig: Rig, ports: Ports, buffers: Buffers, restarts: bool) -> tuple[int, int]:
    """Step every episode; if `restarts`, one that has finished begins anew instead.

    Returns ALL_WELL or the index of an episode that could not step, and its status; for a bad
    action, its row. No episode moves unless all can.
    """
    for index in range(len(buffers.statuses)):
        status = buffers.statuses[index]
        if status == RUNNING:
            for seat in range(rig.cast.learners):
                row = index * rig.cast.learners + seat
                if not _is_valid(ports, buffers.actions, row, seat):
                    return row, BAD_ACTION
        elif status < 0 or not restarts:
            return index, UNSTARTED
    for index in range(len(buffers.statuses)):
        if buffers.statuses[index] == RUNNING:
            status = _act(rig, ports, buffers, index)
        else:
            status = _begin(rig, ports, buffers, index, -1)
        _report(rig, ports, buffers, index, status)
        if status == FAILED:
            return index, FAILED
    return ALL_WELL, RUNNING
