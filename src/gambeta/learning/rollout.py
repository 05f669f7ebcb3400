"""The one loop that plays episodes, for any policy on any world."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gambeta.behaviour.kernel import UNCHOSEN
from gambeta.jit import Pointer, call, compiled, kernel, pointer
from gambeta.task.engines import Blueprint, Engines
from gambeta.task.episode import (
    OUTCOME,
    RETURN,
    SCENARIO,
    STEPS,
    VIOLATED,
    Rig,
    advance,
    begin_episode,
    decide,
    must_choose,
    slots_of,
)
from gambeta.worlds.contract import FAILED, RUNNING

DIRECT, GAVE_UP = -2, -3
"""What a chooser returns if it has set the controls itself, or if it failed."""

EPISODE = np.dtype(
    [(name, float) for name in ("total", "outcome", "violated", "steps", "scenario")]
)
"""What is kept of every episode."""

_NO_COLUMNS = np.zeros(0, np.int64)
_GOING_ON = np.zeros(1, np.int64)
ROOM = 8192
"""Scratch space after the slots, for a chooser: enough for the most options, grids and sensors."""


class Chooser(Protocol):
    """A policy that is not a machine: it picks one of the main machine's states on each tick.

    Its C function takes `(code, slots, shape, weights, room, random)`.
    """

    @property
    def shape(self) -> np.ndarray: ...

    @property
    def weights(self) -> np.ndarray: ...

    def address(self) -> int:
        """The function's address in this process."""


class Players(NamedTuple):
    """Several assembled machines. Row `i` of `starts` is where machine `i` begins in each array."""

    code: np.ndarray
    numbers: np.ndarray
    starts: np.ndarray


class Played(NamedTuple):
    """Episodes in the order asked for.

    Attributes:
        ticks: If recording, the chosen slots at each episode's end and, unless `ends_only`, after
            each decision.
    """

    episodes: np.ndarray
    ticks: np.ndarray


def play(
    engines: Engines,
    blueprint: Blueprint,
    players: Players,
    seeds: np.ndarray,
    span: Sequence[int],
    chooser: Chooser | None = None,
    columns: np.ndarray = _NO_COLUMNS,
    stop: np.ndarray = _GOING_ON,
    ends_only: bool = False,
) -> Played:
    """Play a span of the episodes that pair each player in turn with every seed."""
    rig = engines.rig(blueprint)
    first, last = span
    episodes = np.zeros((last - first, EPISODE.itemsize // 8))
    slots = np.zeros(rig.size + ROOM)
    random = np.zeros(32, np.uint64)  # Long enough to share no cache line with another thread.
    address = chooser.address() if chooser else 0
    shape, weights = (chooser.shape, chooser.weights) if chooser else (stop, slots)
    code, numbers, starts = players
    recorded = []
    while first < last and not stop[0]:
        ticks = np.empty((rig.limit + 4096 if len(columns) else 0, len(columns)))
        results = episodes[len(episodes) - (last - first) :]
        played, rows, failed = _play(
            rig,
            code,
            numbers,
            starts,
            seeds,
            first,
            results,
            slots,
            random,
            address,
            shape,
            weights,
            columns,
            ticks,
            stop,
            ends_only,
        )
        if failed:
            raise engines.failure(blueprint, slots, seeds[(first + played) % len(seeds)])
        recorded.append(ticks[:rows])
        first += played
    return Played(episodes.view(EPISODE)[:, 0], np.concatenate(recorded or [np.zeros((0, 0))]))


@compiled
def keep_episode(rig: Rig, slots: Pointer, episodes: np.ndarray, index: int) -> None:
    """Write a finished episode's row, in the order of `EPISODE`."""
    for column, slot in enumerate((RETURN, OUTCOME, VIOLATED, STEPS, SCENARIO)):
        episodes[index, column] = slots[rig.episode + slot]


@compiled
def _record(slots: Pointer, columns: np.ndarray, ticks: np.ndarray, row: int) -> int:
    for column in range(len(columns)):
        ticks[row, column] = slots[columns[column]]
    return row + 1 if len(columns) else 0


@kernel
def _play(
    rig: Rig,
    all_code: np.ndarray,
    all_numbers: np.ndarray,
    starts: np.ndarray,
    seeds: np.ndarray,
    first: int,
    episodes: np.ndarray,
    buffer: np.ndarray,
    random_states: np.ndarray,
    chooser: int,
    shape: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    ticks: np.ndarray,
    stop: np.ndarray,
    ends_only: bool,
) -> tuple[int, int, bool]:
    """Returns the episodes played, the rows recorded, and whether the next episode failed."""
    slots, random = pointer(buffer, 0), pointer(random_states, 0)
    row = 0
    for index in range(len(episodes)):
        if stop[0] or (len(columns) and row + rig.limit >= len(ticks)):
            return index, row, False
        player, seed = (first + index) // len(seeds), seeds[(first + index) % len(seeds)]
        code = pointer(all_code, starts[player, 0])
        numbers = pointer(all_numbers, starts[player, 1])
        status = begin_episode(rig, code, numbers, slots, random, seed)
        while status == RUNNING:
            for seat in range(len(rig.cast.seats)):
                chosen = UNCHOSEN
                if chooser and must_choose(rig, code, slots, seat):
                    model = (pointer(shape, 0), pointer(weights, 0), pointer(slots, rig.size))
                    own = slots_of(rig, slots, seat)
                    chosen = call(chooser, (code, own, *model, pointer(random, 1)))
                if chosen == GAVE_UP:
                    return index, row, True
                if chosen != DIRECT:
                    decide(rig, code, numbers, slots, seat, chosen)
            row = row if ends_only else _record(slots, columns, ticks, row)
            status = advance(rig, slots, random)
        if status == FAILED:
            return index, row, True
        row = _record(slots, columns, ticks, row)
        keep_episode(rig, slots, episodes, index)
    return len(episodes), row, False
