"""Where a Python world is in its episode, kept where the parent process can read it.

The engine writes the slots directly, since a function call on every step would cost more than
the writing does.
"""

import mmap

EPISODES, SEED, STEP, INSIDE = range(4)
"""The slots. `INSIDE` is 1 during a call to the world, and `STEP` is 0 for a reset."""
SIZE = 4 * 8
MAKING = -1
"""The step while the world is being made."""
PATIENCE = 60.0
"""Seconds after which one call to a world counts as hung."""

slots = memoryview(bytearray(SIZE)).cast("q")
"""This process's heartbeat. A worker replaces it with a shared one before it starts an engine."""
in_worker = False


def shared(descriptor: int) -> memoryview:
    """The slots held in an open file of `SIZE` bytes."""
    return memoryview(mmap.mmap(descriptor, SIZE)).cast("q")


def moment(seed: int, step: int) -> str:
    """A point in an episode, in words that end a sentence."""
    if step == MAKING:
        return "while it was being made"
    call = f"at step {step}" if step else "in reset (step 0)"
    return f"{call} of the episode with seed {seed}"
