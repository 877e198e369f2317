"""The file and the columns of one call of Polars."""

from collections.abc import Collection
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import files
from airflow_ol_ext.capture.clients.calls import Given
from airflow_ol_ext.capture.clients.labels import column_names
from airflow_ol_ext.capture.frames import connections
from airflow_ol_ext.capture.frames.locations import is_inner_call, located

_FILES = ("file", "path", "workbook", "target")
_RENAMING = ("new_columns", "with_column_names", "read_options")
_ADDED = ("row_index_name", "include_file_paths")


def note_read(kind: str, result: Any, given: Given) -> None:
    # A CSV file's columns are named by position after a `schema`.
    is_renamed = any(given.get(name) for name in _RENAMING) or (kind == "csv" and given.get("schema"))
    frames = result.values() if isinstance(result, dict) else [result]
    added = [given.get(name) for name in _ADDED]
    labels = [label for frame in frames for label in frame.columns if label not in added]
    is_known = given.get("has_header", True) and not is_renamed and kind != "lines"
    _note_sources(given, column_names(labels) if is_known else None)


def note_scan(_: object, given: Given) -> None:
    """Which columns it needs is settled when it is collected, and even asking for its schema would read the file."""
    _note_sources(given, None)


def _note_sources(given: Given, columns: Collection[str] | None) -> None:
    if not is_inner_call():
        source = given["source"]
        for each in source if isinstance(source, list | tuple) else [source]:
            file = located(each, given, has_patterns=given.get("glob", True))
            files.read(file, columns, takes_all=given.get("columns") is None)


def note_write(kind: str, _: object, given: Given) -> None:
    file, frame = next((given[name] for name in _FILES if name in given), None), given["self"]
    if file is None or is_inner_call():
        return
    partitions = getattr(file, "_pl_partition_by", None)
    folder = partitions.base_path if partitions else getattr(file, "_base_path", None)
    is_part = folder or given.get("partition_by") or (given.get("pyarrow_options") or {}).get("partition_cols")
    # A lazy sink runs only once it is collected, and a Delta table may be replaced in part.
    replaces = not (is_part or given.get("lazy") or kind == "delta" or files.is_appended_to(file))
    has_names = not hasattr(frame, "collect") and given.get("include_header", True)
    file = folder or (file.filename if type(file).__name__ == "Workbook" else file)
    files.written(
        located(file, given, is_written=True), column_names(frame.columns) if has_names else None, replaces=replaces
    )


def note_database(_: object, given: Given) -> None:
    if given.get("engine") != "adbc":
        connections.note_if_unwatched("Polars", given["connection"])


def note_unseen(name: str, *_: object) -> None:
    if not is_inner_call():
        wrapping.note_unseen(f"it called Polars' {name}, whose tables cannot be named")
