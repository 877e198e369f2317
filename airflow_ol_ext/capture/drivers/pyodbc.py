"""pyodbc."""

import re
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import callers, journal, wrapping
from airflow_ol_ext.capture.drivers import dbapi
from airflow_ol_ext.capture.drivers.sealed import SealedDriver, unsealed

# What `getinfo` can be asked.
_DBMS_NAME, _TRANSACTIONS, _REPORTED = 17, 46, {"server": 13, "database": 16, "uid": 47}
_ALL_STATEMENTS = 2


class _Odbc(SealedDriver):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        from airflow_ol_ext.capture.endpoints import endpoint_of_hook
        from airflow_ol_ext.databases.bridges import odbc_bridge

        # Some databases cannot roll back at all, or commit at each DDL statement.
        self.state_of(connection).rolls_back = connection.getinfo(_TRANSACTIONS) == _ALL_STATEMENTS
        text, keywords = ("".join(login.args[:1]), login.keywords) if login else ("", {})
        reported = {key: connection.getinfo(code) for key, code in _REPORTED.items()}
        bridge = odbc_bridge(text, keywords, connection.getinfo(_DBMS_NAME), **reported)
        if (hook := _connecting_hook()) and journal.current:  # It is named as for its operators, which cannot ask.
            endpoint = endpoint_of_hook(journal.current, hook)
            endpoint.dialect = bridge.dialect
            return endpoint
        fields = dict(bridge.fields)
        endpoint = dbapi.endpoint(bridge.entry, bridge.dialect, extra=fields.pop("extra_dejson"), **fields)
        endpoint.given, endpoint.opener = {"schema": bridge.schema}, partial(_catalog, bridge, login)
        return endpoint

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


def _catalog(bridge: Any, login: dbapi.Login | None) -> Any:
    from airflow_ol_ext.databases.live import LiveCatalog

    client = bridge.client(login)
    return LiveCatalog(client.platform, client, client.platform.start(client))
