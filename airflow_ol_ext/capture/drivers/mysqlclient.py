"""mysqlclient, whose module is MySQLdb."""

from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi, mysql

_ARGUMENTS = ("host", "user", "password", "database", "port", "unix_socket")


class _MySqlClient(mysql.MySql):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        given = dict(zip(_ARGUMENTS, login.args, strict=False)) | login.keywords if login else vars(connection)
        host, _, way = connection.get_host_info().partition(" via ")
        socket = given.get("unix_socket") if "socket" in way else None
        return mysql.endpoint(host, connection.port, given.get("database") or given.get("db"), socket, login)

    def warnings(self, connection: Any) -> object:
        return connection.warning_count()


def wrap(module: ModuleType) -> None:
    if module.__name__ == "MySQLdb":  # PyMySQL can stand in for it.
        wrapping.require_version(module.version_info[:3], (2, 0), 2)
        dbapi.when_imported("MySQLdb.connections", _wrap_connections)


def _wrap_connections(module: ModuleType) -> None:
    driver = _MySqlClient()
    driver.wrap_connection(module.Connection)
    driver.wrap_cursor(module.cursors.BaseCursor)
