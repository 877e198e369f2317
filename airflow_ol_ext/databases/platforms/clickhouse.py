"""ClickHouse."""

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting, first_column

_COLUMNS = """
SELECT '' AS db, c.database, c.table, c.name, c.position, c.type, t.engine,
       if(c.default_kind IN ('MATERIALIZED', 'ALIAS', 'EPHEMERAL'), 'HIDDEN', '') AS column_kind, c.comment
FROM system.columns AS c
JOIN system.tables AS t ON t.database = c.database AND t.name = c.table
WHERE {schemas:c.database} AND {tables:c.table}
"""
# A materialized view is fed by each insert into the table that it reads. A function belongs to no database.
_SOURCES = """
SELECT '', database, name, '', 0, database, '', 'view', create_table_query
FROM system.tables WHERE engine LIKE '%View' AND {schemas:database} AND {tables:name}
UNION ALL SELECT '', database, name, arrayJoin(dependencies_table), 0, '',
       'it is a materialized view that each insert feeds, which is not followed', 'trigger', ''
FROM system.tables WHERE {schemas:database} AND {tables:name}
UNION ALL SELECT '', database, table, name, 0, '', '', 'computed', default_expression
FROM system.columns WHERE default_kind IN ('MATERIALIZED', 'ALIAS') AND {schemas:database} AND {tables:table}
UNION ALL SELECT '', currentDatabase(), name, '', 0, '', '', 'routine', create_query
FROM system.functions WHERE create_query <> '' AND {schemas:currentDatabase()} AND {routines:name}
"""


def _start(client: Client) -> Start:
    schema = client.given("database") or client.stored("schema") or "default"
    return Start(client.server("clickhouse", 8123), schemas=[schema])


CLICKHOUSE = Platform(
    "clickhouse",
    start=_start,
    catalog=CatalogQuery(_COLUMNS, Quoting("``", backslash_escapes=True), _SOURCES),
    schemas=first_column("SELECT name FROM system.databases"),
    system_schemas="information_schema|system",
    has_databases=False,
    timeouts=("connect_timeout", "send_receive_timeout"),
)
