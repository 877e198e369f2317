"""The statements that Athena and the Redshift Data API are sent through boto3."""

from typing import Any

from airflow_ol_ext.capture.clients.calls import Given
from airflow_ol_ext.capture.clients.jobs import AsHook, jobs

_HAS_FAILED = {"SUCCEEDED": False, "FINISHED": False, "FAILED": True, "CANCELLED": None, "ABORTED": True}
"""Athena may have written some files of a query that was cancelled."""
_ACCESS = {
    "ClusterIdentifier": "cluster_identifier",
    "WorkgroupName": "workgroup_name",
    "DbUser": "db_user",
    "SecretArn": "secret_arn",
}


def note(client: Any, operation: str, request: Given, answer: Given) -> None:
    hook = AsHook(client, client.meta.region_name)
    if operation == "StartQueryExecution":
        context = request.get("QueryExecutionContext") or {}
        place = context.get("Catalog"), context.get("Database")
        endpoint = jobs().endpoint("athena.ATHENA_API", "athena_catalog", hook, *place)
        jobs().sent(answer["QueryExecutionId"], endpoint, [request["QueryString"]])
    elif operation in ("GetQueryExecution", "BatchGetQueryExecution"):
        for query in answer.get("QueryExecutions") or filter(None, [answer.get("QueryExecution")]):
            _note_state(query.get("QueryExecutionId"), query.get("Status", {}).get("State"))
    elif operation in ("ExecuteStatement", "BatchExecuteStatement"):
        _note_statements(hook, request, answer)
    elif operation == "DescribeStatement":
        _note_state(request["Id"], answer.get("Status"))


def _note_statements(hook: AsHook, request: Given, answer: Given) -> None:
    """Only the first request of a session says where that is."""
    session, known = request.get("SessionId") or answer.get("SessionId"), jobs()
    endpoint = known.endpoint_of_session(session)
    if endpoint is None:
        access = {
            ours: value for theirs, ours in _ACCESS.items() if (value := request.get(theirs) or answer.get(theirs))
        }
        database = request.get("Database") or answer.get("Database")
        endpoint = known.endpoint("redshift.REDSHIFT_DATA_API", "redshift_data_catalog", hook, database, **access)
    known.sent(answer["Id"], endpoint, request.get("Sqls") or [request["Sql"]], session)


def _note_state(job: str | None, state: str | None) -> None:
    if state in _HAS_FAILED:
        jobs().ended(job, has_failed=_HAS_FAILED[state])
