"""Learn on stock environments, and score each exported `behaviour.py` in plain Gymnasium.

Usage: python benchmarks/stock_gymnasium.py [--seeds 5] [--no-cap] [ID...]
"""

import argparse
import runpy
from concurrent.futures import ProcessPoolExecutor
from statistics import mean

import gymnasium
from harness import learn, row, spread, warm_up

CAPS = {
    "CartPole-v1": 1,
    "MountainCar-v0": 4,
    "Acrobot-v1": 2,
    "MountainCarContinuous-v0": 2,
    "Pendulum-v1": 3,
    "LunarLander-v3": 4,
}
FRESH_SEEDS = range(900_000_000, 900_001_000)


def plain_return(identifier, folder):
    behaviour = runpy.run_path(f"{folder}/behaviour.py")["Behaviour"]()
    environment, total = gymnasium.make(identifier), 0.0
    for seed in FRESH_SEEDS:
        observation, info = environment.reset(seed=seed)
        behaviour.reset()
        over = False
        while not over:
            action = behaviour.act(observation, info.get("action_mask"))
            observation, reward, terminated, truncated, info = environment.step(action)
            total, over = total + float(reward), terminated or truncated
    return total / len(FRESH_SEEDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("ids", nargs="*", default=list(CAPS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-cap", action="store_true")
    arguments = parser.parse_args()
    warm_up("gym:CartPole-v1")
    row("environment", "mean return", "over seeds", "conditions", "seconds", "MB")
    for name in arguments.ids:
        cap = ("--max-conditions", CAPS[name]) if name in CAPS and not arguments.no_cap else ()
        runs = [learn(f"gym:{name}", seed, *cap) for seed in range(arguments.seeds)]
        with ProcessPoolExecutor() as pool:
            returns = list(pool.map(plain_return, [name] * len(runs), [r["folder"] for r in runs]))
        row(
            name,
            f"{mean(returns):.2f}",
            spread(returns, ".1f"),
            spread([run["conditions"] for run in runs], "d"),
            spread([run["wall"] for run in runs], ".1f"),
            f"{max(run['megabytes'] for run in runs):.0f}",
        )
