"""Lineage for operators and ``@task`` functions that you own. It needs no configuration.

DAG files import this package, so whatever only a running task needs is imported where it is used.
"""

from typing import TYPE_CHECKING

from airflow_ol_ext._lazy import lazy_exports
from airflow_ol_ext.lineage.steps import File, Query, Table
from airflow_ol_ext.mixins._classes import LineageMixin, SqlLineageMixin, TransferLineageMixin
from airflow_ol_ext.mixins._current import current_lineage
from airflow_ol_ext.mixins._no_data import touches_no_data

if TYPE_CHECKING:
    from airflow_ol_ext.operators.description import TaskLineage
else:
    __getattr__ = lazy_exports("airflow_ol_ext.operators", {"description": "TaskLineage"})

__all__ = [
    "File",
    "LineageMixin",
    "Query",
    "SqlLineageMixin",
    "Table",
    "TaskLineage",
    "TransferLineageMixin",
    "current_lineage",
    "touches_no_data",
]
