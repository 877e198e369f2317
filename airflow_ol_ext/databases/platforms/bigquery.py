"""BigQuery."""

from typing import Any

from airflow_ol_ext.databases.definitions import Found, StoredSql, defined, quoted_name
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.queries import CatalogRequests, part_by_part
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_AT_ONCE = 8


def _service(client: Client) -> Any:
    return client.hook.get_client(project_id=client.database.name or None)


def _read_catalog(client: Client, wanted: Paths) -> Found:
    """One request a table or a routine: these are free, and a query of INFORMATION_SCHEMA is billed."""
    service = _service(client)

    def get_table(_: Client, path: TablePath) -> Found:
        if not path.table:
            listed = [path._replace(table=each.table_id) for each in service.list_tables(".".join(path.parts))]
            return part_by_part(get_table, client, listed, _AT_ONCE)
        return _table(path, service.get_table(".".join(path), timeout=client.seconds, retry=None), client)

    def get_routine(_: Client, path: TablePath) -> Found:
        if not path.table:
            listed = [path._replace(table=each.routine_id) for each in service.list_routines(".".join(path.parts))]
            return requests(client, Paths([], listed))
        routine = service.get_routine(".".join(path), timeout=client.seconds, retry=None).to_api_repr()
        return [StoredSql(path, "routine", _create_routine(quoted_name(path, client.database), routine)).definition()]

    requests = CatalogRequests(get_table, get_routine, _AT_ONCE)
    return requests(client, Paths(*(list(filter(_is_real, paths)) for paths in wanted)))


def _is_real(path: TablePath) -> bool:
    return all(path[:2]) and "*" not in path.table and "INFORMATION_SCHEMA" not in str(path)


def _table(path: TablePath, table: Any, client: Client) -> Found:
    columns = tuple(Column(field.name, field.field_type, field.description) for field in table.schema)
    kind = (table.table_type or "").lower().replace("_", " ")
    problem = "it is in legacy SQL" if table.view_use_legacy_sql else ""
    view = StoredSql(path, kind, table.view_query or table.mview_query or "", problem=problem)
    tables = [CatalogTable(path, columns, False, table.description)] if columns else []
    return defined(tables, [view] if kind.endswith("view") else [], client.database)


def _create_routine(name: str, routine: Any) -> str:
    parameters = ", ".join(
        f"{each.get('mode', '')} `{each['name']}` {_type(each.get('dataType'))}".strip()
        for each in routine.get("arguments", ())
    )
    body, language = routine.get("definitionBody", ""), routine.get("language", "SQL")
    kind = routine["routineType"].replace("SCALAR_", "").replace("VALUED_", "").replace("_", " ")
    start = f"CREATE {kind} {name}({parameters})"
    if "returnType" in routine:
        start += f" RETURNS {_type(routine['returnType'])}"
    if language != "SQL" or not body:
        return f"{start} LANGUAGE {language.replace('JAVASCRIPT', 'js') if body else 'remote'} AS ''"
    return f"{start}\n{body}" if kind == "PROCEDURE" else f"{start} AS (\n{body}\n)"


def _type(given: Any) -> str:
    if not given:
        return "ANY TYPE"
    if "structType" in given:
        fields = (f"{each.get('name', '')} {_type(each['type'])}" for each in given["structType"].get("fields", ()))
        return f"STRUCT<{', '.join(fields)}>"
    return f"ARRAY<{_type(given['arrayElementType'])}>" if "arrayElementType" in given else str(given["typeKind"])


BIGQUERY = Platform(
    "bigquery",
    start=lambda client: Start("bigquery", client.hook.project_id),
    catalog=_read_catalog,
    schemas=lambda client: [dataset.dataset_id for dataset in _service(client).list_datasets()],
    spelling="bigquery",
)
