"""Numbers and outcomes, as a page words them."""

import math

import numpy as np

from gambeta.task.model import Task


def figure(value: float, digits: int = 4) -> str:
    """A number to a few significant digits, with a real minus sign."""
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return (f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}").replace("-", "−")


def estimate(mean: float, low: float, high: float) -> tuple[str, str]:
    """A mean and its interval, with the digits that the interval's width warrants."""
    if not 1e-6 < high - low < 1e12:
        return figure(mean, 6), f"{figure(low, 6)} to {figure(high, 6)}"
    decimals = max(0, 1 - math.floor(math.log10(high - low)))
    middle, first, last = (f"{v:z,.{decimals}f}".replace("-", "−") for v in (mean, low, high))
    return middle, f"{first} to {last}"


def outcome(task: Task, episode: np.void) -> tuple[str, str]:
    """How an episode of type `rollout.EPISODE` ended, and whether that is "good" or "bad"."""
    if episode["violated"]:
        return "violation", "bad"
    if episode["outcome"]:
        return ("success", "good") if episode["outcome"] > 0 else ("failure", "bad")
    timed_out = episode["steps"] == task.steps
    if task.has_success:
        return "out of time" if timed_out else "no success", "bad"
    return "full length" if timed_out else "ended", ""
