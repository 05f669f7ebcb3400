"""What learning gives back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.size import Size, size_of
from gambeta.learning.evaluate import Evaluation
from gambeta.learning.score import Difference, Score


class Stage(NamedTuple):
    """What one stage of learning spent, and its curve of (its own steps so far, mean return).

    A curve is measured on episodes that guided learning, so it is no score.
    """

    steps: int
    seconds: float
    curve: list[tuple[int, float]]


class Alternative(NamedTuple):
    """The best behaviour of one size, and its score."""

    behaviour: Behaviour
    score: Score


@dataclass(frozen=True)
class Result:
    """A learned behaviour, with its score and how it was found.

    All scores share their episodes; random play and the teacher play only the first 500.

    Attributes:
        references: The scores of those of "random play", "teacher", "scripted baseline" and
            "start" that there were.
        sizes: The best behaviour of each size that paid, smallest first; the saved one is here.
        start: The behaviour that learning set out from, and what the saved one gained over it.
        stages: Those of "values", "distil", "search" and "simplify" that ran.
        steps, seconds: In all. The steps are those of learning, without scoring.
        folder: Where the run was saved, if it was.
    """

    evaluation: Evaluation
    seed: int
    steps: int
    seconds: float
    references: dict[str, Score] = field(default_factory=dict)
    sizes: list[Alternative] = field(default_factory=list)
    start: tuple[Behaviour, Difference] | None = None
    stages: dict[str, Stage] = field(default_factory=dict)
    folder: Path | None = None

    @property
    def behaviour(self) -> Behaviour:
        """The behaviour that was saved."""
        return self.evaluation.behaviour

    @property
    def score(self) -> Score:
        """Its score on episodes that played no part in learning."""
        return self.evaluation.score

    @property
    def size(self) -> Size:
        """Its conditions, terms and states."""
        return size_of(self.behaviour)

    @property
    def mean_return(self) -> float:
        """Its mean undiscounted return."""
        return self.score.mean_return

    @property
    def success_rate(self) -> float | None:
        """The share of its episodes that ended in success, if the task defines it."""
        return self.score.success_rate
