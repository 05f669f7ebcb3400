"""Scoring and watching a behaviour."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gambeta.api.files import BehaviourLike, load
from gambeta.api.tables import check_destinations, write_episodes, write_trace
from gambeta.api.tasks import Settings, check_whole, is_in_python, task_from
from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.size import size_of
from gambeta.errors import GambetaError
from gambeta.files import write_text
from gambeta.learning.arena import LEARNING_SEEDS, MAX_SEED, Arena, scoring_seeds
from gambeta.learning.evaluate import Evaluation, episodes_of, evaluate_on
from gambeta.learning.horizon import ready_to_score
from gambeta.learning.recording import Recorder
from gambeta.learning.score import difference_of, score_of
from gambeta.task.source import SCRIPTED, assignment, builtin_names

MAX_EPISODES = 1_000_000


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
    check_destinations(table, trace)
    loaded, other = load(behaviour), None if against is None else load(against)
    setting = task_from(_own_task(behaviour) if task is None else task, settings, environment)
    if episodes is not None:
        # One episode can show no difference to be more than chance.
        check_whole("episodes", episodes, 1 if other is None else 2, MAX_EPISODES)
    with Arena(setting, jobs) as arena:
        setting, count = ready_to_score(arena, setting, loaded)
        seeds = scoring_seeds(seed, episodes or count)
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
    check_page(out)
    loaded = load(behaviour)
    setting = task_from(_own_task(behaviour) if task is None else task, settings, environment)
    with Arena(setting, jobs) as arena:
        setting, count = ready_to_score(arena, setting, loaded)
        recorder, seeds = Recorder(arena, setting, loaded), scoring_seeds(seed, count)
        evaluation = evaluate_on(recorder, seeds if episode is None else np.array([episode]))
        replays = make_replays(recorder, choose_replays(evaluation), seconds=3)
    command = f"{_watch_command(behaviour, task, settings)} --episode ", ""
    if is_in_python("" if task is None else task, environment):
        command = "gambeta.watch(..., episode=", ")"
    write_text(Path(out), watch_page(evaluation, replays, command=command))
    return Path(out)


def check_page(out: str | Path) -> None:
    """Refuse to write a page over a file of another kind."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise GambetaError(f"{out}: a replay is a web page. End its name with .html.")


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
        summary["difference"] = difference.as_dict()
    return summary


def _watch_command(behaviour: BehaviourLike, task: Any, settings: Settings) -> str:
    """The command that the page offers, for replaying other episodes."""

    def named(given: Any, placeholder: str) -> str:
        return str(given) if isinstance(given, str | Path) else placeholder

    words = ["gambeta", "watch", named(behaviour, "BEHAVIOUR")]
    if task is not None:
        words += ["--task", named(task, "TASK")]
    for key, value in (settings or {}).items():
        words += ["--set", assignment(key, value)]
    return shlex.join(words)


def _own_task(behaviour: BehaviourLike) -> str | Path:
    if not isinstance(behaviour, Behaviour):
        path = Path(behaviour if os.path.exists(behaviour) else str(behaviour).rsplit("#", 1)[0])
        name = str(path).removeprefix(SCRIPTED)
        if name != str(path) and name in builtin_names():
            return name
        for folder in (path, path.parent, *([path.parent.parent] * (path.parent.name == "sizes"))):
            if (folder / "task.toml").is_file() and (folder / "result.json").is_file():
                return folder
    raise GambetaError("this behaviour has no task of its own, so say which, with --task.")
