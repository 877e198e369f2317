"""The file and the columns of one call of pandas."""

import sys
from collections.abc import Collection
from typing import Any

from airflow_ol_ext.capture.clients import files
from airflow_ol_ext.capture.clients.calls import Given
from airflow_ol_ext.capture.clients.labels import MOST_COLUMNS, column_names
from airflow_ol_ext.capture.frames import connections
from airflow_ol_ext.capture.frames.locations import is_inner_call, located

_FILES = ("filepath_or_buffer", "path_or_buf", "path_or_buffer", "path", "io", "excel_writer")
_WITH_HEADER = ("csv", "table", "fwf", "excel")
_WITH_SCHEMA = ("parquet", "feather", "orc")


def _file(given: Given) -> Any:
    file, pandas = next((given[name] for name in _FILES if name in given), given.get("self")), sys.modules["pandas"]
    if isinstance(file, pandas.ExcelFile):
        return file._io
    if isinstance(file, pandas.ExcelWriter):
        return file._handles.handle
    return None if isinstance(file, pandas.DataFrame | pandas.Series) else file


def note_read(kind: str, result: Any, given: Given) -> None:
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


def note_write(kind: str, _: object, given: Given) -> None:
    if is_inner_call() or (file := _file(given)) is None:
        return
    # A workbook has other sheets, and a folder of partitions keeps its earlier files.
    is_part = given.get("partition_cols") or given.get("append") or files.is_appended_to(file)
    replaces = str(given.get("mode", "w"))[0] in "wx" and not is_part
    files.written(
        located(file, given, is_written=True), _columns_written(kind, given["self"], given), replaces=replaces
    )


def _columns_written(kind: str, frame: Any, given: Given) -> Collection[str] | None:
    has_names = kind in (*_WITH_HEADER, *_WITH_SCHEMA) or (kind == "json" and given.get("orient") != "values")
    header, chosen = given.get("header", True), given.get("columns")
    if not (has_names and hasattr(frame, "columns") and isinstance(chosen, Collection | None)):
        return None
    if isinstance(header, Collection):
        return column_names([*_index_written(kind, frame, given), *header])
    # Rows that are added with no header go under the one that the file has, which is taken to be the frame's.
    has_header = header or str(given.get("mode")).startswith("a")
    is_from_data = any(name is not None for name in frame.columns.names)  # As after a pivot.
    labels = [*_index_written(kind, frame, given), *(_labels(frame) if chosen is None else chosen)]
    return column_names(labels) if has_header and not is_from_data else None


def _index_written(kind: str, frame: Any, given: Given) -> list[object]:
    usually = given.get("orient") == "table" if kind == "json" else kind != "orc"
    index, label = given.get("index"), given.get("index_label")
    if not (usually and (index is None or index)):
        return []
    return [label] if isinstance(label, str) else list(label) if isinstance(label, Collection) else _index_names(frame)


def _labels(frame: Any) -> list[object]:
    return list(frame.columns[: MOST_COLUMNS + 1])


def _index_names(frame: Any) -> list[object]:
    return [name for name in frame.index.names if name is not None]


def _is_counted(frame: Any) -> bool:
    """The keys of a JSON object may be data. Those of the objects in a list are fields."""
    return isinstance(frame.index, sys.modules["pandas"].RangeIndex)


def note_database(_: object, given: Given) -> None:
    connections.note_if_unwatched("pandas", given["con"])
