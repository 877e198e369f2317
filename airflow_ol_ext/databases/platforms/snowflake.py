"""Snowflake. Its information schema needs a running warehouse, and ``SHOW`` does not."""

import json
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from airflow_ol_ext.compat.connections import snowflake_account
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import Quoting, part_by_part
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_TYPE_NAMES = {"FIXED": "NUMBER", "REAL": "FLOAT"}  # As the information schema, and so the provider, has them.


def _start(client: Client) -> Start:
    def setting(name: str) -> str:
        return str(client.given(name) or client.extra.get(name) or client.extra.get(f"extra__snowflake__{name}") or "")

    host = setting("host") or ".".join(filter(None, [setting("account"), setting("region")]))
    schemas = [client.given("schema") or client.stored("schema"), "PUBLIC"]
    return Start(f"snowflake://{snowflake_account(host)}", setting("database"), schemas)


def _ask(client: Client, sql: str, parts: Sequence[str] = ()) -> list[dict[str, Any]]:
    """``parts`` are those of a name that ends the statement. At the time-out, the driver has the server abort it."""
    cursor = client.login().cursor()
    cursor.execute(sql + ".".join(map(Quoting().name, filter(None, parts))), timeout=math.ceil(client.seconds))
    return [dict(zip((field[0] for field in cursor.description), row, strict=True)) for row in cursor.fetchall()]


def _session(client: Client) -> list[str]:
    [row] = _ask(client, 'SELECT CURRENT_DATABASE() AS "db", CURRENT_SCHEMA() AS "nsp"')
    if "DB" in row:  # The account has QUOTED_IDENTIFIERS_IGNORE_CASE.
        client.database = client.database._replace(spelling="capitals")
    return [*row.values(), "PUBLIC"]


def _show_tables(client: Client, wanted: Sequence[TablePath]) -> list[CatalogTable]:
    @cache
    def views_in(*schema: str) -> set[str]:
        return {row["name"] for row in _ask(client, "SHOW TERSE VIEWS IN SCHEMA ", schema)}

    def show(_: Client, path: TablePath) -> list[CatalogTable]:
        rows = _ask(client, "SHOW COLUMNS IN ", path)
        kinds = {row["column_name"]: (json.loads(row["data_type"])["type"], row["comment"] or None) for row in rows}
        columns = tuple(Column(name, _TYPE_NAMES.get(kind, kind), note) for name, (kind, note) in kinds.items())
        return [CatalogTable(path, columns, rows[0]["table_name"] in views_in(*path[:2]))] if rows else []

    return part_by_part(show, client, list(filter(all, wanted)))


def _stage_url(client: Client, stage: TablePath) -> str | None:
    """None for an internal stage."""
    urls = {row["name"]: row["url"] for row in _ask(client, "SHOW STAGES IN SCHEMA ", stage[:2])}
    return urls.get(stage.table) or None


SNOWFLAKE = Platform(
    "snowflake",
    start=_start,
    # The provider's way fetches OAuth tokens, and imports a SQLAlchemy dialect that is slow and often out of step.
    asks_provider=False,
    session=_session,
    catalog=_show_tables,
    spell_setting=lambda name: name[1:-1] if name.startswith('"') else name.upper(),
    home_schema="PUBLIC",
    files_on="",
    stage_url=_stage_url,
)
