"""Gymnasium's spaces as flat lists of quantities."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from gambeta.errors import GambetaError
from gambeta.quantity import Quantity, Type

Path = tuple[Any, ...]

MASK = "action_mask"
MAX_SCALARS = 512
_ARRAYS = (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)
_OBSERVE_NUMBERS = (
    "Wrap the environment in a gymnasium.ObservationWrapper that gives a few meaningful numbers, "
    "such as positions and speeds."
)


def leaves(space: Space, path: Path = ()) -> Iterator[tuple[Path, Space]]:
    """The spaces inside nested tuples and dictionaries, in order, each with its path."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, part in parts:
            yield from leaves(part, (*path, key))
    else:
        yield path, space


def size(space: Space) -> int:
    """The number of scalars in a leaf."""
    return math.prod(space.shape or ())


def mask_path(observations: Space, actions: Space) -> Path | None:
    """Where the observation holds the mask of a Discrete action, if it does."""
    for path, leaf in leaves(observations):
        if MASK in path:
            count = masked_choices(actions)
            if path[-1] != MASK or size(leaf) != count:
                raise GambetaError(
                    f"the observation's {MASK} does not fit the action. "
                    f"Make it one array of {count} flags, or give it another name."
                )
            return path
    return None


def masked_choices(actions: Space) -> int:
    """The length of this action's mask."""
    if not isinstance(actions, spaces.Discrete):
        raise GambetaError(
            f"the environment gives an {MASK} for a {type(actions).__name__} action, and only a "
            "Discrete one can be masked. Wrap it to take one Discrete choice among the "
            "combinations, or to leave the mask out."
        )
    return int(actions.n)


def sensors_of(space: Space, mask_at: Path | None) -> list[Quantity]:
    """One unnamed sensor per scalar of an observation, but for its mask."""
    parts = [(path, leaf) for path, leaf in leaves(space) if path != mask_at]
    for path, leaf in parts:
        place = "observation" + "".join(f"[{key!r}]" for key in path)
        if not isinstance(leaf, (spaces.Discrete, *_ARRAYS)):
            raise GambetaError(
                f"the {place} is a {type(leaf).__name__} space, which is not a fixed list of "
                f"numbers. {_OBSERVE_NUMBERS}"
            )
        if _is_image(leaf):
            raise GambetaError(
                f"the {place} is an image of shape {leaf.shape}, and conditions on single pixels "
                f"cannot be read. {_OBSERVE_NUMBERS}"
            )
        if not all(isinstance(key, str | int) for key in path):
            raise GambetaError(f"the {place} has an unusual key. Use strings as keys.")
    count = sum(size(leaf) for _, leaf in parts)
    if not 1 <= count <= MAX_SCALARS:
        raise GambetaError(
            f"the observation has {count:,} numbers, and it must have from 1 to {MAX_SCALARS}. "
            f"{_OBSERVE_NUMBERS}"
        )
    return [
        Quantity("", type=_type(leaf), low=_told(low, -1), high=_told(high, 1), at=path + index)
        for path, leaf in parts
        for index, low, high in _scalars(leaf)
    ]


def controls_of(space: Space) -> list[Quantity]:
    """One unnamed control per scalar of an action."""
    if not isinstance(space, (spaces.Discrete, *_ARRAYS)):
        raise GambetaError(
            f"the action is a {type(space).__name__} space. Wrap the environment in a "
            "gymnasium.ActionWrapper that takes a Discrete, MultiDiscrete, MultiBinary or Box."
        )
    if not 1 <= size(space) <= MAX_SCALARS:
        raise GambetaError(
            f"the action has {size(space):,} numbers, and it must have from 1 to {MAX_SCALARS}. "
            "Wrap the environment in a gymnasium.ActionWrapper that takes a few."
        )
    kind: Type = "number" if _type(space) == "number" else "integer"
    dtype = str(space.dtype) if isinstance(space, _ARRAYS) else ""
    return [
        Quantity("", type=kind, low=low, high=high, at=index, dtype=dtype)
        for index, low, high in _scalars(space)
    ]


def _scalars(space: Any) -> Iterator[tuple[Path, float, float]]:
    """The index and bounds of each scalar in a leaf."""
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        low = np.asarray(space.start, float)
        high = low + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
    for index in np.ndindex(space.shape):
        yield index, float(low[index]), float(high[index])


def _type(space: Space) -> Type:
    if isinstance(space, spaces.MultiBinary) or space.dtype == np.bool_:
        return "boolean"
    return "number" if np.issubdtype(space.dtype, np.floating) else "integer"


def _told(bound: float, side: int) -> float:
    """A sensor's bound, unless it is a huge number that stands for having none."""
    return bound if abs(bound) < 2**31 - 1 else side * math.inf


def _is_image(space: Space) -> bool:
    if not isinstance(space, spaces.Box) or len(space.shape) < 2:
        return False
    pixels = space.dtype == np.uint8 and space.high.max(initial=0) == 255
    return size(space) > (64 if pixels else MAX_SCALARS)
