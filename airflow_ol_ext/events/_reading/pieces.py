"""What the reader gives: events and skipped pieces, each with its place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_EXAMPLES = 5


class ReadError(ValueError):
    """A path that was asked for cannot be read, or there are no events at all."""

    def __init__(self, message: str, details: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.details = tuple(details)


class Place(NamedTuple):
    file: str
    line: int | None = None
    """None stands for the whole file."""

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class SavedEvent(NamedTuple):
    """An object that is meant to be an event. It may well be an invalid one."""

    event: dict[str, Any]
    place: Place


class Skipped(NamedTuple):
    place: Place
    reason: str
    damaged: bool = False
    """True where an event may have been lost; false for text that never was one, such as a line of a log."""

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass
class _Count:
    label: str
    total: int = 0
    examples: list[Skipped] = field(default_factory=list)


class SkipTally:
    """Counts what was skipped and keeps the first few places of each kind, however long the input is."""

    def __init__(self) -> None:
        self._damaged = _Count("damaged piece{s}")
        self._foreign = _Count("line{s} without an event")
        self._empty = _Count("file{s} without events")
        self._counts = (self._damaged, self._foreign, self._empty)

    def add(self, skipped: Skipped) -> None:
        count = self._damaged if skipped.damaged else self._empty if skipped.place.line is None else self._foreign
        count.total += 1
        if len(count.examples) < _EXAMPLES:
            count.examples.append(skipped)

    @property
    def damaged(self) -> int:
        return self._damaged.total

    def summary(self) -> list[str]:
        """Return lines for a person. They hold file names, so pass them through `printable`."""
        lines = []
        for count in self._counts:
            if count.total:
                lines.append(f"skipped {count.total:,} {count.label.format(s='' if count.total == 1 else 's')}:")
                lines.extend(f"  {example}" for example in count.examples)
            if count.total > _EXAMPLES:
                lines.append(f"  and {count.total - _EXAMPLES:,} more")
        return lines

    def to_dict(self) -> dict[str, Any]:
        return {
            "damaged": self._damaged.total,
            "foreign_lines": self._foreign.total,
            "files_without_events": self._empty.total,
            "examples": [
                {"file": example.place.file, "line": example.place.line, "reason": example.reason}
                for count in self._counts
                for example in count.examples
            ],
        }
