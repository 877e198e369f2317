"""PostgreSQL."""

import os
import re
from configparser import RawConfigParser
from pathlib import Path
from typing import Any

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting
from airflow_ol_ext.sql._quirks import quirks_of

# information_schema leaves out materialized views. A domain has its base type there, and so it does here.
_COLUMNS = """
SELECT '' AS db, n.nspname::text AS nsp, c.relname::text AS rel, a.attname::text AS col,
       a.attnum::int AS pos, COALESCE(base.typname, t.typname)::text AS typ,
       CASE WHEN c.relkind IN ('v', 'm') THEN 'VIEW' ELSE '' END AS table_kind, '' AS column_kind,
       pg_catalog.col_description(c.oid, a.attnum) AS remark
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_type base ON base.oid = t.typbasetype
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND c.relname IN ({tables}) AND n.nspname IN ({schemas})
"""
_SEARCH_PATH_OPTION = re.compile(r"search[_-]path=((?:\\.|\S)+)")


def libpq_settings(client: Client) -> dict[str, Any]:
    """The connection's extras beat its fields. A service's entry fills in what they leave, and then ``PG*`` do."""
    dbname, options = client.given("database") or client.stored("schema"), client.given("options")
    own = {"host": client.stored("host"), "port": client.stored("port"), "user": client.stored("login")}
    own |= {"dbname": dbname, "options": options, **client.extra}
    environment = {key: os.environ.get(f"PG{key.upper()}") for key in ("host", "hostaddr", "port", "user", "options")}
    service = own.get("service") or os.environ.get("PGSERVICE")
    settings: dict[str, Any] = {}
    for layer in ({**environment, "dbname": os.environ.get("PGDATABASE")}, _service(service) if service else {}, own):
        # Beside an address, the host is the name that the server's certificate has.
        place = {**layer, "host": layer.get("host") or layer.get("hostaddr")}
        settings |= {key: value for key, value in place.items() if value}
    return settings


def _service(name: str) -> dict[str, Any]:
    own = os.environ.get("PGSERVICEFILE") or Path("~/.pg_service.conf").expanduser()
    for file in (own, Path(os.environ.get("PGSYSCONFDIR", "/etc/postgresql-common"), "pg_service.conf")):
        services = RawConfigParser(strict=False, allow_no_value=True)
        if services.read(file) and name in services:
            return dict(services[name])
    return {"host": name}  # It is in a folder that only libpq knows.


def start(client: Client) -> Start:
    settings = libpq_settings(client)
    option = _SEARCH_PATH_OPTION.search(settings.get("options", ""))
    names = [name.strip() for name in option[1].replace("\\", "").split(",")] if option else ["public"]
    schemas = [name.strip('"') if name.startswith('"') else name.lower() for name in names if "$user" not in name]
    namespace = client.server("postgres", 5432, settings.get("host"), str(settings.get("port", "")).partition(",")[0])
    return Start(namespace, settings.get("dbname") or settings.get("user"), schemas)


POSTGRES = Platform(
    "postgres",
    start=start,
    # The database keeps the connection's name for it, as in the provider: behind a pooler the server's can differ.
    session=lambda client: [None, *(row[0] for row in client.fetch("SELECT unnest(current_schemas(false))::text"))],
    catalog=CatalogQuery(_COLUMNS, Quoting(backslash_escapes=True, text_prefix="E")),
    database_attribute="database",
    spell_setting=quirks_of("postgres").tables.cut,
    timeouts=("connect_timeout",),
    # LOCAL, because behind a pooler the session goes on to serve others.
    time_limit="SET LOCAL statement_timeout = {milliseconds}",
)
