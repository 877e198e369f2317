"""From a hook or a connection's id to its database, and to snapshots of that database's catalog."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from airflow_ol_ext.compat.connections import connection_of, hook_for, private_copy
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.platforms import platform_of
from airflow_ol_ext.databases.snapshot import Database, Snapshot, TablePath


class LiveCatalog:
    """Making one does not connect. Its look-ups share one login, until `close`; they can raise, or hang."""

    def __init__(
        self,
        platform: Platform,
        client: Client,
        start: Start,
        *,
        database: str | None = None,
        schema: str | None = None,
    ) -> None:
        """``database`` and ``schema`` replace those of ``start``."""
        if platform.is_file:
            database = None
        if not platform.has_databases:
            database, schema = None, schema or database
        name = platform.spell_setting(database or start.database or "")
        schemas = tuple(dict.fromkeys(map(platform.spell_setting, filter(None, [schema] if schema else start.schemas))))
        place = "" if platform.is_file else name if platform.has_databases else next(iter(schemas), "")
        # Only its endpoint is sure to be one cluster's: a tunnel's address may lead to several.
        is_cluster = platform.dialect == "redshift" and ".amazonaws.com" in client.host()
        self.database = Database(
            start.namespace,
            platform.dialect,
            name,
            schemas,
            uri=("/" if "://" in start.namespace else "://").join(filter(None, [start.namespace, place])),
            home_schema=platform.home_schema,
            schema_optional=platform.schema_optional,
            ignores_case=platform.ignores_case,
            spelling=platform.spelling,
            files_on=client.host() if platform.files_on is None else platform.files_on,
            other_namespace=client.server("redshift", 5439) if is_cluster else "",
        )
        self._platform = platform
        self._client = client
        self._has_chosen_schema = bool(schema)

    def __repr__(self) -> str:
        return f"LiveCatalog({self.database.uri!r})"

    def snapshot(self, names: Iterable[Sequence[str]]) -> Snapshot:
        """Of these tables, whose parts are spelt as the database does."""
        database = self.database
        wanted = sorted({path for parts in names for path in database.paths(parts)})
        if not wanted or self._platform.catalog is None:
            return Snapshot(database)
        with self._client.in_use(self._platform):
            answer = self._platform.catalog(self._client, database, wanted)
        # A session that started elsewhere, because the caller chose the place, has nothing to say of it.
        if database.name.lower() in ("", answer.database.lower()):
            database = database._replace(name=answer.database)
        if answer.schemas and not self._has_chosen_schema:
            database = database._replace(schemas=tuple(dict.fromkeys(answer.schemas)))
        return Snapshot(database, answer.tables, was_asked=True)

    def stage_urls(self, stages: Collection[TablePath]) -> Mapping[TablePath, str]:
        """Of those that are external."""
        if (url_of := self._platform.stage_url) is None:
            return {}
        with self._client.in_use(self._platform):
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
    platform = platform_of(client)
    info = _provider_info(client, platform)
    if platform is None:
        from airflow_ol_ext.databases.platforms.unknown import unknown_platform

        platform = unknown_platform(client, info)
    start = platform.start(client)
    if info is not None:
        namespace = f"{info.scheme}://{info.authority}" if info.authority else info.scheme
        start = start._replace(namespace=namespace, database=info.database or start.database)
    if database and platform.database_attribute:
        setattr(client.hook, platform.database_attribute, database)
    return LiveCatalog(platform, client, start, database=database, schema=schema)


def catalog_for(
    conn_id: str,
    *,
    database: str | None = None,
    schema: str | None = None,
    hook_params: Mapping[str, Any] | None = None,
) -> LiveCatalog:
    return catalog_of(hook_for(conn_id, hook_params), database=database, schema=schema)


def is_mock(value: object) -> bool:
    """A team's unit test may hand an extractor a ``MagicMock`` for its operator, with no connection defined."""
    mock = sys.modules.get("unittest.mock")
    return mock is not None and isinstance(value, mock.NonCallableMock)


def mock_catalog(conn_id: str = "connection") -> LiveCatalog:
    """It has no tables and no defaults, so that names stay just as they were written."""
    start = Start(f"mock://{conn_id}")
    return LiveCatalog(Platform(None, lambda client: start, has_databases=False), Client(None, None), start)


def _provider_info(client: Client, platform: Platform | None) -> Any:
    describe = client.given("get_openlineage_database_info")
    if platform and not platform.asks_provider and getattr(describe, "__module__", "").startswith("airflow.providers."):
        return None
    return describe(client.connection) if describe and client.connection is not None else None
