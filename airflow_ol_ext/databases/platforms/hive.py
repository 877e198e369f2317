"""Hive and Spark SQL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from airflow_ol_ext.compat.connections import spark_master
from airflow_ol_ext.databases.platform import Answer, Client, Platform, Start
from airflow_ol_ext.databases.queries import fetch
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, TablePath

_PLAIN_NAME = re.compile(r"\w+", re.ASCII)
_NO_SUCH_TABLE = re.compile("not found|does not exist|cannot be found|NOT_FOUND")


def _start(client: Client) -> Start:
    return Start(client.server("hive", 10000), schemas=[client.stored("schema") or "default"])


def _start_spark(client: Client) -> Start:
    """Tables belong to a cluster's metastore, which Airflow knows only by the cluster's master."""
    master = spark_master(client.hook) or "yarn"
    place = master.rpartition("://")[2].rpartition("@")[2].partition("[")[0]
    return Start(f"spark://{place}", schemas=["default"])


def _describe_tables(client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
    """One statement a table, as most Hive servers have no information schema. Hive allows plain names only."""
    paths = [path for path in wanted if not path.database and all(map(_PLAIN_NAME.fullmatch, path[1:]))]
    cursor = client.cursor()
    return Answer([table for path in paths if (table := _describe(cursor, path))])


def _describe(cursor: Any, path: TablePath) -> CatalogTable | None:
    try:
        rows = fetch(cursor, f"DESCRIBE `{path.schema}`.`{path.table}`")
    except Exception as error:
        if _NO_SUCH_TABLE.search(str(error)):
            return None
        raise
    cells = ([(cell or "").strip() for cell in row[:3]] for row in rows)
    # After a blank row or a heading, the partition columns are listed again.
    listed = takewhile(lambda row: row[0] and not row[0].startswith("#"), cells)
    return CatalogTable(path, tuple(Column(name, kind, comment or None) for name, kind, comment in listed))


HIVE = Platform(
    "hive",
    start=_start,
    catalog=_describe_tables,
    has_databases=False,
    spell_setting=str.lower,
    files_on="hdfs:",
)
# Asking a command-line client would mean starting a JVM.
HIVE_CLI = HIVE._replace(catalog=None)
SPARK = HIVE_CLI._replace(dialect="spark", start=_start_spark)
