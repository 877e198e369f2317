"""What the graph is made of."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from airflow_ol_ext.graph._times import iso

DIRECT = "DIRECT"
INDIRECT = "INDIRECT"
UNKNOWN = "UNKNOWN"
AGGREGATION = "AGGREGATION"

GAP_REASONS = {
    "extraction_error": "part of the job could not be analysed",
    "python": "a Python step",
    "no_column_lineage": "the job reports no column lineage",
    "untyped": "untyped lineage leaves out joins and filters",
    "unmapped_input": "no column edge comes from this input",
    "no_outputs": "the job reads it and reports no output",
    "no_inputs": "the job reports no inputs",
    "view": "a view whose definition is not in the events",
}


class Flow(NamedTuple):
    type: str
    """DIRECT, INDIRECT, or UNKNOWN where an event did not say."""
    subtype: str | None = None
    masking: bool = False
    table_level: bool = False
    """Some step is known only from table to table, so the path may not exist."""

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()

    def __str__(self) -> str:
        if self.table_level:
            return "influence at most" if self.type == INDIRECT else "may flow"
        subtype = (self.subtype or "").lower().replace("_", " ")
        if self.type == UNKNOWN:
            subtype = f"untyped {subtype}".strip()
        return (subtype or self.type.lower()) + (" (masked)" if self.masking else "")


IDENTITY = Flow(DIRECT, "IDENTITY")
UNTYPED = Flow(UNKNOWN)
TABLE_LEVEL = Flow(UNKNOWN, table_level=True)
TABLE_LEVEL_INFLUENCE = Flow(INDIRECT, table_level=True)


@cache
def combine(first: Flow, then: Flow) -> Flow:
    """Return the flow of two steps, of which ``then`` is nearer the output.

    >>> combine(Flow(INDIRECT, "JOIN"), Flow(DIRECT, AGGREGATION)).subtype
    'JOIN'
    >>> combine(Flow(INDIRECT, "JOIN"), Flow(INDIRECT, "FILTER")).subtype
    'FILTER'
    """
    indirect = then if then.type == INDIRECT else first if first.type == INDIRECT else None
    table_level = first.table_level or then.table_level
    if indirect:
        return TABLE_LEVEL_INFLUENCE if table_level else indirect
    subtype = max(then.subtype, first.subtype, key=_strength)
    masking = first.masking or then.masking
    if UNKNOWN in (first.type, then.type):
        # Whatever the untyped step did, it cannot undo an aggregate or a mask.
        return Flow(UNKNOWN, subtype if subtype == AGGREGATION else None, masking, table_level)
    return Flow(DIRECT, subtype, masking)


def _strength(subtype: str | None) -> int:
    return {"IDENTITY": 0, None: 1, AGGREGATION: 3}.get(subtype, 2)


class Tag(NamedTuple):
    key: str
    value: str
    column: str | None


class Write(NamedTuple):
    time: datetime
    job: str


@dataclass(eq=False, slots=True)
class Table:
    """Any dataset: a table, a view, a file or a topic."""

    namespace: str
    name: str
    label: str = ""
    """The name that is shown, and that a command takes back."""
    aliases: list[tuple[str, str]] = field(default_factory=list, repr=False)
    columns: dict[str, Column] = field(default_factory=dict, repr=False)
    tags: set[Tag] = field(default_factory=set, repr=False)
    is_view: bool = False
    last_write: Write | None = None
    writers: list[Run] = field(default_factory=list, repr=False)
    whole: Column = field(init=False, repr=False)
    """Stands for the table in edges that name no column of it."""

    def __post_init__(self) -> None:
        self.whole = Column(self, None)

    @property
    def _is_undefined_view(self) -> bool:
        return any(edge.gap == "view" for edge in self.whole.incoming)

    def every_column(self) -> list[Column]:
        return list(self.columns.values()) or [self.whole]


@dataclass(eq=False, slots=True)
class Column:
    table: Table
    name: str | None
    """None for `Table.whole`."""
    type: str = ""
    incoming: list[Edge] = field(default_factory=list, repr=False)
    outgoing: list[Edge] = field(default_factory=list, repr=False)

    def __str__(self) -> str:
        return self.table.label if self.name is None else f"{self.table.label}.{self.name}"

    def to_dict(self) -> dict[str, Any]:
        return {"namespace": self.table.namespace, "table": self.table.name, "column": self.name}


@dataclass(eq=False, slots=True)
class Run:
    """A job's current run. A mapped task has one for each instance."""

    namespace: str
    job: str
    run_id: str | None
    """None, like ``time``, for lineage that was declared and not run."""
    time: datetime | None
    sql: str | None = None
    problems: tuple[str, ...] = ()
    rows: dict[Table, int] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "namespace": self.namespace,
            "job": self.job,
            "run_id": self.run_id,
            "time": iso(self.time),
            "sql": self.sql,
            "problems": list(self.problems),
        }


class Edge(NamedTuple):
    """An edge to `Table.whole` bears on every column. One with a ``gap`` is known from table to table only."""

    source: Column | None
    target: Column | None
    """Either end is None where a gap leads to nothing known."""
    flow: Flow
    runs: list[Run]
    """Every current run that has this very lineage. The edges of those runs share the list."""
    description: str = ""
    gap: str | None = None
    """A key of `GAP_REASONS`."""


class IdleJob(NamedTuple):
    """A job that has named tables, though it has no current edges."""

    job: str
    reason: str
    reads: frozenset[Table]
    writes: frozenset[Table]


class Lineage(NamedTuple):
    tables: list[Table]
    runs: list[Run]
    idle_jobs: list[IdleJob]
