"""What the checks find."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from airflow_ol_ext.secrets import scrub_text

Level: TypeAlias = Literal["ok", "warning", "fault"]
Source: TypeAlias = Literal["extractor", "methods", "hooks", "inlets and outlets", "nothing"]

_LONGEST_ERROR = 400


@dataclass(frozen=True)
class Finding:
    level: Level
    check: str
    """A name that stays the same between releases, for scripts and for the manual."""
    cause: str
    fix: str | None = None


@dataclass(frozen=True)
class TaskSource:
    """Where one task's lineage will come from."""

    dag_id: str
    task_id: str
    operator: str
    source: Source
    detail: str


@dataclass(frozen=True)
class Attempt:
    """What a child is about to do. If it never reports again, this is what stopped it."""

    check: str
    what: str
    fix: str


Report: TypeAlias = Finding | TaskSource | Attempt
Reports: TypeAlias = Iterator[Report]


def ok(check: str, state: str) -> Finding:
    return Finding("ok", check, state)


def warning(check: str, cause: str, fix: str) -> Finding:
    return Finding("warning", check, cause, fix)


def fault(check: str, cause: str, fix: str) -> Finding:
    return Finding("fault", check, cause, fix)


def told(error: BaseException) -> str:
    """An error in one line. It is scrubbed before it is cut, or half a secret would not be recognised."""
    text = " ".join(scrub_text(str(error)).split())
    if len(text) > _LONGEST_ERROR:
        text = text[:_LONGEST_ERROR].rpartition(" ")[0] + " ..."
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
