"""Small environments whose best returns are known, and plain Gymnasium play."""

import runpy

import gymnasium
import numpy as np
from gymnasium import spaces

import gambeta


class Quiz(gymnasium.Env):
    """Ten random observations. `mark(observation, action)` pays at most 1 for each."""

    def __init__(self, observations, actions, mark, draw=None):
        self.observation_space, self.action_space = observations, actions
        self.mark, self.draw = mark, draw

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        self.asked = 0
        return self._ask(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float(self.mark(self.question, action))
        return self._ask(), reward, self.asked > 10, False, {}

    def _ask(self):
        self.asked += 1
        self.question = self.draw(self.np_random) if self.draw else self.observation_space.sample()
        return self.question


class Doors(gymnasium.Env):
    """Two of the doors 1 to 4 are open, and the higher pays 1. A shut one raises."""

    action_space = spaces.Discrete(4, start=1)

    def __init__(self, in_observation):
        mask = {"action_mask": spaces.MultiBinary(4)} if in_observation else {}
        self.observation_space = spaces.Dict({"round": spaces.Discrete(11), **mask})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.round = 0
        return self._shuffle()

    def step(self, action):
        assert self.open[action - 1]
        reward = float(not self.open[action:].any())
        self.round += 1
        observation, info = self._shuffle()
        return observation, reward, self.round == 10, False, info

    def _shuffle(self):
        self.open = self.np_random.permutation(np.int8([0, 0, 1, 1]))
        mask = {"action_mask": self.open}
        if "action_mask" in self.observation_space.spaces:
            return {"round": self.round, **mask}, {}
        return {"round": self.round}, mask


class Corridor(gymnasium.Env):
    """A cue at the start says which way pays 1 at the end. Without memory, the mean return is 0."""

    observation_space = spaces.Dict(cue=spaces.Discrete(3, start=-1), junction=spaces.Discrete(2))
    action_space = spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side = 2 * int(self.np_random.integers(2)) - 1
        self.left = int(self.np_random.integers(4, 9))
        return {"cue": self.side, "junction": 0}, {}

    def step(self, action):
        self.left -= 1
        over = self.left < 0
        observation = {"cue": 0, "junction": int(self.left <= 0)}
        return observation, float(over * action * self.side), over, False, {}


class Thermostat(gymnasium.Env):
    """Keep a room at 20 degrees for 100 steps. Each switch of the heater costs 1."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.degrees, self.heating, self.count = self.np_random.uniform(18, 22), 0, 0
        return np.array([self.degrees]), {}

    def step(self, action):
        self.degrees += self.np_random.normal(0.2 if action else -0.2, 0.03)
        cost = 0.1 * (self.degrees - 20) ** 2 + (action != self.heating)
        self.heating, self.count = action, self.count + 1
        return np.array([self.degrees]), -cost, False, self.count == 100, {}


def learn(task, folder, steps, episodes=20, **options):
    settings = {"learning.episodes": episodes, **options.pop("settings", {})}
    return gambeta.learn(task, out=folder, steps=steps, settings=settings, **{"jobs": 1, **options})


def mean_return(environment, act, seeds, begin=lambda: None):
    total = 0.0
    for seed in seeds:
        begin()
        (observation, info), over = environment.reset(seed=int(seed)), False
        while not over:
            action = act(observation, info.get("action_mask"))
            observation, reward, terminated, truncated, info = environment.step(action)
            total, over = total + reward, terminated or truncated
    return total / len(seeds)


def exported_return(result, environment):
    """What the run's `behaviour.py` gets on the episodes that the run was scored on."""
    behaviour = runpy.run_path(str(result.folder / "behaviour.py"))["Behaviour"]()
    return mean_return(environment, behaviour.act, result.evaluation.seeds, behaviour.reset)
