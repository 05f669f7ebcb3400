"""Printing an outline in a language with functions and variables."""

import math
from collections.abc import Iterable, Mapping
from typing import ClassVar

from gambeta.behaviour.model import MAIN
from gambeta.export.flow import Flow
from gambeta.export.names import Namespace
from gambeta.export.outline import Outline
from gambeta.export.statements import (
    Body,
    Case,
    Cases,
    Go,
    Nest,
    Run,
    Skill,
    decides,
    when,
)
from gambeta.language.functions import FORMULAS
from gambeta.language.lower import Assign, formula_body
from gambeta.language.printer import ATOM, CONDITIONAL, OR, SIGN, Printed, Printer
from gambeta.language.tree import Expression, Label, Name, Number, apply, is_boolean

Lines = list[str]


def indented(lines: Iterable[str], by: str = "    ") -> Lines:
    """The lines, one level in."""
    return [by + line if line else line for line in lines]


def paragraphs(*blocks: Lines, gap: int = 1) -> Lines:
    """The blocks that have lines, with blank lines between them."""
    return [line for block in blocks if block for line in (*[""] * gap, *block)][gap:]


def as_file(lines: Iterable[str]) -> str:
    """The lines as a file's text."""
    return "\n".join(lines) + "\n"


class CodePrinter(Printer):
    """Expressions over an outline's variables, with every number a float."""

    pi: ClassVar[str] = repr(math.pi)
    truths: ClassVar[tuple[str, str]] = ("false", "true")
    owner: ClassVar[str] = ""
    """What comes before a variable's name."""

    def __init__(self, outline: Outline, variables: Namespace) -> None:
        self.outline = outline
        self.variables = variables
        self.locals: Mapping[str, str] = {}
        self._flows = {flow.state.name: flow for flow in outline.flows.values()}

    def number(self, number: Number) -> Printed:
        if number.boolean:
            return self.truths[bool(number.value)], ATOM
        digits = self.magnitude(abs(number.value))
        return (f"-{digits}", SIGN) if math.copysign(1, number.value) < 0 else (digits, ATOM)

    def magnitude(self, value: float) -> str:
        return self.pi if value == math.pi else repr(float(value))

    def name(self, name: Name) -> str:
        return self.locals.get(name.name) or self.owner + self.variables(name.name)

    def label(self, label: Label) -> str:
        flow = self._flows.get(label.enum)
        return self.state(flow, label.text) if flow else self.enum_value(label)

    def state(self, flow: Flow, state: str) -> str:
        raise NotImplementedError

    def enum_value(self, label: Label) -> str:
        raise NotImplementedError

    def value_for(self, target: Name, value: Expression) -> str:
        """`value`, fit to be stored in `target`."""
        return self(value) if target.boolean else self.numeric(value)

    def formula(self, function: str) -> str:
        """A formula's definition, over the names of its parameters."""
        outer, self.locals = self.locals, {name: name for name in FORMULAS[function].parameters}
        body = self(formula_body(function))
        self.locals = outer
        return body


class CurlyPrinter(CodePrinter):
    """The operators that C gave to its descendants."""

    spelling: ClassVar[Mapping[str, str]] = {"and": "&&", "or": "||"}

    def boolean_as_number(self, expression: Expression) -> Printed:
        return self.conditional(expression, Number(1.0), Number(0.0))

    def binary(self, op: str, left: Expression, right: Expression) -> Printed:
        if op != "or":
            return super().binary(op, left, right)
        # Compilers warn about && inside || without parentheses.
        sides = (f"({self(s)})" if s[0] == "and" else self(s, OR) for s in (left, right))
        return " || ".join(sides), OR

    def conditional(self, test: Expression, then: Expression, otherwise: Expression) -> Printed:
        side = self if is_boolean(then) and is_boolean(otherwise) else self.numeric
        return f"{self(test, OR)} ? {side(then, OR)} : {side(otherwise)}", CONDITIONAL

    def negation(self, operand: Expression) -> Printed:
        return f"!{self(operand, ATOM)}", SIGN


class Writer:
    """Statements, with braces. Other languages override the few methods where they differ."""

    end: ClassVar[str] = ";"

    def __init__(self, printer: CodePrinter) -> None:
        self.print = printer
        self.outline = printer.outline
        self.flow = printer.outline.main

    def lines(self, body: Body) -> Lines:
        lines: Lines = []
        for statement in body:
            match statement:
                case Assign(target, value):
                    lines.append(self.assign(target, self.print.value_for(target, value)))
                case Cases(cases):
                    lines += self.cases(cases)
                case Go(state):
                    lines.append(self.go(state))
                case Run(routine, values):
                    lines.append(self.run(routine, [self.print.numeric(v) for v in values]))
                case Nest(machine):
                    lines.append(self.nest(machine))
                case Skill():
                    lines.append(self.skill(statement))
        return lines

    def assign(self, target: Name, value: str) -> str:
        return f"{self.print(target)} = {value}{self.end}"

    def cases(self, cases: tuple[Case, ...]) -> Lines:
        match cases:
            case [Case(guard, [Go(state)])] if guard is not None:
                return [f"if ({self.print(guard)}) {self.go(state)}"]
        lines = []
        for position, (guard, body) in enumerate(cases):
            test = "" if guard is None else f"if ({self.print(guard)}) "
            lines += [f"{'} else ' if position else ''}{test}{{", *indented(self.lines(body))]
        return [*lines, "}"]

    def go(self, state: str) -> str:
        return f"return {self.print.state(self.flow, state)}{self.end}"

    def run(self, routine: str, values: list[str]) -> str:
        raise NotImplementedError

    def nest(self, machine: str) -> str:
        raise NotImplementedError

    def skill(self, skill: Skill) -> str:
        raise NotImplementedError

    def parameters(self, routine: str, space: Namespace) -> list[str]:
        """The names of a routine's parameters, which the printer uses from now on."""
        parameters = self.outline.routines[routine].parameters
        self.print.locals = {p.name: space(p.name.rpartition(":")[2]) for p in parameters}
        return list(self.print.locals.values())

    def choosing(self, flow: Flow) -> Lines:
        """The body of a function that returns the machine's next state."""
        self.flow = flow
        body = flow.deciding()
        stay = [f"return {self.print(flow.state)}{self.end}"]
        busy = [] if isinstance(flow.busy, Number) else self.only_if(flow.busy, stay[0])
        return busy + self.lines(body) + ([] if decides(body) else stay)

    def only_if(self, guard: Expression, line: str) -> Lines:
        return [f"if ({self.print(guard)}) {line}"]

    def running(self, flow: Flow, choice: str, declaration: str = "") -> Lines:
        """One tick of a machine, where the code `choice` gives its next state."""
        self.print.locals = {flow.chosen.name: "chosen"}
        arrival = [f"{declaration}chosen = {choice}{self.end}", *self.lines(flow.arrival)]
        if len(flow.arrival) == 1:
            arrival = [self.assign(flow.state, choice)]
        return self.lines(when(flow.afresh, flow.restart)) + arrival + self.lines(acting(flow))


def acting(flow: Flow) -> Body:
    """What the current state does, whichever it is."""
    cases, fallbacks = [], []
    for state, body in flow.acting.items():
        match body:
            case [Cases([Case(allowed, then), Case(None, fallback)])] if allowed is not None:
                cases.append(Case(apply("and", flow.is_in(state), allowed), then))
                fallbacks.append(fallback)
            case _:
                cases.append(Case(flow.is_in(state), body))
    if fallbacks and all(fallback == fallbacks[0] for fallback in fallbacks):
        return [Cases((*cases, Case(None, fallbacks[0])))]
    cases = [Case(flow.is_in(state), body) for state, body in flow.acting.items() if body]
    return [Cases(tuple(cases))] if cases else []


def suffixed(stem: str, flow: Flow) -> str:
    """The name of one of a machine's functions."""
    return stem if flow.name == MAIN else f"{stem}_{flow.name}"
