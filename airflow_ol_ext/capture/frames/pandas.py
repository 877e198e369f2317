"""pandas' readers and writers. What it sends to a database is seen at the driver."""

import sys
from collections.abc import Collection
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given, files
from airflow_ol_ext.capture.clients.labels import MOST_COLUMNS, column_names
from airflow_ol_ext.capture.frames import connections
from airflow_ol_ext.capture.frames.locations import is_inner_call, located

_READERS = (
    "csv",
    "table",
    "fwf",
    "json",
    "excel",
    "parquet",
    "feather",
    "orc",
    "xml",
    "pickle",
    "stata",
    "sas",
    "spss",
)
_WRITERS = ("csv", "json", "excel", "parquet", "feather", "orc", "xml", "pickle", "stata")
_FILES = ("filepath_or_buffer", "path_or_buf", "path_or_buffer", "path", "io", "excel_writer")
_WITH_HEADER = ("csv", "table", "fwf", "excel")
_WITH_SCHEMA = ("parquet", "feather", "orc")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (1, 5), 3)
    for kind in _READERS:
        calls.after(module, f"read_{kind}", partial(_note_read, kind))
    for kind in _WRITERS:
        calls.after(module.DataFrame, f"to_{kind}", partial(_note_write, kind), in_place=True)
    calls.after(module.ExcelFile, "parse", partial(_note_read, "excel"), in_place=True)
    for name in ("read_sql", "read_sql_query", "read_sql_table"):
        calls.after(module, name, lambda _, given: connections.note_if_unwatched("pandas", given["con"]))
    calls.after(
        module.DataFrame,
        "to_sql",
        lambda _, given: connections.note_if_unwatched("pandas", given["con"]),
        in_place=True,
    )


def _file(given: Given) -> Any:
    file, pandas = next((given[name] for name in _FILES if name in given), given.get("self")), sys.modules["pandas"]
    if isinstance(file, pandas.ExcelFile):
        return file._io
    if isinstance(file, pandas.ExcelWriter):
        return file._handles.handle
    return None if isinstance(file, pandas.DataFrame | pandas.Series) else file


def _note_read(kind: str, result: Any, given: Given) -> None:
    if is_inner_call():
        return
    file, chosen = _file(given), given.get("usecols", given.get("columns"))
    columns = _columns_read(kind, result, chosen, given)
    for each in file if isinstance(file, list) else [file]:
        files.read(located(each, given), columns, takes_all=chosen is None or callable(chosen))


def _columns_read(kind: str, result: Any, chosen: Any, given: Given) -> Collection[str] | None:
    """None unless the frame's labels are the file's own."""
    pandas, dates = sys.modules["pandas"], given.get("parse_dates")
    joins_dates = isinstance(dates, dict) or (isinstance(dates, list) and any(isinstance(each, list) for each in dates))
    is_renamed = given.get("names") is not None or given.get("header", 0) is None or joins_dates
    if is_renamed or (given.get("filters") is not None and chosen is not None):
        return None
    frames = list(result.values()) if isinstance(result, dict) else [result]
    if not all(isinstance(frame, pandas.DataFrame) for frame in frames):  # It is read in chunks, later.
        return column_names(chosen) if kind != "excel" and isinstance(chosen, list | tuple | set) else None
    is_records = kind == "json" and (given.get("orient") in ("records", "split", "table") or _is_counted(result))
    if not (is_records or kind in (*_WITH_HEADER, *_WITH_SCHEMA)):
        return None
    return column_names([label for frame in frames for label in (*_index_names(frame), *_labels(frame))])


def _note_write(kind: str, _: object, given: Given) -> None:
    if is_inner_call() or (file := _file(given)) is None:
        return
    # A workbook has other sheets, and a folder of partitions keeps its earlier files.
    is_part = given.get("partition_cols") or given.get("append") or files.is_appended_to(file)
    replaces = str(given.get("mode", "w"))[0] in "wx" and not is_part
    files.written(located(file, given), _columns_written(kind, given["self"], given), replaces=replaces)


def _columns_written(kind: str, frame: Any, given: Given) -> Collection[str] | None:
    header, chosen, index = given.get("header", True), given.get("columns"), given.get("index")
    if kind == "json":
        has_index = given.get("orient") == "table" and index is not False
    else:
        has_index = index is not False if kind == "parquet" else kind == "feather" or given.get("index", kind != "orc")
    if (
        kind not in ("json", *_WITH_HEADER, *_WITH_SCHEMA)
        or given.get("orient") == "values"
        or not hasattr(frame, "columns")
    ):
        return None
    # Rows that are added with no header go under the one that the file has, which is taken to be the frame's.
    if header is None or header is False:
        if not str(given.get("mode")).startswith("a"):
            return None
        header = True
    own = list(header) if header is not True else _labels(frame) if chosen is None else list(chosen)
    label = given.get("index_label")
    names = (
        _index_names(frame) if label is None or label is False else [label] if isinstance(label, str) else list(label)
    )
    is_from_data = header is True and any(name is not None for name in frame.columns.names)  # As after a pivot.
    return None if is_from_data else column_names([*(names if has_index else ()), *own])


def _labels(frame: Any) -> list[object]:
    return list(frame.columns[: MOST_COLUMNS + 1])


def _index_names(frame: Any) -> list[object]:
    return [name for name in frame.index.names if name is not None]


def _is_counted(frame: Any) -> bool:
    """The keys of a JSON object may be data. Those of the objects in a list are fields."""
    return isinstance(frame.index, sys.modules["pandas"].RangeIndex)
