"""Which tasks we work on, for a gradual roll-out, and which datasets are left out."""

from typing import Any

from airflow_ol_ext import settings
from airflow_ol_ext.compat.connections import conn_ids_of
from airflow_ol_ext.settings import Patterns


def is_selected(operator: Any) -> bool:
    """A task that names no connection, as a Python task, is judged by each hook that it turns out to use."""
    dag_id, task_id = str(operator.dag_id), str(operator.task_id)
    connection_ids = conn_ids_of(operator)
    return (
        _passes(settings.include_dags(), settings.exclude_dags(), dag_id)
        and _passes(settings.include_tasks(), settings.exclude_tasks(), task_id, f"{dag_id}.{task_id}")
        and (not connection_ids or are_connections_selected(*connection_ids))
    )


def are_connections_selected(*connection_ids: str) -> bool:
    return _passes(settings.include_connections(), settings.exclude_connections(), *connection_ids)


def is_dropped(patterns: Patterns, namespace: str, name: str) -> bool:
    return patterns.match(name, f"{namespace}/{name.lstrip('/')}")


def _passes(included: Patterns, excluded: Patterns, *texts: str) -> bool:
    return (not included or included.match(*texts)) and not excluded.match(*texts)
