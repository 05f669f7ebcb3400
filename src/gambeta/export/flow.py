"""The parts of a tick: a machine's flow, and the routines that its states run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from gambeta.behaviour.plan import local
from gambeta.export.statements import (
    Body,
    followed,
    rewritten,
    when,
)
from gambeta.language.tree import (
    Expression,
    Label,
    Name,
    apply,
    substitute,
)

STAND_IN = "\nstand_in"
"""Starts the name of the routine that runs in place of a forbidden action. No action's name can."""


class Routine(NamedTuple):
    """An action, or the choice of a stand-in."""

    parameters: tuple[Name, ...]
    body: Body


@dataclass(frozen=True)
class Flow:
    """A machine's tick.

    Run `restart` if `afresh`. Unless `busy`, decide: try `common`, the current state's `own`, then
    `otherwise`. With `chosen` set to the outcome, run `arrival` and then that state's `acting`.
    """

    name: str
    start: str
    afresh: Expression
    restart: Body
    busy: Expression
    common: Body
    own: dict[str, Body]
    otherwise: Body
    arrival: Body
    acting: dict[str, Body]

    @property
    def state(self) -> Name:
        """The variable that holds the current state."""
        return state_variable(self.name)

    @property
    def chosen(self) -> Name:
        """The variable that `arrival` reads the next state from."""
        return local(self.name, "@chosen")

    def label(self, state: str) -> Label:
        """A value of `state` or `chosen`."""
        return Label(state, self.state.name, list(self.acting).index(state))

    def is_in(self, state: str) -> Expression:
        """Whether this is the current state."""
        return apply("==", self.state, self.label(state))

    def deciding(self) -> Body:
        """The whole decision, for a format with no states of its own."""
        own = [s for state, body in self.own.items() for s in when(self.is_in(state), body)]
        return followed(self.common, own, self.otherwise)

    def arriving(self, state: str) -> Body:
        """`arrival`, where the outcome is known to be `state`."""
        known = {self.chosen.name: self.label(state)}
        return rewritten(self.arrival, lambda expression: substitute(expression, known))

    def changed(self, change: Callable[[Body], Body]) -> "Flow":
        """The flow with `change` applied to each body that assigns."""
        acting = {state: change(body) for state, body in self.acting.items()}
        return replace(
            self, restart=change(self.restart), arrival=change(self.arrival), acting=acting
        )


def state_variable(machine: str) -> Name:
    """The variable that holds a machine's current state."""
    return local(machine, "@state")
