"""Progress on standard error, once the wait is long enough to notice."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_WIDTH = 24


@contextmanager
def reading_progress(label: str = "Reading events") -> Iterator[Callable[[int, int | None], None] | None]:
    """Give a ``progress`` for `read_events`, on a terminal only, and wipe the bar at the end."""
    if not sys.stderr.isatty():
        yield None
        return
    next_draw = time.monotonic() + _QUIET_SECONDS
    drawn = ""

    def draw(done: int, total: int | None) -> None:
        nonlocal next_draw, drawn
        if time.monotonic() >= next_draw:
            next_draw = time.monotonic() + _REDRAW_SECONDS
            drawn = f"{label} {_bar(done, total)}"
            print(f"\r{drawn}", end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        if drawn:
            print(f"\r{' ' * len(drawn)}\r", end="", file=sys.stderr, flush=True)


def _bar(done: int, total: int | None) -> str:
    if not total:
        return f"{done / 1e6:,.0f} MB"
    share = min(done / total, 1)
    return f"[{'#' * round(share * _WIDTH):-<{_WIDTH}}] {share:4.0%} of {total / 1e6:,.0f} MB"


@contextmanager
def sending_progress(total: int | None) -> Iterator[Callable[[int], None]]:
    """One line that is redrawn on a terminal, and a line every few seconds in a log."""
    is_terminal = sys.stderr.isatty()
    interval = 0.2 if is_terminal else 5
    due = time.monotonic() + interval

    def show(done: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + interval
            line = f"Sent {done:,} of {max(total, done):,}" if total else f"Sent {done:,}"
            print(line, end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_terminal:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
