"""What the engine found in one database's SQL, as nodes and edges of the task's graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from airflow_ol_ext import sql
from airflow_ol_ext.databases.attached import attached_by
from airflow_ol_ext.databases.names import DatasetName, kind_at
from airflow_ol_ext.databases.snapshot import Column, Database, Snapshot
from airflow_ol_ext.lineage.graph import Action, Edge, Node, Read, TaskGraph, Write, within
from airflow_ol_ext.lineage.steps import ANYWHERE, OWN_DATASETS, Moment, Scope

_DOES = {"DROP": "drop", "TRUNCATE": "truncate", "RENAME": "create"}


class DatabaseNodes:
    """The nodes of one database's tables and files. Each is described from the snapshot when it is first met."""

    def __init__(self, graph: TaskGraph, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._graph = graph
        self._names: dict[sql.Dataset, DatasetName] = {}
        self._attached: dict[str, Database | None] = {}

    def _place_of(self, dataset: sql.Dataset) -> tuple[Database, Sequence[str]]:
        """The engine takes the alias of an attached database for a database's name, or else for a schema's."""
        own, parts = self.snapshot.database, dataset.parts
        for at, alias in enumerate(parts[:-1] if self._attached else ()):
            if other := self._attached.get(alias.lower()):
                rest = parts[at + 1 :]
                return other, rest[-1:] if rest[0] == "main" else rest
        return own, parts

    def name_of(self, dataset: sql.Dataset) -> DatasetName:
        if dataset not in self._names:
            if dataset.kind == "location":
                self._names[dataset] = self.snapshot.location_name(dataset.name)
            else:
                database, parts = self._place_of(dataset)
                self._names[dataset] = database.dataset_name(parts)
        return self._names[dataset]

    def reads(self, dataset: sql.Dataset) -> Node:
        return self._described(self._graph.reads(self.name_of(dataset)), dataset)

    def writes(self, dataset: sql.Dataset) -> Node:
        return self._described(self._graph.writes(self.name_of(dataset)), dataset)

    def add(self, lineage: sql.Lineage) -> None:
        graph, script = self._graph, lineage.statements
        for alias, database in attached_by((each.text for each in script), self.snapshot.database.dialect):
            self._attached[alias] = database
            if database is None:
                graph.report(
                    f"which database is attached as {alias} is not known, so its tables are named as written",
                    hides=ANYWHERE,
                )
        made = []
        for statement in script:
            for dataset in (*statement.inputs, *statement.also_named):
                self.reads(dataset)
            for output in statement.undone:
                named = (column for dataset, column in statement.named if dataset == output.dataset)
                graph.undone.setdefault(self.name_of(output.dataset), set()).update(output.columns, named)
            for output in statement.outputs:
                self.writes(output.dataset)
                if not self._is_skipped(output, script):
                    self._add_output(output, statement)
                    made.append((output, statement))
        # Edges go in once every table has its last columns.
        for edge in lineage.edges:
            graph.reads(self.name_of(edge.source)).add_read_column(edge.field)
        for output, statement in made:
            found = (edge for edge in statement.edges if edge.target == output.dataset)
            # A DELETE writes no column, and shapes them all.
            edges = graph_edges(found, self.name_of, output.columns or None, in_script=len(script) > 1)
            if statement.conditional or output.if_missing:
                edges = map(Edge.if_it_ran, edges)
            graph.writes(self.name_of(output.dataset)).add_edges(edges)

    def report(self, lineage: sql.Lineage, moments: Mapping[int, Moment], shown: Mapping[int, str]) -> None:
        """Both maps go by a statement's index. One that has no moment ran at several."""
        graph, database, first = self._graph, self.snapshot.database, self._graph.statement_count
        graph.statement_count += len(lineage.statements)
        if not graph.has_run:
            graph.faults += [f"line {each.line}: {fault}" for each in lineage.statements for fault in each.faults]
        for error in lineage.errors:
            scope = within(database, "" if error.is_dynamic else shown.get(error.statement, ""))
            message = f"line {error.line}: {error.message}"
            graph.report(message, first + error.statement, hides=scope, loses_datasets=True)
        for entry in lineage.unresolved:
            scope = Scope("step", moments[entry.statement]) if entry.statement in moments else OWN_DATASETS
            message = f"line {entry.line}: {entry.reference}: {entry.message}"
            graph.report(message, first + entry.statement, hides=within(database) if entry.hides_tables else scope)

    def add_actions(self, lineage: sql.Lineage, moments: Mapping[int, Moment], thread: object) -> None:
        in_doubt = {each.statement for each in lineage.unresolved} | {each.statement for each in lineage.errors}
        for statement in lineage.statements:
            moment = moments[statement.index]
            action = self._graph.action(moment, thread)
            self._add_reads(action, statement, moments, is_in_doubt=statement.index in in_doubt)
            for output in statement.outputs:
                name = self.name_of(output.dataset)
                is_skipped = self._is_skipped(output, lineage.statements)
                action.writes.append((name, Write("define") if is_skipped else _write(output, statement, action, name)))
                if _moves_unknown_columns(output, statement):
                    self._graph.cannot_follow(name, Scope("step", moment))

    def _add_reads(
        self, action: Action, statement: sql.StatementLineage, moments: Mapping[int, Moment], *, is_in_doubt: bool
    ) -> None:
        is_in_doubt = is_in_doubt or any(_moves_unknown_columns(output, statement) for output in statement.outputs)
        since = dict(statement.read_since)
        gone = {output.previous for output in statement.outputs if output.clears}
        for dataset, read in reads_of(statement).items():
            unknown = is_in_doubt or dataset.kind == "location"
            read = read._replace(unknown=unknown, since=moments.get(since.get(dataset, -1)), gone=dataset in gone)
            action.read(self.name_of(dataset), read)

    def _is_skipped(self, output: sql.Output, script: Sequence[sql.StatementLineage]) -> bool:
        """``CREATE TABLE IF NOT EXISTS t AS ...`` fills nothing if ``t`` is there, or turns out to lack its columns."""
        known = output.if_missing and self.snapshot.table(output.dataset.parts)
        changes = (each for statement in script for each in statement.outputs if each.lifecycle and not each.if_missing)
        if not known or any(output.dataset in (each.dataset, each.previous) for each in changes):
            return False
        lacked = set(map(str.lower, output.columns)).difference(column.name.lower() for column in known.columns)
        return bool(lacked) or (self._graph.has_run is False and not self._graph.is_scanned)

    def _described(self, node: Node, dataset: sql.Dataset) -> Node:
        if dataset.kind == "location":
            node.kind = kind_at(node.name)
            return node
        if node.database is None:
            node.database = self._place_of(dataset)[0]
            if table := self.snapshot.table(dataset.parts):
                node.kind = {True: "VIEW", False: "TABLE", None: None}[table.is_view]
                node.is_materialized = bool(table.definition and table.definition.kind == "materialized view")
                node.description = table.description
                node.set_all_columns(table.columns)
        if dataset.kind == "view":
            node.kind = "VIEW"
        return node

    def _add_output(self, output: sql.Output, statement: sql.StatementLineage) -> None:
        node = self.writes(output.dataset)
        if makes_anew(statement, output) and not self._graph.has_run:
            # What the catalog said may be of the table that this one replaces.
            node.columns, node.has_all_columns, node.description = {}, False, None
        columns = [Column(name) for name in output.columns]
        if output.complete and output.lifecycle and not (node.has_all_columns and output.if_missing):
            node.set_all_columns(columns)
        else:
            node.add_columns(columns)
        node.add_columns(Column(name, declared) for name, declared in output.declared_types)
        if statement.kind == "create" and output.dataset.kind == "table":
            node.kind = "TABLE"
        is_finishing_touch = output.lifecycle == "ALTER" and node.lifecycle in ("CREATE", "OVERWRITE")
        if output.lifecycle and not is_finishing_touch and (node.lifecycle == "DROP" or not output.if_missing):
            node.lifecycle = output.lifecycle
            node.previous_name = self.name_of(output.previous) if output.previous else None


def graph_edges(
    edges: Iterable[sql.Edge],
    name_of: Callable[[sql.Dataset], DatasetName],
    written_columns: tuple[str, ...] | None,
    *,
    in_script: bool = False,
) -> Iterator[Edge]:
    for edge in edges:
        # The keys of DISTINCT and UNION would tie every column to every other.
        shapes = () if edge.column or edge.distinct_key else written_columns
        note = f"line {edge.line}" if in_script else ""
        role = edge.type, edge.subtype, edge.masking
        yield Edge(edge.column, name_of(edge.source), edge.field, *role, note, shapes, edge.keeps_values)


def reads_of(statement: sql.StatementLineage) -> dict[sql.Dataset, Read]:
    used: dict[sql.Dataset, set[str]] = defaultdict(set)
    named: dict[sql.Dataset, set[str]] = defaultdict(set)
    returned: dict[sql.Dataset, set[str]] = defaultdict(set)
    for edge in statement.edges:
        used[edge.source].add(edge.field)
        if edge.target is None and _carries_values(edge):
            returned[edge.source].add(edge.field)
    for dataset, column in statement.named:
        named[dataset].add(column)
    for output in statement.outputs:  # Its write has these.
        named[output.dataset] -= set(output.columns) - used[output.dataset]
    return {
        dataset: Read(
            tuple(sorted(named[dataset])),
            tuple(sorted(used[dataset] - named[dataset])),
            returned=tuple(sorted(returned[dataset])),
            idle=dataset not in statement.inputs,
        )
        for dataset in (*statement.inputs, *statement.also_named)
    }


def _carries_values(edge: sql.Edge) -> bool:
    return edge.type == "DIRECT" and not edge.masking and (edge.subtype != "AGGREGATION" or edge.keeps_values)


def _write(output: sql.Output, statement: sql.StatementLineage, action: Action, name: DatasetName) -> Write:
    named = {column for dataset, column in statement.named if dataset == output.dataset}
    return Write(
        _what_it_does(output, statement),
        output.columns,
        output.unknown_columns,
        tuple(sorted(named.difference(output.columns, action.reads.get(name, Read()).named))),
        output.clears,
        output.renamed_columns,
        output.dropped_columns,
        statement.conditional,
    )


def _what_it_does(output: sql.Output, statement: sql.StatementLineage) -> str:
    if output.lifecycle in _DOES:
        return _DOES[output.lifecycle]
    if output.lifecycle == "ALTER":  # With an input, it is a swap or moves a partition.
        has_source = any(dataset != output.dataset for dataset in statement.inputs)
        return "alter" if not has_source else "create" if output.clears else "insert"
    if statement.kind == "create" and output.lifecycle:
        return "create" if output.has_rows else "define"
    # The kind is that of the outermost statement, and a CTE may change a table in another way.
    is_only_change = len(statement.outputs) == 1 and statement.kind != "select"
    if not (output.columns or output.unknown_columns) and (statement.kind == "delete" or not is_only_change):
        return "delete"
    return statement.kind if statement.kind in ("update", "merge") else "insert"


def _moves_unknown_columns(output: sql.Output, statement: sql.StatementLineage) -> bool:
    """The engine does not count these as faults: a load names no fields, and a rename needs none."""
    if any(dataset.kind == "location" for dataset in statement.inputs) and statement.kind == "copy":
        return not statement.edges
    return statement.kind == "alter" and bool(statement.inputs) and (output.unknown_columns or not output.columns)


def makes_anew(statement: sql.StatementLineage, output: sql.Output) -> bool:
    """Whether the name now stands for another table, and not only for other rows."""
    if output.lifecycle == "OVERWRITE":
        return statement.kind == "create"
    return output.lifecycle in {"CREATE", "RENAME"} and not output.if_missing
