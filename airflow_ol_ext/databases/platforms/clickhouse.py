"""ClickHouse."""

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting

_COLUMNS = """
SELECT '' AS db, c.database, c.table, c.name, c.position, c.type, t.engine,
       if(c.default_kind IN ('MATERIALIZED', 'ALIAS', 'EPHEMERAL'), 'HIDDEN', '') AS column_kind, c.comment
FROM system.columns AS c
JOIN system.tables AS t ON t.database = c.database AND t.name = c.table
WHERE c.database IN ({schemas}) AND c.table IN ({tables})
"""


def _start(client: Client) -> Start:
    schema = client.given("database") or client.stored("schema") or "default"
    return Start(client.server("clickhouse", 8123), schemas=[schema])


CLICKHOUSE = Platform(
    "clickhouse",
    start=_start,
    catalog=CatalogQuery(_COLUMNS, Quoting("``", backslash_escapes=True)),
    has_databases=False,
    timeouts=("connect_timeout", "send_receive_timeout"),
)
