"""Bindings and external skills."""

import ctypes

import pytest
from export.consumers import DRIVERS, C, Python, build_c
from export.keeper import BINDINGS, FOLDER, KEEPER, POWERS, STORY

from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.runtime import Runtime
from gambeta.errors import GambetaError
from gambeta.export import render
from gambeta.export.bindings import read_bindings

SENSORS = ("ball.distance", "ball.angle", "game.state")
CONTROLS = {"motion.type": str, "motion.speed_y": float}


def exported(to, bindings=BINDINGS):
    return next(iter(render(KEEPER, to, bindings=bindings).values()))


@pytest.mark.parametrize("to", DRIVERS)
def test_the_hosts_names_units_enums_and_skills(to):
    powers = []

    def head_kick(power):
        powers.append(power)
        return len(powers) == 2

    driver = DRIVERS[to](exported(to), CONTROLS, {"head_kick": head_kick})
    driver.reset()
    for readings, (state, motion, speed) in STORY:
        assert driver.tick(dict(zip(SENSORS, readings, strict=True))) == (
            state,
            [motion, pytest.approx(speed)],
        )
    assert powers == POWERS


def test_the_hosts_terms_in_c(tmp_path):
    host = """
        double powers[9];
        int calls;
        int head_kick(keeper_t *self, double power) {
            powers[calls++] = power;
            return calls == 2 && keeper_state(self) == KEEPER_STATE_CLEAR;
        }
        double named[] = {KEEPER_GAME_STATE_PLAY, KEEPER_MOTION_TYPE_SPECIAL,
                          KEEPER_SENSOR_BALL_ANGLE, KEEPER_CONTROL_MOTION_SPEED_Y, KEEPER_SENSORS};
    """
    library = build_c(tmp_path, {"keeper": exported("c")}, "-O2", extra=host)
    driver = C(library, "keeper", CONTROLS)
    driver.reset()
    for (distance, angle, phase), (state, motion, speed) in STORY:
        sensors = dict(enumerate((distance, angle, ["set", "play"].index(phase))))
        wanted = [["stand", "walk", "block"].index(motion), pytest.approx(speed)]
        assert driver.tick(sensors) == (state, wanted)
    assert list((ctypes.c_double * 3).in_dll(library, "powers")) == [*POWERS, 0]
    assert list((ctypes.c_double * 5).in_dll(library, "named")) == [1, 3, 1, 1, 3]


def test_without_its_skill_python_runs_the_stand_in():
    driver, runtime = Python(exported("python", None), ["motion", "side"]), Runtime(KEEPER)
    motions = []
    for distance in [0.4] * 5 + [0.9] * 12:
        state, (motion, side) = driver.tick([distance, 0.3, "playing"])
        index, wanted = runtime.act([distance, 0.3, 1])
        assert (state, motion, side) == (
            runtime.state,
            KEEPER.controls[0].values[int(index)],
            wanted,
        )
        motions.append(motion)
    assert motions.count("kick") == 10


@pytest.mark.parametrize("to", ["python", "py_trees"])
def test_a_misspelt_skill_is_refused(to):
    with pytest.raises(ValueError, match=r"headkick.*head_kick"):
        DRIVERS[to](exported(to), CONTROLS, {"headkick": print})


@pytest.mark.parametrize("to", DRIVERS)
def test_an_enum_may_be_the_hosts_numbers_and_a_boolean_its_words(to):
    behaviour = read_behaviour("""
        machine.states.go = "go"
        actions.go = { gait = "'run' if lit else 'walk'", kick = "mode == 'b'" }
        sensors = { mode.values = ["a", "b"], lit.type = "boolean" }
        controls = { gait.values = ["walk", "run"], kick.type = "boolean" }
    """)
    table = """
        sensors.mode.values = { a = 7, b = -3 }
        sensors.lit.values = { false = "off", true = "on" }
        controls.gait.values = { walk = 10, run = 20 }
        controls.kick.values = { false = "none", true = "left" }
    """
    text = next(iter(render(behaviour, to, bindings=read_bindings(table, behaviour)).values()))
    driver = DRIVERS[to](text, {"gait": float, "kick": str})
    driver.reset()
    assert driver.tick({"mode": 7.0, "lit": "on"})[1] == [20, "none"]
    assert driver.tick({"mode": -3.0, "lit": "off"})[1] == [10, "left"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('sensor.phase = "p"', "unknown key 'sensor'. Did you mean 'sensors'"),
        ('sensors.ball_distanse = "d"', "Did you mean 'ball_distance'"),
        ('sensors.ball_offset = "d"', "the export computes it"),
        ('sensors.phase = "a; b()"', r"sensors.phase: 'a; b\(\)' cannot be a name"),
        ('sensors.phase = "ball_angle"', "already names 'ball_angle'"),
        ('sensors.ball_distance.unit = "ft"', "cannot convert 'm' to 'ft'"),
        ("sensors.ball_distance.scale = 0", "would lose the value"),
        ("sensors.phase.scale = 2", "not a measure"),
        ('sensors.phase.values.ready = "a"', "nothing for 'playing'"),
        ('sensors.phase.values.redy = "a"', "Did you mean 'ready'"),
        ('sensors.phase.values = { ready = "a", playing = "a" }', "distinct names"),
        ("controls.side = 3", "controls.side: found 3"),
        ('skills.kik = "k"', "Did you mean 'kick'"),
    ],
)
def test_bad_bindings_are_named(table, message):
    with pytest.raises(GambetaError, match=message):
        read_bindings(table, KEEPER)


def test_two_actions_must_call_a_skill_alike():
    text = (FOLDER / "keeper.toml").read_text().replace('"block" }', '"block", external = "kick" }')
    with pytest.raises(GambetaError, match="Give both the same"):
        render(read_behaviour(text), "c")


@pytest.mark.parametrize(("to", "file"), [("xabsl", "keeper.xabsl"), ("cabsl", "keeper.h")])
def test_formats_with_no_packaged_engine_are_as_checked(to, file):
    """These files told `STORY` in the real engines. Check any change to them there again."""
    found = render(KEEPER, to, bindings=BINDINGS, file=file)
    expected = (FOLDER / "expected" / to).iterdir()
    assert found == {path.name.removeprefix("keeper"): path.read_text() for path in expected}
