"""Where data is: the three things that a task can read or write. Nobody spells a namespace."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, TypeAlias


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


def as_it_is_now(texts: Any) -> Any:
    """A tuple in place of a list that may change later, a DataFrame's columns or a generator. The rest stays."""
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return texts
    try:
        return tuple(texts)
    except Exception:
        return texts  # Reported when the description is checked.


def kind_of(value: object) -> str:
    """For a message about a wrong value, which may be too large or too secret to show."""
    return "None" if value is None else f"of type {type(value).__name__}"


def is_unrendered(text: str) -> bool:
    return "{{" in text or "{%" in text
