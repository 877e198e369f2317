"""The task that this process runs: its context, its deferrals, and its XComs."""

import contextvars
import re
from contextlib import suppress
from importlib import import_module
from typing import Any

NO_DATA = "_ol_ext_touches_no_data"
_SUSPENSIONS = frozenset({"TaskDeferred", "TaskAwaitingInput"})
_TASK_INSTANCES = frozenset({"TaskInstance", "RuntimeTaskInstance"})


def running_task_instance() -> Any:
    """Its ``task`` is the operator that Airflow is executing, unmapped and rendered. None outside a task."""
    get_current_context = _by_version("airflow.sdk", "airflow.operators.python").get_current_context
    try:
        context = get_current_context()
    except Exception:
        return None
    return context.get("ti")


def execute_in_context(operator: Any, context: dict[str, Any]) -> None:
    """Call ``execute`` as a task runner does: ``get_current_context`` works, and Airflow's safeguard is content."""
    contexts = _by_version("airflow.sdk.execution_time.context", "airflow.models.taskinstance")
    with contexts.set_current_context(context):
        if is_airflow_3():
            variables = contextvars.copy_context()
            variables.run(import_module("airflow.sdk.bases.operator").ExecutorSafeguard.tracker.set, operator)
            variables.run(operator.execute, context=context)
        else:
            sentinel = import_module("airflow.models.base")._sentinel
            own = import_module("airflow.utils.context").Context(context)  # Some operators take no dict.
            operator.execute(context=own, **{f"{type(operator).__name__}__sentinel": sentinel})


def is_marked(operator: Any, mark: str) -> bool:
    """A mapped task's instances are made anew, and only the DAG's own task has what was set on it."""
    with suppress(Exception):  # It may have no DAG.
        return mark in vars(operator) or mark in vars(operator.dag.get_task(operator.task_id))
    return False


def is_operator_class(candidate: type) -> bool:
    return _is_a(candidate, frozenset({"BaseOperator"}))


def is_suspension(error: BaseException) -> bool:
    """Whether the task will go on in another process, from ``resume_execution``."""
    return _is_a(type(error), _SUSPENSIONS)


def task_execution() -> tuple[Any, str]:
    """The module and the name of the function that calls ``execute``. Airflow saves the task's state after it."""
    return _by_version("airflow.sdk.execution_time.task_runner", "airflow.models.taskinstance"), "_execute_task"


def gets_no_event(error: BaseException) -> bool:
    """Whether no listener hears that the task has stopped with it. Airflow 2 tells none of a skip."""
    skips = () if is_airflow_3() else ("AirflowSkipException",)
    return _is_a(type(error), _SUSPENSIONS.union(["AirflowRescheduleException"], skips))


def is_task_instance(candidate: object) -> bool:
    """A unit test calls ``execute`` with a mock in its place, or with none."""
    return _is_a(type(candidate), _TASK_INSTANCES)


def push_xcom(task_instance: Any, key: str, text: str) -> None:
    task_instance.xcom_push(key=key, value=text)


def pull_xcom(task_instance: Any, key: str) -> Any:
    """This very instance's value. ``xcom_pull`` differs between versions in what it does with a map index."""
    return _xcom().get_one(**_xcom_address(task_instance, key))


def delete_xcom(task_instance: Any, key: str) -> None:
    xcom, address = _xcom(), _xcom_address(task_instance, key)
    if is_airflow_3():
        xcom.delete(**address)
        return
    rows = import_module("airflow.models.xcom").BaseXCom
    with import_module("airflow.settings").Session.session_factory() as session:  # Not the task's own session.
        for row in session.query(rows).filter_by(**address):
            xcom.purge(row, session)
            session.delete(row)
        session.commit()


def _xcom() -> Any:
    return _by_version("airflow.sdk.execution_time.xcom", "airflow.models.xcom").XCom


def _xcom_address(task_instance: Any, key: str) -> dict[str, Any]:
    return {"key": key} | {name: getattr(task_instance, name) for name in ("dag_id", "task_id", "run_id", "map_index")}


def _is_a(candidate: type, names: frozenset[str]) -> bool:
    return any(ancestor.__name__ in names for ancestor in candidate.__mro__)


def _by_version(on_airflow_3: str, on_airflow_2: str) -> Any:
    return import_module(on_airflow_3 if is_airflow_3() else on_airflow_2)


def is_airflow_3() -> bool:
    return not import_module("airflow").__version__.startswith("2.")


def has_plugin_tabs() -> bool:
    """3.1.0 has them too, but no login cookie, without which a frame's requests are nobody's."""
    return tuple(map(int, re.findall(r"\d+", import_module("airflow").__version__)[:3])) >= (3, 1, 1)
