"""Time a step of the Gymnasium environments, resets included, beside Gymnasium's own CartPole."""

import platform
import time

import gymnasium

SHOOT = "gambeta.envs:gambeta/shoot-v0"
CASES = {
    "shoot": (SHOOT, {}),
    "shoot, menu": (SHOOT, {"actions": "menu"}),
    "CartPole-v1": ("CartPole-v1", {}),
}
SIZES = (16, 256, 4096)
REPEATS = 7


def seconds_per_step(environment, steps):
    """The best of several runs on random actions, in this thread's own processor time."""
    environment.action_space.seed(0)
    actions = [environment.action_space.sample() for _ in range(steps)]
    single = isinstance(environment, gymnasium.Env)
    environment.reset(seed=0)
    times = []
    for _ in range(REPEATS):
        began = time.thread_time()
        for action in actions:
            _, _, terminated, truncated, _ = environment.step(action)
            if single and (terminated or truncated):
                environment.reset()
        times.append(time.thread_time() - began)
    environment.close()
    return min(times) / steps


def main():
    print(f"{platform.machine()}, Python {platform.python_version()}, one core\n")
    print("| environment | one step |", " | ".join(f"{size} at once" for size in SIZES), "|")
    print("|---" * (2 + len(SIZES)) + "|")
    for name, (identifier, options) in CASES.items():
        cells = [f"{seconds_per_step(gymnasium.make(identifier, **options), 5000) * 1e6:.1f} µs"]
        for size in SIZES:
            vector = gymnasium.make_vec(identifier, size, "vector_entry_point", **options)
            seconds = seconds_per_step(vector, min(2000, 400_000 // size))
            cells.append(f"{size / seconds / 1e6:.1f}M steps/s")
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
