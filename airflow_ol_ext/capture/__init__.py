"""What a running task sends to drivers and clients. Nothing is wrapped before `start` or after `stop`."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from airflow_ol_ext import settings
from airflow_ol_ext._libraries import AIRFLOW, LIBRARIES, Library
from airflow_ol_ext.capture import callers, journal, wrapping
from airflow_ol_ext.capture.journal import Journal


def import_usual_entries() -> None:
    """Those that every task needs, as Airflow imports their libraries. Workers that fork then import them only once."""
    usual = ("hooks", "connections", "xcoms", "processes", "programs", "plain_files", "http_calls")
    for entry in (*usual, "drivers.sqlite3", "clients.fsspec"):
        import_module(f"{__name__}.{entry}")


def start(operator: Any, *, described_by: frozenset[str] = frozenset()) -> Journal:
    """``described_by`` names the modules whose work the task's description already has."""
    is_on = settings.capture()
    return watch(operator, described_by, frozenset(library.name for library in LIBRARIES if is_on(library.name)))


def watch(operator: Any, described_by: frozenset[str], libraries: frozenset[str]) -> Journal:
    """It reads no setting, as a child process may have no Airflow."""
    stop()
    callers.begin_task(operator)
    notes = journal.begin(operator, described_by, libraries)
    names = libraries.union(library.name for library in AIRFLOW)
    for library in (*AIRFLOW, *(LIBRARIES if libraries else ())):
        is_on, is_there = library.name in names, library.module in sys.modules
        wrapping.when_imported(library.module, partial(_take, library, is_on, is_there))
    return notes


def stop() -> None:
    """The journal stays, for the task's last event."""
    journal.end()
    wrapping.restore()


def _take(library: Library, is_on: bool, was_there: bool, module: ModuleType) -> None:
    reason = "[ol_ext] capture leaves it out"
    try:
        if is_on:
            entry = import_module(f"{__name__}.{library.entry}")
            with wrapping.all_or_nothing():
                entry.wrap(module)
            return
    except wrapping.UnknownVersionError as error:
        reason = str(error)
    except Exception as error:
        reason = f"it could not be wrapped ({type(error).__name__})"
    if journal.current and library not in AIRFLOW and library.entry not in ("processes", "plain_files", "http_calls"):
        journal.current.left_alone.append((library, reason, not was_there or callers.team_refers_to(module)))
