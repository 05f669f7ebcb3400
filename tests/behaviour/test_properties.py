"""What holds for every behaviour, tried on seeded random ones."""

import random
from dataclasses import replace

import pytest
from behaviour.reference import Interpreter
from machines import random_behaviour, random_ticks

from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.runtime import Runtime
from gambeta.behaviour.simplify import pruned, without_unused
from gambeta.behaviour.size import size_of
from gambeta.behaviour.write import behaviour_text

SEEDS = range(120)


@pytest.fixture(scope="module")
def behaviours():
    return [random_behaviour(seed) for seed in SEEDS]


def played(behaviour, ticks):
    interpreter = Interpreter(behaviour)
    return [(interpreter.act(*tick), interpreter.states["main"].name) for tick in ticks]


def test_a_saved_behaviour_reads_back_the_same(behaviours):
    for behaviour in behaviours:
        text = behaviour_text(behaviour)
        again = read_behaviour(text)
        assert again == behaviour
        assert behaviour_text(again) == text


def test_the_kernel_ticks_as_documented(behaviours):
    for seed, behaviour in enumerate(behaviours):
        mask_size = len(behaviour.actions) if seed % 4 == 0 and not behaviour.masked else 0
        ticks = random_ticks(behaviour, seed, 60, mask_size)
        runtime = Runtime(behaviour)
        runtime.act(*ticks[-1])
        runtime.reset()
        for step, expected in enumerate(played(behaviour, ticks)):
            assert (runtime.act(*ticks[step]), runtime.state) == expected, (seed, step)


def test_pruning_never_changes_what_a_machine_does(behaviours):
    shrunk = 0
    for seed, behaviour in enumerate(behaviours):
        forbidden = {
            name for name, a in behaviour.actions.items() if behaviour.masked or a.when is not None
        }
        machines = {}
        for name, machine in behaviour.machines.items():
            skippable = {s.name for s in machine.states if forbidden & {c.name for c in s.calls}}
            locked = frozenset([random.Random(seed).choice(machine.states).name] * (seed % 3 == 0))
            machines[name] = pruned(machine, skippable, locked)
        smaller = without_unused(replace(behaviour, machines=machines))
        ticks = random_ticks(behaviour, seed, 60)
        assert played(smaller, ticks) == played(behaviour, ticks), seed
        assert size_of(smaller) <= size_of(behaviour)
        shrunk += size_of(smaller) < size_of(behaviour)
        saved = read_behaviour(behaviour_text(smaller))
        assert saved.machines == smaller.machines
    assert shrunk > len(SEEDS) / 10
