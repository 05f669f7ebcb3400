"""Cases that exports commonly get wrong, with answers worked out apart from the runtime."""

import math
import platform

import numpy as np
import pytest
from export.consumers import DRIVERS, RUNNABLE, C, build_c, trace_of
from machines import Tick

from gambeta.behaviour.read import read_behaviour
from gambeta.export import render

everywhere = pytest.mark.parametrize("to", RUNNABLE)


def computing(value, control="{}"):
    return read_behaviour(f"""
        machine.states.go = "go"
        actions.go.out = "{value}"
        sensors = {{ x = {{}}, y = {{}} }}
        controls.out = {control}
    """)


def run(behaviour, to, folder, readings):
    headers = {"generated": render(behaviour, "c", name="generated")[".h"]}
    library = build_c(folder, headers, "-O2") if to == "c" else None
    return trace_of(behaviour, to, [[Tick(row, None, None) for row in readings]], library)


def outputs(behaviour, to, folder, readings):
    return [controls[0] for _, controls in run(behaviour, to, folder, readings)]


@everywhere
def test_angles_wrap(to, tmp_path):
    behaviour = computing("degrees(wrap(radians(y) - radians(x)))")
    found = outputs(behaviour, to, tmp_path, [[179.0, -179.0], [0.0, 725.0], [0.0, -725.0]])
    assert found == pytest.approx([2, 5, -5])


@everywhere
def test_the_library_functions(to, tmp_path):
    formula = "sqrt(x) + sin(x) - cos(y) * tan(x) + tanh(y) + atan2(x, y) + exp(y) / log(x) + x**y"
    wanted = eval(formula, vars(math) | {"x": 1.7, "y": -0.4})
    assert outputs(computing(formula), to, tmp_path, [[1.7, -0.4]]) == [wanted]


@everywhere
def test_floor_is_exact_at_every_size(to, tmp_path):
    values = [0.49999999999999994, -1e-300, -0.3, -0.1, -1.0, 2.5, -2.5, 2.0**52 - 0.5, 1e300]
    values += [2.0**52 + 1, 0.5 - 2.0**52, math.nextafter(-1, 0), math.nextafter(-1, -2)]
    found = outputs(computing("floor(x)"), to, tmp_path, [[value, 0.0] for value in values])
    assert found == [math.floor(value) for value in values]


@everywhere
def test_arithmetic_groups_from_the_left(to, tmp_path):
    behaviour = computing("5 - 2 + 1 + 10 * (x<-1) + 100 * (x!=-1) + 8 / 4 / 2 * y")
    assert outputs(behaviour, to, tmp_path, [[0.0, 0.0], [0.0, 1000.0]]) == [104, 1104]


@everywhere
def test_thresholds_are_float64(to, tmp_path):
    near = [math.nextafter(0.1, 0), 0.1, math.nextafter(0.1, 1), float(np.float32(0.1))]
    behaviour = computing("(x <= 0.1) + 10 * (x == 0.1)")
    assert outputs(behaviour, to, tmp_path, [[x, 0.0] for x in near]) == [1, 11, 0, 0]


def test_c_does_not_fuse_a_multiplication_with_an_addition(tmp_path):
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    headers = {"demo": render(computing("x * y - 1"), "c", name="demo")[".h"]}
    c = C(build_c(tmp_path, headers, "-O2", native, "-ffp-contract=fast"), "demo", ["out"])
    c.reset()
    # Fused, the product is not rounded to 1, and 5.6e-17 is left.
    assert c.tick({"x": 0.1, "y": 10.0})[1] == [0]


@everywhere
def test_scaling_and_clipping_are_carried(to, tmp_path):
    behaviour = computing("(x - 10) / 2", "{ min = -1, max = 1 }")
    assert outputs(behaviour, to, tmp_path, [[11.0, 0.0], [16.0, 0.0]]) == [0.5, 1]


@everywhere
def test_awkward_names_stay_distinct(to, tmp_path):
    behaviour = read_behaviour("""
        name = "*/ -- \\"\\"\\" \\\\"
        score.task = "--> */ \\n ??/"
        sensors.x = { about = "*/ --> \\n import os \\\\" }
        controls.out = {}
        actions.set = { arguments.int = 0, out = "int" }
        [machine]
        otherwise = "turn_left"
        transitions = '''
        if x < 1: "near & <open>"
        elif x < 2: 'say "go"'
        elif x < 3: default
        elif x < 4: "turn-left"
        '''
        [machine.states]
        "near & <open>" = "set(0)"
        'say "go"' = "set(1)"
        default = "set(2)"
        turn-left = "set(3)"
        turn_left = "set(4)"
    """)
    trace = run(behaviour, to, tmp_path, [[float(n)] for n in range(5)])
    assert [controls for _, controls in trace] == [[0], [1], [2], [3], [4]]
    assert len({state for state, _ in trace}) == 5


@pytest.mark.parametrize("reading", [math.nan, math.inf])
def test_a_sensor_that_is_not_finite_is_reported(reading, tmp_path):
    behaviour = computing("x + y", "{ min = 1 }")
    good, bad = {"x": 2.0, "y": 3.0}, {"x": 2.0, "y": reading}
    drivers = {
        to: driver(next(iter(render(behaviour, to).values())), {"out": float})
        for to, driver in DRIVERS.items()
    }
    for driver in drivers.values():
        driver.reset()
        assert driver.tick(good)[1] == [5]
    for to in ("python", "py_trees"):
        with pytest.raises(ValueError, match=f"the sensor 'y' is {reading}"):
            drivers[to].tick(bad)
    with pytest.raises(AssertionError, match="FAILURE"):
        drivers["btcpp"].tick(bad)
    assert drivers["scxml"].tick(bad)[1] == [5]
    c = C(build_c(tmp_path, {"demo": render(behaviour, "c", name="demo")[".h"]}), "demo", ["out"])
    c.reset()
    assert c.tick(bad, elapsed=1.0) == ("fault", [1])
