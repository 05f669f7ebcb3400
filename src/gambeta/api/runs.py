"""A run's folder."""

import json
import os
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.size import size_of
from gambeta.behaviour.write import behaviour_text
from gambeta.errors import GambetaError
from gambeta.export import render
from gambeta.files import FORMAT, write_text
from gambeta.task.model import Task

RUN_FILES = ("behaviour.toml", "behaviour.py", "task.toml", "result.json", "report.html")


def check_free(out: Path | None, force: bool) -> None:
    """Refuse, before any work is done, a folder that could not or must not be written."""
    folder = out or Path("runs")
    if out and _holds_run(out) and not force:
        raise GambetaError(
            f"{out}: it holds a run already. Choose another folder, or pass --force."
        )
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise GambetaError(f"{folder}: cannot make a run's folder here. Choose another with --out.")


def run_files(task: Task, behaviour: Behaviour, facts: Mapping[str, Any]) -> dict[str, str]:
    """The text of all of a run's files but the report and the other sizes."""
    result = {"format": FORMAT, "task": task.name, **size_of(behaviour)._asdict(), **facts}
    return {
        "behaviour.toml": behaviour_text(behaviour),
        "behaviour.py": render(behaviour, "python")[".py"],
        "task.toml": task.text,
        "result.json": json.dumps(result, indent=2, ensure_ascii=False) + "\n",
    }


def claim_folder(task: Task, out: Path | None, force: bool) -> Path:
    """`out`; or a new folder if that is None, or holds a run that must not be replaced."""
    if out is None:
        return _new_folder(Path("runs", re.sub(r"[^\w-]+", "_", task.name)[:80]))
    return _new_folder(out.resolve()) if _holds_run(out) and not force else out


def save_run(folder: Path, files: Mapping[str, str]) -> None:
    """Write a run's files, in place of any that the folder held."""
    stale = [path for path in folder.glob("sizes/*.toml") if path.stem.isdigit()]
    for name, text in files.items():
        write_text(folder / name, text)
    for path in stale:
        if f"sizes/{path.name}" not in files:
            path.unlink()


def _holds_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in (*RUN_FILES, "sizes"))


def _new_folder(stem: Path) -> Path:
    for number in count(1):
        folder = stem.with_name(f"{stem.name}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise GambetaError(f"{folder}: cannot make the folder: {error.strerror}.") from None
        return folder
    raise AssertionError
