"""A Gymnasium environment behind the contract's two C functions."""

import copy
import ctypes
from dataclasses import dataclass
from typing import Any

import gymnasium

from gambeta.errors import GambetaError
from gambeta.worlds import heartbeat
from gambeta.worlds.contract import ENDED, FAILED, OUT_OF_TIME, RUNNING, Engine
from gambeta.worlds.gym.convert import Layout, action_reader, readings_writer
from gambeta.worlds.gym.failures import BadValue, world_error
from gambeta.worlds.gym.source import Source
from gambeta.worlds.heartbeat import EPISODES, INSIDE, MAKING, SEED, STEP

# Pointers arrive as plain integers, which ctypes makes far more quickly than pointer objects.
RESET_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 4)
STEP_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 5)


@dataclass(frozen=True)
class Starter:
    """A world's `start`: all that another process needs to run the environment."""

    source: Source
    reset_options: dict[str, Any] | None
    layout: Layout

    def __call__(self) -> "GymEngine":
        slots = heartbeat.slots
        slots[EPISODES] += 1
        slots[STEP], slots[INSIDE] = MAKING, 1
        try:
            environment = self.source()
        except GambetaError:
            raise
        except Exception as error:
            raise world_error(error, 0, MAKING) from error
        finally:
            slots[INSIDE] = 0
        return GymEngine(environment, self.reset_options, self.layout)


def reset_environment(
    environment: gymnasium.Env, seed: int, options: dict[str, Any] | None
) -> tuple[Any, Any]:
    """The first observation and info of an episode."""
    # An environment may change its options, and the next episode must not see that.
    result = environment.reset(seed=seed, options=copy.deepcopy(options))
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise BadValue(f"the world returned {result!r:.80}", "Return (observation, info).")
    return result


class GymEngine(Engine):
    """One environment, which holds the state of one episode at a time."""

    def __init__(
        self, environment: gymnasium.Env, reset_options: dict[str, Any] | None, layout: Layout
    ) -> None:
        self.environment = environment
        action_at = action_reader(environment.action_space, layout.controls)
        write = readings_writer(environment.observation_space, layout)
        advance, slots = environment.step, heartbeat.slots
        seed = steps = 0

        def fail(error: BaseException) -> int:
            self.error = world_error(error, seed, steps)
            return FAILED

        def reset(_data: int, _state: int, random: int, readings: int) -> int:
            nonlocal seed, steps
            try:
                self.error = None
                seed, steps = ctypes.c_uint64.from_address(random).value, 0
                slots[EPISODES] += 1
                slots[SEED], slots[STEP], slots[INSIDE] = seed, 0, 1
                observation, info = reset_environment(environment, seed, reset_options)
                write(readings, observation, 0.0, False, False, info)
                return RUNNING
            except BaseException as error:
                return fail(error)
            finally:
                slots[INSIDE] = 0

        def step(_data: int, _state: int, _random: int, controls: int, readings: int) -> int:
            nonlocal steps
            try:
                slots[STEP] = steps = steps + 1
                slots[INSIDE] = 1
                observation, reward, terminated, truncated, info = advance(action_at(controls))
                write(readings, observation, reward, terminated, truncated, info)
                return ENDED if terminated else OUT_OF_TIME if truncated else RUNNING
            except BaseException as error:
                return fail(error)
            finally:
                slots[INSIDE] = 0

        # The addresses are valid only while these objects live.
        self.reset, self.step = RESET_FUNCTION(reset), STEP_FUNCTION(step)
        self.reset_address = ctypes.cast(self.reset, ctypes.c_void_p).value or 0
        self.step_address = ctypes.cast(self.step, ctypes.c_void_p).value or 0

    def close(self) -> None:
        self.environment.close()
