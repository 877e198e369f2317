"""The statement that is being resolved: what it may ask, and what it has been found to do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.mentions import Mentions
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Pile, Relation, renamed
from airflow_ol_ext.sql._core.session import Session
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Value, merge
from airflow_ol_ext.sql._model import Dataset, Lifecycle
from airflow_ol_ext.sql._parsing.script import Statement

if TYPE_CHECKING:
    from airflow_ol_ext.sql._core.scopes import Scope


class Doubt(NamedTuple):
    """A reference that cannot be resolved. Neither part may quote a string of the SQL: it could be a secret."""

    reference: str
    message: str
    hides_tables: bool = False


def unknown_columns(owner: str) -> Doubt:
    return Doubt("*", f"the columns of {owner} are not known")


Notes = Pile[Store | Doubt]
"""The tables that a part of a statement reads, and the doubts that it raises."""


@dataclass(eq=False, repr=False)
class Write:
    """A change to a store. ``rows`` has the written columns under the store's names."""

    store: Store
    rows: Relation = field(default_factory=lambda: Relation(()))
    lifecycle: Lifecycle | None = None
    declared_types: Sequence[tuple[str, str]] = ()
    previous: Dataset | None = None
    moved_from: Store | None = None
    """The store whose rows become these. It is an input only if they come to rest in a lasting store."""
    whole_schema: bool = False
    """Whether ``rows`` has all of the store's columns, even if the store's were unknown before."""
    implied: bool = False
    """Rows move whole, as in a rename. No ``*`` was written, so unknown columns are no cause for doubt."""
    by_position: bool = False
    """The statement lists no columns, so the names of ``rows`` may be only those of its select list."""
    inserts: bool = False
    """It only adds rows."""
    if_missing: bool = False
    empties: bool = False
    """No old row is left."""
    replaces_values: bool = False
    """No old value of the written columns is left."""
    may_keep_rows: bool = False
    """It seems to replace the store's rows, but some may stay: in other partitions, or in files that outlive it."""
    has_rows: bool = True
    is_live: bool = False
    """It makes a view, which takes no rows until it is read."""
    renamed_columns: list[tuple[str, str]] = field(default_factory=list)
    dropped_columns: list[str] = field(default_factory=list)


def keep_earliest(since: dict[Store, int], more: Mapping[Store, int]) -> None:
    for store, number in more.items():
        since[store] = min(number, since.get(store, number))


class Context:
    def __init__(
        self, session: Session, statement: Statement, relation_of: Callable[[exp.Expr, Scope], Relation]
    ) -> None:
        self.session = session
        self.quirks = session.quirks
        self.statement = statement
        self.relation_of = relation_of
        """Resolves a nested query. Queries hold expressions and expressions hold queries: this closes the circle."""
        self.notes: Notes = Pile()
        self.statement_notes = self.notes
        self.transient_tables: set[Store] = set()
        """Those that it has read."""
        self.quotes_names: bool | None = None
        """Whether it has a quoted name that can be no string, once that is asked."""
        self.missing: set[str] = set()
        """The columns that it names, though their tables are known to lack them."""
        self.faults: set[str] = set()
        """Why the database will refuse it."""
        self.assigned: set[str] = set()
        self.recalled: set[str] = set()
        self.mentions = Mentions()
        self.since: dict[Store, int] = {}
        """For each lasting store that it reads by way of a transient one or a variable, when that took its rows."""
        self.writes: list[Write] = []
        self.writes_unknown_columns = False
        self.result: Relation | None = None
        self._names = session.column_names

    @cached_property
    def may_assign(self) -> bool:
        return ":=" in self.statement.text

    def name(self, node: exp.Expr) -> Name:
        """The name that an identifier gives to a column or an alias."""
        if type(node) is exp.Identifier:
            return self._names[node.args["this"], node.args.get("quoted")]
        if isinstance(inner := node.args.get("this"), exp.Expr):
            return self.name(inner)
        return self.spell(node.name, quoted=node.is_string)

    def spell(self, text: str, *, quoted: bool = False) -> Name:
        return self._names[text, quoted]

    def read(self, store: Store) -> Relation:
        if refresh := self.session.live_views.get(store):
            refresh(self)
        elif store.transient and store.dataset.kind == "table":
            self.transient_tables.add(store)
        self.notes.add(store.lasting)
        self.mentions.add_table(store)
        self.note_since(store.since)
        return store.relation

    def note_since(self, since: Mapping[Store, int]) -> None:
        keep_earliest(self.since, since)

    def set_aside(self, stores: Iterable[Store]) -> dict[Store, int]:
        """When the rows that this statement takes from each of ``stores`` were read there."""
        return {store: self.since.get(store, self.statement.number) for store in stores}

    def assign(self, variable: str, value: Value) -> None:
        """In a branch, the variable may also keep what it had."""
        session, branches = self.session, self.statement.branches
        earlier = session.variables.get(variable)
        if session.turn:
            session.turn.note_reads(self.recalled, branches)
            self.recalled.clear()
            undo = partial(session.variables.__setitem__, variable, earlier or CONSTANT)
            session.turn.note_write(variable, value.origins, undo, branches)
        if branches and earlier:
            self.note_since(session.variables_since.get(variable, {}))
            value = merge([earlier, value])
        self.session.variables[variable] = value
        self.session.variables_since[variable] = self.set_aside(store for store, _, _ in value.origins)

    def recall(self, variable: str) -> Value | None:
        self.recalled.add(variable)
        self.note_since(self.session.variables_since.get(variable, {}))
        return self.session.variables.get(variable)

    def aliased(self, relation: Relation, names: Sequence[Name]) -> Relation:
        """Apply a list of column aliases, which relies on each column that it covers."""
        if names:
            self.mentions.add(relation.items[: len(names)])
        return renamed(relation, names)

    def doubt(self, reference: str, message: str, *, hides_tables: bool = False) -> None:
        self.notes.add((Doubt(reference, message, hides_tables),))

    def lacks(self, reference: str, message: str) -> None:
        """A doubt about a column that is known not to be there."""
        self.missing.add(reference)
        self.faults.add(f"{reference}: {message}")
        self.doubt(reference, message)

    def name_in(self, store: Store, names: Sequence[Name]) -> None:
        """The statement names these columns of a table, which must have them."""
        self.mentions.add_in_table(store, names)
        lacking = [name.text for name in names if not store.may_have(name)]
        self.missing.update(f"{store.dataset.name}.{name}" for name in lacking)
        self.faults.update(f"{name}: {store.dataset.name} has no such column" for name in lacking)

    @contextmanager
    def noting(self, notes: Notes) -> Iterator[Notes]:
        """Take notes elsewhere for a while. Those of a CTE count only if the CTE is used."""
        usual, self.notes = self.notes, notes
        try:
            yield notes
        finally:
            self.notes = usual
