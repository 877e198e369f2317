"""Whether a task's owner has said what it reads and writes, so that its programs and pods are no blind spot."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from airflow_ol_ext.compat.provider_lineage import ProviderLineage
from airflow_ol_ext.compat.task_events import EventType, TaskEvent
from airflow_ol_ext.lineage.steps import Access, Copy, NoData, RunSql, Step, Unseen
from airflow_ol_ext.operators import registry
from airflow_ol_ext.operators.description import TaskLineage, steps_of


def without_answered(operator: Any, described: Sequence[Step], captured: Sequence[Step]) -> list[Step]:
    """A limit of ours stays, and so does SQL that only a run would show: the owner cannot have known of them."""
    kept = [step for step in captured if not (isinstance(step, Unseen) and step.cause not in ("limit", "value"))]
    return kept if len(kept) == len(captured) or _is_declared(operator, described) else list(captured)


def _is_declared(operator: Any, described: Sequence[Step]) -> bool:
    if any(isinstance(step, NoData) for step in described):
        return True
    with suppress(Exception):
        built_in = TaskLineage()
        registry.describe(operator, built_in)
        if _count_of_accesses(described) > _count_of_accesses(steps_of(built_in)):
            return True
    with suppress(Exception):  # An asset that only triggers DAGs becomes no dataset.
        lineage = ProviderLineage(TaskEvent(operator, EventType.COMPLETE)).inlets_and_outlets()
        return bool(lineage.inputs or lineage.outputs)
    return False


def _count_of_accesses(steps: Sequence[Step]) -> int:
    return sum(isinstance(step, Access | Copy | RunSql) for step in steps)
