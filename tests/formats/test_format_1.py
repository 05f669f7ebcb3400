"""Format 1 opens in every later release. Never edit its files to make these tests pass."""

import copy
import json
import random
import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from task.line import record

from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.runtime import Runtime
from gambeta.behaviour.write import behaviour_text, summary
from gambeta.errors import GambetaError
from gambeta.task.including import load_behaviour
from gambeta.task.read import load_task
from gambeta.task.simulation import Simulation

FILES = Path(__file__).parent / "1"


def test_the_behaviour_acts_as_recorded():
    runtime = Runtime(load_behaviour(FILES))
    positions = [0, 0, 0.5, 1, -6, 4, 4, 4]
    assert [runtime.act([position, position >= 3]) for position in positions] == [
        *([0, 0], [0.5, 1], [0.5, 1]),
        *([1, 1], [2, 1]),
        *([0, 1], [0, 0], [0, 0]),
    ]


def test_the_task_scores_as_recorded():
    task = load_task(FILES)
    episodes = record(task, task.baseline, episodes=20).episodes
    # From 0 it is at 0, 0, 0.5, 1, 1.5, 2, 3, 5, 5, 5. From 1: 1, 1, 2, 4, 4, 4.
    assert set(episodes.tolist()) == {(10 + 5 - 10 / 8, 1, 0, 10, 0), (10 + 3 - 6 / 8, 1, 0, 6, 1)}
    assert [state.name for state in task.pool.main.states] == ["walk", "steer", "signal"]


def test_the_team_scores_as_recorded():
    task = load_task(FILES / "team")
    episodes = record(task, load_behaviour(FILES / "team"), episodes=20).episodes
    assert {*episodes["total"]} == {10 - 3.5 - 100, 10 - 3.5 + 400}


WRONG = [0, -1, 2.5, 1e308, 10**30, True, "", " ", "x", "1 / 0", "(", "\0", "a\nb", "main", "go"]
WRONG += [[], [[]], [1], ["x"], [{}], {}, {"": {}}, {"x": 1}, {"value": {}}, {"behaviour": 1}]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def places(parent):
    for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(value, dict | list):
            yield from places(value)


def mangled(text, rng):
    if rng.random() < 0.3:
        words = re.findall(r"\w+|.", text, re.DOTALL)
        words[rng.randrange(len(words))] = rng.choice(["", rng.choice(words)])
        return "".join(words)
    tables = tomllib.loads(text)
    (parent, key), (_, other_key) = rng.sample(list(places(tables)), 2)
    value = parent.pop(key)
    if isinstance(parent, list):
        parent.append(rng.choice(WRONG))
    elif rng.random() < 0.2:
        parent[rng.choice(["", "x", "main", "a.b", key.upper(), str(other_key)])] = value
    elif rng.random() < 0.9:
        parent[key] = copy.deepcopy(rng.choice(WRONG))
    return "".join(f"{toml(key)} = {toml(value)}\n" for key, value in tables.items())


def open_behaviour(path):
    behaviour = load_behaviour(path)
    assert summary(behaviour)
    try:
        assert read_behaviour(behaviour_text(behaviour)) == behaviour
    except GambetaError as error:
        pytest.fail(f"it was saved in a form that cannot be read: {error}")
    Simulation(TASK, behaviour).layout.assemble()


def open_task(path):
    task = load_task(path)
    Simulation(task, task.pool).layout.assemble()


TASK = load_task(FILES)


@pytest.mark.parametrize(
    ("name", "opened", "tries"),
    [("behaviour.toml", open_behaviour, 600), ("task.toml", open_task, 300)],
)
def test_a_mangled_file_works_or_gives_one_message(tmp_path, name, opened, tries):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    worked = 0
    for seed in range(tries):
        (tmp_path / name).write_text(mangled((FILES / name).read_text(), random.Random(seed)))
        with suppress(GambetaError):
            opened(tmp_path / name)
            worked += 1
    assert tries / 20 < worked < tries / 2
