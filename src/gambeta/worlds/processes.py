"""Worker processes seen from the parent: starting them, calling them, noticing a hang or death."""

import os
import pickle
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import Any

from gambeta.errors import WorldError
from gambeta.worlds import heartbeat
from gambeta.worlds.tracebacks import is_ours
from gambeta.worlds.worker_main import DUMP_STACK

POLL_SECONDS = 0.05

_START = (
    "import sys; files = map(int, sys.argv[1:4]); sys.path[:] = sys.argv[4:]; del sys.argv[1:]; "
    "from gambeta.worlds.worker_main import serve; serve(*files)"
)
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
}
_STDERR = 2
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)


class ProcessGroup:
    """Holds the workers and all that they start, and dies with this process however that ends.

    Its leader is a shell that waits for a pipe from this process to close. A thread in each worker
    could not do that job while a hung world held the GIL. A terminal's Ctrl-C misses the group.
    """

    def __init__(self) -> None:
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        self.id = self._leader.pid

    def kill(self) -> None:
        """Kill every process in the group, and wait for the leader."""
        assert self._leader.stdin is not None
        self._leader.stdin.close()
        self._leader.wait()


class WorkerProcess:
    """One worker, used by one thread at a time.

    Args:
        patience: Seconds that one call to the world may take.
        check: Called while waiting for an answer. It raises to give up.
    """

    def __init__(self, group: ProcessGroup, patience: float, check: Callable[[], None]) -> None:
        self._patience = patience
        self._check = check
        self._connection, far_end = Pipe()
        # Kept, since the connection's own `poll` builds a selector on every call.
        self._answers = select.poll()
        self._answers.register(self._connection, select.POLLIN)
        self._stack_file = tempfile.TemporaryFile()  # noqa: SIM115
        with far_end, tempfile.TemporaryFile() as heartbeat_file:
            heartbeat_file.truncate(heartbeat.SIZE)
            self._slots = heartbeat.shared(heartbeat_file.fileno())
            files = [far_end.fileno(), heartbeat_file.fileno(), self._stack_file.fileno()]
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _START, *map(str, files + sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=_STDERR,
                pass_fds=files,
                env=os.environ | _ENVIRONMENT,
                process_group=group.id,
            )

    def call(self, message: bytes) -> tuple[Any, BaseException | None]:
        """The worker's answer: a value and an error. If this raises, the worker is dead."""
        try:
            self._connection.send_bytes(message)
            self._wait_for_answer()
            answer = self._connection.recv_bytes()
        except (EOFError, OSError):
            raise self._death() from None
        except BaseException:
            self._process.kill()
            raise
        return pickle.loads(answer)

    def close(self, grace: float) -> None:
        """End the worker, which has `grace` seconds to close its context."""
        self._connection.close()
        self._end(grace)
        self._stack_file.close()

    def _end(self, grace: float) -> int:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        self._process.kill()
        return self._process.wait()

    def _wait_for_answer(self) -> None:
        # Polls are counted and no clock is read, so time spent suspended is not a hang.
        last_beat, polls = None, 0
        while not self._answers.poll(1000 * POLL_SECONDS):
            self._check()
            if self._process.poll() is not None:
                raise EOFError
            beat = self._slots.tolist()
            polls = polls + 1 if beat == last_beat and beat[heartbeat.INSIDE] else 0
            last_beat = beat
            if polls * POLL_SECONDS >= self._patience:
                raise self._hang()

    def _hang(self) -> WorldError:
        moment = self._moment()
        self._process.send_signal(DUMP_STACK)
        stack = ""
        for _ in range(20):
            time.sleep(POLL_SECONDS)
            before, stack = stack, self._stack()
            if stack and stack == before:
                break
        return WorldError(
            f"the world hung {moment}: it gave no answer for {self._patience:g} s. "
            f"Make that call return.{stack}"
        )

    def _death(self) -> WorldError:
        status = self._end(grace=1.0)
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        if not self._slots[heartbeat.INSIDE]:
            return WorldError(
                f"a worker process died ({cause}) outside any call to the world. "
                f"If memory ran out, use fewer jobs.{self._stack()}"
            )
        return WorldError(
            f"the world's process died ({cause}) {self._moment()}. "
            f"Run that episode alone to find the cause.{self._stack()}"
        )

    def _moment(self) -> str:
        return heartbeat.moment(self._slots[heartbeat.SEED], self._slots[heartbeat.STEP])

    def _stack(self) -> str:
        """The user's part of the stack that the worker dumped, if it dumped one."""
        dump = os.pread(self._stack_file.fileno(), 1_000_000, 0).decode(errors="replace")
        threads = [frames for text in dump.split("\n\n") if (frames := _FRAME.findall(text))]
        stack: list[traceback.FrameSummary] = []
        # The main thread comes last, and its innermost frame first.
        for file, line, function in threads[-1] if threads else ():
            if is_ours(file):
                break
            stack.insert(0, traceback.FrameSummary(file, int(line), function))
        text = "".join(traceback.format_list(stack)).rstrip()
        return text and f"\n\nStack (most recent call last):\n{text}"
