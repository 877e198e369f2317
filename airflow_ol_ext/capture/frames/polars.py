"""Polars' readers and writers. It reaches stores by itself, through no client that is watched."""

from functools import partial
from types import ModuleType

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls

_FORMATS = ("csv", "parquet", "ipc", "ipc_stream", "json", "ndjson", "avro", "excel", "ods", "delta", "lines")
_NOT_FOLLOWED = ("scan_iceberg", "scan_pyarrow_dataset", "scan_lance", "scan_database")

_later = partial(calls.later, f"{__name__}_calls")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (1,), 2)
    for kind in _FORMATS:
        calls.after(module, f"read_{kind}", _later("note_read", kind))
        calls.after(module, f"scan_{kind}", _later("note_scan"))
        calls.after(module.DataFrame, f"write_{kind}", _later("note_write", kind), in_place=True)
        calls.after(module.LazyFrame, f"sink_{kind}", _later("note_write", kind), in_place=True)
    calls.after(module, "read_csv_batched", _later("note_scan"))
    calls.after(module, "read_database", _later("note_database"))
    calls.after(module.DataFrame, "write_database", _later("note_database"), in_place=True)
    others = [(module, name) for name in _NOT_FOLLOWED]
    for owner, name in (*others, (module.DataFrame, "write_iceberg"), (module.LazyFrame, "sink_iceberg")):
        calls.after(owner, name, _later("note_unseen", name), in_place=True)
