"""What each kind of hook leaves in the record: which database it reached, and what its text really was."""

from __future__ import annotations

import os
import re
from typing import Any

from airflow_ol_ext.compat.hook_lineage import HookStatement
from airflow_ol_ext.datasets.databases import Database, open_database, services
from airflow_ol_ext.datasets.locations import is_url
from airflow_ol_ext.secrets import scrub_sql
from airflow_ol_ext.tasks.problems import DescriptionError

# They take the schema with each call, and do not record it.
_WITHOUT_SCHEMA = frozenset({"AthenaHook", "HiveCliHook"})
_ORACLE_ROW = "INSERT /*+ APPEND */ INTO "
_COPY_STREAM = re.compile(r"(?is)(\A\s*COPY\b.*\b(?:FROM|TO)\s+)STD(?:IN|OUT)\b")
_MYSQL_LOCAL_FILE = re.compile(r"(?i)(\ALOAD DATA LOCAL INFILE )%s")
_MYSQL_SERVER_FILE = re.compile(r"(?i)(\ASELECT \* INTO OUTFILE )%s")


def database_of(run: HookStatement) -> Database:
    hook, kinds = run.hook, _kinds(run.hook)
    if "BigQueryHook" in kinds:
        return services.bigquery_database(hook, run.database, run.schema)
    if "AthenaHook" in kinds:
        return services.athena_database(hook)
    if "DatabricksHook" in kinds:
        return services.databricks_database(hook, run.database, run.schema)
    if "RedshiftDataHook" in kinds:
        cluster = {key: (run.details or {}).get(key) for key in ("cluster_identifier", "workgroup_name")}
        return services.redshift_data_database(hook, run.database, **cluster)
    if "SpannerHook" in kinds:
        raise DescriptionError("SpannerHook does not record which database its SQL ran in")
    return open_database(hook, database=run.database, schema=run.schema)


def destination_of(run: HookStatement) -> str:
    """Equal for statements that went to the same place, so that a loop's many hooks cost one look at a connection."""
    state = {name: _setting(value) for name, value in vars(run.hook).items() if name != "descriptions"}
    details = {key: value for key, value in (run.details or {}).items() if key != "session_id"}
    return repr((type(run.hook), state, run.database, run.schema, details))


def knows_schema(run: HookStatement) -> bool:
    return _WITHOUT_SCHEMA.isdisjoint(_kinds(run.hook))


def shown_text(run: HookStatement) -> str:
    """Oracle's ``insert_rows`` writes the last row's values into the text, where other hooks bind them."""
    if run.sql.startswith(_ORACLE_ROW) and " VALUES (" in run.sql and "OracleHook" in _kinds(run.hook):
        return scrub_sql(run.sql, mask_literals=True, dialect="oracle")
    return run.sql


def read_text(run: HookStatement) -> str:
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


def _setting(value: Any) -> object:
    if hasattr(value, "extra_dejson"):
        return [getattr(value, field, None) for field in ("conn_id", "host", "port", "schema", "login", "extra")]
    return value if isinstance(value, str | int | dict | None) else type(value)
