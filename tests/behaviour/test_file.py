"""Reading, writing and measuring behaviour files."""

import math
from dataclasses import replace

import pytest

from gambeta.behaviour.parts import MAX_ENTRIES
from gambeta.behaviour.read import MAX_MACHINES, read_behaviour
from gambeta.behaviour.runtime import Runtime
from gambeta.behaviour.size import size_of
from gambeta.behaviour.transitions import MAX_GUARDS, MAX_NESTING
from gambeta.behaviour.write import behaviour_text, summary
from gambeta.errors import GambetaError
from gambeta.language.parse import MAX_DEPTH
from gambeta.task.including import load_behaviour
from gambeta.task.source import overridden

BASE = """
[machine]
transitions = "if distance < 1: near"
otherwise = "far"
states = { near = "stop", far = "walk(0.3)" }

[actions]
stop = {}
walk = { arguments = { speed = 0.1 }, forward = "speed" }

[sensors]
distance = { unit = "m" }
seen = { type = "boolean" }
role = { values = ["striker", "keeper"] }

[controls]
forward = {}
gait = { values = ["trot", "crawl"] }
"""


def changed(changes):
    return read_behaviour(overridden(BASE, changes))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("machine.otherwize", "far", "machine: unknown key 'otherwize'. Did you mean 'otherwise'"),
        ("machine.start", "nera", "machine.start: unknown state 'nera'. Did you mean 'near'"),
        ("machine.transitions", "far\nif seen: nera", "transitions: line 2: unknown state 'nera'"),
        ("machine.transitions", "if distnace < 1: far", "line 1: .*Did you mean 'distance'"),
        ("machine.transitions", "if role == 'keper': far", "line 1: .*Did you mean 'keeper'"),
        ("machine.transitions", "if seen far", "cannot read 'if seen far'"),
        ("machine.transitions", "while seen: far", "write 'if condition: state'"),
        ("machine.transitions", "if speed > 0: far", "unknown sensor 'speed'"),
        ("machine.states.far", "wlak", "machine.states.far: .*Did you mean 'walk'"),
        (
            "machine.states.far",
            "walk(sped=1)",
            "states.far: .*of walk 'sped'. Did you mean 'speed'",
        ),
        ("machine.states.far", "walk(1, 2)", r"passes 2 argument\(s\), but walk takes speed"),
        ("machine.states.far", "walk(1, speed=2)", "passes speed twice"),
        ("machine.states.far", "stop(1)", "stop takes none"),
        ("machine.states.far", ["walk", "walk"], "both drive 'forward'"),
        ("machine.states.far", ["stop", "stop"], "both run 'stop'"),
        ("machines.loop.states.s", "loop", "in a circle: loop -> loop"),
        ("machines.walk.states.s", "stop", "the name 'walk' is taken"),
        ("actions.stop.forwards", 1, "actions.stop: unknown control .*Did you mean 'forward'"),
        ("actions.stop.gait", "crwal", "actions.stop.gait: .*Did you mean 'crawl'"),
        ("actions.stop.gait", "role", "different values"),
        ("actions.stop.interruptible", False, "give it 'lasts' or 'until'"),
        ("actions.stop.forward", "tune(0, 1)", "belongs in a task's actions"),
        ("actions.stop.external", "a\nb", "actions.stop.external: .*cannot be a name"),
        ("actions.walk.controls.forward", 1, "'forward' is given twice"),
        ("actions.walk.arguments.distance", 1, "'distance' is a sensor already"),
        ("sensors.twice", "2 * twice", "in a circle: twice -> twice"),
        ("sensors.state_time", {}, "reserved word"),
        ("sensors.seen.values", ["no", "yes"], "a boolean has no named values"),
        ("controls.gear", {"type": "integer", "max": 2.5}, "whole bounds"),
        ("controls.forward", {"min": 1, "max": 0}, "min = 1 is above max = 0"),
        ("locked", ["nera"], "locked: unknown state, .* 'nera'. Did you mean 'near'"),
        ("locked", ["distance"], "locked: unknown"),
        ("format", 2, "format = 2, .*Upgrade"),
        ("Format", 2, "format = 2, .*Upgrade"),
        ("format", "1", "Write the number 1, unquoted"),
        ("tick", 0, "tick: found 0"),
        ("world.kind", "soccer", "this is a task"),
    ],
)
def test_mistakes_are_named_with_their_place(key, value, message):
    with pytest.raises(GambetaError, match=message):
        changed({key: value})


def test_every_kind_of_part_can_be_locked():
    locks = ["near", "walk", "inner", "inner.s", "twice"]
    parts = {"machines.inner.states.s": "stop", "sensors.twice": "2 * distance"}
    assert changed({**parts, "locked": locks}).locked == tuple(locks)


@pytest.mark.parametrize(
    "changes",
    [
        {"sensors.count": {"value": "distance > 1", "type": "number"}},
        {"sensors.index": {"value": "role", "type": "number"}},
        {"sensors.before": {"value": "previous(role)", "about": "a tick ago"}},
        {"machine.transitions": "if locked(seen or distance < locked(2)): near"},
        {"controls.when": {}, "actions.stop": {"controls": {"when": 1}, "when": "seen"}},
        {"score": {"mean return": -math.inf, "task": 'a "b"\x7f'}},
    ],
)
def test_rare_forms_read_back_the_same(changes):
    behaviour = changed(changes)
    assert read_behaviour(behaviour_text(behaviour)) == behaviour


def test_awkward_names_stay_distinct():
    names = ["near & <open>", 'say "go"', "default", "turn-left", "turn_left", "a\xa0\u200db"]
    guards = "\n".join(f"if distance == {n}: {name!r}" for n, name in enumerate(names))
    behaviour = changed(
        {"machine": {"transitions": guards, "states": dict.fromkeys(names, "stop")}}
    )
    runtime = Runtime(read_behaviour(behaviour_text(behaviour)))
    for number, name in enumerate(names):
        runtime.act([number, 0, 0])
        assert runtime.state == name


def test_the_summary_holds_the_whole_logic():
    assert summary(changed({"sensors.twice": "2 * distance"})).splitlines() == [
        "if distance < 1: near",
        "else: far",
        "",
        "near  rest",
        "far   walk(speed=0.3): forward = speed",
        "",
        "twice = 2 * distance",
    ]


@pytest.mark.parametrize(
    ("changes", "size"),
    [
        ({}, (1, 1, 2)),
        ({"machine.transitions": "if not seen or 0 < distance < 1: near"}, (3, 3, 2)),
        ({"machine.transitions": "if role in ('striker', 'keeper'): near"}, (2, 2, 2)),
        ({"machine.transitions": "if (distance > 1) + seen > 1: near"}, (3, 2, 2)),
        ({"machine.transitions": "if locked(held(distance > 1, 2)): near"}, (1, 1, 2)),
        ({"machine.states.far": "walk(0.3 if seen else distance)"}, (2, 3, 2)),
        ({"actions.walk.forward": "speed * (distance > 2)"}, (2, 2, 2)),
        ({"actions.walk.forward": "sign(distance - 2)"}, (2, 2, 2)),
        ({"actions.walk.until": "action_time > 2"}, (2, 2, 2)),
        ({"actions.walk.forward": "b", "sensors.b": "2 * a", "sensors.a": "1 * seen"}, (2, 2, 2)),
        ({"actions.stop.when": "seen", "actions.walk.when": "seen"}, (3, 3, 2)),
        ({"sensors.unread": "distance > 1", "actions.unused": {"when": "seen"}}, (1, 1, 2)),
        (
            {
                "machine.states.far": "inner",
                "machines.inner": {"transitions": "if seen: s", "states": {"s": "walk"}},
            },
            (2, 2, 3),
        ),
        (
            {
                "machine.states.far": "stop",
                "actions.stop.when": "seen",
                "actions.walk.forward": "distance > 5",
            },
            (3, 3, 2),
        ),
    ],
)
def test_size_counts_logic_wherever_it_is_written(changes, size):
    assert size_of(changed(changes)) == size


def nested(depth, guard="seen"):
    return "".join(f"{' ' * n}if {guard}:\n" for n in range(depth)) + " " * depth + "near"


def chain(count):
    calls = [*(f"m{n}" for n in range(1, count)), "walk"]
    return {f"m{n}": {"states": {"s": call}} for n, call in enumerate(calls)}


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        (lambda n: {"machine.transitions": nested(n)}, MAX_NESTING),
        (lambda n: {"machine.transitions": "if seen: near\n" * n}, MAX_GUARDS),
        (lambda n: {"machines": chain(n), "machine.states.near": "m0"}, MAX_MACHINES),
        (
            lambda n: {"machine.transitions": nested(MAX_NESTING, "not " * n + "seen")},
            MAX_DEPTH,
        ),
    ],
)
def test_a_behaviour_at_a_limit_runs_and_saves_and_one_past_it_is_refused(changes, limit):
    behaviour = read_behaviour(behaviour_text(changed(changes(limit))))
    runtime = Runtime(behaviour)
    runtime.act([0, 1, 0])
    assert runtime.state == "near"
    with pytest.raises(GambetaError, match=f"{limit:,}"):
        changed(changes(limit + 1))


def test_a_long_chain_of_derived_sensors():
    def text(count):
        steps = (f's{n} = "s{n - 1} + 1"\n' for n in range(count - 1, 0, -1))
        head = f'machine.states.a = "a"\nactions.a.out = "s{count - 1}"\ncontrols.out = {{}}\n'
        return f"{head}[sensors]\ns0 = {{}}\n{''.join(steps)}"

    assert Runtime(read_behaviour(text(MAX_ENTRIES))).act([1]) == [MAX_ENTRIES]
    with pytest.raises(GambetaError, match="2,001 sensors"):
        read_behaviour(text(MAX_ENTRIES + 1))


def test_too_much_to_compile_is_refused():
    behaviour = changed({"sensors.sum": "+".join([f"({'+'.join(['distance'] * 30)})"] * 30)})
    copies = dict.fromkeys((f"sum_{n}" for n in range(120)), behaviour.derived["sum"])
    with pytest.raises(GambetaError, match="the limit is 200,000"):
        Runtime(replace(behaviour, derived=copies))


def test_a_file_without_a_name_takes_its_own_or_its_run_s(tmp_path):
    (tmp_path / "run").mkdir()
    for name in ("striker.toml", "run/behaviour.toml"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + BASE.replace("\n", "\r\n").encode())
    assert load_behaviour(tmp_path / "striker.toml") == read_behaviour(BASE, "striker")
    assert load_behaviour(tmp_path / "run") == replace(read_behaviour(BASE), name="run")


def test_machines_run_at_once_may_not_share_a_control_through_a_stand_in():
    text = """
        machine.states.both = ["legs", "head"]
        machines.legs.states.walk = "walk"
        machines.head.states.look = "look"
        actions.walk = { forward = 1 }
        actions.look = { pan = 1, when = "x > 0" }
        sensors.x = {}
        controls = { forward = {}, pan = {} }
    """
    with pytest.raises(GambetaError, match="both drive 'forward', as 'walk' stands in"):
        read_behaviour(text)
    grouped = read_behaviour(text.replace("pan = 1,", 'pan = 1, group = "head",'))
    assert grouped.actions["look"].group == "head"
