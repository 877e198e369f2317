"""Recording from a function that has no operator at hand."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from airflow_ol_ext.compat.running_task import running_task_instance

if TYPE_CHECKING:
    from airflow_ol_ext.operators.description import TaskLineage

log = logging.getLogger("airflow_ol_ext")


def current_lineage() -> TaskLineage:
    """What the running task has recorded, to add to: in a ``@task`` function, or in any code that a task calls."""
    from airflow_ol_ext.operators import description

    try:
        operator = getattr(running_task_instance(), "task", None)
        if operator is None:
            log.warning("current_lineage() was called where no task is running, so what it records is not reported")
            return description.TaskLineage()
        from airflow_ol_ext.extractors._routing import have_recording_reported

        have_recording_reported(operator)
        return description.recording_of(operator)
    except Exception as error:
        log.warning("current_lineage() failed with %s, so what it records is not reported", type(error).__name__)
        return description.TaskLineage()
