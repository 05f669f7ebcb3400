"""Results as lines for a terminal."""

import math
from typing import Any

from gambeta.behaviour.write import summary
from gambeta.cli.console import size_text
from gambeta.learning.evaluate import Evaluation
from gambeta.learning.result import Result
from gambeta.learning.score import Difference, Score
from gambeta.wording import counted, percent


def result_text(result: Result) -> str:
    """The learned machine, its score, and where the run is."""
    lines = [summary(result.behaviour), "", evaluation_text(result.evaluation, result.references)]
    if result.start:
        lines.append(_difference_line("the start", result.start[1]))
    teacher = result.references.get("teacher")
    if teacher and teacher.interval_low > result.score.interval_high:
        lines.append(
            "The teacher does clearly better. Allow more conditions or steps, or derive sensors "
            "that say more directly what matters."
        )
    lines.append(f"\nLearned from {result.steps:,} steps in {result.seconds:.1f} s.")
    if result.folder:
        lines.append(f"Report: {result.folder / 'report.html'}")
        lines.append(f"Code:   {result.folder / 'behaviour.py'}")
    return "\n".join(lines)


def evaluation_text(evaluation: Evaluation, references: dict[str, Score] | None = None) -> str:
    """The score, beside those of each scenario and of whatever it is compared with."""
    size, score = size_text(evaluation.behaviour), evaluation.score
    rows = {"this behaviour": score}
    rows |= {f"  in {name}": part for name, part in evaluation.scenarios.items()}
    rows |= references or {}
    rows |= {"the other": evaluation.against[0]} if evaluation.against else {}
    width = max(map(len, rows))
    digits = _decimals(score.interval_high - score.mean_return)
    episodes = counted(score.episodes, "fresh episode")
    lines = [f"{size}. On {episodes}, with 95% intervals:"]
    lines += [f"  {name:<{width}}  {_score_text(row, digits)}" for name, row in rows.items()]
    task = evaluation.task
    if task.steps_assumed and (cut := int((evaluation.episodes["steps"] == task.steps).sum())):
        lines.append(
            f"The world sets no limit, and {counted(cut, 'episode')} stopped at step "
            f"{task.steps:,}. Choose another with --set world.steps=N."
        )
    if score.violations is not None:
        lines.append(f"Violations: {score.violations_text()}.")
    if evaluation.against:
        lines.append(_difference_line("the other", evaluation.against[1]))
    return "\n".join(lines)


def match_text(figures: dict[str, Any]) -> str:
    """The results of a match, and each side's figures."""
    from gambeta.report.wording import results, statistics

    names = f"{figures['home']['name']} (home) against {figures['away']['name']} (away)"
    lines = [f"{names}. In {counted(figures['games'], 'game')}, with 95% intervals:"]
    lines += [f"  {title:<10}{count:>7}   {share}" for title, count, share in results(figures)]
    if figures["games"] > 1:
        lead, low, high = (figures[f"goal_difference{end}"] for end in ("", "_low", "_high"))
        lines.append(f"  The goal difference is {lead:+.2f} a game ({low:+.2f} to {high:+.2f}).")
    lines.append(f"\n{'In a game, on average':<25}{'home':>8}{'away':>8}")
    lines += [f"  {title:<23}{home:>8}{away:>8}" for title, home, away in statistics(figures)]
    return "\n".join([*lines, f"\nReplay: {figures['page']}"])


def _decimals(margin: float) -> int:
    return min(max(1 - math.floor(math.log10(margin)), 0), 6) if margin > 0 else 2


def _score_text(score: Score, digits: int) -> str:
    margin = score.interval_high - score.mean_return
    text = f"return {score.mean_return:z8.{digits}f}"
    text += f" ± {margin:.{digits}f}" if score.episodes > 1 else ""
    if score.success_rate is not None:
        rate, low, high = (score.success_rate, score.success_low or 0, score.success_high or 1)
        text += f"   success {percent(rate):>6} ({percent(low)} to {percent(high)})"
    return text + (f"   {counted(score.violations, 'violation')}" if score.violations else "")


def _difference_line(other: str, difference: Difference) -> str:
    digits = _decimals(difference.interval_high - difference.mean)
    violations = f", and violations by {difference.violations:+,}" if difference.violations else ""
    return (
        f"Against {other}: {difference.verdict}. "
        f"The return differs by {difference.mean:+.{digits}f} "
        f"({difference.interval_low:+.{digits}f} to {difference.interval_high:+.{digits}f})"
        f"{violations}."
    )
