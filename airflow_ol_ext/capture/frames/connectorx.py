"""ConnectorX, which Polars' ``read_database_uri`` uses. It has drivers of its own."""

from types import ModuleType

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given
from airflow_ol_ext.capture.frames.connections import endpoint_at


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (0, 3), 0)
    calls.after(module, "read_sql", _note)


def _note(_: object, given: Given) -> None:
    from airflow_ol_ext.capture.sessions import open_session

    endpoint = None if isinstance(given["conn"], dict) else endpoint_at(str(given["conn"]))
    if endpoint is None:
        wrapping.note_unseen("it read through ConnectorX from a database that cannot be named")
    elif session := open_session(lambda: endpoint):
        for texts in (given.get("pre_execution_query") or [], given["query"]):
            for text in [texts] if isinstance(texts, str) else texts:
                session.ran(text, None, False)
