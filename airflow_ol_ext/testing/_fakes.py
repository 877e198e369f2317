"""Connections and catalogs for a test: real hooks and real names, and no server."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeAlias, cast

from airflow_ol_ext.datasets.databases import Database, LiveCatalog, LiveTable, database_for
from airflow_ol_ext.datasets.flow import Column
from airflow_ol_ext.datasets.names import DatasetName
from airflow_ol_ext.sql._quirks import quirks_of
from airflow_ol_ext.tasks.connections import STAND_IN
from airflow_ol_ext.testing._running.environment import connection_variables

Connections: TypeAlias = Mapping[str, str | Mapping[str, Any]]
Columns: TypeAlias = Sequence[str] | Mapping[str, str]
Schemas: TypeAlias = Mapping[str, Mapping[str, Columns]] | Literal["live"]


@contextmanager
def fake_connections(connections: Connections) -> Iterator[None]:
    """Airflow reads ``AIRFLOW_CONN_*`` before its own database."""
    variables = connection_variables(connections)
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        for conn_id in connections:
            with suppress(Exception):  # Only to import its provider now: the event's deadline is not for that.
                database_for(conn_id)
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)


@contextmanager
def fake_schemas(schemas: Schemas) -> Iterator[None]:
    """Tables belong to a server, so two connections to one server see the same tables."""
    tables: dict[str, list[LiveTable]] = defaultdict(list)
    for conn_id, described in _by_connection(schemas).items():
        database = database_for(conn_id)
        tables[database.namespace] += (_table(database, name, columns) for name, columns in described.items())

    def stand_in(database: Database) -> Database:
        return cast(Database, _Offline(database, tables[database.namespace]))

    token = STAND_IN.set(None if schemas == "live" else stand_in)
    try:
        yield
    finally:
        STAND_IN.reset(token)


class _Offline:
    """A database that answers from a list, where the real one would ask its server."""

    def __init__(self, database: Database, tables: Sequence[LiveTable]) -> None:
        self._database = database
        self._tables = tables

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database, name)

    def connect_ahead(self) -> None:
        """There is no server."""

    def look_up_names(self, names: Iterable[Sequence[str]]) -> LiveCatalog:
        address = self._database.look_up_names([]).address
        return LiveCatalog(address, self._tables if list(names) else (), ignores_case=True)

    def location_name(self, location: str, *, look_up: bool = True) -> DatasetName:
        return self._database.location_name(location, look_up=False)


def _by_connection(schemas: Schemas) -> Mapping[str, Mapping[str, Columns]]:
    if schemas == "live":
        return {}
    if isinstance(schemas, Mapping) and all(map(_is_mapping_of_tables, schemas.values())):
        return schemas
    raise TypeError('schemas must be {connection id: {table: [column, ...]}}, or "live"')


def _is_mapping_of_tables(tables: object) -> bool:
    return isinstance(tables, Mapping) and not any(isinstance(columns, str) for columns in tables.values())


def _table(database: Database, name: str, columns: Columns) -> LiveTable:
    path = database.look_up_names([]).address.paths(database.name_parts(name))[0]
    types = columns if isinstance(columns, Mapping) else {}
    return LiveTable(path, tuple(Column(_spelt(column, database), types.get(column)) for column in columns))


def _spelt(column: str, database: Database) -> str:
    """As ``CREATE TABLE`` would store it: Snowflake makes ``id`` into ``ID``, and keeps ``"id"``."""
    is_quoted = column.startswith('"') and column.endswith('"')
    return quirks_of(database.dialect).columns.spell(column[1:-1] if is_quoted else column, is_quoted)
