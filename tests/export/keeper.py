"""A goalkeeper with a nested machine, a timer, an external skill and bindings."""

from pathlib import Path

from gambeta.behaviour.read import read_behaviour
from gambeta.export.bindings import read_bindings

FOLDER = Path(__file__).parent
KEEPER = read_behaviour((FOLDER / "keeper.toml").read_text())
BINDINGS = read_bindings((FOLDER / "keeper.bindings.toml").read_text(), KEEPER)

# Worked out from the file: mm, degrees and the game's state; then state, motion and mm/s.
STORY = [
    ((1000.0, 0.0, "play"), ("guard", "walk", 0)),
    ((1000.0, 90.0, "play"), ("guard", "walk", 100)),
    ((4000.0, -90.0, "play"), ("guard", "walk", -250)),
    ((400.0, 0.0, "set"), ("guard", "walk", 0)),
    ((400.0, 0.0, "play"), ("clear", "block", 0)),
    ((400.0, 0.0, "play"), ("clear", "block", 0)),
    ((400.0, 0.0, "play"), ("clear", "stand", 0)),
    ((900.0, 0.0, "set"), ("clear", "stand", 0)),
    ((900.0, 0.0, "play"), ("clear", "walk", 0)),
    ((900.0, 0.0, "play"), ("guard", "walk", 0)),
]
POWERS = [0.8, 1.8]
"""What the skill is called with, if it reports that it is done on its second call."""
