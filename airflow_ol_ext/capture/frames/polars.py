"""Polars' readers and writers. It reaches stores by itself, through no client that is watched."""

from collections.abc import Collection
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given, files
from airflow_ol_ext.capture.clients.labels import column_names
from airflow_ol_ext.capture.frames import connections
from airflow_ol_ext.capture.frames.locations import is_inner_call, located

_FORMATS = ("csv", "parquet", "ipc", "ipc_stream", "json", "ndjson", "avro", "excel", "ods", "delta", "lines")
_FILES = ("file", "path", "workbook", "target")
_RENAMING = ("new_columns", "with_column_names", "read_options")
_ADDED = ("row_index_name", "include_file_paths")
_NOT_FOLLOWED = ("scan_iceberg", "scan_pyarrow_dataset", "scan_lance", "scan_database")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (1,), 2)
    for kind in _FORMATS:
        calls.after(module, f"read_{kind}", partial(_note_read, kind))
        calls.after(module, f"scan_{kind}", _note_scan)
        calls.after(module.DataFrame, f"write_{kind}", partial(_note_write, kind), in_place=True)
        calls.after(module.LazyFrame, f"sink_{kind}", partial(_note_write, kind), in_place=True)
    calls.after(module, "read_csv_batched", _note_scan)
    calls.after(module, "read_database", _note_database)
    calls.after(module.DataFrame, "write_database", _note_database, in_place=True)
    others = [(module, name) for name in _NOT_FOLLOWED]
    for owner, name in (*others, (module.DataFrame, "write_iceberg"), (module.LazyFrame, "sink_iceberg")):
        calls.after(owner, name, partial(_note_unseen, name), in_place=True)


def _note_read(kind: str, result: Any, given: Given) -> None:
    # A CSV file's columns are named by position after a `schema`.
    is_renamed = any(given.get(name) for name in _RENAMING) or (kind == "csv" and given.get("schema"))
    frames = result.values() if isinstance(result, dict) else [result]
    added = [given.get(name) for name in _ADDED]
    labels = [label for frame in frames for label in frame.columns if label not in added]
    is_known = given.get("has_header", True) and not is_renamed and kind != "lines"
    _note_sources(given, column_names(labels) if is_known else None)


def _note_scan(_: object, given: Given) -> None:
    """Which columns it needs is settled when it is collected, and even asking for its schema would read the file."""
    _note_sources(given, None)


def _note_sources(given: Given, columns: Collection[str] | None) -> None:
    if not is_inner_call():
        source = given["source"]
        for each in source if isinstance(source, list | tuple) else [source]:
            file = located(each, given, has_patterns=given.get("glob", True))
            files.read(file, columns, takes_all=given.get("columns") is None)


def _note_write(kind: str, _: object, given: Given) -> None:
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
        located(file, given, has_patterns=True), column_names(frame.columns) if has_names else None, replaces=replaces
    )


def _note_database(_: object, given: Given) -> None:
    if given.get("engine") != "adbc":
        connections.note_if_unwatched("Polars", given["connection"])


def _note_unseen(name: str, *_: object) -> None:
    if not is_inner_call():
        calls.unseen(f"it called Polars' {name}, whose tables cannot be named", "driver")
