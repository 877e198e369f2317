"""The lineage of what a database keeps as SQL: views, routines, triggers and generated columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from airflow_ol_ext.databases.snapshot import Database, Snapshot
from airflow_ol_ext.lineage.graph import TaskGraph, unread, within
from airflow_ol_ext.lineage.order import number_steps
from airflow_ol_ext.lineage.sql_edges import DatabaseNodes
from airflow_ol_ext.sql import Lineage
from airflow_ol_ext.sql._catalog import Definition
from airflow_ol_ext.sql._model import Wanted


class Resolved(NamedTuple):
    definition: Definition
    snapshot: Snapshot
    lineage: Lineage

    def problems(self) -> list[str]:
        """Those that may hide a table."""
        unresolved = (each.message for each in self.lineage.unresolved if each.hides_tables)
        return [*(error.message for error in self.lineage.errors), *unresolved]

    def lacking(self) -> list[Wanted]:
        """The names in it that its snapshot does not have."""
        return [name for name in self.lineage.wanted if not _has(self.snapshot, name)]

    def with_more(self, snapshot: Snapshot) -> Resolved:
        return resolved(self.definition, snapshot) if any(_has(snapshot, name) for name in self.lacking()) else self


def _has(snapshot: Snapshot, name: Wanted) -> bool:
    return bool(snapshot.find_routines(name.parts) if name.is_routine else snapshot.table(name.parts))


def job_name(definition: Definition, database: Database) -> str:
    """A view's is its own name. A routine may be named like a table, so each other kind has a further part."""
    parts, kind = definition.parts, definition.kind
    if kind == "trigger":
        return f"{database.dataset_name(parts[:-1]).name}.{parts[-1].replace('.', '_')}"
    return database.dataset_name(parts).name + (f".{kind}" if kind in ("routine", "generated") else "")


def graph_of(alike: Sequence[Resolved]) -> TaskGraph:
    """As if they were one task, though nothing is changed. A view is its one output, which it creates."""
    graph = TaskGraph(has_run=True)
    for position, (definition, snapshot, lineage) in enumerate(alike):
        # What dynamic SQL has made names its unknown values anew in each process.
        graph.sql += filter(None, [re.sub(r"%\(_hole\d+\)s", "%s", definition.sql or "")])
        graph.dialects.add(snapshot.database.dialect)
        nodes, moments = (
            DatabaseNodes(graph, snapshot),
            {each.index: (position, each.index) for each in lineage.statements},
        )
        nodes.add(lineage)
        nodes.add_actions(lineage, moments, thread=position)
        nodes.report(lineage, moments, {each.index: each.text for each in lineage.statements})
        graph.faults += [f"line {each.line}: {fault}" for each in lineage.statements for fault in each.faults]
        if definition.problem:
            graph.problems = [each._replace(hides=unread(snapshot.database)) for each in graph.problems]
        elif definition.kind.endswith("view") and not lineage.outputs:  # Its text still bounds what it reads.
            graph.problems = [each._replace(hides=within(snapshot.database, definition.sql)) for each in graph.problems]
    number_steps(graph, {})
    for node in graph.nodes():
        node.lifecycle = node.previous_name = None
    return graph


def resolved(definition: Definition, snapshot: Snapshot) -> Resolved:
    from airflow_ol_ext.lineage.scripts import Script  # A task that meets no view does not pay for sqlglot.

    return Resolved(
        definition, snapshot, Script((), snapshot.database.dialect, definition=definition).lineage(snapshot)
    )


def all_in(snapshot: Snapshot) -> list[Definition]:
    found = list(snapshot.routines)
    for table in snapshot.tables.values():
        triggers = (each for each in table.triggers if not each.parts[-1].endswith(" on truncate"))  # A foreign key's
        found += [*filter(None, [table.definition]), *triggers]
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


def views_reached(lineage: Lineage, snapshot: Snapshot) -> list[Resolved]:
    """To any depth, the nearest first."""
    found: dict[Definition, Resolved] = {}
    waiting = views_used(lineage, snapshot)
    for view in waiting:  # It grows.
        if view not in found:
            found[view] = resolved(view, snapshot)
            waiting += views_used(found[view].lineage, snapshot)
    return list(found.values())
