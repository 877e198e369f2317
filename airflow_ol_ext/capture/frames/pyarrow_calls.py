"""The file and the columns of one call of PyArrow."""

from collections.abc import Collection
from typing import Any

from airflow_ol_ext.capture import journal
from airflow_ol_ext.capture.clients import files
from airflow_ol_ext.capture.clients.calls import Given
from airflow_ol_ext.capture.clients.labels import column_names
from airflow_ol_ext.capture.frames.locations import is_inner_call, located
from airflow_ol_ext.databases.names import LOCAL
from airflow_ol_ext.lineage.steps import Unseen

_SOURCES = ("source", "input_file", "path_or_paths")
_DESTINATIONS = ("where", "dest", "output_file", "base_dir", "root_path", "sink")


def note_read(name: str, result: Any, given: Given) -> None:
    if is_inner_call():
        return
    source = next(given[key] for key in _SOURCES if key in given)
    chosen = given.get("columns") or getattr(given.get("convert_options"), "include_columns", None)
    options = given.get("read_options")
    is_renamed = getattr(options, "column_names", None) or getattr(options, "autogenerate_column_names", False)
    # A reader that is only opened settles its columns later.
    is_known = name.startswith(("read_", "open_")) and not is_renamed and not (chosen and "filters" in given)
    columns = column_names(result.columns if name == "read_feather" else result.schema.names) if is_known else None
    for each in source if isinstance(source, list | tuple) else [source]:
        files.read(_file(each, given), columns, takes_all=not chosen)


def note_write(name: str, _: object, given: Given) -> None:
    if not is_inner_call():
        file = next(given[key] for key in _DESTINATIONS if key in given)
        replaces = not ("dataset" in name or files.is_appended_to(file))  # A folder keeps its earlier files.
        files.written(_file(file, given, is_written=True), _columns_written(given), replaces=replaces)


def _columns_written(given: Given) -> Collection[str] | None:
    schemas: list[Any] = [
        given.get("schema"),
        *(getattr(given.get(key), "schema", None) for key in ("table", "data", "df")),
    ]
    has_header = getattr(given.get("write_options"), "include_header", True)
    return next((column_names(each.names) for each in schemas if hasattr(each, "names") and has_header), None)


def _file(file: Any, given: Given, *, is_written: bool = False) -> object:
    """Arrow's own streams do not say what they were opened on."""
    kind = type(file)
    if not kind.__module__.startswith("pyarrow"):
        return located(file, given, is_written=is_written)
    if kind.__name__ in ("OSFile", "MemoryMappedFile"):
        journal.note(Unseen("it gave PyArrow a local file that cannot be named", "file", namespace=LOCAL))
    elif kind.__name__ == "NativeFile":
        journal.note(Unseen("it gave PyArrow a stream whose file cannot be named", "driver"))
    return None
