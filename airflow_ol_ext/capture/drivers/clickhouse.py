"""clickhouse-connect. Its DB-API cursor and its readers of data frames all come through these calls of the client."""

from functools import partial
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from airflow_ol_ext.capture import journal, wrapping
from airflow_ol_ext.capture.drivers import dbapi


class _ClickHouse(dbapi.Driver):
    connection_of = staticmethod(dbapi.itself)

    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        url, connection._ol_ext_database = urlsplit(connection.url), connection.database
        place = {"host": url.hostname, "port": url.port, "schema": connection.database}
        return dbapi.endpoint("clickhouse.CLICKHOUSE", "clickhouse", **place, connect=login and partial(_again, login))

    def rows(self, owner: Any, result: Any) -> Any:
        summary = getattr(result, "summary", None)
        return int(summary["written_rows"]) if isinstance(summary, dict) and "written_rows" in summary else None

    def ran(self, session: Any, connection: Any, text: str, rows: Any) -> None:
        """A task chooses another database by setting the client's attribute."""
        database = connection.database
        if vars(connection).setdefault("_ol_ext_database", database) != database:
            connection._ol_ext_database = database
            session.ran(f"USE {dbapi.quoted(database or 'default', '`')}", None, False)
        session.ran(text, rows, False)


def _again(login: dbapi.Login, **timeouts: int) -> Any:
    client = login(**timeouts, session_id=None, pool_mgr=None)  # Those two are the task's own.
    return SimpleNamespace(
        cursor=partial(import_module("clickhouse_connect.dbapi.cursor").Cursor, client), close=client.close
    )


def wrap(module: ModuleType) -> None:
    version = module.__version__
    wrapping.require_version(getattr(version, "version", version), (0, 8), 1)
    driver, client = _ClickHouse(), module.driver.httpclient.HttpClient
    driver.connects(client)
    for name in ("command", "raw_query", "raw_stream"):
        driver.sends(client, name)
    driver.sends(client, "_query_with_context", lambda _, context: dbapi.statement(None, context.query))
    driver.sends(client, "data_insert", _insert, in_parts=True)
    driver.sends(client, "raw_insert", _raw_insert, in_parts=True)
    for part, kind in (("asyncclient", "AsyncClient"), ("_chdbclient", "ChdbClient")):
        dbapi.when_imported(f"clickhouse_connect.driver.{part}", partial(_leave_alone, kind))


def _leave_alone(kind: str, module: ModuleType) -> None:
    message = f"it used clickhouse-connect's {kind}"
    wrapping.after(getattr(module, kind), "__init__", lambda *_, **__: wrapping.note_unseen(message))


def _insert(_: Any, context: Any) -> str:
    return dbapi.insert(context.table, [dbapi.quoted(name, "`") for name in context.column_names])


def _raw_insert(
    _: Any, table: Any = None, column_names: Any = None, insert_block: Any = None, *__: Any, **___: Any
) -> str:
    if isinstance(file := getattr(insert_block, "name", None), str):  # As `insert_file` hands it over.
        from airflow_ol_ext.lineage.steps import Access, File

        journal.note(Access(File(file), writes=False))
    if not table:
        wrapping.note_unseen("it sent ClickHouse a statement as a block of bytes")
        return ""
    columns = [dbapi.quoted(name, "`") for name in column_names or ()]
    return dbapi.insert(table, columns) if columns else f"INSERT INTO {table} FORMAT Native"
