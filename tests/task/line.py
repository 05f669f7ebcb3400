"""A compiled world small enough to follow by hand: a point that moves along a line."""

import math

import numpy as np

from gambeta.behaviour.read import read_behaviour
from gambeta.learning.arena import Arena
from gambeta.learning.recording import Recorder
from gambeta.quantity import Quantity
from gambeta.task.read import load_task
from gambeta.worlds.contract import ENDED, REPOSITIONED, RUNNING, CompiledEngine, World

WORLD = '[world]\nkind = "task.line:build"\nsteps = 5\n'


def _reset(data, state, random, readings):
    state[0] = readings[0] = readings[2] = data[0]
    return RUNNING


def _step(data, state, random, controls, readings):
    state[1] += 1
    state[0] = 100.0 if state[1] == data[2] else state[0] + controls[0]
    readings[0] = math.nan if state[1] == data[1] else state[0]
    readings[1] = state[0] >= 3
    readings[2] = state[0]
    return REPOSITIONED if state[1] == data[2] else ENDED if state[1] == data[3] else RUNNING


def _start():
    return CompiledEngine(_reset, _step)


def build(start=0, nan_at=-1, moved_at=-1, ends_at=-1):
    return World(
        name="line",
        sensors=(Quantity("position", "m"), Quantity("zone", type="enum", values=("near", "far"))),
        facts=(Quantity("x", "m"),),
        controls=(
            Quantity("speed", low=-2, high=2),
            Quantity("lamp", type="enum", values=("off", "on")),
        ),
        start=_start,
        state_size=2,
        data=np.array([start, nan_at, moved_at, ends_at], float),
        tick=0.1,
    )


def task_in(folder, text, settings=None):
    (folder / "line.toml").write_text(text)
    return load_task(folder / "line.toml", settings)


def moving(speed=1, sensors="position = {}"):
    return read_behaviour(f"""
        machine.states.go = "go"
        actions.go.speed = "{speed}"
        controls.speed = {{}}
        sensors = {{ {sensors} }}
    """)


def record(task, behaviour, episodes=1):
    with Arena(task, 1) as arena:
        return Recorder(arena, task, behaviour).record(np.arange(episodes))
