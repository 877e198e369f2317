"""The name of a column or an alias."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from airflow_ol_ext.sql._case import CaseRule

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """``Memo(f)[key]`` is ``f(key)``, worked out once. After that it costs no call, which counts for every node."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        super().__init__()
        self._compute = compute

    def __missing__(self, key: K) -> V:
        value = self[key] = self._compute(key)
        return value


class Name(NamedTuple):
    text: str
    key: str
    """What it is compared by."""
    loose_key: str | None = None
    """A second key, for a name that a person typed into a schema: ``id`` also answers to Snowflake's ``ID``."""


def names_under(case: CaseRule) -> Memo[tuple[str, bool | None], Name]:
    """From an identifier's text, and whether it is quoted, to its name."""

    def name_of(identifier: tuple[str, bool | None]) -> Name:
        spelling = case.spell(identifier[0], bool(identifier[1]))
        return Name(spelling, case.key(spelling))

    return Memo(name_of)


def in_quotes(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
