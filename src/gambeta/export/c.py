"""One C99 header, which is also valid C++, with no allocation and no dependency but math.h."""

import re

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.export import Files, Target
from gambeta.export.c_code import (
    FUSING_AS_BEFORE,
    NO_FUSING,
    RESERVED,
    CPrinter,
    comment,
    remarked,
    string,
)
from gambeta.export.code import Lines, Writer, as_file, indented, paragraphs, suffixed
from gambeta.export.flow import Flow
from gambeta.export.header import header
from gambeta.export.names import Namespace, identifier, routine_title, variable_names
from gambeta.export.outline import Outline
from gambeta.export.ports import Port
from gambeta.export.statements import Skill
from gambeta.language.functions import FORMULAS
from gambeta.language.lower import ELAPSED

_PUBLIC = ("t", "reset", "act", "step", "state", "state_name")
_STANDARD_TYPES = r"double|float|s?size|time|clock|u?int\w*|ptrdiff|wchar|l?div|mode|key|id|timer"


class _Printer(CPrinter):
    truths = ("0", "1")
    owner = "self->"

    def state(self, flow: Flow, state: str) -> str:
        machine = "" if flow.name == MAIN else flow.name
        return self.constant((flow.name, state), f"{machine} state {state}")


class _Header(Writer):
    print: _Printer

    def __init__(self, outline: Outline, prefix: str) -> None:
        fields = Namespace(RESERVED, lower=True)
        fields.fix(outline.main.state.name, "state")
        taken = [prefix + name for name in (*_PUBLIC, *FORMULAS)]
        taken += [prefix.upper() + n for n in ("H", "SENSORS", "CONTROLS", "MASK_SIZE", "TICK")]
        self._globals = Namespace((*RESERVED, *taken))
        super().__init__(_Printer(outline, variable_names(outline, fields), self._globals))
        self.print.prefix = self._prefix = prefix
        self._macro, self._self = prefix.upper(), f"{prefix}t *self"
        self._skills = {skill: self._globals(("skill", skill), skill) for skill in outline.skills}

    def text(self, name: str) -> str:
        prefix, outline = self._prefix, self.outline
        usage = (
            f"Call {prefix}reset to start an episode, then {prefix}act once a tick. The constants "
            "below index its arrays. Do not compile it with -ffast-math."
        )
        guard = [f"#ifndef {self._macro}H", f"#define {self._macro}H"]
        return as_file(
            paragraphs(
                comment(header(outline.behaviour, name, usage)) + guard,
                ["#include <math.h>"],
                *self._constants(),
                self._struct(),
                self._prototypes(),
                NO_FUSING,
                self.print.functions("static inline"),
                *map(self._routine, outline.routines),
                *map(self._machine, reversed(outline.flows.values())),
                *self._entry_points(),
                FUSING_AS_BEFORE,
                ["#endif"],
            )
        )

    def run(self, routine: str, values: list[str]) -> str:
        return f"{self._routine_name(routine)}({', '.join(['self', *values])});"

    def nest(self, machine: str) -> str:
        return f"{self._own('run', self.outline.flows[machine])}(self);"

    def skill(self, skill: Skill) -> str:
        values = ", ".join(["self", *(self.print.numeric(value) for _, value in skill.arguments)])
        return self.assign(skill.report, f"{self._skills[skill.name]}({values}) != 0")

    def _own(self, stem: str, flow: Flow) -> str:
        return self._globals((stem, flow.name, "function"), self._prefix + suffixed(stem, flow))

    def _routine_name(self, routine: str) -> str:
        return self._globals(routine, f"{self._prefix}do_{routine_title(routine)}")

    def _index(self, kind: str, port: Port) -> str:
        return self.print.constant((kind, port.name, "index"), f"{kind} {port.name}")

    def _entry(self, action: str) -> str:
        return self.print.constant((action, "in", "the", "mask"), f"mask {action}")

    def _constants(self) -> list[Lines]:
        outline, macro = self.outline, self._macro
        tables = []
        for kind, ports in (("sensor", outline.sensors), ("control", outline.outputs)):
            unread = [p for p in ports if kind == "sensor" and p not in outline.inputs]
            rows = [
                remarked(f"{self._index(kind, p)},", "not read" if p in unread else p.note)
                for p in ports
            ]
            tables.append([*rows, f"{macro}{kind.upper()}S"])
        entries = sorted(outline.mask.values())
        rows = [f"{self._entry(action)} = {entry}," for entry, action in entries]
        tables.append([*rows, f"{macro}MASK_SIZE = {outline.mask_size}"])
        for flow in outline.flows.values():
            tables.append([f"{self.print.state(flow, state)}," for state in flow.acting])
            tables[-1][-1] = tables[-1][-1].rstrip(",")
        values = {f"{macro}TICK": outline.tick, **self.print.enum_values()}
        defined = [f"#define {n} {v if v >= 0 else f'({v})'}" for n, v in values.items()]
        return [*(["enum {", *indented(rows), "};"] for rows in tables), defined]

    def _struct(self) -> Lines:
        outline = self.outline
        states = [flow.state for flow in outline.flows.values()]
        fields = [f"int {self.print.variables(state.name)};" for state in states]
        ports = (port.variable for port in (*outline.inputs, *outline.outputs))
        for name in dict.fromkeys((*ports, *outline.mask, *outline.internals)):
            if name not in states:
                line = f"{'int' if name.boolean else 'double'} {self.print.variables(name.name)};"
                fields.append(remarked(line, outline.unit_of(name)))
        return ["typedef struct {", *indented(fields), f"}} {self._prefix}t;"]

    def _prototypes(self) -> Lines:
        lines = []
        for name, skill in self.outline.skills.items():
            space = Namespace(RESERVED, lower=True)
            parameters = [self._self, *(f"double {space(n)}" for n, _ in skill.arguments)]
            lines.append(f"int {self._skills[name]}({', '.join(parameters)});")
        note = "Define these. Each runs once a tick while it is active, and returns 1 when done."
        return lines and comment([note]) + lines

    def _function(self, result: str, name: str, parameters: list[str], body: Lines) -> Lines:
        code = "\n".join(body)
        named = (re.split(r"[ *]", parameter)[-1] for parameter in parameters)
        unused = [f"(void){n};" for n in named if not re.search(rf"(?<![>\w]){n}\b", code)]
        head = f"static inline {result}{name}({', '.join(parameters)}) {{"
        if len(head) > 100:
            opening, _, rest = head.partition("(")
            return [f"{opening}(", *indented([rest, *unused, *body]), "}"]
        return [head, *indented(unused + body), "}"]

    def _routine(self, routine: str) -> Lines:
        names = self.parameters(routine, self._globals.inner())
        parameters = [self._self, *(f"double {name}" for name in names)]
        body = self.lines(self.outline.routines[routine].body)
        return self._function("void ", self._routine_name(routine), parameters, body)

    def _machine(self, flow: Flow) -> Lines:
        choose = self._own("choose", flow)
        running = self.running(flow, f"{choose}(self)", declaration="const int ")
        return paragraphs(
            self._function("int ", choose, [f"const {self._self}"], self.choosing(flow)),
            self._function("void ", self._own("run", flow), [self._self], running),
        )

    def _entry_points(self) -> list[Lines]:
        outline, prefix = self.outline, self._prefix
        arrays = [self._self, "const double *sensors", "double *controls"]
        step = [*arrays, "double elapsed", "const unsigned char *mask"]
        names = [
            f"case {self.print.state(outline.main, s)}: return {string(s)};"
            for s in outline.main.acting
        ]
        naming = ["switch (self->state) {", *names, 'default: return "";', "}"]
        act = [f"(void){prefix}step(self, sensors, controls, {self._macro}TICK, 0);"]
        about = [
            f"One tick, `elapsed` {outline.time_unit} after the last.",
            "`mask` flags the allowed actions, or is NULL. Returns 0, or 1 + the index of a sensor",
            "that is not finite. In that case the tick is skipped, and the controls are at rest.",
        ]
        reader = [f"const {self._self}"]
        return [
            self._function(
                "void ", f"{prefix}reset", [self._self], self.lines(outline.resetting())
            ),
            comment(about) + self._function("int ", f"{prefix}step", step, self._step()),
            self._function("void ", f"{prefix}act", arrays, act),
            self._function("int ", f"{prefix}state", reader, ["return self->state;"]),
            self._function("const char *", f"{prefix}state_name", reader, naming),
        ]

    def _step(self) -> Lines:
        outline = self.outline
        checks, tick = ["int fault = 0;"], []
        for port in outline.inputs:
            index = self._index("sensor", port)
            checks.append(f"if (!isfinite(sensors[{index}])) fault = 1 + {index};")
            truth = " != 0.0" if port.variable.boolean else ""
            tick.append(self.assign(port.variable, f"sensors[{index}]{truth}"))
        for flag, (_, action) in outline.mask.items():
            tick.append(self.assign(flag, f"!mask || mask[{self._entry(action)}]"))
        if ELAPSED in outline.variables:
            tick.append(self.assign(ELAPSED, "elapsed"))
        tick += [*self.lines(outline.sensing), self.nest(MAIN), *self.lines(outline.closing)]
        written = [
            f"controls[{self._index('control', port)}] = {self.print(port.variable)};"
            for port in outline.outputs
        ]
        return paragraphs(
            checks,
            [*self.lines(outline.resting), "if (!fault) {", *indented(tick), "}"],
            [*self.lines(outline.converting), *written, "return fault;"],
        )


def render(behaviour: Behaviour, target: Target) -> Files:
    """The header."""
    stem = identifier(target.name)
    prefix = f"{stem}_behaviour_" if re.fullmatch(_STANDARD_TYPES, stem) else f"{stem}_"
    return _Header(Outline(behaviour, target.bindings, masks=True), prefix).text(target.name), {}
