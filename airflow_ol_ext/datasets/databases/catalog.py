"""What a database said about the tables of one script."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from airflow_ol_ext.datasets.databases.address import Address, TablePath
from airflow_ol_ext.datasets.flow import Column
from airflow_ol_ext.sql._catalog import Defaults, KnownTable, TableName


class LiveTable(NamedTuple):
    path: TablePath
    columns: tuple[Column, ...]
    is_view: bool = False
    description: str | None = None
    hidden: frozenset[str] = frozenset()
    """Columns that ``*`` leaves out."""
    generated: frozenset[str] = frozenset()
    """Columns that an INSERT with no column list passes over."""

    @property
    def parts(self) -> tuple[str, ...]:
        return self.path.parts


class LiveCatalog:
    """The engine's ``Catalog``. Its ``defaults`` are the session's own, where the database told them."""

    def __init__(self, address: Address, tables: Iterable[LiveTable] = (), *, ignores_case: bool = False) -> None:
        self.address = address
        self.tables = tuple(tables)
        self._ignores_case = ignores_case
        self._exact = {table.path: table for table in self.tables}
        self._folded = {_folded(table.path): table for table in self.tables}

    @property
    def defaults(self) -> Defaults:
        return self.address.defaults

    def table(self, parts: Sequence[str]) -> LiveTable | None:
        """The table that the database would take this name for. The name may be short."""
        for path in self.address.paths(parts):
            found = self._exact.get(path) or (self._folded.get(_folded(path)) if self._ignores_case else None)
            if found:
                return found
        return None

    def find(self, name: TableName) -> KnownTable | None:
        table = self.table(name.parts)
        if table is None:
            return None
        return KnownTable(
            table.parts, tuple(column.name for column in table.columns), hidden=table.hidden, generated=table.generated
        )


def _folded(path: TablePath) -> tuple[str, ...]:
    return tuple(part.lower() for part in path)
