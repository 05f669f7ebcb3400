"""Scores, against SciPy's own tests and closed forms."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learning.graph import written
from scipy import stats
from task.line import WORLD

import gambeta
from gambeta.learning.rollout import EPISODE
from gambeta.learning.score import difference_of, score_of

TASK = SimpleNamespace(has_success=True, has_limits=True)


def episodes(totals, marked=0):
    played = np.zeros(len(totals), EPISODE)
    played["total"] = totals
    played["outcome"][:marked] = played["violated"][:marked] = 1
    return played


def test_the_mean_has_students_interval():
    score = score_of(TASK, episodes([1, 2, 3, 4, 5]))
    margin = 2.776445 * np.sqrt(2.5 / 5)
    assert (score.interval_low, score.interval_high) == pytest.approx((3 - margin, 3 + margin))
    assert "interval_low" not in score_of(TASK, episodes([1])).as_dict()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 3_000), st.floats(0, 1))
def test_rates_have_exact_binomial_bounds(count, share):
    marked = round(count * share)
    score = score_of(TASK, episodes(np.zeros(count), marked))
    both = stats.binomtest(marked, count).proportion_ci()
    upper = stats.binomtest(marked, count, alternative="less").proportion_ci().high
    assert (score.success_low, score.success_high) == pytest.approx(tuple(both), abs=1e-9)
    assert score.violation_bound == pytest.approx(upper, abs=1e-9)
    written_bound = score.violations_text().split("below ")[1].split("%")[0]
    assert float(written_bound) >= 100 * upper - 1e-7


def test_no_violation_in_3000_is_below_a_thousandth():
    score = score_of(TASK, episodes(np.zeros(3_000)))
    assert score.violation_bound == pytest.approx(1 - 0.05 ** (1 / 3_000))
    assert score.violations_text() == "0 in 3,000: below 0.1% at 95%"


@pytest.mark.parametrize(
    ("gain", "verdict"), [(0.1, "better"), (-0.1, "worse"), (0, "no clear difference")]
)
def test_a_difference_is_paired(gain, verdict):
    random = np.random.default_rng(0)
    others = random.normal(0, 50, 200)
    ours = others + random.normal(gain, 0.2, 200)
    played = episodes(ours, 30), episodes(others, 10)
    played[0]["violated"] = played[1]["violated"] = 0
    difference = difference_of(TASK, *played)
    expected = stats.ttest_rel(ours, others).confidence_interval()
    assert (difference.interval_low, difference.interval_high) == pytest.approx(tuple(expected))
    assert (difference.verdict, difference.success_rate) == (verdict, pytest.approx(0.1))


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"), [(0, 1, "better"), (10, 40, "better"), (40, 41, "worse")]
)
def test_fewer_violations_outrank_a_lower_return_unless_by_chance(ours, theirs, verdict):
    difference = difference_of(TASK, episodes(np.zeros(100), ours), episodes(np.ones(100), theirs))
    assert (difference.verdict, difference.violations) == (verdict, ours - theirs)


def test_usage_counts_what_ran_and_what_never_did(tmp_path):
    task = written(tmp_path / "line.toml", WORLD + '[[rules]]\nname = "far"\nreward = "x"')
    behaviour = """
        machine.states.go = "dash"
        machine.transitions = "if position < -1: go\\nif position < 1: go"
        actions.dash = { speed = 2, when = "position < 3" }
        actions.jog = { speed = 1, when = "position < 5" }
        actions.stand = {}
        sensors.position = {}
        controls.speed = {}
    """
    # It decides at 0, 2, 4, 5 and 5.
    usage = gambeta.evaluate(behaviour, task, episodes=3, jobs=1).usage
    assert usage.actions == {"dash": 6, "jog": 3, "stand": 6}
    assert usage.states == {("main", "go"): 15}
    assert usage.rewards == {"far": 3 * (2 + 4 + 5 + 5 + 5)}
    assert usage.never_taken == [("main", 0)]
    assert usage.ranges == {"position": (0, 5)}
