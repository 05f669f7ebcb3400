"""Fitting a small machine to a teacher, on the machine's own visits."""

from collections.abc import Iterator
from itertools import islice
from typing import Protocol

import numpy as np

from gambeta.behaviour.model import MAIN, Block, Branch, Call, Machine, State
from gambeta.behaviour.roles import ROLE
from gambeta.language.tree import Expression, Label, Name, Number, apply
from gambeta.learning.menu import Menu, Readings
from gambeta.learning.options import GATE
from gambeta.learning.search.edit import NEW_STATE
from gambeta.learning.search.parts import CLOCK, sum_of
from gambeta.learning.search.space import Candidate, Space
from gambeta.learning.search.trials import Trials
from gambeta.learning.search.visits import Visits
from gambeta.learning.tree import Node, grown, sparse_fit
from gambeta.task.pool import LINEAR

ROUNDS = 3
MAX_CELLS = 60_000
"""Ticks times features in one fit."""


class Teacher(Protocol):
    """A policy that can say what it would do anywhere."""

    def watch(self, seeds: np.ndarray) -> tuple[np.ndarray, Readings]:
        """Its own episodes, and what it sensed in them."""

    def play(self, seeds: np.ndarray) -> np.ndarray:
        """Its own episodes."""

    def advise(self, readings: Readings) -> tuple[np.ndarray, Readings]:
        """What each option would cost, of shape (ticks, options), and any controls it would set."""


def distilled(
    menu: Menu, teacher: Teacher, trials: Trials, episodes: int, base: Candidate
) -> list[Candidate]:
    """The best machine of each size, best first. Each is judged on `episodes` episodes.

    A machine that errs reaches places that its teacher never did, so every round adds the latest
    machine's visits, with the teacher's advice there. A team's roles grow in step, from `base`.
    """
    played, seen = teacher.watch(trials.seeds(min(episodes, 16)))
    trials.allowance.charge(played)
    pupils = [_Pupil(menu, teacher, trials, space) for space in trials.space.team]
    best: list[Candidate] = []
    for _ in range(ROUNDS):
        grown_by_role = []
        for pupil in pupils:
            if best:
                visitor = best[0].in_space(pupil.space)
                seen = trials.visits(visitor, trials.seeds(min(episodes, 16))).readings
            grown_by_role.append(pupil.taught(seen))
        fitted = list(best)
        for size in range(max(map(len, grown_by_role))):
            team = base
            for pupil, machines in zip(pupils, grown_by_role, strict=True):
                team = team.in_space(pupil.space).with_main(machines[min(size, len(machines) - 1)])
            if _conditions(team) <= trials.space.task.learning.max_conditions:
                fitted.append(team)
        fitted = fitted or [base]
        means = trials.worth(fitted, trials.seeds(episodes)).mean(axis=1)
        by_size: dict[int, Candidate] = {}
        for index in np.argsort(-means, kind="stable"):
            by_size.setdefault(_conditions(fitted[index]), fitted[index])
        best = list(by_size.values())
    return best


def _conditions(team: Candidate) -> int:
    return max(role.conditions for role in team.roles())


class _Pupil:
    """All the advice that one role has had."""

    def __init__(self, menu: Menu, teacher: Teacher, trials: Trials, space: Space) -> None:
        self.space, self._teacher, self._generator = space, teacher, trials.generator
        self._features = [feature for feature in space.features if feature != CLOCK]
        options = [
            tuple(call for call in state.calls if not call.name.startswith(GATE))
            for state in menu.behaviour.main.states
        ]
        self._options = {
            index: calls
            for index, calls in enumerate(options)
            if len(calls) == len(space.groups)
            and all(call.name in space.role.actions for call in calls)
        }
        self._lessons: list[tuple[np.ndarray, np.ndarray, Readings]] = []

    def taught(self, seen: Readings) -> list[Machine]:
        """Machines with more and more conditions, after advice on some more readings."""
        roles, features, lessons = self.space.library.roles, self._features, self._lessons
        ticks = np.arange(len(next(iter(seen.values()))))
        if roles and (own := seen[ROLE] == roles.index(self.space.role.name)).any():
            ticks = ticks[own]
        some = self._generator.permutation(ticks)[: max(200, MAX_CELLS // ROUNDS // len(features))]
        seen = {name: column[some] for name, column in seen.items()}
        columns = np.column_stack(list(Visits(features, seen, []).columns.values()))
        lessons.append((columns, *self._teacher.advise(seen)))
        rows, costs = np.vstack([n[0] for n in lessons]), np.vstack([n[1] for n in lessons])
        controls = {name: np.hstack([n[2][name] for n in lessons]) for name in lessons[0][2]}
        writer = _Writer([*self._options.values()], self.space, features, rows, controls)
        return list(writer.machines(costs[:, [*self._options]]))


class _Writer:
    """Turns fitted trees into machines."""

    def __init__(
        self,
        options: list[tuple[Call, ...]],
        space: Space,
        features: list[Expression],
        rows: np.ndarray,
        controls: Readings,
    ) -> None:
        self._options, self._space, self._features = options, space, features
        self._rows, self._controls = rows, controls
        kinds = [space.features[feature].type for feature in features]
        self._numeric = [n for n, kind in enumerate(kinds) if kind in ("number", "integer")]
        self._categories = [n for n, kind in enumerate(kinds) if kind == "enum"]
        self._states: dict[tuple[Call, ...], str] = {}

    def machines(self, costs: np.ndarray) -> Iterator[Machine]:
        settings = self._space.task.learning
        trees = grown(self._rows, costs, self._numeric, self._categories, settings.max_terms)
        for tree in islice(trees, settings.max_conditions + 1):
            self._states = {}
            *block, last = self._block(tree)
            assert isinstance(last, str)
            states = tuple(State(name, calls) for calls, name in self._states.items())
            yield Machine(MAIN, states, last, tuple(block), last)

    def _block(self, node: Node) -> Block:
        if node.sides is None or node.split is None:
            calls = tuple(self._fitted(call, node.rows) for call in self._options[node.option])
            return (self._states.setdefault(calls, f"{NEW_STATE}{len(self._states)}"),)
        columns, weights, threshold, _ = node.split
        features = [self._features[column] for column in columns]
        quantity = self._space.features[features[0]]
        if quantity.type == "boolean":
            guard: Expression = apply("not", features[0])
        elif quantity.type == "enum":
            label = Label(quantity.values[int(threshold)], quantity.name, int(threshold))
            guard = apply("==", features[0], label)
        else:
            guard = sum_of(features, weights, threshold, "<")
        return (Branch(guard, self._block(node.sides[0])), *self._block(node.sides[1]))

    def _fitted(self, call: Call, rows: np.ndarray) -> Call:
        """The call with numbers of its own, and its linear controls fitted to the teacher's."""
        arguments = []
        for name, value in call.arguments:
            assert isinstance(value, Number)
            control = self._controls.get(name.removeprefix(LINEAR))
            fitted: Expression = Number(
                value.value, None if name.startswith(LINEAR) else value.span
            )
            if control is not None and self._numeric:
                plain = [n for n in self._numeric if isinstance(self._features[n], Name)]
                most = self._space.task.learning.max_terms
                columns, weights, constant = sparse_fit(
                    self._rows[rows], control[rows], plain, most
                )
                fitted = sum_of([self._features[n] for n in columns], weights, constant, "")
            arguments.append((name, fitted))
        return Call(call.name, tuple(arguments))
