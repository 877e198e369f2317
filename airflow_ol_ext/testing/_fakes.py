"""Connections and catalogs for a test: real hooks and real names, and no server."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeAlias

from airflow_ol_ext.databases.live import catalog_for
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, Snapshot
from airflow_ol_ext.runtime.connections import GIVEN_SNAPSHOTS
from airflow_ol_ext.sql._quirks import quirks_of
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
                catalog_for(conn_id)
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)


@contextmanager
def fake_schemas(schemas: Schemas) -> Iterator[None]:
    """Tables belong to a server, so two connections to one server see the same tables."""
    tables: dict[str, list[CatalogTable]] = defaultdict(list)
    for conn_id, described in _by_connection(schemas).items():
        database = catalog_for(conn_id).database
        tables[database.namespace] += (_table(database, name, columns) for name, columns in described.items())

    def snapshot_of(database: Database) -> Snapshot:
        return Snapshot(database._replace(ignores_case=True), tables[database.namespace])

    token = GIVEN_SNAPSHOTS.set(None if schemas == "live" else snapshot_of)
    try:
        yield
    finally:
        GIVEN_SNAPSHOTS.reset(token)


def _by_connection(schemas: Schemas) -> Mapping[str, Mapping[str, Columns]]:
    if schemas == "live":
        return {}
    if isinstance(schemas, Mapping) and all(map(_is_mapping_of_tables, schemas.values())):
        return schemas
    raise TypeError('schemas must be {connection id: {table: [column, ...]}}, or "live"')


def _is_mapping_of_tables(tables: object) -> bool:
    return isinstance(tables, Mapping) and not any(isinstance(columns, str) for columns in tables.values())


def _table(database: Database, name: str, columns: Columns) -> CatalogTable:
    path = database.paths(database.name_parts(name))[0]
    types = columns if isinstance(columns, Mapping) else {}
    return CatalogTable(path, tuple(Column(_spelt(column, database), types.get(column)) for column in columns))


def _spelt(column: str, database: Database) -> str:
    """As ``CREATE TABLE`` would store it: Snowflake makes ``id`` into ``ID``, and keeps ``"id"``."""
    is_quoted = column.startswith('"') and column.endswith('"')
    return quirks_of(database.dialect).columns.spell(column[1:-1] if is_quoted else column, is_quoted)
