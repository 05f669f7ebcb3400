"""Every world keeps the contract, called through its two C functions alone."""

import ctypes
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from gambeta.task.read import load_task
from gambeta.task.source import builtin_names
from gambeta.worlds import ENDED, OUT_OF_TIME, REPOSITIONED

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
GYM = ["gym:CartPole-v1", "gym:Pendulum-v1", "gym:FrozenLake-v1", "gym:Blackjack-v1"]
TASKS = [*builtin_names(), *EXAMPLES, *GYM]
STEPS, SEEDS, FENCE = 300, range(8), 4


def call(address, *arrays):
    function = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * len(arrays))(address)
    return function(*(array.ctypes.data for array in arrays))


def random_controls(world, seed):
    """Each is held for ten steps, so that the agent gets somewhere."""
    low, high = np.clip([control.bounds for control in world.controls], -10, 10).T
    drawn = np.random.default_rng(seed).uniform(low, high, (STEPS // 10, world.agents, len(low)))
    whole = [control.type != "number" for control in world.controls]
    return np.repeat(np.where(whole, drawn.round(), drawn), 10, axis=0)


def play(world, engine, seed, copy_at=None):
    """An episode's readings. At step `copy_at` it moves to copies, and another episode begins."""
    data = world.data.copy()
    state = np.zeros(world.state_size + FENCE)
    readings = np.zeros(world.agents * world.block_size + FENCE)
    random = np.array([seed, 0], np.uint64)
    assert call(engine.reset_address, data, state, random, readings) == 0
    rows = [readings.copy()]
    for step, controls in enumerate(random_controls(world, seed)):
        if step == copy_at:
            old = state, random, readings
            state, random, readings = (buffer.copy() for buffer in old)
            for buffer in old:
                buffer[:] = 0
            call(engine.reset_address, data, *old)
        status = call(engine.step_address, data, state, random, controls, readings)
        assert status & ~(ENDED | OUT_OF_TIME | REPOSITIONED) == 0
        rows.append(readings.copy())
        if status & (ENDED | OUT_OF_TIME):
            break
    assert data.tobytes() == world.data.tobytes()
    assert not state[-FENCE:].any() and not readings[-FENCE:].any()
    return np.array(rows)[:, :-FENCE].reshape(-1, world.block_size)


def assert_as_declared(world, rows):
    quantities = (*world.sensors, *world.facts)
    assert np.isfinite(rows).all()
    assert np.isin(rows[:, len(quantities) :], (0, 1)).all()
    for quantity, values in zip(quantities, rows.T, strict=False):
        low, high = quantity.bounds
        assert low <= values.min() and values.max() <= high, quantity.name
        assert quantity.type == "number" or (values == values.round()).all(), quantity.name


@pytest.mark.parametrize("task", TASKS, ids=lambda task: Path(task).stem)
def test_the_contract(task):
    for _, _, world in load_task(task).scenarios:
        with closing(world.start()) as engine, closing(world.start()) as other:
            episodes = [play(world, engine, seed) for seed in SEEDS]
            assert len({rows.tobytes() for rows in episodes}) > 1
            for seed, rows in reversed([*zip(SEEDS, episodes, strict=True)]):
                assert_as_declared(world, rows)
                assert np.array_equal(rows, play(world, other, seed))
                if world.compiled:
                    assert np.array_equal(rows, play(world, engine, seed, copy_at=len(rows) // 3))
