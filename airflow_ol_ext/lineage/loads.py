"""Rows that reach a table without SQL, as its triggers and generated columns take them."""

from collections.abc import Iterable, Iterator, Sequence

from airflow_ol_ext.databases.definitions import quoted_name
from airflow_ol_ext.databases.snapshot import CatalogTable, Database
from airflow_ol_ext.lineage import steps
from airflow_ol_ext.lineage.graph import Edge


def filled_by(step: steps.Step) -> steps.Place | None:
    if isinstance(step, steps.Access):
        adds_rows = step.is_captured or step.rows or (step.lifecycle in (None, "OVERWRITE") and not step.facets)
        return step.place if step.writes and adds_rows else None
    return step.destination if isinstance(step, steps.Copy) else None


def as_insert(table: CatalogTable, loaded: Iterable[object], database: Database) -> str:
    """It reads the table itself, so that its edges show what becomes of each loaded column."""
    name = quoted_name(table.parts, database)
    given = {str(each).strip('"`[] ').lower() for each in loaded}
    columns = ", ".join(quoted_name([each.name], database) for each in table.columns if each.name.lower() in given)
    rows = f"({columns}) SELECT {columns}" if columns else "SELECT *"
    return f"INSERT INTO {name} {rows} FROM {name}"


def as_stored(edge: Edge, columns: Sequence[str], changes: Sequence[Edge]) -> Iterator[Edge]:
    """A BEFORE trigger may mask a copy's value, move it to another column, or replace it."""
    if edge.column not in columns:
        yield edge
    for change in (each for each in changes if each.column and each.field == edge.column):
        if change.type == "INDIRECT":
            yield edge._replace(column=change.column, type=change.type, subtype=change.subtype, masking=False)
        elif edge.type == "INDIRECT" or change.subtype == "IDENTITY":
            yield edge._replace(column=change.column)
        else:
            subtype = edge.subtype if edge.subtype == "AGGREGATION" else change.subtype
            keeps = not change.masking and (edge.keeps_values if subtype == edge.subtype else change.keeps_values)
            masking = edge.masking or change.masking
            yield edge._replace(column=change.column, subtype=subtype, masking=masking, keeps_values=keeps)
