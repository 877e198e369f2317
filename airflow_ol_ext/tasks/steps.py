"""The things that a task can say it does. They are plain data: nothing is checked or looked up until an event."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from airflow_ol_ext.tasks.places import Place

if TYPE_CHECKING:
    from airflow_ol_ext.compat.moments import TaskEvent
    from airflow_ol_ext.datasets.flow import Flow
    from airflow_ol_ext.tasks.deadline import Deadline

ColumnMatch: TypeAlias = Literal["position", "name"] | Mapping[str, str] | None
"""How a copy fills its destination's columns. A mapping is ``{destination: source}``; ``None`` is not known."""

Lifecycle: TypeAlias = Literal["CREATE", "OVERWRITE", "TRUNCATE", "ALTER", "RENAME", "DROP"]
DirectSubtype: TypeAlias = Literal["IDENTITY", "TRANSFORMATION", "AGGREGATION"]
IndirectSubtype: TypeAlias = Literal["CONDITIONAL", "WINDOW", "SORT", "JOIN", "FILTER", "GROUP_BY"]


COUNTS = ("rows", "size", "files")
"""The fields of a ``Touch`` that add up."""


class MatchRule(NamedTuple):
    """A mapping that depends on the source's columns. The built-in transfers give it in place of a ``ColumnMatch``."""

    mapping_for: Callable[[Sequence[str]], Mapping[str, str]]


class Touch(NamedTuple):
    """A place is read or written, and nothing is said of its columns' lineage."""

    place: Place
    writes: bool
    rows: int | None = None
    size: int | None = None
    files: int | None = None
    lifecycle: str | None = None
    facets: Mapping[str, Any] | None = None


class RunSql(NamedTuple):
    connection: object
    sql: str | Sequence[str]


class Copy(NamedTuple):
    source: Place
    destination: Place
    columns: ColumnMatch


class Link(NamedTuple):
    """One column edge, between places that other steps read and write. With no ``column`` it shapes all the rows."""

    source: Place
    field: str
    target: Place
    column: str | None
    subtype: str
    masking: bool = False


class Facet(NamedTuple):
    of: Literal["run", "job"]
    name: str
    facet: Any


class Gap(NamedTuple):
    """Something that the task does and that cannot be described."""

    message: str
    loses_datasets: bool = False


class Delegated(NamedTuple):
    """A built-in extractor's own work, which needs the database's answers."""

    follow: Callable[[Flow, TaskEvent, Deadline], None]


Step: TypeAlias = Touch | RunSql | Copy | Link | Facet | Gap | Delegated
