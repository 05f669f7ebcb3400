"""The description of one sensor, fact or control."""

import math
from dataclasses import dataclass
from typing import Literal

Type = Literal["number", "integer", "boolean", "enum"]


@dataclass(frozen=True)
class Quantity:
    """A named value, always held as a float64.

    Attributes:
        type: A boolean is 0 or 1; an enum is the index of one of `values`.
        low, high: Controls are clipped to these. For sensors they are only a description.
        at: Its path inside a Gymnasium observation or action, such as `("position", 0)`.
            The empty path is the whole value. None if the world is not Gymnasium's.
        dtype: For a control inside a Gymnasium array, the array's NumPy type.
    """

    name: str
    unit: str = ""
    type: Type = "number"
    low: float = -math.inf
    high: float = math.inf
    values: tuple[str, ...] = ()
    about: str = ""
    at: tuple[str | int, ...] | None = None
    dtype: str = ""

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest value, with those that the type implies."""
        if self.type == "boolean":
            return 0.0, 1.0
        if self.type == "enum":
            return 0.0, len(self.values) - 1.0
        return self.low, self.high

    @property
    def rest(self) -> float:
        """The value of a control that no action sets: the one nearest to zero."""
        low, high = self.bounds
        return min(max(0.0, low), high)
