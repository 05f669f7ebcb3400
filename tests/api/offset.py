"""A Gymnasium environment whose spaces do not start at zero. Only action -1 pays."""

import gymnasium


class Offset(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(2, start=5)
    action_space = gymnasium.spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        return 5, {}

    def step(self, action):
        assert action in (-1, 0, 1)
        return 6, float(action == -1), True, False, {}
