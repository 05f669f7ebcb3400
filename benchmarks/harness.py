"""Running the real command, with its time and memory."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

GAMBETA = str(Path(sys.executable).with_name("gambeta"))
SCRATCH = tempfile.TemporaryDirectory(prefix="gambeta-benchmark-")
FRESH = 777
"""The scoring seed. No training seed here is the same, so even the run's own score is unused."""


def gambeta(*arguments, env=None):
    """A command's JSON, with its wall seconds and the peak megabytes of all its processes."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        began, peak = time.perf_counter(), 0
        command = [GAMBETA, *map(str, arguments), "--json"]
        process = psutil.Popen(command, stdout=out, stderr=errors, env=env)
        while True:
            try:
                process.wait(0.1)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _memory(process))
        seconds = time.perf_counter() - began
        out.seek(0), errors.seek(0)
        text = out.read()
        if not text or b'"error"' in text[:10]:
            raise subprocess.SubprocessError(errors.read().decode())
        return json.loads(text) | {"wall": seconds, "megabytes": peak / 1e6}


def _memory(process):
    try:
        return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
    except psutil.Error:
        return 0


def learn(task, seed, *options):
    """Learn into a scratch folder."""
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    return gambeta("learn", task, "--seed", seed, "--out", folder, *options)


def warm_up(task):
    """Fill the compiler's cache, so that no timed run pays for it."""
    gambeta("learn", task, "--steps", 1000, "--out", tempfile.mkdtemp(dir=SCRATCH.name))


def spread(values, style):
    """The lowest and highest of some figures, as text."""
    low, high = format(min(values), style), format(max(values), style)
    return low if low == high else f"{low} to {high}"


def row(*cells):
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
