"""Every one-robot task over five training seeds, and the repair of spoilt scripted behaviours.

Usage: python benchmarks/soccer.py [learn|repair] [TASK...]
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from harness import FRESH, SCRATCH, gambeta, learn, row, spread, warm_up

from gambeta import load
from gambeta.behaviour.model import rewrite_machine
from gambeta.behaviour.write import behaviour_text
from gambeta.language.tree import COMPARISONS, Apply, Number, rewrite

SEEDS = range(5)
TASKS = (
    "find_ball",
    "approach_ball",
    "follow_ball",
    "dribble",
    "shoot",
    "avoid_obstacles",
    "goalkeeper",
)


def scored(behaviour, task, episodes):
    options = ("--episodes", episodes, "--seed", FRESH, "--against", f"scripted:{task}")
    return gambeta("evaluate", behaviour, "--task", task, *options)


def learning(tasks):
    row(
        "task",
        "success",
        "scripted",
        "return",
        "scripted",
        "conditions",
        "seconds",
        "MB",
        "violations",
    )
    for task in tasks:
        runs = [learn(task, seed) for seed in SEEDS]
        scores = [
            scored(run["folder"], task, 3000 if "violations" in run else 2000) for run in runs
        ]
        row(
            f"`{task}`",
            spread([score["success_rate"] for score in scores], ".1%"),
            f"{scores[0]['against']['success_rate']:.1%}",
            spread([score["mean_return"] for score in scores], ".3f"),
            f"{scores[0]['against']['mean_return']:.3f}",
            spread([run["conditions"] for run in runs], "d"),
            spread([run["wall"] for run in runs], ".1f"),
            f"{max(run['megabytes'] for run in runs):.0f}",
            spread([score.get("violations", 0) for score in scores], "d"),
        )


def spoilt(task, seed):
    """The scripted behaviour with each threshold moved at random by up to half."""
    draw = random.Random(seed)

    def moved(node):
        match node:
            case Apply(op, (left, Number(value))) if op in COMPARISONS:
                return Apply(op, (left, Number(value * draw.uniform(0.5, 1.5))))
        return node

    behaviour = load(f"scripted:{task}")
    main = rewrite_machine(behaviour.main, lambda guard: rewrite(guard, moved))
    path = Path(SCRATCH.name, f"{task}-{seed}.toml")
    path.write_text(behaviour_text(replace(behaviour, machines={"main": main})))
    return path


def repair(tasks):
    row("task", "original", "spoilt", "tuned", "seconds")
    for task in tasks:
        runs = [learn(task, n, "--from", spoilt(task, n), "--keep-structure") for n in SEEDS]
        scores = [scored(run["folder"], task, 2000) for run in runs]
        row(
            f"`{task}`",
            f"{scores[0]['against']['mean_return']:.3f}",
            spread([run["references"]["start"]["mean_return"] for run in runs], ".3f"),
            spread([score["mean_return"] for score in scores], ".3f"),
            spread([run["wall"] for run in runs], ".1f"),
        )


if __name__ == "__main__":
    chosen = [name for name in sys.argv[1:] if name in TASKS] or TASKS
    warm_up("shoot")
    if "repair" not in sys.argv:
        learning(chosen)
    if "learn" not in sys.argv:
        repair([task for task in chosen if task != "goalkeeper"])
