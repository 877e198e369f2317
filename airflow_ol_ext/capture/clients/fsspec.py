"""fsspec, and so Airflow's ``ObjectStoragePath``; with the file systems of S3, GCS and Azure, which have shortcuts."""

import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given, files

_ASYNCHRONOUS = {
    "adlfs.spec": "AzureBlobFileSystem",
    "gcsfs.core": "GCSFileSystem",
    "gcsfs.extended_gcsfs": "ExtendedGcsFileSystem",
    "s3fs.core": "S3FileSystem",
}


def wrap(module: ModuleType) -> None:
    """Its versions are dates, so there is no major one to go by."""
    if module.__name__ == "fsspec":
        calls.after(module.AbstractFileSystem, "open", _note_open)
        for name in ("get_file", "put_file"):
            calls.after(module.AbstractFileSystem, name, _NOTES[f"_{name}"])
        wrapping.when_imported("fsspec.implementations.local", _wrap_local)
    elif module.__name__ == "fsspec.asyn":
        wrapping.replace(module, "_runner", _passing_on_who_asked, only_there=True)
        wrapping.replace(module, "sync", _calling_what_is_there_now, only_there=True)
    elif system := getattr(module, _ASYNCHRONOUS[module.__name__], None):
        for name in vars(system).keys() & _NOTES.keys():
            calls.after(system, name, _NOTES[name])


def _wrap_local(module: ModuleType) -> None:
    for name in ("cp_file", "mv"):
        calls.after(module.LocalFileSystem, name, _note_copy)


def _passing_on_who_asked(original: Callable[..., Any]) -> Callable[..., Any]:
    """``sync`` makes this coroutine in the caller's thread, and the event loop's thread runs it."""

    async def run(is_the_tasks: bool, *arguments: Any, **options: Any) -> Any:
        calls.FOR_THE_TASK.set(is_the_tasks)
        return await original(*arguments, **options)

    is_the_tasks = wrapping.never_raising(calls.is_the_tasks)
    return lambda *arguments, **options: run(bool(is_the_tasks()), *arguments, **options)


def _calling_what_is_there_now(original: Callable[..., Any]) -> Callable[..., Any]:
    """A file system that is older than the task has bound its blocking methods to the coroutines of that time."""

    def sync(loop: Any, func: Any, *arguments: Any, **options: Any) -> Any:
        name, system = getattr(func, "__name__", None), getattr(func, "__self__", None)
        now = getattr(system, name, None) if name in _NOTES else None
        is_stale = now is not None and getattr(now, "__wrapped__", None) is getattr(func, "__func__", func)
        return original(loop, now if is_stale else func, *arguments, **options)

    return sync


def _url(given: Given, *names: str) -> str | None:
    path = next(given[name] for name in names if name in given)
    return None if str(path).endswith("/") else files.url_in(given["self"], path)


def _note_open(_: object, given: Given) -> None:
    url, mode = _url(given, "path"), given.get("mode", "rb")
    if "r" in mode:
        files.read(url, is_on_behalf=True)
    if "r" not in mode or "+" in mode:
        files.written(url, replaces=mode[0] in "wx", is_on_behalf=True)


def _note_read(_: object, given: Given) -> None:
    files.read(_url(given, "path"), is_on_behalf=True)


def _note_write(_: object, given: Given) -> None:
    files.written(_url(given, "path"), replaces=given.get("mode") != "append", is_on_behalf=True)


def _note_download(_: object, given: Given) -> None:
    if not _is_folder(local := given.get("outfile") or given.get("lpath")):
        files.copied(_url(given, "rpath"), local)


def _note_upload(_: object, given: Given) -> None:
    if not _is_folder(given["lpath"]):
        files.copied(given["lpath"], _url(given, "rpath"), replaces=given.get("mode") != "append")


def _note_copy(_: object, given: Given) -> None:
    files.copied(_url(given, "path1"), _url(given, "path2"))


def _is_folder(local: object) -> bool:
    return isinstance(local, str) and os.path.isdir(local)  # noqa: PTH112


_NOTES: dict[str, calls.Note] = {
    "_cat_file": _note_read,
    "_pipe_file": _note_write,
    "_get_file": _note_download,
    "_put_file": _note_upload,
    "_cp_file": _note_copy,
    "_mv_file": _note_copy,
}
