"""The guide's examples run, as they would in a notebook."""

import linecache
import re
from pathlib import Path

import gymnasium
import pytest
from gymnasium_use.environments import learn

import gambeta
from gambeta.worlds.gym import GymSettings

GUIDE = (Path(__file__).parents[2] / "docs/gymnasium.md").read_text(encoding="utf-8")
OWN, EXPORT, TEACHER = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
(TASK,) = re.findall(r"```toml\n(.*?)```", GUIDE, re.DOTALL)
BURSTING = """
import gymnasium
from gymnasium_use.environments import Thermostat

class Bursting(Thermostat):
    fuse = iter(range(500, -1, -1))

    def step(self, action):
        self.degrees += 1 / next(self.fuse)
        return super().step(action)

gymnasium.register("Bursting-v0", Bursting)
make = lambda: gymnasium.make("Bursting-v0")
"""


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Runs a cell, which has no file and no module that a worker could import."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("gambeta.learning.arena.default_jobs", lambda: 1)
    names = {"__name__": "__main__"}

    def run(cell):
        file = f"<cell {len(cell)}>"
        monkeypatch.setitem(linecache.cache, file, (0, None, cell.splitlines(True), file))
        exec(compile(cell, file, "exec"), names)
        return names

    return run


def test_every_key_is_named():
    assert all(f"| `{key}` |" in GUIDE for key in GymSettings.model_fields)


def test_the_own_environment_is_learned_and_exported(notebook):
    assert notebook(OWN)["result"].score.mean_return > -4
    assert notebook(EXPORT)["observation"]["level"] == pytest.approx(0.5, abs=0.1)


def test_the_teacher_is_matched(notebook):
    result = notebook(f"import gambeta\n{TEACHER}")["result"]
    assert result.score.mean_return > result.references["teacher"].mean_return - 1


def test_a_factory_may_use_an_id_from_a_cell_whose_lines_are_in_tracebacks(notebook):
    make = notebook(BURSTING)["make"]
    try:
        with pytest.raises(gambeta.WorldError, match=r"(?s)<cell \d+>.*1 / next\(self.fuse\)"):
            learn(make, False, 2_000)
    finally:
        del gymnasium.registry["Bursting-v0"]


def test_the_task_file_pays_what_it_says(tmp_path):
    (tmp_path / "task.toml").write_text(TASK)
    result = learn(tmp_path / "task.toml", tmp_path / "run", 20_000, episodes=5)
    names = {}
    exec((tmp_path / "run/behaviour.py").read_text(), names)
    plain = gymnasium.make("Pendulum-v1", g=9.81)
    for seed, scored in zip(result.evaluation.seeds, result.evaluation.episodes, strict=True):
        behaviour, total = names["Behaviour"](), 0.0
        observation, _ = plain.reset(seed=int(seed), options={"x_init": 0.3, "y_init": 0.1})
        for _ in range(100):
            observation, *_ = plain.step(behaviour.act(observation))
            if observation[0] < 0:
                break
            total += observation[0]
        assert scored["total"] == pytest.approx(total)
