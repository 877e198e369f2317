"""The operators of the common.sql provider, their subclasses, and the older operators that teams keep."""

from typing import Any

from airflow_ol_ext.compat.connections import conn_ids_of
from airflow_ol_ext.lineage.steps import DescriptionError, File, Table
from airflow_ol_ext.operators.description import TaskLineage


def runs_its_sql(operator: Any, lineage: TaskLineage) -> None:
    lineage.runs_sql(_hook_of(operator), operator.sql)


def may_run_sql(operator: Any, lineage: TaskLineage) -> None:
    """For operators whose SQL, if they have any, is made while they run."""
    sql = getattr(operator, "sql", None)
    if sql and isinstance(sql, str | list):
        lineage.runs_sql(_hook_of(operator), sql)


def interval_check(operator: Any, lineage: TaskLineage) -> None:
    # Its `sql` holds the unrendered templates until it runs.
    lineage.runs_sql(_hook_of(operator), [operator.sql1, operator.sql2])


def threshold_check(operator: Any, lineage: TaskLineage) -> None:
    queries = [bound for bound in (operator.min_threshold, operator.max_threshold) if not _is_number(bound)]
    lineage.runs_sql(_hook_of(operator), [operator.sql, *queries])


def insert_rows(operator: Any, lineage: TaskLineage) -> None:
    lineage.writes(_filled_table(operator, lineage, operator.table_name_with_schema))


def bulk_load(operator: Any, lineage: TaskLineage) -> None:
    lineage.copies(File(operator.tmp_file), _filled_table(operator, lineage, operator.table), columns="position")


def _filled_table(operator: Any, lineage: TaskLineage, name: str) -> Table:
    """With the SQL that runs before and after it is filled."""
    hook = _hook_of(operator)
    for sql in filter(None, (operator.preoperator, operator.postoperator)):
        lineage.runs_sql(hook, sql)
    return Table(hook, name)


def _hook_of(operator: Any) -> object:
    """A function, so that the SQL is still reported when there is no such connection."""

    def hook() -> object:
        for getter in ("get_db_hook", "_get_hook"):
            if hasattr(operator, getter):
                return getattr(operator, getter)()
        return _older_operators_database(operator)

    return hook


def _older_operators_database(operator: Any) -> object:
    """Before common.sql, each operator had a connection id of its own naming, as ``postgres_conn_id``."""
    from airflow_ol_ext.databases.live import catalog_for

    ids = conn_ids_of(operator)
    if len(ids) != 1:
        raise DescriptionError(f"{operator.task_type} needs one attribute that ends in conn_id, and has {len(ids)}")
    return catalog_for(
        ids.pop(),
        database=getattr(operator, "database", None),
        schema=getattr(operator, "schema", None),
        hook_params=getattr(operator, "hook_params", None),
    )


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True
