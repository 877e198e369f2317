"""From a place that a step names to its node in the task's graph."""

from collections.abc import Mapping

from airflow_ol_ext.databases.names import DatasetName, kind_at, location_name
from airflow_ol_ext.databases.snapshot import Column, Database, Snapshot
from airflow_ol_ext.lineage import steps
from airflow_ol_ext.lineage.copies import Stored
from airflow_ol_ext.lineage.graph import Node, TaskGraph
from airflow_ol_ext.lineage.sql_edges import DatabaseNodes
from airflow_ol_ext.sql import Dataset
from airflow_ol_ext.sql._quirks import quirks_of

_FILL_THE_REST_WITH_DEFAULTS = ("postgres", "redshift")


class Places:
    def __init__(self, graph: TaskGraph, snapshots: Mapping[Database, Snapshot]) -> None:
        self._graph = graph
        self._nodes = {database: DatabaseNodes(graph, snapshot) for database, snapshot in snapshots.items()}

    def nodes_of(self, connection: object) -> DatabaseNodes:
        database = database_of(connection)
        if database not in self._nodes:
            self._nodes[database] = DatabaseNodes(self._graph, Snapshot(database))
        return self._nodes[database]

    def declared(self, place: steps.Place, *, writes: bool) -> Node:
        """An edge that names what the task does not touch is a fault, and brings in no dataset."""
        declared, verb = (self._graph.outputs, "writes") if writes else (self._graph.inputs, "reads")
        count = len(declared)
        node = self.stored(place, writes=writes).node
        if len(declared) > count:
            del declared[node.name]
            raise steps.DescriptionError(
                f"an edge names {node.name.name}, but nothing says that the task {verb} it: add {verb}(...)"
            )
        return node

    def stored(self, place: steps.Place, *, writes: bool) -> Stored:
        if isinstance(place, steps.Query):
            raise steps.DescriptionError("expected a Table or a File, and got a Query")
        found = (
            self._table(place, writes=writes) if isinstance(place, steps.Table) else self._file(place, writes=writes)
        )
        names = (rendered(name, "a column's name").strip() for name in place.columns or ())
        # Operators put these into SQL as they are, so a task has to quote a name such as "order" itself.
        given = [name[1:-1] if name[0] + name[-1] in ('""', "``", "[]") else name for name in names]
        if not given:
            return found
        case = quirks_of(database_of(place.connection).dialect if isinstance(place, steps.Table) else None).columns
        columns = [found.node.spelling_of(case.cut(name)) for name in given]
        if self._graph.is_scanned and isinstance(place, steps.Table) and found.node.has_all_columns:
            is_fixed = database_of(place.connection).dialect != "bigquery"  # There a load may bring its own columns.
            lacking = (name for name in columns if is_fixed and name.partition(".")[0] not in found.node.columns)
            self._graph.faults += [f"line 1: {name}: {found.node.name.name} has no such column" for name in lacking]
        found.node.add_columns(map(Column, columns))
        return Stored(found.node, columns, given)

    def _table(self, table: steps.Table, *, writes: bool) -> Stored:
        name = rendered(table.name, "a table's name")
        nodes = self.nodes_of(table.connection)
        database = nodes.snapshot.database
        known = nodes.snapshot.table(database.name_parts(name))
        dataset = Dataset((known.path if known else database.paths(database.name_parts(name))[0]).parts)
        node = (nodes.writes if writes else nodes.reads)(dataset)
        if not node.has_all_columns:
            return Stored(node, None)
        passed_over = (known.hidden | known.generated if writes else known.hidden) if known else frozenset()
        columns = [column for column in node.columns if column not in passed_over]
        return Stored(node, columns, takes_fewer=database.dialect in _FILL_THE_REST_WITH_DEFAULTS)

    def _file(self, file: steps.File, *, writes: bool) -> Stored:
        location = file.location
        if isinstance(location, steps.SqlLocation):
            text = rendered(location.text, "a file's location")
            name = self.nodes_of(location.connection).snapshot.location_name(text)
        elif isinstance(location, DatasetName):
            name = location
        else:
            name = location_name(rendered(location, "a file's location"))
        node = (self._graph.writes if writes else self._graph.reads)(name)
        node.kind = kind_at(name)
        return Stored(node, list(node.columns) if node.has_all_columns else None)


def database_of(connection: object) -> Database:
    if isinstance(connection, Database):
        return connection
    raise steps.DescriptionError(
        connection.message if isinstance(connection, steps.Problem) else "the connection is not known"
    )


def rendered(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise steps.DescriptionError(f"{what} is {'None' if text is None else f'a {type(text).__name__}, not text'}")
    if not text.strip():
        raise steps.DescriptionError(f"{what} is empty")
    if steps.is_unrendered(text):
        raise steps.DescriptionError(f"{what} is a template that was not rendered: {text}")
    return text
