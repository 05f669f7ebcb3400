"""The `[world]` table of a soccer task. Metres and seconds; degrees where a key ends in `_deg`."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from gambeta.errors import unknown
from gambeta.files import Settings

MAX_OBSTACLES = 16
BORDER = 0.3
"""How far past the lines a robot's centre can go."""
LARGEST = 1000


class Span(NamedTuple):
    """A range that is drawn from uniformly."""

    low: float
    high: float


def _span(value: object) -> Span:
    ends: Any = value if isinstance(value, list | tuple) else [value, value]
    if len(ends) != 2 or not all(
        isinstance(end, int | float) and not isinstance(end, bool) and abs(end) <= LARGEST
        for end in ends
    ):
        raise ValueError(f"found {value!r:.80}. Give a number or [low, high], within ±{LARGEST}.")
    if ends[0] > ends[1]:
        raise ValueError(f"found {value!r}. Put the lower number first.")
    return Span(*ends)


Drawn = Annotated[Span, BeforeValidator(_span)]
Amount = Annotated[float, Field(strict=True, ge=0, le=LARGEST)]
Size = Annotated[float, Field(strict=True, ge=0.001, le=LARGEST)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
HalfTurn = Annotated[float, Field(strict=True, ge=0, le=180)]
TurnRate = Annotated[float, Field(strict=True, ge=0, le=3600)]


class Pitch(Settings):
    length: Size = 5.4
    width: Size = 3.6
    goal_width: Amount = 0.8
    area_width: Amount = 1.3
    area_depth: Amount = 0.65
    walls: StrictBool = False
    wall_bounce: Share = 0.5

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        for part, whole in (
            ("goal_width", "width"),
            ("area_width", "width"),
            ("area_depth", "length"),
        ):
            size, room = getattr(self, part), getattr(self, whole)
            if size > room:
                raise ValueError(f"{part} = {size:g} is more than {whole} = {room:g}. Lower it.")
        return self

    @property
    def margin(self) -> float:
        """How clear of the lines balls and targets are put: 0.5 m, or less on a small field."""
        return min(0.5, self.length / 4, self.width / 4)


class Camera(Settings):
    width_deg: Annotated[float, Field(strict=True, gt=0, le=360)]
    range: Size
    pan_deg: HalfTurn
    pan_speed_deg: TurnRate


class Kick(Settings):
    reach: Amount
    angle_deg: HalfTurn
    aim_deg: HalfTurn
    speed: Amount
    seconds: Amount


class Dive(Settings):
    reach: Amount
    fall_seconds: Size
    down_seconds: Amount
    rise_seconds: Amount


class Robot(Settings):
    radius: Size
    forward: Amount
    backward: Amount
    sideways: Amount
    turn_deg: TurnRate
    camera: Camera
    kick: Kick
    dive: Dive


@cache
def _robots() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "robots.toml").read_text(encoding="utf-8"))


def _overridden(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    changed = {key.lower() for key in changes}
    kept = {key: value for key, value in base.items() if key not in changed}
    return kept | {key: _overridden(base.get(key.lower()), changes[key]) for key in changes}


def _described(robot: object) -> object:
    """The whole table of a robot that is given by name, or as changes to a named one."""
    table = {"like": robot} if isinstance(robot, str) else robot
    if not isinstance(table, Mapping):
        raise ValueError(f"found {robot!r:.80}. Give the name of a robot, or a table.")
    like = next((str(table[key]) for key in table if key.lower() == "like"), "aibo")
    if like.lower() not in _robots():
        raise ValueError(str(unknown("robot", like, _robots())))
    changes = {key: value for key, value in table.items() if key.lower() != "like"}
    return _overridden(_robots()[like.lower()], changes)


class Noise(Settings):
    range: Share = 0.1
    bearing_deg: HalfTurn = 2
    motion: Share = 0.1
    kick_deg: HalfTurn = 8
    missed: Share = 0.05
    position: Amount = 0.05


class Ball(Settings):
    present: StrictBool = True
    radius: Size = 0.04
    friction: Amount = 0.5
    bounce: Share = 0.3
    wander: Amount = 0


class Place(Settings):
    """Where something starts. A range that is left out follows the size of the field."""

    x: Drawn | None = None
    y: Drawn | None = None


class RobotStart(Place):
    heading_deg: Drawn = Span(-180, 180)


class BallStart(Place):
    speed: Drawn = Span(0, 0)
    direction_deg: Drawn = Span(-180, 180)
    aim_y: Drawn | None = None
    delay: Drawn = Span(0, 0)

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        if self.aim_y and "direction_deg" in self.model_fields_set:
            raise ValueError("aim_y and direction_deg both set the direction. Remove one.")
        for key, span in ("speed", self.speed), ("delay", self.delay):
            if span.low < 0:
                raise ValueError(f"{key} can be {span.low:g}. It should be 0 or more.")
        return self


class TargetStart(Place):
    min_distance: Amount = 0


class Start(Settings):
    robot: RobotStart = Field(default_factory=RobotStart)
    ball: BallStart = Field(default_factory=BallStart)
    target: TargetStart = Field(default_factory=TargetStart)


class Obstacles(Place):
    count: Annotated[int, Field(strict=True, ge=0, le=MAX_OBSTACLES)] = 0


class Soccer(Settings):
    tick: Annotated[float, Field(strict=True, ge=0.001, le=10)] = 0.1
    field: Pitch = Field(default_factory=Pitch)
    robot: Annotated[Robot, BeforeValidator(_described)] = Field(
        default_factory=lambda: Robot.model_validate(_described("aibo"))
    )
    noise: Noise = Field(default_factory=Noise)
    ball: Ball = Field(default_factory=Ball)
    start: Start = Field(default_factory=Start)
    obstacles: Obstacles = Field(default_factory=Obstacles)
