"""A Gymnasium environment that counts three steps, and pays ten times the action."""

import gymnasium
import numpy as np


class Counter(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 99, (1,))
    action_space = gymnasium.spaces.Discrete(2, start=-1)

    def __init__(self, masked=False):
        self.mask = {"action_mask": np.ones(2, np.int8)} if masked else {}

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return np.zeros(1, np.float32), {"cost": 0.0, **self.mask}

    def step(self, action):
        self.count += 1
        info = {"cost": 0.5 * self.count, **self.mask}
        return np.float32([self.count]), 10.0 * action, self.count == 3, False, info


gymnasium.register("RulesCounter-v0", Counter)
