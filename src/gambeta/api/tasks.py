"""Turning what users pass for a task into one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gambeta.errors import GambetaError
from gambeta.task.model import Task
from gambeta.task.read import load_task

Settings = Mapping[str, Any] | None


def task_from(task: Any, settings: Settings, environment: Any = None) -> Task:
    """`task` is a name, a path, or a Gymnasium environment or a factory of one."""
    if isinstance(task, str | Path):
        return load_task(task, settings, environment)
    if environment is not None or not (callable(task) or hasattr(task, "step")):
        raise GambetaError(
            f"the task is {task!r:.60}. Give a built-in name, a file, gym:ID, or an environment."
        )
    return load_task(None, settings, task)


def is_in_python(task: Any, environment: Any) -> bool:
    """Whether the world is an object that the caller gave, which no command could name."""
    return environment is not None or not isinstance(task, str | Path)


def check_whole(name: str, value: Any, least: int, most: int) -> None:
    """Refuse an argument that is not a whole number in range."""
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise GambetaError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")
