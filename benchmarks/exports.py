"""The speed and size of an export: `python benchmarks/exports.py [BEHAVIOUR.toml]`. Needs gcc.

Each tick reads the next of 65,536 rows of random sensors, so that the processor cannot learn which
way the branches go. Times are the median of 9 runs.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.read import read_behaviour
from gambeta.export import render

ROWS, RUNS, TICKS = 65_536, 9, 5_000_000

LIBRARY = """
#include "robot.h"
void reset(robot_t *robot) { robot_reset(robot); }
void act(robot_t *robot, const double *in, double *out) { robot_act(robot, in, out); }
int step(robot_t *robot, const double *in, double *out, double elapsed, const unsigned char *mask) {
    return robot_step(robot, in, out, elapsed, mask);
}
const char *state_name(const robot_t *robot) { return robot_state_name(robot); }
"""

TIMER = f"""
#include <stdio.h>
#include <time.h>
#include "robot.h"
void reset(robot_t *);
void act(robot_t *, const double *, double *);
static double rows[{ROWS}][ROBOT_SENSORS], controls[ROBOT_CONTROLS];
int main(void) {{
    robot_t robot;
    for (int row = 0; row < {ROWS}; row++)
        for (int sensor = 0; sensor < ROBOT_SENSORS; sensor++)
            if (scanf("%lf", &rows[row][sensor]) != 1) return 1;
    reset(&robot);
    for (int run = 0; run < {RUNS}; run++) {{
        clock_t start = clock();
        for (int tick = 0; tick < {TICKS}; tick++) act(&robot, rows[tick % {ROWS}], controls);
        printf("%f ", 1e9 * (clock() - start) / CLOCKS_PER_SEC / {TICKS});
    }}
    printf("%zu", sizeof robot);
}}
"""


def random_rows(behaviour: Behaviour) -> list[list[float]]:
    rng = random.Random(0)
    draws = {"rad": lambda: rng.gauss(0, 0.3), "m": lambda: rng.expovariate(2)}
    return [
        [
            float(rng.random() < 0.8)
            if sensor.type == "boolean"
            else draws.get(sensor.unit, lambda: rng.expovariate(6))()
            for sensor in behaviour.sensors
        ]
        for _ in range(ROWS)
    ]


def measure_c(behaviour: Behaviour, rows: list[list[float]], folder: Path) -> str:
    def run(*command: str, given: str = "") -> list[str]:
        output = subprocess.check_output(command, cwd=folder, input=given, text=True)
        return output.split()

    (folder / "robot.h").write_text(render(behaviour, "c", name="robot")[".h"], encoding="utf-8")
    (folder / "robot.c").write_text(LIBRARY)
    (folder / "timer.c").write_text(TIMER)
    run("gcc", "-std=c99", "-O2", "-c", "robot.c")
    run("gcc", "-std=c99", "-O2", "timer.c", "robot.o", "-o", "timer", "-lm")
    *times, memory = run("./timer", given=" ".join(repr(x) for row in rows for x in row))
    code = run("size", "robot.o")[6]
    tick = statistics.median(map(float, times))
    return f"{tick:.1f} ns a tick, {code} bytes of code and constants, {memory} bytes of memory"


def measure_python(behaviour: Behaviour, rows: list[list[float]]) -> str:
    module: dict = {"__name__": "robot"}
    exec(render(behaviour, "python")[".py"], module)
    act, times = module["Behaviour"]().act, []
    for _ in range(RUNS):
        start = time.process_time()
        for row in rows:
            act(row)
        times.append((time.process_time() - start) / ROWS)
    return f"{statistics.median(times) * 1e6:.1f} µs a tick"


def main() -> None:
    shoot = files("gambeta.task") / "builtin" / "shoot.scripted.toml"
    source = Path(sys.argv[1]) if sys.argv[1:] else shoot
    behaviour = read_behaviour(source.read_text(encoding="utf-8"))
    rows = random_rows(behaviour)
    with tempfile.TemporaryDirectory() as folder:
        print(f"c: {measure_c(behaviour, rows, Path(folder))}")
    print(f"python: {measure_python(behaviour, rows)}")


if __name__ == "__main__":
    main()
