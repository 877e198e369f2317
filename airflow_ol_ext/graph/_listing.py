"""The answer to `list`: tables, columns, jobs or edges, as rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from airflow_ol_ext.graph._blind_spots import BlindSpot, BlindSpots
from airflow_ol_ext.graph._contents import NOW, Contents, visits_of
from airflow_ol_ext.graph._courses import Code
from airflow_ol_ext.graph._failures import failures_of
from airflow_ol_ext.graph._model import Column, Edge, Lineage, Step, Table
from airflow_ol_ext.graph._names import Patterns, without_date
from airflow_ol_ext.graph._times import iso

READ, ONLY_WRITTEN, NOT_KNOWN, UNUSED = "read", "only written", "not known", "unused"
HEADERS = {
    "tables": ("namespace", "table", "members", "columns", "last_write", "job", "use"),
    "columns": ("namespace", "table", "column", "type", "use"),
    "jobs": ("job", "dag", "owners", "last_run", "state", "reads", "writes", "use"),
    "edges": (
        *("source_namespace", "source", "field", "target_namespace", "target", "column"),
        *("type", "subtype", "masking", "gap", "job", "current"),
    ),
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    kind: str
    rows: list[Row]
    left_out: dict[str, int]
    """With ``unused``: how many others are only written, or may be used in a blind spot."""
    blind_spots: list[BlindSpot]

    def to_dict(self) -> dict[str, Any]:
        spots = [spot.to_dict() for spot in self.blind_spots]
        return {self.kind: self.rows, "left_out": self.left_out, "complete": not spots, "blind_spots": spots}


class Lister:
    def __init__(self, lineage: Lineage, contents: Contents, spots: BlindSpots) -> None:
        self._lineage = lineage
        self._contents = contents
        self._code = Code(contents)
        self._hiding = {part.job for part in lineage.hidden if part.like is None}
        self._spots_on = cache(lambda table: spots.around([table.whole], [], self._code))

    def listing(self, kind: str, pattern: str, *, unused: bool) -> Listing:
        if kind not in HEADERS or (unused and kind == "edges"):
            raise ValueError(f"cannot list {'unused ' * unused}{kind}")
        rows: list[Row] = list(getattr(self, f"_{kind}")(Patterns([pattern])))
        counts = (
            {use: sum(row.get("use") == use for row in rows) for use in (ONLY_WRITTEN, NOT_KNOWN)} if unused else {}
        )
        spots = dict.fromkeys(spot for row in rows for spot in row.pop("spots", ()))
        return Listing(kind, [row for row in rows if not unused or row["use"] == UNUSED], counts, list(spots))

    def _families(self) -> Iterable[list[Table]]:
        families: dict[str, list[Table]] = {}
        for table in self._lineage.tables:
            if not self._is_dropped(table):
                families.setdefault(table.family, []).append(table)
        return families.values()

    def _is_dropped(self, table: Table) -> bool:
        timeline = self._contents.of(table.whole)
        is_last = bool(timeline.clears) and all(span.step.write.does == "drop" for span in timeline.held())
        is_last = is_last or (table.is_view and table.defined_until < NOW)
        return is_last and not self._code.first(table.whole)

    def _tables(self, wanted: Patterns) -> Iterator[Row]:
        for tables in self._families():
            if any(map(wanted.has_table, tables)):
                last = max(filter(None, (table.last_write for table in tables)), default=None)
                yield {
                    **_family_row(tables),
                    "columns": len([column for column in tables[-1].present_columns() if column.name]),
                    "last_write": iso(last and last.time),
                    "job": last and last.job,
                    **self._use_of_tables(tables),
                }

    def _use_of_tables(self, tables: list[Table]) -> Row:
        """As `impact` of the whole table has it, but a job that fills a table does not make it used."""
        if any(step.target is not table for table in tables for step in self._code.first(table.whole)):
            return {"use": READ}
        spots = [spot for table in tables for spot in self._spots_on(table)]
        return {"use": NOT_KNOWN if spots else UNUSED, "spots": spots}

    def _columns(self, wanted: Patterns) -> Iterator[Row]:
        for tables in self._families():
            by_name: dict[str | None, list[Column]] = {}
            for column in (column for table in tables for column in table.present_columns() if column.name):
                by_name.setdefault(column.name, []).append(column)
            for name, columns in by_name.items():
                if wanted.has_name(str(name)) or any(map(wanted.has_column, columns)):
                    yield {
                        **_family_row(tables),
                        "column": name,
                        "type": columns[-1].type or None,
                        **self._use(columns),
                    }

    def _use(self, columns: list[Column]) -> Row:
        """A column is unused only if `impact` would say that nothing is affected."""
        doubts: list[bool] = []
        for column in columns:
            edges = (edge for step in self._code.first(column) for edge in step.edges_from.get(column, ()))
            if any(map(self._code.allows, edges)):
                return {"use": READ}
            failures = failures_of([column], self._code)
            if any(each.is_sure and each.reason != "writes it" for each in failures):
                return {"use": READ}
            doubts += [not each.is_sure and each.step.target is not column.table for each in failures]
            shared = (edge for step in self._code.first(column) for edge in step.edges_from.get(column.table.whole, ()))
            doubts += [True for edge in shared if edge.gap != "rows_only"]
        spots = [spot for column in columns for spot in self._spots_on(column.table)]
        return {"use": NOT_KNOWN if spots or any(doubts) else ONLY_WRITTEN if doubts else UNUSED, "spots": spots}

    def _jobs(self, wanted: Patterns) -> Iterator[Row]:
        for job in self._lineage.jobs:
            if job.exists and wanted.has_job(job.name, job.dag):
                steps = self._code.current(job.steps)
                outputs = list({step.target: None for step in steps if step.target and step.fills})
                yield {
                    **job.to_dict(),
                    "last_run": iso(job.runs[-1].time),
                    "state": job.runs[-1].state,
                    "reads": sorted({table.family for step in steps if not step.fetches for table in step.reads}),
                    "writes": sorted({table.family for table in outputs}),
                    **(self._use_of_tables(outputs) if outputs and job not in self._hiding else {"use": NOT_KNOWN}),
                }

    def _edges(self, wanted: Patterns) -> Iterator[Row]:
        rows: dict[tuple[object, ...], Row] = {}
        for edge, is_current in live_edges(self._lineage, self._contents):
            if any(end and wanted.has_column(end) for end in (edge.source, edge.target)):
                row = {**_end(edge.source, "source", "field"), **_end(edge.target, "target", "column")}
                row |= {**edge.flow.to_dict(), "gap": edge.gap, "job": edge.step.job.name or None}
                known = rows.setdefault(tuple(row.values()), row)
                known["current"] = is_current or known.get("current", False)
        return iter(rows.values())


def live_edges(lineage: Lineage, contents: Contents) -> Iterator[tuple[Edge, bool]]:
    """Those of today's code, marked True, and those of other writes that a table still holds."""
    code = Code(contents)
    held: dict[Step, int] = {}
    for table in lineage.tables:
        held |= visits_of(contents.of(table.whole).held())
    steps = dict.fromkeys([*(step for job in lineage.jobs for step in job.steps), *held])
    current = code.current(list(steps))
    for step in (step for step in steps if step in held or step in current):
        for edge in step.edges:
            is_current = step in current and code.allows(edge)
            if is_current or step in held:
                yield edge, is_current


def _family_row(tables: list[Table]) -> Row:
    name = without_date(tables[0].name) if len(tables) > 1 else tables[0].name
    return {"namespace": tables[0].namespace, "table": name, "members": len(tables)}


def _end(column: Column | None, table_key: str, column_key: str) -> Row:
    table = column and column.table
    return {
        f"{table_key}_namespace": table and table.namespace,
        table_key: table and table.name,
        column_key: column and column.name,
    }
