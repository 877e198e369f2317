"""PostgreSQL."""

from __future__ import annotations

import re

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting

# information_schema leaves out materialized views. A domain has its base type there, and so it does here.
# The database keeps the connection's name for it, as in the provider: behind a pooler the server's can differ.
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
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND c.relname IN ({tables})
  AND (n.nspname IN ({schemas}) OR n.nspname = ANY (current_schemas(false)))
"""
_SEARCH_PATH = """
SELECT '', name::text, '', '', place::int, '', '', '', ''
FROM unnest(current_schemas(false)) WITH ORDINALITY AS search_path (name, place)
"""
# LOCAL, because behind a pooler the session goes on to serve others.
TIME_LIMIT = "SET LOCAL statement_timeout = {milliseconds}"
_SEARCH_PATH_OPTION = re.compile(r"search[_-]path=((?:\\.|\S)+)")


def start(client: Client) -> Start:
    database = client.given("database") or client.stored("schema") or client.extra.get("dbname")
    # The hook passes the connection's options last, so they win.
    option = _SEARCH_PATH_OPTION.search(client.extra.get("options") or client.given("options") or "")
    names = [name.strip() for name in option[1].replace("\\", "").split(",")] if option else ["public"]
    schemas = [name.strip('"') if name.startswith('"') else name.lower() for name in names if "$user" not in name]
    return Start(client.server("postgres", 5432), database, schemas)


POSTGRES = Platform(
    "postgres",
    start=start,
    catalog=CatalogQuery(
        _COLUMNS, _SEARCH_PATH, Quoting(backslash_escapes=True, text_prefix="E"), time_limit=TIME_LIMIT
    ),
    database_attribute="database",
    timeouts=("connect_timeout",),
)
