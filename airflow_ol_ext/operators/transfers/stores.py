"""The stores that transfers reach. Each gives a function from a path in it to a location. None of them connects."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias
from urllib.parse import urlsplit

from airflow_ol_ext.compat.connections import connection_for
from airflow_ol_ext.databases.names import is_url, server_file_name
from airflow_ol_ext.operators.transfers.ends import System
from airflow_ol_ext.operators.transfers.values import Call, TransferError, Value

Locate: TypeAlias = Callable[[str], object]

_ACCOUNT_NAME = re.compile(r"AccountName=([^;]+)|Endpoint=https://([^.;]+)\.")


def _under(root: str) -> Locate:
    return lambda path: f"{root}/{path}"


def _in_bucket(scheme: str, bucket: str | None = None) -> Locate:
    """With no bucket, keys are URLs."""

    def locate(key: str) -> str:
        if is_url(key):
            return key
        if not bucket:
            raise TransferError(f"{key!r} is not a URL, and no bucket is given")
        return f"{scheme}://{bucket.rpartition('://')[2].strip('/')}/{key}"

    return locate


def on_host(host: str | None, port: int | None, default_port: int) -> Locate:
    if not host:
        raise TransferError("the connection names no host")
    return partial(server_file_name, f"{host.lower()}:{port or default_port}")


def file_server(default_port: int, conn_id: str, host: str | None = None) -> Locate:
    connection = connection_for(conn_id)
    return on_host(host or connection.host, connection.port, default_port)


def _web_server(http_conn_id: str) -> Locate:
    connection = connection_for(http_conn_id)
    host = connection.host or ""
    if not host:
        return str
    base = host if "://" in host else f"{connection.schema or 'http'}://{host}"
    return _under(f"{base}:{connection.port}" if connection.port else base)


def _share(samba_conn_id: str) -> Locate:
    connection = connection_for(samba_conn_id)
    return _under(f"smb://{connection.host}/{connection.schema or ''}")


def storage_account(conn_id: str) -> str:
    """The account that Azure's client would work out. Making that client can start a search for credentials."""
    connection = connection_for(conn_id)
    extra = _unprefixed(connection)
    if named := _ACCOUNT_NAME.search(extra.get("connection_string") or ""):
        return named[1] or named[2]
    token = extra.get("sas_token") or ""
    address = token if token.startswith("https") else connection.host or ""
    url = urlsplit(address if "://" in address else f"//{address}")
    if ".core." in url.netloc:
        return (url.hostname or "").partition(".")[0]
    # An emulator has the account in its path.
    account = url.path.strip("/").partition("/")[0] or connection.login
    if not account:
        raise TransferError(f"the connection {conn_id} names no storage account")
    return str(account)


def _container(wasb_conn_id: str, container_name: str) -> Locate:
    return _under(f"wasbs://{container_name}@{storage_account(wasb_conn_id)}")


def _file_share(azure_fileshare_conn_id: str, share_name: str) -> Locate:
    return _under(f"https://{storage_account(azure_fileshare_conn_id)}.file.core.windows.net/" + share_name)


def _data_lake(conn_id: str, file_system: str | None = None) -> Locate:
    connection = connection_for(conn_id)
    if first_generation := _unprefixed(connection).get("account_name"):
        return _under(f"adl://{first_generation}.azuredatalakestore.net")
    if not (file_system and connection.host):
        raise TransferError(f"the connection {conn_id} has no account_name")
    return _under(f"abfss://{file_system}@{connection.host}")


def _store(label: str, opener: Callable[..., Locate], *values: Value) -> System:
    return System(label, Call(opener, *values))


s3 = partial(_store, "S3", partial(_in_bucket, "s3"))
gcs = partial(_store, "GCS", partial(_in_bucket, "gs"))
sftp = partial(_store, "SFTP", partial(file_server, 22))
ftp = partial(_store, "FTP", partial(file_server, 21))
data_lake = partial(_store, "Azure Data Lake", _data_lake, "azure_data_lake_conn_id")
drive = partial(_store, "Google Drive", lambda folder: _under(f"gdrive://{folder or 'root'}"))
LOCAL = System("local file", lambda: str)
HTTP = System("HTTP", _web_server)
SAMBA = System("Samba", _share)
AZURE_BLOB = System("Azure Blob", _container)
AZURE_FILES = System("Azure Files", _file_share)


def _unprefixed(connection: Any) -> dict[str, Any]:
    """Old connection forms saved ``extra__wasb__sas_token``."""
    return {name.rpartition("__")[2]: value for name, value in connection.extra_dejson.items()}
