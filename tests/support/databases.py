"""Reaching a database as a task does, and asking the stock provider what it calls a table."""

import json
from contextlib import closing

from airflow_ol_ext.compat.connections import hook_for
from airflow_ol_ext.lineage.scripts import Script

CONN_ID = "under_test"


def hook_to(monkeypatch, server, hook_params=None, **changes):
    """The hook of a test server, or of a connection given by its fields."""
    if isinstance(server, dict):
        environment = {f"AIRFLOW_CONN_{CONN_ID.upper()}": json.dumps({**server, **changes})}
    else:
        environment = server.env(CONN_ID, **changes)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return hook_for(CONN_ID, hook_params)


def look_up(catalog, sql="SELECT 1", routines=()):
    with closing(catalog):
        return catalog.snapshot(_tables_in(sql, catalog.database.dialect), [name.split(".") for name in routines])


def whole(catalog, *schemas, **options):
    with closing(catalog):
        return catalog.whole(schemas, **options)


def texts(definitions):
    """By the last part of its name, each one's SQL on one line, or else its problem."""
    return sorted((each.parts[-1], " ".join(each.sql.split()) or each.problem) for each in definitions)


def definitions(snapshot):
    return dict(texts(table.definition for table in snapshot.tables.values() if table.definition))


def described(catalog, sql):
    """Our name, and the columns with their types, of each table that ``sql`` uses."""
    snapshot = look_up(catalog, sql)
    found = filter(None, map(snapshot.table, _tables_in(sql, catalog.database.dialect)))
    return {
        tuple(catalog.database.dataset_name(table.parts)): [column[:2] for column in table.columns] for table in found
    }


def described_by_stock(hook, sql, *, connect=True):
    from airflow.providers.openlineage.sqlparser import SQLParser

    connection = hook.get_connection(CONN_ID)
    parser = SQLParser(hook.get_openlineage_database_dialect(connection), hook.get_openlineage_default_schema())
    info = hook.get_openlineage_database_info(connection)
    lineage = parser.generate_openlineage_metadata_from_sql(sql, hook, info, use_connection=connect)
    return {
        (dataset.namespace, dataset.name): [(field.name, field.type) for field in _fields(dataset)]
        for dataset in lineage.inputs + lineage.outputs
    }


def _fields(dataset):
    schema = (dataset.facets or {}).get("schema")
    return schema.fields if schema else []


def _tables_in(sql, dialect):
    return [each.parts for each in Script([sql], dialect).tables() if not each.is_routine]
