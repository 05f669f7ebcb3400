"""Numbers and outcomes, as a page words them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gambeta.task.model import Task
from gambeta.wording import percent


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


def results(match: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """A match's wins, draws and losses: a title, the count, and the share with its interval."""
    rows = []
    for title, key, one in (
        ("Home wins", "wins", "win"),
        ("Draws", "draws", "draw"),
        ("Away wins", "losses", "loss"),
    ):
        rate, low, high = (percent(match[f"{one}_{part}"]) for part in ("rate", "low", "high"))
        rows.append((title, f"{match[key]:,}", f"{rate} ({low} to {high})"))
    return rows


def statistics(match: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """What an average game of a match holds: a title, and the figure for each side."""
    home, away = (
        {
            "Goals": f"{side['goals']:.2f}",
            "Possession": percent(side["possession"]),
            "Passes": f"{side['passes']:.2f}",
            **{f"Removed for {kind}": f"{n:.2f}" for kind, n in side["penalties"].items()},
        }
        for side in (match["home"], match["away"])
    )
    return [(title, home[title], away[title]) for title in home]
