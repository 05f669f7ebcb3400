"""Refereed games between two teams."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gambeta.api.evaluating import check_page
from gambeta.api.files import BehaviourLike, load
from gambeta.api.line_ups import game_from, with_line_ups
from gambeta.api.tasks import Settings, check_whole
from gambeta.behaviour.model import Behaviour
from gambeta.files import write_text
from gambeta.language.tree import Name, Number
from gambeta.learning.arena import MAX_SEED, Arena, lined_up, scoring_seeds
from gambeta.learning.recording import Recorder
from gambeta.learning.rollout import play
from gambeta.learning.score import mean_with_interval, rate_interval
from gambeta.task.model import Rule, Task
from gambeta.task.simulation import Simulation
from gambeta.task.wiring import paid

MAX_GAMES = 100_000
MAX_REPLAYED_TICKS = 50_000
"""A replay is cut from a recording of everything, which takes about 20 kB a tick."""

SIDES = ("home", "away")
PENALTIES = ("defending", "pushing", "charging")
_OF_A_SIDE = {"goals": "goal_scored", "possession": "possession", "passes": "pass_completed"}
_OF_A_PLAYER = {kind: f"removed_for_{kind}" for kind in PENALTIES}


@dataclass(frozen=True)
class Match:
    """The games between two teams. Wins and losses are the home team's.

    Attributes:
        seeds, steps: Of each game.
        home, away: A side's count in each game of "goals", "passes", each of `PENALTIES`, and the
            ticks of its "possession".
        page: The replay, if one was written.
    """

    names: tuple[str, str]
    seeds: np.ndarray
    steps: np.ndarray
    home: Mapping[str, np.ndarray]
    away: Mapping[str, np.ndarray]
    page: Path | None = None

    @property
    def goal_differences(self) -> np.ndarray:
        """The home team's lead at the end of each game."""
        return self.home["goals"] - self.away["goals"]

    @property
    def wins(self) -> int:
        """The games in which the home team scored more."""
        return int((self.goal_differences > 0).sum())

    @property
    def draws(self) -> int:
        """The games that ended level."""
        return int((self.goal_differences == 0).sum())

    @property
    def losses(self) -> int:
        """The games in which the away team scored more."""
        return int((self.goal_differences < 0).sum())

    @property
    def win_rate(self) -> float:
        """The share of all games that were won. A draw is not won."""
        return self.wins / len(self.seeds)


def match(
    home: BehaviourLike,
    away: BehaviourLike,
    *,
    games: int = 400,
    task: str | Path = "match",
    seed: int = 0,
    out: str | Path | Literal[False] = "match.html",
    settings: Settings = None,
    jobs: int | None = None,
) -> Match:
    """Play whole refereed games, on seeds that no learner meets.

    Args:
        task: It gives the field, the robots and their roles, but not the length of a game.
        out: A page with the figures and a replay of a typical game, or False for none.
        settings: Overrides of the task's keys, such as `{"world.referee.half_seconds": 60}`.
    """
    check_whole("games", games, 1, MAX_GAMES)
    check_whole("seed", seed, 0, MAX_SEED)
    if out:
        check_page(out)
    teams = load(home), load(away)
    game = with_line_ups(game_from(task, settings), *teams)
    first, second = (
        str(given) if isinstance(given, str | Path) and "\n" not in str(given) else team.name
        for given, team in zip((home, away), teams, strict=True)
    )
    with Arena(game, jobs) as arena:
        played = _played(arena, game, teams[0], (first, second), scoring_seeds(seed, games))
        if out:
            write_text(Path(out), _page(arena, game, teams[0], played))
    return replace(played, page=Path(out) if out else None)


def summary_of(played: Match) -> dict[str, Any]:
    """A match's figures, as JSON data. A side's are means over the games."""
    games = len(played.seeds)
    summary: dict[str, Any] = {"games": games}
    for key, one in (("wins", "win"), ("draws", "draw"), ("losses", "loss")):
        count = getattr(played, key)
        low, high = rate_interval(count, games)
        summary |= {key: count, f"{one}_rate": count / games}
        summary |= {f"{one}_low": low, f"{one}_high": high}
    lead, low, high = mean_with_interval(played.goal_differences)
    summary["goal_difference"] = lead
    if games > 1:
        summary |= {"goal_difference_low": low, "goal_difference_high": high}
    held = played.home["possession"].sum() + played.away["possession"].sum()
    for side, name in zip(SIDES, played.names, strict=True):
        counts = getattr(played, side)
        summary[side] = {
            "name": name,
            "goals": float(counts["goals"].mean()),
            "possession": float(counts["possession"].sum() / max(held, 1)),
            "passes": float(counts["passes"].mean()),
            "penalties": {kind: float(counts[kind].mean()) for kind in PENALTIES},
        }
    return summary | {"steps": int(played.steps.sum())}


def _played(
    arena: Arena, game: Task, home: Behaviour, names: tuple[str, str], seeds: np.ndarray
) -> Match:
    """Rules do the counting, so only each game's last tick is kept."""
    agents, split = range(game.world.agents), len(game.world.players)
    rules = {
        (side, key): Rule(
            f"{side} {key}", Name(fact, boolean=True), Number(1.0), agents=judged, to="player"
        )
        for side, own in zip(SIDES, (agents[:split], agents[split:]), strict=True)
        for facts, judged in ((_OF_A_SIDE, (own[0],)), (_OF_A_PLAYER, tuple(own)))
        for key, fact in facts.items()
    }
    simulation = Simulation(replace(game, rules=tuple(rules.values())), home)
    columns = simulation.columns([*map(paid, rules.values())])
    common = simulation.blueprint, lined_up([simulation.layout.assemble()]), seeds
    edges = np.unique(np.linspace(0, len(seeds), 4 * arena.workers.jobs + 1).astype(int)).tolist()
    last = None, columns, arena.workers.stop_flag, True
    results = arena.workers.map(play, [(*common, span, *last) for span in pairwise(edges)])
    counts = np.concatenate([result.ticks for result in results]).astype(int)
    sides: dict[str, dict[str, np.ndarray]] = {side: {} for side in SIDES}
    for (side, key), column in zip(rules, counts.T, strict=True):
        sides[side][key] = column
    steps = np.concatenate([result.episodes["steps"] for result in results]).astype(int)
    return Match(names, seeds, steps, sides["home"], sides["away"])


def _page(arena: Arena, game: Task, home: Behaviour, played: Match) -> str:
    from gambeta.report.pages import match_page
    from gambeta.report.replays import whole_game

    typical = np.argsort(played.goal_differences, kind="stable")[len(played.seeds) // 2]
    game = replace(game, steps=min(int(played.steps[typical]), MAX_REPLAYED_TICKS))
    replay = whole_game(Recorder(arena, game, home), int(played.seeds[typical]))
    score = int(played.home["goals"][typical]), int(played.away["goals"][typical])
    return match_page(game, home, summary_of(played), replay, score)
