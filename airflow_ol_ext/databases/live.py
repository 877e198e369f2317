"""From a hook or a connection's id to its database, and to snapshots of that database's catalog."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote

from airflow_ol_ext.compat.connections import connection_of, hook_for, private_copy
from airflow_ol_ext.databases.definitions import Found
from airflow_ol_ext.databases.names import DatasetName, valid_namespace
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.platforms import ENTRY_BY_HOOK, load, platform_of
from airflow_ol_ext.databases.snapshot import CatalogTable, Database, Snapshot, TablePath
from airflow_ol_ext.sql._catalog import Definition

_SECONDS_FOR_WHOLE = 24 * 3600
_USUAL_SCHEMAS = {"postgres": "public", "redshift": "public", "snowflake": "public", "mssql": "dbo", "duckdb": "main"}
_MOST_BATCHES, _MOST_SCHEMAS_AT_ONCE = 10, 500


class LiveCatalog:
    """Making one does not connect. Its look-ups share one login, until `close`; they can raise, or hang."""

    def __init__(
        self, platform: Platform, client: Client, start: Start, database: str | None = None, schema: str | None = None
    ) -> None:
        """``database`` and ``schema`` replace those of ``start``."""
        if platform.is_file:
            database = None
        if not platform.has_databases:
            database, schema = None, schema or database
        name = platform.spell_setting(database or start.database or "")
        schemas = tuple(dict.fromkeys(map(platform.spell_setting, filter(None, [schema] if schema else start.schemas))))
        place = "" if platform.is_file else name if platform.has_databases else next(iter(schemas), "")
        host = unquote(re.sub(r"^.*://|:\d+$", "", start.namespace))
        # Only its endpoint is sure to be one cluster's: a tunnel's address may lead to several.
        is_cluster = platform.dialect == "redshift" and ".amazonaws.com" in (client.stored("host") or "")
        namespace = valid_namespace(start.namespace)
        self.database = client.database = Database(
            namespace,
            platform.dialect,
            name,
            schemas,
            uri=("/" if "://" in namespace else "://").join(filter(None, [namespace, place])),
            home_schema=platform.home_schema,
            schema_optional=platform.schema_optional,
            ignores_case=platform.ignores_case,
            spelling=platform.spelling,
            files_on=host if platform.files_on is None else platform.files_on,
            other_namespace=client.server("redshift", 5439) if is_cluster else "",
        )
        self.providers_start = Start(start.namespace, name)
        """Where the provider believes that a session starts."""
        self.failures = client.failures
        self.other_schemas: list[str] | None = None
        """All that `whole` did not read. None unless the server has shown every one."""
        self.has_login = platform.has_login
        client.platform = platform
        self._client = client
        self._has_chosen_schema = bool(schema)
        self._knows_session = False

    def snapshot(self, names: Sequence[Sequence[str]], routines: Sequence[Sequence[str]] = ()) -> Snapshot:
        """Of these tables and routines, whose parts are spelt as the database does."""
        client, read = self._client, self._client.platform.catalog
        if not (names or routines) or read is None:
            return Snapshot(client.database)
        with client.in_use():
            paths = self._session().paths
            wanted = (
                sorted({path for parts in some for path in paths(parts) if path.table}) for some in (names, routines)
            )
            return self._snapshot_of(read(client, Paths(*wanted)))

    def whole(
        self,
        schemas: Sequence[str] = (),
        exclude_schemas: Sequence[str] = (),
        progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> Snapshot:
        """All of the schemas that fit these glob patterns, in any case. A system's own must be named in full.

        ``progress`` is told how many schemas have been read, of how many. What could not be is in ``failures``.
        """
        client, platform = self._client, self._client.platform
        if platform.catalog is None or platform.schemas is None:
            raise ValueError(f"the catalog of {self.database.namespace} cannot be listed through this connection")
        with client.in_use(_SECONDS_FOR_WHOLE):
            name, found = self._session().name, []
            names = list(platform.schemas(client))
            chosen = chosen_schemas(names, platform.system_schemas, schemas, exclude_schemas)
            self.other_schemas = (
                sorted(set(names) - set(chosen)) if platform.is_file or platform.shows_all(client) else None
            )
            step = min(len(chosen) // _MOST_BATCHES + 1, _MOST_SCHEMAS_AT_ONCE)
            for done in range(0, len(chosen), step):
                progress(done, len(chosen))
                paths = [TablePath(name, schema, "") for schema in chosen[done : done + step]]
                found += platform.catalog(client, Paths(paths, paths))
            progress(len(chosen), len(chosen))
            for schema, why in platform.hidden(client, chosen):
                self.failures[TablePath(name, schema, "")] = PermissionError(why)
            return self._snapshot_of(found)

    def _session(self) -> Database:
        client = self._client
        if client.platform.session and not self._knows_session:
            name, *path = client.platform.session(client)
            self._knows_session = True
            # A session that started elsewhere, because the caller chose the place, has nothing to say of it.
            if name and self.database.name.lower() in ("", name.lower()):
                client.database = client.database._replace(name=name)
            if any(path) and not self._has_chosen_schema:
                client.database = client.database._replace(schemas=tuple(dict.fromkeys(filter(None, path))))
        return client.database

    def _snapshot_of(self, found: Found) -> Snapshot:
        database = self._client.database
        # A table that could not be read may hide one of its name that is later on the search path.
        unsure = {(path.database, path.table) for path in self.failures if path.schema in database.schemas[:-1]}
        tables = [each for each in found if isinstance(each, CatalogTable) and each.path[::2] not in unsure]
        return Snapshot(database, tables, [each for each in found if isinstance(each, Definition)], was_asked=True)

    def true_name(self, given: DatasetName) -> DatasetName | None:
        """Ours for what the provider calls a table. None if that is not through this connection."""
        theirs, parts = self.providers_start, given.name.split(".")
        if given.namespace != theirs.namespace:
            return None
        # It goes by an operator's `database`, which most hooks are given as their schema, or by its own default.
        for default in filter(None, [theirs.database, self._client.given("schema")]):
            if len(parts) > 2 and given.name.lower().startswith(f"{default.lower()}."):
                parts = given.name[len(default) + 1 :].split(".")
                parts = parts[1:] if len(parts) > 2 else parts  # A transfer's schema, in front of a longer name.
                break
        else:
            if len(parts) > 2 and given.namespace == self.database.namespace and "None" not in parts:
                return None
        return self._client.database.dataset_name([part for part in parts[:-1] if part != "None"] + parts[-1:])

    def stage_urls(self, stages: Collection[TablePath]) -> Mapping[TablePath, str]:
        """Of those that are external."""
        if (url_of := self._client.platform.stage_url) is None:
            return {}
        with self._client.in_use():
            return {stage: url for stage in stages if (url := url_of(self._client, stage))}

    def close(self) -> None:
        """It may be called from another thread than a look-up that is under way, and then cancels that."""
        self._client.close()


def catalog_of(hook: Any, *, database: str | None = None, schema: str | None = None) -> LiveCatalog:
    """The database that ``hook`` reaches. ``database`` and ``schema`` replace the hook's defaults."""
    # DuckDB's hook works with no connection at all, and knows when that is allowed.
    is_optional = hasattr(type(hook), "airflow_connection")
    connection = private_copy(hook, None).airflow_connection if is_optional else connection_of(hook)
    client = Client(private_copy(hook, connection), connection)
    # common.sql's operators hand their `database` to most hooks as `schema`, and what the hook makes of that is so.
    if database == client.given("schema"):
        database = None
    describe: Any = connection and client.given("get_openlineage_database_info")
    platform = platform_of(client)
    if platform is None and {"OdbcHook", "JdbcHook"} & {base.__name__ for base in type(hook).__mro__}:
        from airflow_ol_ext.databases.bridges import bridged

        if through := bridged(client, database):
            client, platform = through, through.platform
    elif database and platform and platform.database_attribute:
        setattr(client.hook, platform.database_attribute, database)
        database = None
    # We know what the providers' hooks reach. Any other that names its database is believed.
    owner = getattr(describe, "__qualname__", "").partition(".")[0]
    is_known = owner in ENTRY_BY_HOOK and describe.__module__.startswith("airflow.providers.")
    info = describe(connection) if describe and not is_known else None
    if platform is None:
        from airflow_ol_ext.databases.platforms.unknown import unknown_platform

        platform = unknown_platform(client, info)
    start = platform.start(client)
    if info is not None:
        is_named = "None" not in re.split("[.:]", info.authority or "")
        namespace = _start_of(info).namespace if is_named else client.server(info.scheme)
        start = start._replace(namespace=namespace, database=info.database or start.database)
    catalog = LiveCatalog(platform, client, start, database=database, schema=schema)
    with suppress(Exception):  # The provider then has no name for it at all.
        catalog.providers_start = _start_of(describe(connection) if is_known and platform.asks_provider else info)
    return catalog


def catalog_for(
    conn_id: str,
    *,
    database: str | None = None,
    schema: str | None = None,
    hook_params: Mapping[str, Any] | None = None,
) -> LiveCatalog:
    return catalog_of(hook_for(conn_id, hook_params), database=database, schema=schema)


def catalog_at(database: Database, entry: str, conn_id: str | None) -> LiveCatalog:
    """For a database that another process named. It is asked only where that needs no password of that process."""
    place = {"database": database.defaults.database, "schema": database.defaults.schema}
    for chosen in ({}, place) if conn_id else ():
        with suppress(Exception):
            if (found := catalog_for(conn_id or "", **chosen)).database == database:  # type: ignore[arg-type]
                return found
    platform, file = load(entry), database.namespace.partition("://")[2]
    client = Client(None, SimpleNamespace(host=file, extra_dejson={}))
    start = Start(database.namespace, database.name, database.schemas)
    catalog = LiveCatalog(platform if platform.is_file else platform.without_login(), client, start)
    catalog.database = client.database = database
    return catalog


def catalog_named(namespace: str, database: str | None, schema: str | None) -> LiveCatalog:
    """With no connection, for the names alone. The namespace's scheme says which kind of database it is."""
    scheme = namespace.partition(":")[0]
    entries = {entry.partition(".")[2].lower(): entry for entry in ENTRY_BY_HOOK.values()}
    entries |= {"mssql": entries.pop("sql_server"), "awsathena": entries.pop("athena")}
    if scheme not in entries or "@" in namespace:
        raise ValueError(f"a namespace has no login, and starts with one of {', '.join(sorted(entries))}")
    platform = load(entries[scheme]).without_login()
    if not (database or platform.is_file) and platform.has_databases:
        raise ValueError("the names need --database")
    start = Start(namespace, database, [_USUAL_SCHEMAS.get(scheme)])
    return LiveCatalog(platform, Client(None, None), start, database, schema)


def is_mock(value: object) -> bool:
    """A team's unit test may hand an extractor a ``MagicMock`` for its operator, with no connection defined."""
    mock = sys.modules.get("unittest.mock")
    return mock is not None and isinstance(value, mock.NonCallableMock)


def mock_catalog(conn_id: str = "connection") -> LiveCatalog:
    """It has no tables and no defaults, so that names stay just as they were written."""
    start = Start(f"mock://{conn_id}")
    return LiveCatalog(Platform(None, lambda client: start, has_databases=False), Client(None, None), start)


def chosen_schemas(names: Iterable[str], system: str, patterns: Sequence[str], excluded: Sequence[str]) -> list[str]:
    def fits(name: str, some: Sequence[str]) -> bool:
        return name in some or any(fnmatchcase(name.lower(), pattern.lower()) for pattern in some)

    named = {pattern.lower() for pattern in patterns}
    own = {name for name in names if name.lower() in named or not re.fullmatch(system, name, re.IGNORECASE)}
    return sorted(name for name in own if fits(name, patterns or ["*"]) and not fits(name, excluded))


def _start_of(info: Any) -> Start:
    return Start(f"{info.scheme}://{info.authority}" if info.authority else info.scheme, info.database)
