"""The lineage of a script, as text for a person."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from airflow_ol_ext.cli.column_table import Origin, column_lines
from airflow_ol_ext.sql import Edge, Lineage, StatementLineage

_VERBS = {
    "CREATE": "creates",
    "OVERWRITE": "overwrites",
    "TRUNCATE": "empties",
    "DROP": "drops",
    "ALTER": "alters",
    "RENAME": "renames a table to",
    None: "writes",
}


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
