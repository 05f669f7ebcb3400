"""Features: which cells of a table, or of several overlapping grids, a reading falls in.

shape     sensors, grids, options, each sensor's slot, then per grid: its first cell,
          its sensors, and for each of those: which, its stride, its cells
weights   per sensor: centre, spread (0 if discrete) and bins; then one value per cell and option
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gambeta.errors import GambetaError
from gambeta.jit import Pointer, compiled
from gambeta.quantity import Quantity
from gambeta.task.settings import Learning

SENSORS, GRIDS, OPTIONS, FIRST_SLOT = range(4)
MAX_VALUES = 20_000_000
MAX_GRID_CELLS = 8_000
MAX_DISCRETE = 100_000


class Features(NamedTuple):
    """`cells` is the shape of the table, or None for tile coding."""

    shape: np.ndarray
    weights: np.ndarray
    cells: tuple[int, ...] | None


def features_for(
    sensors: Sequence[Quantity], seen: np.ndarray, options: int, settings: Learning, by_role: bool
) -> Features:
    """Features of these sensors, scaled to readings `seen` of shape (ticks, sensors).

    If `by_role`, the first sensor is in every grid, so that roles share no values.
    """
    discrete = [s.type != "number" and s.bounds[1] - s.bounds[0] < MAX_DISCRETE for s in sensors]
    counts = [
        int(s.bounds[1] - s.bounds[0]) + 1 if whole else settings.bins
        for s, whole in zip(sensors, discrete, strict=True)
    ]
    small = all(discrete) and math.prod(counts) <= MAX_DISCRETE
    table = settings.features == "table" or (settings.features == "auto" and small)
    if table:
        grids = [list(range(len(sensors)))]
    else:
        # A shifted grid overhangs by one cell.
        counts = [count + (not whole) for count, whole in zip(counts, discrete, strict=True)]
        grids = [
            _subset(counts, np.random.default_rng(n), by_role) for n in range(settings.tilings)
        ]
    shape = [len(sensors), len(grids), options, *range(len(sensors))]
    cells = 0
    for grid in grids:
        shape += [cells, len(grid)]
        stride = math.prod(counts[sensor] for sensor in grid)
        cells += stride
        if cells * options > MAX_VALUES:
            raise GambetaError(
                f"learning.features: this needs over {MAX_VALUES:,} values. "
                'Use fewer sensors or bins, or features = "tiles".'
            )
        for sensor in grid:
            stride //= counts[sensor]
            shape += [sensor, stride, counts[sensor]]
    scales = [
        (sensor.bounds[0], 0.0, 0.0) if whole else (*_centre_and_spread(column), settings.bins)
        for sensor, whole, column in zip(sensors, discrete, seen.T, strict=True)
    ]
    weights = np.concatenate([np.ravel(scales), np.zeros(cells * options)])
    return Features(np.array(shape, np.int64), weights, tuple(counts) if table else None)


def _subset(counts: list[int], random: np.random.Generator, keep_first: bool) -> list[int]:
    chosen = [0] * keep_first
    for sensor in (random.permutation(len(counts) - keep_first) + keep_first).tolist():
        if not chosen or counts[sensor] * math.prod(counts[n] for n in chosen) <= MAX_GRID_CELLS:
            chosen.append(sensor)
    return chosen


def _centre_and_spread(readings: np.ndarray) -> tuple[float, float]:
    """Cells are finest at zero if the readings come near it, since goals and errors lie there."""
    distinct = np.unique(readings)
    low, middle, high = np.quantile(distinct, [0, 0.5, 1])
    centre = 0.0 if low - (high - low) / 4 <= 0 <= high + (high - low) / 4 else middle
    return float(centre), float(np.quantile(abs(distinct - centre), 0.5)) or 1.0


@compiled
def find_cells(shape: Pointer, weights: Pointer, slots: Pointer, cells: Pointer) -> None:
    """Write where each grid's values for these readings start in `weights`.

    `cells` needs room for the grids and, after them, the sensors.
    """
    sensors, grids = shape[SENSORS], shape[GRIDS]
    for sensor in range(sensors):
        centre, spread, bins = weights[3 * sensor], weights[3 * sensor + 1], weights[3 * sensor + 2]
        offset = slots[shape[FIRST_SLOT + sensor]] - centre
        # Squashing needs no bounds, which many sensors lack.
        squashed = bins * (0.5 + 0.5 * offset / (abs(offset) + spread))
        cells[grids + sensor] = squashed if spread > 0.0 else offset
    at = FIRST_SLOT + sensors
    for grid in range(grids):
        cell = shape[at]
        for part in range(shape[at + 1]):
            sensor, stride = shape[at + 2 + 3 * part], shape[at + 3 + 3 * part]
            shift = grid * (2 * sensor + 1) / grids
            position = cells[grids + sensor] + shift - int(shift)
            cell += stride * int(min(max(position, 0.0), shape[at + 4 + 3 * part] - 1.0))
        cells[grid] = 3 * sensors + cell * shape[OPTIONS]
        at += 2 + 3 * shape[at + 1]


@compiled
def sum_values(shape: Pointer, weights: Pointer, cells: Pointer, values: Pointer) -> None:
    """Write each option's value."""
    for option in range(shape[OPTIONS]):
        values[option] = 0.0
    for grid in range(shape[GRIDS]):
        first = int(cells[grid])
        for option in range(shape[OPTIONS]):
            values[option] += weights[first + option]
