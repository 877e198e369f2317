"""What the graph is made of: jobs and their runs, tables and their columns, and the steps that join the two.

A step is held once for all the runs that had it. Columns and edges are made when a question first needs them, as a
table a day would otherwise fill the memory.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from airflow_ol_ext._producer import UNKNOWN_HOST
from airflow_ol_ext.graph._flows import AGGREGATION, IDENTITY, KEPT, Flow
from airflow_ol_ext.graph._times import from_seconds, iso

SUCCEEDED, FAILED, SKIPPED, UNFINISHED, DECLARED = "succeeded", "failed", "skipped", "unfinished", "declared"
SKIPPED_LATE = "skipped after it had run some SQL"
UNDONE = "undone"
"""What a failed run had set out to do, and what a step does whose write was rolled back."""
SCANNED = "scanned"
"""What a scan says of a task that has also run. A scan of one that has not counts as declared."""
DEFINED = "defined"
"""A database keeps this code. Whoever sets it off has the edges in their own runs."""
WITHOUT_EFFECT = (SKIPPED, UNDONE, SCANNED, DEFINED)
"""Such runs show what their code names, and nothing of what a table holds."""
STOCK, UNWATCHED, WATCHED = range(3)
"""Who told of a run: any other producer, this package, or this package while it captured what the task did."""
FILLING = frozenset({"insert", "update", "merge", "create"})
"""What a step does that gives a table values."""
CREATING = ("create", "define")
VIEW, MATERIALIZED, SYNONYM, PARTITION, GENERATED = "view", "materialized view", "synonym", "partition", "generated"
ROUTINES = ("routine", "trigger")
"""With the five above, the kinds of definition."""
UP, DOWN = "up", "down"
"""From a partition to its parent, and the other way."""

NARROW = ("file", "http")
"""The causes of unseen work that can have used no table."""
KILLED = "killed"

_FILE_STORES = ("s3", "s3a", "gs", "abfs", "abfss", "wasbs", "hdfs", "dbfs", "sftp", "ftp", "file")


class Tag(NamedTuple):
    key: str
    value: str
    column: str | None


class Field(NamedTuple):
    name: str
    type: str = ""
    comment: str = ""


class Change(NamedTuple):
    """How a table's schema came to differ, at some time after one event and by another."""

    after: float
    by: float
    gone: list[str]
    new: list[str]


class Wire(NamedTuple):
    """An edge as an event gives it. With no ``column`` it shapes all the rows; with no ``field`` it is table level."""

    column: str | None
    source: int
    field: str
    flow: Flow
    description: str


class Access(NamedTuple):
    """What one step does with one dataset. The manual's page on events explains the fields."""

    step: int = 0
    since: int = 0
    does: str = ""
    columns: tuple[str, ...] = ()
    """Those that it writes, or that it reads without naming them."""
    named: tuple[str, ...] = ()
    unknown: bool = False
    returned: tuple[str, ...] = ()
    idle: bool = False
    clears: str = ""
    renamed: tuple[tuple[str, str], ...] = ()
    dropped: tuple[str, ...] = ()


NO_ACCESS = Access()


class Unseen(NamedTuple):
    """Something that a run did and that could not be followed."""

    message: str
    scope: str
    namespace: str = ""
    database: str = ""
    sql: str = ""
    step: int | None = None
    cause: str = ""
    """Where nothing went wrong: a program, a container, a process, a driver or a limit."""


class TaskCode(NamedTuple):
    """What a run's event shows of its code, beside the SQL."""

    hash: str = ""
    dialect: str = ""
    is_python: bool = False
    function: str = ""
    """The source of a Python task."""
    faults: tuple[str, ...] = ()
    """Why a database will refuse its SQL."""
    is_scanned: bool = False
    """The fields below come only from a scan."""
    is_file: bool = False
    """It stands for a DAG file that could not be imported."""
    arguments: str = ""
    """A hash of its arguments and Python code, without the SQL."""
    constraints: tuple[str, ...] = ()
    """Of the tables that it writes: each is the last word of a table's name, and a hash."""
    upstream: tuple[str, ...] = ()
    names_jobs: tuple[str, ...] = ()
    """The other tasks and DAGs whose ids it has."""
    file: str = ""
    line: int | None = None
    sql_files: tuple[tuple[int, str, int], ...] = ()
    """For each text of the SQL: its first line there, its file, and its first line in that."""


@dataclass(eq=False)
class Table:
    """Any dataset: a table, a view, a file or a topic."""

    namespace: str
    name: str
    aliases: list[tuple[str, str]] = field(default_factory=list, repr=False)
    label: str = ""
    """The name that is shown, and that a command takes back."""
    family: str = ""
    """The label with ``*`` for its date, where other tables differ from it only in that."""
    is_view: bool = False
    is_materialized: bool = False
    """It then has rows of its own, and does not count as a view."""
    parent: Table | None = field(default=None, repr=False)
    """Of a partition."""
    defined_until: float = math.inf
    """When `catalog` found that it was no longer a view or a partition."""
    catalogued: float = -math.inf
    """When `catalog` last read all of its database."""
    fields: tuple[Field, ...] = field(default=(), repr=False)
    """Of its newest schema."""
    has_all_columns: bool = False
    changes: list[Change] = field(default_factory=list, repr=False)
    tags: tuple[Tag, ...] = field(default=(), repr=False)
    readers: list[Step] = field(default_factory=list, repr=False)
    writers: list[Step] = field(default_factory=list, repr=False)

    @property
    def is_file(self) -> bool:
        return self.namespace.partition(":")[0] in _FILE_STORES

    @property
    def has_unknown_server(self) -> bool:
        return UNKNOWN_HOST in self.namespace.lower()

    @property
    def is_undefined_view(self) -> bool:
        is_only_dropped = not self.readers and any(step.write.does == "drop" for step in self.writers)
        return self.is_view and not is_only_dropped and not self.definitions

    @property
    def definitions(self) -> list[Step]:
        """The steps by which it shows, or once showed, the rows of other tables."""
        kinds = (VIEW, SYNONYM, PARTITION, *([""] if self.is_view else []))
        return [step for step in self.writers if step.job.kind in kinds and step.could_define]

    @cached_property
    def whole(self) -> Column:
        """Stands for the table in edges that name no column of it."""
        return Column(self, None)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """All that it has ever had. Producers disagree on letter case, so it counts only where a schema has both."""
        columns = {each.name: Column(self, each.name, each.type) for each in self.fields}
        folded = set(map(str.casefold, columns))
        for name in (*(name for change in self.changes for name in change.gone), *dict.fromkeys(self._mentioned())):
            if name.casefold() not in folded:
                folded.add(name.casefold())
                columns[name] = Column(self, name, is_gone=self.has_all_columns and "." not in name)
        return columns

    def parents(self) -> list[Table]:
        """The nearest first."""
        found = [self]
        while (parent := found[-1].parent) and parent not in found:
            found.append(parent)
        return found[1:]

    def column(self, name: str) -> Column:
        return self.columns.get(name) or self._by_folded_name[name.casefold()]

    def every_column(self) -> list[Column]:
        return list(self.columns.values()) or [self.whole]

    def present_columns(self) -> list[Column]:
        return [column for column in self.columns.values() if not column.is_gone] or [self.whole]

    @cached_property
    def last_write(self) -> Write | None:
        """For a view, when a task made it as it is now."""
        steps = (step for step in self.writers if step.fills)
        runs = (run for step in steps for run in step.runs if not step.is_view or run.began == math.inf)
        return max((Write(run.time, run.job) for run in runs if run.state == SUCCEEDED and run.time), default=None)

    @cached_property
    def _by_folded_name(self) -> dict[str, Column]:
        return {name.casefold(): column for name, column in reversed(self.columns.items())}

    def _mentioned(self) -> Iterator[str]:
        for step in self.writers:
            write = step.write
            yield from (
                *write.columns,
                *write.named,
                *write.dropped,
                *(name for pair in write.renamed for name in pair),
            )
            yield from (wire.column for wire in step.wires if wire.column is not None)
        for step in self.readers:
            read = step.reads[self]
            yield from (*read.named, *read.columns, *read.returned)
            yield from (wire.field for wire in step.wires if wire.field and step.sources[wire.source] is self)
        yield from (tag.column for tag in self.tags if tag.column)


@dataclass(eq=False, slots=True)
class Column:
    table: Table
    name: str | None
    """None for `Table.whole`."""
    type: str = ""
    is_gone: bool = False
    """The table's newest schema lacks it."""

    def __str__(self) -> str:
        return self.table.label if self.name is None else f"{self.table.label}.{self.name}"

    def to_dict(self) -> dict[str, Any]:
        return {"namespace": self.table.namespace, "table": self.table.name, "column": self.name}


class Write(NamedTuple):
    time: datetime
    job: str


@dataclass(eq=False, slots=True)
class Job:
    namespace: str
    name: str
    dag: str | None = None
    owners: tuple[str, ...] = ()
    exists: bool = True
    """False for a task that its DAG no longer has."""
    runs: list[Run] = field(default_factory=list, repr=False)
    steps: list[Step] = field(default_factory=list, repr=False)
    operator: str | None = None
    """The name of an Airflow task's class, or empty. None for any other job."""
    children: list[Job] = field(default_factory=list, repr=False)
    """The jobs that a task started, and whose runs do not count as its own."""
    runs_programs: bool = False
    """Programs that it started have sent events."""
    kind: str = ""
    """Of a definition, whose runs are the times when it was seen."""

    def to_dict(self) -> dict[str, Any]:
        own = {"namespace": self.namespace, "job": self.name, "dag": self.dag, "owners": list(self.owners)}
        return own | ({"definition": self.kind} if self.kind else {})


@dataclass(eq=False, slots=True)
class Fold:
    """Like runs of one job, of which only the first and the last have been read from a store. See `_folds`."""

    began: float
    ended: float
    left_out: int
    first: str | None = None
    """The id of the run with which the others are counted."""
    is_needed: bool = False


@dataclass(eq=False, slots=True)
class Run:
    """One try of a job, or of one instance of a mapped task."""

    namespace: str
    job: str
    run_id: str | None
    """None, like ``time``, for lineage that was declared and not run."""
    state: str
    began: float
    ended: float
    """It read and wrote at some time between the two."""
    seconds: float
    """The time of the event that gave its state."""
    parent: str = ""
    dag_run: str = ""
    logical_date: str = ""
    try_number: int | None = None
    map_index: int | None = None
    sql_lines: tuple[str, ...] = field(default=(), repr=False)
    problems: tuple[str, ...] = ()
    row_counts: tuple[tuple[Table, int], ...] = field(default=(), repr=False)
    verdicts: tuple[tuple[Table | None, str, bool], ...] = field(default=(), repr=False)
    witness: int = STOCK
    code: TaskCode = field(default=TaskCode(), repr=False)
    is_provisional: bool = False
    """Only its last event could say what it did, and its own process has sent none."""
    is_current: bool = False
    """It ran the code that the job has now, or may have."""
    may_be_edited: bool = False
    """A later run did something else, and the events do not say whether the code was the same."""
    fold: Fold | None = field(default=None, repr=False)

    @property
    def time(self) -> datetime | None:
        return None if self.state in (DECLARED, SCANNED, DEFINED) else from_seconds(self.seconds)

    @property
    def sql(self) -> str | None:
        return "\n".join(self.sql_lines) or None

    def rows_in(self, table: Table | None) -> int | None:
        return next((count for counted, count in self.row_counts if counted is table), None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "time": iso(self.time),
            "state": self.state,
            "dag_run_id": self.dag_run or None,
            "logical_date": self.logical_date or None,
            "try": self.try_number,
            "map_index": None if self.map_index == -1 else self.map_index,
        }


class Edge(NamedTuple):
    """An edge to `Table.whole` bears on every column. One with a ``gap`` is known from table to table only."""

    source: Column | None
    target: Column | None
    """Either end is None where the step has nothing known there."""
    flow: Flow
    step: Step
    description: str = ""
    gap: str | None = None
    """A key of `GAP_REASONS`."""


class Link(NamedTuple):
    """An edge of a step that no wire gives: from a table, or from one of its fields, to all that the step writes."""

    source: Table | None
    field: str | None
    flow: Flow
    gap: str | None


@dataclass(eq=False)
class Step:
    """A statement or a copy, with one table that it writes, or none. Other producers' runs have one for each output."""

    job: Job
    runs: list[Run] = field(repr=False)
    """Oldest first. A set of them is a number, with one bit for each."""
    siblings: list[Step] = field(repr=False)
    """All steps of those runs."""
    reads: dict[Table, Access]
    target: Table | None = None
    write: Access = NO_ACCESS
    wires: tuple[Wire, ...] = field(default=(), repr=False)
    sources: tuple[Table | None, ...] = field(default=(), repr=False)
    links: list[Link] = field(default_factory=list, repr=False)
    kept: tuple[str, ...] = ()
    aggregates: int = KEPT
    """What the aggregates of its columns do to values, but for those in ``kept``."""
    is_exact: bool = False
    """Our own facets describe it."""
    is_in_order: bool = False
    is_view: bool = False
    """It defines a view, and its runs stand for the times when that was read."""
    crossing: str = ""
    """Whether it takes rows up from a partition, or down to one. What goes up never comes down in another."""
    fetches: list[Run | None] | None = field(default=None, repr=False)
    """If an earlier task did its reading: that task's run, for each of its own that had one."""

    @property
    def fills(self) -> bool:
        return self.write.does in FILLING or (self.write.does == "alter" and bool(self.wires))

    @property
    def sets_only_some(self) -> bool:
        """An UPDATE, whose conditions bear only on the columns that it sets."""
        return self.write.does == "update" and not self.write.unknown

    @property
    def could_define(self) -> bool:
        """A view. Other producers do not tell that from an INSERT."""
        return self.write.does == "create" if self.is_exact else bool(self.reads) and self.fills

    @cached_property
    def written(self) -> frozenset[Column]:
        return frozenset(map(self.target.column, self.write.columns)) if self.target else frozenset()

    @cached_property
    def edges(self) -> list[Edge]:
        target, edges = self.target, []
        for source, name, flow, gap in self.links:
            origin = (source.whole if name is None else source.column(name)) if source else None
            edges.append(Edge(origin, target.whole if target else None, flow, self, gap=gap))
        if target:
            edges += [Edge(target.column(old), target.column(new), IDENTITY, self) for old, new in self.write.renamed]
            edges += [self._edge(wire, target) for wire in self.wires]
        return edges

    @cached_property
    def edges_into(self) -> dict[Column | None, list[Edge]]:
        found = defaultdict(list)
        for edge in self.edges:
            found[edge.target].append(edge)
        return dict(found)

    @cached_property
    def edges_from(self) -> dict[Column | None, list[Edge]]:
        found = defaultdict(list)
        for edge in self.edges:
            found[edge.source].append(edge)
        return dict(found)

    def set_apart(self, runs: list[Run]) -> None:
        """Give it runs that the steps beside it do not have."""
        self.siblings[:] = [step for step in self.siblings if step is not self]
        self.runs, self.siblings = runs, [self]

    def reading_run(self, position: int) -> Run:
        return (self.fetches and self.fetches[position]) or self.runs[position]

    def runs_in(self, bits: int) -> Iterator[tuple[int, Run]]:
        """Each with its bit's number, newest first."""
        while bits:
            position = bits.bit_length() - 1
            bits ^= 1 << position
            yield position, self.runs[position]

    def _edge(self, wire: Wire, target: Table) -> Edge:
        source, flow = self.sources[wire.source], wire.flow
        column = target.whole if wire.column is None else target.column(wire.column)
        if not (source and wire.field):
            gap = "no_column_lineage" if source else "no_inputs"
            return Edge(source.whole if source else None, column, flow._replace(table_level=True), self, gap=gap)
        if flow.subtype == AGGREGATION and wire.column not in self.kept:
            flow = flow._replace(values=self.aggregates)
        return Edge(source.column(wire.field), column, flow, self, wire.description)


class Hidden(NamedTuple):
    """A part of some runs that may have used tables which they do not report."""

    job: Job
    message: str
    namespaces: frozenset[str]
    """Empty for any."""
    database: str = ""
    words: frozenset[str] | None = None
    """Those of its SQL, if it can only have used a table that is named there."""
    cause: str = "extraction_error"
    like: frozenset[Step] | None = None
    """The steps that other runs of the same code had, if it can only have done as they did."""


class Lineage(NamedTuple):
    tables: list[Table]
    jobs: list[Job]
    hidden: dict[Hidden, list[Run]]
    """A task that has never run is here too, with no runs, if its DAG has any dataset."""
    idle: list[Job]
    """The tasks that have never run."""
    mute: list[Job]
    """Those for which OpenLineage is switched off."""
    events: int
    damaged: int
