"""Turning what a format's expressions lack into statements that compute exactly the same."""

from collections import Counter
from collections.abc import Collection

from gambeta.export.statements import Body, Case, Cases, Remark, Skill, every, negated, when
from gambeta.language.functions import FORMULAS, PRIMITIVES
from gambeta.language.lower import Assign, formula_body
from gambeta.language.parse import parse
from gambeta.language.tree import (
    TRUE,
    Apply,
    Expression,
    Name,
    Number,
    apply,
    is_boolean,
    names,
    substitute,
    walk,
)

# Adding 2**52 leaves no bits for a fraction, so it rounds. Larger numbers are whole already.
_ROUNDED = "(x + big) - big if 0 < x < big else (x - big) + big if -big < x < 0 else x"
_ROUND = "nearest"
_DEFINITIONS = {
    **{name: (FORMULAS[name].parameters, formula_body(name)) for name in FORMULAS},
    "abs": (("x",), parse("x if x > 0 else 0 - x")),
    _ROUND: (("x",), substitute(parse(_ROUNDED), {"big": Number(2.0**52)})),
    "floor": (("x",), parse(f"{_ROUND}(x) - ({_ROUND}(x) > x)")),
}
# This holds whether a remainder takes the sign of the dividend or of the divisor.
_FLOOR_BY_REMAINDER = {"floor": (("x",), parse("x - x % 1 - (x % 1 < 0)"))}
_NOUNS = {"if": "either", "clip x": "unclipped", "wrap angle": "unwrapped", "floor x": "unrounded"}
LIBRARY = tuple(name for name in PRIMITIVES if name not in _DEFINITIONS)
"""The functions that arithmetic cannot stand in for."""


class Hoister:
    """Writes out formulas, `abs` and `floor`, and makes each use of `apart` a statement.

    Attributes:
        wanted: A name for each variable that it has added.
        seldom: Those that are not always assigned before they are read, to no effect.
        scope: Variables are used again after each `taken`, but only within one scope.
    """

    def __init__(self, apart: Collection[str], has_remainder: bool = False) -> None:
        self._definitions = _DEFINITIONS | (_FLOOR_BY_REMAINDER if has_remainder else {})
        self._apart = apart
        self.wanted: dict[Name, str] = {}
        self.seldom: dict[Name, None] = {}
        self.scope = ""
        self._uses: Counter[str] = Counter()
        self._before: Body = []
        self._known: dict[Expression, Name] = {}

    def body(self, body: Body) -> Body:
        """The statements, each after those that it now needs. Guards of cases must be plain."""
        hoisted: Body = []
        for statement in body:
            match statement:
                case Assign(target, value):
                    last = Assign(target, self.expression(value, kept=True))
                    before = self.taken()
                    hoisted += [*([Remark(target, value)] if before else []), *before, last]
                case Skill(name, arguments, report):
                    values = tuple(
                        (n, self._atom(self.expression(v), TRUE, n)) for n, v in arguments
                    )
                    hoisted += [*self.taken(), Skill(name, values, report)]
                case Cases(cases):
                    hoisted.append(Cases(tuple(Case(g, self.body(inner)) for g, inner in cases)))
                case _:
                    hoisted.append(statement)
        return hoisted

    def taken(self) -> Body:
        """The statements that the expressions since the last call need."""
        self._uses.clear()
        before, self._before, self._known = self._before, [], {}
        return before

    def expression(
        self, node: Expression, given: Expression = TRUE, kept: bool = False
    ) -> Expression:
        """What is left of an expression that is computed only when `given` holds.

        `kept` says that it is a whole statement's value, so it need not be set apart.
        """
        if not isinstance(node, Apply):
            return node
        op, operands = node
        first = self.expression(operands[0], given)
        if op in ("and", "or"):
            reached = every((given, first if op == "and" else negated(first)))
            return apply(op, first, self.expression(operands[1], reached))
        if op == "if":
            then = self.expression(operands[1], every((given, first)), kept=op in self._apart)
            rest = self.expression(operands[2], every((given, negated(first))), op in self._apart)
            node = apply(op, first, then, rest)
        else:
            node = apply(op, first, *(self.expression(other, given) for other in operands[1:]))
        if op in _DEFINITIONS:
            return self._written_out(node, given, kept)
        if op in self._apart and op in LIBRARY:
            node = Apply(op, tuple(self._stored(x, given, f"{op} of") for x in node.operands))
        return self._stored(node, given, op) if op in self._apart and not kept else node

    def _written_out(self, call: Apply, given: Expression, kept: bool) -> Expression:
        if call in self._known:
            return self._known[call]
        parameters, body = self._definitions[call.op]
        values = {
            name: self._atom(value, given, f"{call.op} {name}")
            if names(body).count(name) > 1
            else value
            for name, value in zip(parameters, call.operands, strict=True)
        }
        value = self.expression(substitute(body, values), given, kept=True)
        if (kept and call.op != _ROUND) or call.op == "floor":
            return value
        subject = next(iter(names(call)), "")
        result = self._stored(value, given, call.op if "@" in subject else f"{call.op} {subject}")
        if given == TRUE or not _can_fail(value):
            self._known[call] = result
        return result

    def _atom(self, value: Expression, given: Expression, wanted: str) -> Expression:
        return self._stored(value, given, wanted) if isinstance(value, Apply) else value

    def _stored(self, value: Expression, given: Expression, wanted: str) -> Name:
        if isinstance(value, Name):
            return value
        if value in self._known:
            return self._known[value]
        self._uses[wanted] += 1
        boolean = is_boolean(value)
        name = Name(f"@step.{self.scope}.{wanted}.{self._uses[wanted]}.{boolean}", boolean)
        self.wanted[name] = _NOUNS.get(wanted, wanted)
        if given != TRUE and _can_fail(value):
            self.seldom[name] = None
            self._before += when(given, [Assign(name, value)])
        else:
            self._before.append(Assign(name, value))
            self._known[value] = name
        return name


def _can_fail(expression: Expression) -> bool:
    return any(
        node.op in LIBRARY or (node.op == "/" and bool(names(node.operands[1])))
        for node in walk(expression)
        if isinstance(node, Apply)
    )
