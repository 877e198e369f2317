"""Snowflake."""

from __future__ import annotations

from airflow_ol_ext.compat.snowflake_accounts import account_name
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting, fetch
from airflow_ol_ext.databases.snapshot import TablePath

_QUOTING = Quoting(backslash_escapes=True)
_COLUMNS = """
SELECT c.table_catalog, c.table_schema, c.table_name, c.column_name, c.ordinal_position, c.data_type,
       t.table_type, '' AS column_kind, c.comment
FROM {database_dot}information_schema.columns c
LEFT JOIN {database_dot}information_schema.tables t
  ON t.table_catalog = c.table_catalog AND t.table_schema = c.table_schema AND t.table_name = c.table_name
WHERE c.table_name IN ({tables})
  AND (c.table_schema IN ({schemas}) OR c.table_schema = CURRENT_SCHEMA())
"""
_SEARCH_PATH = """
SELECT CURRENT_DATABASE(), CURRENT_SCHEMA(), '', '', 1, '', '', '', ''
UNION ALL SELECT CURRENT_DATABASE(), 'PUBLIC', '', '', 2, '', '', '', ''
"""


def _start(client: Client) -> Start:
    def setting(name: str) -> str:
        return str(client.given(name) or client.extra.get(name) or client.extra.get(f"extra__snowflake__{name}") or "")

    host = setting("host") or ".".join(filter(None, [setting("account"), setting("region")]))
    schemas = [client.given("schema") or client.stored("schema"), "PUBLIC"]
    return Start(f"snowflake://{account_name(host)}", setting("database"), schemas)


def _identifier(setting: str) -> str:
    return setting[1:-1] if setting.startswith('"') else setting.upper()


def _stage_url(client: Client, stage: TablePath) -> str | None:
    """None for an internal stage. Unlike the information schema, ``SHOW`` needs no running warehouse."""
    schema = ".".join(map(_QUOTING.name, filter(None, stage[:2])))
    cursor = client.cursor()
    rows = fetch(cursor, f"SHOW STAGES IN SCHEMA {schema}")
    fields = [field[0].lower() for field in cursor.description]
    urls = {row[fields.index("name")]: row[fields.index("url")] for row in rows}
    return urls.get(stage.table) or None


SNOWFLAKE = Platform(
    "snowflake",
    start=_start,
    # The provider's way fetches OAuth tokens, and imports a SQLAlchemy dialect that is slow and often out of step.
    asks_provider=False,
    catalog=CatalogQuery(_COLUMNS, _SEARCH_PATH, _QUOTING),
    spell_setting=_identifier,
    spelling="capitals",
    home_schema="PUBLIC",
    files_on="",
    stage_url=_stage_url,
)
