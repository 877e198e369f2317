"""Snapshots from files: one that ``catalog`` saved, JSON that lists columns, or DDL."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard

from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, Snapshot, TablePath
from airflow_ol_ext.sql._catalog import KnownTable
from airflow_ol_ext.sql._parsing.parse import parse
from airflow_ol_ext.sql._parsing.room import with_room
from airflow_ol_ext.sql._parsing.script import Script
from airflow_ol_ext.sql._resolve import Changes, changes_made

FORMAT = "airflow-ol-ext.catalog"
VERSION = 1


class SchemaError(ValueError):
    """The message names the file and the cause."""


def snapshot_in(files: Mapping[str, str], database: Database, errors: list[str] | None = None) -> Snapshot:
    """``files`` has each one's text under its name. Short names in them are completed as ``database`` would.

    A statement that cannot be read raises, unless there is a list for such ``errors``.
    """
    snapshot, ddl = Snapshot(database), {}
    for name, text in files.items():
        if is_json(name, text):
            snapshot = snapshot.with_more(_in_json(name, json_in(name, text), database))
        else:
            ddl[name] = text
    if ddl:
        snapshot, found = with_room(_after, list(ddl.values()), snapshot)
        problems = [f"{list(ddl)[position]}:{problem}" for position, problem in found]
        if errors is None and problems:
            raise SchemaError(problems[0])
        (errors if errors is not None else []).extend(problems)
        if not (snapshot.tables or snapshot.routines):
            raise SchemaError(f"{', '.join(ddl)} gives the columns of no table")
    return snapshot


def snapshot_after(texts: Sequence[str], snapshot: Snapshot) -> Snapshot:
    """With what these scripts create, alter and drop. Statements that cannot be read change nothing."""
    return with_room(_after, list(texts), snapshot)[0]


def saved(snapshot: Snapshot) -> dict[str, Any]:
    """In a fixed order, so that a file of it can be committed."""
    tables = (snapshot.tables[path] for path in sorted(snapshot.tables))
    return {
        "format": FORMAT,
        "version": VERSION,
        **Snapshot(snapshot.database, tables, sorted(snapshot.routines)).as_json(),
    }


def saved_in(name: str, value: Any) -> Snapshot | None:
    """Of the database that it was taken from. None for other JSON."""
    if not (isinstance(value, dict) and value.get("format") == FORMAT):
        return None
    if value.get("version") != VERSION:
        raise SchemaError(f"{name} is a snapshot of version {value.get('version')}; this release reads up to {VERSION}")
    try:
        return Snapshot.from_json(value)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SchemaError(f"{name} is a damaged snapshot: {type(error).__name__}: {error}") from error


def files_in(folder: Path, *more_suffixes: str) -> list[Path]:
    """Those that may hold DDL and are not hidden. Migration 10 comes after 9."""
    suffixes = (".sql", ".ddl", ".hql", *more_suffixes)
    found = (each for each in folder.rglob("*") if each.suffix.lower() in suffixes and each.is_file())
    return sorted(
        (each for each in found if not any(part.startswith(".") for part in each.relative_to(folder).parts)),
        key=lambda file: [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", str(file)))],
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


def _in_json(name: str, value: Any, database: Database) -> Snapshot:
    if snapshot := saved_in(name, value):
        return Snapshot(database, snapshot.tables.values(), snapshot.routines)
    tables = [
        CatalogTable(
            _path_of(database.name_parts(key) if database.namespace else (key,), database), tuple(map(Column, columns))
        )
        for key, columns in _tables_in_json(name, value)
    ]
    if not tables:
        raise SchemaError(f"{name} gives the columns of no table")
    return Snapshot(database, tables)


def _after(texts: list[str], snapshot: Snapshot) -> tuple[Snapshot, list[tuple[int, str]]]:
    """Each text is a session of its own. Their order is not known, so one that lacks columns is read again."""
    scripts = [parse(text, snapshot.database.dialect) for text in texts]
    errors = [(at, f"{s.line}: {s.error}") for at, script in enumerate(scripts) for s in script.statements if s.error]
    snapshot = snapshot.with_more(Snapshot(snapshot.database))
    while scripts:
        before, waiting = _with_columns(snapshot), list[Script]()
        for script in scripts:
            changes = changes_made(script, snapshot, snapshot.database.defaults)
            _apply(changes, snapshot)
            waiting += [script] if len(scripts) > 1 and not all(table.columns for table in changes.tables) else []
        scripts = waiting if _with_columns(snapshot) > before else []
    return snapshot, errors


def _with_columns(snapshot: Snapshot) -> int:
    return sum(bool(table.columns) for table in snapshot.tables.values())


def _apply(changes: Changes, snapshot: Snapshot) -> None:
    for table in filter(None, map(snapshot.table, changes.removed)):
        snapshot.put(table.path, None)
    for known in changes.tables:
        earlier = snapshot.table(known.parts)
        if known.columns or known.definition or known.triggers or earlier:
            table = _changed(earlier or CatalogTable(_path_of(known.parts, snapshot.database), ()), known, changes)
            snapshot.put(table.path, table)
    snapshot.put_routines(changes.routines)


def _changed(earlier: CatalogTable, known: KnownTable, changes: Changes) -> CatalogTable:
    old = {column.name: column for column in earlier.columns}
    columns = (old.get(name, Column(name)) for name in known.columns)
    return earlier._replace(
        columns=tuple(each._replace(type=changes.types.get((known.parts, each.name), each.type)) for each in columns),
        is_view=known.definition is not None and known.definition.kind in ("view", "materialized view"),
        **{name: getattr(known, name) for name in ("hidden", "generated", "definition", "triggers", "computed")},
    )


def _path_of(parts: tuple[str, ...], database: Database) -> TablePath:
    """With no connection, a table's name is matched as it was written."""
    return database.paths(parts)[0] if database.namespace else TablePath(*("", "", *parts)[-3:])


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


def _is_names(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
