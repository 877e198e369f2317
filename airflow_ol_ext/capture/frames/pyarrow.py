"""PyArrow's readers and writers. It opens files and reaches stores by itself."""

import sys
from functools import partial
from types import ModuleType

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls

_READERS = """
    read_table read_feather read_csv open_csv read_json open_json open_file open_stream dataset
    ParquetFile ParquetDataset ORCFile
"""
_WRITERS = (
    "write_table write_feather write_csv write_dataset write_to_dataset new_file new_stream ParquetWriter ORCWriter"
)

_later = partial(calls.later, f"{__name__}_calls")


def wrap(module: ModuleType) -> None:
    wrapping.require_version(sys.modules["pyarrow"].__version__, (14,), 40)
    for names, note in ((_READERS, "note_read"), (_WRITERS, "note_write")):
        for name in vars(module).keys() & names.split():
            owner, method = (getattr(module, name), "__init__") if name[0].isupper() else (module, name)
            calls.after(owner, method, _later(note, name))
