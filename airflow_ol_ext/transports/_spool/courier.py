"""A process that sends for tasks when the backend is too slow for them: the provider's fork ends with its event.

A queue has one at a time, which holds the lock on the file ``courier``. That file is not empty if the backend was slow
when last heard from. It is a new program, as a fork would keep the task's memory, pipes and supervisor's socket.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from airflow_ol_ext.compat.task_environment import environment_for_airflow
from airflow_ol_ext.transports._spool.backend import Backend
from airflow_ol_ext.transports._spool.drain import Drain
from airflow_ol_ext.transports._spool.files import locked
from airflow_ol_ext.transports._spool.folder import SpoolFolder

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as courier; courier.main()"
_SENDERS = 8
_ROUND_SECONDS = 60
_STUCK_AFTER_SECONDS = 600


def start(folder: SpoolFolder, transport: object, slow: float) -> None:
    """Does nothing if one is at work or none can be started: the events are on disk either way."""
    if folder.has_courier():
        return
    with suppress(Exception), locked(folder.courier_file, patience=0.1, create=True, is_handed_on=True) as lock:
        os.ftruncate(lock, 0)
        orders = pickle.dumps((folder.root, folder.max_bytes, transport, slow))
        process = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *sys.path],
            stdin=subprocess.PIPE,  # Any user can read a command line, and the orders hold the key.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment_for_airflow(),  # Kafka's transport imports Airflow.
            pass_fds=[lock],
            start_new_session=True,
        )
        threading.Thread(target=process.wait, daemon=True).start()
        assert process.stdin
        with process.stdin:
            process.stdin.write(orders)


class _BackendOfEachThread(Backend, threading.local):
    """A transport need not be safe for threads, so each builds its own."""


def main() -> None:
    root, max_bytes, transport, slow = pickle.load(sys.stdin.buffer)
    folder, backend = SpoolFolder(Path(root), max_bytes), _BackendOfEachThread(transport)
    while True:  # In rounds, since a drain tries a failed event only once.
        signal.alarm(_STUCK_AFTER_SECONDS)
        drain = Drain(folder, backend, deadline=time.monotonic() + _ROUND_SECONDS, retrying=True, senders=_SENDERS)
        drain.on_progress = lambda drain: os.truncate(folder.courier_file, drain.answer_seconds > slow)
        if not drain.run().delivered:
            return
