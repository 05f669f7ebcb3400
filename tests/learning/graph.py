"""A world given as a table of moves, so that its values and best policy are known by hand."""

import runpy
from pathlib import Path

import numpy as np

from gambeta.worlds import ENDED, RUNNING, CompiledEngine, Quantity, World, uniform

END = -1
DOCKING = Path(__file__).parents[2] / "examples" / "docking.toml"
CAUTIOUS = """
tick = 0.1

[machine]
transitions = "if speed > 0.1: brake"
otherwise = "push"
states = { push = "push", brake = "brake" }

[actions]
push = { force = 0.5 }
brake = { force = -0.5 }

[sensors]
gap = {}
speed = {}

[controls]
force = {}
"""
"""It docks only from nearby: at 0.1 m/s, it covers 1.5 m of the 1 to 4 m."""

_STARTS, _MOVES, _VISIBLE, _TABLE = range(4)


def _reset(data, state, random, readings):
    state[0] = readings[1] = int(uniform(random, 0.0, data[_STARTS]))
    readings[0] = state[0] * data[_VISIBLE]
    return RUNNING


def _step(data, state, random, controls, readings):
    at = _TABLE + 2 * int(state[0] * data[_MOVES] + controls[0])
    state[0] = readings[1] = max(data[at], 0.0)
    readings[0] = state[0] * data[_VISIBLE]
    readings[2] = data[at + 1]
    return ENDED if data[at] == END else RUNNING


def _start():
    return CompiledEngine(_reset, _step)


def build(moves, starts=1, visible=True):
    """`moves[cell][move]` is the next cell and the pay. Episodes begin in the first `starts`."""
    return World(
        name="graph",
        sensors=(Quantity("cell", type="integer", low=0, high=len(moves) - 1),),
        facts=(Quantity("place"), Quantity("pay")),
        controls=(Quantity("move", type="integer", low=0, high=len(moves[0]) - 1),),
        start=_start,
        state_size=1,
        data=np.array([starts, len(moves[0]), visible, *np.ravel(moves)], float),
    )


def graph_task(folder, moves, more="", steps=10):
    """A task file. `more` goes on from its [world] table."""
    path = folder / "graph.toml"
    path.write_text(
        f'[world]\nkind = "learning.graph:build"\nsteps = {steps}\nmoves = {moves}\n{more}\n'
        '[[rules]]\nname = "pay"\nreward = "pay"\n'
    )
    return path


def written(path, text):
    path.write_text(text)
    return path


def exported(run):
    """An instance of the class in a run's behaviour.py."""
    return runpy.run_path(str(run / "behaviour.py"))["Behaviour"]()
