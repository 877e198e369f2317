"""An entry: which of an operator's attributes give the source, the destination and the columns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

from airflow_ol_ext.databases.names import without_query
from airflow_ol_ext.lineage.steps import explain
from airflow_ol_ext.operators.description import TaskLineage
from airflow_ol_ext.operators.transfers.ends import End, Files, Reading, Tables
from airflow_ol_ext.operators.transfers.values import Value


def by_position() -> str:
    """By position."""
    return "position"


def by_name() -> str:
    """By name."""
    return "name"


@dataclass(frozen=True)
class Transfer:
    source: End
    destination: Tables | Files
    match: Value | None = None
    """How the destination's columns are filled; None where that is unknown. The manual quotes its docstring."""
    _: KW_ONLY
    also_runs: tuple[Value, ...] = ()
    """SQL that runs on the destination's connection."""
    lifecycle: Value | None = None
    rows: Value | None = None
    when: Value | None = None
    """If this is false, the task moves nothing in this way."""

    @property
    def cases(self) -> tuple[Transfer, ...]:
        return (self,)

    def __call__(self, operator: Any, lineage: TaskLineage) -> None:
        read = Reading(operator, lineage.is_incomplete)
        if self.when is not None and not read(self.when):
            return
        sources: list[Any] = []
        destinations: list[Any] = []
        match = None
        # Each end is said as soon as it is known: naming the next one may fail, or wait on a connection.
        with _reporting(lineage, "destination"):
            destinations = self.destination.places(read)
            for place in destinations:
                lineage.writes(place)
            for sql in filter(None, map(read, self.also_runs)):
                lineage.runs_sql(read.connection(self.destination.system), sql)
            for place in destinations if self.lifecycle or self.rows else ():
                lineage.writes(place, lifecycle=read(self.lifecycle), rows=read(self.rows))
        with _reporting(lineage, "source"):
            sources = self.source.places(read)
            paths = self.source.paths(read) if isinstance(self.source, Files) else []
            # The query of `orders?select=*&key=...` is no pattern, and may hold a secret.
            if patterns := [path for path in map(without_query, paths) if "*" in path]:
                read.report(f"{patterns[0]} is a pattern, so its folder is reported and not the files that it matches")
        with _reporting(lineage, "columns"):
            match = read(self.match)
        for source in sources:
            if match is None or not destinations:
                lineage.reads(source)
            for place in destinations if match is not None else ():
                lineage.copies(source, place, columns=match)


class OneOf:
    """An operator that moves data in several ways, each with its ``when``."""

    def __init__(self, *cases: Transfer) -> None:
        self.cases = cases

    def __call__(self, operator: Any, lineage: TaskLineage) -> None:
        for case in self.cases:
            case(operator, lineage)


@contextmanager
def _reporting(lineage: TaskLineage, part: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        lineage.is_incomplete(f"the transfer's {part} cannot be told in full: {explain(error)}")
