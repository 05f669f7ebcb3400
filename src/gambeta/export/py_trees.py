"""A py_trees behaviour tree, which reads its sensors from the blackboard and writes controls."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.export import Files, Target
from gambeta.export.bindings import Binding
from gambeta.export.code import Lines, as_file, indented, paragraphs
from gambeta.export.flow import Flow
from gambeta.export.header import header
from gambeta.export.names import Namespace
from gambeta.export.outline import Outline
from gambeta.export.python_code import PythonWriter, docstring, listed, quoted
from gambeta.export.statements import Body, Case, Cases, Go, Nest, Run, decides, when
from gambeta.language.lower import ELAPSED
from gambeta.language.tree import Expression, Number
from gambeta.quantity import Quantity

_STEP = '''\
class Step(py_trees.behaviour.Behaviour):
    """A leaf that fails unless `when` holds, and otherwise calls `do` and succeeds."""

    def __init__(self, name, do=lambda: None, when=lambda: True):
        super().__init__(name)
        self.do, self.when = do, when

    def update(self):
        if not self.when():
            return Status.FAILURE
        self.do()
        return Status.SUCCESS'''


def _composite(kind: str, name: str, children: list[Lines]) -> Lines:
    rows = [line for child in children for line in (*child[:-1], f"{child[-1]},")]
    return [f"{kind}({quoted(name)}, memory=False, children=[", *indented(rows), "])"]


class _Module(PythonWriter):
    def __init__(self, outline: Outline) -> None:
        super().__init__(outline, reserved=("reset", "root", "blackboard"))
        self._definitions: list[Lines] = []

    def text(self, name: str) -> str:
        outline = self.outline
        usage = [
            "Put Behaviour().root in your tree. Before each tick, write each of SENSORS to the "
            "blackboard as sensors/NAME; after it, read controls/NAME. Call reset to start a new "
            "episode."
        ]
        if ELAPSED in outline.variables:
            usage.append(f"If a tick is early or late, write its {outline.time_unit} to elapsed.")
        if outline.mask:
            usage.append("To forbid actions, write a flag for each to mask.")
        if outline.skills:
            usage.append(
                "Pass a function for each of SKILLS, by name. It is called on each tick that its "
                "action runs, and returns true when it is done."
            )
        imports = [
            "import math",
            "",
            "import py_trees",
            "from py_trees.blackboard import Client",
            "from py_trees.common import Access, Status",
            "from py_trees.composites import Selector, Sequence",
        ]
        tables = listed("SENSORS = (", (quoted(port.name) for port in outline.inputs), ")")
        tables += listed("CONTROLS = (", (quoted(port.name) for port in outline.outputs), ")")
        top = paragraphs(
            docstring(header(outline.behaviour, name, *usage)),
            imports,
            tables + self.tables(outline.inputs),
        )
        blocks = [self._class(name), _STEP.split("\n"), *self.functions()]
        return as_file(paragraphs(top, *blocks, self.reader(outline.inputs), gap=2))

    def _optional(self) -> list[str]:
        read = {"elapsed": ELAPSED in self.outline.variables, "mask": self.outline.mask}
        return [key for key, wanted in read.items() if wanted]

    def _class(self, name: str) -> Lines:
        outline = self.outline
        steps = [['Step("sense", self._sense)'], [self.nest(MAIN)], ['Step("write", self._write)']]
        root = _composite("Sequence", name, steps)
        start = [
            *self.hosting(required=True),
            f"self.blackboard = Client(name={quoted(name)}, namespace=namespace)",
            "for name in SENSORS:",
            '    self.blackboard.register_key(f"sensors/{name}", Access.READ)',
            "for name in CONTROLS:",
            '    self.blackboard.register_key(f"controls/{name}", Access.WRITE)',
            *(f'self.blackboard.register_key("{key}", Access.READ)' for key in self._optional()),
            f"self.root = {root[0]}",
            *root[1:],
            "self.reset()",
        ]
        parameters = "namespace=None" + (", skills=None" if outline.skills else "")
        methods = [
            [f"def __init__(self, {parameters}):", *indented(start)],
            ["def reset(self):", *indented(self.lines(outline.resetting()))],
            *map(self._machine, outline.flows.values()),
            ["def _sense(self):", *indented(self._sense())],
            ["def _write(self):", *indented(self._write())],
        ]
        body = paragraphs(*methods, *self._definitions, self.routines())
        return ["class Behaviour:", *indented(body)]

    def _sense(self) -> Lines:
        lines = ['readings = _checked((n, self.blackboard.get(f"sensors/{n}")) for n in SENSORS)']
        for key in self._optional():
            lines.append(
                f'{key} = self.blackboard.{key} if self.blackboard.exists("{key}") else None'
            )
        return lines + self.storing() + self.lines(self.outline.sensing + self.outline.resting)

    def _write(self) -> Lines:
        outline = self.outline
        return self.lines(outline.closing + outline.converting) + [
            f"self.blackboard.set({quoted('controls/' + port.name)}, {self.output(port)})"
            for port in outline.outputs
        ]

    def nest(self, machine: str) -> str:
        return f"self.{self.own('tree', self.outline.flows[machine])}()"

    def _define(self, method: str, body: Lines, parameters: str = "self") -> str:
        self._definitions.append([f"def {method}({parameters}):", *indented(body)])
        return f"self.{method}"

    def _step(self, name: str, do: str = "", guard: Expression | None = None) -> Lines:
        parts = [quoted(name), *([do] if do else [])]
        parts += [] if guard is None else [f"when=lambda: {self.print(guard)}"]
        return listed("Step(", parts, ")")

    def _machine(self, flow: Flow) -> Lines:
        self.print.locals = {flow.chosen.name: "chosen"}
        go = self._define(self.own("go", flow), self.lines(flow.arrival), "self, chosen")
        stay = f"lambda: {go}({self.print(flow.state)})"
        choices = [] if isinstance(flow.busy, Number) else [self._step("busy", stay, flow.busy)]
        choices += self._choices(flow.deciding(), go)
        choices += [] if decides(flow.deciding()) else [self._step("stay", stay)]
        children = [
            _composite("Selector", "choose", choices),
            _composite("Selector", "act", [self._state(flow, state) for state in flow.acting]),
        ]
        if flow.restart:
            restart = self.lines(when(flow.afresh, flow.restart))
            children.insert(
                0, self._step("restart", self._define(self.own("restart", flow), restart))
            )
        first, *rest = _composite("Sequence", flow.name, children)
        return [f"def {self.own('tree', flow)}(self):", *indented([f"return {first}", *rest])]

    def _choices(self, body: Body, go: str) -> list[Lines]:
        nodes = []
        for statement in body:
            match statement:
                case Go(state):
                    nodes.append(self._step(f"to {state}", f"lambda: {go}({quoted(state)})"))
                case Cases([Case(guard, [Go(state)])]):
                    nodes.append(self._step(f"to {state}", f"lambda: {go}({quoted(state)})", guard))
                case Cases([Case(guard, then)]) if guard is not None:
                    test = self._step(self.print(guard).replace("self.", ""), guard=guard)
                    inner = _composite("Selector", "then", self._choices(then, go))
                    nodes.append(_composite("Sequence", "if", [test, inner]))
        return nodes

    def _state(self, flow: Flow, state: str) -> Lines:
        nested = [[self.nest(s.machine)] for s in flow.acting[state] if isinstance(s, Nest)]
        direct: Body = [s for s in flow.acting[state] if not isinstance(s, Nest)]
        match direct:
            case []:
                do = ""
            case [Run(routine, ())]:
                do = f"self.{self.method(routine)}"
            case body:
                do = self._define(
                    "_" + self.methods((flow.name, state, ""), f"in {state}"), self.lines(body)
                )
        step = self._step(state, do, flow.is_in(state))
        return _composite("Sequence", state, [step, *nested]) if nested else step


def _undotted(table: Mapping[str, Binding], others: Iterable[Quantity]) -> dict[str, Binding]:
    space = Namespace(quantity.name for quantity in others if quantity.name not in table)
    return {name: binding._replace(name=space(binding.name)) for name, binding in table.items()}


def render(behaviour: Behaviour, target: Target) -> Files:
    """The module."""
    # The blackboard reads what follows a dot in a key as an attribute.
    bindings = replace(
        target.bindings,
        sensors=_undotted(target.bindings.sensors, behaviour.sensors),
        controls=_undotted(target.bindings.controls, behaviour.controls),
    )
    return _Module(Outline(behaviour, bindings)).text(target.name), {}
