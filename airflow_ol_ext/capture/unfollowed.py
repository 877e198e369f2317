"""Drivers and clients that have no entry. A task that uses one says so."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from types import ModuleType
from typing import Any

from airflow_ol_ext._libraries import UNFOLLOWED
from airflow_ol_ext.capture import callers, journal, wrapping

_WORK_ELSEWHERE = {"docker": "container", "kubernetes": "container", "paramiko": "program", "pyspark": "program"}
_HAND_OUT = ("get_conn", "get_cursor", "get_sqlalchemy", "conn", "client")
"""Methods of a hook after which a team's code has the driver to itself."""


def wrap(module: ModuleType) -> None:
    note = partial(_note, module.__name__.partition(".")[0], set())
    for path in UNFOLLOWED[module.__name__].split():
        owner, _, name = path.rpartition(".")
        wrapping.after(attrgetter(owner)(module), name, note)


def _note(library: str, told: set[journal.Journal], /, *_: object, **__: object) -> None:
    """A producer may come here a million times, and ``told`` has the journals that need no more."""
    notes = journal.watched()
    if not notes or notes in told or callers.is_housekeeping() or (library in _WORK_ELSEWHERE and notes.known_ahead):
        return
    hook, frame = [(None, None), *callers.hooks()][-1]
    may_record = frame is not None and not frame.f_code.co_name.startswith(_HAND_OUT)
    hook_type: Any = type(hook) if may_record else None
    notes.entry((__name__, library, hook_type), partial(_Use, notes, library, hook_type))
    if not (may_record or notes.is_described()):
        told.add(notes)


class _Use:
    def __init__(self, notes: journal.Journal, library: str, hook_type: type | None) -> None:
        self._notes = notes
        self._library = library
        self._hook_type = hook_type

    def steps(self) -> Iterator[Any]:
        from airflow_ol_ext.lineage.steps import Unseen

        if self._hook_type not in self._notes.recording_hooks:
            cause: Any = _WORK_ELSEWHERE.get(self._library, "driver")
            yield Unseen(f"it used {self._library}, whose work cannot be followed", cause)
