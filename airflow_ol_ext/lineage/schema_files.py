"""Snapshots from files: JSON that lists columns, or DDL."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeGuard

from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, Snapshot, TablePath
from airflow_ol_ext.sql._catalog import KnownTable
from airflow_ol_ext.sql._parsing.parse import parse
from airflow_ol_ext.sql._parsing.room import with_room
from airflow_ol_ext.sql._resolve import tables_made


class SchemaError(ValueError):
    """The message names the file and the cause."""


def snapshot_in(files: Mapping[str, str], database: Database) -> Snapshot:
    """``files`` has each one's text under its name. Short names in them are completed as ``database`` would."""
    tables = [table for name, text in files.items() for table in _tables(name, text, database.dialect)]
    return Snapshot(
        database,
        [
            CatalogTable(
                _path_of(each, database), tuple(map(Column, each.columns)), hidden=each.hidden, generated=each.generated
            )
            for each in tables
        ],
    )


def is_json(name: str, text: str) -> bool:
    """SQL starts with a brace only if it is a template."""
    start = text.lstrip()[:2]
    return name.lower().endswith(".json") or (start[:1] in ("{", "[") and start not in ("{{", "{%", "{#"))


def json_in(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise SchemaError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from error
    except RecursionError:
        raise SchemaError(f"{name} is nested too deeply") from None


def _tables(name: str, text: str, dialect: str | None) -> list[KnownTable]:
    if is_json(name, text):
        tables = [KnownTable((key,), tuple(columns)) for key, columns in _tables_in_json(name, json_in(name, text))]
    elif isinstance(found := with_room(_tables_in_sql, text, dialect), str):
        raise SchemaError(f"{name}:{found}")
    else:
        tables = found
    if not tables:
        raise SchemaError(f"{name} gives the columns of no table")
    return tables


def _path_of(table: KnownTable, database: Database) -> TablePath:
    """With no connection, a table's name is matched as it was written."""
    (name,) = table.parts
    return database.paths(database.name_parts(name))[0] if database.namespace else TablePath("", "", name)


def _tables_in_json(name: str, value: Any, parts: tuple[str, ...] = ()) -> Iterator[tuple[str, list[str]]]:
    """A table's columns are a list of names, or names with types. Its name is dotted, or nested."""
    if parts and (_is_names(value) or (isinstance(value, dict) and _is_names([*value.values()]))):
        if value:
            yield ".".join(parts), list(value)
    elif isinstance(value, dict):
        for part, inner in value.items():
            yield from _tables_in_json(name, inner, (*parts, part))
    elif parts:
        raise SchemaError(f"{name} must give the columns of {'.'.join(parts)} as a list of names")
    else:
        raise SchemaError(name + ' must map tables to their columns, as in {"shop.orders": ["id", "price"]}')


def _tables_in_sql(text: str, dialect: str | None) -> list[KnownTable] | str:
    """Each table as it is at the end, after any ALTER, under its name in quotes; or the first error, with its line."""
    script = parse(text, dialect)
    if error := next(
        (f"{statement.line}: {statement.error}" for statement in script.statements if statement.error), ""
    ):
        return error
    return [
        table._replace(parts=(".".join('"' + part.replace('"', '""') + '"' for part in table.parts),))
        for table in tables_made(script)
    ]


def _is_names(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
