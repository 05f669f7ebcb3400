"""How long episodes may be, and how many stand behind a score, where the task does not say."""

from dataclasses import replace

import numpy as np

from gambeta.behaviour.model import Behaviour
from gambeta.errors import WorldError
from gambeta.learning.arena import LEARNING_SEEDS, Arena
from gambeta.learning.evaluate import episodes_of
from gambeta.learning.menu import RANDOM_PLAY, Menu
from gambeta.task.model import Task
from gambeta.task.source import overridden

USUAL_LIMIT, ENDLESS = 1_000, 20_000
FEWEST_EPISODES, MOST_EPISODES = 100, 3_000
PYTHON_SCORING_STEPS = 30_000

_PROBES = LEARNING_SEEDS + np.arange(6)


def with_step_limit(arena: Arena, task: Task) -> Task:
    """The task with a limit on its episodes, found by random play if it has none."""
    if task.steps is not None:
        return task
    menu = Menu(arena, replace(task, steps=ENDLESS))
    for seeds in np.split(_PROBES, 3):
        if (shortest := int(menu.play(RANDOM_PLAY, seeds)["steps"].min())) < ENDLESS:
            return _assuming(task, max(USUAL_LIMIT, shortest))
    raise WorldError(
        f"the world never ends: six episodes of random play were still going at step {ENDLESS}. "
        "Give episodes a length, as in --set world.steps=1000."
    )


def ready_to_score(arena: Arena, task: Task, behaviour: Behaviour) -> tuple[Task, int]:
    """The task with a limit that lets this behaviour finish, and the episodes to score it on."""
    task = with_step_limit(arena, task)
    if task.steps_assumed:
        steps = episodes_of(arena, replace(task, steps=ENDLESS), behaviour, _PROBES[:4])["steps"]
        longest = int(steps[steps < ENDLESS].max(initial=0))
        task = _assuming(task, max(task.steps or 0, min(3 * longest, ENDLESS)))
    if task.learning.episodes or task.world.compiled:
        return task, task.learning.episodes or MOST_EPISODES
    length = episodes_of(arena, task, behaviour, _PROBES[:2])["steps"].mean()
    count = round(PYTHON_SCORING_STEPS / length, -2) if length < 100 else 0
    return task, int(np.clip(count, FEWEST_EPISODES, MOST_EPISODES))


def _assuming(task: Task, limit: int) -> Task:
    text = overridden(task.text, {"world.steps": limit})
    return replace(task, steps=limit, steps_assumed=True, text=text)
