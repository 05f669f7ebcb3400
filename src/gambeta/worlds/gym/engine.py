"""A Gymnasium environment behind the contract's two C functions."""

import copy
import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium

from gambeta.errors import GambetaError
from gambeta.worlds import heartbeat
from gambeta.worlds.contract import ENDED, FAILED, OUT_OF_TIME, RUNNING, Engine
from gambeta.worlds.gym.convert import Layout, action_reader, readings_writer
from gambeta.worlds.gym.failures import BadValue, world_error
from gambeta.worlds.gym.seeding import Seeder, seed_shared_generators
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
            # Every worker must draw the same map, if the environment draws one as it is made.
            seed_shared_generators(0)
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


def wrong_step(result: Any) -> BadValue:
    """The error for a step that did not return five things."""
    return BadValue(
        f"the world returned {result!r:.80}",
        "Return (observation, reward, terminated, truncated, info).",
    )


class CallbackEngine(Engine):
    """Two Python functions as the contract's. They must not raise."""

    def __init__(self, reset: Callable[..., int], step: Callable[..., int]) -> None:
        # The addresses are valid only while these objects live.
        self.reset, self.step = RESET_FUNCTION(reset), STEP_FUNCTION(step)
        self.reset_address = ctypes.cast(self.reset, ctypes.c_void_p).value or 0
        self.step_address = ctypes.cast(self.step, ctypes.c_void_p).value or 0


class GymEngine(CallbackEngine):
    """One environment, which holds the state of one episode at a time."""

    def __init__(
        self, environment: gymnasium.Env, reset_options: dict[str, Any] | None, layout: Layout
    ) -> None:
        self.environment = environment
        action_at = action_reader(environment.action_space, layout.controls)
        write = readings_writer(environment.observation_space, layout)
        advance, slots, sow = environment.step, heartbeat.slots, Seeder(environment)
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
                sow(seed)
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
                result = advance(action_at(controls))
                try:
                    observation, reward, terminated, truncated, info = result
                except (TypeError, ValueError):
                    raise wrong_step(result) from None
                write(readings, observation, reward, terminated, truncated, info)
                return ENDED if terminated else OUT_OF_TIME if truncated else RUNNING
            except BaseException as error:
                return fail(error)
            finally:
                slots[INSIDE] = 0

        super().__init__(reset, step)

    def close(self) -> None:
        self.environment.close()
