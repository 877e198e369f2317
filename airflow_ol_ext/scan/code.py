"""Reads a task's Python."""

from typing import Any

from airflow_ol_ext.lineage.steps import Step, Unseen
from airflow_ol_ext.operators import registry


def read_task(instance: Any, notes: Any, render: Any) -> tuple[list[Step], bool]:
    operator = instance.operator
    is_code = registry.nearest(operator, [*registry.PYTHON, "BashOperator"])
    return [Unseen("its code was not read", "code")] if is_code else [], True
