"""One entry for each kind of database. A task imports only the one that it uses."""

from importlib import import_module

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


def platform_of(client: Client) -> Platform | None:
    ancestry = (base.__name__ for base in client.hook.__class__.__mro__)
    hook = next((name for name in ancestry if name in ENTRY_BY_HOOK), None)
    if hook == "PostgresHook" and client.extra.get("redshift"):
        return load("redshift.REDSHIFT_AS_POSTGRES")
    return load(ENTRY_BY_HOOK[hook]) if hook else None


def load(entry: str) -> Platform:
    module, _, name = entry.partition(".")
    platform: Platform = getattr(import_module(f"{__name__}.{module}"), name)
    return platform
