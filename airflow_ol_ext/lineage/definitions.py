"""The lineage of what a database keeps as SQL: views, routines, triggers and generated columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from airflow_ol_ext.databases.snapshot import Snapshot
from airflow_ol_ext.lineage.graph import TaskGraph
from airflow_ol_ext.lineage.order import number_steps
from airflow_ol_ext.lineage.sql_edges import DatabaseNodes
from airflow_ol_ext.sql import Lineage
from airflow_ol_ext.sql._catalog import Definition


class Resolved(NamedTuple):
    definition: Definition
    snapshot: Snapshot
    lineage: Lineage

    def problems(self) -> list[str]:
        """Those that may hide a table."""
        unresolved = (each.message for each in self.lineage.unresolved if each.hides_tables)
        return [*(error.message for error in self.lineage.errors), *unresolved]

    def graph(self) -> TaskGraph:
        """As if it were a task. A view is its one output, which it creates."""
        graph, lineage = TaskGraph(has_run=True), self.lineage
        graph.sql, graph.dialects = (
            [self.definition.sql] if self.definition.sql else [],
            {self.snapshot.database.dialect},
        )
        nodes, moments = (
            DatabaseNodes(graph, self.snapshot),
            {each.index: (0, each.index) for each in lineage.statements},
        )
        nodes.add(lineage)
        nodes.add_actions(lineage, moments, thread=None)
        nodes.report(lineage, moments, {each.index: each.text for each in lineage.statements})
        number_steps(graph, {})
        return graph


def resolved(definition: Definition, snapshot: Snapshot) -> Resolved:
    from airflow_ol_ext.lineage.scripts import Script  # A task that meets no view does not pay for sqlglot.

    return Resolved(
        definition, snapshot, Script((), snapshot.database.dialect, definition=definition).lineage(snapshot)
    )


def all_in(snapshot: Snapshot) -> list[Definition]:
    found = list(snapshot.routines)
    for table in snapshot.tables.values():
        found += [*filter(None, [table.definition]), *table.triggers]
        found += [Definition(table.parts, "generated")] if table.computed else []
    return found


def views_among(names: Iterable[Sequence[str]], snapshot: Snapshot) -> list[Definition]:
    """Synonyms, partitions and materialized views too."""
    return [table.definition for name in names if (table := snapshot.table(name)) and table.definition]


def views_used(lineage: Lineage, snapshot: Snapshot) -> list[Definition]:
    """Less those that it makes or drops itself."""
    outputs = [(output, statement.kind) for statement in lineage.statements for output in statement.outputs]
    own = {output.dataset for output, kind in outputs if kind in ("create", "drop")}
    named = (dataset for statement in lineage.statements for dataset in statement.also_named)
    used = dict.fromkeys([*lineage.inputs, *lineage.outputs, *named])
    return views_among((each.parts for each in used if each not in own and each.kind != "location"), snapshot)
