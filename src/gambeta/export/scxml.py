"""An SCXML statechart in the ECMAScript data model.

Its expressions keep to what python-statemachine reads too, which is neither `!` nor `?:`, and
logic only in a `cond`.
"""

import keyword
from typing import ClassVar

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.export import Files, Target
from gambeta.export.code import Lines, as_file
from gambeta.export.flow import Flow
from gambeta.export.header import header
from gambeta.export.hoisting import LIBRARY, Hoister
from gambeta.export.markup import DECLARATION, comment, element
from gambeta.export.names import Namespace
from gambeta.export.outline import Outline
from gambeta.export.script import ScriptPrinter, port_table
from gambeta.export.statements import (
    Body,
    Cases,
    Nest,
    Remark,
    Skill,
    every,
    followed,
    negated,
    rewritten,
    transitions,
)
from gambeta.language.lower import ELAPSED, Assign
from gambeta.language.printer import COMPARISON, SUM, Printed
from gambeta.language.tree import (
    FALSE,
    TRUE,
    Apply,
    Expression,
    Name,
    Number,
    apply,
    is_boolean,
    rewrite,
    walk,
)

_RESERVED = """
arguments case catch const debugger default delete do enum eval export extends false function
implements instanceof interface let new null package private protected public static super switch
this throw true typeof undefined var void In Infinity Math NaN
args delay elapsed event event_data get internal key kwargs machine model self send_id skills source
state target transition
"""
_MIRRORED = {">": "<", ">=": "<="}
_LOGIC = ("and", "or")


class _Printer(ScriptPrinter):
    truths = ("0", "1")
    spelling: ClassVar = {**ScriptPrinter.spelling, **{name: f"Math.{name}" for name in LIBRARY}}

    def negation(self, operand: Expression) -> Printed:
        return f"{self(operand, SUM)} == 0", COMPARISON


class _Chart:
    def __init__(self, outline: Outline, name: str) -> None:
        self.outline, self._name = outline, name
        self._hoister = Hoister(apart=("if",), has_remainder=True)
        space = Namespace((*keyword.kwlist, *_RESERVED.split()))
        self.print = _Printer(outline, space, self._hoister, state="active", elapsed="tick_length")
        self._before: dict[str, Body] = {}

    def text(self) -> str:
        outline = self.outline
        # Callers prepare the guards of the machines that they call, so those come first.
        regions = [self._region(flow) for flow in reversed(outline.flows.values())][::-1]
        root = self._id(MAIN)
        body = regions[0]
        if len(regions) > 1:
            root = self.print.ids("all", "machines")
            body = element("parallel", [line for region in regions for line in region], id=root)
        usage = [
            "Once a tick, send the event 'tick' with the sensors as its data, then read the "
            "controls from the data model. Send 'reset' to start a new episode."
        ]
        if outline.skills:
            usage.append(
                "The event's data also holds 'skills', an object with a function for each. It is "
                "called on each tick that its action runs, and returns true when it is done."
            )
        top = comment(*header(outline.behaviour, self._name, *usage), "", *port_table(self.print))
        chart = element(
            "scxml",
            self._data() + body,
            xmlns="http://www.w3.org/2005/07/scxml",
            version="1.0",
            datamodel="ecmascript",
            name=self._id(MAIN),
            initial=root,
        )
        return as_file([DECLARATION, *top, *chart])

    def _id(self, machine: str, part: str = "") -> str:
        title = self._name if machine == MAIN else machine
        return self.print.ids((machine, part, ""), f"{title} {part}")

    def _event(self, flow: Flow, step: str) -> str:
        return step if flow.name == MAIN else f"{self._id(flow.name)}_{step}"

    def _data(self) -> Lines:
        outline = self.outline
        start = {flow.state: self.print(flow.label(flow.start)) for flow in outline.flows.values()}
        variables = (*outline.variables, *self._hoister.wanted)
        values = {self.print(n): start.get(n, "0" if n.boolean else "0.0") for n in variables}
        values |= {"skills": "0"} if outline.skills else {}
        data = [line for n, value in values.items() for line in element("data", id=n, expr=value)]
        return element("datamodel", data)

    def _ticking(self) -> Lines:
        outline = self.outline
        given = [*(port.variable for port in outline.inputs), *outline.mask]
        read = [*map(self.print, given), *(["skills"] if outline.skills else [])]
        steps = [
            line for n in read for line in element("assign", location=n, expr=f"_event.data.{n}")
        ]
        if ELAPSED in outline.variables:
            told = element("assign", location=self.print(ELAPSED), expr="_event.data.elapsed")
            usual = element("assign", location=self.print(ELAPSED), expr=str(outline.tick))
            steps += element("if", [*told, "<else/>", *usual], cond="_event.data.elapsed != null")
        steps += self._statements(outline.sensing + outline.resting) + self._running(outline.main)
        sound = "\n&& ".join(self.print.soundness("_event.data."))
        if not sound:
            return element("transition", steps, event="tick")
        return [
            *element("transition", steps, event="tick", cond=sound),
            *comment("A sensor is not finite, or not a value of its enum."),
            *element("transition", element("raise", event="error.sensor"), event="tick"),
        ]

    def _running(self, flow: Flow) -> Lines:
        steps = []
        if flow.restart:
            restart = self._plain(flow.restart) + element(
                "raise", event=self._event(flow, "restart")
            )
            steps = element("if", restart, cond=self.print(flow.afresh))
        steps += self._plain(self._before[flow.name])
        return steps + element("raise", event=self._event(flow, "decide"))

    def _region(self, flow: Flow) -> Lines:
        decide, own, stay = (self._event(flow, step) for step in ("decide", "own", "stay"))
        shared = not any(flow.own.values())
        idle = self._id(flow.name, "idle")
        lines = []
        self._hoister.scope = flow.name
        if flow.restart:
            lines += element(
                "transition", event=self._event(flow, "restart"), target=idle, type="internal"
            )
        if not isinstance(flow.busy, Number):
            lines += element(
                "transition", element("raise", event=stay), event=decide, cond=self.print(flow.busy)
            )
        common = followed(flow.common, flow.otherwise if shared else [])
        moves, undecided = self._moves(flow, common, decide, negated(flow.busy), type="internal")
        lines += moves
        if undecided != FALSE:
            # A state's transitions would come before its parent's, so they wait for another event.
            lines += element("transition", element("raise", event=own), event=decide)
        events = [*([own] if undecided != FALSE else []), *([stay] if flow.busy != FALSE else [])]

        leaving = {}
        for state in flow.acting:
            body = [] if shared or undecided == FALSE else followed(flow.own[state], flow.otherwise)
            leaving[state], _ = self._moves(flow, body, own, every((undecided, flow.is_in(state))))
            if events:
                target = self.print.state_id(flow, state)
                leaving[state] += element("transition", event=" ".join(events), target=target)
        self._before[flow.name] = self._hoister.taken()
        self._hoister.scope = ""

        lines += element("state", leaving[flow.start], id=idle)
        for state, body in flow.acting.items():
            steps = flow.arriving(state) + self.outline.inlined(body)
            steps += (self.outline.closing if flow.name == MAIN else []) + self.outline.converting
            entry = element("onentry", self._statements(steps))
            lines += element("state", entry + leaving[state], id=self.print.state_id(flow, state))
        if flow.name == MAIN:
            resetting = self._plain(self.outline.resetting())
            reset = element("transition", resetting, event="reset", target=idle, type="internal")
            lines = reset + self._ticking() + lines
        return element("state", lines, id=self._id(flow.name), initial=idle)

    def _moves(
        self, flow: Flow, body: Body, event: str, given: Expression, **kind: str
    ) -> tuple[Lines, Expression]:
        """The transitions of a decision, and the condition under which none is taken."""
        lines = []
        for guard, state in transitions(body):
            guard = self._hoister.expression(_prepared(guard), given)
            test = {} if guard == TRUE else {"cond": self.print(guard)}
            target = self.print.state_id(flow, state)
            lines += element("transition", event=event, **test, target=target, **kind)
            given = every((given, negated(guard)))
        return lines, given

    def _statements(self, body: Body) -> Lines:
        return self._plain(self._hoister.body(rewritten(body, _prepared)))

    def _plain(self, body: Body) -> Lines:
        lines: Lines = []
        for statement in body:
            match statement:
                case Assign(target, value):
                    lines += self._assigning(target, value)
                case Remark():
                    lines += self.print.remark(statement)
                case Cases(cases):
                    lines += self._cases([(guard, self._plain(inner)) for guard, inner in cases])
                case Nest(machine):
                    lines += self._running(self.outline.flows[machine])
                case Skill(name, arguments, report):
                    values = ", ".join(self.print(value) for _, value in arguments)
                    skill = self.print.variables(("skill", name), name)
                    lines += element(
                        "assign", location=self.print(report), expr=f"skills.{skill}({values})"
                    )
        return lines

    def _assigning(self, target: Name, value: Expression) -> Lines:
        if isinstance(value, Apply) and value.op == "if":
            cases: list[tuple[Expression | None, Lines]] = []
            while isinstance(value, Apply) and value.op == "if":
                test, then, value = value.operands
                cases.append((test, self._assigning(target, then)))
            return self._cases([*cases, (None, self._assigning(target, value))])
        if _has_logic(value) or (is_boolean(value) and not target.boolean):
            return self._assigning(target, apply("if", value, Number(1.0), Number(0.0)))
        return element("assign", location=self.print(target), expr=self.print(value))

    def _cases(self, cases: list[tuple[Expression | None, Lines]]) -> Lines:
        (first, lines), *others = cases
        assert first is not None
        for guard, body in others:
            divider = (
                element("else") if guard is None else element("elseif", cond=self.print(guard))
            )
            lines = [*lines, *divider, *body]
        return element("if", lines, cond=self.print(first))


def _prepared(expression: Expression) -> Expression:
    return rewrite(expression, _prepare)


def _prepare(node: Expression) -> Expression:
    """The node with a test of `abs` as two comparisons, and logic kept out of arithmetic."""
    match node:
        case Apply("<" | "<=" as op, (Apply("abs", (Name() as x,)), Number(limit))):
            return apply("and", apply(op, Number(-limit), x), apply(op, x, Number(limit)))
        case Apply(">" | ">=" as op, (Apply("abs", (Name() as x,)), Number(limit))):
            return apply("or", apply(op, x, Number(limit)), apply(_MIRRORED[op], x, Number(-limit)))
        case Apply(op, operands) if op not in (*_LOGIC, "not", "if"):
            return Apply(op, tuple(_as_number(operand) for operand in operands))
        case Apply("if", (test, then, otherwise)) if not is_boolean(node):
            return apply("if", test, _as_number(then), _as_number(otherwise))
    return node


def _has_logic(expression: Expression) -> bool:
    return any(isinstance(node, Apply) and node.op in _LOGIC for node in walk(expression))


def _as_number(operand: Expression) -> Expression:
    compound = is_boolean(operand) and _has_logic(operand)
    return apply("if", operand, Number(1.0), Number(0.0)) if compound else operand


def render(behaviour: Behaviour, target: Target) -> Files:
    """The chart."""
    return _Chart(Outline(behaviour, target.bindings, spelt=True), target.name).text(), {}
