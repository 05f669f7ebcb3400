"""The host's own names, units and enums for a behaviour's sensors, controls and skills."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gambeta.behaviour.model import Behaviour
from gambeta.errors import GambetaError, located, unknown
from gambeta.files import FORMAT, Settings, parse_toml, validated
from gambeta.quantity import Quantity

_HOST_NAME = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
_SCALES = {
    ("m", "mm"): 1000.0,
    ("m", "cm"): 100.0,
    ("rad", "deg"): 180 / math.pi,
    ("s", "ms"): 1000.0,
}


class Binding(NamedTuple):
    """How the host holds one sensor or control.

    Attributes:
        scale: The host's value is the behaviour's times this.
        values: The host's name or number for each value of an enum, or for false and true.
    """

    name: str
    unit: str = ""
    scale: float = 1.0
    values: tuple[str, ...] | tuple[int, ...] = ()


@dataclass(frozen=True)
class Bindings:
    """What is left out keeps the behaviour's own name and unit."""

    sensors: Mapping[str, Binding] = field(default_factory=dict)
    controls: Mapping[str, Binding] = field(default_factory=dict)
    skills: Mapping[str, str] = field(default_factory=dict)


class BindingTable(Settings):
    """One sensor or control. A bare text is short for its `name`."""

    name: str | None = None
    unit: str | None = None
    scale: float | None = None
    values: dict[str, Any] = {}


class BindingsFile(Settings):
    """The whole file."""

    format: int = FORMAT
    sensors: dict[str, Any] = {}
    controls: dict[str, Any] = {}
    skills: dict[str, str] = {}


def read_bindings(text: str, behaviour: Behaviour) -> Bindings:
    """The checked bindings in a file's text."""
    file = validated(BindingsFile, parse_toml(text))
    for name in file.sensors.keys() & behaviour.derived.keys():
        raise GambetaError(f"sensors.{name}: the export computes it. Bind the sensors it reads.")
    skills = dict.fromkeys(a.external for a in behaviour.actions.values() if a.external)
    for skill, host in file.skills.items():
        with located(f"skills.{skill}"):
            if skill not in skills:
                raise unknown("external skill", skill, skills)
            _check_host_name(host)
    return Bindings(
        _read_table(file.sensors, behaviour.sensors, "sensor"),
        _read_table(file.controls, behaviour.controls, "control"),
        file.skills,
    )


def _read_table(
    table: Mapping[str, Any], quantities: Sequence[Quantity], kind: str
) -> dict[str, Binding]:
    known = {quantity.name: quantity for quantity in quantities}
    owners = {name: name for name in known if name not in table}
    bound = {}
    for name, entry in table.items():
        place = f"{kind}s.{name}"
        read = validated(BindingTable, {"name": entry} if isinstance(entry, str) else entry, place)
        with located(place):
            if name not in known:
                raise unknown(kind, name, known)
            if read.name is not None:
                _check_host_name(read.name)
            quantity, host = known[name], read.name or name
            if owners.setdefault(host, name) != name:
                raise GambetaError(f"'{host}' already names '{owners[host]}'. Choose another.")
            unit = quantity.unit if read.unit is None else read.unit
            scale = _scale(quantity, unit, read.scale)
            bound[name] = Binding(host, unit, scale, _values(quantity, read.values))
    return bound


def _check_host_name(name: str) -> None:
    if not _HOST_NAME.fullmatch(name):
        raise GambetaError(
            f"{name!r:.60} cannot be a name in code. Use ASCII letters, digits and underscores, "
            "with dots between the parts."
        )


def _scale(quantity: Quantity, unit: str, scale: float | None) -> float:
    if scale is None and unit != quantity.unit:
        (ours, _, per), (theirs, _, host_per) = quantity.unit.partition("/"), unit.partition("/")
        if per != host_per or (ours, theirs) not in _SCALES:
            raise GambetaError(
                f"cannot convert '{quantity.unit}' to '{unit}'. Give the scale: the host's value "
                "divided by the behaviour's."
            )
        scale = _SCALES[ours, theirs]
    if scale == 0:
        raise GambetaError("scale = 0 would lose the value. Give the host's value for 1.")
    if scale not in (None, 1) and (quantity.values or quantity.type == "boolean"):
        raise GambetaError(f"scale = {scale:g}, but it is not a measure. Give 'values' instead.")
    return scale or 1.0


def _values(quantity: Quantity, table: Mapping[str, Any]) -> tuple[Any, ...]:
    if not table:
        return ()
    own = ("false", "true") if quantity.type == "boolean" else quantity.values
    for label in table:
        if label not in own:
            raise unknown("value", label, own)
    if missing := [label for label in own if label not in table]:
        raise GambetaError(f"values has nothing for '{missing[0]}'. Give every value.")
    values = tuple(table[label] for label in own)
    if {type(value) for value in values} not in ({str}, {int}) or len({*values}) < len(values):
        raise GambetaError(
            f"values = {list(values)!r:.80}. Give distinct names, or distinct whole numbers."
        )
    for value in values:
        if isinstance(value, str):
            _check_host_name(value)
    return values
