"""Show where each column that some SQL writes comes from. Nothing is run, and no database is needed.

Several files are read as one session, in order. A file that [ol_ext] dump_folder saved is replayed with the dialect
and the columns that its task had.

The exit code is 1 if a statement could not be read, and 2 if a file or an option could not.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.cli.column_table import Origin, column_lines
from airflow_ol_ext.cli.errors import CommandError
from airflow_ol_ext.cli.sql_input import read_request
from airflow_ol_ext.sql import Edge, Lineage, StatementLineage
from airflow_ol_ext.sql._parsing.parse import UnknownDialectError

_VERBS = {
    "CREATE": "creates",
    "OVERWRITE": "overwrites",
    "TRUNCATE": "empties",
    "DROP": "drops",
    "ALTER": "alters",
    "RENAME": "renames a table to",
    None: "writes",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file of SQL, or - for standard input")
    parser.add_argument("--dialect", help="postgres, snowflake, bigquery, tsql...; by default, the syntax of them all")
    parser.add_argument(
        "--schema",
        metavar="FILE",
        help='the columns of the tables: CREATE TABLE statements, or JSON such as {"shop.orders": ["id", "price"]}',
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    try:
        request = read_request(arguments.files, arguments.dialect, arguments.schema)
        script, snapshot, has_run = request.given
        lineage = script.lineage(snapshot, has_run=has_run, only_running=request.is_replay)
    except UnknownDialectError as error:
        raise CommandError(printable(error)) from error
    files = {statement.index: request.names[statement.script] for statement in lineage.statements}
    if arguments.format == "json":
        print(json.dumps(_with_places(lineage, files), indent=2))
    else:
        for line in describe_lineage(lineage, files):
            print(printable(line))
    sys.stdout.flush()
    _report_problems(lineage, files)
    return 1 if lineage.errors else 0


def _with_places(lineage: Lineage, files: Mapping[int, str]) -> dict[str, Any]:
    """`files` has the file of each statement."""
    result = lineage.to_dict()
    lines = {statement.index: statement.line for statement in lineage.statements}
    for statement in result["statements"]:
        statement["file"] = files[statement["index"]]
    for problem in (*result["unresolved"], *result["errors"]):
        problem.update(file=files[problem["statement"]], line=lines[problem["statement"]])
    return result


def _report_problems(lineage: Lineage, files: Mapping[int, str]) -> None:
    problems = [(error.statement, error.line, f"error: {error.message}") for error in lineage.errors]
    for entry in lineage.unresolved:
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


def _describe_statement(statement: StatementLineage) -> Iterator[str]:
    if statement.inputs:
        yield "reads " + ", ".join(dataset.name for dataset in statement.inputs)
    for output in statement.outputs:
        yield f"{_VERBS[output.lifecycle]} {output.dataset.name}"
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
