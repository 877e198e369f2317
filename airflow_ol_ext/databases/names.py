"""The name of a dataset, by OpenLineage's naming spec. A file has one, however its location was written.

>>> location_name("s3a://lake//raw/orders.csv")
DatasetName(namespace='s3://lake', name='raw/orders.csv')
>>> location_name("https://lake.s3.eu-west-1.amazonaws.com/raw/orders.csv?X-Amz-Signature=4f2a")
DatasetName(namespace='s3://lake', name='raw/orders.csv')
"""

import os
import posixpath
import re
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

LOCAL = "file"
UNKNOWN_PART = "__unknown__"
"""What a scan writes for a value that only a run would give."""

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
_DOTTED = ("cassandra", "crate", "db2", "fabric-warehouse", "milvus", "oceanbase", "spanner", "sqlserver")
_KINDS = {"kafka": "TOPIC", "pubsub": "TOPIC"}
_KINDS |= dict.fromkeys((*_DOTTED, "unitycatalog", "azurecosmos", "azurekusto"), "TABLE")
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
    namespace, name = _STORES.get(url.scheme, _other_store)(url)
    return DatasetName(valid_namespace(namespace), name)


def kind_at(location: DatasetName) -> str:
    return _KINDS.get(location.namespace.partition(":")[0], "FILE")


def other_names(namespace: str, name: str) -> list[DatasetName]:
    """What Spark, dbt or the spec call the same dataset."""
    if namespace.startswith("wasbs:") and "@" in namespace:
        store = namespace.removeprefix("wasbs")
        others = [f"abfss{store}.dfs", f"wasbs{store}.blob", f"wasbs{store}.dfs"]
        return [DatasetName(f"{other}.core.windows.net", name) for other in others]
    parts = name.split(".")
    if namespace.startswith("snowflake:") and len(parts) == 3 and not name.startswith("@"):
        # dbt keeps the letter case of a project's files, where models are in lower case and the rest may be.
        return [DatasetName(namespace, ".".join([*parts[:kept], *map(str.lower, parts[kept:])])) for kept in range(3)]
    return [DatasetName(namespace, name.lower())] if namespace.startswith("awsathena:") else []


def has_missing_part(namespace: str, name: str) -> bool:
    """Whether it holds a template, or a ``None`` that stands for a part. A file may well be called ``None.csv``."""
    is_table = not re.match(r"(?:s3|gs|abfs|wasb|file|hdfs|dbfs|http)", namespace) and "/" not in name
    has_none = re.search(r"(?<![\w-])None(?![\w-])", namespace) or (is_table and "None" in name.split(".")[:-1])
    return bool(has_none or UNKNOWN_PART in namespace + name or re.search(r"\{[{%]", unquote(f"{namespace}/{name}")))


def is_url(location: str) -> bool:
    return _split(location.strip()) is not None


def without_query(location: str) -> str:
    return _QUERY.sub("", location)


def server_file_name(host: str, path: str) -> DatasetName:
    """Name a file on another machine. A relative path stays so: that machine's working folder is unknown."""
    return DatasetName(valid_namespace(f"file://{host}"), _path(path))


def path_name(files_on: str, path: str) -> DatasetName:
    """Name a path in SQL. ``files_on`` is a host, a scheme such as ``hdfs:``, or empty for this machine."""
    if files_on.endswith(":"):
        return location_name(f"{files_on}/{path.lstrip('/')}")
    is_here = files_on in _THIS_MACHINE or files_on.startswith("/")
    return (
        location_name(path) if not files_on or (is_here and path.startswith("/")) else server_file_name(files_on, path)
    )


def valid_namespace(namespace: str) -> str:
    """Marquez refuses a namespace with a space or a comma, and also one with a ``%``."""
    return re.sub(r"[\s,]", "_", namespace)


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


def _azure(url: _Url) -> DatasetName:
    """The Data Lake endpoint has the spec's name, and the blob endpoint the providers' shorter one."""
    container, host, path = url.user, url.host.lower(), url.path
    is_lake = url.scheme.startswith("abfs") or (".dfs." in host and not url.scheme.startswith("wasb"))
    if not container and not _AZURE_HOST.fullmatch(host):
        return _bucket("abfss" if is_lake else "wasbs", url.host, path)
    if not container:
        container, _, path = path.lstrip("/").partition("/")
    account, _, domain = host.replace(".blob.", ".dfs.").partition(".")
    store = f"abfss://{container}@{account}.{domain or 'dfs.core.windows.net'}"
    return DatasetName(store if is_lake else f"wasbs://{container}@{account}", _key(path))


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


def _entry(url: _Url, separator: str = "/", steps_in_namespace: int = 0) -> DatasetName:
    """A topic, a table or a document. Of several brokers or nodes, the first names them all."""
    steps = _key(url.path).split("/")
    if not (name := separator.join(filter(None, steps[steps_in_namespace:]))):
        raise ValueError(f"a location on {url.scheme}:// names no dataset")
    return DatasetName("/".join([f"{url.scheme}://{url.host.partition(',')[0]}", *steps[:steps_in_namespace]]), name)


def _pubsub(url: _Url) -> DatasetName:
    found = re.fullmatch(r"(?:projects/)?([^/]+)/(?:(topic|subscription)s/)?([^/]+)", _key(url.host + url.path))
    if not found:
        raise ValueError("a location on pubsub:// must be projects/PROJECT/topics/TOPIC, or a subscription's")
    return DatasetName("pubsub", f"{found[2] or 'topic'}:{found[1]}:{found[3]}")


def _other_store(url: _Url) -> DatasetName:
    return DatasetName(f"{url.scheme}://{url.host}" if url.host else url.scheme, _path(url.path))


_STORES: dict[str, Callable[[_Url], DatasetName]] = {
    **dict.fromkeys(("s3", "s3a", "s3n", "s3gov", "s3china"), lambda url: _bucket("s3", url.host, url.path)),
    **dict.fromkeys(("gs", "gcs"), lambda url: _bucket("gs", url.host, url.path)),
    **dict.fromkeys(("wasb", "wasbs", "abfs", "abfss", "azure", "az"), _azure),
    **dict.fromkeys(("http", "https"), _web),
    **dict.fromkeys(("sftp", "ssh", "ftp", "ftps"), _file_server),
    **dict.fromkeys(("file", "local"), _file),
    **dict.fromkeys((*_DOTTED, "unitycatalog"), partial(_entry, separator=".")),
    **dict.fromkeys(("kafka", "azurekusto"), _entry),
    **dict.fromkeys(("box", "filenet", "mssharepoint"), partial(_entry, steps_in_namespace=1)),
    "azurecosmos": partial(_entry, steps_in_namespace=2),
    "inmemory": lambda url: DatasetName("inmemory://", _key(url.host + url.path)),
    "pubsub": _pubsub,
}
