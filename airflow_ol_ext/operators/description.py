"""The vocabulary that built-in extractors, users' extractors and mixins share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from airflow_ol_ext.lineage.steps import (
    Access,
    ColumnEdge,
    ColumnMatch,
    Copy,
    DirectSubtype,
    Facet,
    IndirectSubtype,
    Lifecycle,
    Problem,
    Query,
    RunSql,
    Step,
    Storage,
    as_it_is_now,
)


class TaskLineage:
    """What a task does to data. No method raises or waits: a wrong value shows in the event's ``extractionError``."""

    def __init__(self) -> None:
        self._steps: list[Step] = []

    def reads(
        self,
        place: Storage | Query,
        *,
        rows: int | None = None,
        size: int | None = None,
        files: int | None = None,
        facets: Mapping[str, Any] | None = None,
    ) -> None:
        """``size`` is in bytes. Counts for one dataset add up, so call it for each batch."""
        self._add(Access(_kept(place), False, rows, size, files, None, _kept(facets)))

    def writes(
        self,
        place: Storage,
        *,
        rows: int | None = None,
        size: int | None = None,
        files: int | None = None,
        lifecycle: Lifecycle | None = None,
        facets: Mapping[str, Any] | None = None,
    ) -> None:
        """As ``reads``. ``lifecycle`` is reported only if the task succeeds."""
        self._add(Access(_kept(place), True, rows, size, files, lifecycle, _kept(facets)))

    def runs_sql(self, connection: object, sql: str | Sequence[str]) -> None:
        """All SQL for one connection is read as one script, so temporary tables are traced from call to call."""
        self._add(RunSql(connection, as_it_is_now(sql)))

    def copies(self, source: Storage | Query, destination: Storage, *, columns: ColumnMatch = None) -> None:
        """``columns`` is ``"position"``, ``"name"`` or ``{destination: source}``. Without it there are no edges."""
        self._add(Copy(_kept(source), _kept(destination), _kept(columns)))

    def edge(
        self,
        source: tuple[Storage, str],
        target: tuple[Storage, str] | Storage,
        subtype: DirectSubtype | IndirectSubtype,
        *,
        masking: bool = False,
    ) -> None:
        """Say that a column of an input feeds a column of an output, or, with no column there, shapes all its rows.

        ``edge((orders, "price"), (totals, "total"), "AGGREGATION")``; ``edge((orders, "status"), totals, "FILTER")``.
        The subtype decides whether the edge is DIRECT or INDIRECT.
        """
        self._add(ColumnEdge(*_place_and_column(source), *_place_and_column(target), subtype, masking))

    def run_facet(self, name: str, facet: object) -> None:
        """``facet`` is one of openlineage-python's, or comes from ``airflow_ol_ext.events.custom_facet``."""
        self._add(Facet("run", name, facet))

    def job_facet(self, name: str, facet: object) -> None:
        self._add(Facet("job", name, facet))

    def is_incomplete(self, reason: str) -> None:
        """Say in ``extractionError`` that something is missing, so that nobody takes the lineage for the whole."""
        self._add(Problem(reason))

    def _add(self, step: Step) -> None:
        self._steps.append(step)


def steps_of(lineage: TaskLineage) -> list[Step]:
    return list(lineage._steps)


def add_steps(lineage: TaskLineage, steps: Iterable[Step]) -> None:
    lineage._steps.extend(steps)


def _kept(value: Any) -> Any:
    """Steps hold whatever they were given until ``checking`` sees them; the caller may change a dictionary by then."""
    return dict(value) if isinstance(value, dict) else value


def _place_and_column(end: Any) -> tuple[Any, Any]:
    return (end[0], end[1]) if isinstance(end, tuple | list) and len(end) == 2 else (end, None)
