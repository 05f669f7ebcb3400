"""Finding the text of a task or behaviour, and changing a task's settings in that text."""

import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from gambeta.errors import GambetaError, located, unknown
from gambeta.files import FORMAT, parse_toml, read_text

BUILTIN = Path(__file__).parent / "builtin"
SCRIPTED = "scripted:"
GYM = "gym:"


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
        return _file(BUILTIN / f"{name}.toml", "task.toml")._replace(place=name)
    path = Path(task)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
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
    if not name.startswith(SCRIPTED):
        return _file(folder / behaviour, "behaviour.toml")
    task = name.removeprefix(SCRIPTED)
    if task not in builtin_names():
        raise unknown("scripted behaviour", task, builtin_names())
    return _file(BUILTIN / f"{task}.scripted.toml", "")._replace(name=task, place=name)


def setting(assignment: str) -> tuple[str, Any]:
    """The key and value in `learning.epsilon=0.1`. A value that is not TOML is taken as text."""
    key, equals, value = assignment.partition("=")
    if not equals or not key.strip():
        raise GambetaError(f"--set {assignment}: write KEY=VALUE, such as learning.epsilon=0.1.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()


def overridden(text: str, settings: Mapping[Any, Any]) -> str:
    """A task's text with these keys set, and its comments kept. A rule's key is its name."""
    if not settings:
        return text
    import tomlkit

    parse_toml(text)
    document = tomlkit.parse(text)
    for key, value in settings.items():
        *path, last = key.split(".") if isinstance(key, str) else key
        with located(f"setting {'.'.join((*path, last))}"):
            table: Any = document
            for part in path:
                table = _inner(table, part)
            if not isinstance(table, MutableMapping):
                raise GambetaError(f"'{path[-1]}' is not a table, so it has no key '{last}'.")
            if isinstance(value, str) and "\n" in value:
                value = tomlkit.string(value, literal="'''" not in value, multiline=True)
            try:
                table[_spelling(table, last)] = value
            except (ValueError, TypeError):
                raise GambetaError(f"a task file cannot hold the value {value!r:.60}.") from None
    return tomlkit.dumps(document)


def _spelling(table: Mapping[str, Any], key: str) -> str:
    return key if key in table else next((k for k in table if k.lower() == key.lower()), key)


def _inner(table: Any, key: str) -> Any:
    import tomlkit

    if isinstance(table, list):
        named = {str(entry.get("name")): entry for entry in table if isinstance(entry, Mapping)}
        if key not in named:
            raise unknown("rule", key, named)
        return named[key]
    if not isinstance(table, MutableMapping):
        raise GambetaError(f"found {table!r:.60} where '{key}' should be inside a table.")
    key = _spelling(table, key)
    if key not in table:
        table[key] = {} if isinstance(table, tomlkit.TOMLDocument) else tomlkit.inline_table()
    elif key.lower() == "robot" and isinstance(table[key], str):
        like = tomlkit.inline_table()
        like["like"] = table[key]
        table[key] = like
    return table[key]


def _file(path: Path, in_run: str) -> Source:
    if path.is_dir():
        path = path / in_run
    with located(path):
        name = path.resolve().parent.name if path.name == in_run else path.stem
        return Source(name, read_text(path), path.parent, str(path))
