"""Tasks as Gymnasium environments. Importing this registers `gambeta/NAME-v0` for each built-in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from gambeta.task.source import builtin_names

if TYPE_CHECKING:
    from gambeta.envs.single import TaskEnv
    from gambeta.envs.vector import TaskVectorEnv

__all__ = ["TaskEnv", "TaskVectorEnv"]

_HOMES = {"TaskEnv": "single", "TaskVectorEnv": "vector"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that registering does not load the compiler."""
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


for _name in builtin_names():
    gymnasium.register(
        f"gambeta/{_name}-v0",
        entry_point=f"{__name__}:TaskEnv",
        vector_entry_point=f"{__name__}:TaskVectorEnv",
        kwargs={"task": _name},
        # The environment checks the order of calls itself, and each wrapper would slow every step.
        order_enforce=False,
        disable_env_checker=True,
    )
