"""pyodbc. The database says what kind it is."""

import os
import re
from configparser import RawConfigParser
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import callers, journal, wrapping
from airflow_ol_ext.capture.drivers import dbapi
from airflow_ol_ext.capture.drivers.sealed import SealedDriver, unsealed

_PLATFORMS = {
    "microsoft sql server": ("sqlserver.SQL_SERVER", "tsql"),
    "postgresql": ("postgres.POSTGRES", "postgres"),
    "mysql": ("mysql.MYSQL", "mysql"),
    "mariadb": ("mysql.MYSQL", "mysql"),
    "snowflake": ("snowflake.SNOWFLAKE", "snowflake"),
    "teradata": ("teradata.TERADATA", "teradata"),
}
# What `getinfo` can be asked.
_SERVER_NAME, _DATABASE_NAME, _DBMS_NAME, _TRANSACTIONS, _USER_NAME = 13, 16, 17, 46, 47
_ALL_STATEMENTS = 2


class _Odbc(SealedDriver):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        entry, dialect = _PLATFORMS.get(connection.getinfo(_DBMS_NAME).lower(), ("unknown.UNKNOWN", None))
        # Some databases cannot roll back at all, or commit at each DDL statement.
        self.state_of(connection).rolls_back = connection.getinfo(_TRANSACTIONS) == _ALL_STATEMENTS
        if (hook := _connecting_hook()) and journal.current:  # Its operators do not know what kind it is.
            from airflow_ol_ext.capture.endpoints import endpoint_of_hook

            return endpoint_of_hook(journal.current, hook)
        settings = _settings(login) if login else {}
        server = settings.get("server") or settings.get("servername") or connection.getinfo(_SERVER_NAME)
        host, _, port = server.removeprefix("tcp:").partition(",")
        database = settings.get("database") or connection.getinfo(_DATABASE_NAME)
        place: dict[str, Any] = {"host": host, "port": port.strip() or settings.get("port"), "schema": database}
        if dialect == "snowflake":
            extra = {"account": host.partition(".snowflakecomputing.")[0], "database": database}
            place = {"schema": settings.get("schema"), "extra": extra}
            login = None  # Its catalog is asked in a way that only its own connector takes.
        connect = login and (lambda **_: login())
        user = connection.getinfo(_USER_NAME)
        return dbapi.endpoint(entry, dialect, **place, login=user, given={"conn_type": "odbc"}, connect=connect)

    def in_transaction(self, connection: Any) -> object:
        return not connection.autocommit

    def rows(self, owner: Any, result: Any) -> Any:
        return getattr(result, "rowcount", None)

    def committed(self, connection: Any) -> dbapi.Ending | None:
        return None if connection.autocommit else "committed"

    def rolled_back(self, connection: Any) -> dbapi.Ending | None:
        return None if connection.autocommit else self.closed(connection)

    def closed(self, connection: Any) -> dbapi.Ending:
        return "rolled_back" if getattr(self.state_of(connection), "rolls_back", False) else "lost"

    def left(self, connection: Any, raised: Any, *_: Any) -> dbapi.Ending | None:
        return self.rolled_back(connection) if raised else self.committed(connection)


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.version, (5, 0), 5)
    driver, connect = _Odbc(), module.connect
    connection, cursor = unsealed(module.Connection), unsealed(module.Cursor)
    driver.connects_through(module)
    dbapi.when_imported("airflow.providers.odbc.hooks.odbc", partial(_wrap_hook, driver, connect))
    driver.sends(connection, "execute", _statement, via=dbapi.itself)
    driver.sends(cursor, "execute", _statement)
    driver.sends(cursor, "executemany", _statement, in_parts=True)
    for kind, via in ((connection, dbapi.itself), (cursor, None)):
        driver.ends(kind, "commit", driver.committed, via=via)
        driver.ends(kind, "rollback", driver.rolled_back, via=via)
    driver.ends(connection, "__exit__", driver.left)
    driver.ends(cursor, "__exit__", lambda each, raised, *_: None if raised else driver.committed(each), via=None)
    driver.ends(connection, "close", driver.closed)
    driver.sets(connection, "autocommit", dbapi.set_autocommit)


def _wrap_hook(driver: _Odbc, connect: Any, hooks: ModuleType) -> None:
    """It may have imported the function before the task began."""
    if vars(hooks).get("connect") is connect:
        wrapping.after(hooks, "connect", lambda made, *_, **__: driver.connected(made, None), only_there=True)


def _statement(owner: Any, /, *arguments: Any) -> str:
    text = dbapi.statement(owner, *arguments)
    call = text.lstrip().startswith("{") and re.fullmatch(r"(?is)\s*\{\s*(?:\?\s*=\s*)?call\s+([^(}]+).*", text)
    return f"CALL {call[1].strip()}()" if call else text


def _connecting_hook() -> Any:
    connecting = (hook for hook, frame in callers.hooks() if frame.f_code.co_name == "get_conn")
    return next((hook for hook in connecting if hasattr(type(hook), "odbc_connection_string")), None)


def _settings(login: dbapi.Login) -> dict[str, str]:
    """The connection string's and the keywords', over those of the data source that they name."""
    pairs = re.findall(r"([^=;]+)=\s*(?:\{((?:[^}]|}})*)}|([^;]*))", login.args[0] if login.args else "")
    given = {key.strip().lower(): braced or plain.strip() for key, braced, plain in pairs}
    given |= {"server" if key == "host" else key.lower(): str(value) for key, value in login.keywords.items()}
    if "dsn" not in given:
        return given
    sources = RawConfigParser(strict=False, allow_no_value=True)
    own = os.environ.get("ODBCINI") or Path("~/.odbc.ini").expanduser()
    sources.read([Path(os.environ.get("ODBCSYSINI", "/etc"), "odbc.ini"), own])
    return {**dict(sources).get(given["dsn"], {}), **given}
