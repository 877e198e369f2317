"""Arrow's database drivers, which pandas and Polars can use in place of SQLAlchemy."""

import sys
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given
from airflow_ol_ext.capture.clients.labels import column_names
from airflow_ol_ext.capture.frames.connections import endpoint_at

_URI = "_ol_ext_uri"


def wrap(module: ModuleType) -> None:
    wrapping.require_version(sys.modules["adbc_driver_manager"].__version__, (1,), 1)
    calls.after(module, "connect", partial(_note_uri, module.__name__))
    if not module.__name__.startswith("adbc_driver_manager"):
        return
    for name in ("execute", "executemany", "executescript"):
        calls.after(module.Cursor, name, _note_text, _note_failure)
    calls.after(module.Cursor, "adbc_ingest", _note_ingest)
    calls.after(module.Connection, "commit", partial(_note_end, "committed"), partial(_note_end, "lost"))
    for name in ("rollback", "close"):
        calls.after(module.Connection, name, partial(_note_end, "rolled_back"))


def _note_uri(module: str, connection: Any, given: Given) -> None:
    """A connection cannot be asked where it leads."""
    uri = str(given.get("uri") or (given.get("db_kwargs") or {}).get("uri") or "")
    if "sqlite" in f"{module} {given.get('driver')}":
        uri = "sqlite://" + (uri.removeprefix("file:").removeprefix("//") or ":memory:")
    setattr(connection, _URI, endpoint_at(uri))


def _session(connection: Any) -> Any:
    from airflow_ol_ext.capture.sessions import session_of

    if endpoint := getattr(connection, _URI, None):
        return session_of(connection, lambda _: endpoint, is_told=False)
    return None


def _ran(cursor: Any, *texts: object) -> None:
    connection = cursor.connection
    if not (getattr(connection, _URI, None) and all(isinstance(text, str) for text in texts)):
        wrapping.note_unseen("it used an ADBC connection whose database cannot be named")
    elif session := _session(connection):
        for text in texts:
            session.ran(text, None, not connection._autocommit)


def _note_text(_: object, given: Given) -> None:
    _ran(given["self"], given["operation"])


def _note_failure(_: Exception, given: Given) -> None:
    connection = given["self"].connection
    if isinstance(given.get("operation"), str) and (session := _session(connection)):
        session.failed(given["operation"], not connection._autocommit)


def _note_ingest(_: object, given: Given) -> None:
    """It counts as the statements that do the same, so that it ends with its transaction."""
    parts = given.get("catalog_name"), given.get("db_schema_name"), given["table_name"]
    table, data = ".".join(_quoted(part) for part in parts if part), given["data"]
    is_polars = type(data).__module__.startswith("polars.dataframe")
    labels = data.columns if is_polars else getattr(getattr(data, "schema", None), "names", None)
    columns = ", ".join(map(_quoted, names := column_names(labels or ()) or ()))
    texts = [f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['NULL'] * len(names))})"]
    if not names:
        texts = [f"INSERT INTO {table} DEFAULT VALUES"]
    if given.get("temporary"):
        texts.insert(
            0, f"CREATE TEMPORARY TABLE {table} ({', '.join(f'{_quoted(name)} text' for name in names or '_')})"
        )
    elif given.get("mode") == "replace":
        texts.insert(0, f"DELETE FROM {table}")
    _ran(given["self"], *texts)


def _note_end(how: str, _: object, given: Given) -> None:
    if session := _session(given["self"]):
        getattr(session, how)()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
