"""The name of a dataset. A file has one, however its location was written.

>>> location_name("s3a://lake//raw/orders.csv")
DatasetName(namespace='s3://lake', name='raw/orders.csv')
>>> location_name("https://lake.s3.eu-west-1.amazonaws.com/raw/orders.csv?X-Amz-Signature=4f2a")
DatasetName(namespace='s3://lake', name='raw/orders.csv')
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

LOCAL = "file"

# urlsplit will not do: an AWS secret may hold a slash, and an object's key a "#".
_URL = re.compile(
    r"""
    (?P<scheme>[a-z][a-z0-9+.-]+)://
    (?:(?P<user>[^/:@\[?\#]*)(?::(?!\d+[/?])[^@]*)?(?:@[^/@]*)*@)?
    (?P<host>[^/?\#]*)
    (?P<path>.*)
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_HOSTLESS_URL = re.compile(r"(?P<scheme>file|dbfs|hdfs):(?P<path>/(?!/).*)", re.IGNORECASE | re.DOTALL)
_QUERY = re.compile(r"\?[\w.-]+=.*", re.DOTALL)
_S3_HOST = re.compile(r"(?:(?P<bucket>.+)\.)?s3(?:[.-][a-z0-9-]+){0,2}\.amazonaws\.com(?:\.cn)?")
_GCS_HOST = re.compile(r"(?:(?P<bucket>.+)\.)?storage\.(?:googleapis|cloud\.google)\.com")
_AZURE_HOST = re.compile(r"[^.]+\.(?:blob|dfs)\.core\.(?:windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)")
_DEFAULT_PORTS = {"sftp": 22, "ssh": 22, "ftp": 21, "ftps": 21, "http": 80, "https": 443}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class DatasetName(NamedTuple):
    namespace: str
    name: str


class _Url(NamedTuple):
    scheme: str
    user: str
    host: str
    path: str


def location_name(location: str | os.PathLike[str]) -> DatasetName:
    """Name a URL, or a path on this machine. A pattern with ``*`` is named for the folder that it searches."""
    text = os.fspath(location).strip()
    if not text:
        raise ValueError("a file's location is empty")
    url = _split(text)
    if url is None:
        return DatasetName(LOCAL, _path(posixpath.join(os.getcwd(), text)))  # noqa: PTH109
    return _STORES.get(url.scheme, _other_store)(url)


def is_url(location: str) -> bool:
    return _split(location.strip()) is not None


def without_query(location: str) -> str:
    return _QUERY.sub("", location)


def server_file_name(host: str, path: str) -> DatasetName:
    """Name a file on another machine. A relative path stays so: that machine's working folder is unknown."""
    return DatasetName(f"file://{host}", _path(path))


def path_name(files_on: str, path: str) -> DatasetName:
    """Name a path in SQL. ``files_on`` is a host, a scheme such as ``hdfs:``, or empty for this machine."""
    if files_on.endswith(":"):
        return location_name(f"{files_on}/{path.lstrip('/')}")
    is_here = files_on in _THIS_MACHINE or files_on.startswith("/")
    return (
        location_name(path) if not files_on or (is_here and path.startswith("/")) else server_file_name(files_on, path)
    )


def _split(text: str) -> _Url | None:
    if url := _URL.fullmatch(text):
        return _Url(url["scheme"].lower(), url["user"] or "", url["host"], without_query(url["path"]))
    if url := _HOSTLESS_URL.fullmatch(text):
        return _Url(url["scheme"].lower(), "", "", url["path"])
    return None


def _key(path: str) -> str:
    """An object's key, without stray slashes and cut before any wildcard."""
    steps = takewhile(lambda step: "*" not in step, path.split("/"))
    return "/".join(filter(None, steps)) or "/"


def _path(path: str) -> str:
    root = "/" if path.startswith("/") or not path else ""
    return posixpath.normpath(root + _key(path).lstrip("/"))


def _bucket(scheme: str, bucket: str | None, path: str) -> DatasetName:
    if not bucket:
        bucket, _, path = path.lstrip("/").partition("/")
    if not bucket:
        raise ValueError(f"a location on {scheme}:// names no bucket")
    return DatasetName(f"{scheme}://{bucket}", _key(path))


def _s3(url: _Url) -> DatasetName:
    return _bucket("s3", url.host, url.path)


def _gcs(url: _Url) -> DatasetName:
    return _bucket("gs", url.host, url.path)


def _azure(url: _Url) -> DatasetName:
    """An account's blob and Data Lake endpoints serve the same objects, so both get the providers' ``wasbs`` name."""
    container, path = url.user, url.path
    if not container and not _AZURE_HOST.fullmatch(url.host.lower()):
        return _bucket("wasbs", url.host, path)
    if not container:
        container, _, path = path.lstrip("/").partition("/")
    account = url.host.lower().partition(".")[0]
    return DatasetName(f"wasbs://{container}@{account}", _key(path))


def _web(url: _Url) -> DatasetName:
    host = url.host.lower().removesuffix(f":{_DEFAULT_PORTS[url.scheme]}")
    path = unquote(re.split(r"[?#;]", url.path, maxsplit=1)[0])
    if s3 := _S3_HOST.fullmatch(host):
        return _bucket("s3", s3["bucket"], path)
    if gcs := _GCS_HOST.fullmatch(host):
        return _bucket("gs", gcs["bucket"], path)
    if _AZURE_HOST.fullmatch(host):
        return _azure(_Url(url.scheme, "", host, path))
    return DatasetName(f"{url.scheme}://{host}", _path(path))


def _file_server(url: _Url) -> DatasetName:
    host = url.host.lower()
    if not re.search(r":\d+$", host):
        host = f"{host}:{_DEFAULT_PORTS[url.scheme]}"
    # As in curl, "/~/" is the login's home folder.
    return server_file_name(host, url.path.removeprefix("/~/"))


def _file(url: _Url) -> DatasetName:
    if url.host.lower() in ("", "localhost"):
        return DatasetName(LOCAL, _path(url.path))
    return server_file_name(url.host.lower(), url.path)


def _other_store(url: _Url) -> DatasetName:
    return DatasetName(f"{url.scheme}://{url.host}" if url.host else url.scheme, _path(url.path))


_STORES: dict[str, Callable[[_Url], DatasetName]] = {
    **dict.fromkeys(("s3", "s3a", "s3n", "s3gov", "s3china"), _s3),
    **dict.fromkeys(("gs", "gcs"), _gcs),
    **dict.fromkeys(("wasb", "wasbs", "abfs", "abfss", "azure", "az"), _azure),
    **dict.fromkeys(("http", "https"), _web),
    **dict.fromkeys(("sftp", "ssh", "ftp", "ftps"), _file_server),
    **dict.fromkeys(("file", "local"), _file),
}
