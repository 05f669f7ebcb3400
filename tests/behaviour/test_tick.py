"""The tick, against sequences worked out by hand."""

import math

import pytest

from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.runtime import Runtime
from gambeta.errors import GambetaError, WorldError

TABLES = """
[sensors]
x = {}
[controls]
out = {}
"""
NUMBERED = "[actions]\na = { out = 1 }\nb = { out = 2 }\nc = { out = 3 }\n"


def start(text, tables=TABLES):
    return Runtime(read_behaviour(text + tables))


def outputs(text, readings):
    runtime = start(text)
    return [runtime.act([x])[0] for x in readings]


def test_common_transitions_come_first_then_own_then_otherwise():
    text = """
    [machine]
    transitions = "if x > 8: c"
    otherwise = "a"
    states.a.transitions = "if x > 5: b"
    states.b.transitions = "if x > 2: b"
    states.c = {}
    """
    assert outputs(text + NUMBERED, [3, 6, 3, 2, 9, 6, 6]) == [1, 2, 2, 1, 3, 1, 2]


def test_trying_goes_on_after_a_branch_that_reaches_no_state():
    text = '''
    [machine]
    transitions = """
    if x > 0:
        if x > 5: a
    else: b
    if x > 2: c
    """
    states = { a = "a", b = "b", c = "c" }
    '''
    assert outputs(text + NUMBERED, [6, 1, -1, 1, 3]) == [1, 1, 2, 2, 3]


@pytest.mark.parametrize(("tick", "limit"), [("tick = 0.1", 0.3), ("", 3)])
def test_state_time_is_exact_and_survives_a_transition_to_the_same_state(tick, limit):
    text = f"""{tick}
    [machine.states]
    a.transitions = "if state_time >= {limit}: b\\nelse: a"
    b.transitions = "a"
    """
    assert outputs(text + NUMBERED, [0] * 9) == [1, 1, 1, 2, 1, 1, 1, 2, 1]


def test_elapsed_replaces_the_tick():
    runtime = start("""tick = 0.1
    machine.states.s = "show(state_time)"
    actions.show = { arguments = { shown = 0 }, out = "shown" }""")
    assert [runtime.act([0], elapsed=e)[0] for e in (5, 0.25, None, 0)] == [0, 0.25, 0.35, 0.35]


def test_an_action_that_is_not_allowed_is_skipped_or_replaced():
    text = """
    [machine]
    transitions = "if x > 0: shoot\\nif x == 1: walk"
    states = { shoot = "shoot", walk = "walk(7)" }
    [actions]
    head = { group = "head" }
    dive = { out = -1, lasts = 2, interruptible = false }
    shoot = { out = 9, when = "x > 5" }
    crawl = { out = 1, when = "x == 2" }
    walk = { out = "speed", arguments = { speed = 4 } }
    """
    assert outputs(text, [6, 2, 3, 1, 3, 6]) == [9, 1, 4, 7, 7, 9]


def test_controls_rest_if_nothing_is_allowed():
    text = 'machine.states.a = "a"\nactions.a = { out = 5, when = "x > 0" }\n'
    assert outputs(text, [1, 0, 1]) == [5, 0, 5]


def test_arguments_by_position_by_name_and_by_default():
    text = """
    [machine]
    transitions = "if x == 1: p\\nelif x == 2: q\\nelse: r"
    states = { p = "go(3, 4)", q = "go(offset=10 * x)", r = "go" }
    [actions]
    go = { arguments = { gain = 2, offset = 1 }, out = "gain * x + offset" }
    """
    assert outputs(text, [1, 2, 3]) == [7, 24, 7]


KICK = """
tick = 0.1
[machine]
transitions = "if x < 0: rest"
states.rest = { do = [], transitions = "if x > 0: kick" }
states.kick.transitions = "if action_done: rest"
[actions.kick]
out = "1 + 10 * action_time"
"""


@pytest.mark.parametrize(
    ("keys", "readings", "expected"),
    [
        ("", [1, 0, 0], [1, 0, 0]),
        ("lasts = 0.3", [1, 0, 0, 0, 1, 0], [1, 2, 3, 0, 1, 2]),
        ("lasts = 0.3", [1, -1, 1, 0], [1, 0, 1, 2]),
        ("lasts = 0.3\ninterruptible = false", [1, -1, -1, -1], [1, 2, 3, 0]),
        ('until = "x == 5"', [5, 0, 0, 5], [1, 2, 3, 0]),
        ('until = "x == 5"\nlasts = 0.2', [1, 0, 0, 1, 5], [1, 2, 0, 1, 0]),
        ('lasts = 0.3\ninterruptible = false\nwhen = "x > 0"', [1, 0, 0, 0], [1, 2, 3, 0]),
    ],
)
def test_lasting_actions(keys, readings, expected):
    assert outputs(KICK + keys, readings) == expected


def test_a_finished_action_begins_again_if_the_state_stays():
    text = 'machine.states.a = "a"\nactions.a = { out = "action_time", lasts = 2 }'
    assert outputs(text, [0] * 5) == [0, 1, 0, 1, 0]


def test_a_nested_machine_restarts_on_entry_and_reports_its_final_state():
    text = """
    [machine]
    transitions = "if x < 0: c"
    states.go = { do = "steps(wait=2)", transitions = "if action_done: c" }
    states.c.transitions = "go"
    [machines.steps]
    arguments = { wait = 9 }
    states.a.transitions = "if state_time >= wait: b"
    states.b.final = true
    """
    assert outputs(text + NUMBERED, [0, 0, 0, 0, 0, 0, -1, 0, 0, 0]) == [
        *(1, 1, 2, 3),
        *(1, 1, 3),
        *(1, 1, 2),
    ]


def test_an_uninterruptible_action_holds_every_machine_above_it():
    text = """
    machine = { transitions = "if x > 0: rest", states = { go = "outer", rest = [] } }
    machines.outer.states.s = "inner"
    machines.inner.states.s = "dive"
    actions.dive = { out = 1, lasts = 3, interruptible = false }
    """
    assert outputs(text, [0, 1, 1, 1]) == [1, 1, 1, 0]


def test_groups_run_at_once_and_are_done_when_all_are():
    runtime = start(
        """
        machine.states.both = { do = ["walk", "look"], transitions = "if action_done: rest" }
        machine.states.rest = []
        actions.walk = { legs = 1, lasts = 2, external = "Walk" }
        actions.look = { head = "x", until = "x > 5", group = "head" }
        """,
        "sensors.x = {}\ncontrols = { legs = {}, head = {} }",
    )
    assert [runtime.act([x]) for x in (1, 6, 2, 3, 6)] == [[1, 1], [1, 6], [1, 2], [1, 3], [0, 0]]


def test_controls_are_rounded_and_clipped_and_rest_nearest_to_zero():
    runtime = start(
        """
        machine.states.a = "a"
        actions.a = { push = "scaled", gear = "x / 4", gait = "'run' if x > 12 else 'walk'" }
        sensors = { x = {}, scaled = "(x - 10) / 2" }
        [controls]
        push = { min = -1, max = 1 }
        gear = { type = "integer", min = 1, max = 3 }
        gait = { values = ["run", "walk"] }
        idle = { min = 2, max = 5 }
        """,
        "",
    )
    assert [runtime.act({"x": x}) for x in (11, 16, 0)] == [
        [0.5, 3, 1, 2],
        [1, 3, 0, 2],
        [-1, 1, 1, 2],
    ]


def test_a_mask_forbids_values_of_the_first_control():
    runtime = start(
        """masked = true
        machine = { transitions = "right", otherwise = "left", states = { right = {}, left = {} } }
        actions = { stay = { go = 0 }, left = { go = -1 }, right = { go = 1 } }
        """,
        'controls.go = { type = "integer", min = -1, max = 1 }',
    )
    masks = [[1, 1, 1], [1, 1, 0], [0, 1, 0]]
    assert [runtime.act([], mask) for mask in masks] == [[1], [-1], [0]]


def test_a_wide_integer_control_needs_no_mask_as_wide():
    text = 'machine.states.a = "a"\nactions.a = { n = 7 }\n'
    assert start(text, 'controls.n = { type = "integer", min = 0, max = 1e12 }').act([]) == [7]


def test_the_state_before_the_first_tick_is_the_start():
    assert (
        start('machine = { start = "b", states = { a = "a", b = "b" } }\n' + NUMBERED).state == "b"
    )


@pytest.mark.parametrize(
    ("guard", "out", "readings", "message"),
    [
        ("x > 0", "x", [1, 1, 1, math.nan], "the sensor 'x' is nan at step 3"),
        ("1 / x > 0", "x", [1, 0], "a guard or argument in the machine 'main' divided .* step 1"),
        ("x > 0", "log(x)", [0], "the action 'a' divided by zero or was not finite at step 0"),
    ],
)
def test_a_failure_names_its_cause_and_step(guard, out, readings, message):
    text = f"""machine = {{ transitions = "if {guard}: a", states.a = "a" }}
    actions.a.out = "{out}" """
    with pytest.raises(WorldError, match=message):
        outputs(text, readings)


@pytest.mark.parametrize(
    "arguments", [([],), ({"y": 1},), ([1], [True]), ([1], None, -1), ([1], None, math.nan)]
)
def test_wrong_inputs_are_refused(arguments):
    with pytest.raises(GambetaError):
        start('machine.states.a = "a"\n' + NUMBERED).act(*arguments)
