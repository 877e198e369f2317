"""The saved page. It holds the answers that the API would give, each compressed alone and read when it is needed."""

import base64
import json
import zlib
from collections.abc import Iterator
from pathlib import Path

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.graph._model import Column, Job, Table
from airflow_ol_ext.graph._times import iso
from airflow_ol_ext.web import answers
from airflow_ol_ext.web.page import page_html
from airflow_ol_ext.web.records import Json, Records, spread
from airflow_ol_ext.web.viewer import Viewer

_HOPS_AN_ANSWER = 50
"""What one without hops costs to make."""


def write_report(graph: LineageGraph, path: Path, title: str, start: str | None, max_hops: int) -> None:
    records = Records(graph, Viewer())
    opening = graph._names.job(start) or _one(graph._names.find(start)) if start is not None else None
    parts = {name: _compressed(part) for name, part in _parts(records, opening, max_hops)}
    data = {"start": _link(records, opening), "now": iso(graph._as_of), "parts": parts}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page_html(title, data).encode())


def _one(columns: list[Column]) -> Column:
    return columns[0] if len(columns) == 1 else columns[0].table.whole


def _link(records: Records, selected: Column | Job | None) -> Json:
    if isinstance(selected, Column):
        return {"table": selected.table.label, "column": selected.name}
    return {"job": selected and records.key(selected)}


def _parts(records: Records, opening: Column | Job | None, max_hops: int) -> Iterator[tuple[str, Json]]:
    """By the names that `assets/sources.js` asks for."""
    yield "index", records.index()
    yield "overview", answers.overview(records)
    yield from ((f"table {table.label}", records.table(table)) for table in records.lineage.tables)
    yield from ((f"job {records.key(job)}", records.job(job)) for job in records.jobs)
    for dag in dict.fromkeys(job.dag for job in records.jobs if job.dag and job.exists):
        yield f"dag {dag}", answers.dag_answer(records, dag)
    for selected in dict.fromkeys(_nearest_first(records, opening)):
        if isinstance(selected, Job):
            answer = answers.job_answer(records, selected)
        else:
            answer = answers.column_answer(records, selected)
        yield "answer " + "\n".join(filter(None, _link(records, selected).values())), answer
        max_hops -= _HOPS_AN_ANSWER + sum(
            len(trail["hops"]["rows"]) + 5 * len(trail["jobs"]) for trail in answer["trails"]
        )
        if max_hops < 0:
            break


def _nearest_first(records: Records, opening: Column | Job | None) -> Iterator[Column | Job]:
    """The trails of all columns together can grow as the square of the graph, so a large one has only the first."""
    centre: Table | None = opening.table if isinstance(opening, Column) else answers.opening_table(records)
    if isinstance(opening, Job):
        centre = next((step.target for step in opening.steps if step.target), centre)
    yield from [opening] if opening else ()
    for table in (*(spread(records, centre) if centre else ()), *records.lineage.tables):
        yield from (table.whole, *table.columns.values(), *records.writers(table))
    yield from records.jobs


def _compressed(part: Json) -> str:
    return base64.b64encode(zlib.compress(json.dumps(part, separators=(",", ":")).encode(), 3)).decode()
