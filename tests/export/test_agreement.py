"""Each export, in its real consumer, acts as the runtime does on every tick."""

from importlib.resources import files
from pathlib import Path

import pytest
from export.consumers import RUNNABLE, assert_same, build_c, expected_trace, trace_of
from machines import random_behaviour, random_ticks

from gambeta.behaviour.model import MAIN
from gambeta.behaviour.plan import Plan
from gambeta.behaviour.read import read_behaviour
from gambeta.export import FORMATS, render
from gambeta.task.including import load_behaviour

MACHINES, TICKS, BATCH = 200, 500, 20
SOCCER = ("find_ball", "approach_ball", "follow_ball", "dribble", "shoot", "avoid_obstacles")


def check(behaviours, formats, folder, *flags, ticks=TICKS, masks=False):
    """Compare two episodes of each behaviour, and return how often the state changed."""
    headers = {name: render(b, "c", name=name)[".h"] for name, b in behaviours.items()}
    library, changes = build_c(folder, headers, *flags), 0
    for seed, (name, behaviour) in enumerate(behaviours.items()):
        inputs = random_ticks(behaviour, seed, ticks, Plan(behaviour).mask_size if masks else 0)
        episodes = [inputs[: ticks // 2], inputs[ticks // 2 :]]
        expected = expected_trace(behaviour, episodes)
        changes += sum(expected[n][0] != expected[n - 1][0] for n in range(1, ticks))
        for to in formats:
            assert_same(trace_of(behaviour, to, episodes, library, name), expected, to, name)
    return changes


def generated(first, count=BATCH):
    return {f"seed{seed}": random_behaviour(seed) for seed in range(first, first + count)}


@pytest.mark.parametrize("first", range(0, MACHINES, BATCH))
def test_generated_machines(first, tmp_path):
    behaviours = generated(first)
    assert check(behaviours, RUNNABLE, tmp_path, "-O0") > 20 * BATCH
    for behaviour in behaviours.values():
        for to in ("xabsl", "cabsl", "dot", "mermaid"):
            assert all(render(behaviour, to).values())


def test_python_and_optimised_c_take_a_mask_for_any_behaviour(tmp_path):
    check(generated(MACHINES), ("python", "c"), tmp_path, "-O2", ticks=200, masks=True)


def test_the_soccer_behaviours_export_to_every_format(tmp_path):
    folder = files("gambeta.task") / "builtin"
    behaviours = {n: read_behaviour((folder / f"{n}.scripted.toml").read_text()) for n in SOCCER}
    check(behaviours, RUNNABLE, tmp_path, "-O2", ticks=200)
    for behaviour in behaviours.values():
        for to in FORMATS:
            text = "".join(render(behaviour, to).values())
            assert all(state.name in text for state in behaviour.main.states)


def test_teams_and_their_single_roles_export_to_every_format(tmp_path):
    scripted = sorted(map(str, (files("gambeta.task") / "builtin").glob("*.scripted.toml")))
    behaviours = {}
    for file in (Path(__file__).parents[1] / "formats/1/team/behaviour.toml", *scripted):
        roles = load_behaviour(file).roles
        for reference in (file, f"{file}#{roles[-1]}") if roles else ():
            behaviours[f"team{len(behaviours)}"] = load_behaviour(reference)
    check(behaviours, RUNNABLE, tmp_path, "-O0", ticks=100)
    for behaviour in behaviours.values():
        for to in FORMATS:
            text = "".join(render(behaviour, to).values()).lower()
            for name in behaviour.roles or [MAIN]:
                assert all(state.name in text for state in behaviour.machines[name].states)
        picture = render(behaviour, "dot")[".dot"]
        assert "role ==" not in picture and all(f"role {n}" in picture for n in behaviour.roles)
