"""The operators that move data from one system to another."""

from __future__ import annotations

from airflow_ol_ext.operators.transfers import amazon, azure, common, databases, google, snowflake
from airflow_ol_ext.operators.transfers.transfer import OneOf, Transfer

BY_PROVIDER: dict[str, dict[str, Transfer | OneOf]] = {
    "amazon": amazon.TRANSFERS,
    "apache.hive": databases.HIVE,
    "common.io": common.COMMON_IO,
    "common.sql": common.COMMON_SQL,
    "ftp": common.FTP,
    "google": google.TRANSFERS,
    "microsoft.azure": azure.TRANSFERS,
    "mysql": databases.MYSQL,
    "oracle": databases.ORACLE,
    "presto": databases.PRESTO,
    "sftp": common.SFTP,
    "snowflake": snowflake.TRANSFERS,
    "teradata": databases.TERADATA,
    "trino": databases.TRINO,
}
ENTRIES = {name: entry for entries in BY_PROVIDER.values() for name, entry in entries.items()}
