"""mysql-connector-python, in C and in pure Python."""

from operator import attrgetter
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi, mysql


class _Connector(mysql.MySql):
    connection_of = attrgetter("_connection")

    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        connect = login if login and login.keywords else None  # With none, it was configured by an earlier call.
        return mysql.endpoint(connection._host, connection._port, connection._database, connection.unix_socket, connect)

    def in_transaction(self, connection: Any) -> object:
        return connection.in_transaction

    def warnings(self, connection: Any) -> object:
        in_c = getattr(connection, "_cmysql", None)
        return in_c.warning_count() if in_c else connection.__dict__.get("_ol_ext_warnings")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (9, 0), 26)
    driver = _Connector()
    _wrap_kind(driver, module.MySQLConnection, module.cursor.MySQLCursor, module.cursor.MySQLCursorPrepared)
    driver.sends(module.MySQLConnection, "cmd_query_iter", _statements, via=dbapi.itself)
    wrapping.after(module.MySQLConnection, "_handle_ok", _keep_warnings)
    if module.HAVE_CEXT:
        cursors = module.cursor_cext
        _wrap_kind(driver, module.CMySQLConnection, cursors.CMySQLCursor, cursors.CMySQLCursorPrepared)
        driver.sets(module.CMySQLConnection, "database", lambda session, name: session.ran(mysql.use(name), None, True))
        driver.sets(module.CMySQLConnection, "autocommit", dbapi.set_autocommit)
    dbapi.when_imported("mysql.connector.aio.abstracts", _wrap_asyncio)


def _wrap_kind(driver: _Connector, connection: type, *cursors: type) -> None:
    driver.connects(connection, "connect")
    driver.wrap_transactions(connection)
    driver.sends(connection, "cmd_query", via=dbapi.itself)
    driver.sends(connection, "cmd_init_db", lambda _, database: mysql.use(database), via=dbapi.itself)
    driver.ends(connection, "cmd_reset_connection", "lost")  # A pool does this to each that comes back.
    for cursor in cursors:
        driver.wrap_cursor(cursor)


def _statements(_: Any, statements: Any, **__: Any) -> str:
    return dbapi.statement(None, statements)


def _keep_warnings(answer: Any, connection: Any, *_: Any) -> None:
    connection._ol_ext_warnings = answer.get("warning_count")


def _wrap_asyncio(module: ModuleType) -> None:
    message = "it used mysql-connector with asyncio"
    wrapping.after(module.MySQLConnectionAbstract, "__init__", lambda *_, **__: wrapping.note_unseen(message))
