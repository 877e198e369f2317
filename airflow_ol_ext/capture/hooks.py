"""What hooks record by themselves. It counts for those whose driver is not wrapped, as Hive's or Athena's."""

import sys
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import journal, wrapping
from airflow_ol_ext.compat import hook_lineage


def wrap(module: ModuleType) -> None:
    # Hooks have imported the function that records, and it looks this one up at each call.
    wrapping.after(module, "get_hook_lineage_collector", _note, only_there=True)


def _note(_: object) -> None:
    notes = journal.watched()
    record = notes and hook_lineage.record_being_sent(sys._getframe())
    if notes and record and type(record.hook) not in notes.hook_types:
        journal.entry(__name__, _Sessions).note(notes, record)


class _Sessions:
    """A hook's statements share a session for as long as they share a cursor."""

    def __init__(self) -> None:
        self._cursor: object = None
        self._session: Any = None

    def steps(self) -> tuple[()]:
        return ()

    def note(self, notes: journal.Journal, record: hook_lineage.HookRecord) -> None:
        from airflow_ol_ext.capture.endpoints import endpoint_of_hook
        from airflow_ol_ext.capture.sessions import Session
        from airflow_ol_ext.capture.statements import with_file

        notes.recording_hooks.add(type(record.hook))
        details = record.database, record.schema, record.cluster
        endpoint = endpoint_of_hook(notes, record.hook, *details, catalog=_catalog)
        if not record.sql:
            wrapping.note_unseen("a hook was given SQL as an object, and not as text", place=endpoint)
            return
        with notes.lock:
            if record.cursor is None or record.cursor != self._cursor:
                self._cursor, self._session = record.cursor, Session(notes, endpoint, is_told=False)
            self._session.ran(with_file(record.sql, record.lone_parameter), record.rows, False)


def _catalog(*place: Any) -> Any:
    from airflow_ol_ext.databases.services import catalog_of_record

    return catalog_of_record(*place)
