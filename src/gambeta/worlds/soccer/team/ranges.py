"""The robots' start ranges: filling in the defaults, and refusing those that cannot be met."""

from itertools import combinations

import numpy as np

from gambeta.worlds.soccer.ranges import (
    apart,
    ball_fits,
    check_fits,
    filled,
    trial_spots,
    with_ranges,
)
from gambeta.worlds.soccer.settings import BORDER, Span
from gambeta.worlds.soccer.team.settings import Player, TeamSoccer


def with_team_ranges(settings: TeamSoccer) -> TeamSoccer:
    """The settings with every start range given and checked."""
    sides = {
        side: {
            name: _placed(settings, player, f"{side}.{name}")
            for name, player in getattr(settings, side).items()
        }
        for side in ("players", "opponents")
    }
    complete = with_ranges(settings).model_copy(update=sides)
    _check_room(complete)
    return complete


def _placed(settings: TeamSoccer, player: Player, key: str) -> Player:
    field, end = settings.field, settings.field.length / 2
    usual = {"heading_deg": Span(0, 0) if player.keeper or settings.referee else Span(-180, 180)}
    if player.keeper:
        x = field.area_depth / 3 - end
        usual |= {"x": Span(x, x), "y": Span(0, 0)}
    elif settings.referee:
        back = field.area_depth + settings.robot.radius - end
        usual["x"] = Span(min(back, -field.margin), -field.margin)
    missing = {name: span for name, span in usual.items() if getattr(player, name) is None}
    return filled(player.model_copy(update=missing), key, field, 0.0, -BORDER)


def _check_room(settings: TeamSoccer) -> None:
    generator, field = np.random.default_rng(0), settings.field
    signs = {key: 1 if key.startswith("players") else -1 for key in settings.robots}
    spots = {key: signs[key] * trial_spots(generator, at) for key, at in settings.robots.items()}
    fits = {
        f"{one}: it overlaps {other} in too many starts. Move their ranges apart; each is in its "
        "own side's frame.": apart([(spots[one], spots[other])], 2 * settings.robot.radius)
        for one, other in combinations(spots, 2)
    }
    ball = trial_spots(generator, settings.start.ball)
    for key, player in settings.robots.items():
        if player.has_ball:
            assert player.heading_deg
            heading = np.radians(generator.uniform(*player.heading_deg, len(ball)))
            ball = spots[key] + signs[key] * settings.ball_ahead * np.exp(1j * heading)
            inside = np.minimum(field.length / 2 - abs(ball.real), field.width / 2 - abs(ball.imag))
            problem = f"{key}: the ball at its feet is off the field. Move its ranges inwards."
            fits[problem] = inside >= settings.ball.radius
    if settings.ball.present:
        fits |= ball_fits(settings, ball, list(spots.values()), generator)
    if fits:
        check_fits(fits)
