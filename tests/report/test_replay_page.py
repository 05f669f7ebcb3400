"""The replay, in Chromium."""

import base64
import io
import math

import gymnasium
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from report import examples

from gambeta.behaviour.read import read_behaviour
from gambeta.report import run_page, watch_page
from gambeta.task.read import load_task

LIT_ON_EVERY_TICK = """() => {
  const scrub = document.querySelector("#scrub");
  const lit = (place, read) => [...document.querySelectorAll(place)].map(read);
  return Array.from({length: +scrub.max + 1}, (_, row) => {
    scrub.value = row;
    scrub.dispatchEvent(new Event("input"));
    return {
      states: lit("#listing dt .lit", (e) => e.textContent),
      guards: lit("#listing .lit[data-mark^=guard]", (e) => e.textContent),
      boxes: lit("#diagram .state.lit", (e) => e.querySelector("text").textContent),
      tests: lit("#diagram .guard.lit", (e) =>
        [...e.querySelectorAll("text")].map((t) => t.textContent.trim()).join(" ")),
    };
  });
}"""


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def pick(page, replay):
    page.check(f"#episodes input[value='{replay.seed}']")


def tick(page):
    return int(page.input_value("#scrub"))


def place(page, selector):
    """The centre of something on the screen, in the metres of a 5.4 × 3.6 m field."""
    x, y, width, height = page.eval_on_selector(selector, SHAPE)
    middle_x, middle_y, length, _ = page.eval_on_selector("#field .grass", SHAPE)
    scale = 5.4 / length
    return np.array([x - middle_x, middle_y - y]) * scale, max(width, height) * scale


SHAPE = """(element) => {
  const {x, y, width, height} = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2, width, height];
}"""


def test_what_lights_up_matches_the_scripted_shot_written_in_python(shoot, opened):
    result, replays = shoot
    page = opened(run_page(result, replays, {}))
    met = set()
    for replay in replays:
        pick(page, replay)
        *shown, end = page.evaluate(LIT_ON_EVERY_TICK)
        assert len(shown) == result.evaluation.episodes["steps"][replay.seed]
        assert not any(end.values())
        for lit, sensors in zip(shown, rows_of(replay.views[0].sensors), strict=False):
            leads = {
                "time_since_ball > 0.25": "search",
                "not ball_seen": "wait",
                "ball_distance > 0.35": "track_ball",
                "abs(aim_error) > 0.25": "circle_ball",
                "goal_distance < 0.9 and ball_distance < 0.26 and abs(goal_angle) < 0.15": "kick",
            }
            true = [guard for guard in leads if eval(guard, {}, sensors)]
            assert lit["guards"] == true and sorted(lit["tests"]) == sorted(true)
            assert lit["states"] == lit["boxes"] == [leads[true[0]] if true else "push"]
            met.update(lit["states"])
    assert len(met) == 6


def test_a_nested_machine_lights_up_only_while_it_runs(keeper, opened):
    result, replays = keeper
    page = opened(watch_page(result.evaluation, replays))
    met = set()
    for replay in replays:
        pick(page, replay)
        shown = page.evaluate(LIT_ON_EVERY_TICK)[:-1]
        for lit, now in zip(
            shown, rows_of(replay.views[0].sensors | replay.views[0].controls), strict=False
        ):
            off_centre = not now["dive"] and abs(now["offset"]) > 0.05
            guarding = {"near & <open>", "shuffle" if off_centre else "stand"}
            assert set(lit["boxes"]) == {1: {'say "go"'}, -1: {"default"}, 0: guarding}[now["dive"]]
            assert ("abs(offset) > 0.05" in lit["guards"]) == off_centre
            near = bool(now["ball_seen"] and now["ball_distance"] < 0.9)
            assert ("ball_seen and ball_distance < 0.9" in lit["tests"]) == near
            assert len(lit["guards"]) == len(lit["tests"])
            met.update(lit["boxes"])
    assert len(met) == 5


def test_scrubbing_puts_the_robot_and_ball_where_they_were(shoot, opened):
    result, replays = shoot
    page = opened(run_page(result, replays, {}))
    replay = replays[1]
    pick(page, replay)
    rows = rows_of(replay.players[0].pose | {f"ball_{a}": c for a, c in replay.pitch.ball.items()})
    for row in (0, len(rows) // 2, len(rows) - 1):
        page.fill("#scrub", str(row))
        now = rows[row]
        robot, _ = place(page, "#field .body")
        assert robot == pytest.approx([now["x"], now["y"]], abs=0.01)
        ball, _ = place(page, "#field .ball-body")
        assert ball == pytest.approx([now["ball_x"], now["ball_y"]], abs=0.01)
        gaze = now["heading"] + now["pan"]
        head = place(page, "#field .head")[0] - robot
        assert head == pytest.approx([0.135 * math.cos(gaze), 0.135 * math.sin(gaze)], abs=0.01)
        assert page.text_content("#field text") == f"ball {'' if now['sees_ball'] else 'not '}seen"
    total = page.text_content("#readings .total .value").replace("−", "-")
    assert float(total) == pytest.approx(result.evaluation.episodes["total"][replay.seed], abs=0.01)
    expect(page.locator(".about-episode:visible code")).to_have_text(
        f"gambeta watch RUN --episode {replay.seed}"
    )


def test_play_pause_step_and_speed(shoot, opened):
    result, replays = shoot
    page = opened(watch_page(result.evaluation, replays))
    start, _ = place(page, "#field .body")
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    page.click("#play")
    page.clock.run_for(2050)
    page.click("#play")
    page.clock.run_for(1000)
    assert tick(page) == 20
    assert np.linalg.norm(place(page, "#field .body")[0] - start) > 0.1
    page.click("#forward")
    assert tick(page) == 21
    page.click("#back")
    page.keyboard.press("ArrowLeft")
    assert tick(page) == 19
    page.select_option("#speed", "4")
    page.focus("#scrub")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")
    page.clock.run_for(530)
    assert tick(page) in (40, 41)
    page.clock.run_for(5_000)
    assert tick(page) == replays[0].episode["steps"]
    expect(page.locator("#play")).to_have_text("Play")


def test_dives_obstacles_violations_and_each_scenarios_field(keeper, opened):
    result, replays = keeper
    page = opened(run_page(result, replays, {}))
    page.click("#worst a >> nth=0")
    worst = replays[1]
    assert page.input_value("#episodes :checked") == str(worst.seed)
    moving = worst.players[0].pose
    assert page.locator("#states .violation").count() == (abs(moving["y"]) > 0.3).sum() > 0
    assert page.locator("#field .obstacle").count() == 2
    for replay in replays:
        pick(page, replay)
        width = float(page.get_attribute("#field .grass", "height"))
        assert width == (3.6, 2.6)[int(replay.episode["scenario"])]
    pick(page, replays[0])
    moving = replays[0].players[0].pose
    row = int(np.argmax(abs(moving["dive"])))
    page.fill("#scrub", str(row))
    centre, length = place(page, "#field .body")
    assert length == pytest.approx(0.27 + 0.3, abs=0.03)
    assert centre[1] - moving["y"][row] == pytest.approx(moving["dive"][row] / 2, 0.1)


@pytest.mark.parametrize(
    ("name", "targets", "balls"), [("dribble", 1, 1), ("avoid_obstacles", 0, 0), ("shoot", 0, 1)]
)
def test_only_what_the_task_uses_is_drawn(opened, name, targets, balls):
    task = load_task(name)
    page = opened(watch_page(*examples.played(task, task.baseline, 1)))
    assert page.locator("#field .target").count() == targets
    assert page.locator("#field .ball-body").count() == balls


def test_pictures_and_readings_are_those_of_plain_gymnasium(opened):
    task = load_task("gym:CartPole-v1")
    falling = read_behaviour(examples.BALANCE.replace("> 0", "> -9"))
    evaluation, replays = examples.played(task, falling, 1, seconds=30)
    page = opened(watch_page(evaluation, replays))
    with gymnasium.make("CartPole-v1", render_mode="rgb_array") as environment:
        angles, pictures, ended = [environment.reset(seed=0)[0][2]], [environment.render()], False
        while not ended:
            observation, _, ended, _, _ = environment.step(1)
            angles.append(observation[2])
            pictures.append(environment.render())
    pictures = [np.asarray(Image.fromarray(picture).reduce(2), float) for picture in pictures]
    for row in range(4, len(angles)):
        page.fill("#scrub", str(row))
        shown = Image.open(io.BytesIO(base64.b64decode(page.get_attribute("#picture", "src")[23:])))
        assert np.argmin([np.square(p - np.asarray(shown)).sum() for p in pictures]) == row
        angle = page.text_content("#readings .value >> nth=0").replace("−", "-")
        assert float(angle) == pytest.approx(angles[row], abs=6e-4)
    page.wait_for_function("() => document.querySelector('#picture').naturalWidth === 300")


def test_without_pictures_a_cursor_moves_over_traces(opened):
    result, replays = examples.cart_pole_run(pictures=False)
    page = opened(run_page(result, replays, {}))
    expect(page.locator("#stage")).to_be_hidden()
    page.fill("#scrub", "125")
    middle, _, width, _ = page.eval_on_selector(".total svg", SHAPE)
    assert page.eval_on_selector(".total .cursor", SHAPE)[0] == pytest.approx(
        middle - width / 4, abs=1
    )
    assert page.text_content(".total .value") == "125"
