"""The tick as the reference page describes it, in plain Python, with nothing lowered."""

import math
import operator

from language.samples import FUNCTIONS

from gambeta.language.tree import Label, Name, Number

_OPERATORS = {
    **FUNCTIONS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "neg": operator.neg,
    "not": operator.not_,
    "%": FUNCTIONS["mod"],
    "**": lambda x, power: x * x if power == 2 else math.pow(x, power),
}


def _later(time, elapsed):
    return round(time + elapsed, 9)


class Interpreter:
    """Keeps every tick's readings, and works out what a function remembers from those."""

    def __init__(self, behaviour):
        self.behaviour = behaviour
        self.history, self.lengths, self.remembered = [], [], {}
        self.states, self.state_times = {}, {}
        self.ran = {}
        """The actions of the last tick, each with its action_time and arguments."""

    def act(self, sensors, mask=None, elapsed=None):
        behaviour = self.behaviour
        elapsed = (behaviour.tick or 1.0) if elapsed is None else elapsed
        now = dict(zip((sensor.name for sensor in behaviour.sensors), sensors, strict=True))
        self.history.append(now)
        self.lengths.append(elapsed)
        for name, derived in behaviour.derived.items():
            now[name] = self.value(derived.value)
        self.state_times = {name: _later(t, elapsed) for name, t in self.state_times.items()}
        for own in self.ran.values():
            own["action_time"] = _later(own["action_time"], elapsed)
        self.going = {name: own for name, own in self.ran.items() if not self.ended(name, own)}
        self.done, self.ran, self.mask = self.ran.keys() - self.going, {}, mask
        self.controls = {control.name: self.fitted(control, 0) for control in behaviour.controls}
        defaults = {name: default.value for name, default in behaviour.main.arguments}
        self.run(behaviour.main, defaults, afresh=len(self.history) == 1)
        return list(self.controls.values())

    def lasting(self, name):
        action = self.behaviour.actions[name]
        return action.lasts is not None or action.until is not None

    def ended(self, name, own):
        action = self.behaviour.actions[name]
        in_time = action.lasts is not None and own["action_time"] >= self.value(action.lasts, own)
        return in_time or (action.until is not None and self.value(action.until, own))

    def allowed(self, name):
        action = self.behaviour.actions.get(name)
        if action is None:
            return True
        if self.mask is not None:
            entry = list(self.behaviour.actions).index(name)
            if self.behaviour.masked:
                entry = int(self.value(action.controls[0][1]) - self.behaviour.controls[0].low)
            if not self.mask[entry]:
                return False
        return action.when is None or self.committed(name) or self.value(action.when)

    def committed(self, name):
        """Whether this action, or one that this machine is running, cannot be interrupted."""
        if name in self.behaviour.actions:
            return name in self.going and not self.behaviour.actions[name].interruptible
        return any(self.committed(call.name) for call in self.states[name].calls)

    def finished(self, name):
        if name in self.behaviour.machines:
            return self.states[name].final
        return name in self.done or not self.lasting(name)

    def run(self, machine, arguments, afresh):
        by_name = {state.name: state for state in machine.states}
        if afresh:
            self.states[machine.name], self.state_times[machine.name] = by_name[machine.start], 0.0
        state = self.states[machine.name]
        done = not afresh and all(self.finished(call.name) for call in state.calls)
        own = {**arguments, "state_time": self.state_times[machine.name], "action_done": done}

        def reached(block):
            for item in block:
                if isinstance(item, str):
                    if all(self.allowed(call.name) for call in by_name[item].calls):
                        return item
                elif self.value(item.guard, own) and (found := reached(item.then)):
                    return found
            return None

        target = state.name
        if afresh or not self.committed(machine.name):
            last = [machine.otherwise] if machine.otherwise else []
            target = reached([*machine.transitions, *state.transitions, *last]) or target
        entered = afresh or target != state.name
        if target != state.name:
            self.states[machine.name] = by_name[target]
            self.state_times[machine.name] = own["state_time"] = 0.0
        for name, given in by_name[target].calls:
            if not self.allowed(name):
                name, given = self.stand_in(self.behaviour.actions[name].group), ()
            if name is None:
                continue
            callee = self.behaviour.callee(name)
            passed = {n: self.value(value, own) for n, value in (*callee.arguments, *given)}
            if name in self.behaviour.machines:
                self.run(callee, passed, entered)
            else:
                self.perform(callee, passed, entered)

    def stand_in(self, group):
        for name, action in self.behaviour.actions.items():
            if action.group == group and action.interruptible and self.allowed(name):
                return name
        return None

    def perform(self, action, arguments, entered):
        carries_on = action.name in self.going and not entered
        time = self.going[action.name]["action_time"] if carries_on else 0.0
        own = self.ran[action.name] = {**arguments, "action_time": time}
        controls = {control.name: control for control in self.behaviour.controls}
        for name, value in action.controls:
            self.controls[name] = self.fitted(controls[name], self.value(value, own))

    @staticmethod
    def fitted(control, value):
        low, high = control.bounds
        return min(max(value if control.type == "number" else math.floor(value + 0.5), low), high)

    def value(self, node, own=None, tick=-1):
        if isinstance(node, Number):
            return node.value
        if isinstance(node, Label):
            return node.position
        if isinstance(node, Name):
            return own[node.name] if own and node.name in own else self.history[tick][node.name]

        def operand(index):
            return self.value(node.operands[index], own, tick)

        if node.op == "if":
            return operand(1) if operand(0) else operand(2)
        if node.op == "and":
            return bool(operand(0) and operand(1))
        if node.op == "or":
            return bool(operand(0) or operand(1))
        if node.op in _OPERATORS:
            return _OPERATORS[node.op](*map(operand, range(len(node.operands))))
        return self.recalled(node, tick % len(self.history))

    def recalled(self, node, tick):
        if (node, tick) not in self.remembered:
            self.remembered[node, tick] = self.recall(node, tick)
        return self.remembered[node, tick]

    def recall(self, node, tick):
        def first(at):
            return self.value(node.operands[0], None, max(at, 0))

        now, length = first(tick), self.lengths[tick]
        second = self.value(node.operands[-1], None, tick)
        before = self.recalled(node, tick - 1) if tick else 0.0
        match node.op:
            case "previous":
                return first(tick - 1)
            case "change":
                return now - first(tick - 1)
            case "rate":
                return (now - first(tick - 1)) / length if length else 0.0
            case "smooth":
                return before + second * (now - before) if tick else now
            case "last_when":
                return now if second else before
            case "since":
                return 0.0 if now or not tick else _later(before, length)
            case "held":
                return second <= tick + 1 and all(first(tick - n) for n in range(int(second)))
            case "total":
                return before + now
        raise AssertionError(node.op)
