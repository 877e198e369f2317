"""The files that the ``sql`` command is given: SQL, a schema, or a task's dump."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeGuard

from airflow_ol_ext._dump_format import DUMP_FORMAT, DUMP_VERSION
from airflow_ol_ext._terminal import printable
from airflow_ol_ext._text import STDIN, TextError, read_text
from airflow_ol_ext.cli.errors import CommandError
from airflow_ol_ext.sql import analyze
from airflow_ol_ext.sql._catalog import Defaults, KnownTable, TableName
from airflow_ol_ext.sql._parsing import dialect_name
from airflow_ol_ext.sql._parsing.syntax import COMMON, SYNTAXES

Schema = dict[str, list[str]]


@dataclass(frozen=True)
class Request:
    texts: list[str]
    names: list[str]
    """What to call each text in messages."""
    dialect: str | None = None
    schema: Schema = field(default_factory=dict)
    defaults: Defaults | None = None
    """Only a dump has them."""


class DumpCatalog:
    """Gives a table its full name too, as the database did when the dump was made."""

    def __init__(self, schema: Schema, defaults: Defaults) -> None:
        self._tables = [KnownTable(tuple(name.split(".")), tuple(columns)) for name, columns in schema.items()]
        self._home = {defaults.database, defaults.schema}

    def find(self, name: TableName) -> KnownTable | None:
        def closeness(table: KnownTable) -> tuple[bool, int]:
            return table.parts[-1] == name.parts[-1], len(self._home.intersection(table.parts[: -len(name.parts)]))

        return max(
            (table for table in self._tables if _ends_with(table.parts, name.parts)), key=closeness, default=None
        )


def _ends_with(full: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    pairs = zip(reversed(full), reversed(parts), strict=False)
    return len(full) >= len(parts) and all(not part or part.lower() == known.lower() for known, part in pairs)


def read_request(paths: list[str], dialect: str | None, schema_path: str | None) -> Request:
    dialect_name(dialect)  # Refuse an unknown one before waiting for standard input.
    if [*paths, schema_path].count(STDIN) > 1:
        raise CommandError("standard input can be read only once")
    request = Request([_read(path) for path in paths], [_name(path) for path in paths])
    for name, text in zip(request.names, request.texts, strict=True):
        if _is_json(name, text):
            if len(paths) > 1:
                raise _fault(name, "is JSON, not SQL. Give a dump on its own, and a schema with --schema")
            request = _replay(name, _json(name, text))
    request = replace(request, dialect=dialect or request.dialect)
    if schema_path is None:
        return request
    return replace(request, schema=request.schema | _schema(_name(schema_path), _read(schema_path), request.dialect))


def _replay(name: str, dump: Any) -> Request:
    if not isinstance(dump, dict) or dump.get("format") != DUMP_FORMAT:
        raise _fault(name, "is JSON, but not a dump of a task's SQL. A schema goes after --schema")
    if dump.get("version") != DUMP_VERSION:
        raise _fault(name, f"is a dump of version {dump.get('version')}; this release reads version {DUMP_VERSION}")
    texts, dialect, defaults = dump.get("sql"), dump.get("dialect"), dump.get("defaults") or {}
    if not _is_names(texts) or not isinstance(defaults, dict):
        raise _fault(name, 'is a damaged dump: "sql" must be a list of strings, and "defaults" an object')
    database, schema = defaults.get("database"), defaults.get("schema")
    if not all(isinstance(value, str | None) for value in (dialect, database, schema)):
        raise _fault(name, "is a damaged dump: its dialect, database and schema must be strings")
    names = [f"{name}[{position}]" for position in range(len(texts))]
    tables = dict(_tables_in_json(name, dump.get("schema") or {}))
    return Request(texts, names, dialect, tables, Defaults(database, schema))


def _schema(name: str, text: str, dialect: str | None) -> Schema:
    tables = _tables_in_json(name, _json(name, text)) if _is_json(name, text) else _tables_in_sql(name, text, dialect)
    schema = dict(tables)
    if not schema:
        raise _fault(name, "gives the columns of no table")
    return schema


def _tables_in_json(name: str, value: Any, parts: tuple[str, ...] = ()) -> Iterator[tuple[str, list[str]]]:
    """A table's columns are a list of names, or names with types. Its name is dotted, or nested."""
    if parts and (_is_names(value) or (isinstance(value, dict) and _is_names([*value.values()]))):
        if value:
            yield ".".join(parts), list(value)
    elif isinstance(value, dict):
        for part, inner in value.items():
            yield from _tables_in_json(name, inner, (*parts, part))
    elif parts:
        raise _fault(name, f"must give the columns of {'.'.join(parts)} as a list of names")
    else:
        raise _fault(name, 'must map tables to their columns, as in {"shop.orders": ["id", "price"]}')


def _tables_in_sql(name: str, text: str, dialect: str | None) -> Iterator[tuple[str, list[str]]]:
    """Each table as it is at the end, after any ALTER: what a SELECT * would then give."""
    lineage = analyze(text, dialect)
    if lineage.errors:
        raise CommandError(printable(f"{name}:{lineage.errors[0].line}: {lineage.errors[0].message}"))
    keys = [".".join(_quoted(part, dialect) for part in table.parts) for table in lineage.outputs]
    looks = analyze([text, *(f"SELECT * FROM {key}" for key in keys)], dialect).statements[len(lineage.statements) :]
    for key, look in zip(keys, looks, strict=True):
        if look.result and look.result_complete:
            yield key, list(look.result)


def _quoted(part: str, dialect: str | None) -> str:
    quote = SYNTAXES.get(dialect_name(dialect) or "", COMMON).name_quotes[0]
    return quote + part.replace(quote, quote * 2) + quote if part else ""


def _is_names(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_json(name: str, text: str) -> bool:
    """SQL starts with a brace only if it is a template."""
    start = text.lstrip()[:2]
    return name.lower().endswith(".json") or (start[:1] in ("{", "[") and start not in ("{{", "{%", "{#"))


def _json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise CommandError(printable(f"{name}:{error.lineno}: not valid JSON: {error.msg}")) from error
    except RecursionError:
        raise _fault(name, "is nested too deeply") from None


def _read(path: str) -> str:
    try:
        return read_text(path)
    except TextError as error:
        raise CommandError(printable(error)) from error


def _name(path: str) -> str:
    return "<stdin>" if path == STDIN else path


def _fault(name: str, message: str) -> CommandError:
    return CommandError(printable(f"{name} {message}"))
