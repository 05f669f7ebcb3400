"""CSV files of episodes and ticks."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gambeta.behaviour.model import MAIN
from gambeta.errors import GambetaError
from gambeta.files import write_text
from gambeta.learning.evaluate import Evaluation
from gambeta.learning.recording import Recorder

MAX_TRACE_CELLS = 30_000_000
_OUTCOMES = {1: "success", -1: "failure", 0: ""}


def check_destinations(*files: str | Path | None) -> None:
    """Refuse, before any work is done, to write rows over a task, a run or each other."""
    paths = [Path(file) for file in files if file is not None]
    for path in paths:
        if os.path.isdir(path) or path.suffix.lower() in (".toml", ".py", ".json", ".html"):
            raise GambetaError(f"{path}: a table is a CSV file. End its name with .csv.")
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise GambetaError(f"{paths[0]}: the table and the trace each need a file of their own.")


def write_episodes(path: Path, evaluation: Evaluation) -> None:
    """One row per episode, with the seed that replays it."""
    scenarios = [_as_text(scenario.name) for scenario in evaluation.task.scenarios]
    rows = (
        (seed, scenarios[int(scenario)], total, _OUTCOMES[int(outcome)], int(violated), int(steps))
        for seed, (total, outcome, violated, steps, scenario) in zip(
            evaluation.seeds.tolist(), evaluation.episodes.tolist(), strict=True
        )
    )
    _write(path, ("episode", "scenario", "return", "outcome", "violation", "steps"), rows)


def write_trace(path: Path, recorder: Recorder, evaluation: Evaluation) -> None:
    """One row per decision. Numbers keep every digit, so a port can be checked exactly."""
    behaviour = recorder.behaviour
    inputs = [sensor.name for sensor in behaviour.sensors]
    controls = [control.name for control in behaviour.controls]
    is_team = recorder.task.world.agents > 1
    header = ["episode", *["player"] * is_team, "tick", *inputs]
    header += [*(["mask"] * behaviour.masked), "state", *controls]
    header = [n if n not in header[:i] else f"{n}_2" for i, n in enumerate(header)]
    if evaluation.episodes["steps"].sum() * len(recorder.learners) * len(header) > MAX_TRACE_CELLS:
        raise GambetaError(
            f"{path}: the trace would pass {MAX_TRACE_CELLS:,} cells. Ask for fewer --episodes."
        )

    def rows() -> Iterator[Iterable[Any]]:
        for recording in chain.from_iterable(recorder.batches(evaluation.seeds)):
            machine = recording.seat.role.name if behaviour.roles else MAIN
            states = np.array(
                [_as_text(s.name) for s in behaviour.machines[machine].states], object
            )
            steps = recording.episodes["steps"].astype(int)
            masks = np.array([*recording.choices.values()], int).T.astype(str)
            columns = [
                *(recording.sensors[name] for name in inputs),
                *([np.array([" ".join(row) for row in masks])] if behaviour.masked else []),
                states[recording.states[machine]],
                *(recording.controls[name] for name in controls),
            ]
            decided = [column[recording.decisions].tolist() for column in columns]
            ticks = np.concatenate([np.arange(count) for count in steps]).tolist()
            player = [[_as_text(recording.seat.player)] * len(ticks)] * is_team
            seeds = np.repeat(recording.seeds, steps).tolist()
            yield from zip(seeds, *player, ticks, *decided, strict=True)

    _write(path, header, rows())


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _write(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    write_text(path, text.getvalue())
