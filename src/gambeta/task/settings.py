"""The `[learning]` table."""

from typing import Literal

from pydantic import Field

from gambeta.files import Settings


class Learning(Settings):
    """How a task is learned. One set of defaults serves every task."""

    max_conditions: int = Field(8, ge=0, le=200)
    """The most conditions that the saved behaviour may have."""
    max_terms: int = Field(4, ge=1, le=32)
    """The most sensors in one learned condition or linear action."""
    method: Literal["auto", "q", "evolve"] = "auto"
    """"q" learns values and distils them, "evolve" searches on return, "auto" does both."""
    steps: int | None = Field(None, ge=1)
    """The budget, in world steps. By default it suits the world, and ends when progress does."""
    tolerance: float = Field(0.001, ge=0, le=1)
    """The share of its gain over random play that a behaviour may lose by being made smaller."""
    memory: bool = True
    """Whether the search may give a state transitions of its own, and use state_time."""
    episodes: int | None = Field(None, ge=2, le=1_000_000)
    """Fresh episodes behind the final score: 3,000, or as few as 100 on a Python world."""
    patience: float = Field(60, gt=0)
    """Seconds after which one step of a Python world counts as hung."""

    learner: Literal["q", "sarsa"] = "q"
    """The value learner: Q(λ) or SARSA(λ)."""
    features: Literal["auto", "tiles", "table"] = "auto"
    """Tile coding or one table. "auto" takes a table if all sensors have few values."""
    tilings: int = Field(16, ge=1, le=128)
    """Overlapping grids, in tile coding."""
    bins: int = Field(8, ge=1, le=1_000)
    """The divisions of a numeric sensor, in each grid or in the table."""
    step_size: float = Field(0.1, gt=0, le=1)
    """α: how far a value moves towards its target."""
    discount: float = Field(0.99, ge=0, le=1)
    """γ: what a reward one step later is worth. Scores are never discounted."""
    trace_decay: float = Field(0.9, ge=0, le=1)
    """λ: 0 learns from one step, and 1 from whole episodes."""
    skill_ticks: int = Field(10, ge=1, le=1_000_000)
    """How long a value learner keeps to an action that is a whole behaviour, unless it ends."""
    exploration: Literal["epsilon", "boltzmann"] = "epsilon"
    """ε-greedy choices, or choices in proportion to exp(value / temperature)."""
    epsilon: float = Field(0.1, ge=0, le=1)
    """The share of random choices at the start."""
    epsilon_end: float = Field(0.01, ge=0, le=1)
    """The share of random choices at the end, if that is lower."""
    temperature: float = Field(0.5, gt=0)
    """The Boltzmann temperature at the start, in units of reward."""
    temperature_end: float = Field(0.01, gt=0)
    """The temperature at the end, if that is lower."""
    schedule: Literal["linear", "exponential", "constant"] = "linear"
    """How ε or the temperature falls over the value learner's steps."""
