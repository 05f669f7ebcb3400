"""Compiling a user's `reset` and `step`, so that their mistakes come to light."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gambeta.errors import GambetaError
from gambeta.jit import FLOATS, RANDOM_STATE, call

_RESET = {"data": FLOATS, "state": FLOATS, "random": RANDOM_STATE}
_PARAMETERS = {
    "reset": {**_RESET, "readings": FLOATS},
    "step": {**_RESET, "controls": FLOATS, "readings": FLOATS},
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "(.*)", line (\d+):')
_MARKED_LINE = re.compile(r"^(.*)\n *\^$", re.MULTILINE)


def guarded_address(function: Callable[..., int], role: str) -> int:
    """The address of a world's "reset" or "step", made to return FAILED if it raises."""
    return int(_guarded(getattr(function, "py_func", function), role)[0].address)


@cache
def _guarded(function: Callable[..., int], role: str) -> tuple[Any, Any]:
    """The C function, and another that must live as long as it does."""
    parameters = _PARAMETERS[role]
    code = getattr(function, "__code__", None)
    if code is None or code.co_argcount != len(parameters):
        raise GambetaError(
            f"the world's {role} is {function!r:.60}. "
            f"Give a plain function of ({', '.join(parameters)})."
        )
    signature = numba.int32(*parameters.values())
    try:
        own = numba.njit(signature, error_model="numpy")(function)
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise _not_compiled(error, role, code.co_filename, code.co_firstlineno) from None

    # A C function of Numba's prints an exception and returns 0, which would pass for RUNNING.
    # Statuses cross it one higher, so that its 0 comes out as FAILED.
    def reset(data: Any, state: Any, random: Any, readings: Any) -> int:
        return own(data, state, random, readings) + 1

    def step(data: Any, state: Any, random: Any, controls: Any, readings: Any) -> int:
        return own(data, state, random, controls, readings) + 1

    shifted = numba.cfunc(signature)(reset if role == "reset" else step)
    address = shifted.address

    def guarded_reset(data: Any, state: Any, random: Any, readings: Any) -> int:
        return call(address, (data, state, random, readings)) - 1

    def guarded_step(data: Any, state: Any, random: Any, controls: Any, readings: Any) -> int:
        return call(address, (data, state, random, controls, readings)) - 1

    return numba.cfunc(signature)(guarded_reset if role == "reset" else guarded_step), shifted


def _not_compiled(error: Exception, role: str, file: str, line: int) -> GambetaError:
    """Numba's reason and the innermost place that it names, without its account of the search."""
    text = _COLOUR.sub("", str(error))
    place, marked = _PLACE.search(text), _MARKED_LINE.search(text)
    where = f"{place[1]}, line {place[2]}" if place else f"{file}, from line {line}"
    lines = [part.strip() for part in text.splitlines() if part.strip()]
    lines = [part for part in lines if not part.startswith("Failed in ")]
    reason = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    if "return_value" in reason:
        reason, remedy = "It does not always return a number.", "Return a status, such as RUNNING."
    elif "NameError" in reason:
        remedy = "Define or import it at the top of the module."
    elif "Untyped global name" in reason:
        remedy = "Mark a helper function with @compiled, and pass other values as numbers in data."
    else:
        remedy = "Use numbers, indexing, loops, math and @compiled helpers only."
    source = f"\n    {marked[1].strip()}" if marked else ""
    return GambetaError(
        f"{where}: the world's {role} does not compile. {reason:.300}{source}\n{remedy}"
    )
