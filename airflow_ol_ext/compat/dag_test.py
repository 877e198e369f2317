"""Running DAGs inside one process with ``dag.test()``, on Airflow 2 and 3."""

from __future__ import annotations

from datetime import timedelta
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from airflow import __version__ as airflow_version
from airflow.listeners import hookimpl

__all__ = ["add_listener", "forget_hook_lineage", "hookimpl", "load_dags", "run_once"]


def load_dags(file: str) -> tuple[dict[str, Any], list[str]]:
    """The DAGs of a file by id, and the text of its import errors."""
    bag = _first_module("airflow.dag_processing.dagbag", "airflow.models.dagbag").DagBag(file)
    return dict(bag.dags), list(bag.import_errors.values())


def add_listener(listener: object) -> None:
    _first_module("airflow.sdk.listener", "airflow.listeners.listener").get_listener_manager().add_listener(listener)


def run_once(dag: Any) -> list[Any]:
    """Run the DAG, retrying without the wait, and return its task instances."""
    for task in dag.tasks:
        task.retry_delay = timedelta(0)
        task.retry_exponential_backoff = False
    if airflow_version.startswith("3.0."):
        _activate_assets(dag)
    return list(dag.test().get_task_instances())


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
