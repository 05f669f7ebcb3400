"""Loading a behaviour by reference, and teams whose roles are in other files."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.parts import check_alike
from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.roles import as_team, for_roles, role_of
from gambeta.behaviour.write import behaviour_text
from gambeta.errors import GambetaError, located
from gambeta.files import FORMAT, Settings, parse_toml, validated
from gambeta.language.check import Scope
from gambeta.quantity import Quantity
from gambeta.task.nesting import NestedTable, with_nested
from gambeta.task.source import Source, behaviour_source

MAX_FILES = 100


class LineUp(Settings):
    """A team file that only says where each role's behaviour is."""

    format: int = FORMAT
    name: str | None = None
    roles: dict[str, str]


def load_behaviour(behaviour: str | Path) -> Behaviour:
    """The behaviour in a file or a run's folder, or `scripted:TASK`; `#ROLE` takes one role."""
    return included(behaviour)[0]


def included(
    reference: str | Path, folder: Path = Path(), name: str | None = None
) -> tuple[Behaviour, str]:
    """A behaviour, and a text of it that stands alone. `name` serves if the file gives none."""
    return _Loader().load(str(reference), folder, name)


class _Loader:
    def __init__(self) -> None:
        self._chain: list[Source] = []
        self._files = 0

    def load(self, reference: str, folder: Path, name: str | None) -> tuple[Behaviour, str]:
        whole, mark, role = reference.rpartition("#")
        if mark and "\n" not in reference and not os.path.exists(folder / reference):
            with located(reference):
                behaviour = role_of(self._whole(whole, folder, name)[0], role)
            return behaviour, behaviour_text(behaviour)
        return self._whole(reference, folder, name)

    def _whole(self, reference: str, folder: Path, name: str | None) -> tuple[Behaviour, str]:
        source = behaviour_source(reference, folder)
        if os.path.realpath(source.place) in (os.path.realpath(s.place) for s in self._chain):
            circle = " -> ".join(one.place for one in (*self._chain, source))
            raise GambetaError(f"behaviours include each other: {circle}. Break the circle.")
        self._files += 1
        if self._files > MAX_FILES:
            raise GambetaError(f"the team includes more than the limit of {MAX_FILES} files.")
        with located(source.place):
            tables = parse_toml(source.text)
            roles = next((value for key, value in tables.items() if key.lower() == "roles"), None)
            if not (isinstance(roles, Mapping) and any(type(v) is str for v in roles.values())):
                return read_behaviour(source.text, name or source.name), source.text
            self._chain.append(source)
            team = self._team(validated(LineUp, tables), source)
            self._chain.pop()
            return team, behaviour_text(team)

    def _team(self, file: LineUp, source: Source) -> Behaviour:
        members = {}
        for role, reference in file.roles.items():
            with located(f"roles.{role}"):
                members[role] = for_roles(self.load(reference, source.folder, role)[0], [role])
        first = next(iter(members.values()))
        sensors = _joined([sensor for b in members.values() for sensor in b.sensors])
        controls = _joined([control for b in members.values() for control in b.controls])
        team = Behaviour(file.name or source.name, sensors, controls, {}, {}, tick=first.tick)
        scope = Scope({sensor.name: sensor for sensor in sensors})
        for role, member in members.items():
            with located(f"roles.{role}"):
                team = with_nested(team, role, NestedTable(behaviour=role), member, scope, members)
        machines = {role: team.machines[role] for role in members}
        return as_team(replace(team, roles=tuple(members)), machines)


def _joined(quantities: list[Quantity]) -> tuple[Quantity, ...]:
    """Each name once, with bounds wide enough for all who use it."""
    joined: dict[str, Quantity] = {}
    for quantity in quantities:
        known = joined.setdefault(quantity.name, quantity)
        check_alike(quantity, known)
        low, high = min(known.low, quantity.low), max(known.high, quantity.high)
        joined[quantity.name] = replace(known, low=low, high=high)
    return tuple(joined.values())
