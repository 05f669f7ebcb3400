"""Python's expressions and statements, for the two formats that are written in it."""

import json
import keyword
from collections.abc import Iterable
from typing import ClassVar

from gambeta.behaviour.model import MAIN
from gambeta.export.code import CodePrinter, Lines, Writer, indented, paragraphs, suffixed
from gambeta.export.flow import STAND_IN, Flow
from gambeta.export.header import plain
from gambeta.export.names import Namespace, routine_title, variable_names
from gambeta.export.outline import Outline
from gambeta.export.ports import Port
from gambeta.export.statements import Case, Skill
from gambeta.language.functions import FORMULAS, PRIMITIVES
from gambeta.language.lower import ELAPSED, formula_body
from gambeta.language.printer import ATOM, Printed
from gambeta.language.tree import Apply, Expression, Label, walk

_GLOBALS = (*keyword.kwlist, *FORMULAS, *PRIMITIVES, "self", "math", "float", "bool")
_CONSTANTS = ("SENSORS", "CONTROLS", "LABELS", "SKILLS")


def quoted(text: str) -> str:
    """A string literal."""
    return json.dumps(text, ensure_ascii=False)


def docstring(lines: Lines) -> Lines:
    """The lines as a docstring."""
    first, *rest = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return [f'"""{first}', *rest, '"""']


def remarked(line: str, note: str) -> str:
    """The line, with a comment if there is anything to say."""
    return f"{line}  # {plain(note)}" if note else line


def listed(opening: str, items: Iterable[str], closing: str) -> Lines:
    """Items between brackets, on one line if they fit."""
    items = list(items)
    line = opening + ", ".join(items) + ("," if len(items) == 1 and opening.endswith(" (") else "")
    if len(line + closing) <= 88:
        return [line + closing]
    return [opening, *indented(f"{item}," for item in items), closing]


class PythonPrinter(CodePrinter):
    """Variables are attributes, and a state is its name."""

    pi = "math.pi"
    truths = ("False", "True")
    owner = "self."
    spelling: ClassVar = {name: f"math.{name}" for name in PRIMITIVES.keys() - {"abs", "floor"}}

    def __init__(self, outline: Outline, reserved: Iterable[str]) -> None:
        space = Namespace((*keyword.kwlist, *reserved))
        space.fix(outline.main.state.name, "state")
        super().__init__(outline, variable_names(outline, space))
        self._constants = Namespace(_CONSTANTS)

    def boolean_as_number(self, expression: Expression) -> Printed:
        return f"float({self(expression)})", ATOM

    def state(self, flow: Flow, state: str) -> str:
        return quoted(state)

    def enum_value(self, label: Label) -> str:
        return self._constants(label, f"{label.enum} {label.text}".upper())


class PythonWriter(Writer):
    """Routines are methods."""

    end = ""

    def __init__(self, outline: Outline, reserved: Iterable[str]) -> None:
        super().__init__(PythonPrinter(outline, reserved))
        self.methods = Namespace(("choose", "run", "sense", "skills", "write", "tree", "go"))

    def cases(self, cases: tuple[Case, ...]) -> Lines:
        lines = []
        for position, (guard, body) in enumerate(cases):
            word = "elif" if position else "if"
            lines.append("else:" if guard is None else f"{word} {self.print(guard)}:")
            lines += indented(self.lines(body) or ["pass"])
        return lines

    def only_if(self, guard: Expression, line: str) -> Lines:
        return [f"if {self.print(guard)}:", *indented([line])]

    def method(self, routine: str) -> str:
        """The name of a routine's method."""
        return "_" + self.methods(routine, routine_title(routine))

    def own(self, stem: str, flow: Flow) -> str:
        """The name of one of a machine's methods."""
        if flow.name == MAIN:
            return f"_{stem}"
        return "_" + self.methods((stem, flow.name), suffixed(stem, flow))

    def run(self, routine: str, values: list[str]) -> str:
        return f"self.{self.method(routine)}({', '.join(values)})"

    def skill(self, skill: Skill) -> str:
        values = ", ".join(f"{name}={self.print.numeric(v)}" for name, v in skill.arguments)
        return self.assign(skill.report, f"bool(self._skills[{quoted(skill.name)}]({values}))")

    def constants(self) -> Lines:
        """The values of enums."""
        return [f"{self.print(n)} = {float(n.position)}" for n in self.outline.enum_values]

    def functions(self) -> list[Lines]:
        """The definitions of the formulas that are called."""
        functions = [
            [
                f"def {name}({', '.join(FORMULAS[name].parameters)}):",
                f"    return {self.print.formula(name)}",
            ]
            for name in self.outline.formulas
        ]
        trees = [*self.outline.expressions(), *map(formula_body, self.outline.formulas)]
        if any(isinstance(n, Apply) and n.op == "floor" for tree in trees for n in walk(tree)):
            functions.insert(0, ["def floor(x):", "    return x // 1.0"])
        return functions

    def hosting(self, required: bool) -> Lines:
        """The statements that take the host's `skills`."""
        if not self.outline.skills:
            return []
        lines = [
            "self._skills = dict(skills or {})",
            f"if {'set(self._skills) != SKILLS' if required else 'set(self._skills) - SKILLS'}:",
            '    raise ValueError(f"got the skills {sorted(self._skills)}, not {sorted(SKILLS)}")',
        ]
        for skill, flag in self.outline.hosted.items():
            lines.append(self.assign(flag, f"{quoted(skill)} in self._skills"))
        return lines

    def tables(self, sensors: list[Port]) -> Lines:
        """The module's constants."""
        labels = [
            f"{quoted(port.name)}: "
            + json.dumps({w: n for n, w in enumerate(port.words, port.first)}, ensure_ascii=False)
            for port in sensors
            if port.words
        ]
        skills = map(quoted, self.outline.skills)
        return [
            *(listed("LABELS = {", labels, "}") if labels else []),
            *(listed("SKILLS = {", skills, "}") if self.outline.skills else []),
            *self.constants(),
        ]

    def reader(self, sensors: list[Port]) -> Lines:
        """A function from pairs of a sensor's name and reading to checked floats by name."""
        lookup = ["if name in LABELS:", "    value = LABELS[name].get(value, value)"]
        return [
            "def _checked(pairs):",
            "    readings = {}",
            "    for name, value in pairs:",
            *indented(lookup if any(port.words for port in sensors) else [], " " * 8),
            "        try:",
            "            readings[name] = number = float(value)",
            "        except (TypeError, ValueError):",
            "            number = math.nan",
            "        if not math.isfinite(number):",
            "            raise ValueError(f\"the sensor '{name}' is {value}\")",
            "    return readings",
        ]

    def storing(self) -> Lines:
        """The statements that store `readings`, `mask` and `elapsed`."""
        lines = []
        for port in self.outline.inputs:
            value = f"readings[{quoted(port.name)}]" + (" != 0" if port.variable.boolean else "")
            lines.append(remarked(self.assign(port.variable, value), port.note))
        for flag, (entry, _) in self.outline.mask.items():
            lines.append(self.assign(flag, f"mask is None or bool(mask[{entry}])"))
        if ELAPSED in self.outline.variables:
            value = f"{self.outline.tick} if elapsed is None else float(elapsed)"
            lines.append(self.assign(ELAPSED, value))
        return lines

    def output(self, port: Port) -> str:
        """A control's value for the host."""
        value = self.print(port.variable)
        if port.words and (port.bound or port.quantity.type != "integer"):
            offset = f" - {port.first}" if port.first else ""
            return f"[{', '.join(map(quoted, port.words))}][int({value}){offset}]"
        return f"int({value})" if port.whole and not port.variable.boolean else value

    def routines(self) -> Lines:
        """A method for each action, and for each choice of a stand-in."""
        methods = []
        for name in sorted(self.outline.routines, key=lambda n: n.startswith(STAND_IN)):
            parameters = ", ".join(
                ["self", *self.parameters(name, Namespace(_GLOBALS, lower=True))]
            )
            body = self.lines(self.outline.routines[name].body) or ["pass"]
            if name.startswith(STAND_IN):
                body.insert(
                    0, '"""The state\'s action is not allowed, so run the first that is."""'
                )
            methods.append([f"def {self.method(name)}({parameters}):", *indented(body)])
        return paragraphs(*methods)
