"""Scoring a behaviour on fresh episodes, with the evidence that a reviewer would ask for."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from gambeta.behaviour.model import Behaviour, guards
from gambeta.learning.arena import Arena, lined_up
from gambeta.learning.recording import Recorder, Recording
from gambeta.learning.score import Difference, Score, score_of
from gambeta.task.model import Task
from gambeta.task.simulation import Simulation


@dataclass
class Usage:
    """What a behaviour did, over all of its scored episodes and all the players that it played.

    Attributes:
        ticks: Those on which a player had a decision to make. No others are counted.
        states: Ticks spent in each (machine, state).
        actions: Ticks on which each action ran, as a stand-in or not.
        rewards: What each rule paid, summed over the episodes.
        fired: The episodes in which each rule held.
        never_taken: Each (machine, index in `model.guards`) that was never followed.
        ranges: Each sensor's lowest and highest reading.
        roles: In a team, each role's own ticks, states, actions and ranges.
    """

    ticks: int = 0
    states: Counter[tuple[str, str]] = field(default_factory=Counter)
    actions: Counter[str] = field(default_factory=Counter)
    rewards: dict[str, float] = field(default_factory=dict)
    fired: Counter[str] = field(default_factory=Counter)
    never_taken: list[tuple[str, int]] = field(default_factory=list)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    roles: dict[str, "Usage"] = field(default_factory=dict)


@dataclass(frozen=True)
class Evaluation:
    """A behaviour's score on a task.

    Attributes:
        seeds: Each episode's seed, with which it can be replayed alone.
        episodes: Each one's "total", "outcome" (1 success, -1 failure), "violated", "steps" and
            "scenario".
        scenarios: The score in each named scenario that was met.
        against: The other behaviour's score and the paired difference, if one was given.
    """

    task: Task
    behaviour: Behaviour
    score: Score
    seeds: np.ndarray
    episodes: np.ndarray
    scenarios: dict[str, Score]
    usage: Usage
    against: tuple[Score, Difference] | None = None

    @property
    def mean_return(self) -> float:
        """The mean undiscounted return."""
        return self.score.mean_return

    @property
    def success_rate(self) -> float | None:
        """The share of episodes that ended in success, if the task defines it."""
        return self.score.success_rate

    def worst_first(self) -> np.ndarray:
        """The episodes' indices: violations first, then those without success, then by return."""
        episodes = self.episodes
        return np.lexsort((episodes["total"], episodes["outcome"] > 0, -episodes["violated"]))


def episodes_of(arena: Arena, task: Task, behaviour: Behaviour, seeds: np.ndarray) -> np.ndarray:
    """A behaviour's episodes, with nothing recorded."""
    simulation = Simulation(task, behaviour)
    return arena.play(simulation, lined_up([simulation.layout.assemble()]), seeds).episodes[0]


def evaluate_on(recorder: Recorder, seeds: np.ndarray) -> Evaluation:
    """Play the episodes with these seeds."""
    task, behaviour = recorder.task, recorder.behaviour
    usage = Usage()
    for name, machine in behaviour.machines.items():
        usage.never_taken += [(name, index) for index in range(len(guards(machine)))]
    played = []
    for recordings in recorder.batches(seeds):
        played.append(recordings[0].episodes)
        _count_rules(usage, recordings[0])
        for recording in recordings:
            _count(usage, behaviour, recording)
            if behaviour.roles:
                own = usage.roles.setdefault(recording.seat.role.name, Usage())
                _count(own, behaviour, recording)
    episodes = np.concatenate(played)
    scenarios = {
        scenario.name: score_of(task, episodes[met])
        for index, scenario in enumerate(task.scenarios)
        if scenario.name and (met := episodes["scenario"] == index).any()
    }
    return Evaluation(task, behaviour, score_of(task, episodes), seeds, episodes, scenarios, usage)


def _count_rules(usage: Usage, recording: Recording) -> None:
    ends = recording.ends
    for rule, paid in recording.paid.items():
        usage.rewards[rule] = usage.rewards.get(rule, 0.0) + float(paid[ends].sum())
        usage.fired[rule] += int((recording.fired[rule][ends] > 0).sum())


def _count(usage: Usage, behaviour: Behaviour, recording: Recording) -> None:
    decisions, ends = recording.decisions & ~recording.waiting, recording.ends
    usage.ticks += int(decisions.sum())
    for name, machine in behaviour.machines.items():
        counts = np.bincount(recording.states[name][decisions] + 1, None, len(machine.states) + 1)
        for state, count in zip(machine.states, counts[1:].tolist(), strict=True):
            usage.states[name, state.name] += count
    for action, ran in recording.actions.items():
        usage.actions[action] += int(ran[decisions].sum())
    usage.never_taken = [
        (m, n) for m, n in usage.never_taken if not recording.taken[m][n][ends].any()
    ]
    for name, column in recording.sensors.items():
        low, high = usage.ranges.get(name, (np.inf, -np.inf))
        met = column[decisions]
        usage.ranges[name] = float(met.min(initial=low)), float(met.max(initial=high))
