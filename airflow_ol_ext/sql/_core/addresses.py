"""From a name as the script writes it, to the full name of a table."""

from __future__ import annotations

from typing import NamedTuple

from airflow_ol_ext.sql._catalog import Catalog, Defaults, KnownTable, TableName
from airflow_ol_ext.sql._parsing import NamePart
from airflow_ol_ext.sql._quirks import Quirks

Parts = tuple[NamePart, ...]
Key = tuple[str, ...]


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
