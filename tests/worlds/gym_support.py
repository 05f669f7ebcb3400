"""A small environment to order, and a driver that uses only the contract's C addresses."""

import ctypes

import gymnasium
import numpy as np
from gymnasium import spaces

from gambeta.worlds.contract import FAILED


class Scripted(gymnasium.Env):
    """Returns `observe(step)` and `tell(step)`, and keeps the actions that it is given."""

    def __init__(self, observations=None, actions=None, observe=None, tell=None, reward=1.0):
        self.observation_space = spaces.Discrete(100) if observations is None else observations
        self.action_space = spaces.Discrete(2) if actions is None else actions
        self.observe = observe or (lambda step: step)
        self.tell = tell or (lambda step: {})
        self.reward, self.received, self.closed = reward, [], False

    def reset(self, *, seed=None, options=None):
        self.count = (options or {}).pop("begin", 0)
        return self.observe(self.count), self.tell(self.count)

    def step(self, action):
        self.received.append(action)
        self.count += 1
        return self.observe(self.count), self.reward, self.count == 9, False, self.tell(self.count)

    def close(self):
        self.closed = True


class Driver:
    def __init__(self, world):
        self.engine = world.start()
        self.readings = np.zeros(world.block_size)
        self.random = np.zeros(4, np.uint64)

    def _call(self, address, *arrays):
        function = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * (2 + len(arrays)))(address)
        status = function(None, None, *[array.ctypes.data for array in arrays])
        if status == FAILED:
            raise self.engine.error
        return status

    def reset(self, seed=0):
        self.random[0] = seed
        return self._call(self.engine.reset_address, self.random, self.readings)

    def step(self, *controls):
        controls = np.array(controls, float)
        return self._call(self.engine.step_address, self.random, controls, self.readings)

    def play(self, seed, steps):
        self.reset(seed)
        for _ in range(steps):
            self.step(0)
        return self.readings.tolist()

    def close(self):
        self.engine.close()
