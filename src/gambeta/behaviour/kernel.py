"""The compiled tick of any machine. A machine is data, so no candidate is ever compiled.

`code` holds integers, laid out by `assemble`; `numbers` holds weights and thresholds; `programs`
holds the addresses of the compiled assignments; `slots` holds every variable.

    header    machines, constants, first constant's slot, then each machine's position
    machine   its slots, start state, first instruction, probes, states, each state's position
    state     first own instruction, final, allowed flags, done flags, busy flags, calls
    call      program, the callee's slots or -1, allowed flag, stand-ins, arguments
    list      a count, then the items (flags, calls and stand-ins are positions of lists)
    sum       terms, position in numbers, then the operands; the constant follows the weights
"""

from gambeta.jit import Pointer, call, compiled

FAULT, ONE, RESULT, ENTERED = range(4)
"""The first slots."""

STATE, STATE_TIME, ACTION_DONE, FINISHED, TURN = range(5)
"""A machine's slots. `TURN` says whether it runs this tick."""
ASLEEP, AFRESH, AWAKE = 0.0, 1.0, 2.0

SENSING = 0
"""The first program."""

MACHINES, CONSTANTS, FIRST_CONSTANT, FIRST_MACHINE = range(4)
SLOTS, START, COMMON, PROBES, STATES, FIRST_STATE = range(6)
OWN, FINAL, ALLOWED, DONE, BUSY, CALLS = range(6)

TEST, GO, TRY_OWN, STAY, MARK = range(5)
"""Instructions: TEST if-below if-equal if-above sum; GO state else; MARK slot value next."""

ABSOLUTE, COMPUTED = 1, 2
"""The low two bits of an operand. The rest is a slot, or a program that leaves a `RESULT`."""

UNCHOSEN = -1


@compiled
def begin(code: Pointer, numbers: Pointer, slots: Pointer) -> None:
    """Prepare zeroed slots for an episode."""
    slots[ONE] = 1.0
    for constant in range(code[CONSTANTS]):
        slots[code[FIRST_CONSTANT] + constant] = numbers[constant]
    slots[code[code[FIRST_MACHINE] + SLOTS] + TURN] = AFRESH


@compiled
def _sum(code: Pointer, at: int, numbers: Pointer, programs: Pointer, slots: Pointer) -> float:
    weights = code[at + 1]
    total = 0.0
    for term in range(code[at]):
        operand = code[at + 2 + term]
        if operand & COMPUTED:
            call(programs[operand >> 2], (slots,))
            reading = slots[RESULT]
        else:
            reading = slots[operand >> 2]
            reading = abs(reading) if operand & ABSOLUTE else reading
        total += numbers[weights + term] * reading
    return total


@compiled
def _count_true(code: Pointer, flags: int, slots: Pointer) -> int:
    count = 0
    for flag in range(code[flags]):
        count += slots[code[flags + 1 + flag]] != 0.0
    return count


@compiled
def is_allowed(code: Pointer, machine: int, state: int, slots: Pointer) -> bool:
    """Whether all of a state's actions are allowed now."""
    flags = code[code[machine + FIRST_STATE + state] + ALLOWED]
    return flags == 0 or _count_true(code, flags, slots) == code[flags]


@compiled
def is_busy(code: Pointer, machine: int, slots: Pointer) -> bool:
    """Whether a machine is in the middle of an action that cannot be interrupted."""
    state = int(slots[code[machine + SLOTS] + STATE])
    flags = code[code[machine + FIRST_STATE + state] + BUSY]
    return flags != 0 and _count_true(code, flags, slots) > 0


@compiled
def _follow(
    code: Pointer,
    at: int,
    machine: int,
    state: int,
    numbers: Pointer,
    programs: Pointer,
    slots: Pointer,
) -> int:
    """Run instructions from `at` until they reach a state."""
    while True:
        instruction = code[at]
        if instruction == TEST:
            total = _sum(code, at + 4, numbers, programs, slots)
            threshold = numbers[code[at + 5] + code[at + 4]]
            if total < threshold:
                at = code[at + 1]
            elif total > threshold:
                at = code[at + 3]
            else:
                at = code[at + 2]
        elif instruction == GO:
            if is_allowed(code, machine, code[at + 1], slots):
                return code[at + 1]
            at = code[at + 2]
        elif instruction == TRY_OWN:
            at = code[code[machine + FIRST_STATE + state] + OWN]
        elif instruction == MARK:
            slots[code[at + 1]] = code[at + 2]
            at = code[at + 3]
        else:
            return state


@compiled
def _make_call(
    code: Pointer, at: int, entered: bool, numbers: Pointer, programs: Pointer, slots: Pointer
) -> None:
    program, callee, allowed, stand_ins = code[at], code[at + 1], code[at + 2], code[at + 3]
    if slots[allowed] == 0.0:
        for stand_in in range(code[stand_ins]):
            if slots[code[stand_ins + 1 + 2 * stand_in]] != 0.0:
                call(programs[code[stand_ins + 2 + 2 * stand_in]], (slots,))
                break
        return
    for argument in range(code[at + 4]):
        value = code[at + 6 + 2 * argument]
        constant = numbers[code[value + 1] + code[value]]
        slots[code[at + 5 + 2 * argument]] = _sum(code, value, numbers, programs, slots) + constant
    if callee >= 0:
        slots[callee + TURN] = AFRESH if entered else AWAKE
    else:
        call(programs[program], (slots,))


@compiled
def run_machines(
    code: Pointer, numbers: Pointer, programs: Pointer, slots: Pointer, chosen: int
) -> None:
    """Decide and act, after sensing. A `chosen` state replaces the main machine's decision."""
    for index in range(code[MACHINES]):
        machine = code[FIRST_MACHINE + index]
        own = code[machine + SLOTS]
        turn = slots[own + TURN]
        slots[own + TURN] = AWAKE if index == 0 else ASLEEP
        if turn == ASLEEP:
            continue
        entered = turn == AFRESH
        state = code[machine + START] if entered else int(slots[own + STATE])
        if entered:
            slots[own + STATE] = state
            slots[own + STATE_TIME] = 0.0
        flags = code[code[machine + FIRST_STATE + state] + DONE]
        done = flags == 0 or _count_true(code, flags, slots) == code[flags]
        slots[own + ACTION_DONE] = 1.0 if done and not entered else 0.0
        if code[machine + PROBES]:
            # A probe also looks at guards that the machine would have skipped, so none may fail.
            fault = slots[FAULT]
            _follow(code, code[machine + PROBES], machine, state, numbers, programs, slots)
            slots[FAULT] = fault

        reached = state
        if index == 0 and chosen != UNCHOSEN:
            reached = chosen
        elif not is_busy(code, machine, slots):
            reached = _follow(
                code, code[machine + COMMON], machine, state, numbers, programs, slots
            )
        if reached != state:
            entered = True
            slots[own + STATE] = reached
            slots[own + STATE_TIME] = 0.0

        record = code[machine + FIRST_STATE + reached]
        slots[own + FINISHED] = code[record + FINAL]
        slots[ENTERED] = 1.0 if entered else 0.0
        for position in range(code[record + CALLS]):
            _make_call(code, code[record + CALLS + 1 + position], entered, numbers, programs, slots)
