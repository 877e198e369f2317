"""The saved page. It holds the answers that the API would give, each compressed alone and read when it is needed."""

import base64
import json
import zlib
from collections.abc import Iterator

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.graph._model import Column, Job, Table
from airflow_ol_ext.graph._times import iso
from airflow_ol_ext.web import answers
from airflow_ol_ext.web.page import page_html
from airflow_ol_ext.web.records import Json, Records, spread
from airflow_ol_ext.web.viewer import Viewer

_HOPS_AN_ANSWER, _HOPS_A_JOB = 50, 5
"""What these cost to make, beside their hops."""


class Report:
    """Its parts have the names that `assets/sources.js` asks for."""

    def __init__(self, graph: LineageGraph, start: str | None, max_hops: int) -> None:
        self.records = records = Records(graph, Viewer())
        self._opening = None if start is None else graph._names.job(start) or _one(graph._names.find(start))
        self._parts: dict[str, str] = {}
        self.add("index", records.index())
        self.add("overview", answers.overview(records, answers.opening_table(records)))
        for table in records.lineage.tables:
            self.add(f"table {table.label}", records.table(table))
        for job in records.jobs:
            self.add(f"job {records.key(job)}", records.job(job))
        for dag in dict.fromkeys(job.dag for job in records.jobs if job.dag and job.exists):
            self.add(f"dag {dag}", answers.dag_answer(records, dag))
        self.has_every_trail = self._add_trails(max_hops)

    def add(self, name: str, part: Json) -> None:
        self._parts[name] = base64.b64encode(
            zlib.compress(json.dumps(part, separators=(",", ":")).encode(), 3)
        ).decode()

    def add_answer(self, answer: Json) -> None:
        self.add("answer " + "\n".join(filter(None, map(answer.get, ("job", "table", "column")))), answer)

    def html(self, title: str) -> str:
        now = iso(self.records.graph._as_of)
        return page_html(title, {"start": self._link(self._opening), "now": now, "parts": self._parts})

    def _add_trails(self, max_hops: int) -> bool:
        """Together they can grow as the square of the graph. Past the limit, the page follows the edges by itself."""
        hops = 0
        for selected in dict.fromkeys(self._nearest_first()):
            if hops > max_hops:
                return False
            if isinstance(selected, Column):
                answer = answers.column_answer(self.records, selected)
            else:
                answer = answers.job_answer(self.records, selected)
            self.add_answer(answer)
            sizes = (len(trail["hops"]["rows"]) + _HOPS_A_JOB * len(trail["jobs"]) for trail in answer["trails"])
            hops += _HOPS_AN_ANSWER + sum(sizes)
        return True

    def _nearest_first(self) -> Iterator[Column | Job]:
        records, opening = self.records, self._opening
        centre: Table | None = opening.table if isinstance(opening, Column) else answers.opening_table(records)
        if isinstance(opening, Job):
            centre = next((step.target for step in opening.steps if step.target), centre)
        yield from [opening] if opening else ()
        for table in (*(spread(records, centre) if centre else ()), *records.lineage.tables):
            yield from (table.whole, *table.columns.values(), *records.writers(table))
        yield from records.jobs

    def _link(self, selected: Column | Job | None) -> Json:
        if isinstance(selected, Column):
            return {"table": selected.table.label, "column": selected.name}
        return {"job": selected and self.records.key(selected)}


def _one(columns: list[Column]) -> Column:
    return columns[0] if len(columns) == 1 else columns[0].table.whole
