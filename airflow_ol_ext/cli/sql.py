"""Show where each column that some SQL writes comes from. Nothing is run, and no database is needed.

Several files are read as one session, in order. A file that [ol_ext] dump_folder saved is replayed with the dialect
and the columns that its task had.

The exit code is 1 if a statement could not be read, or with --strict names a column that the schema lacks. It is 2
if a file or an option could not be read.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from airflow_ol_ext._terminal import printable
from airflow_ol_ext._text import STDIN, TextError, read_text
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.column_table import Origin, column_lines
from airflow_ol_ext.databases.snapshot import Database, Snapshot
from airflow_ol_ext.lineage import dump
from airflow_ol_ext.lineage.definitions import Resolved, views_reached
from airflow_ol_ext.lineage.schema_files import SchemaError, is_json, json_in, saved_in, snapshot_in
from airflow_ol_ext.lineage.scripts import Script
from airflow_ol_ext.sql import Edge, Lineage, StatementLineage
from airflow_ol_ext.sql._parsing.parse import UnknownDialectError, dialect_name

_VERBS = {
    "CREATE": "creates",
    "OVERWRITE": "overwrites",
    "TRUNCATE": "empties",
    "DROP": "drops",
    "ALTER": "alters",
    "RENAME": "renames a table to",
    None: "writes",
}


class Request(NamedTuple):
    given: dump.Dump
    names: list[str]
    """What to call each text in messages."""
    is_replay: bool = False


def _read_request(paths: list[str], dialect: str | None, schema_path: str | None) -> Request:
    dialect = dialect_name(dialect)  # Refuse an unknown one before waiting for standard input.
    if [*paths, schema_path].count(STDIN) > 1:
        raise CommandError("standard input can be read only once")
    texts, names = [_read(path) for path in paths], [_name(path) for path in paths]
    request = Request(dump.Dump(Script(texts, dialect), Snapshot(Database("", dialect)), has_run=False), names)
    for name, text in zip(names, texts, strict=True):
        if is_json(name, text):
            if len(paths) > 1:
                raise _fault(name, "is JSON, not SQL. Give a dump on its own, and a schema with --schema")
            request = _replay(name, json_in(name, text))
    script, snapshot, _ = request.given
    script.dialect = dialect or script.dialect
    if schema_path is not None:
        name, text = _name(schema_path), _read(schema_path)
        if is_json(name, text) and (saved := saved_in(name, json_in(name, text))) and not request.is_replay:
            snapshot, script.dialect = Snapshot(saved.database), script.dialect or saved.database.dialect
        given = snapshot_in({name: text}, snapshot.database._replace(dialect=script.dialect))
        request = request._replace(given=request.given._replace(snapshot=snapshot.with_more(given)))
    return request


def _replay(name: str, saved: Any) -> Request:
    if not isinstance(saved, dict) or saved.get("format") != dump.FORMAT:
        raise _fault(name, "is JSON, but not a dump of a task's SQL. A schema goes after --schema")
    if saved.get("version") not in range(1, dump.VERSION + 1):
        raise _fault(name, f"is a dump of version {saved.get('version')}; this release reads up to {dump.VERSION}")
    try:
        given = dump.Dump.from_json(saved)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise _fault(name, f"is a damaged dump: {type(error).__name__}: {error}") from error
    return Request(given, [f"{name}[{position}]" for position in range(len(given.script.texts))], is_replay=True)


def _read(path: str) -> str:
    try:
        return read_text(path)
    except TextError as error:
        raise CommandError(printable(error)) from error


def _name(path: str) -> str:
    return "<stdin>" if path == STDIN else path


def _fault(name: str, message: str) -> CommandError:
    return CommandError(printable(f"{name} {message}"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file of SQL, or - for standard input")
    parser.add_argument("--dialect", help="postgres, snowflake, bigquery, tsql...; by default, the syntax of them all")
    parser.add_argument(
        "--schema",
        metavar="FILE",
        help='the columns of the tables: CREATE TABLE statements, or JSON such as {"shop.orders": ["id", "price"]}',
    )
    parser.add_argument("--strict", action="store_true", help="fail on a column that the schema lacks")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    try:
        request = _read_request(arguments.files, arguments.dialect, arguments.schema)
        script, snapshot, has_run = request.given
        lineage = script.lineage(snapshot, has_run=has_run, only_running=request.is_replay)
    except (UnknownDialectError, SchemaError) as error:
        raise CommandError(printable(error)) from error
    files = {statement.index: request.names[statement.script] for statement in lineage.statements}
    views = views_reached(lineage, snapshot)
    if arguments.format == "json":
        print(
            json.dumps(_with_places(lineage, files) | ({"views": [*map(_as_json, views)]} if views else {}), indent=2)
        )
    else:
        for line in (*describe_lineage(lineage, files), *(line for view in views for line in _describe_view(view))):
            print(printable(line))
    sys.stdout.flush()
    missing = [statement for statement in lineage.statements if statement.missing] if arguments.strict else []
    _report_problems(lineage, missing, files)
    for view in views:
        for entry in view.lineage.unresolved:
            print(printable(f"{_title(view)}: unresolved: {entry.reference}: {entry.message}"), file=sys.stderr)
        for fault in view.lineage.errors:
            print(printable(f"{_title(view)}: error: {fault.message}"), file=sys.stderr)
    return 1 if lineage.errors or missing else 0


def _title(view: Resolved) -> str:
    return f"{view.definition.kind} {'.'.join(view.definition.parts)}"


def _as_json(view: Resolved) -> dict[str, Any]:
    return {"name": ".".join(view.definition.parts), "kind": view.definition.kind, **view.lineage.to_dict()}


def _describe_view(view: Resolved) -> Iterator[str]:
    yield from ("", f"{_title(view)} (in the schema)")
    for statement in view.lineage.statements:
        yield from (f"  {line}" for line in _describe_statement(statement, {"CREATE": "defines"}))


def _with_places(lineage: Lineage, files: Mapping[int, str]) -> dict[str, Any]:
    """`files` has the file of each statement."""
    result = lineage.to_dict()
    lines = {statement.index: statement.line for statement in lineage.statements}
    for statement in result["statements"]:
        statement["file"] = files[statement["index"]]
    for problem in (*result["unresolved"], *result["errors"]):
        problem.update(file=files[problem["statement"]], line=lines[problem["statement"]])
    return result


def _report_problems(lineage: Lineage, missing: Sequence[StatementLineage], files: Mapping[int, str]) -> None:
    problems = [(error.statement, error.line, f"error: {error.message}") for error in lineage.errors]
    lacked = {(statement.index, statement.line, column) for statement in missing for column in statement.missing}
    problems += [(index, line, f"error: the schema has no column {column}") for index, line, column in lacked]
    for entry in lineage.unresolved:
        if (entry.statement, entry.line, entry.reference) not in lacked:
            problems.append((entry.statement, entry.line, f"unresolved: {entry.reference}: {entry.message}"))
    for statement, line, message in sorted(problems):
        print(printable(f"{files[statement]}:{line}: {message}"), file=sys.stderr)


def describe_lineage(lineage: Lineage, files: Mapping[int, str]) -> Iterator[str]:
    """A paragraph for each statement that touches a table. `files` has the file of each statement."""
    statements = [statement for statement in lineage.statements if statement.inputs or statement.outputs]
    if not statements and not lineage.errors:
        yield "No tables are read or written."
    for number, statement in enumerate(statements):
        if number:
            yield ""
        yield f"{files[statement.index]}:{statement.line}" + ("" if statement.runs else " (defined here, not run)")
        yield from (f"  {line}" for line in _describe_statement(statement))


def _describe_statement(statement: StatementLineage, verbs: Mapping[Any, str] = _VERBS) -> Iterator[str]:
    if statement.inputs:
        yield "reads " + ", ".join(dataset.name for dataset in statement.inputs)
    for output in statement.outputs:
        yield f"{verbs.get(output.lifecycle, _VERBS[output.lifecycle])} {output.dataset.name}"
        yield from _describe_columns(output.columns, [e for e in statement.edges if e.target == output.dataset])
    if statement.result is not None:
        yield "selects"
        yield from _describe_columns(statement.result, [e for e in statement.edges if e.target is None])


def _describe_columns(columns: Sequence[str], edges: Sequence[Edge]) -> Iterator[str]:
    by_column: dict[str, list[Origin]] = {column: [] for column in columns}
    on_every_row: list[Origin] = []
    for edge in sorted(edges, key=lambda edge: (edge.type, edge.source, edge.field, edge.subtype)):
        origins = on_every_row if edge.column is None else by_column.setdefault(edge.column, [])
        origins.append(Origin(f"{edge.source.name}.{edge.field}", edge.type == "DIRECT", edge.subtype, edge.masking))
    return column_lines(by_column, on_every_row)
