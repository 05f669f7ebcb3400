"""A behaviour's text, cut into pieces that a page can light up or compare."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import count, zip_longest
from typing import NamedTuple

from gambeta.behaviour.model import MAIN, Behaviour, Block, Machine
from gambeta.behaviour.transitions import lines, quoted
from gambeta.behaviour.write import doing, summary
from gambeta.language.printer import text


class Piece(NamedTuple):
    """Some text. A `mark` is the id that its state or guard has in the diagram."""

    text: str
    mark: str = ""


class Row(NamedTuple):
    """One line of transitions."""

    depth: int
    pieces: list[Piece]


class Listing(NamedTuple):
    """One machine: its transitions, and each state with what it does."""

    title: str
    rows: list[Row]
    states: list[tuple[Piece, str]]


class Edit(NamedTuple):
    """A line that was "kept", "removed" or "added". Its odd `runs` are the words that differ."""

    kind: str
    runs: list[str]


def mark(kind: str, machine: int, index: int) -> str:
    """The diagram's id for a "state" or "guard"."""
    return f"{kind}-{machine}-{index}"


def listings(behaviour: Behaviour) -> list[Listing]:
    """Each machine, worded as `write.summary` words it."""
    return [_listing(behaviour, m, index) for index, m in enumerate(behaviour.machines.values())]


def _listing(behaviour: Behaviour, machine: Machine, index: int) -> Listing:
    named = {
        state.name: Piece(quoted(state.name), mark("state", index, position))
        for position, state in enumerate(machine.states)
    }
    numbers = count()

    def written(block: Block, indent: int) -> Iterator[Row]:
        for depth, word, guard, target in lines(block, indent):
            pieces = [Piece(word)] if word else []
            if guard is not None:
                pieces += [Piece(" "), Piece(text(guard), mark("guard", index, next(numbers)))]
            pieces += [Piece(": ")] if word else []
            yield Row(depth, pieces if target is None else [*pieces, named[target]])

    remembering = [state for state in machine.states if state.transitions]
    last = () if remembering or machine.otherwise is None else (machine.otherwise,)
    rows = [] if last else [Row(0, [Piece(f"start in {quoted(machine.start)}")])]
    rows += written((*machine.transitions, *last), 0)
    for state in remembering:
        rows.append(Row(0, [Piece("in "), named[state.name], Piece(":")]))
        rows += written(state.transitions, 1)
    if remembering and machine.otherwise:
        rows.append(Row(0, [Piece("otherwise: "), named[machine.otherwise]]))
    title = "" if machine.name == MAIN else f"machine {quoted(machine.name)}:"
    return Listing(title, rows, [(named[s.name], doing(behaviour, s)) for s in machine.states])


def edits(before: Behaviour, after: Behaviour) -> list[Edit]:
    """The lines of both summaries, as a diff."""
    old, new = (
        # A longer name moves every column, which is no change to the behaviour.
        [re.sub(r"(?<=\S) {3,}", "  ", line) for line in summary(behaviour).split("\n")]
        for behaviour in (before, after)
    )
    found = []
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            found += [Edit("kept", [line]) for line in old[a:b]]
            continue
        pairs = [_differing_words(*pair) for pair in zip_longest(old[a:b], new[c:d], fillvalue="")]
        found += [Edit("removed", was) for was, _ in pairs if any(was)]
        found += [Edit("added", now) for _, now in pairs if any(now)]
    return found


def _differing_words(was: str, now: str) -> tuple[list[str], list[str]]:
    old, new = (re.findall(r"-?[\w.]+|\s+|.", line) for line in (was, now))
    matcher = SequenceMatcher(None, old, new)
    if matcher.ratio() < 0.6:
        return [was], [now]
    removed, added, i, j = [""], [""], 0, 0
    for a, b, size in matcher.get_matching_blocks():
        removed += ["".join(old[i:a]), "".join(old[a : a + size])]
        added += ["".join(new[j:b]), "".join(new[b : b + size])]
        i, j = a + size, b + size
    return removed, added
