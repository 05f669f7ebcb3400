"""Resetting and stepping many episodes of one task, in one compiled call."""

import math
from typing import NamedTuple

import numpy as np

from gambeta.behaviour.kernel import FIRST_MACHINE, SLOTS, STATE, UNCHOSEN, is_allowed
from gambeta.jit import Pointer, compiled, kernel, pointer
from gambeta.task.episode import (
    OUTCOME,
    REWARD,
    SUCCESS,
    VIOLATED,
    Rig,
    advance,
    begin_episode,
    decide,
    must_choose,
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
    """Where actions go and observations come from.

    Attributes:
        observed: The slot of each entry of an observation.
        controls: The slot of each entry of an action. Empty if an action picks from the menu.
        limits: Per entry of an action, its lowest and highest value, and whether it is whole.
        choices: The slots of the world's own mask, if that is the one shown.
        first_seed: Episodes that are given no seed draw one from here to twice this.
    """

    code: np.ndarray
    numbers: np.ndarray
    observed: np.ndarray
    controls: np.ndarray
    limits: np.ndarray
    choices: np.ndarray
    first_seed: int


class Buffers(NamedTuple):
    """One row per episode, except that `flags` has one column."""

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
def _report(rig: Rig, ports: Ports, buffers: Buffers, index: int, status: int) -> None:
    code, slots = pointer(ports.code, 0), pointer(buffers.slots, index * rig.size)
    buffers.statuses[index] = status
    buffers.rewards[index] = slots[rig.episode + REWARD]
    buffers.flags[TERMINATED, index] = status == ENDED
    buffers.flags[TRUNCATED, index] = status == OUT_OF_TIME
    buffers.flags[SUCCEEDED, index] = slots[rig.episode + OUTCOME] == SUCCESS
    buffers.flags[BROKE_RULE, index] = slots[rig.episode + VIOLATED] != 0.0
    for column in range(len(ports.observed)):
        # A sensor may be undefined once the episode has ended. It then keeps its last value.
        if math.isfinite(slots[ports.observed[column]]):
            buffers.observations[index, column] = slots[ports.observed[column]]
    for option in range(buffers.masks.shape[1]):
        if len(ports.choices):
            allowed = slots[ports.choices[option]] != 0.0
        elif must_choose(rig, code, slots, 0):
            allowed = is_allowed(code, code[FIRST_MACHINE], option, slots)
        else:
            allowed = option == _current_state(code, slots)
        buffers.masks[index, option] = allowed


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
    for column in range(len(ports.controls)):
        value = buffers.actions[index, column]
        if ports.limits[column, 2]:
            value = np.floor(value + 0.5)
        low, high = ports.limits[column, 0], ports.limits[column, 1]
        slots[ports.controls[column]] = min(max(value, low), high)
    if not len(ports.controls):
        chosen = int(buffers.actions[index, 0]) if must_choose(rig, code, slots, 0) else UNCHOSEN
        decide(rig, code, pointer(ports.numbers, 0), slots, 0, chosen)
    for seat in range(1, len(rig.cast.seats)):
        decide(rig, code, pointer(ports.numbers, 0), slots, seat, UNCHOSEN)
    return advance(rig, slots, pointer(buffers.random, index * STREAMS))


@compiled
def _is_valid(ports: Ports, actions: np.ndarray, index: int) -> bool:
    if not len(ports.controls):
        chosen = actions[index, 0]
        return 0.0 <= chosen <= ports.limits[0, 1] and chosen == np.floor(chosen)
    valid = True
    for column in range(len(ports.controls)):
        valid &= math.isfinite(actions[index, column])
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

    Returns ALL_WELL or the index of an episode that could not step, and its status. No episode
    moves unless all can.
    """
    for index in range(len(buffers.statuses)):
        status = buffers.statuses[index]
        if status == RUNNING:
            if not _is_valid(ports, buffers.actions, index):
                return index, BAD_ACTION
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
