"""The transfers of the microsoft.azure provider."""

import posixpath

from airflow_ol_ext.operators.transfers import systems
from airflow_ol_ext.operators.transfers.ends import Files, Rows
from airflow_ol_ext.operators.transfers.stores import AZURE_BLOB, LOCAL, data_lake, gcs, s3, sftp
from airflow_ol_ext.operators.transfers.transfer import OneOf, Transfer, always, by_name
from airflow_ol_ext.operators.transfers.values import Call, or_root


def _under_gcs_prefix(
    blob_prefix: str, prefix: str | None, keep_directory_structure: bool, flatten_structure: bool
) -> str:
    if flatten_structure or not prefix:
        return blob_prefix
    return posixpath.join(blob_prefix, "" if keep_directory_structure else prefix, prefix)


def _blob_from_s3(blob_name: str | None, blob_prefix: str | None, s3_key: str | None) -> str | None:
    return blob_name or (blob_prefix and f"{blob_prefix}/{posixpath.basename(s3_key or '')}")


TRANSFERS: dict[str, Transfer | OneOf] = {
    "GCSToAzureBlobStorageOperator": Transfer(
        Files(gcs("gcs_bucket"), or_root("prefix")), Files(AZURE_BLOB, _under_gcs_prefix)
    ),
    "LocalFilesystemToADLSOperator": Transfer(Files(LOCAL, "local_path"), Files(data_lake(), "remote_path")),
    "LocalFilesystemToWasbOperator": Transfer(
        Files(LOCAL, "file_path"), Files(AZURE_BLOB, "blob_name"), replaces=always
    ),
    "OracleToAzureDataLakeOperator": Transfer(
        Rows(systems.oracle("oracle_conn_id"), "sql"),
        Files(data_lake(), Call(posixpath.join, "azure_data_lake_path", "filename")),
        by_name,
        replaces=always,
    ),
    "S3ToAzureBlobStorageOperator": Transfer(
        Files(s3("s3_bucket"), lambda s3_key, s3_prefix: s3_key or s3_prefix or ""), Files(AZURE_BLOB, _blob_from_s3)
    ),
    "SFTPToWasbOperator": Transfer(
        Files(sftp("sftp_conn_id"), "sftp_source_path"), Files(AZURE_BLOB, or_root("blob_prefix"))
    ),
}
