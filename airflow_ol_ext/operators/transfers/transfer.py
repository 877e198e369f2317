"""An entry: which of an operator's attributes give the source, the destination and the columns."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

from airflow_ol_ext.databases.names import location_name, without_query
from airflow_ol_ext.lineage.steps import ANYWHERE, OWN_DATASETS, Access, File, Problem, Scope, explain
from airflow_ol_ext.operators.description import TaskLineage, add_placed_sql, add_steps
from airflow_ol_ext.operators.transfers.ends import MOST_FILES, End, Files, Reading, Tables
from airflow_ol_ext.operators.transfers.values import Value


def by_position() -> str:
    """By position."""
    return "position"


def by_name() -> str:
    """By name."""
    return "name"


def always() -> bool:
    return True


@dataclass(frozen=True)
class Transfer:
    source: End
    destination: Tables | Files
    match: Value | None = None
    """How the destination's columns are filled; None where that is unknown. The manual quotes its docstring."""
    _: KW_ONLY
    before: Value | None = None
    """SQL that runs on the destination's connection, as is ``after``."""
    after: Value | None = None
    replaces: Value | None = None
    """Whether a success leaves nothing of what the destination held, where there is no ``lifecycle`` to say so."""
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
        with _reporting(lineage, "destination"):
            add_placed_sql(lineage, read.connection(self.destination.system), read(self.before))
        # Each end is said as soon as it is known: naming the next one may fail, or wait on a connection.
        with _reporting(lineage, "destination"):
            destinations = self.destination.places(read)
            for place in destinations:
                lineage.writes(place)
            for place in destinations if self.lifecycle or self.rows else ():
                lineage.writes(place, lifecycle=read(self.lifecycle), rows=read(self.rows))
            if self._replaces(read):
                add_steps(lineage, [Access(place, writes=True, replaces=True) for place in destinations])
        with _reporting(lineage, "source"):
            sources = self.source.places(read)
            add_steps(lineage, _patterns(self.source.paths(read), sources) if isinstance(self.source, Files) else ())
        with _reporting(lineage, "columns", OWN_DATASETS):
            match = read(self.match)
        for source in sources:
            # A hundred files to a hundred others would be ten thousand copies.
            is_copy = destinations and (match is not None or not isinstance(source, File))
            for place in destinations if is_copy else ():
                lineage.copies(source, place, columns=match)
            if not is_copy:
                lineage.reads(source)
        with _reporting(lineage, "destination"):
            add_placed_sql(lineage, read.connection(self.destination.system), read(self.after))

    def _replaces(self, read: Reading) -> bool:
        if not read(self.replaces):
            return False
        paths = self.destination.paths(read) if isinstance(self.destination, Files) else []
        # Only a listing could tell a file from a folder. Take a name with a dot for a file.
        return len(paths) <= MOST_FILES and all("*" not in path and "." in posixpath.basename(path) for path in paths)


def _patterns(paths: list[str], sources: list[Any]) -> list[Problem]:
    # The query of `orders?select=*&key=...` is no pattern, and may hold a secret.
    pattern = next((path for path in map(without_query, paths) if "*" in path), None)
    if pattern is None:
        return []
    stores = {location_name(each.location).namespace if isinstance(each.location, str) else "" for each in sources}
    scope = Scope("database", namespace=min(stores)) if len(stores) == 1 and all(stores) else ANYWHERE
    return [
        Problem(f"{pattern} is a pattern, so its folder is reported and not the files that it matches", hides=scope)
    ]


class OneOf:
    """An operator that moves data in several ways, each with its ``when``."""

    def __init__(self, *cases: Transfer) -> None:
        self.cases = cases

    def __call__(self, operator: Any, lineage: TaskLineage) -> None:
        for case in self.cases:
            case(operator, lineage)


@contextmanager
def _reporting(lineage: TaskLineage, part: str, hides: Scope = ANYWHERE) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        add_steps(lineage, [Problem(f"the transfer's {part} cannot be told in full: {explain(error)}", hides=hides)])
