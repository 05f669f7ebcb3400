"""Each kind of space, and worlds that need memory, from an environment to its exported code."""

import random
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from gymnasium_use.environments import (
    Corridor,
    Doors,
    Quiz,
    Thermostat,
    exported_return,
    learn,
    mean_return,
)

import gambeta

SPACES = {
    "discrete with starts": Quiz(
        Discrete(3, start=-1), Discrete(3, start=5), lambda seen, action: action == 6 - seen
    ),
    "nested": Quiz(
        Tuple([MultiBinary(2), Dict(dice=MultiDiscrete([2, 2], start=[1, 1]))]),
        MultiDiscrete([2, 1], start=[3, -1]),
        lambda seen, action: action[0] == seen[1]["dice"][1] + 2,
    ),
    "oddly scaled": Quiz(
        Box(-np.inf, np.inf, (2,), np.float64),
        Discrete(2),
        lambda seen, action: action == ((seen[0] - 1e6) / 10 + seen[1] * 1e7 > 0),
        lambda generator: generator.normal([1e6, 0], [10, 1e-7]),
    ),
    "box action": Quiz(
        Box(-np.inf, np.inf, (1,)),
        Box(100, 300, (1, 1)),
        lambda seen, action: 1 - abs(action.item() - np.clip(200 + 80 * seen[0], 100, 300)) / 100,
        lambda generator: generator.normal(size=1).astype(np.float32),
    ),
    "mask in the observation": Doors(in_observation=True),
    "mask in info": Doors(in_observation=False),
}


@pytest.mark.parametrize("name", SPACES)
def test_a_space_is_learned_and_exported(name, tmp_path):
    result = learn(SPACES[name], tmp_path, 80_000)
    assert result.score.mean_return > 9
    assert exported_return(result, SPACES[name]) == pytest.approx(result.score.mean_return)


def test_a_cue_is_remembered(tmp_path):
    result = learn(Corridor, tmp_path, 200_000)
    assert exported_return(result, Corridor()) == result.score.mean_return == 1


def test_a_thermostat_gets_hysteresis(tmp_path):
    result = learn(Thermostat, tmp_path, 700_000)
    without_memory = [
        mean_return(Thermostat(), lambda seen, _, at=at: int(seen[0] < at), result.evaluation.seeds)
        for at in np.arange(18, 22, 0.25)
    ]
    assert result.score.mean_return > max(without_memory) / 3
    assert exported_return(result, Thermostat()) == pytest.approx(result.score.mean_return)


class Careless(Thermostat):
    """Draws from the shared generators, and does not pass its seed on."""

    def __init__(self):
        self.draught = random.random()

    def reset(self, *, seed=None, options=None):
        return super().reset()

    def step(self, action):
        self.degrees += 0.1 * (np.random.normal() + random.random() - self.draught)
        return super().step(action)


def test_a_seed_fixes_the_result_of_a_careless_environment():
    one, two = (learn(Careless, False, 5_000, jobs=jobs) for jobs in (1, 2))
    assert one.behaviour == two.behaviour
    assert one.evaluation.episodes.tolist() == two.evaluation.episodes.tolist()
    assert len(set(one.evaluation.episodes["total"])) == 20


@pytest.mark.filterwarnings("ignore:builtin type:DeprecationWarning")
def test_an_instance_keeps_its_names_and_what_was_set_on_it(tmp_path):
    lander = gymnasium.make("LunarLander-v3")
    lander.unwrapped.gravity = -4.0
    result = learn(lander, tmp_path, 1_000, episodes=2)
    assert result.behaviour.sensors[0].name == "x"
    assert exported_return(result, lander) == pytest.approx(result.score.mean_return)
    assert "image/jpeg" in (tmp_path / "report.html").read_text()
    assert lander.render_mode is None


@pytest.mark.parametrize(
    ("mask", "actions", "message"),
    [
        (MultiBinary(4), MultiDiscrete([2, 2]), "only a Discrete one can be masked"),
        (MultiBinary(4), Discrete(3), "one array of 3 flags"),
    ],
)
def test_a_mask_is_never_ignored(mask, actions, message):
    with pytest.raises(gambeta.GambetaError, match=message):
        learn(partial(Quiz, Dict(x=Discrete(2), action_mask=mask), actions, max), False, 100)
