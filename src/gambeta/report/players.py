"""Everyone in an episode: where each one was, and what it was doing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.behaviour.roles import role_of
from gambeta.learning.recording import Recording
from gambeta.task.model import Task
from gambeta.worlds.contract import World

Columns = dict[str, np.ndarray]


class Player(NamedTuple):
    """One player of either side. Columns have a value per kept tick.

    Attributes:
        doing: The index in `labels` of its state, or -1 while it has no decision to make.
        pose: "x", "y" and "heading" as our side sees the field, if the world has one. A robot also
            has "pan" and "dive", "removed" in a team, and "sees_ball" if its behaviour is told.
    """

    name: str
    role: str
    ours: bool
    labels: list[str]
    doing: np.ndarray
    pose: Columns


class Pitch(NamedTuple):
    """What is on a field besides the players."""

    ball: Columns
    goals: Columns
    target: tuple[float, float] | None = None
    obstacles: Sequence[tuple[float, float]] = ()


def parts_of(task: Task, behaviour: Behaviour) -> dict[str, Behaviour]:
    """Each role of a team that plays, as a behaviour of its own. Any other is one nameless part."""
    if not behaviour.roles:
        return {"": behaviour}
    return {role.name: role_of(behaviour, role.name) for role in task.learning_roles}


def players_in(world: World, recordings: Sequence[Recording], ticks: np.ndarray) -> list[Player]:
    """A player for each recording, and then any that the world moves by itself."""
    players = []
    for recording in recordings:
        seat = recording.seat
        ours = seat.agent < len(world.players)
        pose = {name: column[ticks] for name, column in _pose(world, recording, ours).items()}
        players.append(Player(seat.player, seat.role.name, ours, *_doing(recording, ticks), pose))
    for name in world.scene.get("takers", ()):
        pose = {part: column[ticks] for part, column in _place(recordings[0], name).items()}
        players.append(Player(name, "", False, [], np.full(len(ticks), -1), pose))
    return players


def pitch_in(world: World, recording: Recording, ticks: np.ndarray) -> Pitch | None:
    """The pitch as one of our players' facts give it, if the world has one."""
    if world.scene.get("kind") not in ("soccer", "keepaway"):
        return None
    facts = recording.facts

    def start(thing: str) -> tuple[float, float]:
        return float(facts[f"{thing}_x"][0]), float(facts[f"{thing}_y"][0])

    return Pitch(
        {axis: facts[f"ball_{axis}"][ticks] for axis in "xy"},
        {key: facts[f"goals_{key}"][ticks] for key in ("for", "against") if "goals_for" in facts},
        start("target") if "target_x" in facts else None,
        [start(f"obstacle_{n + 1}") for n in range(world.scene.get("obstacles", 0))],
    )


def deciding(recording: Recording, ticks: np.ndarray) -> np.ndarray:
    """Whether the player made a decision on each of these ticks."""
    return (recording.decisions & ~recording.waiting)[ticks]


def _doing(recording: Recording, ticks: np.ndarray) -> tuple[list[str], np.ndarray]:
    """A label names the state of each machine that runs and has a choice, the outermost first."""
    behaviour = recording.seat.layout.behaviour
    machines = [m for name, m in behaviour.machines.items() if name != MAIN or not behaviour.roles]
    rows = np.column_stack([recording.states[machine.name][ticks] for machine in machines])
    met, indices = np.unique(rows, axis=0, return_inverse=True)
    labels = []
    for row in met:
        running = [(m.states, n) for m, n in zip(machines, row, strict=True) if n >= 0]
        telling = [pair for pair in running if len(pair[0]) > 1] or running[:1]
        labels.append(" / ".join(states[n].name for states, n in telling))
    return labels, np.where(deciding(recording, ticks), indices.ravel(), -1)


def _place(recording: Recording, name: str) -> Columns:
    return {part: recording.facts[f"{name}_{part}"] for part in ("x", "y", "heading")}


def _pose(world: World, recording: Recording, ours: bool) -> Columns:
    if world.scene.get("kind") == "keepaway":
        return _place(recording, recording.seat.player)
    if world.scene.get("kind") != "soccer":
        return {}
    facts, sensors = recording.facts, recording.sensors
    pose = _place(recording, "robot") | {"pan": facts["robot_pan"], "dive": facts["dive_extent"]}
    if not ours:
        # Each side has its own frame, in which it attacks to the right.
        pose |= {"x": -pose["x"], "y": -pose["y"], "heading": pose["heading"] + np.pi}
    if "removed" in facts:
        pose["removed"] = facts["removed"]
    if "ball_seen" in sensors:
        pose["sees_ball"] = sensors["ball_seen"]
    elif "time_since_ball" in sensors:
        pose["sees_ball"] = sensors["time_since_ball"] == 0
    return pose
