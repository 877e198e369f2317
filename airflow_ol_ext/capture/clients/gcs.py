"""Google Cloud Storage's client."""

import sys
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given, files


def wrap(module: ModuleType) -> None:
    wrapping.require_version(sys.modules["google.cloud.storage"].__version__, (2, 11), 3)
    if module.__name__.endswith("transfer_manager"):
        _wrap_transfers(module)
        return
    blob, bucket = module.Blob, module.Bucket
    calls.after(blob, "_prep_and_do_download", lambda _, given: _note(_url(given["self"]), given["file_obj"]))
    calls.after(blob, "_prep_and_do_upload", lambda _, given: _note(given["file_obj"], _url(given["self"])))
    calls.after(blob, "compose", _note_parts)
    calls.after(blob, "rewrite", _note_rewrite)
    calls.after(sys.modules["google.cloud.storage.fileio"].BlobWriter, "_upload_chunks_from_buffer", _note_chunks)
    for name in ("copy_blob", "move_blob"):
        calls.after(bucket, name, lambda made, given: files.copied(_url(given["blob"], given["self"]), _url(made)))


def _wrap_transfers(module: ModuleType) -> None:
    """By default their work is done in other processes."""
    calls.after(module, "upload_many", lambda results, given: _note_pairs(results, given["file_blob_pairs"]))
    calls.after(module, "download_many", lambda results, given: _note_pairs(results, given["blob_file_pairs"]))
    calls.after(
        module, "upload_chunks_concurrently", lambda _, given: files.copied(given["filename"], _url(given["blob"]))
    )
    calls.after(
        module, "download_chunks_concurrently", lambda _, given: files.copied(_url(given["blob"]), given["filename"])
    )


def _url(blob: Any, bucket: Any = None) -> str | None:
    """None for a folder's marker."""
    return None if blob.name.endswith("/") else f"gs://{(bucket or blob.bucket).name}/{blob.name}"


def _note(source: object, destination: object) -> None:
    if not calls.is_within("google.cloud.storage.transfer_manager"):
        files.copied(source, destination)


def _note_pairs(results: list[Any], pairs: Any) -> None:
    if not isinstance(pairs, list | tuple):
        wrapping.note_unseen("it gave GCS's transfer manager an iterator, whose files cannot be looked at again")
        return
    for result, pair in zip(results, pairs, strict=False):
        if not isinstance(result, Exception | Warning):
            files.copied(*(_url(end) if hasattr(end, "bucket") else end for end in pair))


def _note_parts(_: None, given: Given) -> None:
    """An object is appended to by composing it of itself and more."""
    whole, parts = _url(given["self"]), [_url(part) for part in given["sources"]]
    for part in parts:
        files.copied(part, whole, replaces=whole not in parts)


def _note_rewrite(progress: tuple[Any, ...], given: Given) -> None:
    if progress[0] is None:
        files.copied(_url(given["source"]), _url(given["self"]))


def _note_chunks(_: None, given: Given) -> None:
    writer = given["self"]
    if writer._upload_and_transport[0].finished:
        files.written(_url(writer._blob), replaces=True)
