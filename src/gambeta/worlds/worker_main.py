"""What a worker process runs. It imports little, so that it starts quickly.

The first message is the context's factory and each later one is a call. Every message is answered
with a pair of a value and an error.
"""

import faulthandler
import os
import pickle
import signal
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

import cloudpickle

from gambeta.errors import GambetaError
from gambeta.worlds import heartbeat

DUMP_STACK = signal.SIGUSR1


def serve(channel: int, heartbeat_file: int, stack_file: int) -> None:
    """Answer calls until the parent closes the channel. The arguments are file descriptors."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for descriptor in (channel, heartbeat_file, stack_file):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(stack_file)
    faulthandler.register(DUMP_STACK, stack_file)
    heartbeat.slots = heartbeat.shared(heartbeat_file)
    heartbeat.in_worker = True
    connection = Connection(channel)
    context = None
    with suppress(EOFError, ConnectionError):
        while True:
            message = connection.recv_bytes()
            try:
                if context is None:
                    context, value = pickle.loads(message)(), None
                else:
                    function, arguments = pickle.loads(message)
                    value = function(context, *arguments)
                answer = cloudpickle.dumps((value, None))
            except BaseException as error:
                answer = _failure(error)
            connection.send_bytes(answer)
    if context is not None:
        context.close()
    # The parent is waiting, and tearing down an interpreter that has loaded Numba is slow.
    os._exit(0)


def _failure(error: BaseException) -> bytes:
    text = "".join(traceback.format_exception(error)).rstrip()
    if not isinstance(error, GambetaError):
        error.add_note(f"In a worker process:\n{text}")
    try:
        answer = cloudpickle.dumps((None, error))
        pickle.loads(answer)
    except Exception:
        # An exception with its own constructor often cannot be rebuilt from its pickle.
        answer = cloudpickle.dumps((None, RuntimeError(text)))
    return answer
