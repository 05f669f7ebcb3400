"""Decision trees that lower the cost of wrong choices, rather than their number."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

OBLIQUE_MARGIN = 1.15
"""How much more a sum of sensors must save than the best single one, to be preferred."""


class Split(NamedTuple):
    """`weights · columns < threshold`, or `column == threshold` for a category."""

    columns: list[int]
    weights: list[float]
    threshold: float
    saving: float


@dataclass
class Node:
    """The rows that reach it, their best option and best split, and its sides once it is split."""

    rows: np.ndarray
    option: int
    split: Split | None
    sides: tuple["Node", "Node"] | None = None


def grown(
    readings: np.ndarray, costs: np.ndarray, numeric: list[int], categories: list[int], terms: int
) -> Iterator[Node]:
    """One tree, each time with one more split: always the one that saves most.

    Args:
        readings: Shape (rows, columns).
        costs: What each option costs in each row, with shape (rows, options).
        numeric: The columns that may be summed, up to `terms` at a time.
    """

    def leaf(rows: np.ndarray) -> Node:
        here = costs[rows]
        split = _best_split(readings[rows], here, numeric, categories, terms)
        return Node(rows, int(here.sum(axis=0).argmin()), split)

    root = leaf(np.arange(len(readings)))
    leaves = [root]
    while True:
        yield root
        node = max(leaves, key=lambda node: node.split.saving if node.split else 0.0)
        if node.split is None:
            return
        columns, weights, threshold, _ = node.split
        values = readings[node.rows][:, columns] @ weights
        holds = values == threshold if columns[0] in categories else values < threshold
        node.sides = leaf(node.rows[holds]), leaf(node.rows[~holds])
        leaves = [other for other in leaves if other is not node] + list(node.sides)


def sparse_fit(
    readings: np.ndarray, target: np.ndarray, columns: list[int], most: int
) -> tuple[list[int], list[float], float]:
    """Least squares on a few columns, added while each pays: the columns, weights and constant."""
    means, spreads = readings.mean(axis=0), readings.std(axis=0)
    usable = [column for column in columns if spreads[column] > 1e-12 * abs(means[column])]
    scaled = (readings[:, usable] - means[usable]) / spreads[usable]
    left, residual = scaled.copy(), target - target.mean()
    chosen: list[int] = []
    while len(chosen) < min(most, len(usable)):
        explained = (residual @ left) ** 2 / ((left**2).sum(axis=0) + 1e-9)
        best = int(explained.argmax())
        if explained[best] <= 0.01 * (residual @ residual) + 1e-12:
            break
        chosen.append(best)
        direction = left[:, best] / np.linalg.norm(left[:, best])
        residual = residual - direction * (direction @ residual)
        left -= np.outer(direction, direction @ left)
    picked = [usable[n] for n in chosen]
    weights = np.linalg.lstsq(scaled[:, chosen], target - target.mean())[0] / spreads[picked]
    return picked, weights.tolist(), float(target.mean() - weights @ means[picked])


def _best_split(
    readings: np.ndarray, costs: np.ndarray, numeric: list[int], categories: list[int], terms: int
) -> Split | None:
    totals = costs.sum(axis=0)
    splits = []
    for column, values in enumerate(readings.T):
        if column not in categories:
            splits.append(Split([column], [1.0], *_best_threshold(values, costs)))
            continue
        for value in np.unique(values):
            inside = costs[values == value].sum(axis=0)
            saving = totals.min() - inside.min() - (totals - inside).min()
            splits.append(Split([column], [1.0], float(value), float(saving)))
    first = totals.argmin()
    rivals = np.maximum(costs[:, [first]] - costs, 0).sum(axis=0)
    for rival in np.argsort(-rivals, kind="stable")[:2] if terms > 1 else ():
        columns, weights, _ = sparse_fit(
            readings, costs[:, first] - costs[:, rival], numeric, terms
        )
        if len(columns) > 1:
            threshold, saving = _best_threshold(readings[:, columns] @ weights, costs)
            splits.append(Split(columns, weights, threshold, saving / OBLIQUE_MARGIN))
    best = max(splits, key=lambda split: split.saving)
    return best if best.saving > 1e-9 * totals.max() else None


def _best_threshold(values: np.ndarray, costs: np.ndarray) -> tuple[float, float]:
    order = values.argsort(kind="stable")
    values = values[order]
    middles = (values[:-1] + values[1:]) / 2
    cuts = np.flatnonzero((values[:-1] < middles) & (middles < values[1:]))
    if not len(cuts):
        return 0.0, 0.0
    below = costs[order].cumsum(axis=0)
    after = below[cuts].min(axis=1) + (below[-1] - below[cuts]).min(axis=1)
    return float(middles[cuts[after.argmin()]]), float(below[-1].min() - after.min())
