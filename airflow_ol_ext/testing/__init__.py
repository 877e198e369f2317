"""Helpers for testing the lineage of your own operators and DAGs."""

from typing import TYPE_CHECKING

from airflow_ol_ext._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_ol_ext.testing._changes import assert_nothing_breaks
    from airflow_ol_ext.testing._dags import DagResult
    from airflow_ol_ext.testing._fixtures import run_dag
    from airflow_ol_ext.testing._operators import lineage_of
    from airflow_ol_ext.testing._reported import LineageError, ReportedLineage
    from airflow_ol_ext.testing._snapshots import assert_snapshot
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "_changes": "assert_nothing_breaks",
            "_dags": "DagResult",
            "_fixtures": "run_dag",
            "_operators": "lineage_of",
            "_reported": "LineageError ReportedLineage",
            "_snapshots": "assert_snapshot",
        },
    )

__all__ = [
    "DagResult",
    "LineageError",
    "ReportedLineage",
    "assert_nothing_breaks",
    "assert_snapshot",
    "lineage_of",
    "run_dag",
]
