"""A first, brief run of an environment in this process, to learn what its `info` holds."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import gymnasium
import numpy as np

from gambeta.errors import GambetaError
from gambeta.worlds import heartbeat
from gambeta.worlds.gym.convert import mask_of
from gambeta.worlds.gym.engine import reset_environment, wrong_step
from gambeta.worlds.gym.failures import world_error
from gambeta.worlds.gym.spaces import Path

MAX_STEPS = 2000


def first_infos(
    environment: gymnasium.Env,
    reset_options: dict[str, Any] | None,
    mask_at: Path | None,
    wanted: Collection[str],
) -> dict[str, Any]:
    """The entries of `info` after a reset and one random step.

    It plays on, for at most `MAX_STEPS`, while any wanted key has not appeared.
    """
    seen: dict[str, Any] = {}
    actions = environment.action_space
    actions.seed(0)
    seed, step, over = -1, 0, True
    for _ in range(MAX_STEPS):
        if over:
            seed, step = seed + 1, 0
            with user_code(seed, step):
                observation, info = reset_environment(environment, seed, reset_options)
                seen |= info or {}
        step += 1
        with user_code(seed, step):
            action = _random_action(actions, mask_of(mask_at, observation, info or {}))
            result = environment.step(action)
            if not isinstance(result, tuple | list) or len(result) != 5:
                raise wrong_step(result)
            observation, _, terminated, truncated, info = result
            seen |= info or {}
            over = bool(terminated or truncated)
        if all(key in seen for key in wanted):
            break
    return seen


def _random_action(actions: gymnasium.Space, mask: Any) -> Any:
    if not isinstance(actions, gymnasium.spaces.Discrete):
        return actions.sample()
    if mask is None or np.size(mask) != actions.n:
        return int(actions.sample())
    return int(actions.sample(np.asarray(mask, bool).ravel().astype(np.int8)))


@contextmanager
def user_code(seed: int = 0, step: int = heartbeat.MAKING) -> Iterator[None]:
    """Report an exception or a hang inside as the world's."""
    try:
        with _time_limit():
            yield
    except GambetaError:
        raise
    except (Exception, SystemExit) as error:
        raise world_error(error, seed, step) from error


@contextmanager
def _time_limit() -> Iterator[None]:
    """Interrupt a hang, if this thread can take signals and nobody else uses the alarm."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGALRM) != signal.SIG_DFL:
        yield
        return

    def give_up(*_: object) -> None:
        raise TimeoutError(f"it hung, giving no answer for {heartbeat.PATIENCE:g} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, heartbeat.PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Send to stderr what Python code, C code or a child process prints."""
    flush_c_streams = ctypes.CDLL(None).fflush
    sys.stdout.flush()
    flush_c_streams(None)
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        flush_c_streams(None)
        os.dup2(stdout, 1)
        os.close(stdout)
