"""One event's time, shared out among its steps."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from airflow_ol_ext._time_limit import OutOfTimeError, within
from airflow_ol_ext.lineage.steps import DescriptionError

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float, whole: Deadline | None = None) -> None:
        """A miss counts as one of ``whole`` too."""
        self._end = time.monotonic() + (min(seconds, whole.seconds_left) if whole else seconds)
        self._whole = whole or self
        self.was_missed = False

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def wait_for(self, what: str, work: Callable[[], T], share: float = 1) -> T:
        """The work gets that share of the time that is left, so that the steps after it still have some."""
        if seconds := self.seconds_left * share:
            with suppress(OutOfTimeError):
                return within(seconds, work)
        self._whole.was_missed = True
        raise DescriptionError(f"{what} did not finish before the deadline ({seconds:.1f} s were left for it)")
