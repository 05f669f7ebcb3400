"""Finding the text of a task or behaviour, and changing a task's settings in that text."""

import os
import re
import tomllib
from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gambeta.errors import GambetaError, located, unknown
from gambeta.files import FORMAT, MAX_TABLE_DEPTH, parse_toml, read_text

BUILTIN = Path(__file__).parent / "builtin"
SCRIPTED = "scripted:"
GYM = "gym:"

_KEY_PART = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^.]+))""")


class Source(NamedTuple):
    """A file's text. Paths inside it start from `folder`, and messages call it `place`."""

    name: str
    text: str
    folder: Path
    place: str


def builtin_names() -> list[str]:
    """The built-in tasks."""
    return sorted(path.stem for path in BUILTIN.glob("*.toml") if "." not in path.stem)


def task_source(task: str | Path) -> Source:
    """A built-in task, `gym:ID`, a task file, or a run's folder."""
    name = str(task)
    if name.startswith(GYM):
        return gym_source(name.removeprefix(GYM))
    if isinstance(task, str) and name in builtin_names():
        return _file(BUILTIN / f"{name}.toml", "task.toml")._replace(place=name, folder=Path())
    path = Path(task)
    if not os.path.exists(path) and not path.suffix and len(path.parts) == 1:
        raise GambetaError(
            f"{unknown('task', name, builtin_names())} A task is a built-in name, a file or gym:ID."
        )
    return _file(path, "task.toml")


def gym_source(identifier: str | None) -> Source:
    """The task that a Gymnasium environment sets by itself."""
    text = f'format = {FORMAT}\n\n[world]\nkind = "gym"\n'
    if identifier is None:
        return Source("environment", text, Path(), "the environment")
    text = overridden(text, {"world.id": identifier})
    return Source(identifier.rpartition(":")[2], text, Path(), f"{GYM}{identifier}")


def behaviour_source(behaviour: str | Path, folder: Path = Path()) -> Source:
    """`scripted:TASK`, a behaviour file, a run's folder, or a behaviour's own text."""
    name = str(behaviour)
    if "\n" in name:
        return Source("behaviour", name, folder, "the behaviour written here")
    if name in builtin_names() and not os.path.exists(folder / name):
        raise GambetaError(
            f"'{name}' is a task. Give a behaviour file, a run's folder, or {SCRIPTED}{name}."
        )
    if not name.startswith(SCRIPTED):
        return _file(folder / behaviour, "behaviour.toml")
    task = name.removeprefix(SCRIPTED)
    known = sorted(path.name.partition(".")[0] for path in BUILTIN.glob("*.scripted.toml"))
    if task not in known:
        raise unknown("scripted behaviour", task, known)
    return _file(BUILTIN / f"{task}.scripted.toml", "")._replace(name=task, place=name)


def setting(text: str) -> tuple[str, Any]:
    """The key and value in `learning.epsilon=0.1`. A value that is not TOML is taken as text."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise GambetaError(f"--set {text}: write KEY=VALUE, such as learning.epsilon=0.1.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()


def assignment(key: str | Sequence[str], value: Any) -> str:
    """The text that `setting` reads as this key and value."""
    import tomlkit

    dotted = key if isinstance(key, str) else tomlkit.key(key).as_string()
    return f"{dotted}={tomlkit.item(_inline(value)).as_string()}"


def overridden(text: str, settings: Mapping[Any, Any]) -> str:
    """A task's text with these keys set, and its comments kept.

    A key is dotted, as in TOML, or a tuple of its parts. A rule's key is its name or number.
    """
    if not settings:
        return text
    import tomlkit

    parse_toml(text)
    document = tomlkit.parse(text)
    for key, value in settings.items():
        parts = ["".join(p).strip() for p in _KEY_PART.findall(key)] if type(key) is str else key
        with located(f"setting {'.'.join(parts) or key!s:.200}"):
            if not 0 < len(parts) <= MAX_TABLE_DEPTH:
                raise GambetaError("this is not a key. Write one such as learning.epsilon.")
            *path, last = parts
            table: Any = document
            for depth in range(len(path)):
                table = _inner(table, path[: depth + 1])
            if not isinstance(table, MutableMapping):
                raise GambetaError(f"'{path[-1]}' is not a table, so it has no key '{last}'.")
            try:
                table[_spelling(table, last)] = _inline(value)
            except (ValueError, TypeError, RecursionError):
                raise GambetaError(
                    f"a task file cannot hold this {type(value).__name__}."
                ) from None
    return tomlkit.dumps(document)


def _inline(value: Any) -> Any:
    """A value that needs no header, which after a dotted key would capture the keys that follow."""
    import tomlkit

    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    if isinstance(value, str) and "\n" in value:
        literal = "'''" not in value and value.replace("\n", "").isprintable()
        return tomlkit.string(value, literal=literal, multiline=True)
    if hasattr(value, "tolist"):
        return _inline(value.tolist())
    return str(value) if isinstance(value, Path) else value


def _spelling(table: Mapping[str, Any], key: str) -> str:
    return key if key in table else next((k for k in table if k.lower() == key.lower()), key)


def _inner(table: Any, path: Sequence[str]) -> Any:
    """The table at `path`, within the one that holds it. It is made if it is missing."""
    key, place = path[-1], [part.lower() for part in path]
    if isinstance(table, list):
        rules = {str(n): rule for n, rule in enumerate(table, 1) if isinstance(rule, Mapping)}
        named = {str(rule.get(_spelling(rule, "name"), n)): rule for n, rule in rules.items()}
        if key not in named and key not in rules:
            raise unknown("rule", key, named)
        return (rules | named)[key]
    if not isinstance(table, MutableMapping):
        raise GambetaError(f"found {table!r:.60} where '{key}' should be inside a table.")
    key = _spelling(table, key)
    if key not in table and place == ["rules"]:
        return []
    if key not in table:
        table[key] = {} if len(path) == 1 else _inline({})
    elif table[key] is True and place[-1] == "referee":
        table[key] = _inline({})
    elif isinstance(table[key], str) and place[-1] == "robot":
        table[key] = _inline({"like": str(table[key])})
    elif isinstance(table[key], str) and place[:-1] in (["sensors"], ["facts"]):
        table[key] = _inline({"value": str(table[key])})
    return table[key]


def _file(path: Path, in_run: str) -> Source:
    if os.path.isdir(path):
        path = path / in_run
    with located(path):
        text = read_text(path)
    name = path.resolve().parent.name if path.name == in_run else path.stem
    return Source(name, text, path.parent, str(path))
