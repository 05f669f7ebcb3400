"""Identifiers for whatever users named: valid, readable and distinct."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

from gambeta.behaviour.model import MAIN
from gambeta.behaviour.plan import control
from gambeta.export.flow import STAND_IN
from gambeta.export.outline import Outline
from gambeta.export.ports import HOST
from gambeta.language.tree import Name


def identifier(text: str) -> str:
    """`text` in ASCII letters, digits and single underscores, starting with a letter."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    spelt = "".join(f"_u{ord(c):x}_" if c.isalnum() and not c.isascii() else c for c in bare)
    joined = "_".join(re.findall(r"[A-Za-z0-9]+", spelt))
    return f"n{joined}" if joined[:1].isdigit() else joined or "unnamed"


class Namespace:
    """Gives each key one identifier, which no other key has and which is not reserved."""

    def __init__(
        self,
        reserved: Iterable[str] = (),
        *,
        lower: bool = False,
        barred_starts: tuple[str, ...] = (),
    ) -> None:
        self._taken = set(reserved)
        self._given: dict[Hashable, str] = {}
        self._lower, self._barred_starts = lower, barred_starts

    def __call__(self, key: Hashable, wanted: str | None = None) -> str:
        """The identifier of `key`: as near to `wanted`, or to the key itself, as can be."""
        if key not in self._given:
            stem = identifier(str(key) if wanted is None else wanted)
            stem = stem.lower() if self._lower else stem
            name = stem = f"the_{stem}" if stem.startswith(self._barred_starts) else stem
            count = 1
            while name in self._taken:
                count += 1
                name = f"{stem}_{count}"
            self.fix(key, name)
        return self._given[key]

    def fix(self, key: Hashable, name: str) -> None:
        """Give `key` exactly this name."""
        self._taken.add(name)
        self._given[key] = name

    def claim(self, key: Hashable, name: str) -> None:
        """Give `key` exactly this name, if it is free."""
        if name not in self._taken:
            self.fix(key, name)

    def inner(self) -> "Namespace":
        """A namespace for a function's parameters, which hide nothing of this one."""
        return Namespace(self._taken, lower=True)


def variable_names(outline: Outline, space: Namespace, *, by_host: bool = False) -> Namespace:
    """`space` with every variable named, the ports first so that they keep their names.

    `by_host` says that the host reads and writes the ports' variables, so they take its names.
    """
    for port in (*outline.inputs, *outline.outputs):
        own = port.quantity.name
        converted = f"{own}_{port.unit or 'host'}" if port.conversion else own
        space(port.variable.name, port.name if by_host else converted)
    for port in (*outline.inputs, *outline.outputs):
        if by_host and port.conversion and identifier(port.name) == port.quantity.name:
            own = port.quantity.name
            key = own if port in outline.inputs else control(own).name
            space(key, f"{own}_{port.quantity.unit or 'index'}")
    for flag, (_, action) in outline.mask.items():
        space(flag.name, f"may_{identifier(action)}")
    for name in (*outline.variables, *(flow.state for flow in outline.flows.values())):
        space(name.name, wanted_name(name))
    return space


def wanted_name(variable: Name) -> str:
    """What to call a variable, were no name taken."""
    owner, _, name = variable.name.rpartition(":")
    name = name.removeprefix(HOST).removeprefix("@control.")
    return name if owner == MAIN else f"{owner} {name}"


def routine_title(routine: str) -> str:
    """What to call a routine."""
    return routine.strip() if routine.startswith(STAND_IN) else routine
