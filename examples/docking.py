"""A cart on a rail must stop at a dock, which it senses through noise."""

import numpy as np

from gambeta.worlds import ENDED, RUNNING, CompiledEngine, Quantity, World, normal, uniform

TICK = 0.1
GAP, SPEED = range(2)  # The state.
MASS, NOISE = range(2)  # The data.


def reset(data, state, random, readings):
    state[GAP] = uniform(random, 1.0, 4.0)
    readings[0] = state[GAP] + data[NOISE] * normal(random)
    readings[2] = state[GAP]
    return RUNNING


def step(data, state, random, controls, readings):
    state[SPEED] += TICK * controls[0] / data[MASS]
    state[GAP] -= TICK * state[SPEED]
    readings[0] = state[GAP] + data[NOISE] * normal(random)
    readings[1] = state[SPEED]
    readings[2] = state[GAP]
    return ENDED if state[GAP] <= 0 else RUNNING


def world(mass=1.0, noise=0.02):
    return World(
        name="docking",
        sensors=(Quantity("gap", "m"), Quantity("speed", "m/s")),
        facts=(Quantity("true_gap", "m"),),
        controls=(Quantity("force", "N", low=-1.0, high=1.0),),
        start=lambda: CompiledEngine(reset, step),
        state_size=2,
        data=np.array([mass, noise], float),
        tick=TICK,
    )
