"""What expressions compute, as machine code."""

import ctypes
import math
import random

import numpy as np
import pytest
from language.samples import FUNCTIONS, checked, random_expression

from gambeta.language.lower import ELAPSED, STARTED, Lowering
from gambeta.language.native import FAULT, NativeCode, Slots
from gambeta.language.tree import Name


class Compiled:
    def __init__(self, source):
        lowering, self.slots = Lowering(), Slots()
        lowering.assign(Name("result"), checked(source), "the expression")
        self.code = NativeCode([lowering.program], [self.slots])
        self.run = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(int(self.code.addresses[0]))
        self.buffer = np.zeros(len(self.slots) + 10)

    def tick(self, **readings):
        """The value, or None if it failed."""
        self.buffer[FAULT] = 0
        for name, value in {ELAPSED.name: 0.1, **readings}.items():
            self.buffer[self.slots[name]] = value
        self.run(self.buffer.ctypes.data)
        self.buffer[self.slots[STARTED.name]] = 1
        return None if self.buffer[FAULT] else self.buffer[self.slots["result"]]


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("5 - 2 + 1", 4),
        ("x<-1", 0),
        ("x!=-1", 1),
        ("8 / 4 / 2", 1),
        ("7 / 2", 3.5),
        ("-2 ** 2", -4),
        ("2 ** 3 ** 2", 512),
        ("-7 % 3", 2),
        ("7 % -3", -2),
        ("true + true", 2),
        ("floor(-0.5)", -1),
        ("hypot(3, 4)", 5),
        ("sign(x)", 0),
        ("clip(5, -1, 2)", 2),
        ("degrees(wrap(radians(-179) - radians(179)))", 2),
        ("degrees(wrap(radians(725)))", 5),
        ("wrap(pi)", -math.pi),
        ("later(later(0.1, 0.1), 0.1) == 0.3", 1),
        ("1 / x if x != 0 else 7", 7),
        ("x != 0 and 1 / x > 1", 0),
        ("x == 0 or 1 / x > 1", 1),
    ],
)
def test_values(source, value):
    assert Compiled(source).tick(x=0) == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize(
    "source",
    [
        *("1 / x", "x / x", "1 % x", "sqrt(x - 1)", "log(x)", "exp(1000 + x)", "(x - 1) ** 0.5"),
        *("1e300 * 1e300", "1 / x > 0", "min(1, 1 / x)", "clip(1 / x, 0, 1)", "1 / (1 / x)"),
    ],
)
def test_an_undefined_value_fails_even_where_the_result_would_hide_it(source):
    assert Compiled(source).tick(x=0) is None


def test_thresholds_are_compared_in_float64():
    compiled = Compiled("x <= 0.1")
    readings = [math.nextafter(0.1, 0), 0.1, math.nextafter(0.1, 1), float(np.float32(0.1))]
    assert [compiled.tick(x=x) for x in readings] == [1, 1, 0, 0]


def test_machine_code_agrees_with_python_to_the_bit():
    compared = failed = 0
    for seed in range(200):
        rng = random.Random(seed)
        source = random_expression(rng, depth=3)
        compiled = Compiled(source)
        for _ in range(8):
            x, y = (rng.choice([0.0, 0.1, -1.0, rng.uniform(-4, 4)]) for _ in "xy")
            readings = {"x": x, "y": y, "seen": rng.random() < 0.5}
            try:
                expected = eval(source, {**FUNCTIONS, "pi": math.pi, **readings})
            except (ArithmeticError, ValueError):
                expected = None
            assert compiled.tick(**readings) == expected, (source, readings)
            compared, failed = compared + 1, failed + (expected is None)
    assert 20 < failed < compared / 2


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("previous(x)", [4, 4, 6, 6, 2]),
        ("change(x)", [0, 2, 0, -4, 8]),
        ("change(change(x))", [0, 2, -2, -4, 12]),
        ("rate(x)", [0, 20, 0, -40, 80]),
        ("smooth(x, 0.5)", [4, 5, 5.5, 3.75, 6.875]),
        ("last_when(x, seen)", [0, 6, 6, 6, 6]),
        ("last_when(1 / (x - 4), seen)", [0, 0.5, 0.5, 0.5, 0.5]),
        ("since(seen)", [0, 0, 0, 0.1, 0.2]),
        ("since(false)", [0, 0.1, 0.2, 0.3, 0.4]),
        ("held(seen, 2)", [0, 0, 1, 0, 0]),
        ("held(x > 3, 1)", [1, 1, 1, 0, 1]),
        ("total(x)", [4, 10, 16, 18, 28]),
        ("total(seen)", [0, 1, 2, 2, 2]),
        ("change(x) + change(x) + change(2 * x)", [0, 8, 0, -16, 32]),
        ("0 if seen else total(x)", [4, 0, 0, 18, 28]),
    ],
)
def test_functions_that_remember(source, values):
    compiled = Compiled(source)
    readings = zip([4, 6, 6, 2, 10], [0, 1, 1, 0, 0], strict=True)
    assert [compiled.tick(x=x, seen=seen) for x, seen in readings] == values


def test_a_rate_over_no_time_is_zero():
    compiled = Compiled("rate(x)")
    assert [compiled.tick(x=x, **{ELAPSED.name: 0}) for x in (1, 2)] == [0, 0]
