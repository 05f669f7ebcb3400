"""Controls into actions, and what an environment returns into readings.

These run on every step, so each builder chooses once and returns a function that does little.
"""

import ctypes
import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from gambeta.quantity import Quantity
from gambeta.worlds.gym.failures import BadValue
from gambeta.worlds.gym.spaces import MASK, Path, leaves

_FIX_VALUE = "Make the environment return a finite number there."


@dataclass(frozen=True)
class Layout:
    """What goes where in the buffers.

    Attributes:
        info_keys: The entries of `info` that follow reward, terminated and truncated.
        choices: The length of the action mask, or 0.
        mask_at: The mask's path in the observation. None if it is in `info`.
    """

    sensors: tuple[Quantity, ...]
    controls: tuple[Quantity, ...]
    info_keys: tuple[str, ...]
    choices: int
    mask_at: Path | None


def _views(count: int) -> Callable[[int], Any]:
    """A function from an address to the `count` floats there."""
    array = ctypes.c_double * count
    return lru_cache(256)(
        lambda address: memoryview(array.from_address(address)).cast("B").cast("d")
    )


def action_reader(space: Space, controls: Sequence[Quantity]) -> Callable[[int], Any]:
    """A function from the address of the controls to a new action that lies in `space`."""
    view_at = _views(len(controls))
    limits = [(index, control.low, control.high) for index, control in enumerate(controls)]
    dtype, shape = space.dtype, space.shape or ()
    whole, flat = controls[0].type == "integer", len(shape) == 1
    _, lowest, highest = limits[0]

    def clipped(values: Sequence[float]) -> list[float]:
        for control, value in zip(controls, values, strict=True):
            if math.isnan(value):
                raise BadValue(
                    f"the control '{control.name}' is nan", "Correct the action that sets it."
                )
        return [min(max(values[index], low), high) for index, low, high in limits]

    def choice(address: int) -> int:
        value = view_at(address)[0]
        return round(value if lowest <= value <= highest else clipped([value])[0])

    def array(address: int) -> np.ndarray:
        values = view_at(address).tolist()
        # The bounds are exact in the space's dtype, so the cast cannot round past them.
        for index, low, high in limits:
            if not low <= values[index] <= high:
                values = clipped(values)
                break
        action = np.array(list(map(round, values)) if whole else values, dtype)
        return action if flat else action.reshape(shape)

    return choice if isinstance(space, spaces.Discrete) else array


def readings_writer(space: Space, layout: Layout) -> Callable[..., None]:
    """A function of an address and the five results of a step, which writes the readings there."""
    count = len(layout.sensors) + 3 + len(layout.info_keys) + layout.choices
    view_at, pack = _views(count), struct.Struct(f"{count}d").pack_into
    flatten = _flattener(space, layout.mask_at)
    has_extras = bool(layout.info_keys or layout.choices)
    isfinite = math.isfinite

    def write(
        address: int, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Any
    ) -> None:
        try:
            values = flatten(observation)
            values += (reward, terminated, truncated)
            if has_extras:
                values += [info.get(key, 0) for key in layout.info_keys]
                values += _flags(layout, observation, info)
            view = view_at(address)
            pack(view, 0, *values)
            if isfinite(sum(view)):
                return
        except (TypeError, ValueError, LookupError, AttributeError, struct.error):
            pass
        # The quick way cannot say what is wrong, nor take a list for an array.
        values = _checked(space, layout, observation, (reward, terminated, truncated), info)
        pack(view_at(address), 0, *values)

    return write


def _flattener(space: Any, mask_at: Path | None, path: Path = ()) -> Callable[[Any], list[Any]]:
    """A function from a well-formed observation to a new list of its scalars."""
    if path == mask_at:
        return lambda _: []
    if isinstance(space, spaces.Dict | spaces.Tuple):
        keys: Any = space.keys() if isinstance(space, spaces.Dict) else range(len(space))
        parts = [(key, _flattener(space[key], mask_at, (*path, key))) for key in keys]
        return lambda value: [scalar for key, part in parts for scalar in part(value[key])]
    if not space.shape:
        return lambda value: [value]
    if len(space.shape) == 1:
        return np.ndarray.tolist
    return lambda value: value.ravel().tolist()


def mask_of(mask_at: Path | None, observation: Any, info: Any) -> Any:
    """The action mask that came with an observation, or None."""
    if mask_at is None:
        return info.get(MASK)
    return reduce(getitem, mask_at[:-1], observation).get(MASK)


def _flags(layout: Layout, observation: Any, info: Any) -> list[bool]:
    mask = mask_of(layout.mask_at, observation, info) if layout.choices else None
    if mask is None:
        return [True] * layout.choices
    flags = np.asarray(mask, bool).ravel().tolist()
    if len(flags) != layout.choices:
        raise BadValue(
            f"the {MASK} has {len(flags)} flags", f"Give one for each of {layout.choices} actions."
        )
    return flags


def _checked(
    space: Space, layout: Layout, observation: Any, outcome: tuple[Any, ...], info: Any
) -> list[float]:
    try:
        scalars = [
            scalar
            for path, leaf in leaves(space)
            if path != layout.mask_at
            for scalar in np.reshape(reduce(getitem, path, observation), leaf.shape or ()).flat
        ]
    except (TypeError, ValueError, LookupError):
        raise BadValue(
            f"the observation is {observation!r:.200}",
            f"Make it fit the observation space, {space!r:.200}.",
        ) from None
    if not hasattr(info, "get") and (layout.info_keys or layout.choices):
        raise BadValue(f"the info is {info!r:.80}", "Make the environment return a dictionary.")
    labels = [f"the sensor '{sensor.name}'" for sensor in layout.sensors]
    labels += ["the reward", "terminated", "truncated"]
    labels += [f"info[{key!r}]" for key in layout.info_keys]
    values = [*scalars, *outcome, *(info.get(key, 0) for key in layout.info_keys)]
    return [*map(_number, labels, values), *_flags(layout, observation, info)]


def _number(label: str, value: Any) -> float:
    try:
        number = float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise BadValue(f"{label} is {value!r:.80}", _FIX_VALUE) from None
    if not math.isfinite(number):
        raise BadValue(f"{label} is {number}", _FIX_VALUE)
    return number
