"""Reading task files, and overriding their keys."""

import copy
import tomllib
from pathlib import Path

import numpy as np
import pytest
from task.line import WORLD, task_in

from gambeta.errors import GambetaError
from gambeta.files import MAX_FILE_BYTES
from gambeta.language.printer import text
from gambeta.task.pool import LINEAR, groups_of
from gambeta.task.read import load_task
from gambeta.task.source import BUILTIN, builtin_names, overridden, setting

TASK = f"""{WORLD}
[sensors]
use = ["position"]
twice = "2 * position"

[facts]
home = "x < 1"

[actions]
go = {{ speed = "tune(0, 2)" }}

[[rules]]
name = "v1.0 goal"
when = "x > 3"
reward = 1

[[rules]]
reward = -0.1
"""


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("lerning.epsilon=1", "unknown key 'lerning'. Did you mean 'learning'"),
        ("learning.epsilno=1", "learning: unknown key 'epsilno'. Did you mean 'epsilon'"),
        ("learning.epsilon=0,1", "learning.epsilon: found '0,1'"),
        ("world.kind=socer", "Did you mean 'soccer'"),
        ("world.strat=1", "strat"),
        ("world.steps=0", "world.steps: found 0"),
        ("world.sensor_delay=0.15", "whole number of ticks of 0.1"),
        ("world.sensor_delay=1e308", "at most 100"),
        ("scenarios.a.Steps=3", "scenarios.a: 'Steps' is the same in all scenarios"),
        ("sensors.use=['postion']", "sensors.use: unknown sensor .*Did you mean 'position'"),
        ("sensors.use=['x']", "'x' is a fact"),
        ("sensors.twice=2 * x", "sensors.twice: 'x' is a fact"),
        ("sensors.position=1", "'position' is taken"),
        ("actions.go.when=home", "actions.go.when: 'home' is a fact"),
        ("actions.go.sped=1", "actions.go: unknown control 'sped'. Did you mean 'speed'"),
        ("actions.main={}", "this name is taken"),
        ("actions.b={ speed = 1, group = 'b' }", "both drive 'speed', but are in different groups"),
        ("rules.2.when=zone == 'afar'", r"rules\[2\]: when: .*Did you mean 'far'"),
        ("rules.2.when=x", "'x' is not true or false"),
        ("rules.2.ends=win", r"rules\[2\].ends: found 'win'"),
        ("rules.2.name=v1.0 goal", "two rules are named"),
        ("rules.1.never=home", "both 'when' and 'never'"),
        ("rules.goal.reward=1", "unknown rule 'goal'. Did you mean 'v1.0 goal'"),
        ("rules=[]", "nothing is rewarded"),
        ("rules=[{ when = 'home' }]", "it does nothing"),
        ("baseline=missing.toml", "baseline: .*missing.toml: cannot read the file"),
        ("baseline=" + "a" * 5000, "cannot read the file"),
        ('baseline="a\\u0000"', "no file can have this name"),
        ("world.steps.more=1", "'steps' is not a table"),
        (".=1", "this is not a key"),
        ("learning", "write KEY=VALUE"),
    ],
    ids=lambda value: value[:40],
)
def test_mistakes_are_named_with_their_place(tmp_path, assignment, message):
    with pytest.raises(GambetaError, match=message):
        task_in(tmp_path, TASK, dict([setting(assignment)]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"#" * (MAX_FILE_BYTES + 1), "larger than the limit"),
        (TASK.encode("utf-16"), "not UTF-8"),
        (b"[world", "not valid TOML"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"name" + b".a" * 1500 + b" = 1", "nest deeper"),
        (b"[machine]", "this is a behaviour"),
        (b"", "world: this key is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_task_is_named(tmp_path, content, message):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(GambetaError, match=f"bad.toml: .*{message}"):
        load_task(tmp_path / "bad.toml")


def test_a_misspelt_built_in_task_is_named():
    with pytest.raises(GambetaError, match="Did you mean 'shoot'"):
        load_task("shot")


def test_the_pool_holds_what_the_task_uses(tmp_path):
    task = task_in(tmp_path, TASK, {"actions.shine": {"lamp": "on", "group": "light"}})
    assert task.usable == ("position", "twice")
    assert [sensor.name for sensor in task.pool.sensors] == ["position"]
    assert groups_of(task.pool) == {"": ["go"], "light": ["shine"]}
    assert [default.span for _, default in task.pool.actions["go"].arguments] == [(0, 2)]


def test_default_actions_cover_every_control(tmp_path):
    pool = task_in(tmp_path, f"rules = [{{ reward = 1 }}]\n{WORLD}").pool
    assert groups_of(pool) == {"": ["act"], "lamp": ["lamp_off", "lamp_on"]}
    assert dict(pool.actions["act"].arguments)[LINEAR + "speed"].span == (-2, 2)


def test_overrides_reach_rules_and_shorthands(tmp_path):
    assignments = [
        'rules."v1.0 goal".reward = 2 * x',
        "rules.2.reward=-3",
        "sensors.twice.unit=m",
        "Learning.Epsilon=0.25",
        "about=a = b",
    ]
    settings = dict(map(setting, assignments)) | {"world.steps": np.int64(7)}
    task = task_in(tmp_path, TASK, settings)
    assert [text(rule.reward) for rule in task.rules] == ["2 * x", "-3"]
    assert task.pool.derived["twice"].quantity.unit == "m"
    assert (task.learning.epsilon, task.about, task.steps) == (0.25, "a = b", 7)


def test_a_named_robot_can_be_changed():
    task = load_task("shoot", {"world.robot.forward": 0.25})
    assert task.world.controls[0].high == 0.25


def test_a_path_set_on_a_built_in_task_starts_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text((BUILTIN / "dribble.scripted.toml").read_text())
    assert load_task("shoot", {"baseline": Path("mine.toml")}).baseline.name == "scripted dribble"


TANGLED = """# kept
world.kind = "soccer"
world.start.ball.x = [0, 1]
about = "a"
world.start.robot = { x = 1, deep.a = 2, deep.b = 3 }
[actions]
b.turn = 2
c = {}
b.side = 1
[[rules]]
reward = 1
[learning]
[actions.d]
kick = 1
[scenarios.y]
start.ball.x = 1
weight = 2"""


def keys_in(table):
    yield from [("new",), ("new", "deeper")]
    for key, value in table.items():
        yield (key,)
        if isinstance(value, dict):
            yield from ((key, *inner) for inner in keys_in(value))


@pytest.mark.parametrize("value", [5, {"a": {"b": 1}}, [{"a": 1}], "\nx\n'y'", "'''\\\n\t\"\"\""])
def test_an_override_changes_its_key_and_no_other_however_tables_are_written(value):
    original = tomllib.loads(TANGLED)
    for key in keys_in(original):
        expected = table = copy.deepcopy(original)
        for part in key[:-1]:
            table = table.setdefault(part, {})
        table[key[-1]] = value
        changed = overridden(TANGLED, {".".join(key): value})
        assert tomllib.loads(changed) == expected, key
        assert "# kept" in changed


@pytest.mark.parametrize("name", builtin_names())
def test_a_built_in_task_s_text_stands_alone(tmp_path, name):
    task = load_task(name, {"learning.epsilon": 0.5})
    again = task_in(tmp_path, task.text)
    for part in ("name", "text", "steps", "pool", "rules", "learning", "baseline"):
        assert getattr(again, part) == getattr(task, part)
