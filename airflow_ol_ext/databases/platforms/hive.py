"""Hive and Spark SQL."""

import re
from functools import partial
from itertools import takewhile

from airflow_ol_ext.compat.connections import spark_master
from airflow_ol_ext.databases.definitions import Found, StoredSql, defined
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogRequests, first_column, part_by_part
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_PLAIN_NAME = re.compile(r"\w+", re.ASCII)
_NO_COLUMN = re.compile(r"$|#|Part \d|Not partitioned")


def _start(client: Client) -> Start:
    return Start(client.server("hive", 10000), schemas=[client.stored("schema") or "default"])


def _start_spark(client: Client) -> Start:
    """Tables belong to a cluster's metastore, which Airflow knows only by the cluster's master."""
    master = spark_master(client.hook) or "yarn"
    place = master.rpartition("://")[2].rpartition("@")[2].partition("[")[0]
    return Start(f"spark://{place}", schemas=["default"])


def _describe(client: Client, path: TablePath) -> Found:
    """One statement a table, as most Hive servers have no information schema. Hive allows plain names only."""
    if path.database or not all(map(_PLAIN_NAME.fullmatch, path.parts)):
        return []
    if not path.table:  # Spark's server lists each table's database first.
        names = [row[len(row) > 1] for row in client.fetch(f"SHOW TABLES IN `{path.schema}`")]
        return part_by_part(_describe, client, [path._replace(table=name) for name in names])
    name = f"`{path.schema}`.`{path.table}`"
    rows = [[(cell or "").strip() for cell in row[:3]] for row in client.fetch(f"DESCRIBE FORMATTED {name}")]
    fields = list(takewhile(lambda row: not row[0].startswith(("# Detailed", "# Metadata")), rows))
    # The partition columns may be listed twice, and Spark's server lists a transform as "Part 0".
    columns = {row[0]: Column(row[0], row[1], row[2] or None) for row in fields if not _NO_COLUMN.match(row[0])}
    kind = next((row[1] for row in rows[len(fields) :] if row[0] in ("Table Type:", "Type")), "")
    view = StoredSql(path, "materialized view" if "MATERIALIZED" in kind else "view", schemas=[path.schema])
    sources = [view.read_by(partial(client.sparing, _show_create, client, name))] if "VIEW" in kind else []
    return defined([CatalogTable(path, tuple(columns.values()))], sources, client.database)


def _show_create(client: Client, name: str) -> str:
    return "\n".join(row[0] or "" for row in client.fetch(f"SHOW CREATE TABLE {name}"))


HIVE = Platform(
    "hive",
    start=_start,
    catalog=CatalogRequests(_describe),
    schemas=first_column("SHOW DATABASES"),
    system_schemas="information_schema|sys",
    has_databases=False,
    spell_setting=str.lower,
    files_on="hdfs:",
    time_limit="SET hive.query.timeout.seconds={seconds}",
)
# Asking a command-line client would mean starting a JVM.
HIVE_CLI = HIVE._replace(catalog=None)
SPARK = HIVE_CLI._replace(dialect="spark", start=_start_spark)
