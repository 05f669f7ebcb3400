"""Choosing a few episodes, and keeping as much of each as a page can hold."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.size import derived_read, expressions_run, sensors_read
from gambeta.errors import GambetaError
from gambeta.learning.evaluate import Evaluation
from gambeta.learning.recording import Recorder, Recording
from gambeta.report.pictures import Film, Script, films
from gambeta.task.model import Task

MAX_REPLAYS = 8
MAX_TICKS = 2_000
"""Of a longer episode, a replay keeps the start, the end and the ticks around a first violation."""
MAX_SENSORS = 20
"""Those that the behaviour reads come first."""
MAX_CONTROLS = 10

_POSE = ("robot_x", "robot_y", "robot_heading", "robot_pan", "dive_extent", "ball_x", "ball_y")


class Pitch(NamedTuple):
    """Where things were on a soccer field. `moving` has a value per kept tick."""

    moving: dict[str, np.ndarray]
    target: tuple[float, float]
    obstacles: list[tuple[float, float]]


@dataclass(frozen=True)
class Replay:
    """One episode. Every column has a row for each of `ticks`; the last is the episode's end.

    Attributes:
        episode: Of type `rollout.EPISODE`.
        states, holds: As in `Recording`, but only where a running machine made a decision.
        violating: Whether a `never` rule held in the step that led to the row.
        decisive: The rules that ended the episode or were violated in it.
    """

    seed: int
    episode: np.void
    ticks: np.ndarray
    sensors: dict[str, np.ndarray]
    controls: dict[str, np.ndarray]
    states: dict[str, np.ndarray]
    holds: dict[str, list[np.ndarray]]
    total: np.ndarray
    violating: np.ndarray
    decisive: list[str]
    pitch: Pitch | None = None
    film: Film | None = None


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
    task = recorder.task
    replays, scripts = [], {}
    # One at a time, since a whole recording can be a thousand times the size of what is kept.
    for index, seed in enumerate(listed):
        began = time.perf_counter()
        recording = recorder.record(np.array([seed], np.int64))
        world = task.scenarios[int(recording.episodes["scenario"][0])].world
        if pictures and world.scene.get("draws") and len(recording.total) <= MAX_TICKS:
            applied = np.column_stack(list(recording.applied.values()))[1:]
            scripts[index] = Script(world, seed, applied, time.perf_counter() - began)
        replays.append(_kept(task, recorder.behaviour, recording))
    drawn = films(recorder.arena.workers, list(scripts.values()), seconds)
    for index, film in zip(scripts, drawn, strict=False):
        replays[index] = replace(replays[index], film=film)
    return replays


def sensors_by_relevance(behaviour: Behaviour) -> dict[str, bool]:
    """Whether the behaviour reads each of its sensors, with those that it does first."""
    read = [*sensors_read(behaviour), *derived_read(behaviour.derived, expressions_run(behaviour))]
    return dict.fromkeys([*read, *behaviour.quantities], False) | dict.fromkeys(read, True)


def _kept(task: Task, behaviour: Behaviour, recording: Recording) -> Replay:
    breaches = sum((recording.fired[r.name] for r in task.rules if r.never), 0 * recording.total)
    violating = np.diff(breaches, prepend=0) > 0
    ticks = _ticks_kept(violating)
    deciding = recording.decisions[ticks]
    states = {name: np.where(deciding, c[ticks], -1) for name, c in recording.states.items()}
    sensors = list(sensors_by_relevance(behaviour))[:MAX_SENSORS]
    driven = {name for action in behaviour.actions.values() for name, _ in action.controls}
    controls = [name for name in recording.controls if name in driven][:MAX_CONTROLS]
    return Replay(
        seed=int(recording.seeds[0]),
        episode=recording.episodes[0],
        ticks=ticks,
        sensors={name: recording.sensors[name][ticks] for name in sensors},
        controls={n: np.where(deciding, recording.controls[n][ticks], np.nan) for n in controls},
        states=states,
        holds={
            name: [column[ticks] & (states[name] >= 0) for column in columns]
            for name, columns in recording.holds.items()
        },
        total=recording.total[ticks],
        violating=violating[ticks],
        decisive=[
            r.name for r in task.rules if (r.ends or r.never) and recording.fired[r.name][-1]
        ],
        pitch=_pitch(task, recording, ticks) if task.world.scene.get("kind") == "soccer" else None,
    )


def _ticks_kept(violating: np.ndarray) -> np.ndarray:
    count = len(violating)
    if count <= MAX_TICKS:
        return np.arange(count)
    centres = [0, count, *np.flatnonzero(violating)[:1]]
    span = MAX_TICKS // len(centres)
    starts = np.clip(np.array(centres) - span // 2, 0, count - span)
    return np.unique(starts[:, None] + np.arange(span))


def _pitch(task: Task, recording: Recording, ticks: np.ndarray) -> Pitch:
    facts, sensors = recording.facts, recording.sensors
    moving = {name: facts[name][ticks] for name in _POSE}
    if "ball_seen" in sensors:
        moving["ball_seen"] = sensors["ball_seen"][ticks]
    elif "time_since_ball" in sensors:
        moving["ball_seen"] = sensors["time_since_ball"][ticks] == 0

    def place(thing: str) -> tuple[float, float]:
        return float(facts[f"{thing}_x"][0]), float(facts[f"{thing}_y"][0])

    obstacles = range(1, task.world.scene["obstacles"] + 1)
    return Pitch(moving, place("target"), [place(f"obstacle_{n}") for n in obstacles])
