"""From a place in a description to its dataset in the flow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from airflow_ol_ext.datasets.flow import Column, Edge, Flow, Node
from airflow_ol_ext.datasets.locations import location_name
from airflow_ol_ext.datasets.names import DatasetName
from airflow_ol_ext.sql import Dataset
from airflow_ol_ext.tasks.connections import Connections
from airflow_ol_ext.tasks.places import File, Place, Query, Table, is_unrendered
from airflow_ol_ext.tasks.problems import DescriptionError
from airflow_ol_ext.tasks.sql_locations import SqlLocation
from airflow_ol_ext.tasks.sql_text import as_texts
from airflow_ol_ext.tasks.tracing import edges_into, trace

_FILL_THE_REST_WITH_DEFAULTS = ("postgres", "redshift")


class Stored(NamedTuple):
    """A table or a file."""

    node: Node
    columns: Sequence[str] | None
    """Those that the task uses, in its order and the dataset's spelling. None where they are not known."""
    as_given: Sequence[str] | None = None
    """The same in the task's spelling, where it named them."""
    takes_fewer: bool = False
    """Whether a row with too few values fills the first columns."""


class Result(NamedTuple):
    """The rows of a query, which are no dataset."""

    edges: Sequence[Edge]
    columns: Sequence[str]
    has_all_columns: bool


class Locator:
    def __init__(self, flow: Flow, connections: Connections) -> None:
        self._flow = flow
        self._connections = connections

    def expect(self, place: Place) -> None:
        if isinstance(place, Table):
            self._connections.session(place.connection).expect_table(_table_name(place))
        elif isinstance(place, Query):
            self._flow.sql += as_texts(place.sql)
            session = self._connections.session(place.connection)
            self._flow.dialects.add(session.database.dialect)
            session.expect_sql(as_texts(place.sql))

    def read(self, place: Place) -> Stored | Result:
        return self._result(place) if isinstance(place, Query) else self._stored(place, writes=False)

    def written(self, place: Place) -> Stored:
        return self._stored(place, writes=True)

    def _stored(self, place: Place, *, writes: bool) -> Stored:
        if isinstance(place, Table):
            found = self._table(place, writes=writes)
        elif isinstance(place, File):
            found = self._file(place, writes=writes)
        else:
            expected = "a Table or a File" if writes else "a Table, a Query or a File"
            raise DescriptionError(f"expected {expected}, and got a {type(place).__name__}")
        given = _column_names(place.columns)
        if not given:
            return found
        columns = [found.node.spelling_of(name) for name in given]
        found.node.add_columns(map(Column, columns))
        return Stored(found.node, columns, given)

    def _table(self, table: Table, *, writes: bool) -> Stored:
        name = _table_name(table)
        session = self._connections.session(table.connection)
        dataset = session.table(name)
        node = (session.writes if writes else session.reads)(dataset)
        if not node.has_all_columns:
            return Stored(node, None)
        known = session.catalog.table(dataset.parts)
        passed_over = (known.hidden | known.generated if writes else known.hidden) if known else frozenset()
        columns = [column for column in node.columns if column not in passed_over]
        return Stored(node, columns, takes_fewer=session.database.dialect in _FILL_THE_REST_WITH_DEFAULTS)

    def _file(self, file: File, *, writes: bool) -> Stored:
        if isinstance(file.location, SqlLocation):
            location = Dataset((_rendered(file.location.text, "a file's location"),), "location")
            name = self._connections.session(file.location.connection).name_of(location)
        else:
            name = _file_name(file)
        node = (self._flow.writes if writes else self._flow.reads)(name)
        node.kind = "FILE"
        return Stored(node, list(node.columns) if node.has_all_columns else None)

    def _result(self, query: Query) -> Result:
        session = self._connections.session(query.connection)
        lineage = session.lineage_of(as_texts(query.sql))
        trace(lineage, session, self._flow)
        select = next((statement for statement in reversed(lineage.statements) if statement.result is not None), None)
        if select is None:
            return Result(edges=(), columns=(), has_all_columns=False)
        return Result(list(edges_into(None, select, None, session)), select.result or (), select.result_complete)


def _table_name(table: Table) -> str:
    return _rendered(table.name, "a table's name")


def _column_names(columns: Sequence[str] | None) -> list[str]:
    names = (_rendered(name, "a column's name").strip() for name in columns or ())
    # Operators put these into SQL as they are, so a task has to quote a name such as "order" itself.
    return [name[1:-1] if name[0] + name[-1] in ('""', "``", "[]") else name for name in names]


def _file_name(file: File) -> DatasetName:
    if isinstance(file.location, DatasetName):
        return file.location
    return location_name(_rendered(file.location, "a file's location"))


def _rendered(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise DescriptionError(f"{what} is {'None' if text is None else f'a {type(text).__name__}, not text'}")
    if not text.strip():
        raise DescriptionError(f"{what} is empty")
    if is_unrendered(text):
        raise DescriptionError(f"{what} is a template that was not rendered: {text}")
    return text
