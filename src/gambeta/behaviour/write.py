"""A behaviour as text: its file, and the short form that people read."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from gambeta.behaviour.model import MAIN, Action, Arguments, Behaviour, Block, Machine, State
from gambeta.behaviour.parts import ActionTable
from gambeta.behaviour.roles import ROLE
from gambeta.behaviour.transitions import block_text, call_text, quoted
from gambeta.files import FORMAT
from gambeta.language.check import Scope, enum_of
from gambeta.language.printer import text
from gambeta.language.tree import Expression, Label, Number, is_boolean
from gambeta.quantity import Quantity


def behaviour_text(behaviour: Behaviour) -> str:
    """The file, with the machine first and the tables of sensors and controls last."""
    head = {
        "format": FORMAT,
        "name": behaviour.name,
        "tick": behaviour.tick,
        "masked": behaviour.masked or None,
        "mask_at": behaviour.mask_at,
        "locked": behaviour.locked or None,
    }
    sections = [_entries(head)]
    for kind, machine in _written_machines(behaviour):
        title = kind if machine.name == MAIN else f"{kind}s.{_key(machine.name)}"
        sections += _machine_sections(title, machine)
    inputs = behaviour.sensors
    if behaviour.roles:
        inputs = tuple(sensor for sensor in inputs if sensor.name != ROLE)
    derived, quantities = {}, behaviour.quantities
    for name, (quantity, value) in behaviour.derived.items():
        table = {"value": text(value), **_quantity(quantity)}
        if quantity.type == "number" and _implies_type(value, quantities):
            table["type"] = "number"
        derived[name] = table if len(table) > 1 else table["value"]
    tables = {
        "actions": {name: _action(action) for name, action in behaviour.actions.items()},
        "sensors": derived | {sensor.name: _quantity(sensor) for sensor in inputs},
        "controls": {control.name: _quantity(control) for control in behaviour.controls},
        "score": behaviour.score,
    }
    sections += [[f"[{name}]", *_entries(table)] for name, table in tables.items() if table]
    return "\n\n".join("\n".join(section) for section in sections) + "\n"


def summary(behaviour: Behaviour) -> str:
    """The whole logic on one screen: transitions, what each state does, derived sensors."""
    sections = []
    for kind, machine in _written_machines(behaviour):
        own = any(state.transitions for state in machine.states)
        last = () if own or machine.otherwise is None else (machine.otherwise,)
        written = block_text((*machine.transitions, *last))
        for state in machine.states:
            if state.transitions:
                written.append(f"in {quoted(state.name)}:")
                written += [f"    {line}" for line in block_text(state.transitions)]
        if own and machine.otherwise:
            written.append(f"otherwise: {quoted(machine.otherwise)}")
        if own or machine.otherwise is None:
            written.insert(0, f"start in {quoted(machine.start)}")
        width = max(len(quoted(state.name)) for state in machine.states)
        written.append("")
        for state in machine.states:
            if not re.fullmatch(rf"\w+ = '{re.escape(state.name)}'", doing(behaviour, state)):
                written.append(f"{quoted(state.name):<{width}}  {doing(behaviour, state)}")
        if machine.name != MAIN:
            written = [f"{kind} {quoted(machine.name)}:", *(f"    {n}".rstrip() for n in written)]
        sections.append("\n".join(written).rstrip())
    if behaviour.derived:
        sections.append("\n".join(f"{n} = {text(d.value)}" for n, d in behaviour.derived.items()))
    return "\n\n".join(sections)


def doing(behaviour: Behaviour, state: State) -> str:
    """What a state does, in one line."""
    parts = []
    for call in state.calls:
        action = behaviour.actions.get(call.name)
        if action is None:
            parts.append(f"runs {call_text(call)}")
            continue
        words = ", ".join(f"{name} = {text(value)}" for name, value in action.controls) or "rest"
        if action.lasts is not None:
            words += f", for {text(action.lasts)} {'s' if behaviour.tick else 'ticks'}"
        notes = {"until": action.until, "only when": action.when}
        words += "".join(f", {word} {text(e)}" for word, e in notes.items() if e is not None)
        words += "" if action.interruptible else ", uninterruptible"
        words += f", standing in for {action.external}" if action.external else ""
        parts.append(f"{call_text(call)}: {words}" if call.arguments else words)
    return "; ".join(parts) or "rest"


def _implies_type(value: Expression, quantities: Mapping[str, Quantity]) -> bool:
    return is_boolean(value) or enum_of(value, Scope(quantities)) is not None


def _written_machines(behaviour: Behaviour) -> list[tuple[str, Machine]]:
    """Each machine with its kind. A team's main machine follows from its roles."""
    return [
        ("role" if name in behaviour.roles else "machine", machine)
        for name, machine in behaviour.machines.items()
        if name != MAIN or not behaviour.roles
    ]


def _machine_sections(title: str, machine: Machine) -> list[list[str]]:
    head = {
        "arguments": _sources(machine.arguments) or None,
        "group": machine.group or None,
        "start": machine.start,
    }
    sections = [
        [
            f"[{title}]",
            *_entries(head),
            *_transitions(machine.transitions),
            *_entries({"otherwise": machine.otherwise}),
        ]
    ]
    calls = {}
    for state in machine.states:
        listed = [call_text(call) for call in state.calls]
        calls[state.name] = listed[0] if len(listed) == 1 else listed
    if not any(state.transitions or state.final for state in machine.states):
        return [*sections, [f"[{title}.states]", *_entries(calls)]]
    for state in machine.states:
        entries = _entries({"do": calls[state.name], "final": state.final or None})
        header = f"[{title}.states.{_key(state.name)}]"
        sections.append([header, *entries, *_transitions(state.transitions)])
    return sections


def _transitions(block: Block) -> list[str]:
    escaped = [line.replace("\\", "\\\\").replace('""', '"\\"') for line in block_text(block)]
    return ['transitions = """', *escaped, '"""'] if block else []


def _action(action: Action) -> dict[str, Any]:
    controls = _sources(action.controls)
    if any(name.lower() in ActionTable.model_fields for name in controls):
        controls = {"controls": controls}
    conditions = {"when": action.when, "lasts": action.lasts, "until": action.until}
    return {
        "arguments": _sources(action.arguments) or None,
        **controls,
        **{key: _source(value) for key, value in conditions.items() if value is not None},
        "interruptible": None if action.interruptible else False,
        "external": (action.external == action.name or action.external) or None,
        "group": action.group or None,
    }


def _quantity(quantity: Quantity) -> dict[str, Any]:
    table = {
        "type": None if quantity.type == "number" else quantity.type,
        "unit": quantity.unit or None,
        "min": quantity.low if math.isfinite(quantity.low) else None,
        "max": quantity.high if math.isfinite(quantity.high) else None,
        "values": quantity.values or None,
        "at": quantity.at,
        "dtype": quantity.dtype or None,
        "about": quantity.about or None,
    }
    return {key: value for key, value in table.items() if value is not None}


def _sources(pairs: Arguments) -> dict[str, Any]:
    return {name: _source(value) for name, value in pairs}


def _source(expression: Expression) -> Any:
    if isinstance(expression, Number):
        return bool(expression.value) if expression.boolean else expression.value
    return expression.text if isinstance(expression, Label) else text(expression)


def _entries(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_entries(value))} }}".replace("{  }", "{}")
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
