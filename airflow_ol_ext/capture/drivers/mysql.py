"""What the three drivers of MySQL and MariaDB share."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from airflow_ol_ext.capture.drivers import dbapi

if TYPE_CHECKING:
    from airflow_ol_ext.capture.endpoints import Endpoint
    from airflow_ol_ext.capture.sessions import Session

_SETS_AUTOCOMMIT = re.compile(r"(?i)\s*SET\s+(?:@@|@@SESSION\.|SESSION\s+)?AUTOCOMMIT\b[\s\w=]*;?\s*")
_DEADLOCK = 1213
_LOST_MEANWHILE = (2013, 2055)


class MySql(dbapi.Driver):
    def warnings(self, connection: Any) -> object:
        """Those of a rollback. The server warns if it has changed a table that cannot roll back, as MyISAM's."""
        raise NotImplementedError

    def in_transaction(self, connection: Any) -> object:
        return not connection.get_autocommit()

    def may_have_run(self, error: Exception) -> bool:
        return _number(error) in _LOST_MEANWHILE and type(error).__name__ != "ProgrammingError"

    def ran(self, session: Session, connection: Any, text: str, rows: Any) -> None:
        if text.lstrip()[:8].upper() == "ROLLBACK" and self.warnings(connection):
            session.lost()
        if _SETS_AUTOCOMMIT.fullmatch(text):
            dbapi.set_autocommit(session, not self.in_transaction(connection))
        else:
            super().ran(session, connection, text, rows)

    def failed(self, session: Session, text: str, error: BaseException, *, is_open: bool, in_part: bool) -> None:
        super().failed(session, text, error, is_open=is_open, in_part=in_part)
        if _number(error) == _DEADLOCK:
            session.lost()

    def wrap_cursor(self, cursor: type) -> None:
        self.sends(cursor, "execute", _with_file)
        self.sends(cursor, "executemany", dbapi.batch, in_parts=True)
        self.sends(cursor, "callproc", dbapi.procedure)

    def wrap_transactions(self, connection: type) -> None:
        """Closing is no evidence, as it brings no warning."""
        self.ends(connection, "commit", "committed")
        self.ends(connection, "rollback", lambda each: "lost" if self.warnings(each) else "rolled_back")

    def wrap_connection(self, connection: type) -> None:
        """PyMySQL's methods are modelled on mysqlclient's."""
        self.connects(connection)
        self.wrap_transactions(connection)
        self.sends(connection, "query", via=dbapi.itself)
        self.sends(connection, "begin", lambda _: "BEGIN", via=dbapi.itself)
        self.sends(connection, "select_db", lambda _, db: use(db), via=dbapi.itself)
        self.sends(connection, "autocommit", lambda *_, **__: "SET AUTOCOMMIT", via=dbapi.itself)


def endpoint(host: Any, port: Any, database: Any, socket: Any, connect: Any) -> Endpoint:
    place = {"host": None, "extra": {"unix_socket": socket}} if socket else {"host": host}
    return dbapi.endpoint(
        "mysql.MYSQL", "mysql", **place, port=port, schema=dbapi.statement(None, database) or None, connect=connect
    )


def use(database: Any) -> str:
    return f"USE {dbapi.quoted(dbapi.statement(None, database), '`')}"


def _with_file(cursor: Any, /, *arguments: Any, **options: Any) -> str:
    text = dbapi.statement(cursor, *arguments, **options)
    values = arguments[1] if len(arguments) > 1 else options.get("args") or options.get("params")
    if not (values and isinstance(values, list | tuple) and re.search(r"(?i)FILE\s+%s", text)):
        return text
    from airflow_ol_ext.capture.statements import with_file

    return with_file(text, values[text.count("%s", 0, text.upper().index("FILE"))])


def _number(error: BaseException) -> object:
    return getattr(error, "errno", None) or next(iter(error.args), None)
