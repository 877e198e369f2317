"""From a hook or a connection's id to its ``Database``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from airflow_ol_ext.compat.connections import hook_for
from airflow_ol_ext.compat.hook_copies import connection_of, private_copy
from airflow_ol_ext.datasets.databases.address import Address
from airflow_ol_ext.datasets.databases.database import Database
from airflow_ol_ext.datasets.databases.platform import Client, Platform, Start
from airflow_ol_ext.datasets.databases.platforms import platform_of
from airflow_ol_ext.datasets.databases.platforms.unknown import unknown_platform


def open_database(hook: Any, *, database: str | None = None, schema: str | None = None) -> Database:
    """The database that ``hook`` reaches. This reads the Airflow connection, and does not connect.

    ``database`` and ``schema`` replace the hook's defaults.
    """
    connection = _connection(hook)
    client = Client(private_copy(hook, connection), connection)
    # common.sql's operators hand their `database` to most hooks as `schema`, and what the hook makes of that is so.
    if database == client.given("schema"):
        database = None
    platform = platform_of(client)
    info = _provider_info(client, platform)
    platform = platform or unknown_platform(client, info)
    start = platform.start(client)
    if info is not None:
        namespace = f"{info.scheme}://{info.authority}" if info.authority else info.scheme
        start = start._replace(namespace=namespace, database=info.database or start.database)

    if platform.timeouts:
        client = Client(private_copy(hook, connection, platform.timeouts), connection)
    if database and platform.database_attribute:
        setattr(client.hook, platform.database_attribute, database)
    return database_at(platform, client, start, database=database, schema=schema)


def database_for(
    conn_id: str,
    *,
    database: str | None = None,
    schema: str | None = None,
    hook_params: Mapping[str, Any] | None = None,
) -> Database:
    return open_database(hook_for(conn_id, hook_params), database=database, schema=schema)


def database_at(
    platform: Platform, client: Client, start: Start, *, database: str | None = None, schema: str | None = None
) -> Database:
    if platform.is_file:
        database = None
    if not platform.has_databases:
        database, schema = None, schema or database
    spell = platform.spell_setting
    address = Address(
        start.namespace,
        database=spell(database or start.database or ""),
        schemas=tuple(dict.fromkeys(map(spell, filter(None, [schema] if schema else start.schemas)))),
        home_schema=platform.home_schema,
        schema_optional=platform.schema_optional,
        chosen_schema=bool(schema),
    )
    return Database(platform, client, address)


def _connection(hook: Any) -> Any:
    # DuckDB's hook works with no connection at all, and knows when that is allowed.
    if hasattr(type(hook), "airflow_connection"):
        return private_copy(hook, None).airflow_connection
    return connection_of(hook)


def _provider_info(client: Client, platform: Platform | None) -> Any:
    describe = client.given("get_openlineage_database_info")
    if platform and not platform.asks_provider and getattr(describe, "__module__", "").startswith("airflow.providers."):
        return None
    return describe(client.connection) if describe and client.connection is not None else None
