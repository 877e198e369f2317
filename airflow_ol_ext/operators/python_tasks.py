"""What a Python task did through hooks. Most run no SQL, and load nothing more of ours than this."""

import inspect
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any

from airflow_ol_ext.compat import hook_lineage, provider
from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.lineage.steps import Problem, RowCount, RunSql, Step
from airflow_ol_ext.operators.description import recorded_steps
from airflow_ol_ext.operators.selection import are_connections_selected

_NOT_TEXT = "A hook was given SQL as an object and not as text, so that statement is missing"
_OWN_CONNECTION = ("to_sql", "get_sqlalchemy_engine", "get_cursor")
_ELSEWHERE = "The function runs in another Python process, so what its hooks read and wrote is not known"
_ADVICE = "Describe it with airflow_ol_ext.mixins.current_lineage()"


def sql_sent(operator: Any) -> list[Step]:
    recorded = recorded_steps(operator)
    ran = _selected_statements(recorded)
    readable = [run for run in ran if run.sql]
    gaps = [_cut_off(), None if recorded else _unrecorded_sql(operator), len(readable) < len(ran) and _NOT_TEXT]
    steps: list[Step] = [Problem(gap) for gap in gaps if gap]
    if not ((steps or readable) and provider.policy_for(operator).reads_hooks):
        return []
    from airflow_ol_ext.operators.hook_sql import steps_for

    return [*steps, *steps_for(readable, is_all=not steps)]


def row_counts(operator: Any, steps: Sequence[Step]) -> list[Step]:
    """Those of the SQL that any operator declares, and then runs through a hook."""
    declares_sql = any(isinstance(step, RunSql) and not step.sent for step in steps)
    counted = {step.sql for step in steps if isinstance(step, RunSql) and step.sent}
    ran = [run for run in hook_lineage.statements_run() if (run.sql,) not in counted] if declares_sql else []
    if not (ran and provider.policy_for(operator).reads_hooks):
        return []
    return [RowCount(run.hook, run.sql, run.row_count, run.times_run) for run in ran]


def runs_in_another_process(operator: Any) -> bool:
    return any(ancestor.__name__ == "_BasePythonVirtualenvOperator" for ancestor in type(operator).__mro__)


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


def _unrecorded_sql(operator: Any) -> str | None:
    """Signs, in the function, of SQL that no hook will have recorded. They add a message, and never a dataset."""
    names = names_used(getattr(operator, "python_callable", None))
    if runs_in_another_process(operator):
        return _ELSEWHERE if any(name.endswith(("Hook", "get_hook")) for name in names) else None
    used = [name for name in _OWN_CONNECTION if name in names]
    if "get_conn" in names and names & {"cursor", "execute"}:
        used.append("get_conn")
    return f"The function uses {used[0]}(), and hooks record no SQL that is sent that way. {_ADVICE}" if used else None


def names_used(function: Any) -> set[str]:
    function = inspect.unwrap(getattr(function, "func", function))
    code = getattr(function, "__code__", None)
    return set(_names_in(code)) if isinstance(code, CodeType) else set()


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
