"""pandas' readers and writers. What it sends to a database is seen at the driver."""

from functools import partial
from types import ModuleType

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls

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

_later = partial(calls.later, f"{__name__}_calls")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (1, 5), 3)
    for kind in _READERS:
        calls.after(module, f"read_{kind}", _later("note_read", kind))
    for kind in _WRITERS:
        calls.after(module.DataFrame, f"to_{kind}", _later("note_write", kind), in_place=True)
    calls.after(module.ExcelFile, "parse", _later("note_read", "excel"), in_place=True)
    for name in ("read_sql", "read_sql_query", "read_sql_table"):
        calls.after(module, name, _later("note_database"))
    calls.after(module.DataFrame, "to_sql", _later("note_database"), in_place=True)
