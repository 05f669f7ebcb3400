import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, Tuple
from gymnasium_use.environments import Doors, Quiz, exported_return, learn

import gambeta

MIRROR = Quiz(Discrete(3, start=-1), Discrete(3, start=5), lambda seen, action: action == 6 - seen)


def test_a_model_is_distilled_into_its_own_formula(tmp_path):
    space = Tuple([Discrete(2), Dict(place=Box(-1, 1, (2, 2)))])

    def aim(seen):
        return 0.5 * seen[1]["place"][1, 0] - 0.25

    class Model:
        def predict(self, observation, state=None, deterministic=False):
            assert deterministic
            assert space.contains(observation)
            return np.array([aim(observation)]), state

    quiz = Quiz(space, Box(-1, 1, (1,)), lambda seen, action: 1 - abs(action[0] - aim(seen)))
    result = learn(quiz, tmp_path, 5_000, teacher=Model(), method="q")
    assert result.references["teacher"].mean_return == pytest.approx(10)
    assert exported_return(result, quiz) == pytest.approx(10, abs=0.05)
    assert result.size.terms == 1


def test_a_poor_teacher_is_improved_on():
    result = learn(MIRROR, False, 40_000, teacher=lambda seen: max(6 - seen, 6))
    assert result.references["teacher"].mean_return < 8
    assert result.score.mean_return == 10


def highest(mask):
    return np.flatnonzero(mask).max() + 1


@pytest.mark.parametrize(
    ("in_observation", "teacher", "expected"),
    [
        (True, lambda seen: highest(seen["action_mask"]), 10),
        (False, lambda _, action_masks: highest(action_masks), 10),
        # Door 1 is never the higher, and neither is the first open door, which stands in for it.
        (False, lambda _: 1, 0),
    ],
)
def test_a_teacher_sees_and_obeys_the_mask(in_observation, teacher, expected):
    result = learn(Doors(in_observation), False, 2_000, teacher=teacher, method="q")
    assert result.references["teacher"].mean_return == expected


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        (lambda _: 0, r"returned 0\. .*a whole number from 5 to 7"),
        (lambda _: {}["plan"], r"(?s)raised KeyError on the observation .*\{\}\[.plan.\]"),
        ("model.zip", "Give a function, or a model with predict"),
    ],
)
def test_a_faulty_teacher_is_named(teacher, message):
    with pytest.raises(gambeta.GambetaError, match=message):
        learn(MIRROR, False, 2_000, teacher=teacher)
