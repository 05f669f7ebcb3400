"""The command line: it parses arguments, calls `gambeta.api` and prints."""

import gc
import os


def main() -> None:
    """The `gambeta` command."""
    # The linear algebra is tiny, and BLAS's own threads would only fight the workers for cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A search makes millions of small tuples and few cycles, so collect far less often.
    gc.set_threshold(100_000)
    from gambeta.cli.commands import app

    app(prog_name="gambeta")
