"""The compiled steps of an episode, from which every rollout and learner is built.

begin_episode, then: decide, advance, decide, advance, ... until advance is not RUNNING
"""

from typing import NamedTuple

import numpy as np

from gambeta.behaviour.kernel import FAULT, FIRST_MACHINE, SENSING, begin, is_busy, run_machines
from gambeta.jit import Pointer, call, compiled, pointer
from gambeta.worlds.contract import ENDED, FAILED, OUT_OF_TIME, REPOSITIONED, RUNNING
from gambeta.worlds.random import uniform

PRIME, ACTUATE, JUDGE = -3, -2, -1
"""The task's programs, counted from the end of the behaviour's."""

REWARD, RETURN, OUTCOME, VIOLATED, STEPS, TIMEOUT, STEADY, SCENARIO = range(8)
"""The episode's slots, from `Rig.episode`."""
SUCCESS, FAILURE = 1.0, -1.0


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
    limit: int
    episode: int
    readings: int
    waiting: int
    controls: int
    state: int
    size: int


@compiled
def _run(rig: Rig, program: int, slots: Pointer) -> None:
    call(rig.programs[len(rig.programs) + program if program < 0 else program], (slots,))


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
    # A policy draws from the second stream, so that it leaves the world's noise alone.
    random[0], random[1] = seed, np.uint64(seed) << np.uint64(32)
    data = pointer(rig.data, scenario * rig.data.shape[1])
    buffers = (data, pointer(slots, rig.state), random, pointer(slots, rig.readings))
    if call(rig.engines[scenario, 0], buffers) < 0:
        return FAILED
    begin(code, numbers, slots)
    _run(rig, PRIME, slots)
    _run(rig, SENSING, slots)
    return FAILED if slots[FAULT] != 0.0 else RUNNING


@compiled
def must_choose(rig: Rig, code: Pointer, slots: Pointer) -> bool:
    """Whether the agent has a decision to make on this tick."""
    return slots[rig.waiting] == 0.0 and not is_busy(code, code[FIRST_MACHINE], slots)


@compiled
def decide(rig: Rig, code: Pointer, numbers: Pointer, slots: Pointer, chosen: int) -> None:
    """Set the controls, by the machine's own transitions or for a `chosen` state."""
    run_machines(code, numbers, pointer(rig.programs, 0), slots, chosen)


@compiled
def advance(rig: Rig, slots: Pointer, random: Pointer) -> int:
    """Step the world, apply the rules and sense. Returns RUNNING, ENDED, OUT_OF_TIME or FAILED."""
    episode = pointer(slots, rig.episode)
    _run(rig, ACTUATE, slots)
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
    _run(rig, SENSING, slots)
    if status & ENDED or episode[OUTCOME] != 0.0:
        # Nothing acts on these last sensors, so one that is undefined here does no harm.
        slots[FAULT] = 0.0
        return ENDED
    if slots[FAULT] != 0.0:
        return FAILED
    return OUT_OF_TIME if out_of_time else RUNNING
