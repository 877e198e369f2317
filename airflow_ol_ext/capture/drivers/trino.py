"""Trino's client."""

from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi


class _Trino(dbapi.Driver):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        place = {"host": connection.host, "port": connection.port, "schema": connection.schema}
        is_shared = login and login.keywords.get("http_session")  # The look-up would close it.
        extra, connect = {"catalog": connection.catalog}, None if is_shared else login
        return dbapi.endpoint("trino.TRINO", "trino", **place, login=connection.user, extra=extra, connect=connect)

    def in_transaction(self, connection: Any) -> object:
        return connection.transaction is not None

    def may_have_run(self, error: Exception) -> bool:
        return not hasattr(error, "query_id")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (0, 320), 0)
    driver, connection = _Trino(), module.dbapi.Connection
    driver.connects(connection)
    for cursor in vars(module.dbapi).keys() & {"Cursor", "SegmentCursor"}:
        driver.sends(getattr(module.dbapi, cursor), "execute")
    driver.ends(connection, "commit", "committed")
    driver.ends(connection, "rollback", "rolled_back")
