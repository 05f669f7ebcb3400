"""The compiled steps of an episode, from which every rollout and learner is built.

begin_episode, then: decide for each seat and advance, until advance is not RUNNING
"""

from typing import NamedTuple

import numpy as np

from gambeta.behaviour.kernel import (
    FAULT,
    FIRST_MACHINE,
    ONE,
    SENSING,
    SLOTS,
    STATE,
    UNCHOSEN,
    begin,
    is_busy,
    run_machines,
)
from gambeta.jit import Pointer, call, compiled, pointer
from gambeta.worlds.contract import ENDED, FAILED, OUT_OF_TIME, REPOSITIONED, RUNNING
from gambeta.worlds.random import uniform

PRIME, JUDGE = -2, -1
"""The task's programs, counted from the end of the seats'."""
ACTUATE = -1
"""A seat's program, counted from the first of its behaviour's."""

REWARD, RETURN, OUTCOME, VIOLATED, STEPS, TIMEOUT, STEADY, SCENARIO, DRAW = range(9)
"""The episode's slots, from `Rig.episode`."""
SUCCESS, FAILURE = 1.0, -1.0

BASE, PROGRAMS, FIRST_VARIANT, VARIANTS, FIRST_DRAW, END_DRAW, WAITING, EARNED = range(8)
"""The columns of `Cast.seats`."""
DRAWS = 1 << 30


class Cast(NamedTuple):
    """Who plays.

    Attributes:
        seats: Per seat: where its slots and programs begin; its rows of `starts`, of which an
            episode draws one; the draws in which it plays at all; and the slots that say that it
            has no decision, and what it earned. A seat with no rows runs the machine on trial.
        learners: How many of the first seats are those of roles that learn.
        starts: Where each of the other machines begins in `code` and in `numbers`.
    """

    seats: np.ndarray
    learners: int
    code: np.ndarray
    numbers: np.ndarray
    starts: np.ndarray


class Rig(NamedTuple):
    """A task and a behaviour, ready to run in this process. The integers are slots.

    Attributes:
        engines: Per scenario, the addresses of its reset and step.
        data: Per scenario, its constants.
        shares: Per scenario, the share of episodes that meet it or an earlier one.
        limit: The most steps in an episode.
    """

    programs: np.ndarray
    engines: np.ndarray
    data: np.ndarray
    shares: np.ndarray
    cast: Cast
    limit: int
    episode: int
    readings: int
    controls: int
    state: int
    size: int


@compiled
def slots_of(rig: Rig, slots: Pointer, seat: int) -> Pointer:
    """A seat's own slots."""
    return pointer(slots, rig.cast.seats[seat, BASE])


@compiled
def _run(rig: Rig, program: int, slots: Pointer) -> None:
    call(rig.programs[len(rig.programs) + program], (slots,))


@compiled
def _run_seats(rig: Rig, program: int, slots: Pointer) -> None:
    """Run a program of each seat that plays, and bring any seat's fault to the first slot."""
    for seat in range(len(rig.cast.seats)):
        own = slots_of(rig, slots, seat)
        if own[ONE] != 0.0:
            call(rig.programs[rig.cast.seats[seat, PROGRAMS] + program], (own,))
            if own[FAULT] != 0.0 and slots[FAULT] == 0.0:
                slots[FAULT] = own[FAULT]


@compiled
def _machine_of(
    rig: Rig, code: Pointer, numbers: Pointer, slots: Pointer, seat: int
) -> tuple[Pointer, Pointer]:
    cast = rig.cast
    if not cast.seats[seat, VARIANTS]:
        return code, numbers
    variant = cast.seats[seat, FIRST_VARIANT]
    if cast.seats[seat, VARIANTS] > 1:
        variant += int(slots[rig.episode + DRAW]) % cast.seats[seat, VARIANTS]
    starts = pointer(cast.starts, 2 * variant)
    return pointer(cast.code, starts[0]), pointer(cast.numbers, starts[1])


@compiled
def begin_episode(
    rig: Rig, code: Pointer, numbers: Pointer, slots: Pointer, random: Pointer, seed: int
) -> int:
    """Reset the world and the behaviour, and sense. Returns RUNNING or FAILED."""
    for slot in range(rig.size):
        slots[slot] = 0.0
    # The world's own first draw must not tell which scenario it is in.
    random[0] = ~np.uint64(seed)
    drawn = uniform(random, 0.0, 1.0)
    scenario = 0
    while scenario + 1 < len(rig.shares) and drawn >= rig.shares[scenario]:
        scenario += 1
    slots[rig.episode + SCENARIO] = scenario
    draw = slots[rig.episode + DRAW] = int(uniform(random, 0.0, DRAWS))
    # A policy draws from the second stream, so that it leaves the world's noise alone.
    random[0], random[1] = seed, np.uint64(seed) << np.uint64(32)
    data = pointer(rig.data, scenario * rig.data.shape[1])
    buffers = (data, pointer(slots, rig.state), random, pointer(slots, rig.readings))
    if call(rig.engines[scenario, 0], buffers) < 0:
        return FAILED
    for seat in range(len(rig.cast.seats)):
        if rig.cast.seats[seat, FIRST_DRAW] <= draw < rig.cast.seats[seat, END_DRAW]:
            own_code, own_numbers = _machine_of(rig, code, numbers, slots, seat)
            begin(own_code, own_numbers, slots_of(rig, slots, seat))
    _run(rig, PRIME, slots)
    _run_seats(rig, SENSING, slots)
    return FAILED if slots[FAULT] != 0.0 else RUNNING


@compiled
def must_choose(rig: Rig, code: Pointer, slots: Pointer, seat: int) -> bool:
    """Whether a seat runs the machine on trial, and has a decision to make on this tick."""
    own = slots_of(rig, slots, seat)
    if rig.cast.seats[seat, VARIANTS] or own[ONE] == 0.0:
        return False
    waiting = slots[rig.cast.seats[seat, WAITING]] != 0.0
    return not waiting and not is_busy(code, code[FIRST_MACHINE], own)


@compiled
def decide(
    rig: Rig, code: Pointer, numbers: Pointer, slots: Pointer, seat: int, chosen: int
) -> None:
    """Set a seat's controls, by its machine's own transitions or for a `chosen` state."""
    own = slots_of(rig, slots, seat)
    if own[ONE] == 0.0:
        return
    code, numbers = _machine_of(rig, code, numbers, slots, seat)
    waiting = slots[rig.cast.seats[seat, WAITING]] != 0.0 and slots[rig.episode + STEPS] > 0.0
    if waiting and chosen == UNCHOSEN:
        chosen = int(own[code[code[FIRST_MACHINE] + SLOTS] + STATE])
    run_machines(code, numbers, pointer(rig.programs, rig.cast.seats[seat, PROGRAMS]), own, chosen)


@compiled
def advance(rig: Rig, slots: Pointer, random: Pointer) -> int:
    """Step the world, apply the rules and sense. Returns RUNNING, ENDED, OUT_OF_TIME or FAILED."""
    episode = pointer(slots, rig.episode)
    _run_seats(rig, ACTUATE, slots)
    if slots[FAULT] != 0.0:
        return FAILED
    scenario = int(episode[SCENARIO])
    data = pointer(rig.data, scenario * rig.data.shape[1])
    state, controls = pointer(slots, rig.state), pointer(slots, rig.controls)
    episode[STEPS] += 1.0
    status = call(
        rig.engines[scenario, 1], (data, state, random, controls, pointer(slots, rig.readings))
    )
    if status < 0:
        return FAILED
    out_of_time = (status & OUT_OF_TIME) != 0 or episode[STEPS] >= rig.limit
    episode[TIMEOUT] = 1.0 if out_of_time else 0.0
    episode[STEADY] = 0.0 if status & REPOSITIONED else 1.0
    _run(rig, JUDGE, slots)
    if slots[FAULT] != 0.0:
        return FAILED
    _run_seats(rig, SENSING, slots)
    if status & ENDED or episode[OUTCOME] != 0.0:
        # Nothing acts on these last sensors, so one that is undefined here does no harm.
        slots[FAULT] = 0.0
        return ENDED
    if slots[FAULT] != 0.0:
        return FAILED
    return OUT_OF_TIME if out_of_time else RUNNING
