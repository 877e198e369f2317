"""What the engine says about a script. Everything here is frozen, and none of it needs sqlglot."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

DatasetKind = Literal["table", "view", "location"]
EdgeType = Literal["DIRECT", "INDIRECT"]
EdgeSubtype = Literal[
    "IDENTITY", "TRANSFORMATION", "AGGREGATION", "CONDITIONAL", "WINDOW", "SORT", "JOIN", "FILTER", "GROUP_BY"
]
Lifecycle = Literal["CREATE", "OVERWRITE", "TRUNCATE", "DROP", "ALTER", "RENAME"]
Clearing = Literal["rows", "columns"]
StatementKind = Literal[
    "select", "insert", "update", "delete", "merge", "copy", "create", "alter", "drop", "truncate", "other"
]


@dataclass(frozen=True, order=True)
class Dataset:
    """A table, a view or a location. Two with the same parts are equal.

    A part may hold a dot. A location (a file, bucket path or stage) has one part: its text as written.
    Only the script's own statements can show that a name is a view.
    """

    parts: tuple[str, ...]
    kind: DatasetKind = field(default="table", compare=False)

    @property
    def name(self) -> str:
        return ".".join(self.parts)


class Edge(NamedTuple):
    """``source.field`` gave its value to ``target.column`` (DIRECT), or only shaped it (INDIRECT)."""

    target: Dataset | None
    """None for the result of a bare SELECT."""
    column: str | None
    """None for an influence on the whole dataset."""
    source: Dataset
    field: str
    type: EdgeType
    subtype: EdgeSubtype
    masking: bool
    distinct_key: bool
    """A GROUP_BY edge that comes from DISTINCT or UNION, not from a GROUP BY clause."""
    statement: int
    """The index of the statement that wrote the target."""
    line: int
    keeps_values: bool = False
    """An AGGREGATION edge through which source values survive: ``max`` or ``array_agg``, but not ``sum``."""


@dataclass(frozen=True)
class Output:
    """What one statement did to one dataset."""

    dataset: Dataset
    columns: tuple[str, ...] = ()
    """The columns that the statement wrote or declared, in order."""
    complete: bool = False
    """Whether ``columns`` is the dataset's whole schema after the statement."""
    declared_types: tuple[tuple[str, str], ...] = ()
    """``(column, type)`` for each column whose type the statement declared."""
    lifecycle: Lifecycle | None = None
    previous: Dataset | None = None
    """The old name, on RENAME."""
    if_missing: bool = field(default=False, compare=False)
    """``CREATE TABLE IF NOT EXISTS``, which creates nothing on most days."""
    clears: Clearing | None = field(default=None, compare=False)
    """What is surely gone if the script succeeds: every earlier row, or every earlier value of ``columns``."""
    has_rows: bool = field(default=True, compare=False)
    """False for a CREATE TABLE that only defines."""
    unknown_columns: bool = field(default=False, compare=False)
    """Whether it writes columns that are not in ``columns``."""
    renamed_columns: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """``(old, new)`` for each column that it renames."""
    dropped_columns: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class StatementLineage:
    """One statement. Where it reads a temporary table, its inputs and edges are those of what filled that table."""

    index: int
    line: int
    kind: StatementKind
    text: str = field(repr=False)
    """As written, so it may hold secrets."""
    runs: bool = True
    """False in the body of a procedure that the script only defines."""
    inputs: tuple[Dataset, ...] = ()
    outputs: tuple[Output, ...] = ()
    edges: tuple[Edge, ...] = ()
    result: tuple[str, ...] | None = None
    """The columns of a bare SELECT in order, which edges without a target point at. None for other statements."""
    result_complete: bool = False
    """False where a ``*`` over unknown columns hides some of ``result``, and so the positions of the others."""
    script: int = field(default=0, compare=False)
    """Which of the strings holds it, when several were given."""
    conditional: bool = field(default=False, compare=False)
    """True in a branch, a loop or a handler, where it may not be reached."""
    named: tuple[tuple[Dataset, str], ...] = field(default=(), compare=False)
    """The columns of lasting tables without which it would fail, whether or not they give an edge."""
    also_named: tuple[Dataset, ...] = field(default=(), compare=False)
    """The tables that it names without reading or writing them, as in an unused CTE."""
    read_since: tuple[tuple[Dataset, int], ...] = field(default=(), compare=False)
    """For an input that comes through a temporary table or a variable, the first statement that set its rows aside."""
    missing: tuple[str, ...] = field(default=(), compare=False)
    """The columns that it names, though their tables are known to lack them."""
    faults: tuple[str, ...] = field(default=(), compare=False)
    """Why the database will refuse it, each as ``name: reason``, where the columns that are known show that."""
    undone: tuple[Output, ...] = field(default=(), compare=False)
    """What it would have written, had it not been rolled back."""
    within: str = field(default="", compare=False)
    """Where it stands, if a call or a write set it off: ``line 3 of shop.load``. Its ``line`` is the caller's."""
    origin: int = field(default=0, compare=False)
    """The place in the script of the statement that set it off, or else its own."""


@dataclass(frozen=True, order=True)
class Unresolved:
    """A reference that gives no edge, because any edge would be a guess."""

    statement: int
    line: int
    reference: str
    message: str
    hides_tables: bool = field(default=True, compare=False)
    """Whether the statement may read or write tables that are not reported. If not, only columns are in doubt."""


@dataclass(frozen=True, order=True)
class StatementError:
    """A statement that could not be read. The others are unharmed."""

    statement: int
    line: int
    message: str
    is_dynamic: bool = field(default=True, compare=False)
    """Whether the text may run SQL or routines that it does not spell out."""


class Wanted(NamedTuple):
    """A name to ask a catalog about, spelt as the database does."""

    parts: tuple[str, ...]
    is_routine: bool = False


@dataclass(frozen=True)
class Lineage:
    """The lineage of a script."""

    statements: tuple[StatementLineage, ...] = ()
    unresolved: tuple[Unresolved, ...] = ()
    errors: tuple[StatementError, ...] = ()
    wanted: tuple[Wanted, ...] = field(default=(), compare=False, repr=False)
    """The names in the definitions that it reached. A catalog that lacked them may have more to say."""

    @property
    def inputs(self) -> tuple[Dataset, ...]:
        return tuple(sorted({dataset for statement in self.statements for dataset in statement.inputs}))

    @property
    def outputs(self) -> tuple[Dataset, ...]:
        return tuple(sorted({output.dataset for statement in self.statements for output in statement.outputs}))

    @property
    def edges(self) -> tuple[Edge, ...]:
        """Every statement's edges, in the order of the script."""
        return tuple(edge for statement in self.statements for edge in statement.edges)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON: sorted, and free of repeats."""
        return {
            "inputs": sorted({dataset.name for dataset in self.inputs}),
            "outputs": sorted({dataset.name for dataset in self.outputs}),
            "columns": _edge_dicts(self.edges),
            "statements": [_statement_dict(statement) for statement in self.statements],
            "unresolved": [
                {"statement": entry.statement, "reference": entry.reference, "message": entry.message}
                for entry in self.unresolved
            ],
            "errors": [{"statement": error.statement, "message": error.message} for error in self.errors],
        }


def _edge_dicts(edges: tuple[Edge, ...]) -> list[dict[str, Any]]:
    keys = ("target", "column", "source", "field", "type", "subtype", "masking")
    rows = {
        (e.target.name if e.target else None, e.column, e.source.name, e.field, e.type, e.subtype, e.masking)
        for e in edges
    }
    in_order = sorted(rows, key=lambda row: (row[0] or "", row[1] or "", row[2:]))
    return [dict(zip(keys, row, strict=True)) for row in in_order]


def _statement_dict(statement: StatementLineage) -> dict[str, Any]:
    outputs = [
        {"name": output.dataset.name, "columns": list(output.columns), "lifecycle": output.lifecycle}
        for output in sorted(statement.outputs, key=lambda output: output.dataset)
    ]
    within = {"within": statement.within} if statement.within else {}
    return {"index": statement.index, "line": statement.line, "runs": statement.runs, "outputs": outputs, **within}
