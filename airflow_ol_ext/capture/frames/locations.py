"""What a data frame's reader or writer is given for a file."""

import os
import re
from itertools import takewhile
from typing import Any

from airflow_ol_ext.capture import callers, wrapping
from airflow_ol_ext.capture.clients import files
from airflow_ol_ext.capture.clients.calls import Given


def is_inner_call() -> bool:
    """Polars' ``read_csv`` calls its ``scan_csv``, and knows more."""
    frames = takewhile(lambda frame: not callers.is_teams(frame), callers.frames())
    return sum(frame.f_globals is vars(wrapping) and frame.f_code.co_name == "call" for frame in frames) > 1


def located(file: Any, given: Given, *, has_patterns: bool = False, is_written: bool = False) -> object:
    """None for a text that is the data itself, as some readers allow."""
    if system := given.get("filesystem"):
        return _in_file_system(system, file)
    if isinstance(file, os.PathLike) and not hasattr(file, "protocol"):
        file = os.fspath(file)
    if not isinstance(file, str):
        return file
    if url := re.fullmatch(r"(?:[\w+]+(?:://[^\n]*)?::)*(?P<url>(?P<scheme>[\w+]+)://(?P<path>[^\n]*))", file):
        return _url(url, given.get("storage_options") or {}, has_patterns)
    path = os.path.expanduser(file)  # noqa: PTH111
    if is_written or os.path.exists(path):  # noqa: PTH110 - unlike a Path, it takes any text
        return None if path.startswith("/dev/") else path
    return _starred(path) if has_patterns else None


def _url(url: re.Match[str], options: Given, has_patterns: bool) -> str | None:
    if url["scheme"] in ("abfs", "abfss", "az") and not re.search("[@.]", url["path"].partition("/")[0]):
        account, text = (
            options.get(name) or options.get(f"azure_storage_{name}") or os.getenv(f"AZURE_STORAGE_{name.upper()}")
            for name in ("account_name", "connection_string")
        )
        return files.azure_url(url["path"], account, text)
    if url["scheme"] == "memory":
        return None
    return _starred(url["url"]) if has_patterns and not url["scheme"].startswith("http") else url["url"]


def _starred(pattern: str) -> str:
    """A pattern is named for its folder, and the only wildcard that names know is the star."""
    return re.sub(r"[?\[]", "*", pattern)


def _in_file_system(system: Any, path: object) -> str | None:
    """It is fsspec's, or Arrow's."""
    if hasattr(system, "protocol"):
        return files.url_in(system, path)
    if wrapped := getattr(getattr(system, "handler", None), "fs", None):
        return files.url_in(wrapped, path)
    return str(path) if system.type_name == "local" else f"{system.type_name}://{path}"
