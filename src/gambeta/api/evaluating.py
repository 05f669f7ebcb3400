"""Scoring and watching a behaviour."""

import re
import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from gambeta.api.files import BehaviourLike, load
from gambeta.api.tables import write_episodes, write_trace
from gambeta.api.tasks import Settings, check_whole, task_from
from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.size import Size, size_of
from gambeta.errors import GambetaError, unknown
from gambeta.files import write_text
from gambeta.learning.arena import LEARNING_SEEDS, MAX_SEED, Arena, scoring_seeds
from gambeta.learning.evaluate import Evaluation, default_episodes, episodes_of, evaluate_on
from gambeta.learning.menu import with_step_limit
from gambeta.learning.recording import Recorder
from gambeta.learning.score import difference_of, score_of
from gambeta.task.source import SCRIPTED

MAX_EPISODES = 1_000_000
_REQUIREMENT = re.compile(r"\s*(?:(\w+)\s*(>=|<=|>|<|=)\s*)?([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(%?)\s*")


def evaluate(
    behaviour: BehaviourLike,
    task: Any = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    against: BehaviourLike | None = None,
    table: str | Path | None = None,
    trace: str | Path | None = None,
    environment: Any = None,
    settings: Settings = None,
    jobs: int | None = None,
) -> Evaluation:
    """Score a behaviour on episodes that no learner meets.

    Args:
        task: As for `learn`. A run's behaviour, or `scripted:TASK`, has its own by default.
        seed: Picks the set of episodes.
        against: Another behaviour, for a paired difference on the same episodes.
        table: A CSV file to write, with one row per episode.
        trace: A CSV file to write, with the sensors, state and controls of every tick.
    """
    check_whole("seed", seed, 0, MAX_SEED)
    loaded, other = load(behaviour), None if against is None else load(against)
    setting = task_from(_own_task(behaviour) if task is None else task, settings, environment)
    count = episodes if episodes is not None else default_episodes(setting)
    check_whole("episodes", count, 1, MAX_EPISODES)
    seeds = scoring_seeds(seed, count)
    with Arena(setting, jobs) as arena:
        setting = with_step_limit(arena, setting)
        recorder = Recorder(arena, setting, loaded)
        evaluation = evaluate_on(recorder, seeds)
        if other is not None:
            others = episodes_of(arena, setting, other, seeds)
            difference = difference_of(setting, evaluation.episodes, others)
            evaluation = replace(evaluation, against=(score_of(setting, others), difference))
        if trace is not None:
            write_trace(Path(trace), recorder, evaluation)
    if table is not None:
        write_episodes(Path(table), evaluation)
    return evaluation


def watch(
    behaviour: BehaviourLike,
    task: Any = None,
    *,
    episode: int | None = None,
    seed: int = 0,
    out: str | Path = "replay.html",
    environment: Any = None,
    settings: Settings = None,
    jobs: int | None = None,
) -> Path:
    """Write a page that replays good and failed episodes, or the one whose seed is `episode`."""
    from gambeta.report import watch_page
    from gambeta.report.replays import choose_replays, make_replays

    check_whole("seed", seed, 0, MAX_SEED)
    check_whole("episode", episode or 0, 0, 2 * LEARNING_SEEDS - 1)
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise GambetaError(f"{out}: a replay is a web page. End its name with .html.")
    loaded = load(behaviour)
    setting = task_from(_own_task(behaviour) if task is None else task, settings, environment)
    with Arena(setting, jobs) as arena:
        recorder = Recorder(arena, with_step_limit(arena, setting), loaded)
        seeds = (
            scoring_seeds(seed, default_episodes(setting))
            if episode is None
            else np.array([episode])
        )
        evaluation = evaluate_on(recorder, seeds)
        replays = make_replays(recorder, choose_replays(evaluation), seconds=3)
    words = [
        "gambeta",
        "watch",
        str(behaviour) if isinstance(behaviour, str | Path) else "BEHAVIOUR",
    ]
    words += (
        [] if task is None else ["--task", str(task) if isinstance(task, str | Path) else "TASK"]
    )
    words += [
        word for key, value in (settings or {}).items() for word in ("--set", f"{key}={value}")
    ]
    write_text(Path(out), watch_page(evaluation, replays, command=shlex.join(words)))
    return Path(out)


def summary_of(evaluation: Evaluation) -> dict[str, Any]:
    """An evaluation's figures, as JSON data."""
    summary = {
        "task": evaluation.task.name,
        **evaluation.score.as_dict(),
        **size_of(evaluation.behaviour)._asdict(),
        "steps": int(evaluation.episodes["steps"].sum()),
        "scenarios": {name: score.as_dict() for name, score in evaluation.scenarios.items()},
    }
    if evaluation.against:
        score, difference = evaluation.against
        summary["against"] = score.as_dict()
        summary["difference"] = {**asdict(difference), "verdict": difference.verdict}
    return summary


def unmet(evaluation: Evaluation, requirements: list[str]) -> list[str]:
    """What is wrong, for each requirement that is not met.

    One is a least mean return, or a test such as `success_rate>=0.95`. Unless one allows some
    violations, any is a failure.
    """
    figures = {k: v for k, v in summary_of(evaluation).items() if isinstance(v, int | float)}
    if "violations" in figures and not any("violation" in text for text in requirements):
        requirements = [*requirements, "violations<=0"]
    failures = []
    for text in requirements:
        try:
            key, op, digits, percent = _REQUIREMENT.fullmatch(text).groups()  # type: ignore[union-attr]
            bound = float(digits) / (100 if percent else 1)
        except (AttributeError, ValueError):
            raise GambetaError(
                f"--require {text}: write a return, or 'success_rate>=0.95'."
            ) from None
        key, op = key or ("success_rate" if percent else "mean_return"), op or ">="
        if key not in figures:
            raise GambetaError(f"--require {text}: {unknown('figure', key, figures)}")
        op = (
            op
            if op != "="
            else "<="
            if key.startswith("violation") or key in Size._fields
            else ">="
        )
        found = figures[key]
        if not {">=": found >= bound, "<=": found <= bound, ">": found > bound, "<": found < bound}[
            op
        ]:
            failures.append(f"{key} is {found:.6g}, and must be {op} {bound:g}")
    return failures


def _own_task(behaviour: BehaviourLike) -> str | Path:
    if not isinstance(behaviour, Behaviour):
        if str(behaviour).startswith(SCRIPTED):
            return str(behaviour).removeprefix(SCRIPTED)
        path = Path(behaviour)
        for folder in (path, path.parent, *([path.parent.parent] * (path.parent.name == "sizes"))):
            if (folder / "task.toml").is_file() and (folder / "result.json").is_file():
                return folder
    raise GambetaError("this behaviour is not in a run's folder, so say which task, with --task.")
