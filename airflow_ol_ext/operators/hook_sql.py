"""From what hooks recorded to steps: which database each text reached, and what it really was."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from airflow_ol_ext.compat.connections import conn_id_of, place_of
from airflow_ol_ext.compat.hook_lineage import HookStatement
from airflow_ol_ext.databases import services
from airflow_ol_ext.databases.live import LiveCatalog, catalog_of
from airflow_ol_ext.databases.names import is_url
from airflow_ol_ext.lineage.steps import DescriptionError, RowCount, RunSql, Sent, Step, explain
from airflow_ol_ext.secrets import scrub_sql

# They take the schema with each call, and do not record it.
_WITHOUT_SCHEMA = frozenset({"AthenaHook", "HiveCliHook"})
_ORACLE_ROW = "INSERT /*+ APPEND */ INTO "
_COPY_STREAM = re.compile(r"(?is)(\A\s*COPY\b.*\b(?:FROM|TO)\s+)STD(?:IN|OUT)\b")
_MYSQL_LOCAL_FILE = re.compile(r"(?i)(\ALOAD DATA LOCAL INFILE )%s")
_MYSQL_SERVER_FILE = re.compile(r"(?i)(\ASELECT \* INTO OUTFILE )%s")


def steps_for(ran: Sequence[HookStatement], *, is_all: bool) -> Iterator[Step]:
    """``is_all`` is false if the task ran more than this, so that a sum of row counts would be too low."""
    openers: dict[str, object] = {}
    for run in ran:
        connection, text = openers.setdefault(_destination_of(run), partial(_catalog, run)), _read_text(run)
        knows_schema = _WITHOUT_SCHEMA.isdisjoint(_kinds(run.hook))
        sent = Sent(id(run.hook), run.times_run, run.is_in_order, knows_schema, _shown_text(run), text != run.sql)
        yield RunSql(connection, text, sent)
        if is_all:
            yield RowCount(connection, text, run.row_count, run.times_run)


def _catalog(run: HookStatement) -> LiveCatalog:
    try:
        return _catalog_by_kind(run)
    except Exception as error:
        hook = conn_id_of(run.hook) or type(run.hook).__name__
        raise DescriptionError(f"The SQL run through {hook}: {explain(error)}") from error


def _catalog_by_kind(run: HookStatement) -> LiveCatalog:
    hook, kinds = run.hook, _kinds(run.hook)
    if "BigQueryHook" in kinds:
        return services.bigquery_catalog(hook, None, run.schema, run.database)
    if "AthenaHook" in kinds:
        return services.athena_catalog(hook)
    if "DatabricksHook" in kinds:
        return services.databricks_catalog(hook, run.database, run.schema)
    if "RedshiftDataHook" in kinds:
        cluster = {key: (run.details or {}).get(key) for key in ("cluster_identifier", "workgroup_name")}
        return services.redshift_data_catalog(hook, run.database, **cluster)
    if "SpannerHook" in kinds:
        raise DescriptionError("SpannerHook does not record which database its SQL ran in")
    return catalog_of(hook, database=run.database, schema=run.schema)


def _destination_of(run: HookStatement) -> str:
    """Equal for statements that went to the same place, so that a loop's many hooks cost one look at a connection."""
    details = {key: value for key, value in (run.details or {}).items() if key != "session_id"}
    return repr((type(run.hook), place_of(run.hook), run.database, run.schema, details))


def _shown_text(run: HookStatement) -> str:
    """Oracle's ``insert_rows`` writes the last row's values into the text, where other hooks bind them."""
    if run.sql.startswith(_ORACLE_ROW) and " VALUES (" in run.sql and "OracleHook" in _kinds(run.hook):
        return scrub_sql(run.sql, mask_literals=True, dialect="oracle")
    return run.sql


def _read_text(run: HookStatement) -> str:
    """The text for the engine. A bulk load or dump gets the name of its file, which was recorded beside it."""
    file = run.lone_parameter
    if file and not is_url(file):
        local = f"file://{os.path.abspath(file)}"  # noqa: PTH100 - it must not follow links, as other tasks' names do not
        for pattern, location in ((_COPY_STREAM, local), (_MYSQL_LOCAL_FILE, local), (_MYSQL_SERVER_FILE, file)):
            if found := pattern.match(run.sql):
                escaped = location if pattern is _COPY_STREAM else location.replace("\\", "\\\\")
                return found[1] + "'" + escaped.replace("'", "''") + "'" + run.sql[found.end() :]
    return run.sql


def _kinds(hook: Any) -> set[str]:
    return {ancestor.__name__ for ancestor in type(hook).__mro__}
