"""The operators of the common.sql provider, their subclasses, and the older operators that teams keep."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from airflow_ol_ext.compat.connections import conn_ids_of
from airflow_ol_ext.lineage.steps import DescriptionError, File, Table
from airflow_ol_ext.operators.description import TaskLineage, add_placed_sql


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
    columns = operator.columns if isinstance(operator.columns, list | tuple) and operator.columns else None
    with _between_its_sql(operator, lineage) as hook:
        lineage.writes(Table(hook, operator.table_name_with_schema, columns=columns))


def bulk_load(operator: Any, lineage: TaskLineage) -> None:
    with _between_its_sql(operator, lineage) as hook:
        lineage.copies(File(operator.tmp_file), Table(hook, operator.table), columns="position")


@contextmanager
def _between_its_sql(operator: Any, lineage: TaskLineage) -> Iterator[object]:
    hook = _hook_of(operator)
    add_placed_sql(lineage, hook, operator.preoperator)
    yield hook
    add_placed_sql(lineage, hook, operator.postoperator)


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
