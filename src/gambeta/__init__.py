"""Learn state machines small enough to read, with an honest score and code for the robot."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gambeta.api.evaluating import evaluate, watch
    from gambeta.api.files import export_to, list_tasks, load, new, show
    from gambeta.api.learning import Interrupted, LimitBroken, learn, learn_values
    from gambeta.api.matches import match
    from gambeta.errors import GambetaError, WorldError

__all__ = [
    "GambetaError",
    "Interrupted",
    "LimitBroken",
    "WorldError",
    "evaluate",
    "export_to",
    "learn",
    "learn_values",
    "list_tasks",
    "load",
    "match",
    "new",
    "show",
    "watch",
]

_HOMES = ("errors", "api.files", "api.evaluating", "api.learning", "api.matches")


def __getattr__(name: str) -> Any:
    """Import on first use, lightest module first, so that `--help` and workers start quickly."""
    if name in __all__:
        for home in _HOMES:
            if found := vars(import_module(f"gambeta.{home}")).get(name):
                return found
    raise AttributeError(f"module 'gambeta' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
