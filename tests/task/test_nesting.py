"""Whole behaviours as a task's actions."""

from dataclasses import replace

import pytest
from task.line import WORLD, record, task_in

from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.size import size_of
from gambeta.behaviour.write import behaviour_text
from gambeta.errors import GambetaError
from gambeta.language.check import Scope, check
from gambeta.language.parse import parse
from gambeta.task.source import overridden

SKILL = """
[machine]
arguments = { zone = 0.25 }
states.creep = { do = "go(zone)", transitions = "if state_time >= 0.2: dash" }
states.dash = { do = "go(gain=goal)", final = true }

[actions]
go = { arguments = { gain = 0 }, speed = "gain" }

[sensors]
position = {}
goal = "9 + position"

[controls]
speed = { min = 0, max = 1.5 }
"""
TASK = f"""baseline = "skill.toml"
{WORLD}
[sensors]
goal = "-position"

[actions]
skill = {{ behaviour = "skill.toml" }}
"skill.go" = {{ arguments = {{ goal_2 = -1 }}, speed = "goal_2" }}

[[rules]]
reward = "x"
"""


@pytest.fixture
def load(tmp_path):
    def load(settings=None, skill=None):
        (tmp_path / "skill.toml").write_text(overridden(SKILL, skill or {}))
        return task_in(tmp_path, TASK, {"world.steps": 7, **(settings or {})})

    return load


def saved_with(pool, transitions):
    """The pool, through a file, as a behaviour that has these transitions."""
    return read_behaviour(overridden(behaviour_text(pool), {"machine.transitions": transitions}))


def test_it_keeps_its_own_names_and_bounds_and_restarts_on_entry(load):
    task = load()
    behaviour = saved_with(task.pool, "if action_done and position > 1: 'skill.go'\nelse: skill")
    speeds = record(task, behaviour).controls["speed"][:7]
    assert speeds.tolist() == [0.25, 0.25, 1.5, -1, 0.25, 0.25, 1.5]
    assert behaviour.derived["goal"].value == check(parse("-position"), Scope(behaviour.quantities))
    assert size_of(behaviour).conditions == 3


def test_the_task_sets_or_tunes_its_arguments(load):
    task = load({"actions.skill.arguments.zone": "tune(0, 1)"})
    assert [default.span for _, default in task.pool.machines["skill"].arguments] == [(0, 1)]
    assert record(task, task.pool).controls["speed"][:3].tolist() == [0.5, 0.5, 1.5]


def test_one_behaviour_can_serve_twice(load):
    task = load({"actions.again": {"behaviour": "skill.toml", "arguments": {"zone": 1}}})
    behaviour = saved_with(task.pool, "if position > 0.3: again")
    assert record(task, behaviour).controls["speed"][:5].tolist() == [0.25, 0.25, 1, 1, 1.5]


def test_its_locked_leftovers_need_no_sensors(load):
    task = load(skill={"locked": ["go"], "sensors.spare": {}, "sensors.ratio": "1 / spare"})
    assert record(task, task.pool).episodes["steps"].tolist() == [7]


def test_the_task_s_text_holds_its_behaviours(load, tmp_path):
    task = load()
    (tmp_path / "skill.toml").unlink()
    (tmp_path / "elsewhere").mkdir()
    again = task_in(tmp_path / "elsewhere", task.text)
    assert (again.pool, again.baseline, again.text) == (task.pool, task.baseline, task.text)
    assert replace(task.baseline, name="behaviour") == read_behaviour(SKILL)


@pytest.mark.parametrize(
    ("settings", "skill", "message"),
    [
        ({"actions.skill.arguments.zon": 1}, {}, "argument of skill 'zon'. Did you mean 'zone'"),
        ({}, {"sensors.x": {}, "sensors.goal": "x"}, "it reads an unknown sensor 'x'"),
        ({}, {"controls.sped": {}, "actions.go.sped": 1}, "unknown control 'sped'"),
        ({}, {"sensors.position.type": "boolean"}, "'position' is of another type here"),
        ({}, {"sensors.position.unit": "cm"}, "Units are not converted"),
        ({}, {"controls.lamp.values": ["on", "off"], "actions.go.lamp": "on"}, "List them alike"),
        ({}, {"machine.start": "crep"}, "skill.toml: machine.start: unknown state"),
    ],
)
def test_one_that_does_not_fit_is_refused(load, settings, skill, message):
    with pytest.raises(GambetaError, match=f"actions.skill: .*{message}"):
        load(settings, skill)
