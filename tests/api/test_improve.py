"""`gambeta.learn`, from a behaviour."""

import re

import pytest
from learning.graph import CAUTIOUS, DOCKING, END, graph_task

import gambeta
from gambeta.behaviour.write import behaviour_text


def improved(start, task=DOCKING, steps=500_000, **options):
    return gambeta.learn(task, start=start, steps=steps, out=False, jobs=1, **options)


def without_numbers(behaviour):
    return re.sub(r"-?\d+(\.\d+)?", "#", behaviour_text(behaviour).split("\n[score]")[0])


def test_a_poor_start_is_improved():
    result = improved(CAUTIOUS)
    gain = result.start[1]
    assert gain.verdict == "better"
    assert gain.mean == pytest.approx(result.mean_return - result.references["start"].mean_return)


@pytest.mark.parametrize("seed", range(3))
def test_too_small_a_budget_leaves_it_no_worse(seed):
    good = CAUTIOUS.replace("speed > 0.1", "speed - 0.5 * gap > 0.2")
    assert improved(good, steps=5_000, seed=seed).start[1].mean >= 0


def test_keeping_the_structure_changes_only_numbers():
    result = improved(CAUTIOUS, keep_structure=True)
    assert result.start[1].verdict == "better"
    assert without_numbers(result.behaviour) == without_numbers(gambeta.load(CAUTIOUS))


@pytest.mark.parametrize("keep_structure", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("> 0.1", "> locked(0.123456)", "speed > locked(0.123456)"),
        ("speed > 0.1", "locked(speed > 0.123456)", "if locked(speed > 0.123456): brake"),
        ("force = 0.5", 'force = "locked(0.54321)"', "force = locked(0.54321)"),
        ("[machine]", 'locked = ["push"]\n[machine]', r"(?m)^push +force = 0\.5$"),
    ],
)
def test_what_is_locked_is_untouched(old, new, kept, keep_structure):
    result = improved(CAUTIOUS.replace(old, new), keep_structure=keep_structure)
    pattern = kept if kept.startswith("(?m)") else re.escape(kept)
    assert re.search(pattern, gambeta.show(result.behaviour))
    assert result.start[1].verdict != "worse"


def test_a_start_that_breaks_a_limit_is_mended_at_the_cost_of_return(tmp_path):
    moves = [[[1, 0], [END, 3]], [[END, 10], [END, 10]]]
    task = graph_task(tmp_path, moves, '[[rules]]\nnever = "place == 1"')
    start = 'machine.states.go = "go"\nactions.go.move = 0\ncontrols.move = {}'
    result = improved(start, task, 50_000)
    assert result.references["start"].violations == 3_000
    assert (result.start[1].mean, result.start[1].verdict) == (-7, "better")
    assert (result.mean_return, result.score.violations) == (3, 0)
