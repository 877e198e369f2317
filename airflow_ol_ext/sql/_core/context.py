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
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, Rest, among_unknown, renamed, without
from airflow_ol_ext.sql._core.session import Session
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge, through
from airflow_ol_ext.sql._core.variables import UNKNOWN_TEXT, Held, rows_of, seen_from, with_one_more
from airflow_ol_ext.sql._model import Dataset, Lifecycle
from airflow_ol_ext.sql._parsing.script import SearchPath, Statement

if TYPE_CHECKING:
    from airflow_ol_ext.sql._core.scopes import Scope
    from airflow_ol_ext.sql._report import Report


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
    events: tuple[str, ...] = ()
    """What triggers call it: INSERT, UPDATE, DELETE or TRUNCATE. A MERGE or an upsert is several."""


class Resolver(NamedTuple):
    """Queries hold expressions, and expressions hold queries and call routines: this closes those circles."""

    relation_of: Callable[[exp.Expr, Scope], Relation]
    follow: Callable[[Sequence[Statement], Context], None]
    """Resolves the statements of a body, in the newest frame."""
    add_step: Callable[[Context, str, Context], None]
    """Reports the first context's writes as an UPDATE that the second set off, in the place that is named."""


def keep_earliest(since: dict[Store, int], more: Mapping[Store, int]) -> None:
    for store, number in more.items():
        since[store] = min(number, since.get(store, number))


class Context:
    def __init__(self, session: Session, statement: Statement, resolver: Resolver) -> None:
        self.session = session
        self.quirks = session.quirks
        self.statement = statement
        self.resolver = resolver
        self.relation_of = resolver.relation_of
        self.inner: list[Report] = []
        """Of the statements that it has set off."""
        self.more_mentions: list[Mentions] = []
        self.called: dict[object, tuple[Relation | None, Notes]] = {}
        """What each function gave for its arguments."""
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

    def at(self, path: SearchPath) -> Context:
        """For a definition's query, of which the statement takes the rows and nothing else."""
        return Context(self.session, self.statement._replace(search_path=path), self.resolver)

    def assign(self, variable: str, value: Value, texts: tuple[str, ...] = UNKNOWN_TEXT) -> None:
        session, (variable, _, field) = self.session, variable.partition(".")
        key, base = session.variable(variable)
        earlier, branches = session.variables.get(key, ()), self.statement.branches
        if session.frames and (session.frames[-1].is_function or session.frames[-1].facts):
            value = merge([value, Value(through(Step.CONDITIONAL, session.frames[-1].deciding(branches)))])
        for frame in session.frames if not field else ():
            frame.assigned_fields.add((variable, ""))
        if field:
            value, texts = self._with_field(variable, field, value), UNKNOWN_TEXT
        if session.turn:
            session.turn.note_reads(self.recalled, branches)
            self.recalled.clear()
            session.turn.note_write(key, value.origins, partial(session.variables.__setitem__, key, earlier), branches)
        held = Held(branches, value, texts, self.set_aside(store for store, _, _ in value.origins))
        session.variables[key] = with_one_more(earlier if branches[base:] else (), held)

    def field_name(self, record: Value, text: str) -> Name:
        """A variable's name is in lower case by now, though ``NEW."fullName"`` was not."""
        name, rows = self.spell(text), [shape.fields for shape in record.shapes]
        if any(row.known(name.key) for row in rows):
            return name
        names = (column.name for row in rows for column in row.columns if column.name)
        return next((each for each in names if each.text.lower() == text), name)

    def _with_field(self, variable: str, text: str, value: Value) -> Value:
        record = self.recall(variable) or CONSTANT
        field = Column(name := self.field_name(record, text), value)
        for frame in self.session.frames:
            frame.assigned_fields.add((variable, text))
        rows = [Value(record.shared)]
        for row in rows_of(record) or [Relation([Rest(variable)])]:
            old = row.known(name.key)
            items = [field if item in old else item for item in row.items]
            rows.append(Relation(items if old else among_unknown(without(items, [name]), [field])).as_struct())
        return merge(rows)

    def held(self, key: str) -> list[Held]:
        return seen_from(self.statement.branches, self.session.variables.get(key, ()))

    def recall(self, variable: str) -> Value | None:
        key = self.session.variable(variable)[0]
        self.recalled.add(key)
        found = self.held(key)
        for each in found:
            self.note_since(each.since)
        return merge([each.value for each in reversed(found)]) if found else None

    def at_the_end(self, variable: str) -> Value:
        """Of the newest frame's, whichever RETURN ended the body."""
        earlier = self.session.frames[-1].at_returns.get(self.session.variable(variable)[0], ())
        return merge([*earlier, self.recall(variable) or CONSTANT])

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
