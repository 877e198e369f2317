"""Google's other services that move data. Their work cannot be followed, and the event says so."""

from types import ModuleType

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given

_REQUESTS = {
    "aiplatform": ("program", "CreateCustomJob CreatePipelineJob CreateTrainingPipeline CreateBatchPredictionJob"),
    "batch": ("container", "CreateJob"),
    "bigquery_datatransfer": ("program", "StartManualTransferRuns"),
    "bigquery_storage": ("driver", "CreateReadSession CreateWriteStream"),
    "bigtable": ("driver", "ReadRows MutateRow MutateRows"),
    "dataflow": ("program", "CreateJob CreateJobFromTemplate LaunchTemplate LaunchFlexTemplate"),
    "dataform": ("program", "CreateWorkflowInvocation"),
    "dataproc": ("program", "SubmitJob CreateBatch InstantiateWorkflowTemplate InstantiateInlineWorkflowTemplate"),
    "datastore": ("driver", "Commit Lookup RunQuery"),
    "firestore": ("driver", "Commit BatchGetDocuments BatchWrite RunQuery"),
    "functions": ("program", "CallFunction"),
    "run": ("container", "RunJob"),
    "spanner": ("driver", "ExecuteSql ExecuteBatchDml Read Commit"),
    "storage_transfer": ("program", "CreateTransferJob RunTransferJob"),
}
"""Of the generated clients, by package."""

_METHODS = {
    "bigquery": ("driver", "jobs.insert jobs.query tabledata.insertAll tabledata.list"),
    "cloudfunctions": ("program", "functions.call"),
    "dataflow": ("program", "jobs.create templates.create templates.launch flexTemplates.launch"),
    "dataproc": ("program", "jobs.submit jobs.submitAsOperation batches.create"),
    "sheets": ("driver", "values.get values.batchGet values.update values.batchUpdate values.append"),
    "sqladmin": ("program", "instances.export instances.import"),
    "sql": ("program", "instances.export instances.import"),
    "storage": ("driver", "objects.insert objects.copy objects.rewrite"),
    "storagetransfer": ("program", "transferJobs.create transferJobs.run"),
}
"""Of the clients that are built from a discovery document, by service."""


def wrap(module: ModuleType) -> None:
    if module.__name__ == "googleapiclient.http":
        calls.after(module.HttpRequest, "execute", _note_method)
    else:
        calls.after(module._GapicCallable, "__call__", _note_request)


def _note_method(_: object, given: Given) -> None:
    service, *parts = str(given["self"].methodId).split(".")
    cause, methods = _METHODS.get(service, ("", ""))
    if (method := ".".join(parts[-2:])) in methods.split():
        wrapping.note_unseen(f"it called {method} of Google's {service}, whose work cannot be followed", cause)


def _note_request(_: object, given: Given) -> None:
    kind = type(next(iter(given.get("args", ())), given.get("request")))
    service = kind.__module__.removeprefix("google.cloud.").partition("_v")[0]
    cause, requests = _REQUESTS.get(service, ("", ""))
    # BigQuery's own client fetches a query's results through the Storage API.
    if (name := kind.__name__.removesuffix("Request")) in requests.split() and not calls.is_within(
        "google.cloud.bigquery."
    ):
        wrapping.note_unseen(f"it called {name} of Google's {service}, whose work cannot be followed", cause)
