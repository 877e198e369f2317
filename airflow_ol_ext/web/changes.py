"""A diff as a page: the report of the new side, which opens on what has changed."""

from collections.abc import Iterable, Iterator

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.graph._graph import MAX_HOPS
from airflow_ol_ext.graph._model import Column
from airflow_ol_ext.graph._names import full_name
from airflow_ol_ext.scan.diff import Diff
from airflow_ol_ext.scan.diff.findings import ADDED, BREAKING, CHANGED, EXPOSED, Finding
from airflow_ol_ext.scan.diff.rendering import notes_of, remarks_of, sections_of
from airflow_ol_ext.web.records import Json, Records, packed
from airflow_ol_ext.web.report import Report
from airflow_ol_ext.web.viewer import Viewer

_MARKS = {
    BREAKING: ("removed:", "breaks a task"),
    EXPOSED: ("changed:", "newly raw"),
    CHANGED: ("changed:", "values change"),
    ADDED: ("added:", "added"),
}
_Place = tuple[tuple[str, str], str | None]
"""A table's namespace and name, and a column. The two sides have different objects for it."""
_Mark = tuple[_Place, _Place | None, str, str]
"""Where it is, the source of its edge if it has one, its filter and its label."""


def diff_html(diff: Diff, old: LineageGraph, new: LineageGraph) -> str:
    report, marks = Report(new, None, MAX_HOPS // 10), list(_marks(diff))
    records = _records(report, old, {place: None for mark in marks for place in mark[:2] if place})

    def named(place: _Place | None) -> tuple[str | None, str | None]:
        return (records[place[0]]["label"], _spelt(records[place[0]], place[1])) if place else (None, None)

    rows = ((*named(at), kind, label, "", *named(source), *named(at), kind) for at, source, kind, label in marks)
    report.add(
        "overview",
        {
            "kind": "diff",
            "tables": [record["label"] for record in records.values()],
            "notes": [] if diff.is_complete else ["Incomplete: not all of the change could be checked"],
            "summary": diff.summary(),
            "sections": [[title, [_finding(report, each) for each in found]] for title, _, found in sections_of(diff)],
            "remarks": [[title, list(lines)] for title, lines in remarks_of(diff)],
            "marks": packed(rows),
        },
    )
    return report.html("What this change does")


def _marks(diff: Diff) -> Iterator[_Mark]:
    """Worst first, as the page shows the first tables."""
    for finding in diff.of(*_MARKS):
        mark = _MARKS[finding.kind]
        yield from ((_place(column), None, *mark) for column in finding.columns)
        for hop in finding.hops if finding.kind in (CHANGED, EXPOSED) else ():
            if hop.column:
                yield _place(hop.column), _place(hop.origin), *mark
        for step in finding.job.steps if finding.kind == BREAKING else ():
            read = {(table.namespace, table.name) for table in step.reads}
            for source in map(_place, finding.columns):
                if step.target and source[0] in read:
                    yield _place(step.target.whole), source, "removed:", "its task fails"
    for change, edges in diff.edges.items():
        for edge in edges:
            target = (edge["target_namespace"], edge["target"]), edge["column"]
            yield target, ((edge["source_namespace"], edge["source"]), edge["field"]), f"{change}:", change


def _place(column: Column) -> _Place:
    return (column.table.namespace, column.table.name), column.name


def _records(report: Report, old: LineageGraph, places: Iterable[_Place]) -> dict[tuple[str, str], Json]:
    """The report's own, with the tables and columns that only the old side has."""
    before, after = Records(old, Viewer()), report.records
    earlier, later = ({(each.namespace, each.name): each for each in side.lineage.tables} for side in (before, after))
    records: dict[tuple[str, str], Json] = {}
    for table, column in places:
        if table not in records and table in later:
            records[table] = after.table(later[table])
        elif table not in records:
            records[table] = before.table(earlier[table]) | {"label": full_name(*table), "writers": [], "columns": []}
            report.add_answer(_unnamed(records[table], None))
        if column is not None and _spelt(records[table], column) is None:
            records[table]["columns"].append([column, "", False])
            report.add_answer(_unnamed(records[table], column))
    for record in records.values():
        report.add(f"table {record['label']}", record)
    return records


def _spelt(record: Json, column: str | None) -> str | None:
    names = [name for name, *_ in record["columns"] if column and name.casefold() == column.casefold()]
    return column if column in names else next(iter(names), None)


def _unnamed(record: Json, column: str | None) -> Json:
    answer = {"kind": "column", "table": record["label"], "column": column, "tables": [record["label"]], "trails": []}
    return answer | {"notes": ["Only the old side names it."]}


def _finding(report: Report, finding: Finding) -> Json:
    job = finding.job
    return {
        "kind": _MARKS.get(finding.kind, ("doubt:",))[0],
        "job": job.name,
        "key": report.records.key(job) if job in report.records.jobs else None,
        "lines": [finding.message, *notes_of(finding), *filter(None, [finding.where])],
    }
