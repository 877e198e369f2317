"""The names that an expression can see."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.relations import Influences, Item, Pile, Relation, Rest
from airflow_ol_ext.sql._core.values import Value


@dataclass(slots=True, eq=False, repr=False)
class Source:
    """One entry of a FROM clause."""

    relation: Relation
    keys: tuple[str, ...] = ()
    """Its alias, or else the parts of its name."""
    aliased: bool = False
    element: Rest | None = None
    """The fields that an unnested element may have. They are tried only when nothing else fits."""

    hidden_by_column: bool = False
    """Whether the last part of its name is rather a column of it, if there may be one."""

    def answers_to(self, qualifier: Sequence[str]) -> bool:
        """``FROM shop.orders`` answers to ``orders``, ``shop.orders`` and ``db.shop.orders``."""
        if self.aliased and len(qualifier) > 1:
            return False
        return all(ours == theirs for ours, theirs in zip(reversed(self.keys), reversed(qualifier), strict=False))


class Alias(NamedTuple):
    """A named item of the select list."""

    value: Value
    expression: exp.Expr
    hides: Rest | None = None
    """The unknown columns among which the SQL had already named one that is called the same."""


class AliasRank(Enum):
    """Where the select list's aliases stand against the sources' columns, in the clause that is being read."""

    FIRST = auto()
    BEFORE_UNKNOWN = auto()
    """After the columns that sources are known to have, before those that they may have."""
    LAST = auto()


class Scope:
    """One query's sources, aliases, windows and CTEs. What it lacks is sought in its ``parent``."""

    def __init__(self, context: Context, parent: Scope | None = None) -> None:
        self.context = context
        self.parent = parent
        self.influences: Influences = Pile()

        # What FROM brings.
        self.sources: list[Source] = []
        self.row: list[Relation] = []
        """What ``*`` and bare names see: the sources side by side, but with each USING column once."""
        self.prepared: dict[int, Source] = {}
        """Entries of FROM, by the ``id`` of their nodes, that stand for the statement's target."""
        self._by_last_key: dict[str, list[Source]] = {}

        # What the query itself names.
        self.ctes: dict[str, Callable[[], Relation | None]] = {}
        self.windows: dict[str, exp.Expr] = {}
        self.aliases: dict[str, Alias] = {}
        self.macros: dict[str, exp.Expr] = {}
        """Named expressions that are read where they are used."""
        self.may_see_macros: bool = parent.may_see_macros if parent else context.quirks.aliases_beat_columns

        # Where in the query the reading is.
        self.alias_rank = AliasRank.LAST
        self.in_predicate = False
        self.before_grouping = False
        """True in WHERE, in GROUP BY and inside an aggregate, where no aggregate can be meant."""
        self.current_column: Item | None = None
        """What ``COLUMNS(...)`` stands for while ``MAX(COLUMNS(...))`` is read once for each of its columns."""

        # Answers that are worked out only once.
        self.macro_values: dict[str, Value | None] = {}
        self.qualified: set[tuple[str, str]] | None = None
        """The first two keys of each qualified name in the query."""
        self.needing_grouping: dict[int, bool] = {}

    def child(self) -> Scope:
        return Scope(self.context, self)

    @contextmanager
    def only_naming(self) -> Iterator[None]:
        """What is read meanwhile gives no edge, input or doubt. Only the names in it count."""
        usual, self.influences = self.influences, Pile()
        try:
            with self.context.noting(Pile()):
                yield
        finally:
            self.influences = usual

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def add(self, source: Source, *, in_row: bool = True) -> None:
        self.sources.append(source)
        if source.keys:
            self._by_last_key.setdefault(source.keys[-1], []).append(source)
        if in_row:
            self.row.append(source.relation)

    def sources_named(self, qualifier: Sequence[str]) -> list[Source]:
        """Its own sources that answer to a qualifier."""
        sources = self._by_last_key.get(qualifier[-1], [])
        if len(qualifier) == 1 and len(sources) < 2:
            return sources
        exact = [source for source in sources if source.keys == tuple(qualifier)]
        return exact or [source for source in sources if source.answers_to(qualifier)]

    def star(self) -> list[Item]:
        return [item for relation in self.row for item in relation.star()]

    def cte(self, key: str) -> Relation | None:
        for scope in self.outwards():
            if key in scope.ctes and (relation := scope.ctes[key]()):
                return relation
        return None
