"""Scores, and how sure they are. Every interval and bound is at 95%."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, stdtrit

from gambeta.task.model import Task

_VERDICTS = {1: "better", -1: "worse", 0: "no clear difference"}


@dataclass(frozen=True)
class Score:
    """What a policy achieved. Fields that the task has no rule for are None.

    Attributes:
        interval_low, interval_high: Student's interval for the mean return.
        success_low, success_high: The Clopper–Pearson interval for the success rate.
        violations: The episodes in which any `never` rule held.
        violation_bound: The one-sided Clopper–Pearson bound on the share of such episodes.
    """

    episodes: int
    mean_return: float
    interval_low: float
    interval_high: float
    success_rate: float | None = None
    success_low: float | None = None
    success_high: float | None = None
    violations: int | None = None
    violation_bound: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """The fields that apply. One episode gives no interval for the return."""
        fields = {key: value for key, value in asdict(self).items() if value is not None}
        if self.episodes < 2:
            del fields["interval_low"], fields["interval_high"]
        return fields

    def violations_text(self) -> str:
        """Such as "0 in 3,000: below 0.1% at 95%"."""
        assert self.violation_bound is not None
        percent = 100 * self.violation_bound
        digit = 10.0 ** (np.floor(np.log10(percent)) - 1)
        bound = np.ceil(percent / digit - 1e-9) * digit
        return f"{self.violations:,} in {self.episodes:,}: below {bound:.3g}% at 95%"


@dataclass(frozen=True)
class Difference:
    """How much more one policy returned than another, on the same episodes.

    Attributes:
        verdict: "better", "worse" or "no clear difference". Violations decide it if only one
            policy has any, or if one clearly has more. Otherwise the return does.
        success_rate, violations: How much higher these were, if the task has rules for them.
    """

    mean: float
    interval_low: float
    interval_high: float
    verdict: str
    success_rate: float | None = None
    violations: int | None = None

    def as_dict(self) -> dict[str, Any]:
        """The fields that apply."""
        return {key: value for key, value in asdict(self).items() if value is not None}


def score_of(task: Task, episodes: np.ndarray) -> Score:
    """The score of episodes of type `rollout.EPISODE`."""
    count = len(episodes)
    rates: dict[str, Any] = {}
    if task.has_success:
        successes = int((episodes["outcome"] > 0).sum())
        rates["success_rate"] = successes / count
        rates["success_low"], rates["success_high"] = rate_interval(successes, count)
    if task.has_limits:
        rates["violations"] = int(episodes["violated"].sum())
        rates["violation_bound"] = _highest_rate(rates["violations"], count, 0.95)
    return Score(count, *mean_with_interval(episodes["total"]), **rates)


def difference_of(task: Task, episodes: np.ndarray, others: np.ndarray) -> Difference:
    """The paired difference between two policies' episodes on the same seeds."""
    gained = float((episodes["outcome"] > 0).mean() - (others["outcome"] > 0).mean())
    mean, low, high = mean_with_interval(episodes["total"] - others["total"])
    spared = others["violated"] - episodes["violated"]
    lead = _clear_sign(*mean_with_interval(spared)[1:])
    if episodes["violated"].any() != others["violated"].any():
        lead = int(np.sign(spared.sum()))
    return Difference(
        mean,
        low,
        high,
        _VERDICTS[lead or _clear_sign(low, high)],
        gained if task.has_success else None,
        -int(spared.sum()) if task.has_limits else None,
    )


def _clear_sign(low: float, high: float) -> int:
    return (low > 0) - (high < 0)


def mean_with_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean, and the ends of Student's interval."""
    mean, count = float(values.mean()), len(values)
    if count < 2:
        return mean, mean, mean
    margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count))
    return mean, mean - margin, mean + margin


def rate_interval(seen: int, count: int) -> tuple[float, float]:
    """The Clopper–Pearson interval for a share."""
    return 1 - _highest_rate(count - seen, count, 0.975), _highest_rate(seen, count, 0.975)


def _highest_rate(seen: int, count: int, confidence: float) -> float:
    return 1.0 if seen == count else float(betaincinv(seen + 1, count - seen, confidence))
