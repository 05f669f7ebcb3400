"""A world for team tests: two players and an opponent each walk along a line of their own."""

import numpy as np

from gambeta.worlds import RUNNING, CompiledEngine, Quantity, World, uniform

AGENTS, BLOCK = 3, 5


def reset(data, state, random, readings):
    for agent in range(AGENTS):
        state[agent] = data[0] * uniform(random, -1.0, 1.0)
        readings[agent * BLOCK] = state[agent]
    return RUNNING


def step(data, state, random, controls, readings):
    for agent in range(AGENTS):
        state[agent] += controls[agent]
    for agent in range(AGENTS):
        readings[agent * BLOCK] = state[agent]
        readings[agent * BLOCK + 1] = state[0]
        readings[agent * BLOCK + 2] = state[1]
        readings[agent * BLOCK + 3] = state[2]
    return RUNNING


def world(spread=0.0):
    return World(
        name="tug",
        sensors=(Quantity("place"),),
        facts=(Quantity("ann_at"), Quantity("bob_at"), Quantity("foe_at")),
        controls=(Quantity("move", low=-1.0, high=1.0),),
        start=lambda: CompiledEngine(reset, step),
        state_size=AGENTS,
        data=np.array([spread]),
        players=("ann", "bob"),
        opponents=("foe",),
    )
