"""Rollout speed, and how long commands take: cold, warm and interrupted."""

import os
import signal
import subprocess
import tempfile
import time

from harness import GAMBETA, SCRATCH, gambeta, row

from gambeta.learning.arena import Arena, lined_up, scoring_seeds
from gambeta.task.read import load_task
from gambeta.task.simulation import Simulation


def rollout_speed(jobs):
    task = load_task("shoot")
    simulation = Simulation(task, task.baseline)
    players, speeds = lined_up([simulation.layout.assemble()]), []
    with Arena(task, jobs) as arena:
        for seed in range(7):
            began = time.perf_counter()
            episodes = arena.play(simulation, players, scoring_seeds(seed, 20_000)).episodes
            speeds.append(episodes["steps"].sum() / (time.perf_counter() - began))
    return sorted(speeds)[len(speeds) // 2]


def seconds(*arguments):
    times = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run([GAMBETA, *arguments], check=True, capture_output=True, cwd=SCRATCH.name)
        times.append(time.perf_counter() - began)
    return sorted(times)[2]


def seconds_to_stop(task):
    command = [GAMBETA, "learn", task]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=SCRATCH.name)
    time.sleep(5)
    began = time.perf_counter()
    process.send_signal(signal.SIGINT)
    process.wait()
    return time.perf_counter() - began


if __name__ == "__main__":
    one, two = rollout_speed(1), rollout_speed(2)
    row("rollouts of `shoot`, one core", f"{one / 1e6:.1f}M steps/s")
    row("on two cores", f"{two / 1e6:.1f}M steps/s, {two / one:.2f} times")
    with tempfile.TemporaryDirectory() as cache:
        cold = os.environ | {"GAMBETA_CACHE": cache}
        first = gambeta("learn", "shoot", "--out", f"{SCRATCH.name}/run", env=cold)
    row("the first `learn shoot`, compiling included", f"{first['wall']:.0f} s")
    for command in (
        "--help",
        "list",
        "show run",
        "export run --to c",
        "new task.toml --force",
        "evaluate run",
        "evaluate run --episodes 30000",
        "watch run",
    ):
        row(f"`gambeta {command}`", f"{seconds(*command.split()):.2f} s")
    for task in ("shoot", "gym:Acrobot-v1"):
        row(f"Ctrl-C to exit, on `{task}`", f"{seconds_to_stop(task):.2f} s")
