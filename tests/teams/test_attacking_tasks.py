"""The attacking tasks pose the problems that they claim to."""

from gambeta import evaluate


def success(behaviour, task, **settings):
    scored = evaluate(f"scripted:{behaviour}", task, episodes=600, settings=settings, jobs=1)
    return scored.score.success_rate


def test_it_is_the_defender_who_stops_the_direct_shot():
    out_of_the_way = {"world.opponents.defender.x": 2}
    assert success("lone_attacker", "lone_attacker") < 0.05
    assert success("lone_attacker", "lone_attacker", **out_of_the_way) > 0.2


def test_a_pass_beats_that_defender():
    assert success("triangulation", "triangulation") > 0.6


def test_a_goal_without_a_pass_is_no_triangulation():
    settings = {"world.opponents.defender.x": 2, "world.players.shooter.x": -2}
    scored = evaluate("scripted:lone_attacker", "triangulation", episodes=200, settings=settings)
    assert scored.score.success_rate == 0


def test_choosing_beats_either_fixed_choice():
    fixed = [success(name, "pass_or_shoot") for name in ("always_pass", "always_shoot")]
    assert min(fixed) > 0.25
    assert success("pass_or_shoot", "pass_or_shoot") > max(fixed) + 0.05
