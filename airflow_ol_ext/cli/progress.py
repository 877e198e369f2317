"""Progress on standard error, once the wait is long enough to notice."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5
_LOG_SECONDS = 5


@contextmanager
def reading_progress(label: str = "Reading events") -> Iterator[Callable[[int, int | None], None] | None]:
    """Give a ``progress`` for `read_events`, on a terminal only, and wipe the bar at the end."""
    with _bar(label, of_bytes=True) as show:
        yield show if sys.stderr.isatty() else None


@contextmanager
def sending_progress(total: int | None) -> Iterator[Callable[[int], None]]:
    with counting_progress("Sent") as show:
        yield lambda done: show(done, total)


@contextmanager
def loading_progress() -> Iterator[Callable[[int, int | None], None]]:
    """Like `reading_progress`, but with a line every few seconds in a log."""
    say = _now_and_then()

    def log(done: int, total: int | None) -> None:
        say(f"Loaded {done / 1e6:,.0f}{f' of {total / 1e6:,.0f}' if total else ''} MB")

    with reading_progress("Loading events") as show:
        yield show or log


@contextmanager
def counting_progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on a terminal, and a line every few seconds in a log."""
    say = _now_and_then()

    def log(done: int, total: int | None) -> None:
        say(f"{label} {done:,} of {max(total, done):,}" if total else f"{label} {done:,}")

    with _bar(label, of_bytes=False) as show:
        yield show if sys.stderr.isatty() else log


def _now_and_then() -> Callable[[str], None]:
    due = time.monotonic() + _LOG_SECONDS

    def say(line: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            print(line, file=sys.stderr, flush=True)

    return say


@contextmanager
def _bar(label: str, *, of_bytes: bool) -> Iterator[Callable[..., None]]:
    due, bar = time.monotonic() + _QUIET_SECONDS, None

    def show(done: int, total: int | None) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            from rich import console, progress  # A quick command never waits for this import.

            count = progress.DownloadColumn() if of_bytes else progress.MofNCompleteColumn()
            columns = label, progress.BarColumn(), progress.TaskProgressColumn(), count
            bar = progress.Progress(
                *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            bar.add_task(label, total=total or None)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield show
    finally:
        if bar is not None:
            bar.stop()
