"""PyMySQL."""

from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi, mysql


class _PyMySql(mysql.MySql):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        connect = login and partial(login, defer_connect=False)
        return mysql.endpoint(connection.host, connection.port, connection.db, connection.unix_socket, connect)

    def warnings(self, connection: Any) -> object:
        """``rollback`` drops the server's answer, and clears the last statement's."""
        result = connection._result
        return result.warning_count if result else vars(connection).get("_ol_ext_warnings")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.VERSION[:3], (1, 0), 1)
    driver, connection = _PyMySql(), module.connections.Connection
    driver.wrap_connection(connection)
    driver.wrap_cursor(module.cursors.Cursor)
    driver.ends(connection, "connect", "lost")
    wrapping.after(connection, "_read_ok_packet", lambda ok, each: setattr(each, "_ol_ext_warnings", ok.warning_count))
