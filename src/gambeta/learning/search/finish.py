"""A candidate as a behaviour that stands alone, with its states named for what they do."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

from gambeta.behaviour.assemble import constant_name
from gambeta.behaviour.model import (
    Action,
    Behaviour,
    Call,
    State,
    blocks,
    retarget,
    rewrite_action,
    targets,
)
from gambeta.behaviour.simplify import without_unused
from gambeta.behaviour.size import callees_run, derived_read, expressions_run, sensors_read
from gambeta.language.tree import Number, substitute
from gambeta.learning.search.edit import NEW_STATE
from gambeta.learning.search.space import Candidate, hidden_arguments
from gambeta.learning.search.tidy import tidied


def finished(candidate: Candidate) -> Behaviour:
    """The behaviour that acts as the candidate does."""
    library, given = candidate.space.library, candidate.space.given
    constants = {constant_name(n).name: value for n, value in enumerate(candidate.constants)}
    behaviour = replace(library, machines={machine.name: machine for machine in candidate.machines})
    behaviour = behaviour.rewritten(lambda expression: substitute(expression, constants))
    learned = [space.blank.main.name for space in candidate.space.team]
    for name in learned:
        behaviour = _with_named_states(behaviour, name, given)
    behaviour = _with_own_actions(behaviour, learned)
    integers = {name for name, q in behaviour.quantities.items() if q.type == "integer"}
    behaviour = behaviour.rewritten(lambda expression: tidied(expression, integers))
    rests = {control.name: Number(control.rest) for control in behaviour.controls}
    actions = {
        name: action
        if (given and name in given.actions) or len(action.controls) < 2
        else action._replace(controls=tuple((c, v) for c, v in action.controls if v != rests[c]))
        for name, action in behaviour.actions.items()
    }
    # What has been learned is no longer scripted.
    name = behaviour.name.removeprefix("scripted ")
    behaviour = replace(behaviour, name=name, actions=actions, locked=(), score={})
    if given is None:
        return without_unused(behaviour)
    # What the author wrote stays, used or not.
    kept = {*callees_run(behaviour), *given.actions, *given.machines}
    read = {*derived_read(behaviour.derived, expressions_run(behaviour)), *given.derived}
    inputs = {*sensors_read(behaviour), *given.quantities}
    return replace(
        behaviour,
        sensors=tuple(s for s in behaviour.sensors if s.name in inputs or s.at is not None),
        derived={name: derived for name, derived in behaviour.derived.items() if name in read},
        actions={name: action for name, action in actions.items() if name in kept},
        machines={name: machine for name, machine in behaviour.machines.items() if name in kept},
        locked=given.locked,
    )


def _free(name: str, taken: Collection[str]) -> str:
    names = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _with_named_states(behaviour: Behaviour, machine: str, given: Behaviour | None) -> Behaviour:
    """States in the order that a reader meets them. The author's keep their names and order."""
    main, written = behaviour.machines[machine], given.machines[machine].states if given else ()
    old = {state.name: [call.name for call in state.calls] for state in written}
    kept = [s for s in main.states if old.get(s.name) == [call.name for call in s.calls]]
    met = [name for block in blocks(main) for name in targets(block)] + [main.otherwise, main.start]
    fresh = sorted(
        (s for s in main.states if s not in kept), key=lambda s: (*met, s[0]).index(s[0])
    )
    run = {state.name: [call.name.rstrip("'") for call in state.calls] for state in main.states}
    # What every state does tells none of them apart.
    common = set.intersection(*map(set, run.values()))
    doing = {
        name: "_and_".join([call for call in calls if call not in common] or calls[:1])
        for name, calls in run.items()
    }
    names = {state.name: state.name for state in kept}
    for state in fresh:
        twins = [other for other in fresh if other != state and doing[other[0]] == doing[state[0]]]
        contrast = _contrast(behaviour, state, twins[0]) if len(twins) == 1 else ""
        names[state.name] = _free((doing[state.name] or "rest") + contrast, names.values())
    states = tuple(state._replace(name=names[state.name]) for state in (*kept, *fresh))
    main = retarget(main._replace(states=states), names)
    return replace(behaviour, machines={**behaviour.machines, machine: main})


def _contrast(behaviour: Behaviour, state: State, twin: State) -> str:
    """How a state differs most from another of the same action, such as "_more_forward"."""
    spans = {c.name: min(c.bounds[1] - c.bounds[0], 1e9) or 1.0 for c in behaviour.controls}
    differences = [(0.0, "")]
    for call, other in zip(state.calls, twin.calls, strict=True):
        if call.name in behaviour.actions:
            mine, theirs = (_baked(behaviour, c, True).controls for c in (call, other))
            for (control, value), (_, other_value) in zip(mine, theirs, strict=True):
                if isinstance(value, Number) and isinstance(other_value, Number):
                    differences.append(
                        ((value.value - other_value.value) / spans[control], control)
                    )
    difference, control = max(differences, key=lambda pair: abs(pair[0]))
    return f"_{'more' if difference > 0 else 'less'}_{control}" if difference else ""


def _baked(behaviour: Behaviour, call: Call, everything: bool = False) -> Action:
    """The action of a call, with the numbers that its hidden arguments stood for."""
    action = behaviour.actions[call.name]
    passed = Call(call.name, behaviour.arguments_of(call))
    values = dict(passed.arguments) if everything else hidden_arguments(passed)
    action = rewrite_action(action, lambda expression: substitute(expression, values))
    return action._replace(arguments=tuple(a for a in action.arguments if a[0] not in values))


def _with_own_actions(behaviour: Behaviour, learned: list[str]) -> Behaviour:
    """Give each state its own copy of an action that hides numbers.

    The originals stay first, at their defaults, since they stand in for forbidden actions.
    """
    actions = {}
    for name, action in behaviour.actions.items():
        hides = hidden_arguments(Call(name, action.arguments))
        key = f"{NEW_STATE}{name}" if hides else name
        actions[key] = _baked(behaviour, Call(name))._replace(name=key)

    def own_call(state: State, call: Call) -> Call:
        if not hidden_arguments(Call(call.name, behaviour.callee(call.name).arguments)):
            return call
        wanted = state.name if len(state.calls) == 1 else call.name.rstrip("'")
        own = _baked(behaviour, call)
        same = (n for n, a in actions.items() if a[1:] == own[1:] and n[0] != NEW_STATE)
        name = next(same, None) or _free(wanted, {*actions, *behaviour.machines})
        actions[name] = own._replace(name=name)
        return Call(name, tuple(a for a in call.arguments if a[0] not in hidden_arguments(call)))

    machines = dict(behaviour.machines)
    for machine in map(behaviour.machines.__getitem__, learned):
        states = (s._replace(calls=tuple(own_call(s, c) for c in s.calls)) for s in machine.states)
        machines[machine.name] = machine._replace(states=tuple(states))
    named = {}
    for key, action in actions.items():
        stand_in = key not in behaviour.actions and key.startswith(NEW_STATE)
        name = _free(f"plain_{key[1:].rstrip(chr(39))}", actions) if stand_in else key
        named[name] = action._replace(name=name)
    return replace(behaviour, actions=named, machines=machines)
