"""Playing a behaviour while keeping what happened on every tick."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gambeta.behaviour.assemble import probe, taken
from gambeta.behaviour.model import MAIN, Behaviour, guards
from gambeta.behaviour.plan import Plan, control, local
from gambeta.language.tree import Name
from gambeta.learning.arena import Arena, lined_up
from gambeta.task import wiring
from gambeta.task.model import Task
from gambeta.task.simulation import Simulation

ROWS_AT_ONCE = 40_000


@dataclass(frozen=True)
class Recording:
    """Episodes, one after another. Every column has a row per decision, and one more for each
    episode's end, in which only the sensors, facts and rules' totals are new.

    Attributes:
        episodes: Of type `rollout.EPISODE`.
        sensors: The behaviour's inputs, as it got them, and its derived sensors.
        controls: As the behaviour set them.
        applied: The world's controls in the step that led to the row.
        choices: Per masked choice, whether the world allowed it.
        states: Per machine, the index of its state, or -1 while it is not running.
        actions: Per action, whether it ran, when called or in place of one not allowed.
        holds: Per machine, a column for each of `model.guards`: whether it was true.
        taken: Likewise, whether it has been followed yet in the episode.
        paid, fired: Per rule, its reward so far and the steps on which it has held.
        total: The return so far.
    """

    seeds: np.ndarray
    episodes: np.ndarray
    sensors: dict[str, np.ndarray]
    facts: dict[str, np.ndarray]
    controls: dict[str, np.ndarray]
    applied: dict[str, np.ndarray]
    choices: dict[str, np.ndarray]
    states: dict[str, np.ndarray]
    actions: dict[str, np.ndarray]
    holds: dict[str, list[np.ndarray]]
    taken: dict[str, list[np.ndarray]]
    paid: dict[str, np.ndarray]
    fired: dict[str, np.ndarray]
    total: np.ndarray

    @property
    def ends(self) -> np.ndarray:
        """The last row of each episode."""
        return np.cumsum(self.episodes["steps"].astype(int) + 1) - 1

    @property
    def decisions(self) -> np.ndarray:
        """Whether each row is a decision rather than an end."""
        decided = np.ones(len(self.total), bool)
        decided[self.ends] = False
        return decided


class Recorder:
    """Records one behaviour in one task."""

    def __init__(self, arena: Arena, task: Task, behaviour: Behaviour) -> None:
        self.arena, self.task, self.behaviour = arena, task, behaviour
        self._simulation = Simulation(task, behaviour, probes=True)
        self._players = lined_up([self._simulation.layout.assemble()])

    def batches(self, seeds: np.ndarray) -> Iterator[Recording]:
        """Recordings without the facts, each short enough to hold in memory."""
        first, count = 0, 16
        while first < len(seeds):
            recording = self.record(seeds[first : first + count], facts=False)
            yield recording
            first += count
            count = max(2, min(8 * count, count * ROWS_AT_ONCE // len(recording.total)))

    def record(self, seeds: np.ndarray, facts: bool = True) -> Recording:
        """The episodes with these seeds."""
        task, behaviour, plan = self.task, self.behaviour, self._simulation.layout.plan
        counts = {name: len(guards(machine)) for name, machine in behaviour.machines.items()}
        tables: dict[str, dict[str, Name]] = {
            "sensors": {name: Name(name) for name in behaviour.quantities},
            "facts": {q.name: wiring.reading(q.name) for q in task.world.facts if facts},
            "controls": {q.name: control(q.name) for q in behaviour.controls},
            "applied": {q.name: wiring.applied(q.name) for q in task.world.controls if facts},
            "choices": {str(n): wiring.choice(n) for n in range(task.world.choices)},
            "states": {name: local(name, "@state") for name in behaviour.machines},
            "allowed": plan.allowed,
            "paid": {rule.name: wiring.paid(rule) for rule in task.rules},
            "fired": {rule.name: wiring.fired(rule) for rule in task.rules},
        }
        marks = {
            kind: {name: [mark(name, n) for n in range(count)] for name, count in counts.items()}
            for kind, mark in (("holds", probe), ("taken", taken))
        }
        variables = [wiring.RETURN, *(v for table in tables.values() for v in table.values())]
        variables += [v for table in marks.values() for listed in table.values() for v in listed]
        columns = self._simulation.columns(variables)
        played = self.arena.play(self._simulation, self._players, seeds, columns=columns)
        values = dict(zip(variables, played.ticks.T, strict=True))
        named = {kind: {n: values[v] for n, v in table.items()} for kind, table in tables.items()}
        named["states"] = _while_running(behaviour, named["states"])
        named["actions"] = _actions_run(plan, named["states"], named.pop("allowed"))
        holds, followed = (
            {name: [values[variable] != 0 for variable in listed] for name, listed in table.items()}
            for table in marks.values()
        )
        return Recording(
            seeds,
            played.episodes[0],
            holds=holds,
            taken=followed,
            total=values[wiring.RETURN],
            **named,
        )


def _while_running(behaviour: Behaviour, states: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    running = {name: np.full(len(states[name]), name == MAIN) for name in states}
    indices = {}
    for name, machine in behaviour.machines.items():
        indices[name] = np.where(running[name], states[name], -1).astype(int)
        for index, state in enumerate(machine.states):
            for call in state.calls:
                if call.name in running:
                    running[call.name] |= indices[name] == index
    return indices


def _actions_run(
    plan: Plan, states: dict[str, np.ndarray], allowed: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    actions, rows = plan.behaviour.actions, len(states[MAIN])
    ran = {name: np.zeros(rows, bool) for name in actions}
    for name, machine in plan.behaviour.machines.items():
        for index, state in enumerate(machine.states):
            for call in (call for call in state.calls if call.name in actions):
                ran[call.name] |= states[name] == index
    unserved: dict[str, np.ndarray] = {}
    for name, flag in allowed.items():
        group = actions[name].group
        unserved[group] = unserved.get(group, False) | (ran[name] & (flag == 0))
        ran[name] &= flag != 0
    for group, wanted in unserved.items():
        for action in plan.stand_ins(group):
            serves = wanted & (allowed.get(action.name, 1) != 0)
            ran[action.name] |= serves
            wanted &= ~serves
    return ran
