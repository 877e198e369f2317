"""What the resolver may ask about the tables that a script did not make itself."""

from __future__ import annotations

from typing import NamedTuple, Protocol


class TableName(NamedTuple):
    """A table as the script names it, after the parts that an earlier ``USE`` gave it.

    In Snowflake, ``shop."Orders"`` has the parts ``("SHOP", "Orders")``.
    """

    parts: tuple[str, ...]
    """Without quotes, in the letter case that the dialect gives them. T-SQL's ``db..t`` has an empty part."""
    written: tuple[str, ...]
    """Without quotes, in the letter case of the SQL."""
    quoted: tuple[bool, ...]


class KnownTable(NamedTuple):
    """A catalog's answer. Lineage uses these names as they are spelt here."""

    parts: tuple[str, ...]
    columns: tuple[str, ...]
    hidden: frozenset[str] = frozenset()
    """Columns that can be named, but that ``*`` and an INSERT without a column list leave out."""
    generated: frozenset[str] = frozenset()
    """Columns that ``*`` has, but that an INSERT without a column list passes over."""
    exact_case: bool = True
    """False where a person typed the columns, so that ``id`` may stand for Snowflake's ``ID``."""


class Catalog(Protocol):
    def find(self, name: TableName) -> KnownTable | None:
        """The table that the database would take ``name`` for, or None if that is not known."""


class Defaults(NamedTuple):
    """Where the connection starts, in the database's own spelling. It completes names that the catalog does not know.

    With both, ``t`` is ``database.schema.t`` and ``s.t`` is ``database.s.t``. Where names have two parts, as in
    MySQL, give either one.
    """

    database: str | None = None
    schema: str | None = None
    schema_database: str | None = None
    """Where ``schema`` is, if not in ``database``: ``t`` is then ``schema_database.schema.t``."""
