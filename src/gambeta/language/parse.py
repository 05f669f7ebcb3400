"""Text to trees. Python's parser reads the text; only whitelisted syntax is taken from it."""

import ast
import keyword
import math
import re
import unicodedata
from collections.abc import Container
from functools import reduce
from itertools import islice, pairwise

from gambeta.errors import GambetaError
from gambeta.language.tree import FALSE, TRUE, Apply, Expression, Label, Name, Number, apply

MAX_CHARACTERS = 200_000
MAX_DEPTH = 60
MAX_NODES = 2_000

CONSTANTS: dict[str, Expression] = {"pi": Number(math.pi), "true": TRUE, "false": FALSE}

_TEXT_OR_COMMENT = re.compile(r"""('[^'\n]*'|"[^"\n]*")|#.*""")
_TOO_DEEP = f"the expression nests or chains over {MAX_DEPTH} operations. Split it up."

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
}


def parse(source: str | float | bool) -> Expression:
    """The tree of an expression, or of a bare TOML number or boolean."""
    if not isinstance(source, str):
        return from_python(ast.Constant(source))
    # Lines are joined, so a comment on one would otherwise swallow the rest.
    lines = (_TEXT_OR_COMMENT.sub(r"\1", source) if "\n" in source else source).split("\n")
    statements = python_statements(" ".join(lines).strip())
    if len(statements) != 1 or not isinstance(statements[0], ast.Expr):
        raise GambetaError(f"'{source:.80}' is not an expression. To compare, write '=='.")
    return from_python(statements[0].value)


def python_statements(text: str) -> list[ast.stmt]:
    """Python's reading of `text`. Nothing is run."""
    if len(text) > MAX_CHARACTERS:
        raise GambetaError(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters.")
    try:
        return ast.parse(text).body
    except SyntaxError as error:
        line = f"line {error.lineno}: " if "\n" in text else ""
        found = (error.text or text).strip()
        raise GambetaError(
            f"{line}cannot read '{found:.80}': {error.msg}. The syntax is Python's."
        ) from None
    except (ValueError, RecursionError, MemoryError):
        raise GambetaError(f"cannot read '{text:.40}...'. Split it into smaller parts.") from None


def from_python(node: ast.expr) -> Expression:
    """The tree of a piece of Python syntax."""
    expression = _convert(node, 0)
    # The limits apply to the tree, so that whatever is read can be printed and read again.
    level, parts = [expression], 0
    for _ in range(MAX_DEPTH + 1):
        parts += len(level)
        if parts > MAX_NODES:
            raise GambetaError(f"the expression has over {MAX_NODES:,} parts. Split it up.")
        below = (operand for part in level if isinstance(part, Apply) for operand in part.operands)
        level = list(islice(below, MAX_NODES))
        if not level:
            return expression
    raise GambetaError(_TOO_DEEP)


def check_name(name: str, reserved: Container[str] = ()) -> None:
    """Refuse a name that no expression could mention."""
    if not name.isidentifier() or unicodedata.normalize("NFKC", name) != name:
        raise GambetaError(f"'{name}' cannot be a name. Use letters, digits and underscores.")
    if keyword.iskeyword(name) or name in CONSTANTS or name in reserved:
        raise GambetaError(f"'{name}' is a reserved word. Choose another name.")


def _convert(node: ast.expr, depth: int) -> Expression:
    if depth > MAX_DEPTH + 1:
        raise GambetaError(_TOO_DEEP)

    def inner(*children: ast.expr) -> tuple[Expression, ...]:
        return tuple(_convert(child, depth + 1) for child in children)

    match node:
        case ast.Constant(value=bool(truth)):
            return TRUE if truth else FALSE
        case ast.Constant(value=int(value) | float(value)):
            if not abs(value) < 1e308:
                raise GambetaError("a number is not finite. Write an ordinary one.")
            return Number(float(value) + 0.0)  # Zero has no sign in print.
        case ast.Constant(value=str(text)):
            return Label(text)
        case ast.Name(id=name):
            return CONSTANTS.get(name, Name(name))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return inner(operand)[0]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            (negated,) = inner(operand)
            if isinstance(negated, Number) and not negated.span:
                return Number(0.0 - negated.value)
            return apply("neg", negated)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return Apply("not", inner(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return Apply(_OPERATORS[type(op)], inner(left, right))
        case ast.BoolOp(op=joiner, values=values):
            return _chain(_OPERATORS[type(joiner)], inner(*values))
        case ast.Compare(left, [ast.In()], [ast.Tuple(elts=options) | ast.List(elts=options)]) if (
            options
        ):
            subject, *others = inner(left, *options)
            return _chain("or", tuple(apply("==", subject, other) for other in others))
        case ast.Compare(left, ops, rest) if all(type(op) in _OPERATORS for op in ops):
            pairs = zip(ops, pairwise(inner(left, *rest)), strict=True)
            return _chain("and", tuple(Apply(_OPERATORS[type(op)], pair) for op, pair in pairs))
        case ast.Tuple():
            raise GambetaError("a comma has no meaning here. Write decimals with a point: 0.5.")
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return Apply("if", inner(test, body, otherwise))
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[_, _, *_], keywords=[]):
            return _chain(name, inner(*node.args))
        case ast.Call(func=ast.Name(id="tune"), args=arguments, keywords=[]):
            return _tunable(inner(*arguments))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            if name == "neg" or keyword.iskeyword(name):
                raise GambetaError(f"'{name}' is not a function. Write it as an operator.")
            return Apply(name, inner(*arguments))
    raise GambetaError(
        f"'{type(node).__name__}' syntax is not allowed here. An expression holds only numbers, "
        "names, + - * / % **, comparisons, and/or/not, 'a if c else b' and Gambeta's functions."
    )


def _chain(op: str, operands: tuple[Expression, ...]) -> Expression:
    return reduce(lambda left, right: apply(op, left, right), operands)


def _tunable(bounds: tuple[Expression, ...]) -> Number:
    match bounds:
        case (Number(value=low), Number(value=high)) if low < high:
            return Number((low + high) / 2, (low, high))
    raise GambetaError("tune takes two plain numbers, the lower first, as in tune(0, 4).")
