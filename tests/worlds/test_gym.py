import io
import math
import pickle
import sys
import threading
import time
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from worlds.gym_support import Driver, Scripted

from gambeta.behaviour.parts import RESERVED
from gambeta.errors import GambetaError, WorldError
from gambeta.language.parse import check_name
from gambeta.worlds import heartbeat
from gambeta.worlds.contract import ENDED, OUT_OF_TIME, RUNNING
from gambeta.worlds.gym import build, frames
from gambeta.worlds.workers import Workers

# Box2D's bindings warn when they are imported.
pytestmark = pytest.mark.filterwarnings("ignore:builtin type:DeprecationWarning")

STANDARD = """CartPole-v1 MountainCar-v0 MountainCarContinuous-v0 Acrobot-v1 Pendulum-v1 Taxi-v4
LunarLander-v3 LunarLanderContinuous-v3 FrozenLake-v1 CliffWalking-v1 Blackjack-v1 BipedalWalker-v3
"""


@pytest.mark.parametrize("name", STANDARD.split())
def test_an_episode_equals_plain_gymnasium(name):
    world, plain = build({"id": name}), gymnasium.make(name)
    driver = Driver(world)
    assert world.steps == plain.spec.max_episode_steps
    assert not any(q.name.startswith(("observation", "action")) for q in world.sensors)
    if isinstance(plain.action_space, spaces.Discrete):
        assert len(world.controls[0].values) == plain.action_space.n
    plain.action_space.seed(1)
    observation, info = plain.reset(seed=2**32 - 1)
    outcome, status = (0, False, False), driver.reset(2**32 - 1)
    for _ in range(210):
        expected = [*np.ravel(observation), *outcome, *info.get("action_mask", ()), 0]
        assert driver.readings.tolist() == [float(value) for value in expected]
        assert status == (ENDED if outcome[1] else OUT_OF_TIME if outcome[2] else RUNNING)
        if status != RUNNING:
            break
        action = plain.action_space.sample()
        observation, *outcome, info = plain.step(action)
        status = driver.step(*np.ravel(action))


def test_nested_observations_with_a_mask():
    space = spaces.Dict(
        [
            ("position", spaces.Box(-np.inf, 3, (2, 1))),
            ("action_mask", spaces.MultiBinary(2)),
            ("class", spaces.Tuple([spaces.Discrete(2, start=5), spaces.MultiBinary(1)])),
            ("reward", spaces.Box(0, 1, ())),
            ("2 dice", spaces.MultiDiscrete([6, 6], start=[1, 1])),
        ]
    )
    value = {
        "2 dice": np.array([3, 4]),
        "position": np.array([[1.5], [2.5]]),
        "action_mask": np.array([0, 1]),
        "class": (6, np.array([1])),
        "reward": np.array(0.25),
    }
    world = build({}, Scripted(space, observe=lambda _: value))
    assert [(q.name, q.at, q.type, q.low, q.high) for q in world.sensors] == [
        ("position_0", ("position", 0, 0), "number", -math.inf, 3),
        ("position_1", ("position", 1, 0), "number", -math.inf, 3),
        ("class_0", ("class", 0), "integer", 5, 6),
        ("class_1", ("class", 1, 0), "boolean", 0, 1),
        ("reward_2", ("reward",), "number", 0, 1),
        ("value_2_dice_0", ("2 dice", 0), "integer", 1, 6),
        ("value_2_dice_1", ("2 dice", 1), "integer", 1, 6),
    ]
    assert (world.choices, world.scene["mask_at"]) == (2, ["action_mask"])
    assert Driver(world).play(0, 1) == [1.5, 2.5, 6, 1, 0.25, 3, 4, 1, 0, 0, 0, 1, 0]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(max_size=3) | st.sampled_from([*RESERVED, "pi", "if"]), min_size=1))
def test_any_keys_give_usable_names(keys):
    space = spaces.Dict({key: spaces.Discrete(2) for key in keys})
    world = build({}, Scripted(space, observe=lambda _: dict.fromkeys(keys, 0)))
    assert len({sensor.name for sensor in world.sensors}) == len(set(keys))
    for sensor in world.sensors:
        check_name(sensor.name, RESERVED)


@pytest.mark.parametrize(
    ("space", "controls", "expected"),
    [
        (spaces.Discrete(3, start=-1), [-1], -1),
        (spaces.Discrete(3, start=-1), [2], 1),
        (spaces.MultiDiscrete([3, 3], start=[-1, 4]), [-0.9, 9], [-1, 6]),
        (spaces.MultiBinary(2), [1, 0], [1, 0]),
        (spaces.Box(-0.1, 0.7, (2, 1)), [0.7, -5], np.float32([[0.7], [-0.1]])),
        (spaces.Box(-1, 1, ()), [0.5], 0.5),
    ],
)
def test_actions_are_fresh_and_in_their_space(space, controls, expected):
    driver = Driver(build({}, Scripted(actions=space)))
    driver.reset()
    driver.step(*controls)
    driver.step(*controls)
    first, second = driver.engine.environment.received
    assert space.contains(first)
    assert np.array_equal(first, expected)
    assert not np.shares_memory(first, second)


def test_names_options_and_facts():
    def tell(step):
        return {5: {"won": True, "action_mask": [1, 0]}, 4: {"action_mask": [0, 1]}}.get(step, {})

    table = {"sensors": ["count"], "controls": ["go"], "choices": ["a", "b"], "facts": ["won"]}
    mine = Scripted(tell=tell)
    world = build(table | {"reset": {"begin": 3}}, mine)
    assert [q.name for q in world.facts] == ["reward", "terminated", "truncated", "won"]
    assert (world.sensors[0].name, world.controls[0].name) == ("count", "go")
    assert (world.controls[0].values, world.facts[3].type) == (("a", "b"), "boolean")
    driver = Driver(world)
    assert driver.play(0, 2) == [5, 1, 0, 0, 1, 1, 0, 0]
    assert driver.play(0, 3) == [6, 1, 0, 0, 0, 1, 1, 0]
    driver.close()
    assert (mine.received, mine.closed) == ([], False)


@pytest.mark.parametrize(
    ("table", "environment", "message"),
    [
        ({"id": "Cartpol-v1"}, None, "world.id: .* Did you mean 'CartPole-v1'"),
        ({"id": "absent_module:A-v0"}, None, "no module 'absent_module'"),
        ({"id": "CartPole-v1", "make": {"speed": 1}}, None, "unexpected keyword argument 'speed'"),
        ({"id": "CartPole-v1", "make": {"render_mode": "human"}}, None, "Leave it out"),
        ({"id": "CartPole-v1", "sensors": ["x"]}, None, "world.sensors: found 1 names.* has 4"),
        ({"id": "Pendulum-v1", "choices": ["x"]}, None, "only a Discrete"),
        ({"choices": ["a", "a"]}, Scripted(), "'a' is taken"),
        ({}, None, "world.id: this key is missing"),
        ({"facts": ["sped"]}, Scripted(tell=lambda _: {"speed": 1}), "Did you mean 'speed'"),
        ({"facts": ["a"]}, Scripted(tell=lambda _: {"a": "text"}), "one number or boolean"),
        ({}, Scripted(spaces.Box(0, 255, (96, 96, 3), np.uint8)), "image.*ObservationWrapper"),
        ({}, Scripted(spaces.Box(0, 1, (513,))), "513 numbers"),
        ({}, Scripted(spaces.Text(4)), "Text space"),
        ({}, Scripted(actions=spaces.Tuple([spaces.Discrete(2)])), "ActionWrapper"),
        ({}, Scripted(reward=threading.Lock()), "Pass a function"),
        ({}, lambda: 3, "returned 3"),
    ],
)
def test_refusals(table, environment, message):
    with pytest.raises(GambetaError, match=message):
        build(table, environment)


@pytest.mark.parametrize(
    ("last", "reward", "message"),
    [
        (np.array([0, np.nan]), 1, "sensor 'observation_1' is nan at step 3 .* seed 7"),
        (np.zeros(2), math.inf, "reward is inf at step 1 .* seed 7"),
        (np.zeros(3), 1, "at step 3 .* fit the observation space"),
    ],
)
def test_bad_values_name_their_place(last, reward, message):
    def observe(step):
        return last if step == 3 else [0.0, 0.0]

    world = build({}, Scripted(spaces.Box(-1, 1, (2,)), observe=observe, reward=reward))
    with pytest.raises(WorldError, match=message):
        Driver(world).play(7, 3)


@pytest.mark.parametrize("kind", [ValueError, KeyboardInterrupt])
def test_an_exception_keeps_the_users_traceback(kind):
    def observe(step):
        if step == 2:
            raise kind("flat battery")
        return step

    with pytest.raises(WorldError, match=r"at step 2 .* seed 7") as caught:
        Driver(build({}, Scripted(observe=observe))).play(7, 3)
    assert 'raise kind("flat battery")' in str(pickle.loads(pickle.dumps(caught.value)))


def test_a_hang_while_building_is_reported(monkeypatch):
    monkeypatch.setattr(heartbeat, "PATIENCE", 0.2)
    with pytest.raises(WorldError, match=r"(?s)in reset.*time.sleep\(30\).*hung"):
        build({}, Scripted(observe=lambda _: time.sleep(30)))


def test_a_local_module_reaches_workers_and_prints_to_stderr(tmp_path, monkeypatch, capfd):
    (tmp_path / "local_world.py").write_text(
        "import os, gymnasium\n"
        "from worlds.gym_support import Scripted\n"
        "print('python'); os.write(1, b'native')\n"
        "gymnasium.register('Local-v0', lambda: Scripted(reward=4))\n"
    )
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    world = build({"id": "local_world:Local-v0"})
    with Workers(partial(Driver, world), jobs=1, compiled=False) as workers:
        assert workers.map(Driver.play, [(0, 2)]) == [[2, 4, 0, 0, 0]]
    out, err = capfd.readouterr()
    assert (out, err.count("python"), err.count("native")) == ("", 2, 2)


def test_frames_follow_the_controls():
    world = build({"id": "CartPole-v1"})
    with Workers(world.start, jobs=1, compiled=False) as workers:
        calls = [(world, 0, np.full((8, 1), push), 3) for push in (0, 1)]
        left, right = workers.map(lambda _, *arguments: frames(*arguments), calls)
    assert len(left) == len(right) == 4
    assert left[0] == right[0]
    assert left[-1] != right[-1]
    assert Image.open(io.BytesIO(left[0])).size == (300, 200)
    assert frames(build({}, Scripted()), 0, np.zeros((2, 1))) is None
