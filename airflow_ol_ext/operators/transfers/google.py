"""The transfers of the google provider."""

import os
import posixpath
import re
from collections.abc import Collection

from airflow_ol_ext.lineage.steps import FileHeader
from airflow_ol_ext.operators.on_demand import services
from airflow_ol_ext.operators.transfers import bigquery, systems
from airflow_ol_ext.operators.transfers.bigquery import IN_HOOKS_PROJECT, IN_TASKS_PROJECT
from airflow_ol_ext.operators.transfers.ends import Files, Rows, System, Tables
from airflow_ol_ext.operators.transfers.stores import (
    AZURE_BLOB,
    AZURE_FILES,
    HTTP,
    LOCAL,
    data_lake,
    drive,
    gcs,
    s3,
    sftp,
)
from airflow_ol_ext.operators.transfers.transfer import OneOf, Transfer, always, by_name
from airflow_ol_ext.operators.transfers.values import Call, IfThere, Value, listed, or_root

_FILE_NUMBER = re.compile(r"(?<!\{)\{[^{}%]*\}")


def _exported_files(filename: str, partition_columns: object = None) -> str:
    return posixpath.join(posixpath.dirname(filename), "*") if partition_columns else _FILE_NUMBER.sub("*", filename)


def _exported_columns(exclude_columns: Collection[str]) -> object:
    """By name, up to the first of `exclude_columns`."""
    # The operator drops such a column from the header but not from the rows, so the later values are out of step.
    return FileHeader(ends_before=tuple(exclude_columns)) if exclude_columns else "name"


def _sql_to_gcs(system: System) -> Transfer:
    """By default, a query with no rows leaves the old file."""
    files = Files(gcs("bucket"), _exported_files)
    return Transfer(Rows(system, "sql"), files, _exported_columns, replaces=IfThere("write_on_empty"))


def _listed_rows() -> str:
    """By position. BigQuery gives `selected_fields` in its table's order."""
    return "table order"


def _bigquery_to_sql(label: str, table: Value = lambda dataset_id, table_id: dataset_id + "." + table_id) -> Transfer:
    return Transfer(
        bigquery.tables(IN_HOOKS_PROJECT, table, "selected_fields"),
        Tables(System(label, lambda get_sql_hook: get_sql_hook()), "target_table_name", "selected_fields"),
        _listed_rows,
    )


def _copied_objects(sources: object, destination_object: str | None) -> object:
    if destination_object is None:
        return sources
    if not destination_object.endswith("/"):
        return destination_object
    # Only a listing could tell a file from a prefix. As the provider does, take a name with a dot for a file.
    names = [posixpath.basename(source or "") for source in listed(sources)]
    return [destination_object + (name if "." in name else "") for name in names] or destination_object


def _uploaded_objects(src: object, dst: str) -> object:
    return dst if posixpath.basename(dst) else [dst + posixpath.basename(os.fspath(path)) for path in listed(src)]


def _on_sftp(destination_path: str, source_object: str, keep_directory_structure: bool) -> str:
    if keep_directory_structure:
        return posixpath.join(destination_path, source_object)
    return posixpath.join(destination_path, "" if "*" in source_object else posixpath.basename(source_object))


def _from_sftp(destination_path: str | None, source_path: str) -> str:
    return destination_path or ("" if "*" in source_path else posixpath.basename(source_path))


def _from_s3(dest_gcs: str, prefix: str | None, apply_gcs_prefix: bool) -> str:
    return dest_gcs if apply_gcs_prefix else f"{dest_gcs}/{prefix or ''}"


def _in_drive_folder(drive_folder: str, local_paths: object) -> list[str]:
    return [posixpath.join(drive_folder, posixpath.basename(os.fspath(path))) for path in listed(local_paths)]


def _either(first: str, second: str) -> Value:
    return Call(lambda given, otherwise: given or otherwise, first, second)


_CASSANDRA = System("Cassandra", lambda cassandra_conn_id: services().cassandra_catalog(cassandra_conn_id))
_SOURCE_BUCKET = gcs("source_bucket")
_OTHER_BUCKET = gcs(_either("destination_bucket", "source_bucket"))
_OBJECTS = _either("source_object", "source_objects")
_SFTP = sftp("sftp_conn_id")

TRANSFERS: dict[str, Transfer | OneOf] = {
    "ADLSToGCSOperator": Transfer(
        Files(data_lake("file_system_name"), "src_adls"),
        Files(gcs(), lambda dest_gcs, src_adls: dest_gcs + "/" + src_adls),
    ),
    "AzureBlobStorageToGCSOperator": Transfer(
        Files(AZURE_BLOB, "blob_name"), Files(gcs("bucket_name"), "object_name"), replaces=always
    ),
    "AzureFileShareToGCSOperator": Transfer(Files(AZURE_FILES, or_root("directory_path")), Files(gcs(), "dest_gcs")),
    "BigQueryToBigQueryOperator": Transfer(
        bigquery.tables(IN_TASKS_PROJECT, "source_project_dataset_tables"),
        bigquery.tables(IN_TASKS_PROJECT, "destination_project_dataset_table"),
        by_name,
        lifecycle=bigquery.lifecycle,
    ),
    "BigQueryToGCSOperator": Transfer(
        bigquery.tables(IN_HOOKS_PROJECT, "source_project_dataset_table"),
        Files(gcs(), "destination_cloud_storage_uris"),
        by_name,
        replaces=always,
    ),
    # It is given a project, and reads from its hook's all the same.
    "BigQueryToMsSqlOperator": _bigquery_to_sql(
        "SQL Server", lambda source_project_dataset_table: source_project_dataset_table.partition(".")[2]
    ),
    "BigQueryToMySqlOperator": _bigquery_to_sql("MySQL"),
    "BigQueryToPostgresOperator": _bigquery_to_sql("PostgreSQL"),
    "CassandraToGCSOperator": Transfer(
        Rows(_CASSANDRA, "cql"), Files(gcs("bucket"), Call(_exported_files, "filename")), by_name
    ),
    "GCSFileTransformOperator": Transfer(
        Files(_SOURCE_BUCKET, "source_object"),
        Files(_OTHER_BUCKET, _either("destination_object", "source_object")),
        replaces=always,
    ),
    "GCSSynchronizeBucketsOperator": Transfer(
        Files(_SOURCE_BUCKET, or_root("source_object")), Files(_OTHER_BUCKET, or_root("destination_object"))
    ),
    "GCSToBigQueryOperator": Transfer(
        Files(gcs("bucket"), "source_objects"),
        bigquery.tables(IN_HOOKS_PROJECT, "destination_project_dataset_table", bigquery.schemas_names),
        bigquery.loaded_columns,
        lifecycle=bigquery.lifecycle,
    ),
    "GCSToGCSOperator": Transfer(
        Files(_SOURCE_BUCKET, _OBJECTS),
        Files(_OTHER_BUCKET, Call(_copied_objects, _OBJECTS, "destination_object")),
    ),
    "GCSToGoogleDriveOperator": Transfer(
        Files(_SOURCE_BUCKET, "source_object"),
        Files(drive("destination_folder_id"), _either("destination_object", "source_object")),
    ),
    "GCSToLocalFilesystemOperator": Transfer(
        Files(gcs("bucket"), "object_name"), Files(LOCAL, "filename"), when="filename", replaces=always
    ),
    "GCSToSFTPOperator": Transfer(
        Files(_SOURCE_BUCKET, "source_object"),
        Files(_SFTP, _on_sftp),
        replaces=lambda source_object: "*" not in source_object,
    ),
    "GoogleDriveToGCSOperator": Transfer(
        Files(drive("folder_id"), "file_name"), Files(gcs("bucket_name"), "object_name"), replaces=always
    ),
    "GoogleDriveToLocalOperator": Transfer(
        Files(drive("folder_id"), "file_name"), Files(LOCAL, "output_file"), replaces=always
    ),
    "HttpToGCSOperator": Transfer(
        Files(HTTP, or_root("endpoint")), Files(gcs("bucket_name"), "object_name"), replaces=always
    ),
    "LocalFilesystemToGCSOperator": Transfer(
        Files(LOCAL, "src"), Files(gcs("bucket"), _uploaded_objects), replaces=always
    ),
    "LocalFilesystemToGoogleDriveOperator": Transfer(
        Files(LOCAL, "local_paths"), Files(drive("folder_id"), _in_drive_folder)
    ),
    "MSSQLToGCSOperator": _sql_to_gcs(systems.sql_server("mssql_conn_id")),
    "MySQLToGCSOperator": _sql_to_gcs(systems.mysql("mysql_conn_id")),
    "OracleToGCSOperator": _sql_to_gcs(systems.oracle("oracle_conn_id")),
    "PostgresToGCSOperator": _sql_to_gcs(systems.postgres("postgres_conn_id")),
    "PrestoToGCSOperator": _sql_to_gcs(systems.presto("presto_conn_id")),
    "S3ToGCSOperator": Transfer(Files(s3("bucket"), or_root("prefix")), Files(gcs(), _from_s3)),
    "SFTPToGCSOperator": Transfer(
        Files(_SFTP, "source_path"),
        Files(gcs("destination_bucket"), _from_sftp),
        replaces=lambda source_path, fail_on_file_not_exist=True: fail_on_file_not_exist and "*" not in source_path,
    ),
    "TrinoToGCSOperator": _sql_to_gcs(systems.trino("trino_conn_id")),
}
