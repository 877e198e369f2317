"""The database behind an ODBC or a JDBC connection, known by its driver and named as by its own hook."""

import os
import re
from collections.abc import Callable, Mapping
from configparser import Error, RawConfigParser
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import unquote

from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.databases.platform import Client, Platform
from airflow_ol_ext.databases.platforms import load

# In a driver's name, its library's, its report of the database, or a JDBC URL's start. The first that fits counts.
_ENTRIES = {
    "redshift": "redshift.REDSHIFT",
    "postgres|psqlodbc": "postgres.POSTGRES",
    "mysql|mariadb|m[ya]odbc": "mysql.MYSQL",
    "sql ?server|msodbcsql|sqlncli|mssql": "sqlserver.SQL_SERVER",
    "oracle|sqora": "oracle.ORACLE",
    "snowflake": "snowflake.SNOWFLAKE",
    "teradata|tdataodbc": "teradata.TERADATA",
    "trino": "trino.TRINO",
    "presto": "trino.PRESTO",
    "clickhouse|^ch:": "clickhouse.CLICKHOUSE",
    "hive": "hive.HIVE",
    "sqlite": "sqlite.SQLITE",
    "duckdb": "duckdb.DUCKDB",
}
_DIALECTS_ALONE = ("athena", "bigquery", "databricks", "spark")
_SAME_KEYS = {
    **dict.fromkeys(("servername", "host", "hostname", "dbcname"), "server"),
    **dict.fromkeys(("portnumber", "dbs_port", "tdmstportnumber"), "port"),
    **dict.fromkeys(("db", "dbname", "databasename", "defaultdatabase", "catalog"), "database"),
    **dict.fromkeys(("user", "username"), "uid"),
    "currentschema": "schema",
}


class Bridge(NamedTuple):
    entry: str
    """One of ``platforms``."""
    dialect: str | None
    fields: dict[str, Any]
    """Those of the Airflow connection that would reach the database through its own hook. None is a secret."""
    schema: str | None = None

    def client(self, connect: Callable[[], Any] | None, conn_id: str | None = None) -> Client:
        """With no way to connect, the catalog is not asked."""
        hook = SimpleNamespace(get_conn=connect, conn_id=conn_id, conn_type="odbc", is_odbc=True)
        client = Client(hook, SimpleNamespace(**self.fields))
        client.platform = self._platform(client, can_ask=bool(connect))
        return client

    def _platform(self, client: Client, can_ask: bool) -> Platform:
        own = load(self.entry)
        start = own.start(client)
        start = start._replace(schemas=self.schema.split(",")) if self.schema else start
        own = own._replace(dialect=self.dialect, start=lambda _: start, timeouts=())
        if can_ask or own.is_file:
            return own._replace(cancel=lambda login, cursor: cursor.cancel())
        return own._replace(session=None, catalog=None, stage_url=None, has_login=False)


def bridged(client: Client, database: str | None) -> Client | None:
    """For the client of an ``OdbcHook`` or a ``JdbcHook``, one that has its database's platform."""
    hook, conn_id = client.hook, client.stored("conn_id")
    if hasattr(type(hook), "odbc_connection_string"):
        # The hook's SQLAlchemy scheme has a default, so only the connection's own counts.
        bridge = odbc_bridge(hook.odbc_connection_string, hook.connect_kwargs, client.extra.get("sqlalchemy_scheme"))
        is_elsewhere = database and load(bridge.entry).database_attribute and database != bridge.fields["schema"]
        connect = None if is_elsewhere else hook.get_conn
    else:  # A look-up would start a JVM, or use one that did not outlive the provider's fork.
        bridge, connect = jdbc_bridge(client.stored("host") or "", client.stored("login")), None
    if bridge.entry == "unknown.UNKNOWN":
        bridge = bridge._replace(fields={**bridge.fields, **_own_fields(client)}, schema=None)
    return bridge.client(connect, conn_id) if bridge.dialect else None


def _own_fields(client: Client) -> dict[str, Any]:
    return {name: client.stored(name) for name in ("conn_type", "host", "port", "schema")}


def odbc_bridge(text: str, keywords: Mapping[str, Any], product: str | None = None, **reported: str) -> Bridge:
    """Of ``pyodbc.connect``'s arguments. ``product`` and ``reported`` fill in what these and the data source lack."""
    pairs = re.findall(r"([^=;]+)=\s*(?:\{((?:[^}]|}})*)}|([^;]*))", text)
    given = _keyed({key: braced or plain for key, braced, plain in pairs}) | _keyed(keywords)
    own_sources = os.environ.get("ODBCINI") or Path("~/.odbc.ini").expanduser()
    settings = reported | _section(given.get("dsn"), "odbc.ini", own_sources) | given
    driver = settings.get("driver", "")
    library = _section(driver, os.environ.get("ODBCINSTINI", "odbcinst.ini")).get("driver", "")
    names = [Path(library).name, Path(driver).name, product or ""]
    if settings.get("tds_version", "").startswith(("7", "8")):  # FreeTDS reaches Sybase too, but with version 5.
        names.append("sql server")
    if re.search("(?i)msodbcsql|for sql server", " ".join(names[:2])):  # Microsoft's driver has no such setting.
        settings.pop("port", None)
    host, _, port = settings.get("server", "").removeprefix("tcp:").rpartition(",")
    if host and port.strip().isdigit():
        settings |= {"server": host, "port": port.strip()}
    return _bridge(names, settings | {"server": settings.get("server", "").removeprefix("tcp:")})


def jdbc_bridge(url: str, login: str | None) -> Bridge:
    if not (found := re.fullmatch(r"(?is)jdbc:((?:[a-z][\w-]+:)+)(.*)", url.strip())):
        return _bridge([], {})
    place, options = [*re.split(r"[?;]|/(?=\w+=)", found[2], maxsplit=1), ""][:2]
    server, *path = place[2:].rpartition("@")[2].split("/") if place.startswith("//") else ("", place)
    settings = _keyed(dict(zip(("database", "schema"), map(unquote, path), strict=False)) | {"uid": login})
    address = re.sub(r"(:\d+):(\w+)$", r"\1/\2", found[2].rpartition("@")[2])  # Oracle's, which may end in an SID.
    host, port = [*re.split(r":(?=\d+$)", server), ""][:2]
    settings |= _keyed({"server": host, "port": port, "dbq": address})
    pairs = re.findall(r"(\w+)=(\{[^}]*}|[^;&]*)", options.replace(",", ";") if "teradata" in found[1] else options)
    return _bridge([found[1]], settings | _keyed({key: unquote(value) for key, value in pairs}))


def _bridge(names: list[str], settings: Mapping[str, str]) -> Bridge:
    fitting = (entry for name in names for mark, entry in _ENTRIES.items() if re.search(mark, name, re.IGNORECASE))
    entry = next(fitting, "unknown.UNKNOWN")
    platform = load(entry)
    dialect = platform.dialect or next((each for each in _DIALECTS_ALONE if each in " ".join(names).lower()), None)
    host, database, schema = map(settings.get, ("server", "database", "schema"))
    extra: dict[str, Any] = {}
    if dialect == "oracle":
        extra, host, database = {"dsn": settings.get("dbq") or host}, None, None
    elif dialect == "snowflake":
        extra, database = {"account": (host or "").partition(".snowflakecomputing.")[0], "database": database}, schema
    elif dialect in ("trino", "presto"):
        extra, database = {"catalog": database}, schema
    elif platform.is_file:
        host = database or ":memory:"
    fields = {"host": host, "port": settings.get("port"), "schema": database, "login": settings.get("uid")}
    return Bridge(entry, dialect, fields | {"extra_dejson": extra}, None if dialect == "snowflake" else schema)


def _keyed(settings: Mapping[str, Any]) -> dict[str, str]:
    given = {key.strip().lower(): str(value).strip() for key, value in settings.items() if value}
    return {_SAME_KEYS.get(key, key): value for key, value in given.items()}


def _section(name: str | None, system_file: str, *own_files: str | Path) -> dict[str, str]:
    """As unixODBC finds it: in any case, and in the user's file first."""
    for file in (*own_files, Path(os.environ.get("ODBCSYSINI", "/etc"), system_file)) if name else ():
        sections = RawConfigParser(strict=False, allow_no_value=True)
        with suppress(Error, TextError):
            sections.read_string(re.sub(r"(?m)^[ \t]+", "", read_text(Path(file))))
        for each in sections.sections():
            if each.lower() == str(name).lower():
                return _keyed(sections[each])
    return {}
