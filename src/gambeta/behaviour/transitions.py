"""Transitions and calls as text, in Python's `if` syntax."""

import ast
import json
import keyword
import textwrap
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from gambeta.behaviour.model import Arguments, Block, Branch, Call, branches
from gambeta.behaviour.parts import check_count
from gambeta.errors import GambetaError, located, unknown
from gambeta.language.check import Scope, check, check_condition
from gambeta.language.parse import from_python, python_statements
from gambeta.language.printer import text
from gambeta.language.tree import Expression, apply

MAX_NESTING = 40
MAX_GUARDS = 1_000


def parse_block(source: str, states: Collection[str], scope: Scope) -> Block:
    """The checked transitions that `source` spells out."""
    statements = python_statements(textwrap.dedent(source.expandtabs(4)))
    block = _block(statements, states, scope, 0)
    # Guards are written back as one chain of elif, and Python's parser limits its length.
    check_count("guards", sum(1 for _ in branches(block)), MAX_GUARDS)
    return block


def parse_call(source: str, callees: Mapping[str, Arguments], scope: Scope) -> Call:
    """The checked call in `walk` or `walk(speed=0.3)`. `callees` gives each one's arguments."""
    if source in callees:
        return Call(source)
    if "(" not in source:
        raise unknown("action", source, callees)
    match python_statements(source.strip()):
        case [ast.Expr(ast.Call(ast.Name(name) | ast.Constant(str(name)), listed, named))]:
            pass
        case _:
            raise GambetaError(f"cannot read '{source:.80}'. Write a call like walk(speed=0.3).")
    if name not in callees:
        raise unknown("action", name, callees)
    accepted = [argument for argument, _ in callees[name]]
    if len(listed) > len(accepted):
        raise GambetaError(
            f"'{source}' passes {len(listed)} argument(s), but {name} takes "
            f"{', '.join(accepted) or 'none'}."
        )
    given = dict(zip(accepted, listed, strict=False))
    for pair in named:
        if pair.arg not in accepted:
            raise unknown(f"argument of {name}", pair.arg, accepted)
        if pair.arg in given:
            raise GambetaError(f"'{source}' passes {pair.arg} twice. Remove one.")
        given[str(pair.arg)] = pair.value
    return Call(
        name, tuple((n, check(from_python(given[n]), scope)) for n in accepted if n in given)
    )


class Line(NamedTuple):
    """One line of transitions: `keyword guard: target`, where either may be missing."""

    depth: int
    keyword: str
    guard: Expression | None
    target: str | None


def lines(block: Block, depth: int = 0) -> Iterator[Line]:
    """A block as lines. Those with guards come in the order of `model.branches`."""
    chained = False
    for position, item in enumerate(block):
        if isinstance(item, str):
            yield Line(depth, "else" if chained and position == len(block) - 1 else "", None, item)
            chained = False
            continue
        word = "elif" if chained else "if"
        if len(item.then) == 1 and isinstance(item.then[0], str):
            yield Line(depth, word, item.guard, item.then[0])
        else:
            yield Line(depth, word, item.guard, None)
            yield from lines(item.then, depth + 1)
        chained = _always_goes(item.then)


def block_text(block: Block) -> list[str]:
    """The lines that `parse_block` reads back as `block`."""
    written = []
    for depth, word, guard, target in lines(block):
        head = word if guard is None else f"{word} {text(guard)}"
        parts = [f"{head}:" if head else "", "" if target is None else quoted(target)]
        written.append("    " * depth + " ".join(filter(None, parts)))
    return written


def call_text(call: Call) -> str:
    """The text that `parse_call` reads back as `call`."""
    if not call.arguments:
        return call.name
    arguments = ", ".join(f"{name}={text(value)}" for name, value in call.arguments)
    return f"{quoted(call.name)}({arguments})"


def quoted(name: str) -> str:
    """A state's or action's name, in quotes unless Python would read it as it is."""
    plain = name.isidentifier() and unicodedata.normalize("NFKC", name) == name
    return name if plain and not keyword.iskeyword(name) else json.dumps(name, ensure_ascii=False)


def _always_goes(block: Block) -> bool:
    return any(isinstance(item, str) for item in block)


def _block(statements: list[ast.stmt], states: Collection[str], scope: Scope, depth: int) -> Block:
    if depth > MAX_NESTING:
        raise GambetaError(f"transitions nest deeper than the limit of {MAX_NESTING} levels.")
    items: list[Branch | str] = []
    pending = statements[::-1]
    while pending:
        statement = pending.pop()
        with located(f"line {statement.lineno}"):
            match statement:
                case ast.Expr(ast.Name(name) | ast.Constant(str(name))):
                    if name not in states:
                        raise unknown("state", name, states)
                    items.append(name)
                    continue
                case ast.If(test, body, otherwise):
                    guard = check_condition(from_python(test), scope)
                case _:
                    raise GambetaError("write 'if condition: state', or the name of a state.")
        then = _block(body, states, scope, depth + 1)
        items.append(Branch(guard, then))
        if _always_goes(then):
            pending.extend(reversed(otherwise))
        elif otherwise:
            items.append(Branch(apply("not", guard), _block(otherwise, states, scope, depth + 1)))
    return tuple(items)
