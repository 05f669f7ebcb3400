"""The small team tasks over five training seeds, beside their baselines on the same fresh episodes.

Usage: python benchmarks/teams.py [triangulation|pass_or_shoot|keepaway]... [--seeds N] [--steps N]
"""

import argparse
import time

from harness import FRESH, gambeta, learn, row, spread, warm_up

from gambeta import learn_values
from gambeta.learning.arena import Arena, scoring_seeds
from gambeta.learning.menu import RANDOM_PLAY, Menu
from gambeta.task.read import load_task

EPISODES = 3000
LEARNERS = {"sarsa": "SARSA", "q": "Q-learning"}
VALUE_STEPS = 50_000_000
"""A value learner has one core, so this takes about as long as `gambeta learn keepaway`."""


def scored(behaviour, task):
    return gambeta("evaluate", behaviour, "--task", task, "--episodes", EPISODES, "--seed", FRESH)


def learned(task, options, *more):
    """Each seed's score, with the time and memory that it took to learn."""
    budget = ("--steps", options.steps) if options.steps else ()
    warm_up(task)
    runs = [learn(task, seed, *budget, *more) for seed in range(options.seeds)]
    return [scored(run["folder"], task) | _cost(run) for run in runs]


def _cost(run):
    return {"learning": run["wall"], "memory": run["megabytes"]}


def show(label, scores, *figures):
    """A row of figures, each a key and its format, and then the size and the cost."""
    columns = (*figures, ("conditions", "d"), ("learning", ".1f"), ("memory", ".0f"))
    row(label, *(_cell(scores, key, style) for key, style in columns))


def _cell(scores, key, style):
    return spread([score[key] for score in scores], style) if key in scores[0] else ""


def heading(task, *figures):
    print()
    row(f"`{task}`", *figures, "conditions a player", "seconds", "MB")


def triangulation(options):
    heading("triangulation", "success")
    success = ("success_rate", ".1%")
    show("learned: a goal after a pass", learned("triangulation", options), success)
    show(
        "scripted: a goal after a pass",
        [scored("scripted:triangulation", "triangulation")],
        success,
    )
    show("learned `lone_attacker`: any goal", learned("lone_attacker", options), success)


def pass_or_shoot(options):
    heading("pass_or_shoot", "goals")
    success = ("success_rate", ".1%")
    show("learned", learned("pass_or_shoot", options), success)
    for name in "always_pass", "always_shoot", "pass_or_shoot":
        show(f"`scripted:{name}`", [scored(f"scripted:{name}", "pass_or_shoot")], success)
    for action in "pass", "shoot":
        alone = learned("pass_or_shoot", options, "--set", f"roles.holder.actions={action}")
        show(f"learned with only `{action}`", alone, success)


def keepaway(options):
    heading("keepaway", "possession, s", "times the fixed policy's")
    fixed, seeds = scored("scripted:keepaway", "keepaway"), scoring_seeds(FRESH, EPISODES)

    def possession(label, scores):
        scores = [s | {"ratio": s["mean_return"] / fixed["mean_return"]} for s in scores]
        show(label, scores, ("mean_return", ".1f"), ("ratio", ".2f"))

    def values(learner, seed):
        began, steps = time.perf_counter(), options.steps or VALUE_STEPS
        found = learn_values("keepaway", steps=steps, seed=seed, learner=learner)
        seconds = time.perf_counter() - began
        return {"mean_return": found.play(seeds)["total"].mean(), "learning": seconds}

    possession("learned", learned("keepaway", options))
    possession("the published fixed policy", [fixed])
    possession("always hold", [scored("scripted:always_hold", "keepaway")])
    task = load_task("keepaway")
    with Arena(task, 1) as arena:
        at_random = Menu(arena, task).play(RANDOM_PLAY, seeds)
    possession("random", [{"mean_return": at_random["total"].mean()}])
    for learner, name in LEARNERS.items():
        possession(f"{name}, tile coding", [values(learner, n) for n in range(options.seeds)])
        distilling = (
            "--method",
            "q",
            "--learner",
            learner,
            "--steps",
            options.steps or VALUE_STEPS,
        )
        possession(f"{name}, distilled", learned("keepaway", options, *distilling))


TABLES = {table.__name__: table for table in (triangulation, pass_or_shoot, keepaway)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--steps", type=int, help="a budget in place of each task's, for a trial")
    given = parser.parse_args()
    for chosen in [TABLES[name] for name in given.tasks or TABLES]:
        chosen(given)
