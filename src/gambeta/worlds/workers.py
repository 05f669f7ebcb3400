"""One pool for all worlds: threads for compiled ones, and processes for Python ones."""

import copy
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, Self, TypeVar

import numpy as np

from gambeta.worlds.heartbeat import PATIENCE
from gambeta.worlds.pickling import pickled
from gambeta.worlds.processes import POLL_SECONDS, ProcessGroup, WorkerProcess

Value = TypeVar("Value")
Outcome = tuple[Any, BaseException | None]

GRACE_SECONDS = 2.0
"""How long a worker may take to close its context."""


class Stopped(Exception):
    """The pool was stopped or closed, so there is no result."""


class Workers:
    """Runs `function(context, *arguments)` in parallel. Any thread may call any method.

    An exception in a call fails that call alone. A worker process that hangs, dies or cannot build
    its context fails every unfinished call, and all the workers are killed.

    Args:
        context_factory: Builds the context, which has `close()`. Threads share one, built here.
            Each process builds its own, without making the caller wait.
        compiled: Use threads. Otherwise functions, arguments and results must survive cloudpickle.
        patience: Seconds after which one call to a Python world counts as hung.

    Attributes:
        stop_flag: An int64 array whose one element becomes 1 when kernels should return.
    """

    def __init__(
        self,
        context_factory: Callable[[], Any],
        *,
        jobs: int,
        compiled: bool,
        patience: float = PATIENCE,
    ) -> None:
        if jobs < 1:
            raise ValueError(f"jobs is {jobs}. It should be at least 1.")
        self.jobs = jobs
        self.stop_flag = np.zeros(1, np.int64)
        self._stopped = False
        self._failure: BaseException | None = None
        self._queue: SimpleQueue[tuple[Future[Any], Any] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._context = context_factory() if compiled else None
        self._group: ProcessGroup | None = None
        try:
            if compiled:
                for _ in range(jobs):
                    self._start(self._work, self._call_here)
            else:
                factory = pickled(context_factory)
                self._group = ProcessGroup()
                for _ in range(jobs):
                    self._start(
                        self._feed, WorkerProcess(self._group, patience, self._check), factory
                    )
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
        """Queue a call. Calls start in the order in which they were submitted."""
        future: Future[Value] = Future()
        call = (function, arguments)
        self._queue.put((future, pickled(call) if self._group else call))
        return future

    def result(self, future: Future[Value]) -> Value:
        """Wait for a call, and return its value or raise its error."""
        while not self._stopped:
            try:
                future.exception(POLL_SECONDS)
            except TimeoutError:
                continue
            # A kernel that saw the stop flag has returned only part of its work.
            if not self._stopped:
                return future.result()
        raise Stopped

    def here(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Make a call in this thread, with the threads' context. For compiled worlds only."""
        self._check()
        value = function(self._context, *arguments)
        self._check()
        return value

    def map(self, function: Callable[..., Value], calls: Iterable[Iterable[Any]]) -> list[Value]:
        """The value for each tuple of arguments, in order. The first error cancels the rest."""
        self._check()
        futures = [self.submit(function, *arguments) for arguments in calls]
        try:
            return [self.result(future) for future in futures]
        except BaseException:
            for future in futures:
                future.cancel()
            raise

    def stop(self) -> None:
        """Make every `result` and `map`, waiting or yet to come, raise `Stopped`.

        It takes no lock, so a signal handler may call it.
        """
        self._stopped = True
        self.stop_flag[0] = 1

    def close(self) -> None:
        """Stop, close the contexts and end every process."""
        self.stop()
        threads, self._threads = self._threads, []
        try:
            for _ in threads:
                self._queue.put(None)
            for thread in threads:
                thread.join(GRACE_SECONDS + 1)
        finally:
            if self._group:
                self._group.kill()
        context, self._context = self._context, None
        # A kernel that ignored the stop flag may still be using the context.
        if context is not None and not any(thread.is_alive() for thread in threads):
            context.close()

    def _start(self, target: Callable[..., None], *arguments: Any) -> None:
        thread = threading.Thread(target=target, args=arguments, name="worker", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _check(self) -> None:
        if self._stopped:
            raise Stopped
        if self._failure is not None:
            # Callers put their place in front of the message, so each needs its own error.
            raise copy.copy(self._failure)

    def _work(self, run: Callable[[Any], Outcome]) -> None:
        for future, call in iter(self._queue.get, None):
            if not future.set_running_or_notify_cancel():
                continue
            try:
                self._check()
                value, error = run(call)
            except BaseException as raised:
                value, error = None, raised
            if error is None:
                future.set_result(value)
            else:
                future.set_exception(error)

    def _call_here(self, call: tuple[Callable[..., Any], tuple[Any, ...]]) -> Outcome:
        function, arguments = call
        return function(self._context, *arguments), None

    def _feed(self, process: WorkerProcess, factory: bytes) -> None:
        def call(message: bytes) -> Outcome:
            try:
                return process.call(message)
            except BaseException as error:
                self._fail(error)
                self._check()
                raise

        try:
            _, error = process.call(factory)
        except BaseException as raised:
            error = raised
        if error is not None:
            self._fail(error)
        self._work(call)
        process.close(GRACE_SECONDS)

    def _fail(self, error: BaseException) -> None:
        """Keep the first failure, since killing the other workers causes more."""
        if self._failure is None and not self._stopped and self._group:
            self._failure = error
            self._group.kill()
