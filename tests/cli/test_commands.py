"""Each command, as a user or a script calls it."""

import csv
import json
import re
import shlex
import signal
import subprocess
import sys
import tomllib
from pathlib import Path
from statistics import fmean

import pytest
from learning.graph import CAUTIOUS, END, exported, graph_task, written

from gambeta import list_tasks
from gambeta.task.source import assignment, setting

EVALUATE = "evaluate cautious.toml --task docking.toml --episodes 40"
COMMAND = [sys.executable, "-m", "gambeta"]


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


def test_learn_prints_what_it_saves_and_keeps_its_settings(gambeta):
    printed = gambeta("learn docking.toml --steps 1e5 --set world.mass=1 --seed 2 --json")
    run = Path(printed.pop("folder"))
    assert printed.items() <= json.loads((run / "result.json").read_text()).items()
    keys = {"mean_return", "success_rate", "episodes", "states", "conditions", "terms", "steps"}
    assert keys | {"seconds"} <= printed.keys()
    assert tomllib.loads((run / "task.toml").read_text())["world"]["mass"] == 1
    again = gambeta(f"evaluate {run} --seed 2 --json")
    assert keys <= again.keys() and again["mean_return"] == printed["mean_return"]
    shown = gambeta(f"show {run} --json")
    assert shown["conditions"] == printed["conditions"] and shown["text"] in gambeta(f"show {run}")


def test_a_budget_in_seconds_ends_with_a_run(gambeta):
    text = gambeta("learn docking.toml --time 0.3 --out run --from cautious.toml")
    assert "Against the start" in text and Path("run/report.html").exists()


def test_learn_fails_if_every_behaviour_breaks_a_limit(gambeta, tmp_path):
    moves = [[[1, 0], [1, 0]], [[END, 1], [END, 0]]]
    graph_task(tmp_path, moves, '[[rules]]\nname = "keep out"\nnever = "place == 1"')
    text = gambeta("learn graph.toml --steps 20000 --out run", status=1)
    assert "no behaviour without violations" in text and "'keep out' in 3,000 of 3,000" in text
    assert gambeta("learn graph.toml --steps 20000 --json", status=1)["violations"] == 3_000
    assert "violations is 5" in gambeta("evaluate run --episodes 5 --require 1", status=1)
    gambeta("evaluate run --episodes 5 --require violations=5")


def test_another_process_learns_the_same_and_prints_nothing_stray(gambeta):
    line = "learn approach_ball --steps 5e5 --seed 7 --json"
    words = f"{line} --jobs 2 --set learning.episodes=50"
    done = subprocess.run([*COMMAND, *words.split()], capture_output=True, text=True, check=True)
    there, here = json.loads(done.stdout)["folder"], gambeta(line)["folder"]
    assert gambeta("show", there) == gambeta("show", here)
    assert all(said.endswith("...") for said in done.stderr.splitlines())


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT to send")
def test_ctrl_c_saves_the_best_so_far(gambeta):
    words = "learn shoot --steps 1e11 --jobs 2 --out run --json"
    with subprocess.Popen(
        [*COMMAND, *words.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert "searching...\n" in process.stderr
            process.send_signal(signal.SIGINT)
            out, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 130 and "Traceback" not in errors
    assert json.loads(out)["folder"] == "run"
    assert gambeta("evaluate run --episodes 2 --json")["task"] == "shoot"


def test_the_table_and_the_difference_agree_with_the_score(gambeta):
    written(Path("bold.toml"), CAUTIOUS.replace("0.1", "0.25"))
    score = gambeta(f"{EVALUATE} --against bold.toml --table ours.csv --json")
    gambeta("evaluate bold.toml --task docking.toml --episodes 40 --table theirs.csv")
    ours, theirs = ([float(r["return"]) for r in rows(f)] for f in ("ours.csv", "theirs.csv"))
    assert score["mean_return"] == pytest.approx(fmean(ours))
    assert score["success_rate"] == fmean(r["outcome"] == "success" for r in rows("ours.csv"))
    assert score["difference"]["mean"] == pytest.approx(fmean(ours) - fmean(theirs))
    assert score["difference"]["verdict"] == "worse"


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("-100", 0),
        ("100", 1),
        ("1%", 0),
        ("99.9%", 1),
        ("success_rate >= 0.99", 1),
        ("conditions<1", 1),
        ("conditions=2", 0),
    ],
)
def test_require_sets_the_exit_status(gambeta, requirement, status):
    printed = gambeta(f"{EVALUATE} --json --require", requirement, status=status)
    assert len(printed["unmet"]) == status


@pytest.mark.parametrize("task", ["goalkeeper", "shoot"])
def test_the_runs_code_repeats_the_trace(gambeta, task):
    gambeta(f"learn {task} --steps 3e5 --out run --set learning.episodes=10")
    steps = gambeta("evaluate run --trace trace.csv --json")["steps"]
    behaviour, trace = exported(Path("run")), rows("trace.csv")
    assert len(trace) == steps
    for row in trace:
        if row["tick"] == "0":
            behaviour.reset()
        names = list(row)
        numbers = [float(row[name]) for name in names if name != "state"]
        first_control = names.index("state")
        assert list(behaviour.act(numbers[2:first_control])) == numbers[first_control:]


def test_watch_replays_an_episode_of_the_table(gambeta):
    gambeta(f"{EVALUATE} --seed 4 --table table.csv")
    row = rows("table.csv")[17]
    printed = gambeta(f"watch cautious.toml --task docking.toml --episode {row['episode']} --json")
    page = Path(printed["page"]).read_text("utf-8").replace("−", "-")
    assert f"seed {row['episode']}, return {float(row['return']):.4g}" in page


@pytest.mark.parametrize("value", [True, "1", "a b", [0.2, 0.5], {"x": 1, "y": [0, 1]}, 1e-7])
def test_a_page_offers_settings_that_read_back_the_same(value):
    [word] = shlex.split(shlex.quote(assignment("world.start", value)))
    assert setting(word) == ("world.start", value)


@pytest.mark.parametrize("task", list_tasks())
def test_a_new_file_is_the_same_task(gambeta, task):
    assert task in gambeta("list --json")["tasks"]
    assert gambeta(f"new mine.toml --from {task} --json") == {"file": "mine.toml"}
    gambeta(f"new script.toml --from scripted:{task}")
    copied = gambeta("evaluate script.toml --task mine.toml --episodes 5 --json")
    original = gambeta(f"evaluate scripted:{task} --episodes 5 --json")
    assert (copied["task"], copied["mean_return"]) == ("mine", original["mean_return"])


def test_the_settings_that_new_suggests_can_be_uncommented(gambeta):
    gambeta("new mine.toml --from docking.toml")
    text = re.sub(r"(?m)^# (\w+ = )", r"\1", Path("mine.toml").read_text("utf-8"))
    assert tomllib.loads(text)["learning"]["epsilon"] == 0.1
    gambeta("new again.toml --from", written(Path("edited.toml"), text))


def test_export_prints_or_writes_the_same_text(gambeta):
    assert gambeta("export cautious.toml --to c --out cart.h --json") == {"files": ["cart.h"]}
    assert "cautious_act" in Path("cart.h").read_text()
    gambeta("export cautious.toml --to python --out cart.py")
    assert gambeta("export cautious.toml --to python") == Path("cart.py").read_text()


def test_help_imports_nothing_heavy():
    code = "import sys, gambeta.cli.commands; print({'numpy', 'numba', 'scipy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
