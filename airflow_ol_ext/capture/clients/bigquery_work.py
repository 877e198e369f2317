"""From BigQuery's jobs and requests, in the terms of its REST API, to statements and moves."""

from collections.abc import Hashable, Iterator
from typing import Any

from airflow_ol_ext.capture.clients import files
from airflow_ol_ext.capture.clients.calls import Given
from airflow_ol_ext.capture.clients.jobs import AsHook, jobs
from airflow_ol_ext.capture.clients.labels import column_names
from airflow_ol_ext.capture.clients.moves import Move
from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.databases import bigquery_jobs
from airflow_ol_ext.lineage.steps import Table


def started(client: Any, project: str, job: Hashable, configuration: Given, answer: Given, file: object = None) -> None:
    query = configuration.get("query") or {}
    endpoint = _endpoint(client, *bigquery_jobs.defaults(query, project))
    if not query:
        jobs().started(job, list(_moves(endpoint, configuration, file)))
    elif not query.get("destinationTable"):
        made = answer.get("statistics", answer).get("sessionInfo", {}).get("sessionId")
        jobs().sent(job, endpoint, [query["query"]], bigquery_jobs.properties(query).get("session_id") or made)
    elif rows := jobs().query(endpoint, query["query"]):
        table = _table(endpoint, query["destinationTable"])
        jobs().started(job, [Move(rows, table, replaces=bigquery_jobs.overwrites(query), match="name")])
    for definition in (query.get("tableDefinitions") or {}).values():
        for uri in definition.get("sourceUris", ()):
            files.read(uri)


def note_state(job: Hashable, answer: Any, *, is_of_results: bool, is_refused: bool = False) -> None:
    if isinstance(answer, Exception):
        # Asking for the results of a job that failed raises its error. Other errors are those of the asking.
        code = getattr(answer, "code", None)
        is_the_jobs = code in (400, 409) or (code == 404 and "Not found: Job" not in str(answer))
        if is_refused or (is_of_results and is_the_jobs):
            jobs().ended(job, has_failed=True)
    elif answer.get("jobComplete") or answer.get("status", {}).get("state") == "DONE":
        rows = answer.get("statistics", {}).get("query", answer).get("numDmlAffectedRows")
        jobs().ended(job, has_failed="errorResult" in answer.get("status", {}), rows=rows and int(rows))


def dropped(client: Any, reference: Given) -> None:
    endpoint, name = _endpoint(client, reference["projectId"], None, None), bigquery_jobs.table_name(reference)
    is_partition = "$" in reference["tableId"]
    text = f"DELETE FROM {name} WHERE _PARTITIONTIME = ?" if is_partition else f"DROP TABLE {name}"
    jobs().sent(job := object(), endpoint, [text])
    jobs().ended(job, has_failed=False)


def inserted(client: Any, reference: Given, request: Given, answer: Given) -> None:
    rows, refused = request["rows"], {each["index"] for each in answer.get("insertErrors", ())}
    if len(refused) < len(rows):
        keys = {key: None for row in rows for key in row["json"]}
        # A key that the table lacks is then dropped, and may be anything.
        columns = None if request.get("ignoreUnknownValues") or refused else column_names(keys)
        files.add(Move(None, _table(_endpoint(client, reference["projectId"], None, None), reference), columns))


def listed(client: Any, reference: Given, columns: list[str], *, takes_all: bool) -> None:
    table = _table(_endpoint(client, reference["projectId"], None, None), reference)
    files.add(Move(table, None, tuple(columns) or None, takes_all))


def _moves(endpoint: Endpoint, configuration: Given, file: object) -> Iterator[Move]:
    if load := configuration.get("load"):
        fields = [field["name"] for field in (load.get("schema") or {}).get("fields") or ()]
        table = _table(endpoint, load["destinationTable"], fields)
        match = "position" if bigquery_jobs.loads_by_position(load.get("sourceFormat", "CSV"), load) else "name"
        for source in map(files.name_of, load.get("sourceUris") or [file]):
            yield Move(source, table, replaces=bigquery_jobs.overwrites(load), match=source and match)
    elif copy := configuration.get("copy"):
        table = _table(endpoint, copy["destinationTable"])
        for reference in copy.get("sourceTables") or [copy["sourceTable"]]:
            yield Move(_table(endpoint, reference), table, replaces=bigquery_jobs.overwrites(copy), match="name")
    elif (extract := configuration.get("extract")) and "sourceTable" in extract:
        for uri in extract.get("destinationUris") or [extract["destinationUri"]]:
            table = _table(endpoint, extract["sourceTable"])
            yield Move(table, files.name_of(uri), replaces="*" not in uri, match="name")


def _endpoint(client: Any, *defaults: str | None) -> Endpoint:
    return jobs().endpoint("bigquery.BIGQUERY", "bigquery_catalog", AsHook(client), *defaults)


def _table(endpoint: Endpoint, reference: Given, columns: list[str] | None = None) -> Table:
    return Table(endpoint, bigquery_jobs.table_name(reference), columns=columns or None)
