"""XABSL's expressions, and the symbols that they read."""

from decimal import Decimal

from gambeta.behaviour.model import MAIN
from gambeta.export.c_code import (
    FUSING_AS_BEFORE,
    NO_FUSING,
    RESERVED,
    CPrinter,
    comment,
    remarked,
)
from gambeta.export.code import CurlyPrinter, Lines, as_file, indented, paragraphs
from gambeta.export.flow import Flow
from gambeta.export.header import plain
from gambeta.export.names import Namespace, identifier, variable_names
from gambeta.export.outline import Outline
from gambeta.export.ports import Port
from gambeta.export.statements import Skill, every, negated, some
from gambeta.language.functions import FORMULAS, PRIMITIVES
from gambeta.language.lower import ELAPSED
from gambeta.language.printer import ATOM, CONDITIONAL, Printed
from gambeta.language.tree import Apply, Expression, Label, Name, apply, is_boolean, walk

_KEYWORDS = """
action action_done agent behavior bool capacity common conflict const decision else enum false float
function goto if include initial input internal namespace option option_time output state state_time
stay synchronized target true
"""
KEYWORDS = tuple(_KEYWORDS.split())
_PARAMETERS = {
    **{name: ("a", "b") if count == 2 else ("x",) for name, count in PRIMITIVES.items()},
    **{name: formula.parameters for name, formula in FORMULAS.items()},
}


class Symbols(CurlyPrinter):
    """The host's symbols keep its names. The behaviour's own start with `root` and a dot."""

    def __init__(self, outline: Outline, name: str) -> None:
        ports = (*outline.inputs, *outline.outputs)
        self._host = Namespace(KEYWORDS)
        for port in ports:
            if port.bound:
                self._host.claim(port.variable.name, port.name)
            self._host(port.variable.name, port.name)
        for flag, (_, action) in outline.mask.items():
            self._host(flag.name, f"may_{identifier(action)}")
        self._shared = {*(port.variable for port in ports), *outline.mask}
        own = Namespace(("pi", *_PARAMETERS))
        for variable in self._shared:
            own.fix(variable.name, "")
        own.fix(ELAPSED.name, "elapsed")
        super().__init__(outline, variable_names(outline, own))
        self.root = self._host((), name)
        called = {
            n.op for tree in outline.expressions() for n in walk(tree) if isinstance(n, Apply)
        }
        self._functions = [function for function in _PARAMETERS if function in called]
        self._constants: dict[str, int] = {}

    def name(self, name: Name) -> str:
        if name in self._shared:
            return self._host(name.name)
        return f"{self.root}.{self.variables(name.name)}"

    def magnitude(self, value: float) -> str:
        """No exponent, and 15 digits at most in a number, as the compiler writes each anew."""
        rounded = float(f"{value:.15g}")
        if rounded == value:
            return format(Decimal(f"{value:.15g}"), "f")
        rest = float(f"{abs(value - rounded):.6g}")
        return (
            f"({self.magnitude(rounded)} {'+' if value > rounded else '-'} {self.magnitude(rest)})"
        )

    def state(self, flow: Flow, state: str) -> str:
        machine = "" if flow.name == MAIN else flow.name
        return self._constant(flow.label(state), f"in {machine} {state}")

    def enum_value(self, label: Label) -> str:
        if port := self.outline.port_of(label):
            return _elements(port)[label.position]
        return self._constant(label, f"{label.enum} {label.text}")

    def _constant(self, label: Label, wanted: str) -> str:
        name = f"{self.root}.{self.variables(label, wanted)}"
        self._constants[name] = label.position
        return name

    def conditional(self, test: Expression, then: Expression, otherwise: Expression) -> Printed:
        if is_boolean(apply("if", test, then, otherwise)):
            return self.printed(some((every((test, then)), every((negated(test), otherwise)))))
        return (
            f"{self(test, ATOM)} ? {self.numeric(then, ATOM)} : {self.numeric(otherwise, ATOM)}",
            CONDITIONAL,
        )

    def call(self, call: Apply) -> Printed:
        pairs = zip(_PARAMETERS[call.op], call.operands, strict=True)
        values = ", ".join(f"{name} = {self.numeric(value)}" for name, value in pairs)
        return f"{self.root}.{call.op}({values})", ATOM

    def calling(self, skill: Skill) -> Lines:
        """The call of a basic behaviour, and the reading of its report."""
        space, name = Namespace(KEYWORDS), self._skill(skill)
        values = ", ".join(f"{space(n)} = {self.numeric(value)}" for n, value in skill.arguments)
        return [f"{name}({values});", f"{self(skill.report)} = {name}.done;"]

    def _skill(self, skill: Skill) -> str:
        return self._host(("skill", skill.name), skill.name)

    def files(self) -> dict[str, str]:
        """The declarations of all that has been printed, and the C++ behind them."""
        host = ["What the host provides. If it declares these already, include its files instead."]
        skills = as_file(comment(host) + self._namespace("skills", self._behaviors()))
        return {
            **({".skills.xabsl": skills} if self.outline.skills else {}),
            ".host.xabsl": as_file(comment(host) + self._namespace("host", self._host_symbols())),
            ".symbols.xabsl": as_file(self._namespace("symbols", self._own_symbols())),
            ".symbols.h": as_file(self._registration()),
        }

    def _namespace(self, part: str, lines: Lines) -> Lines:
        return [f'namespace {self.root}_{part}("{self.root} {part}") {{', *indented(lines), "}"]

    def _declared(self, variable: Name, role: str, unit: str = "") -> str:
        measure = plain(unit).replace('"', "'")
        measure = f' "{measure}"' if measure and not variable.boolean else ""
        return f"{'bool' if variable.boolean else 'float'} {role} {self(variable)}{measure};"

    def _host_symbols(self) -> Lines:
        outline, lines = self.outline, []
        for role, ports in (("input", outline.inputs), ("output", outline.outputs)):
            for port in ports:
                name = self(port.variable)
                line = self._declared(port.variable, role, port.unit)
                if port.words:
                    lines.append(f"enum {name}_value {{ {', '.join(_elements(port))} }};")
                    line = f"enum {name}_value {role} {name};"
                lines.append(remarked(line, port.quantity.about))
        lines += [self._declared(flag, "input") for flag in outline.mask]
        return lines + [
            f"bool input {self._skill(skill)}.done;" for skill in outline.skills.values()
        ]

    def _behaviors(self) -> Lines:
        lines = []
        for skill in self.outline.skills.values():
            space = Namespace(KEYWORDS)
            parameters = "".join(f" float {space(name)};" for name, _ in skill.arguments)
            lines.append(f"behavior {self._skill(skill)} {{{parameters} }}")
        return lines

    def _own_symbols(self) -> Lines:
        outline = self.outline
        lines = [f"float const {name} = {value};" for name, value in self._constants.items()]
        for function in self._functions:
            parameters = " ".join(f"float {name};" for name in _PARAMETERS[function])
            lines.append(f"float input {self.root}.{function} ({parameters});")
        for name in outline.internals:
            role = "input" if name == ELAPSED else "internal"
            lines.append(self._declared(name, role, outline.unit_of(name)))
        return lines

    def _registration(self) -> Lines:
        outline = self.outline
        printer = CPrinter(outline, Namespace(), Namespace())
        lines = []
        if ELAPSED in outline.variables:
            lines.append(f'engine.registerDecimalInputSymbol("{self(ELAPSED)}", &elapsed);')
        for function in self._functions:
            symbol, parameters = f'"{self.root}.{function}"', _PARAMETERS[function]
            call = f"{printer.spelling.get(function, function)}({', '.join(parameters)})"
            registering = [
                f"static double {', '.join(parameters)};",
                f"engine.registerDecimalInputSymbol({symbol}, [] {{ return {call}; }});",
                *(
                    f"engine.registerDecimalInputSymbolDecimalParameter({symbol}, "
                    f'"{self.root}.{function}.{n}", &{n});'
                    for n in parameters
                ),
            ]
            lines += ["{", *indented(registering), "}"]
        timed = ELAPSED in outline.variables
        clock = remarked(
            f"inline double elapsed = {outline.tick};", f"{outline.time_unit} since the last cycle"
        )
        space = Namespace(RESERVED)(f"{self.root}_symbols")
        return paragraphs(
            [*comment(["The input symbols that compute what XABSL lacks."]), "#pragma once"],
            ["#include <math.h>", "", '#include "XabslEngine/XabslEngine.h"'],
            NO_FUSING,
            [f"namespace {space} {{"],
            [clock] if timed else [],
            printer.functions("inline"),
            [
                f"inline void register_with(xabsl::Engine&{' engine' if lines else ''}) {{",
                *indented(lines),
                "}",
            ],
            ["}"],
            FUSING_AS_BEFORE,
        )


def _elements(port: Port) -> list[str]:
    return list(map(Namespace(KEYWORDS), port.words))
