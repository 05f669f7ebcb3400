"""Rules, delays and scenarios in real rollouts, against episodes worked out by hand."""

import numpy as np
import pytest
from task.line import WORLD, moving, record, task_in

from gambeta.errors import GambetaError, WorldError


@pytest.fixture
def play(tmp_path):
    def play(rules, behaviour=None, episodes=1, **settings):
        text = f"rules = [{rules}]\n{WORLD}"
        settings = {key.replace("__", "."): value for key, value in settings.items()}
        return record(task_in(tmp_path, text, settings), behaviour or moving(), episodes)

    return play


def rewards(recording):
    return pytest.approx(np.diff(recording.total).tolist())


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("x", [11, 12, 13, 14, 15]),
        ("5 - 2 + 1", [4] * 5),
        ("change(x)", [1] * 5),
        ("rate(x)", [10] * 5),
        ("previous(x)", [10, 11, 12, 13, 14]),
        ("smooth(x, 0.5)", [10.5, 11.25, 12.125, 13.0625, 14.03125]),
        ("last_when(x, x < 12.5)", [11, 12, 12, 12, 12]),
        ("since(x == 12)", [0.1, 0, 0.1, 0.2, 0.3]),
        ("held(x > 0, 3)", [0, 0, 1, 1, 1]),
        ("total(x)", [11, 23, 36, 50, 65]),
        ("change(total(x))", [11, 12, 13, 14, 15]),
        ("previous(held(x > 0, 1))", [0, 1, 1, 1, 1]),
        ("step + time", [1.1, 2.2, 3.3, 4.4, 5.5]),
        ("timeout", [0, 0, 0, 0, 1]),
        ("speed + position", [12, 13, 14, 15, 16]),
        ("zone == 'far' and lamp == 'off'", [1] * 5),
    ],
)
def test_what_rules_can_read(play, reward, expected):
    recording = play(f'{{ reward = "{reward}" }}', episodes=2, world__start=10)
    first, second = np.split(recording.total, 2)
    assert np.diff(first).tolist() == pytest.approx(expected)
    assert second.tolist() == first.tolist()


def test_rules_and_behaviours_remember_separately(play):
    recording = play('{ reward = "total(0.5)" }', moving("total(0.25)"))
    assert rewards(recording) == [0.5, 1, 1.5, 2, 2.5]
    assert recording.controls["speed"][:5].tolist() == [0.25, 0.5, 0.75, 1, 1.25]


@pytest.mark.parametrize("reward", ["change(x)", "0.1 * rate(x)", "progress"])
def test_being_moved_by_the_referee_is_not_progress(play, reward):
    recording = play(f'{{ reward = "{reward}" }}', world__moved_at=3, facts__progress="change(x)")
    assert recording.facts["x"].tolist() == [0, 1, 2, 100, 101, 102]
    assert rewards(recording) == [1, 1, 0, 1, 1]


SUCCEEDS = '{ when = "x >= 3", reward = 10, ends = "success" }'
FAILS = '{ when = "x >= 3", reward = -1, ends = "failure" }'


@pytest.mark.parametrize(
    ("rules", "total", "outcome", "violated", "steps"),
    [
        (f"{SUCCEEDS}, {{ reward = -1 }}", 7, 1, 0, 3),
        (f"{FAILS}, {SUCCEEDS}", 9, -1, 0, 3),
        ('{ never = "x == 2" }, { reward = 1 }', 5, 0, 1, 5),
        ('{ never = "x == 2", reward = -4, ends = "failure" }', -4, -1, 1, 2),
        ('{ never = "x == 0" }', 0, 0, 0, 5),
        ('{ when = "timeout", ends = "success" }', 0, 1, 0, 5),
        ('{ when = "x != 2", reward = "2 / abs(x - 2) > 0" }', 4, 0, 0, 5),
    ],
)
def test_endings_and_violations(play, rules, total, outcome, violated, steps):
    assert play(rules).episodes.tolist() == [(total, outcome, violated, steps, 0)]


def test_the_world_can_end_an_episode_before_its_time(play):
    assert rewards(play('{ reward = "1 + timeout" }', world__ends_at=2)) == [1, 1]


def test_a_sensor_delay_holds_back_the_behaviour_but_not_the_rules(play):
    recording = play('{ reward = "position" }', world__start=7, world__sensor_delay=0.2)
    assert recording.sensors["position"].tolist() == [7, 7, 7, 8, 9, 10]
    assert rewards(recording) == [8, 9, 10, 11, 12]


def test_controls_rest_until_an_actuation_delay_has_passed(play):
    recording = play('{ reward = "speed" }', moving("total(1)"), world__actuation_delay=0.2)
    assert rewards(recording) == [0, 0, 1, 2, 2]
    assert recording.facts["x"].tolist() == [0, 0, 0, 1, 3, 5]


def test_scenarios_are_mixed_by_weight_and_fixed_by_the_seed(play):
    scenarios = {"low": {"start": -9, "weight": 3}, "high": {}}
    settings = {"scenarios": scenarios, "world__start": 9, "world__steps": 1}
    episodes = play('{ reward = "x" }', episodes=2000, **settings).episodes
    assert episodes["total"].tolist() == np.where(episodes["scenario"] == 0, -8, 10).tolist()
    assert np.mean(episodes["scenario"] == 0) == pytest.approx(0.75, abs=0.04)
    again = play('{ reward = "x" }', moving(0), episodes=50, **settings).episodes
    assert again["scenario"].tolist() == episodes["scenario"][:50].tolist()


@pytest.mark.parametrize(
    ("rules", "behaviour", "settings", "message"),
    [
        ('{ name = "ratio", reward = "1 / (x - 3)" }', moving(), {}, "the rule 'ratio' .* step 3"),
        ('{ reward = "q" }', moving(), {"facts__q": "log(3 - x)"}, "'q' .* step 3 of episode 0"),
        ("{ reward = 1 }", moving(), {"world__nan_at": 3}, "the sensor 'position' .*NaN.* step 3"),
        (
            "{ reward = 1 }",
            moving(),
            {"world__nan_at": 3, "world__sensor_delay": 0.1},
            "the sensor 'position' .*NaN.* step 3",
        ),
        ("{ reward = 1 }", moving("1 / (1 - position)"), {}, "the action 'go' .* step 1"),
    ],
)
def test_what_is_not_a_number_stops_the_run(play, rules, behaviour, settings, message):
    with pytest.raises(WorldError, match=message):
        play(rules, behaviour, **settings)


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        (moving("x", "x = {}"), "reads 'x', which is a fact"),
        (moving("postion", "postion = {}"), "unknown sensor 'postion'. Did you mean 'position'"),
        (moving("twice", "twice = {}"), "which the task derives"),
        (moving("zone", 'zone.values = ["far", "near"]'), "List them alike"),
        (moving("position", 'position.unit = "mm"'), "in m in this world, but in mm"),
    ],
)
def test_a_behaviour_that_does_not_fit_the_world_is_refused(play, behaviour, message):
    with pytest.raises(GambetaError, match=message):
        play("{ reward = 1 }", behaviour, sensors__twice="2 * position")


GYM = """
[world]
kind = "gym"
id = "task.counter:RulesCounter-v0"
sensors = ["count"]
choices = ["back", "stay"]
facts = ["cost"]
steps = 9

[sensors]
double = "2 * count"

[facts]
hurt = "reward < 0 and count == 2"
half = "0.5 * reward"
"""


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [-10, -10, -10]),
        ({"rules": [{"reward": "double - cost + terminated"}]}, [-8.5, -7, -4.5]),
        ({"rules": [{"reward": "cost"}], "world.own_reward": False}, [0.5, 1, 1.5]),
        ({"rules": [{"reward": "half"}]}, [-5, -5, -5]),
        ({"rules": [{"when": "hurt", "ends": "failure"}]}, [-10, -10]),
    ],
)
def test_rules_add_to_a_gymnasium_reward_or_replace_it(tmp_path, settings, expected):
    task = task_in(tmp_path, GYM, settings)
    assert (task.usable, list(task.pool.actions)) == (("count", "double"), ["back", "stay"])
    assert rewards(record(task, task.pool)) == expected


def test_a_masked_world_cannot_act_late(tmp_path):
    with pytest.raises(GambetaError, match=r"world\.actuation_delay: this world masks"):
        task_in(tmp_path, GYM, {"world.make.masked": True, "world.actuation_delay": 1})
