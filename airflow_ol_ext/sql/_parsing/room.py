"""Room to recurse. sqlglot's pure build runs out of frames at 47 parentheses, and its compiled build out of stack.

All of a process's threads share Python's recursion limit, and one of them may be a task. So the rare statement that
needs a higher one is read in a process of its own, which can also be ended in the middle of sqlglot's work.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from airflow_ol_ext._time_limit import seconds_left, stop_if_late

T = TypeVar("T")

_FRAMES = 60_000
_STACK_BYTES = 256 * 1024 * 1024  # Address space: only the pages that are used take memory.
_THREAD = "airflow-ol-ext-deep-sql"


class _NeedsRoom(BaseException):
    """Not an ``Exception``, which would be taken for a fault in one statement."""


def need_room() -> None:
    """Start the work again with room, unless it has that already."""
    if threading.current_thread().name != _THREAD:
        raise _NeedsRoom


def with_room(function: Callable[..., T], *arguments: object) -> T:
    """Call ``function``, in another process if it turns out to `need_room`. All that goes in and out must pickle."""
    with suppress(_NeedsRoom, RecursionError):
        return function(*arguments)
    import subprocess

    try:
        answer = subprocess.run(
            [sys.executable, "-c", f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as room; room.serve()"]
            + [os.fspath(folder) for folder in sys.path],
            input=pickle.dumps((function, arguments)),
            capture_output=True,
            timeout=seconds_left(),
            check=False,
        )
    finally:
        stop_if_late()
    if not answer.stdout:  # What it printed may quote the SQL.
        raise ChildProcessError(f"the process that reads very large SQL ended with status {answer.returncode}")
    result: T = pickle.loads(answer.stdout)
    return result


def serve() -> None:
    def answer() -> None:
        function, arguments = pickle.load(sys.stdin.buffer)
        sys.stdout.buffer.write(pickle.dumps(function(*arguments)))

    sys.setrecursionlimit(_FRAMES)
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=answer, name=_THREAD)
    thread.start()
    thread.join()
