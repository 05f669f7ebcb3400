"""`gambeta.learn`, from nothing."""

import hashlib
import json

import pytest
from api.offset import Offset
from learning.graph import DOCKING, END, exported, graph_task

import gambeta

FORK = [[[1, 0], [END, 1]], [[0, -1], [END, 4]]]
"""The best return is 4: move 0, then move 1."""
SHORTCUT = [[[1, 0], [2, 0]], [[END, 10], [END, 10]], [[END, 3], [END, 1]]]
"""Through cell 1 the return is 10. Round it, the best is 3."""


def learn(task, steps=50_000, **options):
    return gambeta.learn(task, **{"steps": steps, "out": False, "jobs": 1, **options})


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    ("method", "learner", "stages"),
    [
        ("q", "q", ["values", "distil", "simplify"]),
        ("q", "sarsa", ["values", "distil", "simplify"]),
        ("evolve", None, ["search", "simplify"]),
        ("auto", None, ["values", "distil", "search", "simplify"]),
    ],
)
def test_each_method_finds_the_best_policy(tmp_path, method, learner, stages):
    result = learn(graph_task(tmp_path, FORK), method=method, learner=learner)
    assert (result.mean_return, list(result.stages)) == (4, stages)
    assert result.size.conditions <= 1
    assert result.evaluation.task.learning.learner == (learner or "q")
    if method == "q":
        assert result.references["teacher"].mean_return == 4


def test_a_seed_fixes_every_byte_whatever_the_jobs(tmp_path):
    def files(seed, jobs):
        folder = learn(
            DOCKING, 600_000, seed=seed, jobs=jobs, out=tmp_path / f"{seed}{jobs}"
        ).folder
        return [(folder / name).read_bytes() for name in ("behaviour.toml", "behaviour.py")]

    assert files(7, 1) == files(7, 3) != files(8, 1)


def test_a_run_holds_the_score_of_its_own_files(tmp_path):
    result = learn(DOCKING, 300_000, out=tmp_path, seed=3, max_conditions=1)
    saved = json.loads((tmp_path / "result.json").read_text())
    assert saved["conditions"] <= 1 and saved["mean_return"] == result.mean_return
    for size in saved["sizes"]:
        file = tmp_path / "sizes" / f"{size['conditions']}.toml"
        again = gambeta.evaluate(file, DOCKING, seed=3, jobs=1)
        assert again.mean_return == size["mean_return"]
    assert gambeta.load(tmp_path) == result.behaviour
    report = (tmp_path / "report.html").read_text("utf-8")
    for name in ("behaviour.toml", "behaviour.py", "task.toml", "result.json"):
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() in report


def test_a_run_is_replaced_only_by_force(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = graph_task(tmp_path, FORK)
    first = learn(task, out=None).folder
    before = contents(first)
    assert learn(task, out=None).folder != first
    with pytest.raises(gambeta.GambetaError, match="--force"):
        learn(task, out=first)
    assert contents(first) == before

    (first / "notes.txt").write_text("mine")
    learn(task, out=first, force=True, max_conditions=0, settings={"learning.memory": False})
    assert [path.name for path in (first / "sizes").iterdir()] == ["0.toml"]
    assert (first / "notes.txt").read_text() == "mine"


def test_an_interrupted_run_never_replaces_a_finished_one(tmp_path):
    def interrupt(doing, _):
        if doing == "simplifying":
            raise KeyboardInterrupt

    task = graph_task(tmp_path, FORK)
    before = contents(learn(task, out=tmp_path / "run").folder)
    with pytest.raises(gambeta.Interrupted) as stopped:
        learn(task, out=tmp_path / "run", force=True, progress=interrupt)
    assert contents(tmp_path / "run") == before
    assert gambeta.evaluate(stopped.value.folder, episodes=2, jobs=1).mean_return == 4


@pytest.mark.parametrize("method", ["auto", "q", "evolve"])
def test_the_saved_behaviour_goes_round_a_forbidden_region(tmp_path, method):
    task = graph_task(tmp_path, SHORTCUT, '[[rules]]\nnever = "place == 1"')
    score = learn(task, method=method).score
    assert (score.mean_return, score.violations) == (3, 0)


def test_a_blind_agent_learns_to_alternate_by_remembering_its_state(tmp_path):
    task = graph_task(tmp_path, [[[1, 1], [END, 0]], [[END, 0], [0, 1]]], "visible = false")
    result = learn(task, 300_000)
    assert result.mean_return == 10
    assert any(state.transitions for state in result.behaviour.main.states)
    assert learn(task, settings={"learning.memory": False}).mean_return == 1


def test_spaces_keep_their_offsets(tmp_path):
    result = learn(Offset, 2_000, method="q", out=tmp_path)
    assert result.mean_return == result.references["teacher"].mean_return == 1
    assert exported(tmp_path).act(5) == -1
    assert "= -1" in gambeta.show(tmp_path)


@pytest.mark.parametrize("steps", [1, 100])
@pytest.mark.parametrize("method", ["auto", "q", "evolve"])
def test_any_budget_gives_a_scored_behaviour(method, steps):
    assert learn(DOCKING, steps, method=method).score.episodes == 3_000
