"""What an entry says of files. Each function takes a URL, a path or an open file, and passes over a buffer."""

import io
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from airflow_ol_ext.capture import journal
from airflow_ol_ext.capture.clients.moves import Move, moves_of
from airflow_ol_ext.databases.names import DatasetName, is_url, location_name

_WRAPPED_FILES = ("_obj", "buffer", "raw", "fileobj", "file", "_fp")
_NOT_STORES = {"memory", "data", "zip", "tar", "libarchive", "dir", "reference", "generic", "asyncwrapper", "abstract"}
"""Those that wrap another file system open their files through it."""


def read(file: object, columns: Iterable[str] | None = None, **details: bool) -> None:
    """``details`` are fields of a ``Move``."""
    add(Move(name_of(file), None, tuple(columns or ()) or None)._replace(**details))  # type: ignore[arg-type]


def written(file: object, columns: Iterable[str] | None = None, *, replaces: bool, is_on_behalf: bool = False) -> None:
    move = Move(None, name_of(file), tuple(columns or ()) or None, is_on_behalf=is_on_behalf)
    add(move._replace(replaces=replaces and not _is_pattern(file)))


def copied(source: object, destination: object, *, replaces: bool = True, is_on_behalf: bool = False) -> None:
    origin, target = name_of(source), name_of(destination)
    replaces = replaces and target is not None and not _is_pattern(destination) and not is_appended_to(destination)
    # Copying an object onto itself is how its metadata is changed.
    if origin != target:
        add(Move(origin, target, replaces=replaces, is_on_behalf=is_on_behalf))


def add(move: Move) -> None:
    if (move.source or move.destination) and (notes := journal.current):
        moves_of(notes).add(move)


def _is_pattern(file: object) -> bool:
    return isinstance(file, str) and "*" in file


def is_appended_to(file: object) -> bool:
    """Whether it is an open file that has kept what was in it."""
    opened = _opened(file)
    mode = getattr(opened, "mode", "w")
    # A file that was opened with "w+" says "rb+", as does one that was not emptied.
    return opened is not None and not any(letter in str(mode) for letter in "wx")


def name_of(file: Any) -> DatasetName | None:
    if isinstance(file, DatasetName | None):
        return file
    if isinstance(file, str):
        return location_name(file if is_url(file) else os.path.expanduser(file)) if file.strip() else None  # noqa: PTH111
    found = _opened(file)
    if isinstance(found, io.FileIO):
        is_named = isinstance(found.name, str | os.PathLike) and not str(found.name).startswith(("<", "/dev/"))
        return location_name(found.name) if is_named else None
    if found is not None or _is_of_fsspec(found := file):
        return name_of(url_in(found.fs, found.path))
    return name_of(os.fspath(file)) if isinstance(file, os.PathLike) else None


def _is_of_fsspec(file: Any) -> bool:
    """One of its files, or a path such as Airflow's ``ObjectStoragePath``."""
    spec = sys.modules.get("fsspec.spec")
    return spec is not None and isinstance(getattr(file, "fs", None), spec.AbstractFileSystem) and hasattr(file, "path")


def _opened(file: Any, depth: int = 0) -> Any:
    """The file on a disk or in a store. A ``name`` proves nothing: a member of an archive has one too."""
    if isinstance(file, io.FileIO) or (isinstance(file, io.IOBase) and _is_of_fsspec(file)):
        return file
    if depth > 4 or isinstance(file, str | bytes | io.BytesIO | io.StringIO | os.PathLike):
        return None
    for name in _WRAPPED_FILES:
        # Only the standard library's own attributes are sure to run nobody's code.
        is_standard = isinstance(file, io.TextIOWrapper | io.BufferedReader | io.BufferedWriter | io.BufferedRandom)
        inner = getattr(file, name, None) if is_standard else getattr(file, "__dict__", {}).get(name)
        if inner is not None:
            return _opened(inner, depth + 1)
    return None


def url_in(system: Any, path: object) -> str | None:
    """Of a path in one of fsspec's file systems."""
    protocols = type(system).protocol
    protocols = (protocols,) if isinstance(protocols, str) else tuple(protocols)
    if "cache" in protocols[0]:
        return url_in(system.fs, path)
    if _NOT_STORES.intersection(protocols):
        return None
    inner = str(system._strip_protocol(path))
    if "file" in protocols or is_url(inner):
        return inner
    if "abfs" in protocols:
        return azure_url(inner, getattr(system, "account_name", None), getattr(system, "connection_string", None))
    options = system.storage_options
    host = getattr(system, "host", None) or options.get("host")
    server = ":".join(str(part) for part in (host, options.get("port")) if part) if isinstance(host, str) else ""
    return f"{protocols[0]}://{server}/{inner.lstrip('/')}" if server else f"{protocols[0]}://{inner}"


def azure_url(path: str, account: str | None, connection_string: str | None) -> str:
    """``path`` starts with its container."""
    named = re.search(r"AccountName=([^;]+)", connection_string or "")
    account = named[1] if named else account
    container, _, blob = path.partition("/")
    return f"abfss://{container}@{account}/{blob}" if account else f"abfss://{path}"
