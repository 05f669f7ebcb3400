"""The pictures."""

import html
import re
from xml.etree import ElementTree

import pygraphviz
import pytest
from export.keeper import KEEPER
from machines import random_behaviour

from gambeta.behaviour.model import guards
from gambeta.behaviour.read import read_behaviour
from gambeta.errors import GambetaError
from gambeta.export import render
from gambeta.language.printer import text

SVG = "{http://www.w3.org/2000/svg}"


def squeezed(words):
    return "".join("".join(words).split())


@pytest.mark.parametrize("seed", range(15))
def test_each_state_and_guard_has_its_hook_and_its_words(seed):
    behaviour = random_behaviour(seed)
    picture = ElementTree.fromstring(render(behaviour, "svg")[".svg"])
    groups = [g for g in picture.iter(f"{SVG}g") if re.match("state-|guard-", g.get("id"))]
    shown = {g.get("id"): squeezed(t.text for t in g.iter(f"{SVG}text")) for g in groups}
    wanted = {}
    for index, machine in enumerate(behaviour.machines.values()):
        wanted |= {f"state-{index}-{n}": state.name for n, state in enumerate(machine.states)}
        wanted |= {f"guard-{index}-{n}": text(guard) for n, guard in enumerate(guards(machine))}
    assert len(groups) == len(wanted)
    assert all(squeezed(words) in shown[hook] for hook, words in wanted.items())

    chart = render(behaviour, "mermaid")[".mmd"]
    labels = re.findall(r'^ *state_\d+_\d+\W+"<b>([^"<>]*)</b>', chart, re.MULTILINE)
    names = [state.name for machine in behaviour.machines.values() for state in machine.states]
    assert [html.unescape(label.replace("#", "&#")) for label in labels] == names


def test_common_transitions_are_a_tree_and_a_states_own_leave_it():
    graph = pygraphviz.AGraph(string=render(KEEPER, "dot")[".dot"])
    assert {tuple(edge) for edge in graph.edges() if "-0" in edge[0][:7]} == {
        ("hub-0", "guard-0-0"),
        ("guard-0-0", "state-0-0"),
        ("guard-0-0", "guard-0-1"),
        ("guard-0-1", "state-0-1"),
        ("state-0-1", "state-0-0"),
        ("start-0", "state-0-0"),
    }
    assert graph.get_edge("state-0-1", "state-0-0").attr["id"] == "guard-0-2"


def test_a_picture_too_large_to_lay_out_is_refused():
    states = "\n".join(f'machine.states.s{n} = "go"' for n in range(1001))
    with pytest.raises(GambetaError, match="the limit is 1,000"):
        render(read_behaviour(f"{states}\nactions.go = {{}}\ncontrols.out = {{}}"), "svg")


def chain_of(count):
    tests = "".join(f"if x > {n}: s{n % 3}\\n" for n in range(count))
    return read_behaviour(f"""
        machine = {{ transitions = "{tests}", states = {{ s0 = "go", s1 = "go", s2 = "go" }} }}
        actions.go = {{}}
        sensors.x = {{}}
        controls.out = {{}}
    """)


def test_the_longest_chain_of_guards_is_drawn_and_a_longer_one_refused():
    assert 'id="guard&#45;0&#45;199"' in render(chain_of(200), "svg")[".svg"]
    with pytest.raises(GambetaError, match="201 transitions, and the limit is 200"):
        render(chain_of(201), "svg")
