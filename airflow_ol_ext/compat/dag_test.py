"""Running DAGs inside one process with ``dag.test()``, on Airflow 2 and 3."""

import re
from datetime import datetime, timedelta
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from airflow import __version__ as airflow_version
from airflow.listeners import hookimpl

from airflow_ol_ext.compat.dag_run_events import as_a_scheduler

__all__ = ["add_listener", "forget_hook_lineage", "hookimpl", "load_dags", "run_once", "send_no_email", "silence"]

_ALERTS = ("email", *(f"on_{state}_callback" for state in ("execute", "success", "failure", "retry", "skipped")))
_DAG_ALERTS = ("on_success_callback", "on_failure_callback", "sla_miss_callback", "deadline")
_MESSAGE_OPERATORS = re.compile(
    r"airflow\.(?:operators\.email|providers\.(?:smtp|slack|pagerduty|opsgenie|telegram|discord|dingding)\.operators"
    r"|providers\.amazon\.aws\.operators\.(?:ses|sns))"
)


def load_dags(file: str) -> tuple[dict[str, Any], list[str]]:
    """The DAGs of a file by id, and the text of its import errors."""
    bag = _first_module("airflow.dag_processing.dagbag", "airflow.models.dagbag").DagBag(file)
    return dict(bag.dags), list(bag.import_errors.values())


def add_listener(listener: object) -> None:
    _first_module("airflow.sdk.listener", "airflow.listeners.listener").get_listener_manager().add_listener(listener)


def run_once(dag: Any, logical_date: datetime | None = None, conf: dict[str, Any] | None = None) -> list[Any]:
    """Run the DAG, retrying without the wait and alerting nobody, and return its task instances."""
    for name in _DAG_ALERTS:
        if getattr(dag, name, None):
            setattr(dag, name, None)
    for task in dag.tasks:
        silence(task)
        task.retry_delay = timedelta(0)
        task.retry_exponential_backoff = False
    if airflow_version.startswith("3.0."):
        _activate_assets(dag)
    messages = "|".join(re.escape(task.task_id) for task in dag.tasks if _sends_a_message(task))
    date = {"execution_date" if airflow_version.startswith("2.") else "logical_date": logical_date}
    with as_a_scheduler() as announce:
        dag_run = dag.test(mark_success_pattern=messages or None, run_conf=conf, **(date if logical_date else {}))
        announce(dag_run, dag)
    return list(dag_run.get_task_instances())


def silence(task: Any) -> None:
    """Take away a task's e-mail addresses, callbacks and notifiers."""
    for name in _ALERTS:
        nothing: list[Any] | None = None if name == "email" or airflow_version.startswith("2.") else []
        if hasattr(task, "partial_kwargs"):
            task.partial_kwargs[name] = nothing
        else:
            setattr(task, name, nothing)


def send_no_email(*_: object, **__: object) -> None:
    """An ``[email] email_backend``, for the tasks that call ``send_email`` themselves."""


def _sends_a_message(task: Any) -> bool:
    operator = getattr(task, "operator_class", type(task))
    return any(_MESSAGE_OPERATORS.match(base.__module__) for base in operator.__mro__)


def forget_hook_lineage() -> None:
    """Drop the collector. Airflow keeps one a process, so a task would claim what the hooks of earlier tasks did."""
    module: Any = _first_module("airflow.sdk.lineage", "airflow.lineage.hook")
    if hasattr(module.get_hook_lineage_collector, "cache_clear"):
        module.get_hook_lineage_collector.cache_clear()
    else:
        module._hook_lineage_collector = None


def _activate_assets(dag: Any) -> None:
    """Airflow 3.0 fails a task whose inlets or outlets are not in its database, and its ``test`` does not add them."""
    serialization = import_module("airflow.serialization.serialized_objects")
    stored = serialization.LazyDeserializedDAG(data=serialization.SerializedDAG.to_dict(dag))
    import_module("airflow.models.dag").DAG.bulk_write_to_db(None, None, [stored])


def _first_module(newer: str, older: str) -> ModuleType:
    try:
        return import_module(newer if find_spec(newer) else older)
    except ModuleNotFoundError:  # Airflow 2 has no airflow.sdk to look in.
        return import_module(older)
