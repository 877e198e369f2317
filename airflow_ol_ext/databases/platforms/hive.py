"""Hive and Spark SQL."""

import re
from functools import partial
from itertools import takewhile

from airflow_ol_ext.compat.connections import spark_master
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import part_by_part
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_PLAIN_NAME = re.compile(r"\w+", re.ASCII)


def _start(client: Client) -> Start:
    return Start(client.server("hive", 10000), schemas=[client.stored("schema") or "default"])


def _start_spark(client: Client) -> Start:
    """Tables belong to a cluster's metastore, which Airflow knows only by the cluster's master."""
    master = spark_master(client.hook) or "yarn"
    place = master.rpartition("://")[2].rpartition("@")[2].partition("[")[0]
    return Start(f"spark://{place}", schemas=["default"])


def _describe(client: Client, path: TablePath) -> list[CatalogTable]:
    """One statement a table, as most Hive servers have no information schema. Hive allows plain names only."""
    if path.database or not all(map(_PLAIN_NAME.fullmatch, path[1:])):
        return []
    rows = client.fetch(f"DESCRIBE `{path.schema}`.`{path.table}`")
    cells = ([(cell or "").strip() for cell in row[:3]] for row in rows)
    # After a blank row or a heading, the partition columns are listed again.
    listed = takewhile(lambda row: row[0] and not row[0].startswith("#"), cells)
    return [CatalogTable(path, tuple(Column(name, kind, note or None) for name, kind, note in listed), is_view=None)]


HIVE = Platform(
    "hive",
    start=_start,
    catalog=partial(part_by_part, _describe),
    has_databases=False,
    spell_setting=str.lower,
    files_on="hdfs:",
    time_limit="SET hive.query.timeout.seconds={seconds}",
)
# Asking a command-line client would mean starting a JVM.
HIVE_CLI = HIVE._replace(catalog=None)
SPARK = HIVE_CLI._replace(dialect="spark", start=_start_spark)
