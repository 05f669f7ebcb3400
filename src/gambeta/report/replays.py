"""Choosing a few episodes, and keeping as much of each as a page can hold."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.behaviour.size import derived_read, expressions_run, sensors_read
from gambeta.errors import GambetaError
from gambeta.learning.evaluate import Evaluation
from gambeta.learning.recording import Recorder, Recording
from gambeta.report.pictures import Film, Script, films
from gambeta.report.players import Pitch, Player, deciding, parts_of, pitch_in, players_in
from gambeta.task.model import Task

MAX_REPLAYS = 8
MAX_TICKS = 2_000
"""Of a longer episode, a replay keeps the start, the end and the ticks around a first violation.

Each player who learns has its own readings, so with more than two there are fewer.
"""
MAX_GAME_TICKS = 12_500
"""A game is kept from start to end, without readings. A longer one loses ticks evenly."""
MAX_SENSORS = 20
"""Those that the behaviour reads come first."""
MAX_CONTROLS = 10


class View(NamedTuple):
    """What one player sensed and decided.

    Attributes:
        part: Which of `players.parts_of` the behaviour it ran.
        states, holds: As in `Recording`, for that part's machines, and only where they decided.
    """

    part: str
    sensors: dict[str, np.ndarray]
    controls: dict[str, np.ndarray]
    states: dict[str, np.ndarray]
    holds: dict[str, list[np.ndarray]]


@dataclass(frozen=True)
class Replay:
    """One episode. Every column has a row for each of `ticks`; the last is the episode's end.

    Attributes:
        episode: Of type `rollout.EPISODE`.
        views: Of the first `players`: those that the behaviour played.
        violating: Whether a `never` rule held in the step that led to the row.
        decisive: The rules that ended the episode or were violated in it.
        every: The ticks from one row to the next, where none are left out.
    """

    seed: int
    episode: np.void
    ticks: np.ndarray
    players: list[Player]
    views: list[View]
    total: np.ndarray
    violating: np.ndarray
    decisive: list[str]
    pitch: Pitch | None = None
    film: Film | None = None
    every: int = 1


def choose_replays(evaluation: Evaluation) -> list[int]:
    """The seeds of a few good and failed episodes, the most telling first."""
    return list(roles(evaluation))


def roles(evaluation: Evaluation) -> dict[int, str]:
    """Why each chosen episode is worth watching, by its seed."""
    order = evaluation.worst_first()
    ranked = evaluation.episodes[order]
    violated = ranked["violated"] > 0
    failed = order[~violated & (ranked["outcome"] < int(evaluation.task.has_success))]
    succeeded = order[~violated & (ranked["outcome"] > 0)]
    rare = succeeded if 2 * len(succeeded) < len(order) else succeeded[:0]
    # The worst is a violation, if there was any.
    wanted = [("typical", order), ("worst", order[:1]), ("best", order[-1:])]
    wanted += [("another", failed), ("another", rare)]
    chosen: dict[int, str] = {}
    for role, indices in wanted:
        if len(indices):
            chosen.setdefault(int(evaluation.seeds[indices[len(indices) // 2]]), role)
    return chosen


def make_replays(
    recorder: Recorder, seeds: Iterable[int], *, pictures: bool = True, seconds: float = 0.7
) -> list[Replay]:
    """Record these episodes. The recorder's arena must not have been stopped.

    Args:
        pictures: Whether a Gymnasium world draws its own frames.
        seconds: About how long that may take. Earlier seeds are served first.
    """
    listed = [int(seed) for seed in seeds]
    if len(listed) > MAX_REPLAYS:
        raise GambetaError(f"{len(listed)} episodes were asked for; a page holds {MAX_REPLAYS}.")
    task, most = recorder.task, 2 * MAX_TICKS // max(2, len(recorder.learners))
    replays, scripts = [], {}
    # One at a time, since a whole recording can be a thousand times the size of what is kept.
    for index, seed in enumerate(listed):
        began = time.perf_counter()
        recording, *others = _recorded(recorder, seed)
        world = task.scenarios[int(recording.episodes["scenario"][0])].world
        if pictures and world.scene.get("draws") and len(recording.total) <= MAX_TICKS:
            applied = np.column_stack(list(recording.applied.values()))[1:]
            scripts[index] = Script(world, seed, applied, time.perf_counter() - began)
        ticks = _ticks_kept(_violating(task, recording), most)
        replays.append(_kept(recorder, [recording, *others], ticks))
    drawn = films(recorder.arena.workers, list(scripts.values()), seconds)
    for index, film in zip(scripts, drawn, strict=False):
        replays[index] = replace(replays[index], film=film)
    return replays


def whole_game(recorder: Recorder, seed: int) -> Replay:
    """Record one long episode, for a page of its own."""
    recordings = _recorded(recorder, seed)
    end = len(recordings[0].total) - 1
    every = math.ceil(end / MAX_GAME_TICKS)
    replay = _kept(recorder, recordings, np.append(np.arange(0, end, every), end))
    views = [view._replace(sensors={}, controls={}) for view in replay.views]
    return replace(replay, views=views, every=every)


def sensors_by_relevance(behaviour: Behaviour) -> dict[str, bool]:
    """Whether the behaviour reads each of its sensors, with those that it does first."""
    read = [*sensors_read(behaviour), *derived_read(behaviour.derived, expressions_run(behaviour))]
    return dict.fromkeys([*read, *behaviour.quantities], False) | dict.fromkeys(read, True)


def _recorded(recorder: Recorder, seed: int) -> list[Recording]:
    """An episode as each of its players met it, the learners first."""
    recordings = recorder.record_seats(np.array([seed], np.int64), recorder.seats)
    return [recording for recording in recordings if recording.present[0]]


def _kept(recorder: Recorder, recordings: Sequence[Recording], ticks: np.ndarray) -> Replay:
    task, first = recorder.task, recordings[0]
    world = task.scenarios[int(first.episodes["scenario"][0])].world
    parts = parts_of(task, recorder.behaviour)
    return Replay(
        seed=int(first.seeds[0]),
        episode=first.episodes[0],
        ticks=ticks,
        players=players_in(world, recordings, ticks),
        views=[_view(parts, own, ticks) for own in recordings[: len(recorder.learners)]],
        total=first.total[ticks],
        violating=_violating(task, first)[ticks],
        decisive=[r.name for r in task.rules if (r.ends or r.never) and first.fired[r.name][-1]],
        pitch=pitch_in(world, first, ticks),
    )


def _view(parts: dict[str, Behaviour], recording: Recording, ticks: np.ndarray) -> View:
    role = "" if "" in parts else recording.seat.role.name
    part, decided = parts[role], deciding(recording, ticks)
    recorded = {name: name for name in part.machines} | {MAIN: role or MAIN}
    states = {n: np.where(decided, recording.states[m][ticks], -1) for n, m in recorded.items()}
    sensors = list(sensors_by_relevance(part))[:MAX_SENSORS]
    driven = {name for action in part.actions.values() for name, _ in action.controls}
    controls = [name for name in recording.controls if name in driven][:MAX_CONTROLS]
    return View(
        role,
        {name: recording.sensors[name][ticks] for name in sensors},
        {name: np.where(decided, recording.controls[name][ticks], np.nan) for name in controls},
        states,
        {
            name: [column[ticks] & (states[name] >= 0) for column in recording.holds[machine]]
            for name, machine in recorded.items()
        },
    )


def _violating(task: Task, recording: Recording) -> np.ndarray:
    breaches = sum((recording.fired[r.name] for r in task.rules if r.never), 0 * recording.total)
    return np.diff(breaches, prepend=0) > 0


def _ticks_kept(violating: np.ndarray, most: int) -> np.ndarray:
    count = len(violating)
    if count <= most:
        return np.arange(count)
    centres = [0, count, *np.flatnonzero(violating)[:1]]
    span = max(most // len(centres), 1)
    starts = np.clip(np.array(centres) - span // 2, 0, count - span)
    return np.unique(starts[:, None] + np.arange(span))
