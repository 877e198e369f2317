"""What the resolver may ask about the tables that a script did not make itself."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Literal, NamedTuple, Protocol

from airflow_ol_ext.sql._case import CaseRule

_PART = r'"((?:[^"]|"")+)"|`([^`]+)`|\[([^\]]+)\]|([^.]+)'

_Part = tuple[str, bool]
"""Its text, and whether it was quoted."""


class TableName(NamedTuple):
    """A table as the script names it, after the parts that an earlier ``USE`` gave it.

    In Snowflake, ``shop."Orders"`` has the parts ``("SHOP", "Orders")``.
    """

    parts: tuple[str, ...]
    """Without quotes, in the letter case that the dialect gives them. T-SQL's ``db..t`` has an empty part."""
    written: tuple[str, ...]
    """Without quotes, in the letter case of the SQL."""
    quoted: tuple[bool, ...]


DefinitionKind = Literal["view", "materialized view", "synonym", "partition", "routine", "trigger", "generated"]


class Definition(NamedTuple):
    """Something that a database keeps as SQL, in the form of the whole CREATE statement that would make it.

    A partition's is ``CREATE TABLE part PARTITION OF whole``, or ``CREATE TABLE child () INHERITS (parent)``.
    A function, a procedure, an aggregate and a package are routines, and a PostgreSQL rule is a trigger.
    What is "generated" is a table's generated columns together, which have no statement of their own.
    """

    parts: tuple[str, ...]
    """Its full name. A trigger's is its table's, and then its own."""
    kind: DefinitionKind
    sql: str = ""
    problem: str = ""
    """Why there is no ``sql``, to follow the name and a colon: "this user may not read its text"."""
    schemas: tuple[str, ...] = ()
    """Where its short names are sought, in its own database. If empty, where those of its caller are."""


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
    definition: Definition | None = None
    """Of a view, a synonym or a partition."""
    triggers: tuple[Definition, ...] = ()
    computed: tuple[tuple[str, str], ...] = ()
    """Each generated column with its expression."""
    types: tuple[str | None, ...] = ()
    """Of ``columns``, where the catalog has them."""


class Catalog(Protocol):
    @property
    def routine_names(self) -> Set[str]:
        """Without their schemas, in lower case."""

    def find(self, name: TableName) -> KnownTable | None:
        """The table that the database would take ``name`` for, or None if that is not known."""

    def find_routines(self, parts: tuple[str, ...]) -> Sequence[Definition]:
        """Those that the database would choose among for this name, by their parameters."""


class Defaults(NamedTuple):
    """Where the connection starts, in the database's own spelling. It completes names that the catalog does not know.

    With both, ``t`` is ``database.schema.t`` and ``s.t`` is ``database.s.t``. Where names have two parts, as in
    MySQL, give either one.
    """

    database: str | None = None
    schema: str | None = None
    schema_database: str | None = None
    """Where ``schema`` is, if not in ``database``: ``t`` is then ``schema_database.schema.t``."""


class MappingCatalog:
    """``{"shop.orders": ["id", "price"]}``. A key may have more or fewer parts than the SQL gives the table.

    It lends a table its columns, and never changes its name.
    """

    routine_names: Set[str] = frozenset()

    def __init__(self, tables: Iterable[KnownTable], case: CaseRule) -> None:
        """A part of a table's name may be in quotes, as in SQL."""
        self._case = case
        self._by_table: dict[str, list[tuple[list[_Part], KnownTable]]] = {}
        for table in tables:
            if parts := _split(table.parts[0]) if len(table.parts) == 1 else [(part, True) for part in table.parts]:
                self._by_table.setdefault(parts[-1][0].lower(), []).append((parts, table))

    def find(self, name: TableName) -> KnownTable | None:
        table = self.best(name.parts)
        return table and table._replace(parts=name.parts, exact_case=False)

    def best(self, name: tuple[str, ...]) -> KnownTable | None:
        fits: dict[tuple[int, int], dict[object, KnownTable]] = {}
        for parts, table in self._by_table.get(name[-1].lower(), ()):
            if fit := self._fit(parts, name):
                fits.setdefault(fit, {})[table[1:]] = table
        best = list(fits[max(fits)].values()) if fits else []
        # "orders" could be either of "a.orders" and "b.orders": to pick one would be a guess.
        return best.pop() if len(best) == 1 else None

    def find_routines(self, parts: tuple[str, ...]) -> Sequence[Definition]:
        return ()

    def _fit(self, ours: list[_Part], theirs: tuple[str, ...]) -> tuple[int, int] | None:
        """How well a key fits a name, from the right: by the parts that they share, then by exact spelling."""
        case = self._case
        exact = 0
        for (text, quoted), part in zip(reversed(ours), reversed(theirs), strict=False):
            if part and case.key(part) not in (case.key(text), case.key(case.spell(text, quoted))):
                return None
            exact += text == part
        return 2 * min(len(ours), len(theirs)) + (len(ours) == len(theirs)), exact


def known_tables(schema: Mapping[str, Iterable[str]]) -> Iterator[KnownTable]:
    expected = "a schema maps table names to lists of column names"
    if not isinstance(schema, Mapping):
        raise TypeError(f"{expected}, but this is a {type(schema).__name__}")
    for key, columns in schema.items():
        names = tuple(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else None
        if not isinstance(key, str) or names is None or not all(issubclass(t, str) for t in set(map(type, names))):
            raise TypeError(f"{expected}, but the entry for {key!r} does not")
        yield KnownTable((key,), names)


def _split(key: str) -> list[_Part]:
    return [(match[match.lastindex or 0].replace('""', '"'), match.lastindex != 4) for match in re.finditer(_PART, key)]
