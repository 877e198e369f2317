"""The transfers of the amazon provider."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from airflow_ol_ext.lineage.steps import FileHeader
from airflow_ol_ext.operators.on_demand import make_hook, services
from airflow_ol_ext.operators.transfers import systems
from airflow_ol_ext.operators.transfers.ends import Files, Rows, System, Tables
from airflow_ol_ext.operators.transfers.stores import AZURE_BLOB, HTTP, LOCAL, ftp, gcs, s3, sftp
from airflow_ol_ext.operators.transfers.transfer import OneOf, Transfer, always, by_name, by_position
from airflow_ol_ext.operators.transfers.values import Call, IfThere, Value, or_root

_DATA_SUFFIX = re.compile(r"\.(?:(?:json|csv)(?:\.gz)?|parquet)$")
_LOADS_BY_NAME = re.compile(r"\b(?:JSON|AVRO|SHAPEFILE|SERIALIZETOJSON|EXPLICIT_IDS)\b", re.IGNORECASE)
_DATA_API_ACCESS = ("cluster_identifier", "workgroup_name", "db_user", "secret_arn")


def _exported_key(
    s3_key: str,
    file_format: Any,
    max_rows_per_file: int = 0,
    groupby_kwargs: object = None,
    df_kwargs: Mapping[str, Any] | None = None,
    _strip_suffixes: object = None,
) -> str:
    if max_rows_per_file or groupby_kwargs:
        return f"{s3_key}*"
    if _strip_suffixes is None:  # Older releases use the key as it is.
        return s3_key
    suffix = file_format.name.lower()
    is_zipped = suffix != "parquet" and (df_kwargs or {}).get("compression") == "gzip"
    return f"{_DATA_SUFFIX.sub('', s3_key)}.{suffix}{'.gz' if is_zipped else ''}"


def _data_frames_columns(
    df_kwargs: Mapping[str, Any] | None = None, pd_kwargs: Mapping[str, Any] | None = None
) -> object:
    """By name, after the data frame's `columns` and `header`."""
    options = df_kwargs or pd_kwargs or {}
    chosen, header = options.get("columns"), options.get("header")
    names = header if isinstance(header, list | tuple) else None
    return FileHeader(chosen, names) if chosen or names is not None else "name"


def _redshift(redshift_conn_id: str, redshift_data_api_kwargs: Mapping[str, Any] | None) -> object:
    if not redshift_data_api_kwargs:
        return make_hook("amazon.aws.hooks.redshift_sql.RedshiftSQLHook", redshift_conn_id)
    hook = make_hook("amazon.aws.hooks.redshift_data.RedshiftDataHook", aws_conn_id=redshift_conn_id)
    access = {name: redshift_data_api_kwargs.get(name) for name in _DATA_API_ACCESS}
    return services().redshift_data_catalog(hook, redshift_data_api_kwargs.get("database"), **access)


def _qualified(schema: str | None, table: str | None) -> str | None:
    return f"{schema}.{table}" if schema and table else table


def _unloaded_query(select_query: str | None, schema: str | None, table: str | None) -> str | None:
    if select_query:  # The operator takes quotes that were doubled for UNLOAD's sake as single ones.
        return re.sub("''(.+?)''", r"'\1'", select_query)
    return table and f"SELECT * FROM {_qualified(schema, table)}"


def _unloaded_prefix(s3_key: str, table: str | None, table_as_file_name: bool) -> str:
    """The operator adds the table to its own ``s3_key`` as it runs."""
    ending = f"/{table}_" if table and table_as_file_name else ""
    return s3_key.removesuffix(ending) + ending


def _copied_columns(copy_options: Sequence[str]) -> str | None:
    """By position, but for JSON and Avro."""
    return None if _LOADS_BY_NAME.search(" ".join(copy_options)) else "position"


def _under_gcs_prefix(
    dest_s3_key: str, prefix: str | None, keep_directory_structure: bool, flatten_structure: bool = False
) -> str:
    if flatten_structure or not prefix:
        return dest_s3_key
    # Without keep_directory_structure, the operator adds the prefix to its own dest_s3_key as it runs.
    root = dest_s3_key if keep_directory_structure else posixpath.join(dest_s3_key.removesuffix(prefix), prefix)
    return posixpath.join(root, prefix)


def _read_files(folder: Value, names: Value) -> Value:
    """``names`` is a list, or a prefix of names, or nothing if ``folder`` is the file itself."""

    def paths(folder: str, names: Sequence[str] | None) -> object:
        if names and isinstance(names, str):
            return f"{folder.rstrip('/')}/{names.rstrip('*')}*"
        return [folder + name for name in names] if names else folder

    return Call(paths, folder, names)


def _written_files(folder: Value, new_names: Value, names: Value) -> Value:
    def paths(folder: str, new_names: Sequence[str] | None, names: Sequence[str] | None) -> object:
        if names and isinstance(names, str):
            return f"{folder}*"
        return [folder + name for name in new_names or names] if names else folder

    return Call(paths, folder, new_names, names)


def _must_find_it(fail_on_file_not_exist: bool = True) -> bool:
    return fail_on_file_not_exist


def _dynamodb(conn_id: Value, *region: Value) -> System:
    def database(conn_id: str, region: str | None = None) -> object:
        hook = make_hook("amazon.aws.hooks.dynamodb.DynamoDBHook", aws_conn_id=conn_id, region_name=region)
        return services().dynamodb_catalog(hook)

    return System("DynamoDB", Call(database, conn_id, *region))


def _records_keys(sql: str, pre_process: object) -> str | None:
    """By name, unless there is a `pre_process` or a `*`."""
    return None if pre_process or re.search(r"(?<!\()\*", sql) else "name"


def _is_query(query_or_table: object) -> bool:
    return isinstance(query_or_table, str) and len(query_or_table.split()) > 1


def _exasol_table(query_or_table: str | Sequence[str]) -> str:
    return query_or_table if isinstance(query_or_table, str) else ".".join(query_or_table)


_BUCKET = s3("s3_bucket")
_EXASOL = systems.exasol("exasol_conn_id")
_REDSHIFT = System("Redshift", _redshift)
_SFTP = sftp("sftp_conn_id", IfThere("sftp_remote_host"))
_FTP_NAMES, _S3_NAMES, _SFTP_NAMES = map(IfThere, ("ftp_filenames", "s3_filenames", "sftp_filenames"))

TRANSFERS: dict[str, Transfer | OneOf] = {
    "AzureBlobStorageToS3Operator": Transfer(
        Files(AZURE_BLOB, or_root("prefix")),
        Files(s3(), lambda dest_s3_key, prefix: posixpath.join(dest_s3_key, prefix or "")),
    ),
    "DynamoDBToS3Operator": Transfer(
        Tables(_dynamodb("source_aws_conn_id"), "dynamodb_table_name"), Files(s3("s3_bucket_name"), "s3_key_prefix")
    ),
    "ExasolToS3Operator": OneOf(
        Transfer(
            Rows(_EXASOL, "query_or_table"), Files(s3("bucket_name"), "key"), by_name, when=_is_query, replaces=always
        ),
        Transfer(
            Tables(_EXASOL, _exasol_table),
            Files(s3("bucket_name"), "key"),
            when=lambda query_or_table: not _is_query(query_or_table),
            replaces=always,
        ),
    ),
    "FTPToS3Operator": Transfer(
        Files(ftp("ftp_conn_id"), _read_files("ftp_path", _FTP_NAMES)),
        Files(_BUCKET, _written_files("s3_key", _S3_NAMES, _FTP_NAMES)),
        replaces=_must_find_it,
    ),
    "GCSToS3Operator": Transfer(Files(gcs("gcs_bucket"), or_root("prefix")), Files(s3(), _under_gcs_prefix)),
    "HiveToDynamoDBOperator": Transfer(
        Rows(systems.HIVE_SERVER_IN_SCHEMA, "sql"),
        Tables(_dynamodb("aws_conn_id", "region_name"), "table_name"),
        _records_keys,
    ),
    "HttpToS3Operator": Transfer(Files(HTTP, or_root("endpoint")), Files(_BUCKET, "s3_key"), replaces=always),
    "LocalFilesystemToS3Operator": Transfer(
        Files(LOCAL, "filename"), Files(s3("dest_bucket"), "dest_key"), replaces=always
    ),
    "RedshiftToS3Operator": Transfer(Rows(_REDSHIFT, _unloaded_query), Files(_BUCKET, _unloaded_prefix), by_name),
    "S3CopyObjectOperator": Transfer(
        Files(s3("source_bucket_name"), "source_bucket_key"),
        Files(s3("dest_bucket_name"), "dest_bucket_key"),
        replaces=always,
    ),
    "S3CopyPrefixOperator": Transfer(
        Files(s3("source_bucket_name"), "source_bucket_prefix"), Files(s3("dest_bucket_name"), "dest_bucket_prefix")
    ),
    "S3FileTransformOperator": Transfer(Files(s3(), "source_s3_key"), Files(s3(), "dest_s3_key"), replaces=always),
    "S3ToDynamoDBOperator": Transfer(Files(_BUCKET, "s3_key"), Tables(_dynamodb("aws_conn_id"), "dynamodb_table_name")),
    "S3ToFTPOperator": Transfer(
        Files(_BUCKET, _read_files("s3_key", _S3_NAMES)),
        Files(ftp("ftp_conn_id"), _written_files("ftp_path", _FTP_NAMES, _S3_NAMES)),
        replaces=_must_find_it,
    ),
    "S3ToRedshiftOperator": Transfer(
        Files(_BUCKET, "s3_key"),
        Tables(_REDSHIFT, _qualified, "column_list"),
        _copied_columns,
        lifecycle=lambda method: "OVERWRITE" if method == "REPLACE" else None,
    ),
    "S3ToSFTPOperator": Transfer(
        Files(_BUCKET, _read_files("s3_key", _S3_NAMES)),
        Files(_SFTP, _written_files("sftp_path", _SFTP_NAMES, _S3_NAMES)),
        replaces=_must_find_it,
    ),
    # Its `schema` goes to the hook's insert_rows, which ignores it.
    "S3ToSqlOperator": Transfer(
        Files(_BUCKET, "s3_key"),
        Tables(systems.any_database("sql_conn_id", "sql_hook_params"), "table", "column_list"),
        by_position,
    ),
    "SFTPToS3Operator": Transfer(
        Files(_SFTP, _read_files("sftp_path", _SFTP_NAMES)),
        Files(_BUCKET, _written_files("s3_key", _S3_NAMES, _SFTP_NAMES)),
        replaces=_must_find_it,
    ),
    "SqlToS3Operator": Transfer(
        Rows(systems.any_database("sql_conn_id", "sql_hook_params"), "query"),
        Files(_BUCKET, _exported_key),
        _data_frames_columns,
        replaces=always,
    ),
}
