"""Playing a behaviour while keeping what happened on every tick."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gambeta.behaviour.assemble import probe, taken
from gambeta.behaviour.model import MAIN, Behaviour, guards
from gambeta.behaviour.plan import Plan, control, local
from gambeta.language.tree import Name
from gambeta.learning.arena import Arena, lined_up
from gambeta.task import wiring
from gambeta.task.model import Task
from gambeta.task.simulation import Seat, Simulation

ROWS_AT_ONCE = 40_000


@dataclass(frozen=True)
class Recording:
    """Episodes, one after another. Every column has a row per decision, and one more for each
    episode's end, in which only the sensors, facts and rules' totals are new.

    Attributes:
        seat: Whose sensors, controls and states these are. Guards are watched only for learners.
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
        present: Whether this seat played, rather than another of its pool.
        waiting: Whether the world said that the player had no decision to make.
    """

    seat: Seat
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
    present: np.ndarray
    waiting: np.ndarray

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
    """Records one behaviour in one task.

    Attributes:
        seats: Everyone who may play. The first are the `learners`, which the behaviour plays.
    """

    def __init__(self, arena: Arena, task: Task, behaviour: Behaviour) -> None:
        self.arena, self.task, self.behaviour = arena, task, behaviour
        self._simulation = Simulation(task, behaviour, probes=True)
        self.seats, self.learners = self._simulation.seats, self._simulation.learners
        self._players = lined_up([self._simulation.layout.assemble()])

    def batches(self, seeds: np.ndarray) -> Iterator[list[Recording]]:
        """The learners' recordings without the facts, each short enough to hold in memory."""
        rows = ROWS_AT_ONCE // len(self.learners)
        first, count = 0, int(np.clip(rows // (self.task.steps or rows), 2, 16))
        while first < len(seeds):
            recordings = self.record_seats(seeds[first : first + count], self.learners, facts=False)
            yield recordings
            first += count
            count = max(2, min(8 * count, count * rows // len(recordings[0].total)))

    def record(self, seeds: np.ndarray, facts: bool = True) -> Recording:
        """The episodes with these seeds, as the first learner met them."""
        return self.record_seats(seeds, self.learners[:1], facts)[0]

    def record_seats(
        self, seeds: np.ndarray, seats: Sequence[Seat], facts: bool = True
    ) -> list[Recording]:
        """The same episodes, as each of these seats met them."""
        wanted = [self._variables(seat, facts) for seat in seats]
        listed = [[v for table in tables.values() for v in table.values()] for tables in wanted]
        columns = np.hstack([*map(self._simulation.columns, listed, seats)])
        episodes, ticks = self.arena.play(self._simulation, self._players, seeds, columns=columns)
        values = iter(ticks.T)
        return [
            _recording(
                seat,
                seeds,
                episodes[0],
                {k: {n: next(values) for n in t} for k, t in tables.items()},
            )
            for seat, tables in zip(seats, wanted, strict=True)
        ]

    def _variables(self, seat: Seat, facts: bool) -> dict[str, dict[Any, Name]]:
        world, rules, behaviour = self.task.world, self.task.rules, seat.layout.behaviour
        tests = [(name, n) for name, m in behaviour.machines.items() for n in range(len(guards(m)))]
        return {
            "single": {"total": wiring.RETURN},
            "flags": {"present": Name("@one"), "waiting": wiring.waiting(seat.agent)},
            "sensors": {name: Name(name) for name in behaviour.quantities},
            "facts": {q.name: wiring.reading(q.name, seat.agent) for q in world.facts if facts},
            "controls": {q.name: control(q.name) for q in behaviour.controls},
            "applied": {
                q.name: wiring.applied(q.name, seat.agent) for q in world.controls if facts
            },
            "choices": {str(n): wiring.choice(n, seat.agent) for n in range(world.choices)},
            "states": {name: local(name, "@state") for name in behaviour.machines},
            "allowed": dict(seat.layout.plan.allowed),
            "paid": {rule.name: wiring.paid(rule) for rule in rules},
            "fired": {rule.name: wiring.fired(rule) for rule in rules},
            "holds": {test: probe(*test) for test in tests},
            "taken": {test: taken(*test) for test in tests},
        }


def _recording(
    seat: Seat, seeds: np.ndarray, episodes: np.ndarray, tables: dict[str, Any]
) -> Recording:
    behaviour = seat.layout.behaviour
    tables["states"] = _while_running(behaviour, tables["states"])
    tables["actions"] = _actions_run(seat.layout.plan, tables["states"], tables.pop("allowed"))
    for kind in ("holds", "taken"):
        by_machine: dict[str, list[np.ndarray]] = {name: [] for name in behaviour.machines}
        for (machine, _), column in tables[kind].items():
            by_machine[machine].append(column != 0)
        tables[kind] = by_machine
    flags = {name: column != 0 for name, column in tables.pop("flags").items()}
    return Recording(seat, seeds, episodes, **tables.pop("single"), **flags, **tables)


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
