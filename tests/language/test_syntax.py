"""Reading, checking and printing expressions."""

import random

import pytest
from language.samples import SCOPE, checked, random_expression

from gambeta.errors import GambetaError
from gambeta.language.check import Scope, check, check_condition
from gambeta.language.parse import MAX_CHARACTERS, MAX_DEPTH, check_name, parse
from gambeta.language.printer import text
from gambeta.language.tree import Label, Name, Number, apply


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("((5 - 2)) + 1", "5 - 2 + 1"),
        ("5 - (2 + 1)", "5 - (2 + 1)"),
        ("x<-1", "x < -1"),
        ("x!=-1", "x != -1"),
        ("(-2) ** x", "(-2) ** x"),
        ("-2 ** x", "-2 ** x"),
        ("0 < x <= 1", "0 < x and x <= 1"),
        ("mode in ('walk', 'run')", "mode == 'walk' or mode == 'run'"),
        ("mode == 1", "mode == 'run'"),
        ("max(x, y, 1)", "max(max(x, y), 1)"),
        ("True and not false", "true and not false"),
        ("+1_000.0 * pi", "1000 * pi"),
        ("  x +\n  y  ", "x + y"),
        ("x  # forward\n + y  # it's sideways", "x + y"),
        ("mode == 'no #1'\n or seen", "mode == 'no #1' or seen"),
    ],
)
def test_reads_and_prints(source, printed):
    assert text(checked(source)) == printed


def test_printing_and_reading_gives_the_same_tree():
    for seed in range(1000):
        tree = checked(random_expression(random.Random(seed), depth=4))
        assert repr(checked(text(tree))) == repr(tree)


@pytest.mark.parametrize("source", ["atan2(-0, -1)", -0.0, "1e-320", "0.30000000000000004"])
def test_numbers_survive_printing_to_the_bit(source):
    assert repr(parse(text(parse(source)))) == repr(parse(source))


def test_tune_starts_in_the_middle_of_its_range():
    assert parse("tune(-1, 4) * x") == apply("*", Number(1.5, (-1, 4)), Name("x"))


def test_an_enum_value_is_its_position():
    assert checked("mode == 'run'").operands[1] == Label("run", "mode", 1)


@pytest.mark.parametrize(
    "source",
    [
        "__import__('os')",
        "open('notes.txt', 'w')",
        "eval('1')",
        "x.__class__",
        "math.sin(x)",
        "x[0]",
        "(lambda: 1)()",
        "[n for n in (1, 2)]",
        "(y := 1)",
        "f'{x}'",
        "abs(*x)",
        "abs(x=1)",
        "import os",
        "1; 2",
        "x is y",
        "x & y",
        "x ^ 2",
        "None",
        "1j",
        "b'x'",
        "neg(x)",
        "\uff49\uff46(seen)",
        "\0",
        "\ud800",
        "",
    ],
)
def test_python_is_out_of_reach(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GambetaError):
        checked(source)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("sene", "unknown sensor 'sene'. Did you mean 'seen'"),
        ("warp(x)", "unknown function 'warp'. Did you mean 'wrap'"),
        ("clip(x, 1)", "clip takes 3 argument"),
        ("x = 1", "write '=='"),
        ("0,5", "decimals with a point"),
        ("x and seen", "'x' is not true or false"),
        ("held(x, 3)", "'x' is not true or false"),
        ("mode == 'rum'", "unknown value of mode 'rum'. Did you mean 'run'"),
        ("previous(mode) != 'rum'", "unknown value of mode 'rum'"),
        ("mode == run", "Put it in quotes"),
        ("mode == 3", "mode has no value 3"),
        ("mode == side", "different values"),
        ("mdoe == 'run'", "Did you mean 'mode'"),
        ("x == 'run'", "belongs to no enum"),
        ("ball_x > 0", "'ball_x' is a fact"),
        ("held(state_time > 1, 2)", "cannot read 'state_time'"),
        ("tune(0, 1)", "belongs in a task's actions"),
        ("tune(1, 0)", "the lower first"),
        ("1e999", "not finite"),
        (float("nan"), "not finite"),
    ],
)
def test_mistakes_are_named(source, message):
    with pytest.raises(GambetaError, match=message):
        checked(source)


def test_a_number_is_not_a_condition():
    with pytest.raises(GambetaError, match=r"as in 'x \+ 1 > 0'"):
        check_condition(parse("x + 1"), SCOPE)


def test_what_remembers_cannot_be_tuned():
    with pytest.raises(GambetaError, match="tune"):
        check(parse("smooth(x, tune(0, 1))"), Scope(SCOPE.quantities, tunable=True))


@pytest.mark.parametrize("name", ["if", "pi", "true", "2nd", "a-b", "", "\ufb01ne"])
def test_names_that_no_expression_could_mention(name):
    with pytest.raises(GambetaError):
        check_name(name)


DEEP = [
    lambda n: " + ".join(["x"] * (n + 1)),
    lambda n: " or ".join(["seen"] * (n + 1)),
    lambda n: f"min({', '.join(['x'] * (n + 1))})",
    lambda n: "abs(" * n + "-1" + ")" * n,
    lambda n: "not " * n + "seen",
    lambda n: "1 if seen else " * n + "0",
    lambda n: " < ".join(["x"] * (n + 1)),
]


@pytest.mark.parametrize("nested", DEEP)
def test_the_deepest_expression_can_be_saved_and_deeper_ones_are_refused(nested):
    deepest = checked(nested(MAX_DEPTH))
    assert checked(text(deepest)) == deepest
    for depth in (MAX_DEPTH + 1, 1000, 10_000):
        with pytest.raises(GambetaError):
            parse(nested(depth))


def test_repeating_a_subject_cannot_blow_up():
    source = "x"
    for _ in range(25):
        source = f"({source}) in (0, 1)"
    with pytest.raises(GambetaError, match="2,000 parts"):
        parse(source)


def test_very_long_text_is_refused():
    with pytest.raises(GambetaError, match="200,000 characters"):
        parse("x" * (MAX_CHARACTERS + 1))
