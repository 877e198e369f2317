"""What validation finds."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from airflow_ol_ext.protocol.wire import path_text
from airflow_ol_ext.secrets import scrub_text

Path = tuple[str | int, ...]
_LONGEST_SHOWN = 100


@dataclass(frozen=True)
class Fault:
    path: str
    """Where it is, as in ``$.outputs[0].name``."""
    message: str
    severity: Literal["error", "warning"] = "error"
    """An error makes the event invalid. A warning is about something valid that a backend will ignore."""

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


class InvalidEventError(ValueError):
    """An event breaks the OpenLineage spec. ``faults`` lists where."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = list(faults)

    def __str__(self) -> str:
        return "invalid OpenLineage event: " + "; ".join(map(str, self.faults))


class Findings:
    def __init__(self) -> None:
        self.faults: list[Fault] = []

    def error(self, path: Path, message: str) -> None:
        self.faults.append(Fault(path_text(path), message))

    def warning(self, path: Path, message: str) -> None:
        self.faults.append(Fault(path_text(path), message, "warning"))


def quoted(text: str) -> str:
    """A value from the event, fit to be shown in a log."""
    text = scrub_text(text)
    return json.dumps(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...", ensure_ascii=False)
