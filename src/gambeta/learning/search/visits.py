"""What a machine senses as it plays: where new thresholds come from, and how far to move them."""

from collections.abc import Sequence

import numpy as np

from gambeta.language.tree import Apply, Expression, Name

MAX_TICKS = 1_000
LAST_TICKS = 20


class Visits:
    """A sample of ticks.

    Attributes:
        readings: Each sensor's reading on each tick.
        columns: Each feature's reading on each tick.
        states: The name of the state that acted on each tick.
        focus: The ticks about which sums pivot when they are tuned.
        ending: The ticks shortly before the end of the worse episodes.
    """

    def __init__(
        self, features: Sequence[Expression], readings: dict[str, np.ndarray], states: list[str]
    ) -> None:
        self.readings, self.states = readings, states
        self.ending: list[int] = []
        self.focus: np.ndarray | slice = slice(None)
        self.columns: dict[Expression, np.ndarray] = {}
        for feature in features:
            inner = feature.operands[0] if isinstance(feature, Apply) else feature
            assert isinstance(inner, Name)
            column = readings[inner.name]
            self.columns[feature] = column if inner is feature else abs(column)
        self._focused: dict[Expression, tuple[float, float]] = {}
        self._sorted: dict[Expression, np.ndarray] = {}
        self._moments: dict[Expression, tuple[float, float]] = {}

    def moments(self, feature: Expression) -> tuple[float, float] | None:
        """A feature's mean and standard deviation, if it was sampled and it varied."""
        if feature not in self._moments and feature in self.columns:
            self._moments[feature] = _mean_and_spread(self.columns[feature])
        found = self._moments.get(feature)
        return found if found and found[1] > 1e-12 * abs(found[0]) else None

    def in_focus(self, feature: Expression) -> tuple[float, float]:
        """A sampled feature's mean and standard deviation over the ticks in focus."""
        if feature not in self._focused:
            self._focused[feature] = _mean_and_spread(self.columns[feature][self.focus])
        return self._focused[feature]

    def tells_something(self, feature: Expression) -> bool:
        """Whether a feature varied and, if it is an absolute value, both signs were met."""
        if isinstance(feature, Apply):
            signed = self.columns[feature.operands[0]]
            if not signed.min() < 0 < signed.max():
                return False
        return self.moments(feature) is not None

    def is_sided(self, feature: Expression) -> bool:
        """Whether a sensor's readings lie about evenly on both sides of zero."""
        mean, spread = self.moments(feature) or (1.0, 0.0)
        return type(feature) is Name and abs(mean) < 0.6 * spread

    def spacing(self, feature: Expression, value: float) -> float | None:
        """How far a threshold at `value` moves to pass about a tenth of the distinct readings."""
        if not self.moments(feature):
            return None
        if feature not in self._sorted:
            self._sorted[feature] = np.unique(self.columns[feature])
        readings = self._sorted[feature]
        reach = len(readings) // 10 + 1
        rank = int(readings.searchsorted(value))
        low, high = max(rank - reach, 0), min(rank + reach, len(readings) - 1)
        return float(readings[high] - readings[low]) * reach / max(high - low, 1) or None


def _mean_and_spread(column: np.ndarray) -> tuple[float, float]:
    mean = float(column.sum()) / len(column)
    centred = column - mean
    return mean, (float((centred * centred).sum()) / len(column)) ** 0.5
