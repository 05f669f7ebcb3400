"""The evidence on a run's page, in Chromium."""

import re
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from report.examples import ATTACK, BALANCE, played

import gambeta
from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.write import behaviour_text, summary
from gambeta.learning.result import Stage
from gambeta.learning.score import Difference
from gambeta.report import run_page, watch_page

SHA_256_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def table(page, section):
    return page.eval_on_selector_all(
        f"#{section} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.innerText.trim()))"
    )


def numbers(text):
    return [float(n) for n in re.findall(r"-?[\d.]+", text.replace("−", "-").replace(",", ""))]


def sections(page):
    return set(page.eval_on_selector_all("section", "all => all.map(e => e.id)"))


def test_the_figures_are_those_of_the_episodes(shoot, opened):
    result, replays = shoot
    page = opened(run_page(result, replays, {"behaviour.toml": "abc"}))
    episodes = result.evaluation.episodes
    mean, goals = episodes["total"].mean(), (episodes["outcome"] > 0).mean()
    margin = 1.968 * episodes["total"].std(ddof=1) / np.sqrt(300)
    headline = numbers(page.inner_text("#headline"))
    assert headline[:4] == pytest.approx(
        [mean, mean - margin, mean + margin, 100 * goals], abs=0.05
    )
    assert headline[6:10] == [7, 6, 12, 300]

    rules = {name: numbers(each)[0] for name, _, each, *_ in table(page, "rules")}
    assert rules["goal"] == pytest.approx(10 * goals, abs=0.01)
    assert rules["time"] == pytest.approx(-0.003 * episodes["steps"].mean(), abs=0.001)
    assert sum(numbers(row[3])[0] for row in table(page, "rules")) == pytest.approx(100, abs=0.3)
    for used in ("states-used", "actions-used"):
        assert sum(numbers(row[2])[0] for row in table(page, used)) == pytest.approx(100, abs=0.3)

    failed = sorted((e["total"], seed) for seed, e in enumerate(episodes) if e["outcome"] <= 0)
    assert [numbers(row[0])[0] for row in table(page, "worst")][:3] == [s for _, s in failed[:3]]
    assert [row[0] for row in table(page, "comparison")] == ["this behaviour", "start"]
    assert [row[0] for row in table(page, "sizes")] == ["sizes/6.toml", "sizes/7.toml (saved)"]
    assert ["ball_seen", "false", "true", ""] in table(page, "ranges")
    assert table(page, "times")[0] == ["search", "200,000", "1.00"]
    assert table(page, "provenance") == [["behaviour.toml", SHA_256_OF_ABC]]
    assert np.__version__ in page.inner_text("#provenance")
    assert page.locator("#violations, #scenarios").count() == 0


def test_what_changed_and_what_it_gained(shoot, opened):
    result, replays = shoot
    page = opened(run_page(result, replays, {}))
    marked = [
        [words.strip() for words in page.locator(f".diff .{kind} mark").all_text_contents()]
        for kind in ("removed", "added")
    ]
    assert marked == [["0.5"], ["0.35", "goal_distance < 0.9 and"]]
    gain, low, high, _ = numbers(page.inner_text("#changes > p").split("changed by")[1][:-1])
    assert gain == pytest.approx(result.mean_return - result.references["start"].mean_return, 0.05)
    assert low < gain < high


def test_violations_lead_and_sections_that_do_not_apply_are_left_out(keeper, opened):
    result, replays = keeper
    page = opened(run_page(result, replays, {}))
    violations = int(result.evaluation.episodes["violated"].sum())
    assert f"{violations} in 200: below" in page.inner_text("main > .bad:first-child")
    assert sum(int(row[4]) for row in table(page, "scenarios")) == violations > 0
    assert table(page, "never-taken") == [["ball_distance > 100", "main"]]
    assert not sections(page) & {"changes", "comparison", "curves", "sizes"}
    assert sections(opened(watch_page(result.evaluation, replays))) == {"replay", "scenarios"}


def test_users_text_stays_text(keeper, opened):
    result, replays = keeper
    result = replace(
        result,
        folder=Path("my <run>"),
        references={ATTACK: result.score},
        stages={ATTACK: Stage(10, 1.0, [(10, 0.5)])},
        start=(read_behaviour(BALANCE), Difference(0.0, -1.0, 1.0, "no clear difference")),
    )
    page = opened(run_page(result, replays, {ATTACK: ""}))
    assert page.locator("img[onerror], open, i, area, run, m, header b").count() == 0
    assert page.locator("script").count() == 2
    assert page.title() == f"keeper {ATTACK} · Gambeta"
    assert "{{ 7 * 7 }}" in page.inner_text("header")
    for place in ("listing", "rules", "states-used", "changes", "curves", "provenance"):
        assert ATTACK in page.inner_text(f"#{place}")
    assert "gambeta watch 'my <run>' --episode" in page.inner_text("#worst")


@pytest.mark.parametrize("run", ["shoot", "keeper"])
def test_the_listing_reads_as_the_summary_does_and_fits_a_phone(request, opened, run):
    result, replays = request.getfixturevalue(run)
    page = opened(run_page(result, replays, {"task.toml": ""}))
    assert page.inner_text("#listing").split() == summary(result.behaviour).split()
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


@pytest.mark.parametrize(
    "curve",
    [[(0, 0.0)], [(5, 500.0), (9, 500.0)], [(n, -1e12 / (n + 1)) for n in range(50_000)]],
    ids=["one point", "flat", "long"],
)
def test_odd_curves_and_no_replays_still_make_a_small_page(shoot, opened, curve):
    html = run_page(replace(shoot[0], stages={"values": Stage(9, 0.1, curve)}), [], {})
    page = opened(html)
    assert len(html) < 100_000
    assert page.locator("#curves .dot, #curves .series path").count() > 0
    assert page.locator("#diagram .state").count() == 6


def test_a_behaviour_too_large_to_draw_is_still_listed(shoot, opened):
    task = shoot[0].evaluation.task
    chain = "".join(f"if goal_distance > {100 + n}: wait\n" for n in range(200))
    text = behaviour_text(task.baseline).replace("if time_since", f"{chain}if time_since")
    page = opened(watch_page(*played(task, read_behaviour(text), 2)))
    assert "No diagram" in page.inner_text("#diagram")
    assert page.locator("#listing [data-mark^=guard]").count() == 205
    assert page.locator("#listing dt .lit").count() == 1


def test_a_world_given_from_python_is_replayed_by_a_call_and_names_stay_whole(opened, tmp_path):
    options = {"steps": 2_000, "jobs": 1, "settings": {"learning.episodes": 3}}
    gambeta.learn(gymnasium.make("CartPole-v1"), out=tmp_path / "run", **options)
    page = opened((tmp_path / "run/report.html").read_text("utf-8"))
    call = page.inner_text(".about-episode:visible .command")
    assert call.startswith("gambeta.watch(") and "gambeta watch" not in page.inner_text("body")
    given = "gymnasium.make('CartPole-v1'), out=tmp_path / 'again.html', jobs=1"
    assert eval(call.replace("...", given)).is_file()
    heights = page.eval_on_selector_all("#readings th", "all => all.map(e => e.offsetHeight)")
    assert "pole_angular_velocity" in page.inner_text("#readings") and max(heights) < 2 * min(
        heights
    )
