"""What a name means at each point of a script."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from airflow_ol_ext.sql._catalog import Catalog, Defaults, Definition, DefinitionKind, KnownTable, TableName
from airflow_ol_ext.sql._core.frames import Frame
from airflow_ol_ext.sql._core.library import Library
from airflow_ol_ext.sql._core.names import Name, names_under
from airflow_ol_ext.sql._core.stores import CataloguedColumns, Store
from airflow_ol_ext.sql._core.turns import Turn
from airflow_ol_ext.sql._core.variables import History
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._parsing.script import OF_SESSION, NamePart, SearchPath
from airflow_ol_ext.sql._quirks import Quirks, quirks_of, quirks_resembling

if TYPE_CHECKING:
    from airflow_ol_ext.sql._core.context import Context

Parts = tuple[NamePart, ...]
Key = tuple[str, ...]

_TEMPORARY_PREFIXES = ("#", "@")


class Address(NamedTuple):
    """A table's full name, and what the catalog says of it."""

    parts: tuple[str, ...]
    key: Key
    known: KnownTable | None


class AddressBook:
    """Asks the catalog once for each name."""

    def __init__(self, quirks: Quirks, catalog: Catalog | None, defaults: Defaults) -> None:
        self._case = quirks.tables
        self._default_schema = quirks.default_schema
        self._catalog = catalog
        self._prefix = tuple(NamePart(part, quoted=True) for part in (defaults.database, defaults.schema) if part)
        self._schema_database = defaults.schema_database
        self._addresses: dict[Parts, Address] = {}
        self._spellings: dict[Key, tuple[str, ...]] = {}
        """Where case is ignored, ``Orders`` and ``ORDERS`` must still be reported as one table."""

    def existing(self, parts: Parts) -> Address:
        """Wherever the catalog finds the name, or else where a new table of that name would go."""
        if parts not in self._addresses:
            written, quoted = zip(*parts, strict=True)
            known = self._catalog.find(TableName(self._spelt(parts), written, quoted)) if self._catalog else None
            full = tuple(filter(None, known.parts if known else self._spelt(self._completed(parts))))
            key = tuple(map(self._case.key, full))
            self._addresses[parts] = Address(self._spellings.setdefault(key, full), key, known)
        return self._addresses[parts]

    def new(self, parts: Parts) -> Address:
        """Where CREATE puts the name, even if a table further along the search path has it too."""
        return self.existing(self._completed(parts))

    def _spelt(self, parts: Parts) -> tuple[str, ...]:
        return tuple([self._case.spell(*part) for part in parts])

    def _completed(self, parts: Parts) -> Parts:
        prefix = self._prefix
        if len(parts) == 1 and self._schema_database:
            return (NamePart(self._schema_database, quoted=True), prefix[-1], *parts)
        if prefix and len(parts) == 3 and not parts[1].text:  # db..t
            schema = NamePart(self._default_schema, quoted=True) if self._default_schema else prefix[-1]
            return (parts[0], schema, parts[2])
        return (*prefix[: max(len(prefix) + 1 - len(parts), 0)], *parts)


class Session:
    """The tables that a script has met, made and dropped. What the script did beats what the catalog says."""

    def __init__(
        self, dialect: str | None, catalog: Catalog | None, defaults: Defaults, resembles: str | None = None
    ) -> None:
        self.dialect = dialect
        self.quirks = quirks_resembling(resembles) if resembles else quirks_of(dialect)
        self.column_names = names_under(self.quirks.columns)
        self.guesses_targets = True
        self.is_in_memory = False
        self.passing: set[int] = set()
        """The ``id`` of each action on a table that will not outlast the script."""
        self.variables: dict[str, History] = {}
        self.records: dict[str, list[Name]] = {}
        """The declared fields of variables, by the same keys."""
        self.shadows: dict[str, list[str]] = {}
        """As a frame's, for the script's own variables."""
        self.live_views: dict[Store, Callable[[Context], None]] = {}
        """For each view that must follow its tables' changes, what brings it up to date."""
        self.turn: Turn | None = None
        """Set while a loop is being resolved."""
        self.frames: list[Frame] = []
        self.count = 0
        """The number that the next statement takes, unless its own is higher."""
        self.followed = 0
        """How many statements of bodies have been resolved."""
        self.library = Library(dialect or resembles, catalog, self.quirks)
        self.synonyms: dict[Key, tuple[Parts, Definition]] = {}
        self.disabled: set[tuple[Store | None, str]] = set()
        """Triggers by their lower-case names, which are empty for all of a table's."""
        self._book = AddressBook(self.quirks, catalog, defaults)
        self._tables: dict[Key, Store] = {}
        self._made: set[Key] = set()
        self.removed: dict[Key, tuple[str, ...]] = {}
        self._made_by_short_key: dict[Key, Address] = {}
        self._temporary: dict[Key, Store] = {}
        self._locations: dict[str, Store] = {}
        self._sessions: dict[int, tuple[dict[Key, Store], dict[str, History]]] = {}
        self._number = 0

    def enter(self, number: int) -> None:
        """Go on in another of the script's database sessions."""
        if number != self._number:
            self._sessions[self._number] = self._temporary, self.variables
            self._number = number
            self._temporary, self.variables = self._sessions.get(number) or ({}, {})

    def table(self, parts: Parts, path: SearchPath) -> Store:
        """The table that a statement means by ``parts``."""
        if temporary := self.temporary(parts, path):
            return temporary
        address = self.address(parts, path)
        if self.synonyms and (synonym := self.synonyms.get(self.short_key(address))):
            address = self.address(synonym[0], path)
        if address.key not in self._tables:
            self._tables[address.key] = self._existing(address)
        return self._tables[address.key]

    def lasting(self) -> list[Store]:
        """The tables that it has met or made, and that are still there."""
        there = (store for key, store in self._tables.items() if key in self._made or key not in self.removed)
        return [store for store in there if not store.transient]

    def definition(self, parts: tuple[str, ...], kind: DefinitionKind, sql: str, path: SearchPath) -> Definition:
        """Of something that the script makes."""
        quirks = self.quirks
        schemas = [quirks.tables.spell(*schema) for schema in path.schemas]
        if quirks.routines_use_own_schema and len(parts) > 1:
            schemas = [parts[-2], quirks.default_schema or parts[-2]]
        return Definition(parts, kind, sql, schemas=tuple(dict.fromkeys(schemas)))

    def variable(self, name: str) -> tuple[str, int]:
        """A variable's key, and how many branches were open before it came into being."""
        if name.startswith(OF_SESSION):
            return name.removeprefix(OF_SESSION), 0
        for depth, frame in reversed(list(enumerate(self.frames))):
            if name in frame.variables:
                return f"{depth}:{next(reversed(frame.shadows.get(name, ())), name)}", frame.base
        return next(reversed(self.shadows.get(name, ())), name), 0

    def temporary(self, parts: Parts, path: SearchPath) -> Store | None:
        if not self._temporary:
            return None
        by_short_name = self._temporary.get(self._temporary_key(parts, path))
        return by_short_name or self._temporary.get(self.address(parts, path).key)

    @contextmanager
    def with_own_tables(self, given: Mapping[str, Store]) -> Iterator[None]:
        """For a body. These, and the ``#t`` and ``@t`` that it makes, hide its caller's only until it ends."""
        keys = {self._temporary_key((NamePart(name),), SearchPath()): store for name, store in given.items()}
        before, self._temporary = self._temporary, self._temporary | keys
        try:
            yield
        finally:
            own = {key for key in self._temporary if key in keys or re.match("@|#[^#]", key[-1])}
            self._temporary = {key: store for key, store in self._temporary.items() if key not in own}
            self._temporary |= {key: before[key] for key in own if key in before}

    def location(self, text: str) -> Store:
        if text not in self._locations:
            self._locations[text] = Store(Dataset((text,), "location"))
        return self._locations[text]

    def add(self, parts: Parts, path: SearchPath, store: Store, *, temporary: bool) -> None:
        if not temporary:
            address = self.address(parts, path, new=True)
            self._tables[address.key] = store
            self._made.add(address.key)
            self._made_by_short_key[self.short_key(address)] = address
            return
        self._temporary[self._temporary_key(parts, path)] = store
        if self.quirks.temporary_tables_have_schemas:
            self._temporary[self.address(parts, path, new=True).key] = store

    def remove(self, parts: Parts, path: SearchPath) -> None:
        if temporary := self.temporary(parts, path):
            self._temporary = {key: store for key, store in self._temporary.items() if store is not temporary}
        else:
            address = self.address(parts, path)
            self._tables.pop(address.key, None)
            self._made.discard(address.key)
            self.removed[address.key] = address.parts
            self._made_by_short_key.pop(self.short_key(address), None)

    def address(self, parts: Parts, path: SearchPath, *, new: bool = False) -> Address:
        """The first table along the search path that exists. A ``new`` table goes to the path's first schema."""
        candidates = path.candidates(parts)
        if new:
            return self._book.new(candidates[0])
        if len(parts) == 1 and parts[0].text.lower() in self.quirks.pg_catalog:
            return self._book.existing((NamePart("pg_catalog", quoted=True), *parts))
        for candidate in candidates:
            if self._made and (made := self._made_as(self._book.new(candidate))):
                return made
            if (address := self._book.existing(candidate)).known:
                return address
        return self._book.existing(candidates[0])

    def short_key(self, address: Address) -> Key:
        """The same for ``t`` and ``dbo.t``."""
        key = address.key
        return (*key[:-2], key[-1]) if key[-2:-1] == (self.quirks.default_schema,) else key

    def is_temporary_name(self, parts: Parts) -> bool:
        """``#t``, ``@t`` and ``pg_temp.t`` are temporary however they were made."""
        return parts[-1].text.startswith(_TEMPORARY_PREFIXES) or self._in_temporary_schema(parts)

    def _made_as(self, address: Address) -> Address | None:
        """The script's ``dbo.t`` is also its ``t``. If the table lasts, each name is reported as it is written."""
        if address.key in self._made:
            return address
        twin = self._made_by_short_key.get(self.short_key(address))
        return twin if twin is None or self._tables[twin.key].transient else address

    def _temporary_key(self, parts: Parts, path: SearchPath) -> Key:
        """A short name finds its temporary table whatever ``USE`` has said."""
        if len(parts) > 1 and not self.is_temporary_name(parts):
            return self.address(parts, path).key
        case = self.quirks.tables
        return ("", case.key(case.spell(*parts[-1])))

    def _in_temporary_schema(self, parts: Parts) -> bool:
        return len(parts) > 1 and parts[0].text.lower() in self.quirks.temporary_schemas

    def _existing(self, address: Address) -> Store:
        store = Store(Dataset(address.parts))
        if twin := self._made_by_short_key.get(self.short_key(address)):
            store.declare(self._tables[twin.key].relation.items)
        elif (known := address.known) and known.columns:
            store.relation = CataloguedColumns(store, known, self.quirks.columns)
            store.generated, store.known = known.generated, known
        if known := address.known:
            store.definition, store.triggers, store.computed = known.definition, known.triggers, known.computed
        return store
