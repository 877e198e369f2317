"""Snowflake's connector. Its ``commit``, ``execute_string`` and ``callproc`` all go through a cursor's ``execute``."""

from inspect import signature
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi

_DOMAIN = ".snowflakecomputing."


class _Snowflake(dbapi.Driver):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        """The connection's own ``account`` has lost its region."""
        given = login.keywords if login else {}
        extra = {name: given[name] for name in ("host", "account", "region") if given.get(name)}
        host = extra.get("host") or ("" if "account" in extra else connection.host)
        if host:  # SQLAlchemy gives the account's whole address.
            extra = {"host": host.partition(_DOMAIN)[0]}
        # These two are as the server spells them, which a setting does only within quotes.
        database, schema = (name and dbapi.quoted(name) for name in (connection.database, connection.schema))
        extra["database"], schema = given.get("database") or database, given.get("schema") or schema
        return dbapi.endpoint(
            "snowflake.SNOWFLAKE", "snowflake", schema=schema, login=connection.user, extra=extra, connect=login
        )

    def in_transaction(self, connection: Any) -> object:
        return connection._session_parameters.get("AUTOCOMMIT") is False

    def ran(self, session: Any, connection: Any, text: str, rows: Any) -> None:
        if isinstance(text, _Submitted):
            session.failed(text, self.in_transaction(connection), in_part=True)
        else:
            super().ran(session, connection, text, rows)


class _Submitted(str):
    """The call did not wait to hear how it ended."""

    __slots__ = ()


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (3, 0), 4)
    driver = _Snowflake()
    cursor = getattr(module.cursor, "SnowflakeCursorBase", module.cursor.SnowflakeCursor)
    driver.connects(module.SnowflakeConnection)
    driver.sends(cursor, "execute", _statement)
    driver.sends(cursor, "executemany", dbapi.batch, in_parts=True)
    driver.ends(module.SnowflakeConnection, "close", "rolled_back")
    dbapi.when_imported("snowflake.connector.pandas_tools", lambda tools: _wrap_write_pandas(driver, tools))


def _statement(cursor: Any, /, *arguments: Any, **options: Any) -> str:
    text = "" if options.get("_describe_only") else dbapi.statement(cursor, *arguments, **options)
    return _Submitted(text) if options.get("_exec_async") else text


def _wrap_write_pandas(driver: _Snowflake, tools: ModuleType) -> None:
    """Its own statements name the table in a parameter, and go through files and a stage of its own."""
    original = tools.write_pandas

    def note(connection: Any, result: Any, error: Any, /, *arguments: Any, **options: Any) -> None:
        if not (session := driver.session(connection)):
            return
        if error:
            session.lost()
        else:
            session.committed()  # It has made a stage, and DDL commits.
            for text in _loading(**signature(original).bind(*arguments, **options).arguments):
                session.ran(text, result[2] if text.startswith("INSERT") else 0, driver.in_transaction(connection))

    driver.around(tools, "write_pandas", note, dbapi.itself)


def _loading(df: Any, table_name: str, quote_identifiers: bool = True, **given: Any) -> list[str]:
    quote: Any = dbapi.quoted if quote_identifiers else str
    table = ".".join(map(quote, filter(None, [given.get("database"), given.get("schema"), table_name])))
    columns = list(map(quote, df.columns))
    is_temporary = given.get("create_temp_table") or str(given.get("table_type")).lower().startswith("temp")
    first = [f"TRUNCATE TABLE {table}"] if given.get("overwrite") else []
    if given.get("auto_create_table") and (is_temporary or first):
        kind = "TEMPORARY TABLE" if is_temporary else "TABLE"
        made = f"OR REPLACE {kind}" if first else f"{kind} IF NOT EXISTS"
        first = [f"CREATE {made} {table} AS SELECT {', '.join(f'? AS {column}' for column in columns)} LIMIT 0"]
    return [*first, dbapi.insert(table, columns)]
