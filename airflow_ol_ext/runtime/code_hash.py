"""A short hash of a task's code before rendering, by which a later run is told from an edit.

Two runs of the same code must agree, so whatever can differ between them is left out. A missed edit costs less.
"""

import dis
import hashlib
import inspect
import json
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from airflow_ol_ext.compat.connections import conn_ids_of

_ARGUMENTS = frozenset({"params", "parameters", "op_args", "op_kwargs", "env", "templates_dict"})
_ARGUMENTS |= {"query_params", "queryParameters", "rows"}
_LIKE_SQL = re.compile(r"(?i)\b(?:select|insert|update|delete|merge|alter|drop|truncate|call|from|join|where|table)\s")
# A DAG file may put the time of its import into a text.
_DATE = re.compile(r"(?:19|20)\d\d[-_/]?\d\d[-_/]?\d\d(?:[T _]?\d\d(?::?\d\d){1,2}(?:\.\d+)?)?|\d{10,}(?:\.\d+)?")
_MOST_FUNCTIONS = 100


def code_hash(
    operator: Any, scrub: Callable[[dict[str, Any]], Any], secrets: Collection[str], steady: Callable[[str], str] = str
) -> str | None:
    """``operator`` is the rendered copy that runs. ``scrub`` must do the same in every process.

    ``steady`` takes out whatever else differs between two processes.
    """
    with suppress(Exception):
        task = operator.dag.get_task(operator.task_id)
        names, texts = _python_code(task, type(operator))
        fields = scrub({"fields of the task": _fields(task, operator), "sql": texts})
        # Which of them Airflow knows varies from event to event, so masking one would change the hash.
        if any(secret in text for text in _texts_in(fields) for secret in secrets):
            return None
        text = _DATE.sub("", steady(json.dumps(fields, sort_keys=True)))
        parts = [type(operator).__name__, _connections(task), names, text]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
    return None


def _given(task: Any, name: str) -> object:
    """Of a mapped task, only what all its instances share."""
    return task.partial_kwargs.get(name) if _is_mapped(task) else vars(task).get(name)


def _is_mapped(task: Any) -> bool:
    return hasattr(task, "partial_kwargs")


def _connections(task: Any) -> list[str]:
    if not _is_mapped(task):
        return sorted(conn_ids_of(task))
    return sorted(each for name, each in task.partial_kwargs.items() if name.endswith("conn_id") and type(each) is str)


def _fields(task: Any, operator: Any) -> object:
    def with_files_read(text: str) -> str:
        """Airflow has read them already, unless the task is mapped."""
        if not (_is_mapped(task) and text.endswith(tuple(operator.template_ext))):
            return text
        environment = task.dag.get_template_env()
        return str(environment.loader.get_source(environment, text)[0])

    names = {*operator.template_fields, "sql", getattr(operator, "lineage_sql_attr", "sql")}
    return _plain({name: _given(task, name) for name in names}, with_files_read)


def _plain(value: object, read: Callable[[str], str]) -> object:
    if isinstance(value, str):
        return read(value)
    if isinstance(value, list | tuple):
        return [plain for item in value if (plain := _plain(item, read))]
    if isinstance(value, dict):
        keys = (key for key in value if isinstance(key, str) and key not in _ARGUMENTS)
        return {key: plain for key in keys if (plain := _plain(value[key], read))}
    return None


def _texts_in(plain: Any) -> Iterator[str]:
    if isinstance(plain, str):
        yield plain
    else:
        for item in plain.values() if isinstance(plain, dict) else plain:
            yield from _texts_in(item)


def _python_code(task: Any, operator_class: type) -> tuple[list[str], list[str]]:
    """The names and the SQL of the team's function or ``execute``, and of what those refer to."""
    own_classes = [each for each in operator_class.__mro__ if not _is_airflows(each.__module__)]
    members = {name: member for owner in reversed(own_classes) for name, member in vars(owner).items()}
    roots = (_given(task, "python_callable") or getattr(task, "python_callable", None), members.get("execute"))
    functions = [each for each in map(function_behind, roots) if each and not _is_airflows(each.__module__)]
    packages = {function.__module__.partition(".")[0] for function in functions}
    names: list[str] = []
    texts: list[str] = []
    for function in functions:  # It grows.
        codes = list(codes_in(function.__code__))
        used = [name for code in codes for name in code.co_names]
        names += used
        for value in (*_constants(function, codes), *referred_to(function, codes, members, packages)):
            if isinstance(value, str) and _LIKE_SQL.search(value) and value != function.__doc__:
                texts.append(value)
            elif (found := function_behind(value)) and found not in functions and len(functions) < _MOST_FUNCTIONS:
                functions += [found] if is_teams(found.__module__, found.__code__.co_filename, packages) else []
    return names, texts


def function_behind(value: Any) -> FunctionType | None:
    """Behind ``partial``, a method or a decorator. Any other object may do anything when asked for an attribute."""
    while isinstance(value, partial | MethodType | staticmethod | classmethod):
        value = value.func if isinstance(value, partial) else value.__func__
    value = inspect.unwrap(value) if isinstance(value, FunctionType) else None
    return value if isinstance(value, FunctionType) else None


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def _constants(function: FunctionType, codes: list[CodeType]) -> Iterator[object]:
    for constant in (*(each for code in codes for each in code.co_consts), function.__defaults__):
        yield from constant if isinstance(constant, tuple) else [constant]


def referred_to(
    function: FunctionType, codes: list[CodeType], members: Mapping[str, object], packages: Collection[str]
) -> Iterator[object]:
    names = list(dict.fromkeys(name for code in codes for name in code.co_names))
    found = {name: function.__globals__.get(name) for name in names}
    if any(isinstance(value, str) and _LIKE_SQL.search(value) for value in found.values()):
        steps = (step for code in codes for step in dis.get_instructions(code))
        found |= dict.fromkeys(step.argval for step in steps if step.opname == "STORE_GLOBAL")  # A run changes these.
    yield from found.values()
    yield from map(members.get, names)
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    for module in found.values():
        if isinstance(module, ModuleType) and is_teams(module.__name__, vars(module).get("__file__"), packages):
            yield from map(vars(module).get, names)


def _is_airflows(module: str) -> bool:
    return module.partition(".")[0] in ("airflow", "airflow_ol_ext", "builtins", "cosmos")


def is_teams(module: str | None, file: str | None, packages: Collection[str]) -> bool:
    if not (module and file) or _is_airflows(module):
        return False
    package = module.partition(".")[0]
    return package in packages or not (package in sys.stdlib_module_names or re.search(r"(site|dist)-packages", file))
