"""Learning a behaviour, or values alone."""

import shlex
import time as clock
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gambeta.api.files import BehaviourLike, load
from gambeta.api.runs import check_free, claim_folder, run_files, save_run
from gambeta.api.tasks import Settings, check_whole, is_in_python, task_from
from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.size import size_of
from gambeta.behaviour.write import behaviour_text
from gambeta.errors import GambetaError
from gambeta.learning.arena import MAX_SEED, Arena, learning_seeds
from gambeta.learning.budget import Allowance, Budget, Progress
from gambeta.learning.horizon import with_step_limit
from gambeta.learning.menu import RANDOM_PLAY, Menu
from gambeta.learning.outside import OutsideTeacher
from gambeta.learning.recording import Recorder
from gambeta.learning.result import Result
from gambeta.learning.session import Session
from gambeta.learning.values.learner import Values
from gambeta.task.model import Task


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during learning. The best behaviour so far was saved, without a score."""

    def __init__(self, behaviour: Behaviour, folder: Path | None, in_python: bool = False) -> None:
        super().__init__(f"Stopped. {_where(folder, in_python)}")
        self.behaviour, self.folder = behaviour, folder


class LimitBroken(GambetaError):
    """The best behaviour found breaks a `never` rule. Its run was saved, to be looked into."""

    def __init__(self, result: Result) -> None:
        evaluation = result.evaluation
        broken = [
            r.name for r in evaluation.task.rules if r.never and evaluation.usage.fired[r.name]
        ]
        super().__init__(
            f"no behaviour without violations was found. The best breaks "
            f"{', '.join(map(repr, broken))} in {result.score.violations:,} of "
            f"{result.score.episodes:,} episodes. Allow more conditions or steps, or give it the "
            "sensors and actions to keep the rule."
        )
        self.result = result


def learn(
    task: Any,
    *,
    out: str | Path | Literal[False] | None = None,
    seed: int = 0,
    steps: int | None = None,
    time: float | None = None,
    max_conditions: int | None = None,
    method: str | None = None,
    learner: str | None = None,
    start: BehaviourLike | None = None,
    keep_structure: bool = False,
    teacher: Any = None,
    environment: Any = None,
    settings: Settings = None,
    jobs: int | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Learn a readable behaviour, score it on fresh episodes and save the run.

    Args:
        task: A built-in name, a task file, `gym:ID`, or a Gymnasium environment or its factory.
        out: The run's folder: by default a new one under `runs`, and none if False.
        seed: It fixes the result, whatever `jobs` is, unless `time` is given.
        steps, time: The budget, in world steps or in seconds.
        max_conditions, method, learner: Override the task's `[learning]` keys of those names.
        start: A behaviour to improve. With `keep_structure`, only its numbers change.
        teacher: A function from observation to action, or a model with `predict`, to distil.
        environment: An environment or factory to serve as the world of a task file.
        settings: Overrides of any of the task's keys, such as `{"learning.epsilon": 0.1}`.
        force: Replace a run that `out` holds.
        progress: Called with what is going on and the share of the budget that is spent.

    Raises:
        Interrupted: On Ctrl-C, once the best behaviour so far is saved.
        WorldError: If the world fails. The error's `behaviour` is the best so far, which is saved.
        LimitBroken: If the result breaks a `never` rule.
    """
    began, progress = clock.monotonic(), progress or (lambda *_: None)
    check_whole("seed", seed, 0, MAX_SEED)
    if time is not None and (steps is not None or not 0 < time < float("inf")):
        raise GambetaError("give a budget of either steps or a time, in seconds above zero.")
    named = {"steps": steps, "max_conditions": max_conditions, "method": method, "learner": learner}
    overrides = {f"learning.{key}": value for key, value in named.items() if value is not None}
    loaded = task_from(task, {**(settings or {}), **overrides}, environment)
    given = _checked_start(start, loaded, keep_structure, teacher, max_conditions)
    folder = Path(out) if out else None
    if out is not False:
        check_free(folder, force)

    session, in_python = None, is_in_python(task, environment)
    try:
        with ExitStack() as stack:
            progress("starting", 0.0)
            arena = stack.enter_context(Arena(loaded, jobs))
            loaded = with_step_limit(arena, loaded)
            left = time and max(time - (clock.monotonic() - began), time / 4)
            session = Session(arena, loaded, int(seed), progress, given, not keep_structure)
            if teacher is not None:
                teacher = stack.enter_context(closing(OutsideTeacher(session.menu, teacher)))
            result = session.run(left, teacher)
            if out is not False:
                result = _saved(arena, result, began, folder, force, in_python)
    except (KeyboardInterrupt, GambetaError) as error:
        if session is None:
            raise
        best = session.best_so_far
        files = run_files(loaded, best, {"seed": int(seed), "stopped": str(error) or "interrupted"})
        # An unscored behaviour never replaces a finished run.
        if saved := None if out is False else claim_folder(loaded, folder, force=False):
            save_run(saved, files)
        if isinstance(error, KeyboardInterrupt):
            raise Interrupted(best, saved, in_python) from None
        error.args = (f"{error}\n{_where(saved, in_python)}",)
        error.behaviour = best  # type: ignore[attr-defined]
        raise
    if result.score.violations:
        raise LimitBroken(result)
    return result


def learn_values(
    task: Any,
    *,
    steps: int = 1_000_000,
    seed: int = 0,
    learner: str | None = None,
    settings: Settings = None,
) -> Values:
    """Run Q(λ) or SARSA(λ) alone, and write nothing. The task's `[learning]` keys set it up."""
    check_whole("seed", seed, 0, MAX_SEED)
    check_whole("steps", steps, 1, 10**12)
    loaded = task_from(
        task, {**(settings or {}), **({"learning.learner": learner} if learner else {})}
    )
    random = np.random.default_rng(seed)
    with Arena(loaded, 1) as arena:
        menu = Menu(arena, with_step_limit(arena, loaded))
        values = Values(menu, menu.watch(RANDOM_PLAY, learning_seeds(random, 10))[1])
        values.learn(Allowance(Budget(steps), 1.0), random)
    values.detach()
    return values


def summary_of(result: Result) -> dict[str, Any]:
    """The figures of a run, as `result.json` holds them."""
    summary = {
        **result.score.as_dict(),
        **result.size._asdict(),
        "seed": result.seed,
        "steps": result.steps,
        "seconds": round(result.seconds, 2),
        "references": {name: score.as_dict() for name, score in result.references.items()},
        "scenarios": {name: s.as_dict() for name, s in result.evaluation.scenarios.items()},
        "sizes": [{**size_of(b)._asdict(), **score.as_dict()} for b, score in result.sizes],
    }
    return summary | ({"gain": result.start[1].as_dict()} if result.start else {})


def _checked_start(
    start: BehaviourLike | None, task: Task, keep_structure: bool, teacher: Any, cap: int | None
) -> Behaviour | None:
    if teacher is not None and (start is not None or task.learning.method == "evolve"):
        raise GambetaError("a teacher has no part in improving a behaviour, or in method 'evolve'.")
    if start is None:
        if keep_structure:
            raise GambetaError("--keep-structure needs a behaviour. Give one with --from.")
        return None
    if task.learning.method == "q":
        raise GambetaError("method 'q' learns from nothing. To improve a behaviour, use 'auto'.")
    behaviour = load(start)
    if cap is not None and (conditions := size_of(behaviour).conditions) > cap:
        raise GambetaError(
            f"the behaviour has {conditions} conditions, over the cap of {cap}, and the result "
            "must be no worse. Leave the cap out: the run's sizes folder will hold smaller ones."
        )
    return behaviour


def _saved(
    arena: Arena, result: Result, began: float, out: Path | None, force: bool, in_python: bool
) -> Result:
    from gambeta.report import run_page
    from gambeta.report.replays import choose_replays, make_replays

    task = result.evaluation.task
    recorder, drawing = Recorder(arena, task, result.behaviour), min(0.1 * result.seconds, 4)
    replays = make_replays(recorder, choose_replays(result.evaluation), seconds=drawing)
    folder = claim_folder(task, out, force)
    result = replace(result, seconds=clock.monotonic() - began, folder=folder)
    files = run_files(task, result.behaviour, summary_of(result))
    files["report.html"] = run_page(result, replays, files, in_python=in_python)
    for behaviour, _ in result.sizes:
        files[f"sizes/{size_of(behaviour).conditions}.toml"] = behaviour_text(behaviour)
    save_run(folder, files)
    return result


def _where(folder: Path | None, in_python: bool) -> str:
    if folder is None:
        return "The best behaviour so far is this error's `behaviour`."
    how = f"gambeta evaluate {shlex.quote(str(folder))}"
    if in_python:
        how = f"gambeta.evaluate({str(folder)!r}, environment=...)"
    return f"The best behaviour so far is in {folder}. Score it with: {how}"
