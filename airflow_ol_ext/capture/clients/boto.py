"""botocore and aiobotocore, which every call to AWS passes."""

import sys
from types import ModuleType
from typing import Any
from urllib.parse import unquote

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given, files

_S3_READS = ("GetObject", "SelectObjectContent")
_S3_WRITES = ("PutObject", "CompleteMultipartUpload")
_S3_COPIES = ("CopyObject", "UploadPartCopy")
_SQL_SERVICES = ("athena", "redshift-data")

_JOBS = {
    "appflow": "StartFlow",
    "athena": "StartCalculationExecution",
    "databrew": "StartJobRun",
    "datasync": "StartTaskExecution",
    "dms": "StartReplicationTask StartReplication",
    "dynamodb": "ExportTableToPointInTime ImportTable",
    "emr": "RunJobFlow AddJobFlowSteps StartNotebookExecution",
    "emr-containers": "StartJobRun",
    "emr-serverless": "StartJobRun",
    "glue": "StartJobRun StartWorkflowRun RunStatement",
    "lambda": "Invoke InvokeAsync InvokeWithResponseStream",
    "rds": "StartExportTask",
    "s3control": "CreateJob",
    "sagemaker": "CreateProcessingJob CreateTrainingJob CreateTransformJob StartPipelineExecution",
    "stepfunctions": "StartExecution StartSyncExecution",
}
_CONTAINERS = {"batch": "SubmitJob", "ecs": "RunTask StartTask"}
_ROWS = {
    "dynamodb": "GetItem PutItem UpdateItem DeleteItem Query Scan BatchGetItem BatchWriteItem TransactGetItems "
    "TransactWriteItems ExecuteStatement BatchExecuteStatement ExecuteTransaction",
    "firehose": "PutRecord PutRecordBatch",
    "kinesis": "GetRecords PutRecord PutRecords",
    "rds-data": "ExecuteStatement BatchExecuteStatement",
    "timestream-query": "Query",
    "timestream-write": "WriteRecords",
}
"""These three move data where we cannot follow. Polling and housekeeping are not among them."""


def wrap(module: ModuleType) -> None:
    package = module.__name__.partition(".")[0]
    wrapping.require_version(sys.modules["botocore"].__version__, (1, 23), 1)
    calls.after(module.BaseClient if package == "botocore" else module.AioBaseClient, "_make_api_call", _note)


def _note(answer: Any, given: Given) -> None:
    client, operation, request = given["self"], given["operation_name"], given["api_params"]
    service = client.meta.service_model.service_name
    if service == "s3":
        _note_object(operation, request)
    elif service in _SQL_SERVICES:
        from airflow_ol_ext.capture.clients import aws_sql

        aws_sql.note(client, operation, request, answer)
    for cause, operations in (("program", _JOBS), ("container", _CONTAINERS), ("driver", _ROWS)):
        if operation in operations.get(service, "").split():
            wrapping.note_unseen(f"it called {operation} of AWS {service}, whose work cannot be followed", cause)


def _note_object(operation: str, request: Given) -> None:
    # The transfer's own entry knows who asked, and the local file.
    if operation not in (*_S3_READS, *_S3_WRITES, *_S3_COPIES) or calls.is_within("s3transfer.tasks"):
        return
    url, is_on_behalf = object_url(request["Bucket"], request["Key"]), calls.is_for_fsspec()
    if operation in _S3_READS:
        files.read(url, is_on_behalf=is_on_behalf)
    elif operation in _S3_WRITES:  # s3fs appends by sending the whole object again.
        files.written(url, replaces=not (is_on_behalf or "WriteOffsetBytes" in request), is_on_behalf=is_on_behalf)
    elif operation == "CopyObject":
        files.copied(source_url(request["CopySource"]), url, is_on_behalf=is_on_behalf)
    else:  # The object is written only once the upload is completed.
        files.read(source_url(request["CopySource"]), is_on_behalf=is_on_behalf)


def object_url(bucket: str, key: str) -> str | None:
    """None for a folder's marker."""
    return None if key.endswith("/") else f"s3://{bucket}/{key}"


def source_url(source: Any) -> str | None:
    """botocore has made a quoted text of the caller's dictionary by the time that a call returns."""
    if not isinstance(source, str):
        return object_url(source["Bucket"], source["Key"])
    bucket, _, key = source.partition("?versionId=")[0].lstrip("/").partition("/")
    return object_url(bucket, unquote(key))
