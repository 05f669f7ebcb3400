"""The few statements that every code format can print."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from gambeta.behaviour.model import Block
from gambeta.language.lower import Assign
from gambeta.language.tree import FALSE, TRUE, Apply, Expression, Name, Number, apply, rewrite


class Case(NamedTuple):
    """A `guard` of None always holds."""

    guard: Expression | None
    body: "Body"


class Cases(NamedTuple):
    """Runs the first case that holds."""

    cases: tuple[Case, ...]


class Go(NamedTuple):
    """Ends a decision, in this state."""

    state: str


class Run(NamedTuple):
    """Runs a routine, with a value for each of its parameters."""

    routine: str
    values: tuple[Expression, ...] = ()


class Nest(NamedTuple):
    """Runs a nested machine for this tick."""

    machine: str


class Skill(NamedTuple):
    """Calls the host's skill, and stores whether it reported that it is done."""

    name: str
    arguments: tuple[tuple[str, Expression], ...]
    report: Name


class Remark(NamedTuple):
    """Says that the statements which follow compute this."""

    target: Name
    value: Expression


Statement = Assign | Remark | Cases | Go | Run | Nest | Skill
Body = list[Statement]


def when(guard: Expression, then: Body, otherwise: Body | None = None) -> Body:
    """`if guard: then else: otherwise`, with nothing left of it that cannot run."""
    if isinstance(guard, Number):
        return then if guard.value else otherwise or []
    if not then:
        return when(negated(guard), otherwise) if otherwise else []
    return [Cases((Case(guard, then), *([Case(None, otherwise)] if otherwise else [])))]


def every(conditions: Iterable[Expression]) -> Expression:
    """Whether all hold."""
    return _joined("and", TRUE, conditions)


def some(conditions: Iterable[Expression]) -> Expression:
    """Whether any holds."""
    return _joined("or", FALSE, conditions)


def _joined(op: str, joined: Expression, conditions: Iterable[Expression]) -> Expression:
    for condition in conditions:
        if isinstance(condition, Apply) and condition.op == op:
            joined = _joined(op, joined, condition.operands)
        else:
            joined = _simplify(apply(op, joined, condition))
    return joined


def negated(condition: Expression) -> Expression:
    """Whether it does not hold."""
    return simplified(apply("not", condition))


def simplified(expression: Expression) -> Expression:
    """The expression without logic on constants. Arithmetic is left as it is."""
    return rewrite(expression, _simplify)


def _simplify(node: Expression) -> Expression:
    match node:
        case Apply("not", (Number(value),)):
            return FALSE if value else TRUE
        case Apply("not", (Apply("not", (operand,)),)):
            return operand
        case Apply(
            "and" | "or" as op, (Number() as constant, other) | (other, Number() as constant)
        ):
            return other if bool(constant.value) == (op == "and") else constant
        case Apply("if", (test, then, otherwise)) if (then, otherwise) == (TRUE, FALSE):
            return test
    return node


def decision(block: Block, allowed: Callable[[str], Expression]) -> Body:
    """Transitions as statements, which skip the states that are not allowed."""
    body: Body = []
    for item in block:
        if isinstance(item, str):
            body += when(allowed(item), [Go(item)])
        else:
            guard, then = simplified(item.guard), decision(item.then, allowed)
            match then:
                case [Cases([Case(inner, then_again)])] if inner is not None:
                    guard, then = every((guard, inner)), then_again
            body += when(guard, then)
        if decides(body):
            break
    return body


def decides(body: Body) -> bool:
    """Whether a decision always reaches a state."""
    return bool(body) and isinstance(body[-1], Go)


def followed(*bodies: Body) -> Body:
    """Decisions tried one after another, as far as they can be reached."""
    return reduce(lambda first, second: first if decides(first) else first + second, bodies)


def transitions(body: Body, given: Expression = TRUE) -> Iterator[tuple[Expression, str]]:
    """A decision as flat pairs of a condition and a state. The first that holds is taken."""
    for statement in body:
        if isinstance(statement, Go):
            yield given, statement.state
        elif isinstance(statement, Cases):
            ((guard, then),) = statement.cases
            yield from transitions(then, every((given, guard or TRUE)))


def statements_in(body: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement, each before those inside it."""
    for statement in body:
        yield statement
        if isinstance(statement, Cases):
            for case in statement.cases:
                yield from statements_in(case.body)


def expressions_of(statement: Statement) -> list[Expression]:
    """What one statement computes, apart from the statements inside it."""
    match statement:
        case Assign(_, value):
            return [value]
        case Cases(cases):
            return [case.guard for case in cases if case.guard is not None]
        case Run(_, values):
            return list(values)
        case Skill(_, arguments):
            return [value for _, value in arguments]
    return []


def transformed(body: Iterable[Statement], change: Callable[[Statement], Body]) -> Body:
    """The body with `change` applied to each simple statement, and emptied cases dropped."""
    changed: Body = []
    for statement in body:
        if not isinstance(statement, Cases):
            changed += change(statement)
            continue
        cases = [Case(guard, transformed(inner, change)) for guard, inner in statement.cases]
        while cases and not cases[-1].body:
            cases.pop()
        changed += [Cases(tuple(cases))] if cases else []
    return changed


def rewritten(body: Iterable[Statement], change: Callable[[Expression], Expression]) -> Body:
    """The body with `change` applied to each expression."""
    changed: Body = []
    for statement in body:
        match statement:
            case Assign(target, value, origin):
                statement = Assign(target, change(value), origin)
            case Cases(cases):
                statement = Cases(
                    tuple(Case(g and change(g), rewritten(inner, change)) for g, inner in cases)
                )
            case Run(routine, values):
                statement = Run(routine, tuple(map(change, values)))
            case Skill(name, arguments, report):
                statement = Skill(name, tuple((n, change(v)) for n, v in arguments), report)
        changed.append(statement)
    return changed
