"""BigQuery's client, and so BigQueryHook, its DB-API and pandas-gbq. Only the answers that the task gets are read."""

from __future__ import annotations

import re
from types import ModuleType
from typing import TYPE_CHECKING, Any

from airflow_ol_ext._lazy import LazyModule
from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.calls import Given

if TYPE_CHECKING:
    from airflow_ol_ext.capture.clients import bigquery_work as work
else:
    work = LazyModule("airflow_ol_ext.capture.clients.bigquery_work")

_PATH = r"/projects/([^/]+)/(?:(jobs|queries)(?:/([^/]+))?|datasets/([^/]+)/tables/([^/]+)(/insertAll)?)"


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (3,), 3)
    calls.after(module.Client, "_call_api", _note, _note)
    calls.after(module.Client, "load_table_from_file", _note_upload)
    calls.after(module.Client, "list_rows", _note_rows)  # They may come through the Storage API instead.


def _note(answer: Any, given: Given) -> None:
    """``answer`` may be an exception."""
    if not (path := re.fullmatch(_PATH, given.get("path", ""))):
        return
    client, method, request = given["self"], given.get("method"), given.get("data") or {}
    project, kind, job_id, dataset, table, inserts = path.groups()
    if kind and method == "POST" and not job_id:
        _note_job(client, project, kind, request, answer)
    elif kind and method == "GET" and job_id:
        work.note_state(job_id, answer, is_of_results=kind == "queries")
    elif table and not isinstance(answer, Exception):
        reference = {"projectId": project, "datasetId": dataset, "tableId": table + request.get("templateSuffix", "")}
        if method == "DELETE":
            work.dropped(client, reference)
        elif inserts:
            work.inserted(client, reference, request, answer)


def _note_job(client: Any, project: str, kind: str, request: Given, answer: Any) -> None:
    configuration = request.get("configuration", {}) if kind == "jobs" else {**request, "query": request}
    known = {} if isinstance(answer, Exception) else answer
    code = getattr(answer, "code", None) or 0
    # A conflict may be with the client's own earlier try, and after a time-out the job may be running.
    is_refused = 400 <= code < 500 and code != 409
    if str(configuration.get("dryRun")).lower() == "true" or (is_refused and kind == "jobs"):
        return
    job_id = (known.get("jobReference") or request.get("jobReference") or {}).get("jobId") or object()
    work.started(client, project, job_id, configuration, known)
    work.note_state(job_id, answer, is_of_results=kind == "queries", is_refused=is_refused and kind == "queries")


def _note_upload(job: Any, given: Given) -> None:
    work.started(given["self"], job.project, job.job_id, job._properties["configuration"], {}, given["file_obj"])
    work.note_state(job.job_id, job._properties, is_of_results=False)


def _note_rows(rows: Any, given: Given) -> None:
    table = rows._table.reference.to_api_repr()
    if not table["datasetId"].startswith("_"):  # A query's own results are kept in a hidden dataset.
        columns = [field.name for field in rows.schema]
        work.listed(given["self"], table, columns, takes_all=given.get("selected_fields") is None)
