"""Where a connection starts, and so what a short name stands for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from airflow_ol_ext.sql._catalog import Defaults


class TablePath(NamedTuple):
    """A part is empty where it is unknown, or where the database has no such level."""

    database: str
    schema: str
    table: str

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(filter(None, self))


class Address(NamedTuple):
    namespace: str
    database: str = ""
    schemas: tuple[str, ...] = ()
    """The search path. What MySQL and Hive call a database is a schema here."""
    home_schema: str = ""
    """The schema that ``db..t`` means, where it is not the connection's own."""
    schema_optional: bool = False
    """As in DuckDB, ``db.t`` means ``db..t``."""
    chosen_schema: bool = False
    """The caller named the schema, so the session's own does not count."""

    @property
    def schema(self) -> str:
        return self.schemas[0] if self.schemas else ""

    @property
    def defaults(self) -> Defaults:
        # Given a database alone, the engine would take it for a schema.
        return Defaults(self.database or None, self.schema) if self.schema else Defaults()

    def in_session(self, database: str, schemas: Sequence[str]) -> Address:
        """This address, corrected by where a session said that it is."""
        # A session that started elsewhere, because the caller chose the database, has nothing to say of it.
        is_ours = self.database.lower() in ("", database.lower())
        return self._replace(
            database=database if is_ours else self.database,
            schemas=self.schemas if self.chosen_schema else tuple(dict.fromkeys(schemas)) or self.schemas,
        )

    def paths(self, parts: Sequence[str]) -> list[TablePath]:
        """The tables that a name may stand for, in the order in which the database tries them."""
        *qualifiers, table = parts
        if not qualifiers:
            return [TablePath(self.database, schema, table) for schema in self.schemas or ("",)]
        if self.schema_optional and [name.lower() for name in qualifiers] == [self.database.lower()]:
            qualifiers = [self.database, ""]
        # A linked server's name stays in front of its database's.
        database = ".".join(qualifiers[:-1]) or self.database
        return [TablePath(database, qualifiers[-1] or self.home_schema or self.schema, table)]
