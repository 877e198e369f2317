"""One task's lineage while it is being gathered: named datasets, edges between their columns, and what went wrong."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Column, Database
from airflow_ol_ext.lineage.steps import ANYWHERE, Moment, Problem, Scope, explain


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
    keeps_values: bool = False

    def if_it_ran(self) -> "Edge":
        return self._replace(note=f"{self.note}, if it ran".removeprefix(", "))


class Read(NamedTuple):
    """How one step uses an input. The fields are those of the facet."""

    named: tuple[str, ...] = ()
    unnamed: tuple[str, ...] = ()
    unknown: bool = False
    since: Moment | None = None
    gone: bool = False
    returned: tuple[str, ...] = ()
    idle: bool = False


class Write(NamedTuple):
    """What one step does to an output. The fields are those of the facet."""

    does: str = "insert"
    columns: tuple[str, ...] = ()
    unknown: bool = False
    named: tuple[str, ...] = ()
    clears: str | None = None
    renamed: tuple[tuple[str, str], ...] = ()
    dropped: tuple[str, ...] = ()
    conditional: bool = False


class Action:
    """One statement, one copy, or accesses that were declared together."""

    def __init__(self, thread: object) -> None:
        self.thread = thread
        """The order of two actions is known if they are of one thread."""
        self.repeats = False
        self.may_be_earlier = False
        self.reads: dict[DatasetName, Read] = {}
        self.writes: list[tuple[DatasetName, Write]] = []

    def read(self, name: DatasetName, read: Read) -> None:
        if earlier := self.reads.get(name):
            named = _united(earlier.named, read.named)
            unnamed = tuple(column for column in _united(earlier.unnamed, read.unnamed) if column not in named)
            unknown, returned = earlier.unknown or read.unknown, _united(earlier.returned, read.returned)
            read = earlier._replace(
                named=named, unnamed=unnamed, unknown=unknown, returned=returned, idle=earlier.idle and read.idle
            )
        self.reads[name] = read

    def insert(self, name: DatasetName, columns: Iterable[str], *, unknown: bool = False) -> None:
        index = next((index for index, (known, _) in enumerate(self.writes) if known == name), len(self.writes))
        earlier = self.writes[index][1] if index < len(self.writes) else Write()
        write = earlier._replace(columns=_united(earlier.columns, columns), unknown=earlier.unknown or unknown)
        self.writes[index : index + 1] = [(name, write)]

    def likeness(self) -> object:
        return frozenset(self.reads.items()), tuple(self.writes)

    def written(self) -> set[DatasetName]:
        return {name for name, _ in self.writes} | {name for name, read in self.reads.items() if read.gone}

    def minded(self) -> set[DatasetName]:
        """The datasets for which it matters whether a write comes before this or after."""
        return {*self.reads, *(name for name, write in self.writes if write.clears or write.renamed or write.dropped)}

    def feeds_itself(self) -> bool:
        """Whether a second run could carry values further, as with ``SET a = b, b = c``."""
        for name, write in self.writes:
            read = self.reads.get(name)
            if not read or (len(self.writes) == 1 and len(write.columns) <= 1):
                continue
            if read.unknown or write.unknown or not {*read.named, *read.unnamed}.isdisjoint(write.columns):
                return True
        return False


def _united(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))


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
        self.is_materialized = False
        self.database: Database | None = None
        self.description: str | None = None
        self.columns: dict[str, Column] = {}
        self.has_all_columns = False
        self.former_columns: dict[str, Column] = {}
        """Those that the task reads, and that the dataset lacks once the task has replaced or altered it."""
        self.edges: list[Edge] = []
        self.read_steps: list[tuple[int, Read]] = []
        self.write_steps: list[tuple[int, Write]] = []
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
        self.undone: dict[DatasetName, set[str]] = {}
        """The tables whose writes were rolled back, with the columns that those name."""
        self.faults: list[str] = []
        """Why a database will refuse some of its SQL."""
        self.sql: list[str] = []
        self.dialects: set[str | None] = set()
        self.statement_count = 0
        self.run_facets: dict[str, Any] = {}
        self.job_facets: dict[str, Any] = {}
        self.problems: list[Problem] = []
        self.limits: list[Problem] = []
        """What is not known although nothing went wrong, as the columns of a file that is copied."""
        self.actions: dict[Moment, Action] = {}
        self.numbers: dict[Moment, int] | None = None
        """Each action's step, once all are in."""
        self.is_unordered = False
        self.is_scanned = False
        """It is about what the code can do, and not about the next run."""

    def action(self, moment: Moment, thread: object) -> Action:
        return self.actions.setdefault(moment, Action(thread))

    def cannot_follow(self, target: DatasetName, scope: Scope) -> None:
        self.limits.append(Problem(f"which columns fill those of {target.name} is not known", hides=scope))

    def reads(self, name: DatasetName) -> Node:
        return self.inputs.setdefault(name, self.find(name) or Node(name))

    def writes(self, name: DatasetName) -> Node:
        return self.outputs.setdefault(name, self.find(name) or Node(name))

    def find(self, name: DatasetName) -> Node | None:
        return self.inputs.get(name) or self.outputs.get(name)

    def nodes(self) -> list[Node]:
        return list({**self.inputs, **self.outputs}.values())

    def report(
        self, message: str, statement: int | None = None, *, hides: Scope | None, loses_datasets: bool = False
    ) -> None:
        self.problems.append(Problem(message, loses_datasets, statement, hides))

    @contextmanager
    def reporting(
        self, prefix: str = "", *, hides: Scope | None = ANYWHERE, loses_datasets: bool = True
    ) -> Iterator[None]:
        """Turn an exception into a problem, and go on with what is known."""
        try:
            yield
        except Exception as error:
            self.report(prefix + explain(error), hides=hides, loses_datasets=loses_datasets)


def within(database: Database, sql: str = "") -> Scope:
    """What a statement on that database could touch: any table that its text names, or with no text any at all."""
    if not database.namespace:
        return ANYWHERE
    is_walled_in = database.dialect == "postgres" and database.namespace.startswith("postgres:")
    return Scope("statement" if sql else "database", None, database.namespace, database.name * is_walled_in, sql)


def unread(database: Database) -> Scope:
    """What a definition could touch that the catalog did not give."""
    return within(database)._replace(cause="catalog")
