"""A database and its tables as plain data. A live catalog, a dump, a schema file and a test's fake all become this."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

from airflow_ol_ext.databases.names import DatasetName, is_url, location_name, path_name
from airflow_ol_ext.sql._catalog import Defaults, Definition, KnownTable, MappingCatalog, TableName
from airflow_ol_ext.sql._quirks import quirks_of

_NAME_PART = re.compile(r"""(?:^|\.)\s*(?:(?P<quoted>"(?:[^"]|"")*"|`[^`]*`|\[[^]]*])|(?P<bare>[^.]*))""")
_SPELLINGS: dict[str, Callable[[str], str]] = {
    "": str,
    "capitals": str.upper,
    "bigquery": lambda name: name.partition("$")[0],  # "orders$20240101" is one partition of "orders".
    "athena": lambda name: re.sub(r"(?i)^awsdatacatalog\b", "AwsDataCatalog", name),
}


class TablePath(NamedTuple):
    """A part is empty where it is unknown, or where the database has no such level."""

    database: str
    schema: str
    table: str

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(filter(None, self))


class Database(NamedTuple):
    """Where a connection starts, and so what a name in its SQL stands for."""

    namespace: str
    """Empty for SQL that is read with no connection."""
    dialect: str | None = None
    name: str = ""
    schemas: tuple[str, ...] = ()
    """The search path. What MySQL and Hive call a database is a schema here."""
    uri: str = ""
    """For the ``dataSource`` facet."""
    home_schema: str = ""
    """The schema that ``db..t`` means, where it is not the connection's own."""
    schema_optional: bool = False
    """As in DuckDB, ``db.t`` means ``db..t``."""
    ignores_case: bool = False
    """Whether a table that the catalog returned may differ in case from the name that it was asked for."""
    spelling: str = ""
    """How a table's full name becomes its dataset's: a key of ``_SPELLINGS``."""
    files_on: str = ""
    """Where a path with no scheme is, as `path_name` takes it."""
    other_namespace: str = ""
    """What dbt calls the same server."""
    schema_database: str = ""
    """The database of the default schema, if not ``name``. In BigQuery, ``t`` and ``s.t`` can be in two projects."""

    @property
    def schema(self) -> str:
        return self.schemas[0] if self.schemas else ""

    @property
    def defaults(self) -> Defaults:
        # Given a database alone, the engine would take it for a schema.
        return Defaults(self.name or None, self.schema, self.schema_database or None) if self.schema else Defaults()

    def name_parts(self, name: str) -> tuple[str, ...]:
        """The parts of a name that is written as in SQL, such as ``shop."Orders"``, spelt as the database does."""
        spell = quirks_of(self.dialect).tables.spell
        return tuple(
            spell(quoted[1:-1].replace('""', '"') if quoted else bare.strip(), bool(quoted))
            for quoted, bare in _NAME_PART.findall(name)
        )

    def paths(self, parts: Sequence[str]) -> list[TablePath]:
        """The tables that a name may stand for, in the order in which the database tries them."""
        *qualifiers, table = parts
        if not qualifiers:
            return [TablePath(self.schema_database or self.name, schema, table) for schema in self.schemas or ("",)]
        if self.schema_optional and [name.lower() for name in qualifiers] == [self.name.lower()]:
            qualifiers = [self.name, ""]
        # A linked server's name stays in front of its database's.
        database = ".".join(qualifiers[:-1]) or self.name
        return [TablePath(database, qualifiers[-1] or self.home_schema or self.schema, table)]

    def dataset_name(self, parts: Sequence[str]) -> DatasetName:
        """Parts that are missing take the defaults."""
        return DatasetName(self.namespace, _SPELLINGS[self.spelling](".".join(self.paths(parts)[0].parts)))

    def stage_of(self, location: str) -> TablePath | None:
        """The Snowflake stage of ``@stage/folder``. ``@~`` is the user's own, and ``@%t`` a table's."""
        if self.dialect != "snowflake" or not location.startswith("@"):
            return None
        name = location[1:].partition("/")[0]
        return TablePath("", "", name) if name == "~" else self.paths(self.name_parts(name))[0]


class Column(NamedTuple):
    name: str
    type: str | None = None
    description: str | None = None


class CatalogTable(NamedTuple):
    path: TablePath
    columns: tuple[Column, ...]
    is_view: bool | None = False
    """None where the catalog does not say."""
    description: str | None = None
    hidden: frozenset[str] = frozenset()
    """Columns that ``*`` leaves out."""
    generated: frozenset[str] = frozenset()
    """Columns that an INSERT with no column list passes over."""
    hides_triggers: bool = False
    """The user lacks the privilege to list them."""
    definition: Definition | None = None
    """This and the rest are as in ``KnownTable``."""
    triggers: tuple[Definition, ...] = ()
    computed: tuple[tuple[str, str], ...] = ()

    @property
    def parts(self) -> tuple[str, ...]:
        return self.path.parts

    def as_known(self) -> KnownTable:
        names, inner_workings = tuple(column.name for column in self.columns), self[-3:]
        types = tuple(column.type for column in self.columns)
        return KnownTable(self.parts, names, self.hidden, self.generated, True, *inner_workings, types)


class Snapshot:
    """What is known of one database's tables. It is the engine's ``Catalog``."""

    def __init__(
        self,
        database: Database,
        tables: Iterable[CatalogTable] = (),
        routines: Iterable[Definition] = (),
        *,
        was_asked: bool = False,
    ) -> None:
        """With ``was_asked``, the database was to give every table. Of one that is missing, nothing is assumed."""
        self.database = database
        self.tables = {table.path: table for table in tables}
        self._routines: dict[str, list[Definition]] = {}
        self.put_routines(routines)
        self.was_asked = was_asked
        self.stage_urls: Mapping[TablePath, str] = {}

    @property
    def routines(self) -> tuple[Definition, ...]:
        """Several may share a name, and differ in their parameters."""
        return tuple(routine for named in self._routines.values() for routine in named)

    @property
    def routine_names(self) -> Set[str]:
        return self._routines.keys()

    def put_routines(self, routines: Iterable[Definition]) -> None:
        """In place of all that have their names."""
        new = dict.fromkeys(routines)
        for parts in dict.fromkeys(routine.parts for routine in new):
            named = self._routines.setdefault(parts[-1].lower(), [])
            named[:] = [each for each in named if each.parts != parts]
        for routine in new:
            self._routines[routine.parts[-1].lower()].append(routine)

    def put(self, path: TablePath, table: CatalogTable | None) -> None:
        """None removes it."""
        if table:
            self.tables[path] = self._folded[_folded(path)] = table
        else:
            self._folded.pop(_folded(path), None)
            self.tables.pop(path, None)
        vars(self).pop("_by_ending", None)

    def table(self, parts: Sequence[str]) -> CatalogTable | None:
        """The table that the database would take this name for. The name may be short."""
        if not self.database.namespace:
            return self._ending_in(parts)
        return next(filter(None, map(self.table_at, self.database.paths(parts))), None)

    def table_at(self, path: TablePath) -> CatalogTable | None:
        return self.tables.get(path) or (self._folded.get(_folded(path)) if self.database.ignores_case else None)

    def find(self, name: TableName) -> KnownTable | None:
        if not self.database.namespace:
            return self._by_ending.find(name)
        table = self.table(name.parts)
        return table.as_known() if table else None

    def find_routines(self, parts: tuple[str, ...]) -> Sequence[Definition]:
        named = self._routines.get(parts[-1].lower(), ())
        wanted = [path.parts for path in self.database.paths(parts)] if self.database.namespace else [parts]
        return next(filter(None, ([each for each in named if _end_alike(each.parts, path)] for path in wanted)), [])

    def with_more(self, more: Snapshot) -> Snapshot:
        tables = (self.tables | more.tables).values()
        return Snapshot(self.database, tables, (*self.routines, *more.routines), was_asked=self.was_asked)

    def location_name(self, location: str) -> DatasetName:
        """Name a file or a folder as SQL wrote it."""
        stage = self.database.stage_of(location)
        if stage is None:
            return location_name(location) if is_url(location) else path_name(self.database.files_on, location)
        folder = location.partition("/")[2]
        if url := self.stage_urls.get(stage):
            return location_name(f"{url}/{folder}")
        steps = [".".join(stage.parts), *filter(None, folder.split("/"))]
        return DatasetName(self.database.namespace, "@" + "/".join(steps))

    def as_json(self) -> dict[str, Any]:
        tables = [
            {
                "path": list(table.path),
                "is_view": table.is_view,
                "definition": table.definition and table.definition._asdict(),
                "triggers": [trigger._asdict() for trigger in table.triggers],
                "computed": [{"column": column, "sql": sql} for column, sql in table.computed],
                "fields": [
                    column._asdict()
                    | {"hidden": column.name in table.hidden, "generated": column.name in table.generated}
                    for column in table.columns
                ],
            }
            for table in self.tables.values()
        ]
        routines = [routine._asdict() for routine in self.routines]
        return {
            "database": self.database._asdict(),
            "was_asked": self.was_asked,
            "tables": tables,
            "routines": routines,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Snapshot:
        tables = [
            CatalogTable(
                TablePath(*table["path"]),
                tuple(Column(each["name"], each.get("type"), each.get("description")) for each in table["fields"]),
                table["is_view"],
                hidden=frozenset(each["name"] for each in table["fields"] if each.get("hidden")),
                generated=frozenset(each["name"] for each in table["fields"] if each.get("generated")),
                definition=_definition(table["definition"]) if table.get("definition") else None,
                triggers=tuple(map(_definition, table.get("triggers", ()))),
                computed=tuple((each["column"], each["sql"]) for each in table.get("computed", ())),
            )
            for table in saved["tables"]
        ]
        database = Database(**saved["database"])
        routines = map(_definition, saved.get("routines", ()))
        return cls(database._replace(schemas=tuple(database.schemas)), tables, routines, was_asked=saved["was_asked"])

    @cached_property
    def _folded(self) -> dict[tuple[str, ...], CatalogTable]:
        return {_folded(path): table for path, table in self.tables.items()}

    def _ending_in(self, parts: Sequence[str]) -> CatalogTable | None:
        found = self._by_ending.best(tuple(parts))
        return self.tables[TablePath(*("", "", *found.parts)[-3:])] if found else None

    @cached_property
    def _by_ending(self) -> MappingCatalog:
        """With no connection to complete a name, ``orders`` and ``shop.orders`` may be one table."""
        tables = (table.as_known() for table in self.tables.values())
        return MappingCatalog(tables, quirks_of(self.database.dialect).tables)


def _end_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    return all(ours.lower() == theirs.lower() for ours, theirs in zip(one[::-1], other[::-1], strict=False))


def _definition(saved: Mapping[str, Any]) -> Definition:
    given = Definition(**saved)
    return given._replace(parts=tuple(given.parts), schemas=tuple(given.schemas))


def _folded(path: TablePath) -> tuple[str, ...]:
    return tuple(part.lower() for part in path)
