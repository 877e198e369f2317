"""Typed edges between the datasets that Cosmos reports for a dbt model, under Cosmos's own names."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from airflow_ol_ext import sql
from airflow_ol_ext.compat.cosmos import Model, conn_id_of_profile, models_built
from airflow_ol_ext.compat.moments import TaskEvent
from airflow_ol_ext.datasets.databases import LiveCatalog
from airflow_ol_ext.datasets.flow import Column, Edge, Flow, Node
from airflow_ol_ext.datasets.names import DatasetName
from airflow_ol_ext.sql._calls.record import as_sql
from airflow_ol_ext.sql._parsing import Script, parse
from airflow_ol_ext.sql._resolve import resolve
from airflow_ol_ext.tasks.connections import Connections
from airflow_ol_ext.tasks.deadline import Deadline
from airflow_ol_ext.tasks.problems import DescriptionError, reporting
from airflow_ol_ext.tasks.selection import are_connections_selected
from airflow_ol_ext.tasks.session import Session
from airflow_ol_ext.tasks.sql_text import check_size


def follow(flow: Flow, event: TaskEvent, deadline: Deadline) -> None:
    conn_id = conn_id_of_profile(event.operator)
    if conn_id and not are_connections_selected(conn_id):
        return
    scripts: dict[Model, Script] = {}
    for model in models_built(event.operator):
        with reporting(flow, prefix=f"{model.output.name}: ", loses_datasets=False):
            check_size([model.sql])
            scripts[model] = deadline.part(0.7).compute("Parsing the SQL", partial(parse, model.sql, model.dialect))

    catalog = None
    if conn_id and scripts:
        with reporting(flow, prefix="Columns are known from the SQL alone. ", loses_datasets=False):
            catalog = _catalog(Connections(flow, event, deadline).session(conn_id), scripts)
    for model, script in scripts.items():
        flow.dialects.add(script.dialect)
        flow.statement_count += 1
        with reporting(flow, prefix=f"{model.output.name} keeps Cosmos's own column lineage: ", loses_datasets=False):
            _add_model(model, deadline.compute("Tracing the SQL", partial(resolve, script, catalog)), catalog, flow)


def _catalog(session: Session, scripts: dict[Model, Script]) -> LiveCatalog:
    for model, script in scripts.items():
        # A profile's arguments can send dbt to another server than its connection's.
        if model.output.namespace.lower() == session.database.namespace.lower():
            for name in (model.output.name, *map(as_sql, script.tables)):
                session.expect_table(name)
    return session.catalog


def _add_model(model: Model, lineage: sql.Lineage, catalog: LiveCatalog | None, flow: Flow) -> None:
    if lineage.errors:
        raise DescriptionError(f"line {lineage.errors[0].line}: {lineage.errors[0].message}")
    if len(lineage.statements) != 1 or lineage.statements[0].result is None:
        raise DescriptionError("its SQL is not one SELECT")
    select = lineage.statements[0]
    names = {table: name for table in select.inputs if (name := _reported_name(table, model))}
    if lineage.unresolved and (lost := _columns_that_would_be_lost(model, select, names)):
        raise DescriptionError(f"the source of {lost[0]} is not certain")

    for entry in lineage.unresolved:
        flow.report(f"{model.output.name}, line {entry.line}: {entry.reference}: {entry.message}")
    for table in select.inputs:
        if table not in names:
            flow.report(f"{model.output.name} reads {table.name}, which Cosmos does not report, so it has no edges")

    output = flow.writes(model.output)
    written = _written_columns(select, output, catalog)
    for edge in select.edges:
        if edge.source in names and (edge.column is None or edge.column in written):
            flow.reads(names[edge.source]).add_column(edge.field)
            column = edge.column and written[edge.column]
            # The keys of DISTINCT and UNION would tie every column to every other.
            shapes = () if column or edge.distinct_key else tuple(written.values())
            typed = Edge(column, names[edge.source], edge.field, edge.type, edge.subtype, edge.masking, shapes=shapes)
            output.add_edges([typed])


def _reported_name(table: sql.Dataset, model: Model) -> DatasetName | None:
    """Cosmos leaves seeds out of a model's inputs, and names them in its column lineage. It does not fold case."""
    reported = {model.output, *model.inputs, *(source for _, source in model.untyped_edges)}
    for same in (str, str.lower):
        matches = [name for name in reported if same(name.name) == same(table.name)]
        if len(matches) == 1:
            return matches[0]
    return None


def _columns_that_would_be_lost(
    model: Model, select: sql.StatementLineage, names: dict[sql.Dataset, DatasetName]
) -> Sequence[str]:
    """Our facet replaces Cosmos's, so it must not say less."""
    traced = {edge.column.lower() for edge in select.edges if edge.column}
    given = {column for column, source in model.untyped_edges if source in names.values()}
    return sorted(column for column in given if column.lower() not in traced)


def _written_columns(select: sql.StatementLineage, output: Node, catalog: LiveCatalog | None) -> dict[str, str]:
    """The table's spelling of each result. dbt fills by name, and an incremental model may leave a new one out."""
    results = select.result or ()
    tables = catalog.tables if catalog else ()
    built = [table for table in tables if ".".join(table.parts).lower() == output.name.name.lower()]
    if len(built) != 1:
        output.add_columns(map(Column, results))
        return {name: name for name in results}
    output.set_all_columns(built[0].columns)
    return {name: output.spelling_of(name) for name in results if output.spelling_of(name) in output.columns}
