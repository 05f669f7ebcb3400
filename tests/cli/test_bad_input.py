"""Bad input exits with status 2 and one message, and changes no file."""

from pathlib import Path

import pytest

LEARN = "learn docking.toml --steps 1000"
EVALUATE = "evaluate cautious.toml --task docking.toml"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("learn", "Missing argument"),
        ("learn shot", "Did you mean 'shoot'"),
        ("learn docking.toml --steps 1.5", "whole number"),
        ("learn docking.toml --time -1", "above zero"),
        (f"{LEARN} --time 1", "either steps or a time"),
        (f"{LEARN} --seed -1", "seed is -1"),
        (f"{LEARN} --method evolv", "'evolve'"),
        (f"{LEARN} --learner sarsar", "'sarsa'"),
        (f"{LEARN} --set learning.epsilom=0.1", "Did you mean 'epsilon'"),
        (f"{LEARN} --set learning.epsilon", "KEY=VALUE"),
        (f"{LEARN} --set rules.dock.reward=1", "Did you mean 'docked'"),
        (f"{LEARN} --set sensors.use=['sped']", "Did you mean 'speed'"),
        (f"{LEARN} --set rules.crash.when=__import__('os')", "__import__"),
        (f"{LEARN} --keep-structure", "--from"),
        (f"{LEARN} --from cautious.toml --max-conditions 0", "over the cap"),
        (f"{LEARN} --out cautious.toml", "cannot make a run's folder"),
        ("evaluate cautious.toml", "--task"),
        ("evaluate docking.toml --task docking.toml", "this is a task"),
        (f"{EVALUATE} --episodes 0", "episodes is 0"),
        (f"{EVALUATE} --episodes 1 --against cautious.toml", "from 2"),
        (f"{EVALUATE} --require good --table table.csv", "success_rate>=0.95"),
        (f"{EVALUATE} --require succes_rate>0", "Did you mean 'success_rate'"),
        (f"{EVALUATE} --table cautious.toml", ".csv"),
        (f"{EVALUATE} --trace .", ".csv"),
        (f"{EVALUATE} --table a.csv --trace ./a.csv", "of their own"),
        (f"{EVALUATE} --set rules.crash.when=1/(step-2)>0", "'crash' divided by zero"),
        ("watch scripted:shoot --out cautious.toml", ".html"),
        ("show shoot", "scripted:shoot"),
        ("show missing.toml", "missing.toml"),
        ("export cautious.toml --to pyton", "Did you mean 'python'"),
        ("export cautious.toml --to c --out .", "folder"),
        ("export cautious.toml --to c --out cautious.toml", ".h"),
        ("new docking.toml", "--force"),
        ("new . --force", "folder"),
        ("list --all", "--all"),
    ],
)
def test_a_bad_command(gambeta, line, words):
    before = files()
    assert words in gambeta(f"{line} --json", status=2)["error"]
    assert files() == before


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("if speed", "if sped", ["machine.transitions", "Did you mean 'speed'"]),
        ("if speed", "if true_gap", ["machine.transitions", "true_gap"]),
        ("speed", "true_gap", ["true_gap", "fact"]),
        ('push = "push"', 'push = "psh"', ["machine.states.push", "Did you mean 'push'"]),
        ('push = "push"', 'push = "push(power=2)"', ["machine.states.push", "power"]),
        ("[machine]", 'locked = ["break"]\n[machine]', ["locked", "Did you mean 'brake'"]),
        (
            "gap = {}",
            'zone = { values = ["near", "far"] }\nclose = "zone == \'naer\'"',
            ["sensors.close", "'near'"],
        ),
    ],
)
def test_a_bad_behaviour_is_named_with_its_place(gambeta, old, new, words):
    file = Path("cautious.toml")
    file.write_text(file.read_text().replace(old, new))
    for line in (EVALUATE, f"{LEARN} --from cautious.toml"):
        message = gambeta(line, status=2)
        assert all(word in message for word in words), message
    assert not Path("runs").exists()
