"""Describing a soccer world: what is accepted, what is refused, and what the manual lists."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from gambeta.errors import GambetaError
from gambeta.worlds.soccer import build
from gambeta.worlds.soccer.settings import Soccer

MANUAL = Path(__file__).parents[2] / "docs" / "soccer.md"
CENTRE = {"x": 0, "y": 0}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"robot": "aibbo"}, "world.robot: unknown robot 'aibbo'. Did you mean 'aibo'?"),
        ({"robot": 3}, "world.robot: found 3."),
        ({"robot": {"kick": {"sped": 2}}}, "world.robot.kick: unknown key 'sped'. Did you mean"),
        ({"tick": 0}, "world.tick: found 0."),
        ({"noise": {"missed": True}}, "world.noise.missed: found True."),
        ({"field": {"width": 1}}, "world.field: area_width = 1.3 is more than width = 1."),
        ({"obstacles": {"count": 17}}, "world.obstacles.count: found 17."),
        ({"obstacles": {"count": 16, "x": 0}}, "world.obstacles: count = 16"),
        ({"start": {"ball": {"x": [2, 1]}}}, "world.start.ball.x: found [2, 1]. Put the lower"),
        ({"start": {"ball": {"x": float("nan")}}}, "world.start.ball.x: found nan."),
        ({"start": {"ball": {"y": [-2, 1]}}}, "world.start.ball.y: -2 is off the field."),
        ({"start": {"ball": {"speed": [-1, 1]}}}, "world.start.ball: speed can be -1."),
        ({"start": {"ball": {"aim_y": 0, "direction_deg": 0}}}, "aim_y and direction_deg"),
        ({"start": {"ball": CENTRE, "robot": CENTRE}}, "world.start.ball: the ball is within"),
        ({"start": {"target": {"min_distance": 5.2}}}, "world.start.target: min_distance = 5.2"),
    ],
)
def test_bad_settings_are_named(table, message):
    with pytest.raises(GambetaError, match=re.escape(message)):
        build(table)


def test_a_robot_is_a_named_one_with_changes():
    world = build({"robot": {"like": "aibo", "Forward": 1, "camera": {"range": 3}}})
    assert world.controls[0].bounds == (-0.25, 1)
    assert world.scene["camera_range"] == 3
    assert world.scene["camera_width"] == pytest.approx(0.99309, abs=1e-5)


def test_only_the_obstacles_facts_depend_on_the_settings():
    def names(world):
        return [each.name for each in world.sensors + world.controls + world.facts]

    other = build({"ball": {"present": False}, "obstacles": {"count": 1}})
    assert names(other) == [*names(build({})), "obstacle_1_x", "obstacle_1_y"]


def test_building_does_not_import_the_compiler():
    code = "import sys, gambeta.worlds.soccer as s; s.build({}); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def keys(table, prefix=""):
    for key, value in table.items():
        yield from keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def test_the_manual_names_every_sensor_fact_control_and_setting():
    world = build({"obstacles": {"count": 1}})
    sections = dict(
        re.findall(r"^## (\w+)(.*?)(?=^## |\Z)", MANUAL.read_text("utf-8"), re.M | re.S)
    )
    expected = {
        "Sensors": [each.name for each in world.sensors],
        "Facts": [each.name for each in world.facts],
        "Controls": [each.name for each in world.controls],
        "Settings": list(keys(Soccer().model_dump())),
    }
    for section, names in expected.items():
        assert [name for name in names if f"`{name}`" not in sections[section]] == []


def test_the_examples_in_the_manual_build():
    examples = re.findall(r"```toml\n(.*?)```", MANUAL.read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        table = tomllib.loads(example)["world"]
        assert table.pop("kind") == build(table).name
