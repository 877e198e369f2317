"""pymssql."""

import re
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi
from airflow_ol_ext.capture.drivers.sealed import SealedDriver, unsealed

_ARGUMENTS = ("server", "user", "password", "database", "timeout", "login_timeout", "charset", "as_dict", "host")


class _PyMsSql(SealedDriver):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        if login is None:
            return wrapping.note_unseen("it used a connection of pymssql that is older than the task")
        given = dict(zip(_ARGUMENTS, login.args, strict=False)) | login.keywords
        host, port = given.get("host") or given.get("server"), str(given.get("port"))
        place = {"host": None if host in (".", "(local)") else host, "port": port if port.isdigit() else None}
        return dbapi.endpoint(
            "sqlserver.SQL_SERVER",
            "tsql",
            **place,
            schema=given.get("database"),
            login=given.get("user"),
            connect=login,
        )

    def in_transaction(self, connection: Any) -> object:
        return not connection.autocommit_state

    def may_have_run(self, error: Exception) -> bool:
        """Most of the server's refusals are an OperationalError too. DB-Library's 20018 only points to one."""
        return super().may_have_run(error) and not re.search(r"error message 20018\b", str(error))

    def unless_autocommit(self, ending: dbapi.Ending, connection: Any) -> dbapi.Ending | None:
        """The driver then sends nothing."""
        return ending if self.in_transaction(connection) else None

    def wrap_autocommit(self, original: Any) -> Any:
        def autocommit(connection: Any, *arguments: Any, **options: Any) -> Any:
            was_on = getattr(connection, "autocommit_state", True)
            result = original(connection, *arguments, **options)
            if not was_on:
                wrapping.never_raising(self._switched)(connection)
            return result

        return autocommit

    def _switched(self, connection: Any) -> None:
        """Unlike other drivers, it rolls back when autocommit is switched on."""
        if connection.autocommit_state and (session := self.started(connection)):
            session.rolled_back()


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (2, 2), 2)
    driver = _PyMsSql()
    connection, cursor = unsealed(module.Connection), unsealed(module.Cursor)
    driver.connects_through(module)
    driver.sends(cursor, "execute")
    driver.sends(cursor, "executemany", dbapi.batch, in_parts=True)
    driver.sends(cursor, "callproc", dbapi.procedure)
    driver.sends(connection, "bulk_copy", _bulk_copy, via=dbapi.itself, in_parts=True)
    driver.ends(connection, "commit", partial(driver.unless_autocommit, "committed"))
    driver.ends(connection, "rollback", partial(driver.unless_autocommit, "rolled_back"))
    driver.ends(connection, "close", "rolled_back")
    wrapping.replace(connection, "autocommit", driver.wrap_autocommit)


def _bulk_copy(_: Any, table_name: str, *__: Any, **___: Any) -> str:
    return f"INSERT INTO {table_name} DEFAULT VALUES"
