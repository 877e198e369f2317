"""redshift_connector."""

from operator import attrgetter
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi


class _Redshift(dbapi.Driver):
    is_told = True
    connection_of = attrgetter("_c")  # Its `connection` gives a warning.

    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        if login is None:
            return wrapping.note_unseen("it used a connection of redshift_connector that is older than the task")
        given = login.keywords  # By now, IAM has given a cluster's host and a password.
        place = {"host": given.get("host"), "port": given.get("port"), "schema": given.get("database")}
        return dbapi.endpoint("redshift.REDSHIFT", "redshift", **place, login=given.get("user"), connect=login)

    def in_transaction(self, connection: Any) -> object:
        return connection.in_transaction

    def may_have_run(self, error: Exception) -> bool:
        return not _is_from_server(error) and super().may_have_run(error)

    def failed(self, session: Any, text: str, error: BaseException, *, is_open: bool, in_part: bool) -> None:
        session.failed(text, is_open, aborted=is_open and _is_from_server(error), in_part=in_part)


def _is_from_server(error: BaseException) -> bool:
    return isinstance(next(iter(error.args), None), dict)


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (2, 0), 2)
    driver = _Redshift()
    driver.connects(module.Connection)
    driver.sends(module.Cursor, "execute")  # All its other calls come through this one.
    driver.ends(module.Connection, "commit", "committed")
    driver.ends(module.Connection, "rollback", "rolled_back")
