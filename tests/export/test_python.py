"""What the Python export takes and returns."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from export.consumers import module_of
from export.keeper import KEEPER
from gymnasium import spaces

from gambeta.behaviour.read import read_behaviour
from gambeta.errors import GambetaError
from gambeta.export import render

BOX = """
    machine.states.go = "go"
    actions.go = { a = "x", b = "y", c = "x + y", d = -9 }
    sensors = { x.at = ["arm", 1, 0], y.at = ["goal", 0, 1] }
    [controls]
    a = { at = [0, 0], min = -1, max = 1, dtype = "float32" }
    b = { at = [0, 1], min = -1, max = 1, dtype = "float32" }
    c = { at = [1, 0], min = -1, max = 1, dtype = "float32" }
    d = { at = [1, 1], min = -1, max = 1, dtype = "float32" }
"""


def loaded(text):
    return module_of(render(read_behaviour(text), "python")[".py"]).Behaviour()


def test_it_balances_a_pole_in_plain_gymnasium():
    behaviour = loaded("""
        machine = { transitions = "if angle + 0.3 * spin + 0.05 * speed > 0: right", otherwise = "left", states = { left = "left", right = "right" } }
        actions = { left.push = 0, right.push = 1 }
        sensors = { x.at = [0], speed.at = [1], angle.at = [2], spin.at = [3] }
        controls.push = { type = "integer", min = 0, max = 1, at = [] }
    """)  # noqa: E501
    environment = gymnasium.make("CartPole-v1")
    observation, _ = environment.reset(seed=0)
    for _ in range(300):
        observation, _, fell, _, _ = environment.step(behaviour.act(observation))
        assert not fell
    with pytest.raises(ValueError, match="the sensor 'x' is nan"):
        behaviour.act(np.array([np.nan, 0, 0, 0], np.float32))


def test_a_discrete_space_keeps_its_start():
    behaviour = loaded("""
        machine.states.go = "go"
        actions.go.move = "cell - 6"
        sensors.cell = { type = "integer", at = [] }
        controls.move = { type = "integer", min = -1, max = 1, at = [] }
    """)
    actions = [behaviour.act(np.int64(cell)) for cell in (5, 6, 9)]
    assert actions == [-1, 0, 1]
    assert all(type(action) is int for action in actions)


def test_nested_observations_and_a_box_action():
    observation = {"arm": (3, np.array([0.1], np.float32)), "goal": np.array([[0.0, 0.5]])}
    action = loaded(BOX).act(observation)
    assert spaces.Box(-1, 1, (2, 2), np.float32).contains(action)
    x = float(np.float32(0.1))
    np.testing.assert_array_equal(action, np.array([[x, 0.5], [x + 0.5, -1]], np.float32))


def test_it_needs_only_the_standard_library():
    script = render(read_behaviour(BOX), "python")[".py"]
    script += 'print(Behaviour().act({"arm": [0, [0.25]], "goal": [[0, 0.5]]}))'
    result = subprocess.run([sys.executable, "-IS", "-c", script], capture_output=True, text=True)
    assert result.stdout == "[[0.25, 0.5], [0.75, -1.0]]\n"


def test_the_mask_comes_from_the_observation():
    behaviour = loaded("""
        masked = true
        mask_at = ["action_mask"]
        machine.states.last = "last"
        actions = { first.move = 5, middle.move = 6, last.move = 7 }
        sensors.x.at = ["x"]
        controls.move = { type = "integer", min = 5, max = 7, at = [] }
    """)
    assert behaviour.act({"x": 0, "action_mask": np.array([1, 1, 1], np.int8)}) == 7
    assert behaviour.act({"x": 0, "action_mask": np.array([0, 1, 0], np.int8)}) == 6
    assert behaviour.act({"x": 0, "action_mask": [0, 1, 0]}, mask=[True, False, False]) == 5
    with pytest.raises(ValueError, match="2 flags, not 3"):
        behaviour.act({"x": 0}, mask=[True, False])


def test_sensors_by_name_or_in_order_and_enums_by_label_or_index():
    text = render(KEEPER, "python")[".py"]
    behaviour = module_of(text).Behaviour()
    by_name = behaviour.act({"phase": "ready", "ball_angle": 0, "ball_distance": 0.4, "other": "?"})
    assert by_name == behaviour.act([0.4, 0, 0, 99]) == ("walk", 0)
    assert (by_name.motion, behaviour.state) == ("walk", "guard")
    assert behaviour.act(np.array([0.4, 0, 1])).motion == "block"
    with pytest.raises(ValueError, match="the sensor 'phase' is paused"):
        behaviour.act([0.4, 0, "paused"])
    assert "keep_goal" in text
    assert "mean return 7.25, success 90.0%, over 2,000 episodes" in text


def test_what_cannot_run_or_is_never_read_is_left_out():
    text = render(
        read_behaviour("""
            machine.states = { go = "go", never = "rest" }
            actions = { go.out = "x", rest = { lasts = 2, interruptible = false } }
            sensors = { x = {}, unread = "smooth(x, 0.5)" }
            controls.out = {}
        """),
        "python",
    )[".py"]
    assert not any(word in text for word in ("never", "unread", "state_time", "action_time"))


def test_exporting_does_not_import_numba():
    script = """if True:
        import sys
        from gambeta.behaviour.read import read_behaviour
        from gambeta.export import FORMATS, render
        behaviour = read_behaviour(sys.stdin.read())
        for to in FORMATS:
            render(behaviour, to)
        print("numba" in sys.modules)
    """
    run = subprocess.run([sys.executable, "-c", script], input=BOX, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("False\n", "")


def test_an_unknown_format_is_named():
    with pytest.raises(GambetaError, match="Did you mean 'python'"):
        render(KEEPER, "pyhton")
