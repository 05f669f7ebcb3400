"""Three-a-side steps per second on one core, beside `vmas` football at its best batch size.

Usage: python benchmarks/team_speed.py

A step is one tick of one game, with all six players' sensors. `vmas` and `torch` are not among
Gambeta's dependencies: install them beside it to get their rows. Time is processor time.
"""

import os
import time
from importlib.util import find_spec
from statistics import median

import numpy as np
from harness import row

from gambeta.jit import call, kernel, pointer
from gambeta.learning.arena import Arena, lined_up, scoring_seeds
from gambeta.learning.recording import Recorder
from gambeta.task.read import load_task
from gambeta.task.simulation import Simulation

SIDE = {"goalkeeper": {"keeper": True}, "defender": {}, "forward": {}}
THREE_A_SIDE = {
    "world.players": SIDE,
    "world.opponents": SIDE,
    "roles": {name: {} for name in SIDE},
    "opponents": dict.fromkeys(SIDE, "scripted:match"),
}
REPEATS = 5
BATCHES = [4**power for power in range(3, 9)]
VMAS_SECONDS = 1.0


def median_speed(run):
    """Steps per second of a function that returns its steps. The first call only warms up."""
    speeds = []
    for _ in range(1 + REPEATS):
        began = time.process_time()
        speeds.append(run() / (time.process_time() - began))
    return median(speeds[1:])


@kernel
def replay(reset, step, data, seeds, controls, state, random, readings):
    """Run the world alone on each game's recorded controls."""
    buffers = pointer(data, 0), pointer(state, 0), pointer(random, 0)
    for game in range(len(seeds)):
        state[:], random[0] = 0.0, seeds[game]
        call(reset, (*buffers, pointer(readings, 0)))
        for tick in range(controls.shape[1]):
            call(step, (*buffers, pointer(controls[game, tick], 0), pointer(readings, 0)))
    return controls.shape[0] * controls.shape[1]


def world_speed(task):
    """The world and its referee alone, replaying scripted games with all their scrums."""
    world, seeds = task.world, scoring_seeds(0, 20)
    with Arena(task, 1) as arena:
        recorder = Recorder(arena, task, task.baseline)
        seats = sorted(recorder.seats, key=lambda seat: seat.agent)
        recordings = recorder.record_seats(seeds, seats)
    applied = np.column_stack([column for each in recordings for column in each.applied.values()])
    controls = applied.reshape(len(seeds), task.steps + 1, -1)[:, 1:].copy()
    engine, readings = world.start(), np.zeros(world.agents * world.block_size)
    buffers = np.zeros(world.state_size), np.zeros(1, np.uint64), readings
    games = engine.reset_address, engine.step_address, world.data, seeds, controls, *buffers
    speed = median_speed(lambda: sum(replay(*games) for _ in range(50)))
    ended = [column[-1] for column in recordings[0].facts.values()]
    assert ended == list(readings[len(world.sensors) :][: len(ended)]), "the replay went astray"
    return speed


def play_speed(task):
    """Whole rollouts: the world, the referee, every scripted player's machine and the rules."""
    simulation, seeds = Simulation(task, task.baseline), scoring_seeds(0, 300)
    players = lined_up([simulation.layout.assemble()])
    with Arena(task, 1) as arena:
        return median_speed(lambda: arena.play(simulation, players, seeds).episodes["steps"].sum())


def vmas_speed(batch):
    """The world alone, on actions drawn beforehand, without its scripted side or shaped rewards."""
    import torch
    import vmas

    torch.set_num_threads(1)
    sides = {"n_blue_agents": 3, "n_red_agents": 3, "ai_red_agents": False}
    env = vmas.make_env("football", num_envs=batch, seed=0, dense_reward=False, **sides)
    actions = env.get_random_actions()

    def run():
        steps, until = 0, time.process_time() + VMAS_SECONDS
        while time.process_time() < until:
            env.step(actions)
            steps += batch
        return steps

    with torch.no_grad():
        return median_speed(run)


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    three_a_side = load_task("match", THREE_A_SIDE)
    ours = world_speed(three_a_side)
    row("three a side, the world alone", f"{ours:,.0f} steps/s")
    row("three a side, with scripted players", f"{play_speed(three_a_side):,.0f} steps/s")
    row("four a side, with scripted players", f"{play_speed(load_task('match')):,.0f} steps/s")
    if find_spec("vmas"):
        theirs = {batch: vmas_speed(batch) for batch in BATCHES}
        for batch, speed in theirs.items():
            row(f"`vmas` football, {batch:,} games at once", f"{speed:,.0f} steps/s")
        row(
            "the world alone, against the best of those", f"{ours / max(theirs.values()):.1f} times"
        )
    else:
        print("vmas is not installed, so it is left out. To compare, run: pip install vmas")
