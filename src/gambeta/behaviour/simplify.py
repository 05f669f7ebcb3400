"""Making a behaviour smaller without changing what it does."""

from dataclasses import replace

from gambeta.behaviour.model import Behaviour, Block, Branch, Machine, retarget, targets
from gambeta.behaviour.size import callees_run, derived_read, expressions_run


def without_unused(behaviour: Behaviour) -> Behaviour:
    """The behaviour without the actions, machines and derived sensors that nothing reaches."""
    kept = {*behaviour.reached(*behaviour.locked), *callees_run(behaviour)}
    trimmed = replace(
        behaviour,
        actions={name: action for name, action in behaviour.actions.items() if name in kept},
        machines={name: machine for name, machine in behaviour.machines.items() if name in kept},
    )
    if behaviour.locked:
        return trimmed
    read = derived_read(behaviour.derived, expressions_run(behaviour))
    return replace(trimmed, derived={name: behaviour.derived[name] for name in read})


def pruned(machine: Machine, skippable: set[str], kept: frozenset[str] = frozenset()) -> Machine:
    """The machine without transitions that cannot matter and states that cannot be reached.

    Args:
        skippable: The states that may be not allowed, so that trying goes on past them.
        kept: States to leave as they are.
    """
    last = None if machine.otherwise in skippable else machine.otherwise
    states = {
        state.name: state
        if not state.transitions or state.name in kept
        else state._replace(transitions=_trimmed(state.transitions, last, skippable))
        for state in machine.states
    }
    has_own = any(state.transitions for state in states.values())
    common, otherwise = (
        _trimmed(machine.transitions, None if has_own else last, skippable),
        machine.otherwise,
    )
    final = common[-1] if common else None
    if isinstance(final, str) and final not in skippable and not kept:
        states = {name: state._replace(transitions=()) for name, state in states.items()}
        common, otherwise, has_own = common[:-1], final, False

    present = sorted(name for name in kept if name in states)
    reached = list(dict.fromkeys([*targets(common), *filter(None, [otherwise]), *present]))
    start = machine.start
    if start not in reached:
        if has_own or otherwise is None or otherwise in skippable:
            reached.append(start)
        else:
            start = otherwise
    for name in reached:
        reached += [n for n in dict.fromkeys(targets(states[name].transitions)) if n not in reached]
    in_use = tuple(state for name, state in states.items() if name in reached)
    return machine._replace(states=in_use, start=start, transitions=common, otherwise=otherwise)


def _trimmed(block: Block, onward: str | None, skippable: set[str]) -> Block:
    """`onward` is the state that is certainly reached if the block reaches none."""
    tried = []
    for item in block:
        tried.append(item)
        if type(item) is str and item not in skippable:
            break
    items: list[Branch | str] = []
    for item in reversed(tried):
        if isinstance(item, str):
            if item != onward:
                items.append(item)
                onward = None if item in skippable else item
        elif then := _trimmed(item.then, onward, skippable):
            items.append(Branch(item.guard, then))
            onward = None
    return tuple(reversed(items))


def merged(machine: Machine, kept: frozenset[str] = frozenset()) -> Machine:
    """The machine with states that do the same, and leave alike, made one.

    Moving between two such states restarted `state_time`, so score the result again.
    """
    first: dict[object, str] = {}
    same = {
        state.name: first.setdefault(state[1:], state.name)
        for state in machine.states
        if state.name not in kept
    }
    states = tuple(s for s in machine.states if same.get(s.name, s.name) == s.name)
    return retarget(machine._replace(states=states), same)
