"""The data from which the page's script plays episodes."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.behaviour.size import derived_read, sensors_read
from gambeta.language.tree import names
from gambeta.quantity import Quantity
from gambeta.report.listing import mark
from gambeta.report.pictures import ticks_per_second
from gambeta.report.players import Player, parts_of
from gambeta.report.replays import Replay, View
from gambeta.task.model import Task

_TARGET = {"target_distance", "target_angle", "target_x", "target_y", "ball_to_target"}


def playback(task: Task, behaviour: Behaviour, replays: Sequence[Replay]) -> dict[str, Any]:
    """JSON data. A column is "b" and int8, or "f" and little-endian float32, in Base64."""
    quantities, controls = behaviour.quantities, {c.name: c for c in behaviour.controls}
    labels = {
        view.part: [
            *(_labels(quantities[name]) for name in view.sensors),
            *(_labels(controls[name]) for name in view.controls),
        ]
        for view in replays[0].views
    }
    return {
        "tick": task.world.tick,
        "rate": ticks_per_second(task.world),
        "labels": labels,
        "episodes": [_episode(task, behaviour, replay) for replay in replays],
    }


def _labels(quantity: Quantity) -> dict[int, str] | None:
    if quantity.type == "boolean":
        return {0: "false", 1: "true"}
    return dict(enumerate(quantity.values, int(quantity.bounds[0]))) if quantity.values else None


def _episode(task: Task, behaviour: Behaviour, replay: Replay) -> dict[str, Any]:
    parts = parts_of(task, behaviour)
    data = {
        "ticks": _column(replay.ticks),
        "every": replay.every,
        "total": _column(replay.total),
        "violating": _bits(replay.violating),
        "players": [*map(_player, replay.players)],
        "views": [_view(parts[view.part], view) for view in replay.views],
    }
    if pitch := replay.pitch:
        return data | {
            "pitch": {
                **task.scenarios[int(replay.episode["scenario"])].world.scene,
                "ball": {axis: _column(column) for axis, column in pitch.ball.items()},
                "goals": {key: _column(column) for key, column in pitch.goals.items()},
                "obstacles": pitch.obstacles,
                "target": pitch.target if _uses_target(task, behaviour) else None,
            }
        }
    if film := replay.film:
        images = [b64encode(image).decode() for image in film.images]
        return data | {"film": {"images": images, "every": film.every, "type": film.media_type}}
    return data


def _player(player: Player) -> dict[str, Any]:
    pose = {name: _column(column) for name, column in player.pose.items()}
    return player._asdict() | {"doing": _column(player.doing), "pose": pose}


def _view(part: Behaviour, view: View) -> dict[str, Any]:
    lit: dict[str, np.ndarray] = {}
    for index, name in enumerate(part.machines):
        states = view.states[name]
        lit |= {mark("state", index, n): states == n for n in np.unique(states[states >= 0])}
        lit |= {mark("guard", index, n): c for n, c in enumerate(view.holds[name]) if c.any()}
    return {
        "part": view.part,
        "state": _column(view.states[MAIN]),
        "lit": {name: _bits(column) for name, column in lit.items()},
        "readings": [*map(_column, (*view.sensors.values(), *view.controls.values()))],
    }


def _uses_target(task: Task, behaviour: Behaviour) -> bool:
    written = [expression for rule in task.rules for expression in (rule.when, rule.reward)]
    written += [task.definitions[name].value for name in derived_read(task.definitions, written)]
    read = [*sensors_read(behaviour), *(name for e in written for name in names(e))]
    return not _TARGET.isdisjoint(read)


def _column(values: np.ndarray) -> str:
    with np.errstate(over="ignore", invalid="ignore"):
        kind = "b" if np.array_equal(values, values.astype("b")) else "f"
        return kind + b64encode(values.astype(f"<{kind}").tobytes()).decode()


def _bits(flags: np.ndarray) -> str:
    return b64encode(np.packbits(flags, bitorder="little").tobytes()).decode()
