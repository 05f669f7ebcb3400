"""A Python module that needs only the standard library."""

import keyword
from collections.abc import Sequence
from itertools import groupby

from gambeta.behaviour.model import Behaviour
from gambeta.export import Files, Target
from gambeta.export.code import Lines, as_file, indented, paragraphs
from gambeta.export.header import header
from gambeta.export.names import Namespace
from gambeta.export.outline import Outline
from gambeta.export.ports import Port
from gambeta.export.python_code import PythonWriter, docstring, listed, quoted, remarked


class _Module(PythonWriter):
    def __init__(self, outline: Outline) -> None:
        super().__init__(outline, reserved=("act", "reset"))
        behaviour = outline.behaviour
        self._observes = bool(behaviour.sensors) and all(
            s.at is not None for s in behaviour.sensors
        )
        self._steps = all(control.at is not None for control in behaviour.controls)
        self._dtype = behaviour.controls[0].dtype if self._steps else ""

    def text(self, name: str) -> str:
        outline = self.outline
        imports = ["import math"]
        imports += ["import sys"] if self._dtype else []
        imports += [] if self._steps else ["from typing import NamedTuple"]
        sensors = listed("SENSORS = (", (quoted(port.name) for port in outline.sensors), ")")
        top = paragraphs(
            docstring(header(outline.behaviour, name, *self._usage())),
            imports,
            sensors + self.tables(outline.sensors),
        )
        blocks = [self._controls(), self._class(), *self.functions(), self.reader(outline.sensors)]
        return as_file(paragraphs(top, *blocks, gap=2))

    def nest(self, machine: str) -> str:
        return f"self.{self.own('run', self.outline.flows[machine])}()"

    def _usage(self) -> list[str]:
        takes = "the sensors, by name or in the order of SENSORS"
        takes = "the environment's observation" if self._observes else takes
        usage = [
            f"Call Behaviour().act once a tick with {takes}. It returns the "
            f"{'action' if self._steps else 'controls'}. Call reset to start a new episode."
        ]
        if self.outline.skills:
            usage.append(
                "Pass a function for each of SKILLS, by name. It is called on each tick that its "
                "action runs, and returns true when it is done. Without one, the stand-in runs."
            )
        return usage

    def _controls(self) -> Lines:
        if self._steps:
            return []
        space, fields = Namespace(keyword.kwlist), []
        for port in self.outline.outputs:
            kind = "bool" if port.variable.boolean else "int" if port.whole else "float"
            kind = "str" if self.output(port).startswith("[") else kind
            fields.append(remarked(f"{space(port.name)}: {kind}", port.note))
        return ["class Controls(NamedTuple):", *indented(fields)]

    def _class(self) -> Lines:
        outline = self.outline
        methods = [
            [
                f"def __init__(self{', skills=None' if outline.skills else ''}):",
                *indented([*self.hosting(required=False), "self.reset()"]),
            ],
            ["def reset(self):", *indented(self.lines(outline.resetting()))],
            ["def act(self, observation, mask=None, elapsed=None):", *indented(self._act())],
        ]
        for flow in outline.flows.values():
            choose = self.own("choose", flow)
            methods.append([f"def {choose}(self):", *indented(self.choosing(flow))])
            running = self.running(flow, f"self.{choose}()")
            methods.append([f"def {self.own('run', flow)}(self):", *indented(running)])
        return ["class Behaviour:", *indented(paragraphs(*methods, self.routines()))]

    def _act(self) -> Lines:
        outline, unit = self.outline, self.outline.time_unit
        lines = [f'"""One tick. `mask` flags the allowed actions; `elapsed` is in {unit}."""']
        lines += self._reading()
        if (path := outline.behaviour.mask_at) is not None:
            lines += ["if mask is None:", f"    mask = {_at(path[:-1])}.get({_key(path[-1])})"]
        lines += [
            f"if mask is not None and len(mask) != {outline.mask_size}:",
            f'    raise ValueError(f"the mask has {{len(mask)}} flags, not {outline.mask_size}")',
        ]
        lines += self.storing()
        work = [*self.lines(outline.sensing + outline.resting), "self._run()"]
        work += self.lines(outline.closing + outline.converting)
        return paragraphs(lines, work + self._returning())

    def _reading(self) -> Lines:
        paths = [sensor.at or () for sensor in self.outline.behaviour.sensors]
        if not self._observes:
            return [
                'if hasattr(observation, "keys"):',
                "    readings = _checked((n, observation[n]) for n in SENSORS if n in observation)",
                "else:",
                "    readings = _checked(zip(SENSORS, observation))",
            ]
        if paths == [(index,) for index in range(len(paths))]:
            return ["readings = _checked(zip(SENSORS, observation))"]
        values = listed("values = [", map(_at, paths), "]")
        return [*values, "readings = _checked(zip(SENSORS, values))"]

    def _returning(self) -> Lines:
        outputs = self.outline.outputs
        if not self._steps:
            return listed("return Controls(", map(self.output, outputs), ")")
        action = self._nested(sorted(outputs, key=lambda port: port.quantity.at or ()), 0)
        if not self._dtype:
            return [f"return {action}"]
        return [
            f"action = {action}",
            'numpy = sys.modules.get("numpy")',
            f"return numpy.array(action, {quoted(self._dtype)}) if numpy else action",
        ]

    def _nested(self, ports: list[Port], depth: int) -> str:
        if len(ports[0].quantity.at or ()) == depth:
            value = self.print(ports[0].variable)
            return f"int({value})" if ports[0].whole else value
        rows = groupby(ports, lambda port: (port.quantity.at or ())[depth])
        return f"[{', '.join(self._nested(list(row), depth + 1) for _, row in rows)}]"


def _key(key: str | int) -> str:
    return quoted(key) if isinstance(key, str) else str(key)


def _at(path: Sequence[str | int]) -> str:
    return "observation" + "".join(f"[{_key(key)}]" for key in path)


def render(behaviour: Behaviour, target: Target) -> Files:
    """The module."""
    outline = Outline(behaviour, target.bindings, masks=True, optional_skills=True)
    return _Module(outline).text(target.name), {}
