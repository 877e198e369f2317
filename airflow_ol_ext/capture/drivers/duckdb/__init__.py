"""DuckDB: its connections, its relations, and the module's functions that use the default connection."""

import threading
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import callers, journal, wrapping
from airflow_ol_ext.capture.drivers.duckdb.variables import Variables

_OF_CONNECTIONS = """
    execute executemany sql query from_query table view values table_function read_csv from_csv_auto read_json
    read_parquet from_parquet from_df from_arrow append appender query_appender register unregister cursor duplicate
    begin commit rollback close
"""
_OF_DATA_FRAMES = "df arrow project distinct aggregate alias filter limit order write_csv query_df"
_CONNECTING = ("connect", "default_connection", "set_default_connection")
_SPECIAL = ("__getattr__", "__getitem__", "__len__", "__str__", "__repr__", "__arrow_c_stream__")


class _Noting(threading.local):
    is_busy = False


_noting = _Noting()
_relations_to_wrap: list[ModuleType] = []
"""They have over a hundred methods, so this waits for the first that is made."""


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (1, 1), 2)
    _wrap_all(module, module.DuckDBPyConnection, [*_OF_CONNECTIONS.split(), "__exit__"], "of_connection")
    _wrap_all(module, module, [*_OF_CONNECTIONS.split(), *_OF_DATA_FRAMES.split(), *_CONNECTING], "of_module")
    _relations_to_wrap[:] = [module]
    if callers.team_holds(module.DuckDBPyRelation):
        _wrap_relations(_relations_to_wrap.pop())


def _wrap_relations(module: ModuleType) -> None:
    relation = module.DuckDBPyRelation
    methods = [name for name in vars(relation) if name[0] != "_" and name != "sql_query"]
    _wrap_all(module, relation, [*methods, *_SPECIAL], "of_relation")
    if grouped := getattr(vars(module).get("_relation"), "GroupedRelation", None):
        _wrap_all(module, grouped, ["agg"], "of_relation")


def _wrap_all(module: ModuleType, owner: Any, names: list[str], note: str) -> None:
    for name in names:
        if callable(vars(owner).get(name)):
            wrapping.replace(owner, name, partial(_wrapper, module, note, name))


def _wrapper(module: ModuleType, note: str, name: str, original: Any) -> Any:
    def call(*_arguments: Any, **_options: Any) -> Any:
        """DuckDB can be set to look for tables in all frames, so these names are unlike any table's."""
        _variables = Variables(partial(original, *_arguments, **_options))
        try:
            _result = _variables.call()
        except BaseException as _error:
            if journal.current:
                _note(module, note, name, _arguments, _options, _variables, None, _error)
            raise
        if journal.current:
            _note(module, note, name, _arguments, _options, _variables, _result, None)
        return _result

    return call


@wrapping.never_raising
def _note(module: ModuleType, note: str, name: str, arguments: Any, options: Any, variables: Any, *end: Any) -> None:
    from airflow_ol_ext.capture.drivers.duckdb import calls

    if variables.is_inner or _noting.is_busy or not journal.watched():
        return
    if _relations_to_wrap and isinstance(end[0], module.DuckDBPyRelation):
        _wrap_relations(_relations_to_wrap.pop())
    _noting.is_busy = True  # We ask DuckDB things too.
    try:
        getattr(calls, note)(calls.Call(module, name, arguments, options, variables.found, variables.was_read, *end))
    finally:
        _noting.is_busy = False
