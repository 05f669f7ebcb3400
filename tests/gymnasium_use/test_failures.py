import time

import numpy as np
import psutil
import pytest
from gymnasium.spaces import Box, Discrete
from gymnasium_use.environments import Quiz, Thermostat, learn

import gambeta

IMPATIENT = {"learning.patience": 0.5}


class Failing(Thermostat):
    """Works for 50 episodes, and then gives `fault()` at step 7."""

    def __init__(self, fault):
        self.fault, self.steps = fault, 0

    def step(self, action):
        self.steps += 1
        return self.fault() if self.steps > 5_000 and self.count == 6 else super().step(action)


class Endless(Thermostat):
    def step(self, action):
        return np.zeros(1), 0.0, False, False, {}


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        (Failing(lambda: 1 / 0), r"raised ZeroDivisionError at step 7 .*test_failures.py.*1 / 0"),
        (Failing(lambda: time.sleep(99)), r"hung at step 7 .*test_failures.py.*time.sleep\(99\)"),
        (Failing(lambda: ([np.nan], 0, False, False, {})), "'observation' is nan at step 7 "),
        (Failing(lambda: ([0], 0, False, {})), r"at step 7 .*terminated, truncated, info\)"),
    ],
)
def test_a_failure_names_its_step_and_saves_the_best_so_far(environment, message, tmp_path):
    with pytest.raises(gambeta.WorldError, match=f"(?s){message}") as caught:
        learn(environment, tmp_path, 50_000, settings=IMPATIENT)
    assert gambeta.load(tmp_path).main.states[0].name == caught.value.behaviour.main.states[0].name
    assert (tmp_path / "behaviour.py").exists()


def test_an_endless_environment_is_asked_for_a_length():
    with pytest.raises(gambeta.WorldError, match=r"never ends.*world\.steps"):
        learn(Endless, False, 1_000)


def test_a_hang_that_only_the_teacher_causes_is_reported():
    def mark(_, action):
        return time.sleep(99) if action[0] == np.float32(0.123) else 0

    quiz = Quiz(Discrete(2), Box(-1, 1, (1,)), mark)
    with pytest.raises(gambeta.WorldError, match="hung at step 1 "):
        learn(quiz, False, 1_000, teacher=lambda _: 0.123, method="q", settings=IMPATIENT)
