"""The stages of learning, in order: values, distil, search and simplify; then the score."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.size import size_of
from gambeta.behaviour.write import behaviour_text
from gambeta.errors import GambetaError
from gambeta.learning.arena import Arena, scoring_seeds
from gambeta.learning.budget import Allowance, Budget, Progress
from gambeta.learning.distil import Teacher, distilled
from gambeta.learning.effort import default_budget
from gambeta.learning.evaluate import episodes_of, evaluate_on
from gambeta.learning.horizon import ready_to_score
from gambeta.learning.menu import RANDOM_PLAY, Menu
from gambeta.learning.options import menu_of
from gambeta.learning.recording import Recorder
from gambeta.learning.result import Alternative, Result, Stage
from gambeta.learning.score import difference_of, score_of
from gambeta.learning.search.contest import Contest
from gambeta.learning.search.finish import finished
from gambeta.learning.search.shrink import Shrinker
from gambeta.learning.search.space import Candidate, space_of
from gambeta.learning.search.starts import one_state
from gambeta.learning.search.trials import Trials, lead
from gambeta.learning.search.yardstick import measured
from gambeta.learning.values.learner import Values
from gambeta.task.model import Task
from gambeta.task.pool import with_only

SIMPLIFYING = 0.1
TEACHING = {"auto": 0.04, "q": 0.8}
"""Shares of the budget."""
TEACHING_WITH_CEILING = 0.006


class Session:
    """One run of learning.

    Args:
        start: A behaviour to improve, in place of learning from nothing.
        restructure: Whether anything but its numbers may change.
    """

    def __init__(
        self,
        arena: Arena,
        task: Task,
        seed: int,
        progress: Progress,
        start: Behaviour | None = None,
        restructure: bool = True,
    ) -> None:
        self._arena, self._task, self._seed = arena, task, seed
        self._progress, self._start = progress, start
        self._began = time.monotonic()
        self._allowances: list[Allowance] = []
        self._streams = count()
        self._stages: dict[str, Stage] = {}
        self._contest: Contest | None = None
        self._teacher: Teacher | None = None
        self._risky: dict[int, float] = {}
        self.menu = Menu(arena, task)
        self._space = space_of(task, start)
        self._restructure = restructure and self._space.may_restructure
        self._best = self._space.start or self._first_within_cap()

    @property
    def best_so_far(self) -> Behaviour:
        """What to save if learning cannot go on. It needs no world."""
        return finished(self._contest.champion if self._contest else self._best)

    def run(self, seconds: float | None = None, teacher: Teacher | None = None) -> Result:
        """Learn, for `seconds` if given, and score the result."""
        self._teacher = teacher
        self._budget = (
            Budget(seconds=seconds) if seconds else default_budget(self.menu, self._restructure)
        )
        random = np.random.default_rng(self._stream())
        self._yardstick = measured(self.menu, self._allowance(), random)
        method = self._task.learning.method
        if method == "q":
            self._progress("learning values", 0.0)
            self._best, *others = self._teach(self._trials(), self._allowance(), self._stream())
            flawless = False
        else:
            others, flawless = self._search(teaching=method == "auto" and not self._start)
        self._progress("simplifying", max(self._spent(), 1 - SIMPLIFYING))
        began, before = time.monotonic(), len(self._allowances)
        share = min(SIMPLIFYING, self._spent()) if flawless else SIMPLIFYING
        team = self._space.team
        for space in team:
            trials = self._trials()
            shrinker = Shrinker(trials, share / len(team), method != "q", flawless)
            rivals = others if len(team) == 1 else []
            self._best, sizes = shrinker.shrink(
                self._best.in_space(space), rivals, self._restructure
            )
        behaviour = finished(self._best)
        if self._space.given and not self._beats_start(trials, self._best):
            behaviour = self._space.given
        steps = sum(allowance.steps for allowance in self._allowances[before:])
        self._stages["simplify"] = Stage(steps, time.monotonic() - began, [])
        self._progress("scoring", 1.0)
        smaller = [finished(c) for c in sizes if c is not self._best and len(team) == 1]
        return self._scored(behaviour, smaller)

    def _stream(self) -> tuple[int, int]:
        return self._seed, next(self._streams)

    def _allowance(self) -> Allowance:
        self._allowances.append(Allowance(self._budget))
        return self._allowances[-1]

    def _trials(self) -> Trials:
        allowance = self._allowance()
        trials = Trials(self._arena, self._space, self._yardstick, self._stream(), allowance)
        trials.remember(self._risky)
        return trials

    def _spent(self) -> float:
        steps, episodes, seconds = self._budget
        return max(
            sum(allowance.steps for allowance in self._allowances) / steps,
            sum(allowance.episodes for allowance in self._allowances) / episodes,
            (time.monotonic() - self._began) / seconds,
        )

    def _first_within_cap(self) -> Candidate:
        cap, first = self._task.learning.max_conditions, self._space.blank
        for space in self._space.team:
            states = menu_of(with_only(self._task.pool, space.role.actions)).main.states
            simple = (one_state(first.in_space(space), state.calls) for state in states)
            first = min(simple, key=lambda candidate: candidate.conditions)
            if first.conditions > cap:
                raise GambetaError(
                    f"max_conditions is {cap}, but the simplest action has {first.conditions}. "
                    "Raise it."
                )
        return first

    def _search(self, teaching: bool) -> tuple[list[Candidate], bool]:
        began = time.monotonic()
        cap = max(self._task.learning.max_conditions, *(c.conditions for c in self._best.roles()))
        contest = Contest(self._trials, self._spent, self._best, cap if self._restructure else None)
        self._contest = contest
        tools = self._trials(), self._allowance(), self._stream()
        pupils = 3 if self._teacher else 1
        contest.run(
            1 - SIMPLIFYING,
            lambda: self._progress("searching", self._spent()),
            (lambda: self._teach(*tools)[:pupils]) if teaching or self._teacher else tuple,
        )
        self._best, self._risky, self._contest = contest.champion, contest.risky, None
        self._stages["search"] = Stage(contest.steps, time.monotonic() - began, contest.curve)
        return contest.finalists, contest.flawless

    def _teach(
        self, trials: Trials, allowance: Allowance, stream: Sequence[int]
    ) -> list[Candidate]:
        """Learn values unless there is a teacher already, and distil."""
        method = self._task.learning.method
        share = 0.003 if method == "q" or self._teacher else 0.0001
        if self._teacher is None:
            began, values = time.monotonic(), Values(self.menu, self._yardstick.seen)
            easy = method == "auto" and self._yardstick.ceiling is not None
            allowance.extend(TEACHING_WITH_CEILING if easy else TEACHING[method])
            doing = "learning values" if method == "q" else "searching"
            random = np.random.default_rng(stream)
            values.learn(allowance, random, lambda: self._progress(doing, self._spent()))
            self._stages["values"] = Stage(allowance.steps, time.monotonic() - began, values.curve)
            self._teacher = values
        began = time.monotonic()
        episodes = int(np.clip(share * self._yardstick.affordable, 3, 200))
        found = distilled(self.menu, self._teacher, trials, episodes, self._best)
        self._stages["distil"] = Stage(trials.allowance.steps, time.monotonic() - began, [])
        return found

    def _beats_start(self, trials: Trials, candidate: Candidate) -> bool:
        """Whether it is clearly better than the start, or exactly as good and smaller."""
        start = self._space.start
        assert start is not None
        episodes = int(np.clip(0.02 * trials.allowance.affordable, 30, 20_000))
        worth = trials.worth([candidate, start], trials.seeds(episodes))
        broken = (worth < -trials.yardstick.penalty / 2).sum(axis=1)
        margin, error = lead(*worth)
        if broken[0] != broken[1]:
            return bool(broken[0] < broken[1])
        return bool(margin > 2 * error or (margin == error == 0 and candidate.bulk < start.bulk))

    def _scored(self, behaviour: Behaviour, smaller: list[Behaviour]) -> Result:
        arena, steps = self._arena, sum(allowance.steps for allowance in self._allowances)
        # What is scored is the file, so that no digit differs from what users get.
        behaviour = read_behaviour(behaviour_text(behaviour))
        task, count = ready_to_score(arena, self._task, behaviour)
        seeds = scoring_seeds(self._seed, count)
        evaluation = evaluate_on(Recorder(arena, task, behaviour), seeds)
        score = {"task": task.name, **evaluation.score.as_dict()}
        rounded = {k: float(f"{v:.6g}") if isinstance(v, float) else v for k, v in score.items()}
        behaviour = replace(behaviour, score=rounded)

        references = {"random play": score_of(task, self.menu.play(RANDOM_PLAY, seeds[:500]))}
        if self._teacher:
            references["teacher"] = score_of(task, self._teacher.play(seeds[:500]))
        if task.baseline:
            references["scripted baseline"] = score_of(
                task, episodes_of(arena, task, task.baseline, seeds)
            )
        start = None
        if self._start:
            episodes = episodes_of(arena, task, self._start, seeds)
            references["start"] = score_of(task, episodes)
            start = self._start, difference_of(task, evaluation.episodes, episodes)
        conditions = size_of(behaviour).conditions
        sizes = {conditions: Alternative(behaviour, evaluation.score)}
        cap = max(task.learning.max_conditions, conditions)
        for other in map(read_behaviour, map(behaviour_text, smaller)):
            if (size := size_of(other).conditions) not in sizes and size <= cap:
                sizes[size] = Alternative(
                    other, score_of(task, episodes_of(arena, task, other, seeds))
                )
        return Result(
            evaluation=replace(evaluation, behaviour=behaviour),
            seed=self._seed,
            steps=steps,
            seconds=time.monotonic() - self._began,
            references=references,
            sizes=[sizes[size] for size in sorted(sizes)],
            start=start,
            stages={
                n: self._stages[n]
                for n in ("values", "distil", "search", "simplify")
                if n in self._stages
            },
        )
