"""Names for sensors, controls and facts: the user's, the standard ones, or made from paths."""

import keyword
import re
import tomllib
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import gymnasium

from gambeta.errors import GambetaError
from gambeta.language.parse import CONSTANTS
from gambeta.quantity import Quantity

_RESERVED = {*keyword.kwlist, *CONSTANTS, "state_time", "action_done", "action_time"}


def standard_names(environment: gymnasium.Env) -> dict[str, Any]:
    """The entry in `names.toml` for one of Gymnasium's own environments, or else nothing."""
    core = environment.unwrapped
    if core.spec is None or not type(core).__module__.startswith("gymnasium.envs."):
        return {}
    tables = tomllib.loads(files(__package__).joinpath("names.toml").read_text("utf-8"))
    for name, table in tables.items():
        if core.spec.namespace is None and core.spec.name in (name, *table.get("also", ())):
            # A wrapper that changes a space changes what its numbers mean.
            if environment.observation_space != core.observation_space:
                del table["sensors"]
            if environment.action_space != core.action_space:
                return {"sensors": table.get("sensors", {})}
            return table
    return {}


def identifier(text: str, taken: Collection[str] = ()) -> str:
    """A name close to `text` that expressions and exported code can use."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    stem = re.sub(r"\W+", "_", letters).strip("_")
    if not stem[:1].isalpha():
        stem = f"value_{stem}".rstrip("_")
    if stem in _RESERVED:
        stem += "_value"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def check_names(names: Sequence[str], count: int, kind: str, taken: Collection[str] = ()) -> None:
    """Refuse the user's names unless they are `count` usable and distinct ones."""
    if len(names) != count:
        raise GambetaError(
            f"found {len(names)} names, but the environment has {count} {kind}. "
            "Give one name for each, in order."
        )
    used = set(taken)
    for name in names:
        usable = identifier(name, used)
        if name != usable:
            problem = "is taken" if name in used else "cannot be a name"
            raise GambetaError(f"'{name}' {problem}. Use another, such as '{usable}'.")
        used.add(name)


def named(
    quantities: Sequence[Quantity],
    names: Sequence[str] | None,
    standard: dict[str, str],
    stem: str,
    taken: Collection[str] = (),
) -> tuple[Quantity, ...]:
    """The quantities with names and units.

    Args:
        names: The user's, if there are any.
        standard: The unit of each standard name, in order. Ignored unless its length fits.
        stem: Begins a name made from a path that does not begin with a key.
    """
    if len(standard) != len(quantities):
        standard = {}
    names = names or list(standard) or _from_paths([q.at or () for q in quantities], stem, taken)
    units = list(standard.values()) or [""] * len(quantities)
    return tuple(
        replace(quantity, name=name, unit=unit)
        for quantity, name, unit in zip(quantities, names, units, strict=True)
    )


def _from_paths(paths: list[tuple[Any, ...]], stem: str, taken: Collection[str]) -> list[str]:
    prefixes = {path[: end + 1] for path in paths for end in range(len(path))}
    names: list[str] = []
    for path in paths:
        # An index adds nothing when it is the only one.
        if path[-1:] == (0,) and (*path[:-1], 1) not in prefixes:
            path = path[:-1]
        parts = path if path and isinstance(path[0], str) else (stem, *path)
        names.append(identifier("_".join(map(str, parts)), {*taken, *names}))
    return names
