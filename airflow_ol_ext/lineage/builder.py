"""From a task's steps to its graph, in stages: `parse`, `resolve`, `finish`.

Each of the first two says what must be looked up. `resolve` is repeated while definitions bring up further names.
A step that goes wrong, or a script that is late, costs only itself, so that every stage leaves a usable answer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Database, Snapshot, TablePath
from airflow_ol_ext.lineage import steps
from airflow_ol_ext.lineage.copies import CAPTURED, Declarations, Result, Stored, add_edge, copy, is_captured
from airflow_ol_ext.lineage.definitions import Resolved, resolved, views_among, views_used
from airflow_ol_ext.lineage.graph import Edge, Node, Statistics, TaskGraph, Write, unread, within
from airflow_ol_ext.lineage.loads import as_insert, as_stored, filled_by
from airflow_ol_ext.lineage.order import number_steps
from airflow_ol_ext.lineage.places import Places, database_of, rendered
from airflow_ol_ext.lineage.row_counts import rows_written
from airflow_ol_ext.lineage.sql_edges import graph_edges
from airflow_ol_ext.lineage.sql_text import first_lines, masked, masked_message
from airflow_ol_ext.lineage.transactions import was_never_filled
from airflow_ol_ext.sql import Lineage, StatementLineage
from airflow_ol_ext.sql._catalog import Definition
from airflow_ol_ext.sql._model import Wanted

if TYPE_CHECKING:
    from airflow_ol_ext.lineage.scripts import Script

Run = Callable[[Callable[[], Any]], Any]
"""Does a piece of the engine's work, or raises if there is no time for it."""

_Names = Mapping[Database, set[Wanted]]
_LONGEST_SQL = 10_000_000


class _Source(NamedTuple):
    """What a script is made from: all that is declared for a database, all that was captured there, or one step."""

    database: Database
    part: str | steps.Query | steps.DbtModel | TablePath
    """A table's path stands for what rows set off that reach it without SQL."""


class Builder:
    def __init__(self, described: Sequence[steps.Step], graph: TaskGraph) -> None:
        self._steps = described
        self._all_receipts = [step for step in described if isinstance(step, steps.Receipt)]
        self._graph = graph
        self._scripts: dict[_Source, Script] = {}
        self._lineages: dict[_Source, Lineage] = {}
        self._places = Places(graph, {})
        self._counted: dict[tuple[DatasetName, bool], Statistics] = {}
        self._positions: dict[_Source, list[int]] = defaultdict(list)
        """Of the step that holds each text of a script, or of each step that uses a query."""
        self._declared = Declarations(described, graph)
        self._shown: dict[str, str] = {}
        self._written_by_sql: set[DatasetName] = set()
        self._on_arrival: dict[DatasetName, tuple[Sequence[str], list[Edge]]] = {}
        """For a table with triggers, the columns of its load, and what is stored of their values."""
        self._wanted: dict[Database, set[Wanted]] = defaultdict(set)
        self._settled: set[object] = set()
        """The scripts and views that no further look-up can change."""
        self.views: dict[tuple[Database, Definition], Resolved] = {}
        """All that the task reaches, to any depth."""

    def parse(self, run: Run) -> dict[Database, list[Wanted]]:
        """Returns the names that are needed of each database."""
        needed: dict[Database, list[Wanted]] = defaultdict(list)
        for source, script in self._gather_scripts():
            with self._reporting(source):
                if (size := sum(map(len, script.texts))) > _LONGEST_SQL:
                    raise steps.DescriptionError(
                        f"the SQL is not read: it has {size:,} characters, and the limit is {_LONGEST_SQL:,}"
                    )
                needed[source.database] += run(script.tables)
                if source.part == "declared" and (receipts := self._receipts(source.database)):
                    run(partial(script.note_receipts, receipts))
                self._scripts[source] = script
            if isinstance(source.part, steps.DbtModel):
                needed[source.database].append(Wanted(source.database.name_parts(source.part.output.name)))
        for database, name in self._declared_tables():
            needed[database].append(Wanted(name))
        for database, names in needed.items():
            self._wanted[database].update(names)
        return needed

    def _declared_tables(self) -> Iterator[tuple[Database, tuple[str, ...]]]:
        for place in self._all_places():
            with suppress(steps.DescriptionError):  # It comes up again when the step is followed.
                if isinstance(place, steps.Table):
                    database = database_of(place.connection)
                    yield database, database.name_parts(rendered(place.name, "a table's name"))

    def scripts(self) -> list[tuple[Database, Script]]:
        return [
            (source.database, script) for source, script in self._scripts.items() if type(source.part) is not TablePath
        ]

    def resolve(self, snapshots: Mapping[Database, Snapshot], run: Run) -> dict[Database, list[Wanted]]:
        """Returns the further names that are needed."""
        self._places = Places(self._graph, snapshots)
        earlier = {database: set(names) for database, names in self._wanted.items()}
        views = [
            (each, view)
            for each, name in self._declared_tables()
            for view in views_among([name], self.snapshot_of(each))
        ]
        self._gather_loads()
        for source, script in self._scripts.items():
            snapshot = self.snapshot_of(source.database)
            if source not in self._settled:
                with self._reporting(source), self._settling(source, source.database, earlier) as wanted:
                    self._lineages[source] = run(partial(script.lineage, snapshot, has_run=self._graph.has_run))
                    wanted += self._lineages[source].wanted
            views += ((source.database, view) for view in views_used(self._lineages.get(source, Lineage()), snapshot))
        self._resolve_views(list(dict.fromkeys(views)), run, earlier)
        return {
            database: sorted(more)
            for database, names in self._wanted.items()
            if (more := names - earlier.get(database, set()))
        }

    def _gather_loads(self) -> None:
        """A table's triggers and generated columns take a transfer's rows as they would an INSERT's."""
        for position, step in enumerate(self._steps):
            if not isinstance(place := filled_by(step), steps.Table):
                continue
            with suppress(steps.DescriptionError):  # It comes up again when the step is followed.
                database = database_of(place.connection)
                table = self.snapshot_of(database).table(database.name_parts(rendered(place.name, "a table's name")))
                if table and (table.triggers or table.computed) and _Source(database, table.path) not in self._scripts:
                    from airflow_ol_ext.lineage.scripts import Script

                    source = _Source(database, table.path)
                    self._scripts[source] = Script([as_insert(table, place.columns or (), database)], database.dialect)
                    self._positions[source] = [position]

    def _add_load(self, source: _Source, lineage: Lineage) -> None:
        """Only what the INSERT sets off: the step itself says where its rows are from."""
        nodes, position = self._places.nodes_of(source.database), self._positions[source][0]
        inner = replace(lineage, statements=tuple(each for each in lineage.statements if each.within))
        moments = {each.index: (position, each.index + 1) for each in inner.statements}
        nodes.add(inner)
        nodes.add_actions(inner, moments, self._declared.action((position, 1)).thread)
        nodes.report(inner, moments, {})
        for statement in (each for each in lineage.statements if not each.within):
            for output in statement.outputs:
                edges = graph_edges(
                    (each for each in statement.edges if each.target == output.dataset), nodes.name_of, ()
                )
                self._on_arrival[nodes.name_of(output.dataset)] = output.columns, list(edges)

    def _resolve_views(self, views: list[tuple[Database, Definition]], run: Run, earlier: _Names) -> None:
        seen = set(views)
        for key in views:  # It grows.
            database, view = key
            snapshot = self.snapshot_of(database)
            if key not in self._settled:
                reporting = self._graph.reporting(
                    f"{'.'.join(view.parts)}: ", hides=unread(database), loses_datasets=False
                )
                with reporting, self._settling(key, database, earlier) as wanted:
                    self.views[key] = run(partial(resolved, view, snapshot))
                    wanted += self.views[key].lineage.wanted
            behind = views_used(self.views[key].lineage, snapshot) if key in self.views else ()
            more = [(database, each) for each in behind if (database, each) not in seen]
            views += more
            seen.update(more)

    @contextmanager
    def _settling(self, part: object, database: Database, earlier: _Names) -> Iterator[list[Wanted]]:
        """A part is tried again only if it turns out to want names that have not been asked about."""
        wanted: list[Wanted] = []
        self._settled.add(part)
        yield wanted
        if not earlier.get(database, set()).issuperset(wanted):
            self._settled.remove(part)
            self._wanted[database].update(wanted)

    def stages(self) -> dict[Database, set[TablePath]]:
        """Those whose URLs are needed in each database's snapshot."""
        locations = [
            (place.location.connection, place.location.text)
            for place in self._all_places()
            if isinstance(place, steps.File) and isinstance(place.location, steps.SqlLocation)
        ]
        for source, found in self._lineages.items():
            locations += [
                (source.database, each.name) for each in (*found.inputs, *found.outputs) if each.kind == "location"
            ]
        stages: dict[Database, set[TablePath]] = defaultdict(set)
        for database, location in locations:
            if isinstance(database, Database) and not steps.is_unrendered(location):
                stage = self._places.nodes_of(database).snapshot.database.stage_of(location)
                if stage and not stage.table.startswith(("~", "%")):
                    stages[database].add(stage)
        return stages

    def snapshot_of(self, database: Database) -> Snapshot:
        return self._places.nodes_of(database).snapshot

    def finish(self) -> None:
        # Scripts go first: one may create the table that a copy then fills.
        for source, lineage in self._lineages.items():
            with self._reporting(source):
                self._add_script(source, lineage)
        for (database, view), found in self.views.items():
            for message in found.problems():
                self._graph.report(
                    f"the {view.kind} {'.'.join(view.parts)} is not followed: {message}", hides=unread(database)
                )
        self._declared.note_sql()
        # Edges go last: they may name any dataset that another step declares.
        for moment, step in sorted(self._declared.moments(), key=lambda each: isinstance(each[1], steps.ColumnEdge)):
            is_edge = isinstance(step, steps.ColumnEdge)
            with self._graph.reporting(hides=steps.OWN_DATASETS if is_edge else _reach_of(step)):
                self._follow(step, moment)
        self._declared.finish()
        self._note_unlisted_triggers()
        number_steps(self._graph, self._declared.lifecycles)

    def _note_unlisted_triggers(self) -> None:
        graph = self._graph
        writes = (each for action in graph.actions.values() for each in action.writes)
        changed = {name for name, write in writes if write.does in ("insert", "update", "merge", "delete")}
        for database in self._wanted:
            snapshot = self.snapshot_of(database)
            hiding = (each for each in snapshot.tables.values() if each.hides_triggers)
            names = sorted(changed.intersection(snapshot.database.dataset_name(each.parts) for each in hiding))
            if listed := ", ".join(name.name for name in names):
                message = f"the triggers of {listed}, if any, are not shown to a user without the TRIGGER privilege"
                graph.limits.append(steps.Problem(message, hides=within(database)._replace(cause="triggers")))

    def _gather_scripts(self) -> Iterator[tuple[_Source, Script]]:
        graph = self._graph
        runs: dict[_Source, list[steps.RunSql]] = defaultdict(list)
        parts = ((position, part) for position, step in enumerate(self._steps) for part in (step, *_places_of(step)))
        for position, part in parts:
            with graph.reporting():
                if isinstance(part, steps.DbtModel):
                    if isinstance(part.connection, steps.Problem):
                        graph.report(f"Columns are known from the SQL alone. {part.connection.message}", hides=None)
                    source = _Source(_database_of_model(part), part)
                    runs[source] = [steps.RunSql(part.connection, [part.sql])]
                    self._positions[source].append(position)
                elif isinstance(part, steps.Query):
                    run = steps.RunSql(
                        part.connection, part.sql, steps.Sent() if is_captured(self._steps[position]) else None
                    )
                    graph.sql += self._show(run) if run.sent else part.sql
                    source = _Source(database_of(part.connection), part)
                    runs[source] = [run]
                    self._positions[source].append(position)
                elif isinstance(part, steps.RunSql):
                    graph.sql += self._show(part) if part.sent else part.sql
                    source = _Source(database_of(part.connection), CAPTURED if part.sent else "declared")
                    runs[source].append(part)
                    self._positions[source] += [position] * len(part.sql)
        lines = first_lines(graph.sql) if self._shown else {}
        for source, its_runs in runs.items():
            from airflow_ol_ext.lineage.scripts import Script  # A task with no SQL does not pay for sqlglot.

            dialect = source.part.dialect if isinstance(source.part, steps.DbtModel) else source.database.dialect
            graph.dialects.add(dialect)
            texts = [text for step in its_runs for text in step.sql]
            sent = [step.sent for step in its_runs if step.sent]
            yield source, Script(texts, dialect, sent, [lines[self._shown[text]] for text in texts if sent])

    def _show(self, step: steps.RunSql) -> list[str]:
        """What a captured text adds to the event's SQL."""
        text = step.sql[0]
        if text in self._shown:
            return []
        dialect = getattr(step.connection, "dialect", None)
        shown = self._shown[text] = text if step.sent and step.sent.is_in_code else masked(text, dialect)
        return [] if shown in self._graph.sql else [shown]

    def _receipts(self, database: object) -> list[steps.Receipt]:
        return [step for step in self._all_receipts if step.connection == database]

    def _reporting(self, source: _Source) -> AbstractContextManager[None]:
        if isinstance(source.part, steps.DbtModel):
            prefix = f"{source.part.output.name} keeps Cosmos's own column lineage: "
            return self._graph.reporting(prefix, hides=steps.OWN_DATASETS, loses_datasets=False)
        return self._graph.reporting(hides=within(source.database))

    def _all_places(self) -> list[steps.Place]:
        return [place for step in self._steps for place in _places_of(step)]

    def _add_script(self, source: _Source, lineage: Lineage) -> None:
        nodes, script = self._places.nodes_of(source.database), self._scripts[source]
        if isinstance(source.part, steps.DbtModel):
            from airflow_ol_ext.lineage.dbt import add_model

            action = self._declared.action((self._positions[source][0], 0))
            add_model(source.part, lineage, nodes.snapshot, self._graph, action)
            return
        if isinstance(source.part, TablePath):
            self._add_load(source, lineage)
            return
        nodes.add(lineage)
        moments = self._add_actions(source, lineage)
        failed = {error.statement for error in lineage.errors}
        shown = {each.index: each.text for each in lineage.statements if each.index in failed}
        if script.sent:
            shown = {index: masked(text, script.dialect) for index, text in shown.items()}
            lineage = replace(
                lineage, errors=tuple(replace(each, message=masked_message(each.message)) for each in lineage.errors)
            )
        nodes.report(lineage, moments, shown)
        self._add_bulk_loads(source, lineage, moments)
        counted: dict[DatasetName, int] = {}
        is_sure = self._graph.has_run and not (lineage.errors or (script.sent and lineage.unresolved))
        if is_sure and isinstance(source.part, str):
            receipts = [(each.sql, each.sent) for each in self._receipts(source.database)]
            counts = zip(script.texts, script.sent, strict=True) if script.sent else receipts
            for dataset, rows in rows_written(lineage.statements, counts, script.dialect).items():
                counted[nodes.name_of(dataset)] = rows
        for name in {nodes.name_of(dataset) for dataset in lineage.outputs}:
            is_known = name in counted and name not in self._written_by_sql  # Another script's rows would be missing.
            self._graph.writes(name).written = Statistics(rows=counted[name]) if is_known else None
            self._written_by_sql.add(name)

    def _add_bulk_loads(self, source: _Source, lineage: Lineage, moments: Mapping[int, steps.Moment]) -> None:
        """The engine gives a load no edges, as it names no fields."""
        graph, nodes, script = self._graph, self._places.nodes_of(source.database), self._scripts[source]
        bulk = {text.strip("; \n") for text, sent in zip(script.texts, script.sent, strict=False) if sent.is_bulk}
        for statement in lineage.statements if bulk else ():
            files = [dataset for dataset in statement.inputs if dataset.kind == "location"]
            for output in statement.outputs if statement.text in bulk and len(files) == 1 else ():
                table, moment = Stored(nodes.writes(output.dataset), output.columns), moments[statement.index]
                if copy(Stored(nodes.reads(files[0]), None), table, "position", graph.actions[moment]):
                    graph.limits = [each for each in graph.limits if each.hides != steps.Scope("step", moment)]

    def _add_actions(self, source: _Source, lineage: Lineage) -> dict[int, steps.Moment]:
        """Returns the moment of each statement that has only one."""
        nodes, positions = self._places.nodes_of(source.database), self._positions[source]
        if isinstance(source.part, steps.Query):  # Its SELECT and the copy of the result are one action.
            select = _last_select(lineage)
            for position in positions:
                moments = {
                    each.index: (position, each.index - (select.index if select else 0)) for each in lineage.statements
                }
                nodes.add_actions(lineage, moments, self._declared.action((position, 0)).thread)
            return moments if len(positions) == 1 else {}
        # A repeat that the engine put back comes later than its text.
        latest = accumulate((positions[statement.script] for statement in lineage.statements), max)
        moments = {
            each.index: (position, each.index) for each, position in zip(lineage.statements, latest, strict=True)
        }
        sent = self._scripts[source].sent
        nodes.add_actions(lineage, moments, CAPTURED if sent else "operator" if self._declared.is_placed else source)
        for moment in moments.values() if self._scripts[source].has_failed_at_once else ():
            action = self._graph.actions[moment]
            for name, write in action.writes:
                self._graph.undone.setdefault(name, set()).update(write.columns, write.named)
            action.writes = [(name, Write("nothing")) for name, _ in action.writes]
        for statement in lineage.statements if sent else ():
            action, call = self._graph.actions[moments[statement.index]], sent[statement.script]
            action.may_be_earlier = not call.is_in_order
            action.repeats = not call.is_in_order or (call.times > 1 and action.feeds_itself())
        return moments

    def _follow(self, step: steps.Step, moment: steps.Moment) -> None:
        if isinstance(step, steps.Access | steps.Copy) and self._is_undone(step):
            source = self._source(step.source) if isinstance(step, steps.Copy) else None
            self._declared.undo(moment, source, self._places.stored(_places_of(step)[-1], writes=True))
        elif isinstance(step, steps.Access):
            self._access(step, moment)
        elif isinstance(step, steps.Copy):
            self._copy(step, moment)
        elif isinstance(step, steps.ColumnEdge):
            ends = self._places.declared(step.source, writes=False), self._places.declared(step.target, writes=True)
            add_edge(step, *ends, self._declared.accesses_at(moment))
        elif isinstance(step, steps.Facet):
            (self._graph.run_facets if step.of == "run" else self._graph.job_facets)[step.name] = step.facet
        elif isinstance(step, steps.Problem):
            self._graph.problems.append(step)
        elif isinstance(step, steps.Unseen):
            scope = within(step.connection) if isinstance(step.connection, Database) else steps.ANYWHERE
            scope = steps.Scope("namespace", namespace=step.namespace) if step.namespace else scope
            self._graph.limits.append(steps.Problem(step.message, hides=scope._replace(cause=step.cause)))

    def _is_undone(self, step: steps.Access | steps.Copy) -> bool:
        """A transfer's own statements show whether its query was refused, or its rows were rolled back."""
        source, target = _places_of(step)[0], steps.written_by(step)
        if step.outcome != "committed" or step.is_captured or not (target and self._all_receipts):
            return step.outcome in steps.UNDONE
        asked = self._receipts(source.connection) if isinstance(source, steps.Query) else []
        if {receipt.sent.outcome for receipt in asked} == {"failed"}:
            return True
        return isinstance(target, steps.Table) and was_never_filled(target.name, self._receipts(target.connection))

    def _copy(self, step: steps.Copy, moment: steps.Moment) -> None:
        source = None
        # One end is still worth reporting without the other.
        with self._graph.reporting(hides=_reach_of(steps.Access(step.source, writes=False))):
            source = self._source(step.source)
        destination = self._places.stored(step.destination, writes=True)
        self._note_write(destination.node, is_more_than_sql=True)
        edges, earlier = destination.node.edges, len(destination.node.edges)
        self._declared.copy(moment, step, source, destination)
        if changes := self._on_arrival.get(destination.node.name):
            edges[earlier:] = dict.fromkeys(each for edge in edges[earlier:] for each in as_stored(edge, *changes))

    def _access(self, step: steps.Access, moment: steps.Moment) -> None:
        found = self._places.stored(step.place, writes=True) if step.writes else self._source(step.place)
        if not isinstance(found, Stored):
            return
        node = found.node
        node.lifecycle = step.lifecycle or node.lifecycle
        self._declared.access(moment, step, found)
        if step.facets:
            from airflow_ol_ext.lineage.given_facets import attach

            attach(node, step.facets, writes=step.writes)
        counts = Statistics(step.rows, step.size, step.files)
        if counts != Statistics():
            earlier = self._counted.get((node.name, step.writes), Statistics())
            self._counted[node.name, step.writes] = Statistics(*map(steps.total, earlier, counts))
        if step.writes:
            self._note_write(node, is_more_than_sql=not (step.facets or step.lifecycle))
        else:
            node.read = self._counted.get((node.name, False), node.read)

    def _note_write(self, node: Node, *, is_more_than_sql: bool) -> None:
        """A driver counted the SQL's rows only. They are not the total if the task also writes there in another way."""
        node.written = self._counted.get((node.name, True), None if is_more_than_sql else node.written)

    def _source(self, place: steps.Place) -> Stored | Result:
        if not isinstance(place, steps.Query):
            return self._places.stored(place, writes=False)
        nodes = self._places.nodes_of(place.connection)
        lineage = self._lineages.get(_Source(database_of(place.connection), place), Lineage())
        if (select := _last_select(lineage)) is None:
            return Result(edges=(), columns=(), has_all_columns=False)
        edges = graph_edges((edge for edge in select.edges if edge.target is None), nodes.name_of, None)
        return Result(list(edges), select.result or (), select.result_complete)


def _last_select(lineage: Lineage) -> StatementLineage | None:
    return next((statement for statement in reversed(lineage.statements) if statement.result is not None), None)


def _reach_of(step: steps.Step) -> steps.Scope:
    """If the place that it reads or writes cannot be named."""
    place = step.destination if isinstance(step, steps.Copy) else step.place if isinstance(step, steps.Access) else None
    connection = getattr(place, "connection", None)
    return within(connection) if isinstance(connection, Database) else steps.ANYWHERE


def _places_of(step: steps.Step) -> Sequence[steps.Place]:
    if isinstance(step, steps.Copy):
        return step.source, step.destination
    return (step.place,) if isinstance(step, steps.Access) else ()


def _database_of_model(model: steps.DbtModel) -> Database:
    """A profile's arguments can send dbt to another server than its connection's."""
    own = model.connection
    is_there = isinstance(own, Database) and own.namespace.lower() == model.output.namespace.lower()
    return database_of(own) if is_there else Database(model.output.namespace)
