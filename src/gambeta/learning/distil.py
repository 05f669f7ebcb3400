"""Fitting a small machine to a teacher, on the machine's own visits."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from gambeta.behaviour.model import MAIN, Block, Branch, Call, Machine, State
from gambeta.language.tree import Expression, Label, Name, Number, apply
from gambeta.learning.menu import Menu, Readings
from gambeta.learning.search.edit import NEW_STATE
from gambeta.learning.search.parts import CLOCK, sum_of
from gambeta.learning.search.space import Candidate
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


def distilled(menu: Menu, teacher: Teacher, trials: Trials, episodes: int) -> list[Candidate]:
    """The best machine of each size, best first. Each is judged on `episodes` episodes.

    A machine that errs reaches places that its teacher never did, so every round adds the latest
    machine's visits, with the teacher's advice there.
    """
    space = trials.space
    features = [feature for feature in space.features if feature != CLOCK]
    played, readings = teacher.watch(trials.seeds(min(episodes, 16)))
    trials.allowance.charge(played)
    lessons: list[tuple[np.ndarray, np.ndarray, Readings]] = []
    best: list[Candidate] = []
    for _ in range(ROUNDS):
        ticks = len(next(iter(readings.values())))
        some = trials.generator.permutation(ticks)[: max(200, MAX_CELLS // ROUNDS // len(features))]
        readings = {name: column[some] for name, column in readings.items()}
        columns = np.column_stack(list(Visits(features, readings, []).columns.values()))
        lessons.append((columns, *teacher.advise(readings)))
        rows, costs = np.vstack([n[0] for n in lessons]), np.vstack([n[1] for n in lessons])
        controls = {
            name: np.hstack([lesson[2][name] for lesson in lessons]) for name in lessons[0][2]
        }
        writer = _Writer(menu, trials, features, rows, controls)
        fitted = [*best, *writer.candidates(costs)]
        means = trials.worth(fitted, trials.seeds(episodes)).mean(axis=1)
        by_size: dict[int, Candidate] = {}
        for index in np.argsort(-means, kind="stable"):
            by_size.setdefault(fitted[index].conditions, fitted[index])
        best = list(by_size.values())
        readings = trials.visits(best[0], trials.seeds(min(episodes, 16))).readings
    return best


class _Writer:
    """Turns fitted trees into candidates."""

    def __init__(
        self,
        menu: Menu,
        trials: Trials,
        features: list[Expression],
        rows: np.ndarray,
        controls: Readings,
    ) -> None:
        self._options = [state.calls for state in menu.behaviour.main.states]
        self._space, self._features, self._rows, self._controls = (
            trials.space,
            features,
            rows,
            controls,
        )
        kinds = [trials.space.features[feature].type for feature in features]
        self._numeric = [n for n, kind in enumerate(kinds) if kind in ("number", "integer")]
        self._categories = [n for n, kind in enumerate(kinds) if kind == "enum"]
        self._states: dict[tuple[Call, ...], str] = {}

    def candidates(self, costs: np.ndarray) -> Iterator[Candidate]:
        settings = self._space.task.learning
        trees = grown(self._rows, costs, self._numeric, self._categories, settings.max_terms)
        for _, tree in zip(range(settings.max_conditions + 1), trees, strict=False):
            self._states = {}
            *block, last = self._block(tree)
            assert isinstance(last, str)
            states = tuple(State(name, calls) for calls, name in self._states.items())
            candidate = self._space.blank.with_main(Machine(MAIN, states, last, tuple(block), last))
            if candidate.conditions <= settings.max_conditions:
                yield candidate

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
