"""Saying in a DAG file that a task touches no data."""

import logging
from typing import TypeVar

from airflow_ol_ext.compat.running_task import NO_DATA

T = TypeVar("T")

log = logging.getLogger("airflow_ol_ext")


def touches_no_data(task: T) -> T:
    """Say that a task reads and writes no dataset, so that its programs and pods are no blind spot. Returns it.

    ``task`` is an operator, a mapped one, or the result of calling a ``@task`` function.
    """
    operator = task if hasattr(task, "task_id") else getattr(task, "operator", None)
    if hasattr(operator, "task_id") and hasattr(operator, "__dict__"):
        vars(operator)[NO_DATA] = True
    else:
        log.warning(
            "touches_no_data() ignores a %s: give it a task, as in touches_no_data(ping())", type(task).__name__
        )
    return task
