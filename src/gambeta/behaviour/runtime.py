"""Running a behaviour tick by tick, on readings that the caller supplies."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gambeta.behaviour.assemble import Layout
from gambeta.behaviour.kernel import FAULT, ONE, SENSING, STATE, UNCHOSEN, begin, run_machines
from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.behaviour.plan import control, mask
from gambeta.errors import GambetaError, WorldError
from gambeta.jit import call, kernel, pointer
from gambeta.language.lower import ELAPSED
from gambeta.language.native import NativeCode


@kernel
def _tick(code: np.ndarray, numbers: np.ndarray, programs: np.ndarray, slots: np.ndarray) -> None:
    if slots[ONE] == 0.0:
        begin(pointer(code, 0), pointer(numbers, 0), pointer(slots, 0))
    call(programs[SENSING], (pointer(slots, 0),))
    run_machines(
        pointer(code, 0), pointer(numbers, 0), pointer(programs, 0), pointer(slots, 0), UNCHOSEN
    )


class Runtime:
    """The kernel that scores a behaviour, for checking a port against it."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour
        self._layout = layout = Layout(behaviour, masks=True)
        self._assembly = layout.assemble()
        self._inputs = [layout.slots[sensor.name] for sensor in behaviour.sensors]
        self._outputs = [layout.slots[control(c.name).name] for c in behaviour.controls]
        self._mask = [layout.slots[mask(index).name] for index in range(layout.plan.mask_size)]
        self._elapsed = layout.slots[ELAPSED.name]
        self._native = NativeCode(layout.programs, [layout.slots] * len(layout.programs))
        self._slots = np.zeros(len(layout.slots))
        self._step = 0

    def reset(self) -> None:
        """Start an episode."""
        self._slots[:] = 0.0
        self._step = 0

    @property
    def state(self) -> str:
        """The main machine's state."""
        if not self._slots[ONE]:
            return self._behaviour.main.start
        index = self._slots[self._layout.machine_slots[MAIN] + STATE]
        return self._behaviour.main.states[int(index)].name

    def act(
        self,
        sensors: Sequence[float] | Mapping[str, float],
        mask: Sequence[bool] | None = None,
        elapsed: float | None = None,
    ) -> list[float]:
        """The controls for one tick, from the behaviour's input sensors in order or by name."""
        behaviour, slots = self._behaviour, self._slots
        if isinstance(sensors, Mapping):
            if missing := [s.name for s in behaviour.sensors if s.name not in sensors]:
                raise GambetaError(f"the sensor '{missing[0]}' has no reading. Give one.")
            sensors = [sensors[sensor.name] for sensor in behaviour.sensors]
        if len(sensors) != len(self._inputs):
            raise GambetaError(f"got {len(sensors)} sensors, but it takes {len(self._inputs)}.")
        if mask is not None and len(mask) != len(self._mask):
            raise GambetaError(f"the mask has {len(mask)} entries, but it takes {len(self._mask)}.")
        if elapsed is not None and not 0 <= elapsed < math.inf:
            raise GambetaError(f"elapsed is {elapsed}. Give the time since the last tick.")
        when = f"at step {self._step}"
        for sensor, slot, reading in zip(behaviour.sensors, self._inputs, sensors, strict=True):
            if not np.isfinite(reading):
                raise WorldError(f"the sensor '{sensor.name}' is {reading} {when}.")
            slots[slot] = bool(reading) if sensor.type == "boolean" else reading
        slots[self._mask] = 1.0 if mask is None else np.asarray(mask, bool)
        slots[self._elapsed] = (behaviour.tick or 1.0) if elapsed is None else elapsed
        _tick(self._assembly.code, self._assembly.numbers, self._native.addresses, slots)
        self._step += 1
        if fault := slots[FAULT]:
            slots[FAULT] = 0.0
            origin = self._native.origin(fault)
            raise WorldError(f"{origin} divided by zero or was not finite {when}.")
        return slots[self._outputs].tolist()
