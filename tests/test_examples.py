import runpy
from pathlib import Path

import pytest

import gambeta
from gambeta.envs import TaskEnv

ROOT = Path(__file__).parent.parent
TASK, WORLD = ROOT / "examples/docking.toml", ROOT / "examples/docking.py"
LAST_LINE = "    return ENDED if state[GAP] <= 0 else RUNNING"


@pytest.fixture
def changed(tmp_path):
    """The example's task, over its world with one piece of text replaced."""

    def write(old, new):
        assert old in WORLD.read_text()
        (tmp_path / f"{tmp_path.name}.py").write_text(WORLD.read_text().replace(old, new))
        text = TASK.read_text().replace("docking:", f"{tmp_path.name}:")
        (tmp_path / "task.toml").write_text(text)
        return tmp_path / "task.toml"

    return write


def test_the_guide_shows_the_example_files():
    guide = (ROOT / "docs/compiled-worlds.md").read_text()
    assert f"```python\n{WORLD.read_text()}```" in guide
    assert f"```toml\n{TASK.read_text()}```" in guide


def test_the_cart_obeys_newton_with_the_settings_of_its_task():
    env = TaskEnv(TASK, {"world.mass": 2, "world.noise": 0})
    (start, _), _ = env.reset(seed=0)
    *_, (observation, *_) = (env.step([1.0]) for _ in range(10))
    assert observation == pytest.approx([start - 0.1 * 0.05 * sum(range(11)), 0.5])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("TICK * controls[0]", "TICKS * controls[0]", ["step", "from line 19", "'TICKS'"]),
        ("uniform(random, 1.0, 4.0)", "world()", ["reset", "line 13", "@compiled"]),
        ("data[MASS]", "data['mass']", ["step", "line 20", "data['mass']"]),
        (LAST_LINE, "    if state[GAP] > 0:\n        return 0", ["step", "Return a status"]),
        (LAST_LINE, "    import math\n    return 0", ["step", "does not compile"]),
        ("random, controls,", "controls,", ["(data, state, random, controls, readings)"]),
    ],
)
def test_a_world_that_does_not_compile_gets_a_short_message(changed, old, new, words):
    with pytest.raises(gambeta.GambetaError) as caught:
        gambeta.learn(changed(old, new), out=False, steps=1000)
    message = str(caught.value)
    assert all(word in message for word in words), message
    assert len(message.splitlines()) <= 3


def test_a_world_that_raises_stops_the_episode(changed, monkeypatch):
    ending = "    if state[SPEED] > 0.15:\n        raise ValueError('too fast')\n    return 0"
    printed = []
    monkeypatch.setattr("sys.unraisablehook", lambda report: printed.append(str(report.exc_value)))
    env = TaskEnv(changed(LAST_LINE, ending))
    env.reset(seed=8)
    env.step([1])
    env.step([1])
    with pytest.raises(gambeta.WorldError, match="at step 3 of episode 8"):
        env.step([1])
    assert printed == ["too fast"]


def test_the_example_is_learned_and_its_export_docks(tmp_path):
    gambeta.learn(TASK, out=tmp_path / "run", steps=2_000_000)
    behaviour = runpy.run_path(str(tmp_path / "run/behaviour.py"))["Behaviour"]()
    env, docked = TaskEnv(TASK), 0
    for seed in range(100):
        behaviour.reset()
        observation, info = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, _, terminated, truncated, info = env.step(behaviour.act(observation))
        docked += info["success"]
    assert docked >= 90
