"""python-oracledb, thin and thick."""

from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi


class _Oracle(dbapi.Driver):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        # A pool's connections are the task's, and a password can be changed only once.
        can_repeat = login and not (login.keywords.get("pool") or login.keywords.get("newpassword"))
        extra = {"dsn": (connection.dsn or "").rpartition("@")[2].partition("?")[0]}
        user = connection.proxy_user or connection.username
        return dbapi.endpoint("oracle.ORACLE", "oracle", login=user, extra=extra, connect=login if can_repeat else None)

    def in_transaction(self, connection: Any) -> object:
        return not connection.autocommit

    def may_have_run(self, error: Exception) -> bool:
        return getattr(next(iter(error.args), None), "is_session_dead", False) or super().may_have_run(error)


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (2, 0), 26)
    driver, connection, cursor = _Oracle(), module.Connection, module.Cursor
    driver.connects(connection)
    driver.sends(cursor, "execute", _statement)
    driver.sends(cursor, "executemany", _statement, in_parts=True)
    for name in ("callproc", "callfunc"):
        driver.sends(cursor, name, dbapi.procedure)
    for name in vars(connection).keys() & {"fetch_df_all", "fetch_df_batches"}:
        driver.sends(connection, name, via=dbapi.itself)
    if hasattr(connection, "direct_path_load"):
        driver.sends(connection, "direct_path_load", _direct_load, via=dbapi.itself, in_parts=True)
        wrapping.after(connection, "direct_path_load", lambda _, each, *__, **___: _commit(driver.session(each)))
    for name in ("commit", "tpc_prepare", "tpc_commit"):
        driver.ends(connection, name, "committed")
    for name in ("rollback", "tpc_rollback", "close"):
        driver.ends(connection, name, "rolled_back")
    driver.sets(connection, "current_schema", _choose_schema)
    wrapping.after(
        module.AsyncConnection, "cursor", lambda *_, **__: wrapping.note_unseen("it used oracledb with asyncio")
    )


def _statement(cursor: Any, /, *arguments: Any, **options: Any) -> str:
    """None stands for the one that was prepared."""
    return dbapi.statement(cursor, *arguments, **options) or cursor.statement or ""


def _direct_load(_: Any, schema_name: str, table_name: str, column_names: Any, *__: Any, **___: Any) -> str:
    return dbapi.insert(f"{schema_name}.{table_name}", column_names)


def _commit(session: Any) -> None:
    if session:
        session.committed()


def _choose_schema(session: Any, name: str) -> None:
    session.ran(f"ALTER SESSION SET CURRENT_SCHEMA = {name}", None, True)
