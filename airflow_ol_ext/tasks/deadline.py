"""Time limits that work both in the provider's fork and in its thread, where signals are not to be had."""

from __future__ import annotations

import contextvars
import ctypes
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_SECONDS_TO_UNWIND = 0.5


class DeadlineError(Exception):
    """The work did not finish in time."""


class _Abandoned(BaseException):
    """Raised inside a computation that nobody waits for any more. No ``except Exception`` there may stop it."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._whole = self
        self.was_missed = False

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def within(self, seconds: float) -> Deadline:
        """An earlier deadline, so that the work after it still has time. A miss counts as this one's too."""
        earlier = Deadline(min(seconds, self.seconds_left))
        earlier._whole = self._whole
        return earlier

    def part(self, share: float) -> Deadline:
        return self.within(self.seconds_left * share)

    def wait_for(self, what: str, work: Callable[[], T]) -> T:
        """For work that waits on others. If it is late it is left to finish: it may hold a lock, or be half-way
        through a message to Airflow's supervisor.
        """
        return Job(what, work, self, stop_if_late=False).result()

    def compute(self, what: str, work: Callable[[], T]) -> T:
        """For pure computation. If it is late it is stopped, or it would slow the event and the task."""
        return self.begin_computing(what, work).result()

    def begin_computing(self, what: str, work: Callable[[], T]) -> Job[T]:
        return Job(what, work, self, stop_if_late=True)

    def note_miss(self) -> None:
        self._whole.was_missed = True


class Job(Generic[T]):
    """Work that has begun in a thread of its own, if there was any time left for it."""

    def __init__(self, what: str, work: Callable[[], T], deadline: Deadline, *, stop_if_late: bool) -> None:
        self._what = what
        self._deadline = deadline
        self._stop_if_late = stop_if_late
        self._allowed = deadline.seconds_left
        self._results: list[T] = []
        self._errors: list[BaseException] = []
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=(self._attempt, work), name="ol-ext", daemon=True
        )
        if self._allowed:
            self._thread.start()

    def result(self) -> T:
        if self._allowed:
            self._thread.join(self._deadline.seconds_left)
            if self._stop_if_late and not (self._results or self._errors):
                threading.Thread(target=_stop, args=(self._thread,), name="ol-ext-stop", daemon=True).start()
        if self._results:
            return self._results[0]
        if self._errors and not isinstance(error := self._errors[0], _Abandoned):
            # sys.exit() or one of Airflow's control exceptions must not unwind the provider and lose the event.
            raise error if isinstance(error, Exception) else RuntimeError(repr(error))
        self._deadline.note_miss()
        raise DeadlineError(f"{self._what} did not finish before the deadline ({self._allowed:.1f} s were left for it)")

    def _attempt(self, work: Callable[[], T]) -> None:
        try:
            self._results.append(work())
        except BaseException as error:
            self._errors.append(error)


def _stop(thread: threading.Thread) -> None:
    """Once may not do: Python swallows an exception that arrives while a finalizer runs."""
    while thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Abandoned))
        thread.join(_SECONDS_TO_UNWIND)
