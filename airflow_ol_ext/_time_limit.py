"""A time limit on work that may hang anywhere: in DNS, in a database, in another library.

It uses a thread, since the provider may itself be running us in one, where there are no signals. Nothing stops that
thread from outside: work that is late finds out through `stop_if_late` or `seconds_left`.
"""

import contextvars
import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_end = contextvars.ContextVar("end", default=math.inf)
IS_WATCHED = contextvars.ContextVar("is_watched", default=False)
"""Another process ends this one if it hangs, as in a scan, so the work needs no thread."""


class OutOfTimeError(TimeoutError):
    """The work did not finish in time. It may still be going on, unwatched."""


class _Late(BaseException):
    """Unwinds work that nobody waits for any more. No ``except Exception`` on the way may stop it."""


def within(seconds: float | None, work: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        _end.set(math.inf if seconds is None else time.monotonic() + seconds)
        try:
            results.append(work())
        except _Late:
            pass
        except BaseException as error:
            errors.append(error)

    if IS_WATCHED.get() or not (thread := _started(run)):
        contextvars.copy_context().run(run)
    else:
        thread.join(seconds)
    if errors:
        # sys.exit() or one of Airflow's control exceptions must not unwind the caller, and so lose its event.
        raise errors[0] if isinstance(errors[0], Exception) else RuntimeError(repr(errors[0]))
    if not results:
        raise OutOfTimeError(f"no answer in {seconds:.3g} s")
    return results[0]


def _started(run: Callable[[], None]) -> threading.Thread | None:
    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name="airflow-ol-ext", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # The interpreter is exiting, or the process may have no more threads.
        return None
    return thread


def seconds_left() -> float | None:
    """For the work that calls this. None where it has no limit."""
    return None if _end.get() == math.inf else max(_end.get() - time.monotonic(), 0.0)


def stop_if_late() -> None:
    if time.monotonic() >= _end.get():
        raise _Late
