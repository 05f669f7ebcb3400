"""Finding and changing places in a machine."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from gambeta.behaviour.model import Block, Branch, Call, Machine, State, blocks
from gambeta.language.tree import Apply, Expression, Number

NEW_STATE = "@"
"""How the names of states made by the search begin, until they are named for what they do."""


class Place(NamedTuple):
    """A position in a block, which `path` reaches from the transitions of state `owner`.

    An `owner` of -1 means the common transitions.
    """

    owner: int
    path: tuple[int, ...]
    block: Block
    position: int

    @property
    def item(self) -> Branch | str:
        return self.block[self.position]


def places(machine: Machine) -> list[Place]:
    """Where every branch and target stands."""
    found: list[Place] = []
    for owner, block in enumerate(blocks(machine), -1):
        _collect(found, owner, (), block)
    return found


def _collect(found: list[Place], owner: int, path: tuple[int, ...], block: Block) -> None:
    for position, item in enumerate(block):
        found.append(Place(owner, path, block, position))
        if type(item) is Branch:
            _collect(found, owner, (*path, position), item.then)


def branch_places(machine: Machine) -> list[tuple[Place, Branch]]:
    """Every branch, with its place."""
    return [(place, place.item) for place in places(machine) if isinstance(place.item, Branch)]


def end_of(machine: Machine, owner: int) -> Place:
    """Just after the last transition of a state, or of the common ones."""
    block = machine.transitions if owner < 0 else machine.states[owner].transitions
    return Place(owner, (), block, len(block))


def spliced(machine: Machine, place: Place, items: Block, removed: int = 1) -> Machine:
    """The machine with `items` in place of `removed` items."""
    block = (*place.block[: place.position], *items, *place.block[place.position + removed :])
    if place.owner < 0:
        return machine._replace(transitions=_rebuilt(machine.transitions, place.path, block))
    state = machine.states[place.owner]
    changed = state._replace(transitions=_rebuilt(state.transitions, place.path, block))
    return with_state(machine, place.owner, changed)


def _rebuilt(outer: Block, path: tuple[int, ...], inner: Block) -> Block:
    if not path:
        return inner
    branch = outer[path[0]]
    assert isinstance(branch, Branch)
    changed = Branch(branch.guard, _rebuilt(branch.then, path[1:], inner))
    return (*outer[: path[0]], changed, *outer[path[0] + 1 :])


def with_guard(machine: Machine, place: Place, guard: Expression) -> Machine:
    """The machine with another guard on the branch at `place`."""
    assert isinstance(place.item, Branch)
    return spliced(machine, place, (Branch(guard, place.item.then),))


def with_state(machine: Machine, index: int, state: State) -> Machine:
    """The machine with one state replaced."""
    return machine._replace(states=(*machine.states[:index], state, *machine.states[index + 1 :]))


def with_new_state(machine: Machine, calls: tuple[Call, ...]) -> tuple[Machine, str]:
    """The machine with one more state, and that state's name."""
    taken = {state.name for state in machine.states}
    name = next(name for number in count() if (name := f"{NEW_STATE}{number}") not in taken)
    return machine._replace(states=(*machine.states, State(name, calls))), name


def with_argument(machine: Machine, at: tuple[int, int, int], value: Expression) -> Machine:
    """The machine with another value for the argument at (state, call, argument)."""
    state = machine.states[at[0]]
    calls = list(state.calls)
    arguments = list(calls[at[1]].arguments)
    arguments[at[2]] = (arguments[at[2]][0], value)
    calls[at[1]] = Call(calls[at[1]].name, tuple(arguments))
    return with_state(machine, at[0], state._replace(calls=tuple(calls)))


def arguments_in(machine: Machine) -> Iterator[tuple[tuple[int, int, int], str, Expression]]:
    """Every argument that a state passes: where it is, its name and its value."""
    for state_index, state in enumerate(machine.states):
        for call_index, call in enumerate(state.calls):
            for index, (name, value) in enumerate(call.arguments):
                yield (state_index, call_index, index), name, value


def copied(expression: Expression) -> Expression:
    """The expression with numbers of its own, to be tuned apart from the original's."""
    if isinstance(expression, Number):
        return Number(*expression)
    if isinstance(expression, Apply):
        return Apply(expression.op, tuple(map(copied, expression.operands)))
    return expression
