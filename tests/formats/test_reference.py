"""The reference pages name every key, function and limit, and their examples run."""

import re
from pathlib import Path

import pytest
from task.line import record, task_in

from gambeta import files
from gambeta.behaviour import parts, plan, read, transitions
from gambeta.behaviour.size import size_of
from gambeta.language import native, parse
from gambeta.language.functions import ARITIES
from gambeta.task import world_table
from gambeta.task.nesting import NestedTable
from gambeta.task.read import RuleTable, TaskFile, load_task
from gambeta.task.roles import RoleTable
from gambeta.task.settings import Learning
from gambeta.task.source import setting

HERE = Path(__file__).parent
KEYS = {
    "behaviours": [
        key
        for table in (
            *(read.BehaviourFile, read.MachineTable, read.StateTable),
            *(parts.ActionTable, parts.QuantityTable),
        )
        for key in table.model_fields
    ],
    "tasks": [
        key
        for table in (
            *(TaskFile, RuleTable, NestedTable),
            *(world_table.WorldTable, world_table.ScenarioTable),
        )
        for key in table.model_fields
    ],
}


def page(name):
    return (HERE.parents[1] / "docs" / f"{name}.md").read_text(encoding="utf-8")


def examples(name):
    found = re.findall(r"```toml\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("expressions", [*ARITIES, *parse.CONSTANTS, "tune"]),
        ("behaviours", [*KEYS["behaviours"], *parts.RESERVED]),
        ("tasks", [*KEYS["tasks"], "use", "step", "time", "timeout"]),
    ],
)
def test_every_key_and_function_is_named(name, words):
    assert {*words} - {*re.findall(r"`\[*(\w+)[`(\]]", page(name))} == set()


@pytest.mark.parametrize(("name", "file"), [("behaviours", "behaviour"), ("tasks", "task")])
def test_the_stored_files_use_every_key(name, file):
    text = "".join(path.read_text() for path in (HERE / "1").rglob(f"{file}.toml"))
    assert {*KEYS[name]} - {*re.findall(r"(\w+)(?: =|[.\]])", text)} == set()


@pytest.mark.parametrize(
    ("name", "modules"),
    [
        ("expressions", [parse, native]),
        ("behaviours", [files, parts, plan, read, transitions]),
        ("tasks", [world_table]),
    ],
)
def test_every_limit_is_stated(name, modules):
    limits = {f"{v:,}" for m in modules for key, v in vars(m).items() if key.startswith("MAX_")}
    assert limits - {*re.findall(r"\| ([\d,]+) \|$", page(name), re.MULTILINE)} == set()


def test_the_example_expressions_load(tmp_path):
    for example in examples("expressions"):
        task = task_in(tmp_path, f'rules = [{{ reward = 1 }}]\nworld.kind = "soccer"\n{example}')
        assert len(task.pool.derived) == example.count(" = ")


def test_the_example_behaviours_play_soccer():
    behaviours = [read.read_behaviour(example) for example in examples("behaviours")]
    for behaviour in behaviours:
        assert len({*record(load_task("shoot"), behaviour, 5).states["main"]}) > 1
    stated = "{} conditions, {} terms and {} states".format(*size_of(behaviours[0]))
    assert stated in " ".join(page("behaviours").split())


@pytest.mark.parametrize("example", examples("tasks"), ids=["soccer", "nested", "gym"])
def test_the_example_tasks_run(tmp_path, example):
    task = task_in(tmp_path, example)
    assert record(task, task.pool).episodes["steps"][0] > 1


def test_the_example_overrides_apply():
    assignments = re.findall(r"^\| `--set '?(.*?)'?`", page("tasks"), re.MULTILINE)
    texts = {load_task("shoot", dict([setting(assignment)])).text for assignment in assignments}
    assert len(texts - {load_task("shoot").text}) == len(assignments) > 0


def test_every_learning_setting_and_role_key_is_named():
    for name, table in (("learning", Learning), ("teams", RoleTable)):
        assert {*table.model_fields} - {*re.findall(r"`(\w+)`", page(name))} == set()


def test_every_link_leads_to_a_page_and_heading():
    root = HERE.parents[1]
    for file in (root / "README.md", *root.glob("docs/*.md")):
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", file.read_text()):
            linked = file.parent / target if target else file
            assert linked.exists(), (file.name, target)
            if heading:
                titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
                assert heading in anchors, (file.name, target, heading)
