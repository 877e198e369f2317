"""What could make an answer wrong, though no edge leads to it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from airflow_ol_ext.graph._loading.builder import Loaded
from airflow_ol_ext.graph._model import Column, Table
from airflow_ol_ext.graph._walk import Hop


class BlindSpot(NamedTuple):
    reason: str
    """One of ``damaged_events``, ``idle_job``, ``extraction_error``, ``view`` and ``letter_case``."""
    message: str

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


def blind_spots(loaded: Loaded, starts: list[Column], hops: list[Hop], *, upstream: bool) -> list[BlindSpot]:
    touched = {column.table for column in starts} | {hop.column.table for hop in hops if hop.column}
    spots = [
        *_damage(loaded),
        *_idle_jobs(loaded, touched, upstream),
        *_twins(loaded, touched),
        *([] if upstream else _undefined_views(loaded, touched)),
        *_unread_code(loaded, hops, upstream),
    ]
    return list(dict.fromkeys(spots))


def _damage(loaded: Loaded) -> Iterator[BlindSpot]:
    if count := loaded.skipped.damaged:
        yield BlindSpot("damaged_events", f"{count:,} damaged {'event was' if count == 1 else 'events were'} skipped")


def _idle_jobs(loaded: Loaded, touched: set[Table], upstream: bool) -> Iterator[BlindSpot]:
    for job in loaded.lineage.idle_jobs:
        if tables := sorted(table.label for table in touched & (job.writes if upstream else job.reads)):
            verb = "write" if upstream else "read"
            yield BlindSpot("idle_job", f"{job.job} may {verb} {', '.join(tables)}, but {job.reason}")


def _twins(loaded: Loaded, touched: set[Table]) -> Iterator[BlindSpot]:
    spellings = defaultdict(list)
    for table in loaded.lineage.tables:
        spellings[table.namespace.casefold(), table.name.casefold()].append(table)
    for tables in spellings.values():
        if not touched.isdisjoint(tables) and not touched.issuperset(tables):
            names = " and ".join(table.label for table in tables)
            yield BlindSpot("letter_case", f"{names} differ only in letter case, and are taken for different tables")


def _undefined_views(loaded: Loaded, touched: set[Table]) -> Iterator[BlindSpot]:
    namespaces = {table.namespace for table in touched}
    for table in loaded.lineage.tables:
        if table._is_undefined_view and table.namespace in namespaces and table not in touched:
            yield BlindSpot("view", f"the view {table.label} may read any table: its definition is not in the events")


def _unread_code(loaded: Loaded, hops: list[Hop], upstream: bool) -> Iterator[BlindSpot]:
    runs_on_trail = {id(hop.edge.runs): hop.edge.runs for hop in hops}
    on_trail = {run for runs in runs_on_trail.values() for run in runs}
    for run in loaded.lineage.runs:
        if run.problems and run not in on_trail:
            verb = "write" if upstream else "read"
            yield BlindSpot("extraction_error", f"{run.job} may {verb} more than it reports: {run.problems[0]}")
