"""What a task does, as plain data.

A description makes steps of whatever it is given. By the time that the builder sees them they have been checked, and
each ``connection`` has become a ``Database``, or the ``Problem`` that kept it from being one.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    from airflow_ol_ext.databases.names import DatasetName

Lifecycle: TypeAlias = Literal["CREATE", "OVERWRITE", "TRUNCATE", "ALTER", "RENAME", "DROP"]
DirectSubtype: TypeAlias = Literal["IDENTITY", "TRANSFORMATION", "AGGREGATION"]
IndirectSubtype: TypeAlias = Literal["CONDITIONAL", "WINDOW", "SORT", "JOIN", "FILTER", "GROUP_BY"]
Outcome: TypeAlias = Literal["committed", "rolled back", "failed", "not known"]
UNDONE = ("rolled back", "failed")
ColumnMatch: TypeAlias = Literal["position", "name"] | Mapping[str, str] | None
"""How a copy fills its destination's columns. A mapping is ``{destination: source}``; ``None`` is not known."""


@dataclass(frozen=True)
class Table:
    """A table or view. ``connection`` is a connection id or a hook, and ``name`` is written as in SQL.

    ``columns`` are those that the task reads or writes, in its order; by default all of them.
    """

    connection: object
    name: str
    _: KW_ONLY
    columns: Sequence[str] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", as_it_is_now(self.columns))


@dataclass(frozen=True)
class Query:
    """The rows that a SELECT returns. ``connection`` is a connection id or a hook."""

    connection: object
    sql: str | Sequence[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "sql", as_it_is_now(self.sql))


@dataclass(frozen=True)
class File:
    """A file or folder: a URI, a path or an Airflow Asset. ``columns`` are its fields in order, if they are known."""

    location: object
    _: KW_ONLY
    columns: Sequence[str] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", as_it_is_now(self.columns))


class Asset(Protocol):
    """An Airflow 3 ``Asset`` or an Airflow 2 ``Dataset``."""

    @property
    def uri(self) -> str: ...


Place: TypeAlias = Table | Query | File
Storage: TypeAlias = Table | File | Asset | os.PathLike[str] | str
"""What can be written. All but the first two are short for a ``File``."""


class SqlLocation(NamedTuple):
    """A file's location as SQL on ``connection`` would write it, such as Snowflake's ``@stage/folder``."""

    connection: object
    text: str


class FileHeader(NamedTuple):
    """In place of a ``ColumnMatch``, for an export that picks or renames columns as it writes them."""

    columns: Sequence[str] | None = None
    """By default, all of the source's."""
    names: Sequence[str] | None = None
    """What the file calls each of them."""
    ends_before: Sequence[str] = ()
    """Nothing is known from the first of these columns on."""


class Access(NamedTuple):
    """A place is read or written, and nothing is said of its columns' lineage."""

    place: Place
    writes: bool
    rows: int | None = None
    size: int | None = None
    files: int | None = None
    lifecycle: str | None = None
    facets: Mapping[str, Any] | None = None
    replaces: bool = False
    """Nothing that was there is left. Unlike a ``lifecycle``, it is not reported as a change of the dataset."""
    is_captured: bool = False
    """It was seen to happen, at this place among all else that was captured."""
    takes_all: bool = False
    """It reads whatever columns there are, and those of ``place`` are the ones that it found."""
    outcome: Outcome = "committed"
    """Of a write. One in a shell's branch is not known, or has failed if its file shows that."""


COUNTS = ("rows", "size", "files")
"""The fields of an ``Access`` that add up."""


class Sent(NamedTuple):
    """How a text reached a driver, or a program that speaks to a database."""

    session: int = 0
    """Texts with one number share temporary tables and a search path."""
    outcome: Outcome = "committed"
    times: int = 1
    """That it was committed."""
    rows: int | None = None
    """Of all those times."""
    is_in_order: bool = True
    """False if it also ran earlier, at places that are not known."""
    is_bulk: bool = False
    """It fills a table from a file, by position."""
    is_in_code: bool = False
    """A scan read it in the task's code, so it holds no row data."""


class RunSql(NamedTuple):
    """With no ``sent``, the task is only known to hold this SQL, which may not have run, or not to its end.

    With it, the text may hold row data, and is shown only with its literals masked.
    """

    connection: object
    sql: str | Sequence[str]
    sent: Sent | None = None
    is_placed: bool = False
    """Whether it surely runs where it stands among the copies and writes, as a transfer's preoperator does."""


class Receipt(NamedTuple):
    """What a driver said of a text that another step declares."""

    connection: object
    sql: str
    sent: Sent


class Copy(NamedTuple):
    source: Place
    destination: Place
    columns: ColumnMatch | FileHeader | Literal["table order"]
    """The last is by position, from a source that gives the chosen columns in its own order."""
    is_captured: bool = False
    """As for an ``Access``. A query's text may then hold row data."""
    outcome: Outcome = "committed"


class ColumnEdge(NamedTuple):
    """One edge, between places that other steps read and write. With no ``column`` it shapes all the rows."""

    source: Place
    field: str
    target: Place
    column: str | None
    subtype: str
    masking: bool = False


class DbtModel(NamedTuple):
    """A model or snapshot that dbt built, under the names that Cosmos reports."""

    connection: object
    """None where the profile is a file of the team's own."""
    sql: str
    """Its compiled SELECT."""
    dialect: str
    output: DatasetName
    inputs: tuple[DatasetName, ...]
    untyped_edges: frozenset[tuple[str, DatasetName]]
    """Each column with each dataset that Cosmos's own column lineage gives as its source."""


class Facet(NamedTuple):
    of: Literal["run", "job"]
    name: str
    facet: Any


Moment: TypeAlias = tuple[int, int]
"""A step's position in the description, and a statement's place in that step."""


class Scope(NamedTuple):
    """How far the effects of something that is not known may reach."""

    kind: Literal["step", "datasets", "statement", "database", "namespace", "anywhere"]
    moment: Moment | None = None
    namespace: str = ""
    database: str = ""
    sql: str = ""
    cause: str = ""


ANYWHERE = Scope("anywhere")
OWN_DATASETS = Scope("datasets")


class Problem(NamedTuple):
    """Something that the task does and that is not known. It ends up in the event's ``extractionError``."""

    message: str
    loses_datasets: bool = False
    """Whether the provider's own parse may know of datasets that we do not."""
    statement: int | None = None
    hides: Scope | None = ANYWHERE
    """None if the datasets, columns and edges are complete all the same."""


class Unseen(NamedTuple):
    """Work that cannot be followed, although nothing went wrong. With a ``connection`` it stays on that database."""

    message: str
    cause: Literal["program", "container", "process", "driver", "limit", "code", "value", "file", "http"]
    connection: object = None
    namespace: str = ""
    """Of the files or the server to which it keeps, where that is no database."""


class NoData(NamedTuple):
    """The task's owner says that it reads and writes no dataset."""


Step: TypeAlias = Access | RunSql | Receipt | Copy | ColumnEdge | DbtModel | Facet | Problem | Unseen | NoData


class DescriptionError(Exception):
    """A step cannot be followed. The message is for the task's author."""


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, DescriptionError) else f"{type(error).__name__}: {error}"


def total(earlier: int | None, later: int | None) -> int | None:
    return later if earlier is None else int(earlier) + int(later or 0)


def as_it_is_now(texts: Any) -> Any:
    """A tuple in place of a list that may change later, a DataFrame's columns or a generator. The rest stays."""
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return texts
    try:
        return tuple(texts)
    except Exception:
        return texts  # Reported when the step is checked.


def kind_of(value: object) -> str:
    """For a message about a wrong value, which may be too large or too secret to show."""
    return "None" if value is None else f"of type {type(value).__name__}"


def is_unrendered(text: str) -> bool:
    return "{{" in text or "{%" in text


def written_by(step: Step) -> Place | None:
    if isinstance(step, Copy):
        return step.destination
    return step.place if isinstance(step, Access) and step.writes else None
