"""Azure's clients for blobs and for Data Lake files, with their asynchronous twins."""

import sys
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given, files

_LAKE = "azure.storage.filedatalake"


def wrap(module: ModuleType) -> None:
    package = module.__name__.removesuffix(".aio")
    wrapping.require_version(sys.modules[f"{package}._version"].VERSION, (12,), 12)
    if package == _LAKE:  # It reads through a blob client.
        calls.after(module.DataLakeFileClient, "upload_data", _note_upload)
        calls.after(module.DataLakeFileClient, "flush_data", _note_addition)
        calls.after(module.DataLakeFileClient, "rename_file", _note_renaming)
        return
    notes = {
        _note_read: ("download_blob", "query_blob"),
        _note_upload: ("upload_blob", "commit_block_list"),
        _note_addition: ("append_block", "upload_page"),
        _note_copy: ("start_copy_from_url", "upload_blob_from_url"),
        _note_copied_part: ("append_block_from_url", "upload_pages_from_url"),
        _note_staged_part: ("stage_block_from_url",),
    }
    for note, names in notes.items():
        for name in names:
            calls.after(module.BlobClient, name, note)


def _url(client: Any) -> str:
    """Each endpoint has the name that its operators give. fsspec's is the Data Lake's."""
    if hasattr(client, "file_system_name"):
        return f"abfss://{client.file_system_name}@{client.account_name}/{client.path_name}"
    scheme = "abfss" if calls.is_for_fsspec() or calls.is_within(_LAKE) else "wasbs"
    return f"{scheme}://{client.container_name}@{client.account_name}/{client.blob_name}"


def _source(given: Given) -> object:
    return given.get("source_url") or given["copy_source_url"]


def _note_read(_: object, given: Given) -> None:
    files.read(_url(given["self"]), is_on_behalf=calls.is_for_fsspec())


def _note_upload(_: object, given: Given) -> None:
    """A text is the content here, and not a path. A list of blocks may keep the blob's earlier ones."""
    data, is_on_behalf = given.get("data"), calls.is_for_fsspec()
    is_appended = "append" in str(given.get("blob_type")).lower() and not given.get("overwrite")
    replaces = "data" in given and not (is_appended or is_on_behalf)
    source = data if hasattr(data, "read") else None
    files.copied(source, _url(given["self"]), replaces=replaces, is_on_behalf=is_on_behalf)


def _note_addition(_: object, given: Given) -> None:
    files.written(_url(given["self"]), replaces=False, is_on_behalf=calls.is_for_fsspec())


def _note_copy(_: object, given: Given) -> None:
    if not calls.is_for_fsspec():  # Its own entry has the copy, with both ends named alike.
        files.copied(_source(given), _url(given["self"]))


def _note_copied_part(_: object, given: Given) -> None:
    files.copied(_source(given), _url(given["self"]), replaces=False)


def _note_staged_part(_: object, given: Given) -> None:
    files.read(_source(given))


def _note_renaming(renamed: Any, given: Given) -> None:
    files.copied(_url(given["self"]), _url(renamed))
