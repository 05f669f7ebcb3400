"""A behaviour as boxes and arrows, for each format that draws one.

Common transitions are a decision tree from a hub, and a state's own are arrows from it. Ids count
machines, states and guards as the model does, so that a replay can light them up.
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import count
from typing import Literal, NamedTuple

from gambeta.behaviour.model import MAIN, Behaviour, Block, Branch, Machine, branches
from gambeta.behaviour.write import doing
from gambeta.language.printer import text

_WIDTH = 44


class Box(NamedTuple):
    """A node. `notes` go under its `title`."""

    id: str
    kind: Literal["hub", "guard", "state", "start"]
    title: list[str]
    notes: list[str] = []
    final: bool = False


class Arrow(NamedTuple):
    """An edge. One that is `own` leaves a state or a test of the state's own."""

    tail: str
    head: str
    label: list[str]
    own: bool = False
    id: str = ""


class Diagram:
    """One machine."""

    def __init__(self, behaviour: Behaviour, machine: Machine) -> None:
        self.name = f"role {machine.name}" if machine.name in behaviour.roles else machine.name
        self.boxes: list[Box] = []
        self.arrows: list[Arrow] = []
        self._index = index = list(behaviour.machines).index(machine.name)
        self._guards = count()
        self._states = {s.name: f"state-{index}-{n}" for n, s in enumerate(machine.states)}
        has_own = any(state.transitions for state in machine.states)

        last = self._states[machine.otherwise] if machine.otherwise else None
        if has_own and last:
            hub = self._hub("own", ["the state's own", "transitions"])
            self.arrows.append(Arrow(hub, last, ["otherwise"]))
            last = hub
        if root := self._tree(machine.transitions, last, own=False):
            self.arrows.append(Arrow(self._hub("hub", ["every tick"]), root, []))
        for state in machine.states:
            self._own(self._states[state.name], state.transitions)
            parts = [
                part for call in re.split("[;:] ", doing(behaviour, state)) for part in _parts(call)
            ]
            notes = [line for part in parts for line in _wrapped(part)]
            box = Box(self._states[state.name], "state", _wrapped(state.name), notes, state.final)
            self.boxes.append(box)
        if has_own or machine.otherwise is None:
            self.boxes.append(Box(f"start-{index}", "start", []))
            self.arrows.append(Arrow(f"start-{index}", self._states[machine.start], []))

    def _hub(self, kind: str, title: list[str]) -> str:
        self.boxes.append(Box(f"{kind}-{self._index}", "hub", title))
        return self.boxes[-1].id

    def _guard_id(self) -> str:
        return f"guard-{self._index}-{next(self._guards)}"

    def _tree(self, block: Block, onward: str | None, own: bool) -> str | None:
        """The node at which trying `block` starts. Where it reaches no state, `onward` follows."""
        ids = {id(branch): self._guard_id() for branch in branches(block)}

        def build(block: Block, onward: str | None) -> str | None:
            for item in reversed(block):
                if isinstance(item, str):
                    onward = self._states[item]
                    continue
                node = ids[id(item)]
                self.boxes.append(Box(node, "guard", _wrapped(text(item.guard))))
                for word, head in (("yes", build(item.then, onward)), ("no", onward)):
                    if head:
                        self.arrows.append(Arrow(node, head, [word], own))
                onward = node
            return onward

        return build(block, onward)

    def _own(self, state: str, block: Block) -> None:
        for position, item in enumerate(block):
            rank = f"{position + 1}. " if len(block) > 1 else ""
            if isinstance(item, str):
                label = [f"{rank}else" if position else "always"]
                self.arrows.append(Arrow(state, self._states[item], label, True))
                continue
            guard = self._guard_id()
            head = self._tree(item.then, None, own=True) or state
            self.arrows.append(Arrow(state, head, _wrapped(rank + text(item.guard)), True, guard))


def diagrams(behaviour: Behaviour) -> Iterator[Diagram]:
    """A diagram for each machine. A team's main one only hands over to a role, so it has none."""
    for machine in behaviour.machines.values():
        if machine.name != MAIN or not behaviour.roles:
            yield Diagram(behaviour, _unshared(machine))


def definitions(behaviour: Behaviour) -> list[str]:
    """The lines that define the derived sensors."""
    defined = (f"{name} = {text(derived.value)}" for name, derived in behaviour.derived.items())
    return [line for words in defined for line in _wrapped(words, 90)]


def _unshared(machine: Machine) -> Machine:
    """The machine with each branch an object of its own, as a learner may use one twice."""

    def copied(block: Block) -> Block:
        return tuple(i if isinstance(i, str) else Branch(i.guard, copied(i.then)) for i in block)

    states = tuple(s._replace(transitions=copied(s.transitions)) for s in machine.states)
    return machine._replace(transitions=copied(machine.transitions), states=states)


def _parts(words: str) -> list[str]:
    """The words, split at each comma outside parentheses."""
    parts, depth = [""], 0
    for token in re.split(r"([()]|, )", words):
        depth += (token == "(") - (token == ")")
        if token == ", " and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _wrapped(words: str, width: int = _WIDTH) -> list[str]:
    return textwrap.wrap(words, width, break_long_words=False, break_on_hyphens=False)
