"""A database that has no entry, described by whatever its hook tells the OpenLineage provider."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from airflow_ol_ext.databases.definitions import Found
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting


def unknown_platform(client: Client, info: Any) -> Platform:
    """``info`` is the hook's ``DatabaseInfo``, or None."""
    if info is None:
        return UNKNOWN
    return Platform(
        None,
        start=lambda client: Start("", schemas=[_default_schema(client, lambda sql: [[""]])]),
        session=lambda client: [None, _default_schema(client, client.fetch)],
        catalog=partial(_read_catalog, info),
        spelling="capitals" if info.is_uppercase_names else "",
        ignores_case=True,
    )


def _default_schema(client: Client, fetch: Callable[[str], Sequence[Sequence[Any]]]) -> Any:
    # Hooks ask for their schema with this method, and their own would log in and record the query as the task's.
    client.hook.get_first = lambda sql, *_, **__: fetch(sql)[0]
    return client.hook.get_openlineage_default_schema()


def _start_from_connection(client: Client) -> Start:
    scheme = client.stored("conn_type") or client.given("conn_type") or "sql"
    return Start(client.server(scheme), schemas=[client.stored("schema")])


def _read_catalog(info: Any, client: Client, wanted: Paths) -> Found:
    schema, table, column, position, type_name, *more = info.information_schema_columns
    by_database = info.is_information_schema_cross_db and not info.use_flat_cross_db_query
    query = CatalogQuery(
        f"SELECT {more[0] if more else repr('')}, {schema}, {table}, {column}, {position}, {type_name}"
        f" FROM {'{database_dot}' if by_database else ''}{info.information_schema_table_name}"
        f" WHERE {{tables:LOWER({table})}}",
        quoting=Quoting(backslash_escapes=True, fold=str.lower),
    )
    spell = str.upper if info.is_uppercase_names else info.normalize_name_method
    return query(client, Paths([path._replace(database=spell(path.database)) for path in wanted.tables]))


UNKNOWN = Platform(None, start=_start_from_connection, has_databases=False)
