"""What needs no simulation: reading, showing, exporting and starting files."""

import os
import tomllib
from pathlib import Path

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.write import summary
from gambeta.errors import GambetaError, located
from gambeta.files import read_text, write_text
from gambeta.task import source
from gambeta.task.including import load_behaviour

BehaviourLike = Behaviour | str | Path


def load(behaviour: BehaviourLike) -> Behaviour:
    """The behaviour in a file or a run's folder, or `scripted:TASK`. Loading runs no code."""
    return behaviour if isinstance(behaviour, Behaviour) else load_behaviour(behaviour)


def show(behaviour: BehaviourLike) -> str:
    """A behaviour's whole logic, as text."""
    return summary(load(behaviour))


def list_tasks() -> dict[str, str]:
    """What each built-in task is about, by name."""
    return {
        name: tomllib.loads(source.task_source(name).text)["about"]
        for name in source.builtin_names()
    }


def export_to(
    behaviour: BehaviourLike,
    to: str,
    out: str | Path | None = None,
    *,
    name: str | None = None,
    bindings: str | Path | None = None,
) -> dict[str, str]:
    """A behaviour as code or a picture: the text of each file, by its name.

    Args:
        to: One of `gambeta.export.FORMATS`.
        out: Where to write the main file; any others go beside it. If None, nothing is written.
        name: What the code calls the behaviour.
        bindings: A file that maps sensors and controls to the host's own.
    """
    from gambeta.export import render
    from gambeta.export.bindings import read_bindings

    loaded, table = load(behaviour), None
    if bindings is not None:
        with located(bindings):
            table = read_bindings(read_text(Path(bindings)), loaded)
    if out is not None:
        _check_not_folder(Path(out))
    file = Path(out).name if out else None
    (suffix, main), *companions = render(loaded, to, name=name, bindings=table, file=file).items()
    first = Path(out or f"{name or loaded.name}{suffix}")
    files = {first: main} | {first.with_name(first.stem + end): text for end, text in companions}
    if out is not None:
        if first.suffix.lower() == ".toml":
            raise GambetaError(f"{out}: an export is not TOML. End its name with {suffix}.")
        for path, text in files.items():
            write_text(path, text)
    return {str(path): text for path, text in files.items()}


def new(file: str | Path, like: str | Path = "shoot", *, force: bool = False) -> Path:
    """Write a commented task file to edit, or a behaviour if `like` is `scripted:TASK`."""
    from gambeta.task.template import commented

    path = Path(file)
    _check_not_folder(path)
    if os.path.exists(path) and not force:
        raise GambetaError(f"{path}: this file exists. Choose another name, or pass --force.")
    scripted = str(like).startswith(source.SCRIPTED)
    write_text(path, source.behaviour_source(like).text if scripted else commented(like))
    return path


def _check_not_folder(path: Path) -> None:
    if os.path.isdir(path):
        raise GambetaError(f"{path}: this is a folder. Name the file to write.")
