"""The Airflow connections that a task asks for. They show where a plain ``connect()`` or a program may have gone."""

from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import journal, wrapping


def wrap(module: ModuleType) -> None:
    for name in vars(module.Connection).keys() & {"get", "get_connection_from_secrets"}:
        wrapping.after(module.Connection, name, _note)


def _note(connection: Any, *_: object, **__: object) -> None:
    if notes := journal.watched():
        notes.fetched[connection.conn_id] = connection
