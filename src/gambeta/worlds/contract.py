"""The one contract between simulators and everything that runs on them.

A world is two C functions over flat float64 buffers:

    reset(data, state, random, readings) -> status
    step(data, state, random, controls, readings) -> status

`data` is read-only: the constants of one scenario. `state` is all that changes, so copying it
and `random` copies a compiled world. Both it and `readings` are zero before `reset`, and
`random[0]` is then the episode's seed. `controls` and `readings` hold one block per agent.
A block of readings is: sensors, facts, one flag per masked choice (1 if allowed), and a last
flag that is 1 while the agent has no decision to make.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gambeta.quantity import Quantity

RUNNING = 0
ENDED = 1
"""A real ending: nothing can follow, so the future is worth zero."""
OUT_OF_TIME = 2
"""The world's own time limit: the episode stops, but the future kept its worth."""
REPOSITIONED = 4
"""Something was moved by hand in this step, so rules must not count it as progress."""
FAILED = -1
"""The world cannot go on. If a Python world raised, `Engine.error` holds the exception."""


class Engine:
    """A world made ready to run in this process: the addresses of its two functions."""

    reset_address: int
    step_address: int
    error: BaseException | None = None

    def close(self) -> None:
        """Release whatever the simulator holds."""


class CompiledEngine(Engine):
    """Plain functions compiled by Numba. They keep no state, so threads can share them."""

    def __init__(self, reset: Callable[..., int], step: Callable[..., int]) -> None:
        from gambeta.jit import FLOATS, RANDOM_STATE, address_of

        if (step.__module__ or "").startswith("gambeta."):
            self.reset_address = address_of(reset, FLOATS, FLOATS, RANDOM_STATE, FLOATS)
            self.step_address = address_of(step, FLOATS, FLOATS, RANDOM_STATE, FLOATS, FLOATS)
        else:
            from gambeta.worlds.user_code import guarded_address

            self.reset_address = guarded_address(reset, "reset")
            self.step_address = guarded_address(step, "step")


@dataclass(frozen=True, eq=False)
class World:
    """A simulator in one scenario.

    Attributes:
        sensors: What an agent perceives.
        facts: The truth, which only rules may read.
        start: Makes an engine. For a Python world it must survive cloudpickle.
        tick: Seconds per step, or None if the world has no clock.
        steps: The world's own limit on an episode, if it has one.
        players, opponents: The names of the agents on each side, in the order of their blocks.
        choices: How many values of the first control the world masks; 0 if it masks none.
        compiled: Whether the engine runs without Python. If not, it runs in worker processes.
        version: Raised whenever the dynamics change.
        scene: What a replay needs to draw the world, as JSON data with a "kind".
    """

    name: str
    sensors: tuple[Quantity, ...]
    controls: tuple[Quantity, ...]
    start: Callable[[], Engine]
    facts: tuple[Quantity, ...] = ()
    state_size: int = 0
    data: np.ndarray = field(default_factory=lambda: np.zeros(0))
    tick: float | None = None
    steps: int | None = None
    players: tuple[str, ...] = ("agent",)
    opponents: tuple[str, ...] = ()
    choices: int = 0
    compiled: bool = True
    version: int = 1
    scene: Mapping[str, Any] = field(default_factory=dict)

    @property
    def agents(self) -> int:
        """The number of blocks of readings and of controls."""
        return len(self.players) + len(self.opponents)

    @property
    def block_size(self) -> int:
        """The number of readings per agent."""
        return len(self.sensors) + len(self.facts) + self.choices + 1
