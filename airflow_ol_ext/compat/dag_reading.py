"""Reading DAGs with no metadata database and no task run, on Airflow 2 and 3."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache, wraps
from importlib import import_module
from inspect import signature
from itertools import product
from typing import Any

from airflow_ol_ext.compat.running_task import is_airflow_3

_MISSING = object()


def dag_files(folder: str) -> list[str]:
    """By Airflow's own rules: ``.airflowignore``, and the words that a DAG file has."""
    return sorted(import_module("airflow.utils.file").list_py_file_paths(folder, safe_mode=True))


def public(name: str) -> Any:
    """``DAG`` or ``BaseOperator``."""
    return getattr(import_module("airflow.sdk" if is_airflow_3() else "airflow.models"), name)


def open_dag() -> Any:
    """The DAG whose ``with`` block or function is running, or None."""
    if is_airflow_3():
        return import_module("airflow.sdk.definitions._internal.contextmanager").DagContext.get_current()
    return import_module("airflow.models.dag").DagContext.get_current_dag()


def on_new_task(note: Callable[[Any, Any], None]) -> None:
    """``note`` is given the DAG and the task, while the code that makes the task is still on the stack."""
    add_task = public("DAG").add_task

    @wraps(add_task)
    def noting(dag: Any, task: Any) -> Any:
        note(dag, task)
        return add_task(dag, task)

    public("DAG").add_task = noting


def serve_variables(missing: Callable[[str], object]) -> None:
    """Only the environment is asked. One that it lacks, and that has no default, is what ``missing`` gives."""

    def get(key: str, default_var: object = _MISSING, deserialize_json: bool = False, **more: object) -> object:
        text, default = os.environ.get(f"AIRFLOW_VAR_{key}".upper()), more.get("default", default_var)
        if text is None:
            return missing(key) if default is _MISSING else default
        value = json.loads(text) if deserialize_json else text
        _mask_secret()(value, key)
        return value

    for variable in _classes("Variable", "airflow.models.variable", "airflow.sdk.definitions.variable"):
        variable.get = staticmethod(get)
        variable.setdefault = staticmethod(get)
        variable.set = variable.update = variable.delete = staticmethod(lambda *_, **__: None)


def variable(key: str, **options: object) -> Any:
    return import_module("airflow.models.variable").Variable.get(key, **options)


def serve_connections(find: Callable[[str, str | None], object]) -> None:
    """``find`` is given the id, and the type of connection that the hook which asks is for."""
    for hook in _classes("BaseHook", "airflow.sdk.bases.hook", "airflow.hooks.base"):
        hook.get_connection = classmethod(lambda cls, conn_id: find(conn_id, getattr(cls, "conn_type", None)))
    for each in _classes("Connection", "airflow.models.connection", "airflow.sdk.definitions.connection"):
        each.get = each.get_connection_from_secrets = staticmethod(lambda conn_id, **_: find(conn_id, None))


def new_connection(conn_id: str, text: str) -> Any:
    """From a URI or JSON. Airflow's masker learns its secrets, as when a task fetches it."""
    connection = _connection_class()
    made = connection.from_json(text, conn_id) if text.startswith("{") else connection(conn_id=conn_id, uri=text)
    _mask_secret()(made.password)
    _mask_secret()(made.extra_dejson)
    return made


def serve_google_project(module: Any, missing: str) -> None:
    """``module`` has ``GoogleBaseHook``, which otherwise logs in to learn its project."""

    def credentials_and_project(hook: Any) -> tuple[None, str]:
        key = hook._get_field("keyfile_dict") or {}
        with suppress(ValueError):
            key = json.loads(key) if isinstance(key, str) else key
        own = key.get("project_id") if isinstance(key, dict) else None
        return None, hook._get_field("project") or own or os.environ.get("GOOGLE_CLOUD_PROJECT") or missing

    module.GoogleBaseHook.get_credentials_and_project_id = credentials_and_project


@cache
def macros() -> Any:
    """With those of plugins."""
    for module in ("airflow.sdk.plugins_manager", "airflow.plugins_manager"):
        with suppress(Exception):
            import_module(module).integrate_macros_plugins()
            break
    return import_module("airflow.sdk.execution_time.macros" if is_airflow_3() else "airflow.macros")


def interval_from(dag: Any, start: Any) -> Any:
    """The end of the data interval that starts then. None if the DAG's timetable does not say."""
    timetable = dag.timetable
    if "DataInterval" not in type(timetable).__name__:
        return start if type(timetable).__module__.startswith("airflow.") else None
    with suppress(Exception):
        if not hasattr(timetable, "_get_next"):
            timetable = import_module("airflow.serialization.encoders").coerce_to_core_timetable(timetable)
        return timetable._get_next(start)
    return None


def is_xcom(value: Any) -> bool:
    return _is_xcom_class(value.__class__)


@lru_cache(maxsize=256)
def _is_xcom_class(kind: type) -> bool:
    return any(each.__name__ == "XComArg" for each in kind.__mro__)


def group_argument(value: Any) -> tuple[int, str] | None:
    """For the argument of a mapped task group, its key in what `expansions` gives."""
    return (id(value._input), value._key) if type(value).__name__ == "MappedArgument" else None


def expansions(task: Any, unknown: object) -> Iterator[tuple[Any, dict[tuple[int, str], object]]]:
    """Each instance of a task, with the arguments of the mapped groups around it. A list from an XCom has one item."""
    inputs = [group._expand_input for group in task.iter_mapped_task_groups()]
    for rows in product(*(_rows(each.value, unknown) for each in inputs)):
        given = {(id(each), key): row[key] for each, row in zip(inputs, rows, strict=True) for key in row}
        if not hasattr(task, "partial_kwargs"):
            yield task.prepare_for_execution(), given
            continue
        is_decorated = hasattr(task, "op_kwargs_expand_input")
        for row in _rows(task._get_specified_expand_input().value, unknown):
            operator = task.unmap({"op_kwargs": row} if is_decorated else row)
            vars(operator).setdefault("_dag", task.dag)
            yield operator, given


def is_mapped_over_unknown_keys(task: Any) -> bool:
    """With ``expand_kwargs`` over an XCom, any of its arguments may be replaced."""
    value = task._get_specified_expand_input().value if hasattr(task, "partial_kwargs") else {}
    return not isinstance(value, Mapping) and (is_xcom(value) or isinstance(value, str) or any(map(is_xcom, value)))


def _rows(value: Any, unknown: object) -> list[dict[str, object]]:
    if not isinstance(value, Mapping):
        rows = value if isinstance(value, list | tuple) else [{}]
        return [dict(row) if isinstance(row, Mapping) else {} for row in rows]
    columns = (
        list(each.items())
        if isinstance(each, Mapping)
        else each
        if isinstance(each, list | tuple | range)
        else [unknown]
        for each in value.values()
    )
    return [dict(zip(value, row, strict=True)) for row in product(*columns)]


@cache
def _connection_class() -> Any:
    """The SDK's, in those releases in which it takes a URI."""
    kinds = _classes("Connection", "airflow.sdk.definitions.connection", "airflow.models.connection")
    return next(each for each in kinds if "uri" in signature(each.__init__).parameters)


@cache
def _mask_secret() -> Any:
    newest_first = ("airflow.sdk.log", "airflow.sdk.execution_time.secrets_masker", "airflow.utils.log.secrets_masker")
    return next(_classes("mask_secret", *newest_first))


def _classes(name: str, *modules: str) -> Iterator[Any]:
    for module in modules:
        with suppress(ImportError, KeyError):
            yield vars(import_module(module))[name]


def has_connection(conn_id: str) -> bool:
    return f"AIRFLOW_CONN_{conn_id}".upper() in os.environ
