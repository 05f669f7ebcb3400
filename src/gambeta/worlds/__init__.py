"""Simulators, and all that is needed to write a compiled one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gambeta.jit import compiled
    from gambeta.quantity import Quantity
    from gambeta.worlds.contract import (
        ENDED,
        FAILED,
        OUT_OF_TIME,
        REPOSITIONED,
        RUNNING,
        CompiledEngine,
        World,
    )
    from gambeta.worlds.random import normal, uniform

__all__ = [
    "ENDED",
    "FAILED",
    "OUT_OF_TIME",
    "REPOSITIONED",
    "RUNNING",
    "CompiledEngine",
    "Quantity",
    "World",
    "compiled",
    "normal",
    "uniform",
]

_COMPILING = ("compiled", "normal", "uniform")


def __getattr__(name: str) -> Any:
    """Import on first use, so that only those who compile something load the compiler."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    home = "random" if name in _COMPILING else "contract"
    return getattr(import_module(f"{__name__}.{home}"), name)
