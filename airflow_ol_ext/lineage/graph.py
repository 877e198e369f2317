"""One task's lineage while it is being gathered: named datasets, edges between their columns, and what went wrong."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Column, Database
from airflow_ol_ext.lineage.steps import Problem, explain


class Edge(NamedTuple):
    """From a field of ``source`` to a column of the output that holds the edge, or to all of it if there is none."""

    column: str | None
    source: DatasetName
    field: str
    type: str = "DIRECT"
    subtype: str = "IDENTITY"
    masking: bool = False
    note: str = ""
    """Added to the description: ``line 3``."""
    shapes: tuple[str, ...] | None = None
    """The columns that a whole-dataset edge is copied onto; ``None`` for all of them."""


class Statistics(NamedTuple):
    rows: int | None = None
    size: int | None = None
    files: int | None = None


class Node:
    """A dataset, whether it is read, written or both."""

    def __init__(self, name: DatasetName) -> None:
        self.name = name
        self.kind: str | None = None
        """TABLE, VIEW, FILE or TOPIC, where that is certain."""
        self.database: Database | None = None
        self.description: str | None = None
        self.columns: dict[str, Column] = {}
        self.has_all_columns = False
        self.former_columns: dict[str, Column] = {}
        """Those that the task reads, and that the dataset lacks once the task has replaced or altered it."""
        self.edges: list[Edge] = []
        self.lifecycle: str | None = None
        self.previous_name: DatasetName | None = None
        self.read: Statistics | None = None
        self.written: Statistics | None = None
        self.facets: dict[str, Any] = {}
        """Ready-made facets, from the provider or the user, as are the next two."""
        self.input_facets: dict[str, Any] = {}
        self.output_facets: dict[str, Any] = {}

    def spelling_of(self, name: str) -> str:
        """The dataset's own spelling of a column that a person named."""
        if name in self.columns:
            return name
        return next((known for known in self.columns if known.lower() == name.lower()), name)

    def add_edges(self, edges: Iterable[Edge]) -> None:
        for edge in edges:
            self.edges.append(edge)
            if edge.column is not None:
                self.add_column(edge.column)

    def add_column(self, name: str) -> None:
        """Backends drop an edge whose field is not in the schema."""
        if name not in self.columns:
            self.columns[name] = Column(name)

    def add_read_column(self, name: str) -> None:
        if name not in self.columns:
            (self.former_columns if self.has_all_columns else self.columns)[name] = Column(name)

    def add_columns(self, columns: Iterable[Column]) -> None:
        for column in columns:
            known = self.columns.get(column.name, column)
            self.columns[column.name] = Column(
                column.name, known.type or column.type, known.description or column.description
            )

    def set_all_columns(self, columns: Iterable[Column]) -> None:
        earlier = self.columns
        self.columns = {column.name: column for column in columns}
        self.add_columns(column for column in earlier.values() if column.name in self.columns)
        self.has_all_columns = True


class TaskGraph:
    def __init__(self, has_run: bool | None = False) -> None:
        self.has_run = has_run
        """Whether the task has made its changes, and so the catalog shows them. None where it may have made some."""
        self.inputs: dict[DatasetName, Node] = {}
        self.outputs: dict[DatasetName, Node] = {}
        self.sql: list[str] = []
        self.dialects: set[str | None] = set()
        self.statement_count = 0
        self.run_facets: dict[str, Any] = {}
        self.job_facets: dict[str, Any] = {}
        self.problems: list[Problem] = []

    def reads(self, name: DatasetName) -> Node:
        return self.inputs.setdefault(name, self.find(name) or Node(name))

    def writes(self, name: DatasetName) -> Node:
        return self.outputs.setdefault(name, self.find(name) or Node(name))

    def find(self, name: DatasetName) -> Node | None:
        return self.inputs.get(name) or self.outputs.get(name)

    def nodes(self) -> list[Node]:
        return list({**self.inputs, **self.outputs}.values())

    def report(self, message: str, statement: int | None = None, *, loses_datasets: bool = False) -> None:
        self.problems.append(Problem(message, loses_datasets, statement))

    @contextmanager
    def reporting(self, prefix: str = "", *, loses_datasets: bool = True) -> Iterator[None]:
        """Turn an exception into a problem, and go on with what is known."""
        try:
            yield
        except Exception as error:
            self.report(prefix + explain(error), loses_datasets=loses_datasets)
