import ctypes
import io
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
from worlds.gym_support import Driver, Scripted

from gambeta.errors import WorldError
from gambeta.worlds.gym import build
from gambeta.worlds.workers import Stopped, Workers

both_kinds = pytest.mark.parametrize("compiled", [True, False])


@both_kinds
def test_calls_from_many_threads_keep_their_order(compiled, tmp_path):
    def context():
        return SimpleNamespace(base=100, close=(tmp_path / str(os.getpid())).touch)

    with Workers(context, jobs=2, compiled=compiled) as workers, ThreadPoolExecutor(3) as callers:

        def add(first):
            return workers.map(lambda c, n: c.base + n, [(first + n,) for n in range(50)])

        for first, sums in enumerate(callers.map(add, range(3))):
            assert sums == list(range(100 + first, 150 + first))
        with pytest.raises(ZeroDivisionError):
            workers.map(lambda _: 1 / 0, [()])
        used = set(workers.map(lambda _: os.getpid(), [()] * 20))
    assert (used == {os.getpid()}) == compiled
    assert used <= {int(file.name) for file in tmp_path.iterdir()}


@both_kinds
def test_stop_ends_pending_and_later_calls(compiled):
    def spin(_, flag):
        while not flag[0]:
            time.sleep(0.01)

    with Workers(io.StringIO, jobs=1, compiled=compiled) as workers:
        [pid] = workers.map(lambda _: os.getpid(), [()])
        threading.Timer(0.1, workers.stop).start()
        for _ in range(2):
            with pytest.raises(Stopped):
                workers.map(spin, [(workers.stop_flag,)] * 3)
    if not compiled:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@both_kinds
def test_a_failing_factory_raises_its_own_error(compiled):
    with pytest.raises(KeyError), Workers(lambda: {}[1], jobs=2, compiled=compiled) as workers:
        workers.map(id, [()])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: re.match("(a+)+b", "a" * 99), r"hung at step 3 .* seed 7.*in observe"),
        (lambda: os._exit(5), r"died \(exit status 5\) at step 3 .* seed 7"),
        (lambda: ctypes.string_at(0), r"died \(Segm.* at step 3 .* seed 7.*in observe"),
        (lambda: 1 / 0, r"raised ZeroDivisionError at step 3 .* seed 7.*in observe"),
    ],
)
def test_a_broken_world_names_its_step(fault, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def observe(step):
        return fault() if step == 3 else step

    context = partial(Driver, build({}, Scripted(observe=observe)))
    with (
        Workers(context, jobs=2, compiled=False, patience=0.5) as workers,
        pytest.raises(WorldError, match=f"(?s){message}"),
    ):
        workers.map(Driver.play, [(1, 2), (7, 5), (2, 2)])


def test_slow_work_and_sigint_do_not_end_a_worker():
    def work(driver):
        driver.play(0, 1)
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.7)
        return driver.play(0, 8)[0]

    context = partial(Driver, build({}, Scripted(observe=lambda step: time.sleep(0.1) or step)))
    with Workers(context, jobs=1, compiled=False, patience=0.5) as workers:
        assert workers.map(work, [()]) == [8]


SCRIPT = """
import io, re, sys
from gambeta.worlds.workers import Workers
def hold_the_gil(_):
    print("busy")
    re.match("(a+)+b", "a" * 99)
with Workers(io.StringIO, jobs=2, compiled=False) as workers:
    workers.submit(hold_the_gil)
    sys.stdin.readline()
"""


@pytest.mark.parametrize("killed", [True, False])
def test_no_process_outlives_a_script(killed):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-Wdefault", "-c", SCRIPT], **pipes) as script:
        assert script.stderr.readline() == b"busy\n"
        if killed:
            script.kill()
        # Every process in the pool holds stderr, so it ends only when all are gone.
        assert script.communicate(timeout=20) == (b"", b"")
