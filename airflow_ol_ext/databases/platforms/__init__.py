"""One entry for each kind of database. A task imports only the one that it uses."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from airflow_ol_ext.databases.platform import Client, Platform

# Going by a class's name means that no provider is imported to ask.
ENTRY_BY_HOOK = {
    "AthenaSQLHook": "athena.ATHENA",
    "BigQueryHook": "bigquery.BIGQUERY",
    "ClickHouseDbApiHook": "clickhouse.CLICKHOUSE",
    "ClickHouseHook": "clickhouse.CLICKHOUSE",
    "DatabricksSqlHook": "databricks.DATABRICKS",
    "DuckDBHook": "duckdb.DUCKDB",
    "HiveCliHook": "hive.HIVE_CLI",
    "HiveServer2Hook": "hive.HIVE",
    "MsSqlHook": "sqlserver.SQL_SERVER",
    "MySqlHook": "mysql.MYSQL",
    "OracleHook": "oracle.ORACLE",
    "PostgresHook": "postgres.POSTGRES",
    "PrestoHook": "trino.PRESTO",
    "RedshiftSQLHook": "redshift.REDSHIFT",
    "SnowflakeHook": "snowflake.SNOWFLAKE",
    "SparkSqlHook": "hive.SPARK",
    "SqliteHook": "sqlite.SQLITE",
    "TeradataHook": "teradata.TERADATA",
    "TrinoHook": "trino.TRINO",
}
DIALECT_BY_ENTRY = {"sqlserver.SQL_SERVER": "tsql", "unknown.UNKNOWN": None}
"""Where its module's name is not close enough to follow transactions and literals by."""


def entry_of(hook: object) -> str | None:
    return next(
        (ENTRY_BY_HOOK[base.__name__] for base in hook.__class__.__mro__ if base.__name__ in ENTRY_BY_HOOK), None
    )


def platform_of(client: Client) -> Platform | None:
    entry = entry_of(client.hook)
    if entry == "postgres.POSTGRES" and client.extra.get("redshift"):
        return load("redshift.REDSHIFT_AS_POSTGRES")
    return load(entry) if entry else None


def load(entry: str) -> Platform:
    module, _, name = entry.partition(".")
    platform: Platform = getattr(import_module(f"{__name__}.{module}"), name)
    return platform
