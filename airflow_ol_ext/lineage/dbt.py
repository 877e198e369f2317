"""Typed edges between the datasets that Cosmos reports for a dbt model, under Cosmos's own names."""

from collections.abc import Sequence

from airflow_ol_ext import sql
from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Column, Snapshot
from airflow_ol_ext.lineage.graph import Action, Node, TaskGraph, within
from airflow_ol_ext.lineage.sql_edges import graph_edges, reads_of
from airflow_ol_ext.lineage.steps import OWN_DATASETS, DbtModel, DescriptionError


def add_model(model: DbtModel, lineage: sql.Lineage, snapshot: Snapshot, graph: TaskGraph, action: Action) -> None:
    graph.statement_count += 1
    if lineage.errors:
        raise DescriptionError(f"line {lineage.errors[0].line}: {lineage.errors[0].message}")
    if len(lineage.statements) != 1 or lineage.statements[0].result is None:
        raise DescriptionError("its SQL is not one SELECT")
    select = lineage.statements[0]
    names = {table: name for table in select.inputs if (name := _reported_name(table, model))}
    if lineage.unresolved and (lost := _columns_that_would_be_lost(model, select, names)):
        raise DescriptionError(f"the source of {lost[0]} is not certain")

    for entry in lineage.unresolved:
        scope = within(snapshot.database) if entry.hides_tables else OWN_DATASETS
        graph.report(f"{model.output.name}, line {entry.line}: {entry.reference}: {entry.message}", hides=scope)
    for table in select.inputs:
        if table not in names:
            message = f"{model.output.name} reads {table.name}, which Cosmos does not report, so it has no edges"
            graph.report(message, hides=within(snapshot.database, model.sql))

    output = graph.writes(model.output)
    written = _written_columns(select, output, snapshot)
    found = (edge for edge in select.edges if edge.source in names and (edge.column is None or edge.column in written))
    for edge in graph_edges(found, names.__getitem__, tuple(written.values())):
        graph.reads(edge.source).add_column(edge.field)
        output.add_edges([edge._replace(column=edge.column and written[edge.column])])
    # Nothing says whether the model is incremental, so it is not taken to replace the rows.
    action.insert(model.output, written.values(), unknown=not select.result_complete)
    for table, read in reads_of(select).items():
        if name := names.get(table) or _reported_name(table, model):
            action.read(graph.reads(name).name, read._replace(unknown=bool(lineage.unresolved)))


def _reported_name(table: sql.Dataset, model: DbtModel) -> DatasetName | None:
    """Cosmos leaves seeds out of a model's inputs, and names them in its column lineage. It does not fold case."""
    reported = {model.output, *model.inputs, *(source for _, source in model.untyped_edges)}
    for same in (str, str.lower):
        matches = [name for name in reported if same(name.name) == same(table.name)]
        if len(matches) == 1:
            return matches[0]
    return None


def _columns_that_would_be_lost(
    model: DbtModel, select: sql.StatementLineage, names: dict[sql.Dataset, DatasetName]
) -> Sequence[str]:
    """Our facet replaces Cosmos's, so it must not say less."""
    traced = {edge.column.lower() for edge in select.edges if edge.column}
    given = {column for column, source in model.untyped_edges if source in names.values()}
    return sorted(column for column in given if column.lower() not in traced)


def _written_columns(select: sql.StatementLineage, output: Node, snapshot: Snapshot) -> dict[str, str]:
    """The table's spelling of each result. dbt fills by name, and an incremental model may leave a new one out."""
    results = select.result or ()
    built = [table for table in snapshot.tables.values() if ".".join(table.parts).lower() == output.name.name.lower()]
    if len(built) != 1:
        output.add_columns(map(Column, results))
        return {name: name for name in results}
    output.set_all_columns(built[0].columns)
    return {name: output.spelling_of(name) for name in results if output.spelling_of(name) in output.columns}
