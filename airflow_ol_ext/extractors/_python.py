"""Lineage for tasks whose SQL is known only once they have run: Python callables, and dbt through Cosmos."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.compat import cosmos, hook_lineage, provider
from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.compat.moments import Lineage, Moment, TaskEvent
from airflow_ol_ext.extractors._built_in import BuiltInExtractor, nearest
from airflow_ol_ext.extractors._callables import unrecorded_sql
from airflow_ol_ext.tasks.description import add_steps
from airflow_ol_ext.tasks.recording import recorded_steps
from airflow_ol_ext.tasks.selection import are_connections_selected
from airflow_ol_ext.tasks.steps import Delegated, Gap, RunSql, Step

if TYPE_CHECKING:
    from airflow_ol_ext.tasks.description import TaskLineage

COSMOS_OPERATOR = "DbtLocalBaseOperator"
_NOT_TEXT = "A hook was given SQL as an object and not as text, so that statement is missing"


class PythonTaskExtractor(BuiltInExtractor):
    """Typed column lineage for the SQL that a Python task ran through hooks, and for Cosmos's dbt models."""

    # `@task` and its kin are subclasses of the first two. The third is named for where our plugin is not loaded.
    operators = ("PythonOperator", "PythonSensor", "_PythonDecoratedOperator", COSMOS_OPERATOR)

    def describe_outcome(self, lineage: TaskLineage, task_instance: Any) -> None:
        add_steps(lineage, _outcome(self.operator))

    def _lineage_at(self, event: TaskEvent) -> Lineage:
        return (type(self) is PythonTaskExtractor and only_stock(self, event)) or super()._lineage_at(event)


def is_python_task(operator: Any) -> bool:
    return nearest(operator, PythonTaskExtractor.operators) is not None


def only_stock(extractor: BuiltInExtractor, event: TaskEvent) -> Lineage | None:
    """The provider's own lineage, if there is nothing to add to it. Such a task pays for none of our imports."""
    try:
        if event.moment is Moment.SKIPPED or recorded_steps(event.operator):
            return None
        if event.moment is not Moment.START and _outcome(event.operator):
            return None
    except Exception:
        return None  # The same fault comes up, and is reported, when the task is described.
    return extractor._stock(event).lineage()


def _outcome(operator: Any) -> list[Step]:
    if nearest(operator, [COSMOS_OPERATOR]):
        return [Delegated(_follow_dbt_models)] if cosmos.dbt_events(operator) else []
    recorded = recorded_steps(operator)
    ran = _selected_statements(recorded)
    readable = [run for run in ran if run.sql]
    gaps = [_cut_off(), None if recorded else unrecorded_sql(operator), _NOT_TEXT if len(readable) < len(ran) else None]
    steps: list[Step] = [Gap(gap) for gap in gaps if gap]
    if readable:
        steps.append(Delegated(partial(_follow_hook_sql, readable, is_all=not steps)))
    return steps if steps and provider.policy_for(operator).reads_hooks else []


def _selected_statements(recorded: list[Step]) -> list[hook_lineage.HookStatement]:
    """SQL that the task also recorded by hand is left to that recording."""
    given = [step.sql for step in recorded if isinstance(step, RunSql)]
    by_hand = [text for sql in given for text in (sql if isinstance(sql, list | tuple) else [sql])]
    ran = [run for run in hook_lineage.statements_run() if run.sql not in by_hand]
    conn_ids = {conn_id_of(run.hook) for run in ran}
    selected = {conn_id for conn_id in conn_ids if are_connections_selected(conn_id or "")}
    return [run for run in ran if conn_id_of(run.hook) in selected]


def _cut_off() -> str | None:
    capacity = hook_lineage.reached_capacity()
    if capacity is None:
        return None
    return (
        f"Airflow stopped recording hooks' SQL after {capacity} statements, so any later ones are missing. "
        "Where Airflow has the setting, raise [lineage] max_extras_per_collector"
    )


def _follow_hook_sql(ran: list[hook_lineage.HookStatement], *context: Any, is_all: bool) -> None:
    with collector_paused():  # In a fork, a collection would touch, and so copy, every page of Airflow.
        from airflow_ol_ext.tasks.hook_sql.following import follow

        follow(ran, *context, is_all=is_all)


def _follow_dbt_models(*context: Any) -> None:
    from airflow_ol_ext.tasks.dbt_models import follow

    follow(*context)
