"""What the terminal says when a small machine cannot do what its teacher does."""

import gambeta
from gambeta.cli.text import result_text

TASK = """
world = { kind = "task.line:build", steps = 20 }
actions = { back = { speed = -1 }, on = { speed = 1 } }
rules = [{ reward = "1 if 0 <= x <= 1 else 0" }]
learning = { discount = 0.5, episodes = 10 }
"""


def test_a_cap_that_costs_return_is_pointed_out(tmp_path):
    (tmp_path / "task.toml").write_text(TASK)
    tight, ample = (
        gambeta.learn(tmp_path / "task.toml", steps=500_000, max_conditions=cap, out=False)
        for cap in (0, 2)
    )
    assert (tight.mean_return, ample.mean_return) == (1, 20)
    assert "The teacher does clearly better" in result_text(tight)
    assert "The teacher does clearly better" not in result_text(ample)
