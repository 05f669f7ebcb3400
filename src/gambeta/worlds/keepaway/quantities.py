"""The sensors, facts and controls of keepaway, in the order of their buffers."""

import math

from gambeta.quantity import Quantity

KEEPERS = ("keeper_1", "keeper_2", "keeper_3")
TAKERS = ("taker_1", "taker_2")
PLAYS = ("hold", "pass_near", "pass_far")

CONTROLS = (Quantity("play", type="enum", values=PLAYS, about="What the holder does."),)

_RANKS = {"near": "nearer", "far": "farther"}


def sensors(length: float, width: float) -> tuple[Quantity, ...]:
    """The 13 standard features, in their standard order."""
    longest = math.sqrt(length * length + width * width)

    def distance(name: str, about: str, high: float) -> Quantity:
        return Quantity(name, "m", low=0.0, high=high, about=about)

    def distances(name: str, about: str, high: float) -> list[Quantity]:
        return [distance(name.format(r), about.format(word), high) for r, word in _RANKS.items()]

    return (
        distance("to_centre", "From the holder to the centre.", longest / 2),
        *distances("{}_mate_distance", "From the holder to the {} teammate.", longest),
        *distances("{}_taker_distance", "From the holder to the {} taker.", longest),
        *distances("{}_mate_to_centre", "From the {} teammate to the centre.", longest / 2),
        *distances("{}_taker_to_centre", "From the {} taker to the centre.", longest / 2),
        *distances("{}_mate_room", "From the {} teammate to the taker nearest it.", longest),
        *(
            Quantity(
                f"{rank}_mate_opening",
                "rad",
                low=0.0,
                high=math.pi,
                about=f"The least angle at the holder between the {word} teammate and a taker.",
            )
            for rank, word in _RANKS.items()
        ),
    )


FACTS = (
    Quantity("ball_x", "m"),
    Quantity("ball_y", "m"),
    *(
        Quantity(f"{player}_{part}", unit)
        for player in KEEPERS + TAKERS
        for part, unit in (("x", "m"), ("y", "m"), ("heading", "rad"))
    ),
    Quantity(
        "holder",
        type="integer",
        low=0,
        high=len(KEEPERS),
        about="The number of the keeper with the ball in reach, or 0.",
    ),
    Quantity("passes", type="integer", low=0, about="How often the holder has changed."),
    Quantity("taken", type="boolean", about="The takers have won the ball."),
    Quantity("ball_out", type="boolean", about="The ball's centre has left the region."),
)
