"""The keys that a team game adds to the `[world]` table."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from gambeta.files import Settings
from gambeta.worlds.soccer.settings import Amount, Drawn, Place, Share, Soccer

MAX_SIDE = 6
MAX_DELAY_TICKS = 100
MAX_NAME = 200

Seconds = Annotated[float, Field(strict=True, ge=0, le=100_000)]
Period = Annotated[float, Field(strict=True, gt=0, le=100_000)]


class Player(Place):
    """One robot. Its ranges are in its own side's frame."""

    heading_deg: Drawn | None = None
    keeper: StrictBool = False
    has_ball: StrictBool = False


def _side(players: dict[str, Player]) -> dict[str, Player]:
    if len(players) > MAX_SIDE:
        raise ValueError(f"found {len(players)} robots. A side has at most {MAX_SIDE}.")
    for name in players:
        if not (0 < len(name) <= MAX_NAME and name.isprintable()):
            raise ValueError(f"found the name {name!r:.80}. Use 1 to {MAX_NAME} plain characters.")
    keepers = [name for name, player in players.items() if player.keeper]
    if len(keepers) > 1:
        raise ValueError(f"{' and '.join(keepers)} have keeper = true. A side has at most one.")
    return players


Side = Annotated[dict[str, Player], AfterValidator(_side)]


class Messages(Settings):
    delay: Amount = 0.1
    loss: Share = 0.05
    timeout: Amount = 2
    hysteresis: Annotated[float, Field(strict=True, ge=0, lt=1)] = 0.2


class Referee(Settings):
    halves: Annotated[int, Field(strict=True, ge=1, le=2)] = 2
    half_seconds: Period = 600
    kick_off: Literal["either", "players", "opponents", "none"] = "either"
    set_seconds: Seconds = 1
    removal_seconds: Period = 30
    pushing_seconds: Period = 3
    stuck_seconds: Period = 15


def _referee(value: object) -> object:
    if not isinstance(value, bool | Mapping):
        raise ValueError(f"found {value!r:.80}. Give true, false or a table.")
    return ({} if value else None) if isinstance(value, bool) else value


class TeamSoccer(Soccer):
    players: Side = Field(default_factory=dict)
    opponents: Side = Field(default_factory=dict)
    messages: Messages = Field(default_factory=Messages)
    referee: Annotated[Referee | None, BeforeValidator(_referee)] = None

    @property
    def robots(self) -> dict[str, Player]:
        """Every robot under its key in the file, in the order of their blocks."""
        sides = {"players": self.players, "opponents": self.opponents}
        return {f"{side}.{name}": each for side in sides for name, each in sides[side].items()}

    @property
    def ball_ahead(self) -> float:
        """How far from a robot's centre a ball at its feet is."""
        return 1.15 * (self.robot.radius + self.ball.radius)

    def ticks(self, seconds: float) -> int:
        """A time, rounded up to whole ticks."""
        return math.ceil(seconds / self.tick * (1 - 1e-12))

    @model_validator(mode="after")
    def _suits_teams(self) -> Self:
        if not self.players:
            raise ValueError("a team game needs players. Add one, such as players.striker = {}.")
        if "robot" in self.start.model_fields_set:
            raise ValueError("start.robot is for a lone robot. Give the ranges in players.NAME.")
        if self.obstacles.count:
            raise ValueError("obstacles are for a lone robot. Add opponents that stand still.")
        if self.ticks(self.messages.delay) > MAX_DELAY_TICKS:
            raise ValueError(
                f"messages.delay = {self.messages.delay:g} is more than {MAX_DELAY_TICKS} ticks. "
                "Lower it."
            )
        return self

    @model_validator(mode="after")
    def _ball_has_one_start(self) -> Self:
        starts = [f"{key}.has_ball" for key, robot in self.robots.items() if robot.has_ball]
        if not self.ball.present and (starts or self.referee):
            raise ValueError(f"{[*starts, 'referee'][0]} needs a ball. Remove ball.present.")
        given = self.start.ball.model_fields_set
        kicks_off = self.referee and self.referee.kick_off != "none"
        if given & {"x", "y"} or (given and kicks_off):
            starts.append("start.ball")
        if kicks_off:
            starts.append('the referee\'s kick-off (unless referee.kick_off = "none")')
        if len(starts) > 1:
            raise ValueError(f"{starts[0]} and {starts[1]} both place the ball. Remove one.")
        return self


TEAM_KEYS = frozenset(TeamSoccer.model_fields) - frozenset(Soccer.model_fields)
