"""The transfers of the common.sql, common.io, ftp and sftp providers."""

import re
from collections.abc import Mapping
from typing import Any

from airflow_ol_ext.operators.transfers import stores, systems
from airflow_ol_ext.operators.transfers.ends import Files, Rows, System, Tables
from airflow_ol_ext.operators.transfers.stores import LOCAL, Locate
from airflow_ol_ext.operators.transfers.transfer import OneOf, Transfer, always
from airflow_ol_ext.operators.transfers.values import Call, IfThere, Value

_PLAIN_PAGING = "{} LIMIT {} OFFSET {}"
# In Airflow's own URLs, what stands before an "@" is a connection's id.
_AZURE_PATH = re.compile(r"(abfss?|az|wasbs?)://(?:(?P<conn_id>[^@/]+)@)?(?P<container>[^./@]+)(?P<blob>/.*)?")


def _paged_query(sql: Any, page_size: int | None = None, paginated_sql_statement_clause: str = _PLAIN_PAGING) -> Any:
    """A clause of the user's own may sort the query, or wrap it."""
    if page_size and isinstance(sql, str) and paginated_sql_statement_clause != _PLAIN_PAGING:
        return paginated_sql_statement_clause.format(sql, page_size, 0)
    return sql


def _target_fields(insert_args: Mapping[str, Any] | None = None) -> object:
    return (insert_args or {}).get("target_fields")


def _inserted_columns(_rows_processor: object = None) -> str | None:
    """By position, unless there is a `rows_processor`."""
    return None if _rows_processor else "position"


def _object_storage(path: Value, conn_id: Value) -> Files:
    def locator(path: object, conn_id: str | None) -> Locate:
        def locate(url: str) -> str:
            azure = _AZURE_PATH.fullmatch(url)
            if not azure:
                return url
            own_id = azure["conn_id"] or getattr(path, "conn_id", None)
            account = stores.storage_account(own_id or conn_id or "wasb_default")
            return f"{azure[1]}://{azure['container']}@{account}{azure['blob'] or ''}"

        return locate

    # os.fspath refuses an ObjectStoragePath that is not local.
    return Files(System("object storage", Call(locator, path, conn_id)), Call(lambda path: path and str(path), path))


def _get_or_put(server: System) -> OneOf:
    local, remote = Files(LOCAL, "local_filepath"), Files(server, "remote_filepath")
    put = Transfer(local, remote, replaces=always, when=lambda operation: operation.lower() == "put")
    return OneOf(put, Transfer(remote, local, replaces=always, when=lambda operation: operation.lower() == "get"))


def _sftp_server(sftp_hook: Any, ssh_conn_id: str | None, remote_host: str | None) -> Locate:
    if sftp_hook is None:
        return stores.file_server(22, ssh_conn_id or "", remote_host)
    return stores.on_host(remote_host or sftp_hook.remote_host, sftp_hook.port, 22)


TRANSFERS: dict[str, Transfer | OneOf] = {
    "GenericTransfer": Transfer(
        Rows(systems.any_database("source_conn_id", IfThere("source_hook_params")), _paged_query),
        Tables(
            systems.any_database("destination_conn_id", IfThere("destination_hook_params")),
            "destination_table",
            _target_fields,
        ),
        _inserted_columns,
        before=IfThere("preoperator"),
    ),
    "FileTransferOperator": Transfer(
        _object_storage("src", "source_conn_id"), _object_storage("dst", "dst_conn_id"), replaces=always
    ),
    "FTPFileTransmitOperator": _get_or_put(stores.ftp("ftp_conn_id")),
    "SFTPOperator": _get_or_put(System("SFTP", _sftp_server)),
}
