"""Seeded random behaviours and inputs, which between them use all that a behaviour file can."""

import math
import random
from typing import NamedTuple

import tomlkit

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.read import read_behaviour

AWKWARD_NAMES = [
    *("near & <open>", 'say "go"', "default", "turn-left", "turn_left", "Turn_Left", "état"),
    *("etat", "蹴る", "2nd", "*/ --> ??/", "back\\", "state", "action", "true", "idle", "it's"),
]
_DERIVED_NAMES = ["double", "número", "true_error", "self", "state", "wrap", "target", "NAN", "x"]
_THRESHOLDS = [-1, -0.5, -0.3, -0.1, 0, 0.1, 0.25, 0.3, 0.5, 1]
_MODES = ["walk", "run", "block"]
_SENSORS = {
    "distance": {"unit": "m"},
    "speed": {"unit": "m/s"},
    "angle": {"unit": "rad"},
    "seen": {"type": "boolean"},
    "mode": {"values": _MODES},
}
_CONTROLS = {
    "forward": {"unit": "m/s", "min": -0.3, "max": 0.4},
    "turn": {},
    "kick": {"type": "boolean"},
    "gait": {"values": _MODES},
    "pan": {"max": 1},
    "lamp": {"type": "integer", "min": 1, "max": 4},
}
_GROUPS = {"": ["forward", "turn", "kick", "gait"], "head": ["pan", "lamp"]}
CHOICES = 4
"""The length of a masked behaviour's mask."""


class Tick(NamedTuple):
    """The arguments of one tick."""

    sensors: list[float]
    mask: list[bool] | None
    elapsed: float | None


def random_behaviour(seed: int) -> Behaviour:
    """A behaviour that never divides by zero, whatever `random_ticks` gives it."""
    return read_behaviour(random_text(seed))


def random_text(seed: int) -> str:
    """The file of `random_behaviour`."""
    return tomlkit.dumps(_Generator(seed).file())


def random_ticks(behaviour: Behaviour, seed: int, count: int, mask_size: int = 0) -> list[Tick]:
    """Readings that linger, and that often lie on a threshold, just beside one, or at ±π."""
    rng = random.Random(seed)
    mask_size = mask_size or (CHOICES if behaviour.masked else 0)

    def reading(sensor):
        if sensor.type in ("boolean", "enum"):
            return float(rng.randrange(len(sensor.values) or 2))
        value = rng.choice([*_THRESHOLDS, *[math.pi, -math.pi] * (1 + (sensor.unit == "rad"))])
        beside = math.nextafter(value, rng.choice([-9, 9])) if value else 1e-9
        return float(rng.choice([value, value, beside, rng.uniform(-1, 1), rng.uniform(-7, 7)]))

    ticks, sensors = [], [reading(sensor) for sensor in behaviour.sensors]
    for _ in range(count):
        pairs = zip(behaviour.sensors, sensors, strict=True)
        sensors = [reading(sensor) if rng.random() < 0.3 else old for sensor, old in pairs]
        mask = [rng.random() < 0.75 for _ in range(mask_size)] or None
        ticks.append(Tick(sensors, mask, rng.choice([None] * 6 + [0.0, 0.033, 0.25])))
    return ticks


class _Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.masked = self.chance(0.1)
        self.transcendental = self.chance(0.15)
        self.numbers, self.booleans = ["distance", "speed", "angle"], ["seen"]
        self.names = self.rng.sample(AWKWARD_NAMES + [f"name_{n}" for n in range(12)], 20)
        self.callees = {"": {}, "head": {}}

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *makers):
        return self.rng.choice(makers)()

    def constant(self):
        return self.rng.choice(
            [*_THRESHOLDS, 2, 1e-5, 0.1 + 0.2, round(self.rng.uniform(-3, 3), 2)]
        )

    def sensor(self):
        return self.rng.choice(self.numbers)

    def number(self, own=(), depth=1):
        def inner():
            return self.number(own, depth - 1)

        if depth < 0 or self.chance(0.5):
            return self.rng.choice([*self.numbers, *own, *own])
        library = [
            lambda: f"{self.rng.choice(['sin', 'cos', 'tanh', 'tan'])}({inner()})",
            lambda: f"{self.rng.choice(['atan2', 'hypot'])}({inner()}, {self.sensor()} + 9)",
            lambda: "(log(speed) + sqrt(speed) + speed ** 1.5 if speed > 0 else exp(speed))",
        ]
        return self.pick(
            lambda: f"({inner()} {self.rng.choice('+-*')} {inner()})",
            lambda: f"({inner()} - {self.sensor()} - {self.constant()})",
            lambda: f"({self.constant()} * {inner()})",
            lambda: f"({inner()} / (1 + abs({self.sensor()})) / 3)",
            lambda: f"({inner()} % {self.rng.choice([0.3, -2, 1])})",
            lambda: f"(-{inner()} ** 2)",
            lambda: f"({inner()} if {self.condition(own, 0)} else {self.constant()})",
            lambda: f"(({self.condition(own, depth)}) + seen / 2)",
            lambda: f"wrap(angle - {self.rng.choice([0, 'pi', self.sensor()])})",
            lambda: f"{self.rng.choice(['abs', 'sign', 'floor', 'radians', 'degrees'])}({inner()})",
            lambda: f"{self.rng.choice(['min', 'max'])}({inner()}, {inner()}, {self.constant()})",
            lambda: f"clip({inner()}, -0.5, 0.25)",
            self.memory,
            self.memory,
            *library * (2 if self.transcendental else 0),
        )

    def memory(self):
        return self.pick(
            lambda: f"{self.rng.choice(['previous', 'change', 'rate', 'total'])}({self.sensor()})",
            lambda: f"smooth({self.sensor()}, 0.25)",
            lambda: f"last_when({self.sensor()}, {self.condition((), 0)})",
            lambda: f"since({self.condition((), 0)})",
        )

    def condition(self, own=(), depth=1):
        def inner():
            return self.condition(own, depth - 1)

        def compared(value):
            op = self.rng.choice(["<", "<=", ">", ">="] * 3 + ["==", "!="])
            return f"{value} {op} {self.rng.choice(_THRESHOLDS)}"

        simple = [
            lambda: compared(self.sensor()),
            lambda: compared(self.sensor()),
            lambda: compared(f"abs({self.sensor()})"),
            lambda: compared(f"{self.constant()} * distance - {self.constant()} * speed + angle"),
            lambda: self.rng.choice(["", "not "]) + self.rng.choice(self.booleans),
            lambda: f"mode {self.rng.choice(['==', '!='])} '{self.rng.choice(_MODES)}'",
        ]
        if "state_time" in own:
            simple += [
                lambda: "action_done",
                lambda: f"state_time >= {self.rng.choice([0.3, 2])}",
            ] * 2
        if depth <= 0 or self.chance(0.6):
            return self.pick(*simple)
        return self.pick(
            lambda: compared(self.number(own, depth)),
            lambda: compared(self.number(own, depth)),
            lambda: f"({inner()} {self.rng.choice(['and', 'or'])} {inner()})",
            lambda: f"not ({inner()} or {inner()} and {inner()})",
            lambda: f"({inner()} if {inner()} else previous(seen))",
            lambda: f"(speed != 0 and {compared('floor(distance / speed)')})",
            lambda: f"held({self.condition((), 0)}, {self.rng.randint(1, 3)})",
        )

    def action(self, group, first):
        arguments = {"gain": self.constant()} if self.chance(0.3) else {}
        own = (*arguments, *["action_time"] * self.chance(0.2))
        table = {"arguments": arguments, "group": group}
        for control in self.rng.sample(_GROUPS[group], self.rng.choice([0, 1, 1, 1, 2, 2])):
            if control == "kick":
                table[control] = self.rng.choice([True, self.condition(own)])
            elif control == "gait":
                table[control] = self.rng.choice(
                    [*_MODES, "'run' if seen else 'block'", "distance"]
                )
            else:
                table[control] = self.rng.choice([self.constant(), self.number(own)])
        if self.masked:
            table = {"arguments": arguments, "choice": self.rng.randrange(CHOICES) - 1}
        if self.chance(0.1 if first else 0.2):
            table["when"] = self.condition()
        if self.chance(0.15):
            table["lasts"] = self.rng.choice([0.2, 0.3, 3, *(f"abs({n})" for n in arguments)])
        if self.chance(0.1):
            table["until"] = self.condition(own)
        if {"lasts", "until"} & {*table} and self.chance(0.5):
            table["interruptible"] = False
        return table

    def call(self, group, own):
        callees = self.callees[group]
        name = self.rng.choice([*callees, *list(callees)[-1:] * 2])
        if callees[name] and self.chance(0.7):
            return f"{name!r}({self.number(own)})"
        return name

    def block(self, states, own, depth=0):
        lines = []
        for position in range(self.rng.randint(1, 2 if depth else 3)):
            head = f"{'elif' if position and self.chance(0.7) else 'if'} {self.condition(own)}:"
            if depth < 2 and self.chance(0.2):
                lines += [head, *(f"    {line}" for line in self.block(states, own, depth + 1))]
            else:
                lines.append(f"{head} {self.rng.choice(states)!r}")
        if self.chance(0.5 if depth else 0.1):
            lines.append(f"else: {self.rng.choice(states)!r}")
        return lines

    def machine(self, group, nested):
        states = self.rng.sample(self.names, self.rng.randint(2, 3 if nested else 4))
        arguments = {"bias": self.constant()} if self.chance(0.4 if nested else 0.05) else {}
        own, memory = ("state_time", *arguments), self.chance(0.5)
        table = {"arguments": arguments, "group": group, "start": self.rng.choice(states)}
        if not memory or self.chance(0.6):
            table["transitions"] = "\n".join(self.block(states, own))
        if self.chance(0.3 if memory else 0.7):
            table["otherwise"] = self.rng.choice(states)
        table["states"] = {}
        for name in states:
            calls = [self.call(group, own)] if self.chance(0.95) else []
            if not nested and self.callees["head"] and self.chance(0.5):
                calls.append(self.call("head", own))
            state = table["states"][name] = {"do": calls, "final": nested and self.chance(0.4)}
            if memory and self.chance(0.8):
                state["transitions"] = "\n".join(self.block(states, own, depth=1))
        return table

    def file(self):
        sensors = dict(_SENSORS)
        for name in self.rng.sample(_DERIVED_NAMES, self.rng.choice([0, 1, 1, 2])):
            boolean = self.chance(0.3)
            sensors[name] = self.condition() if boolean else f"0.5 * {self.number()}"
            (self.booleans if boolean else self.numbers).append(name)
        head = ["head"] * (0 if self.masked else self.rng.choice([0, 0, 0, 2]))
        callees, actions, machines = iter(self.rng.sample(self.names, 12)), {}, {}
        for group in [""] * self.rng.randint(2, 4) + head:
            name = next(callees)
            actions[name] = self.action(group, first=not self.callees[group])
            self.callees[group][name] = actions[name]["arguments"]
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2])):
            name, group = next(callees), self.rng.choice(["", "", *head[:1]])
            machines[name] = self.machine(group, nested=True)
            self.callees[group][name] = machines[name]["arguments"]
        choice = {"choice": {"type": "integer", "min": -1, "max": CHOICES - 2}}
        return {
            "name": "generated",
            **({"tick": 0.1} if self.chance(0.8) else {}),
            "masked": self.masked,
            "machine": self.machine("", nested=False),
            "machines": machines,
            "actions": actions,
            "sensors": sensors,
            "controls": choice if self.masked else _CONTROLS,
        }
