"""Following a description's steps into a flow. A step that goes wrong costs that step only."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from airflow_ol_ext import sql
from airflow_ol_ext.compat.hook_lineage import statements_run
from airflow_ol_ext.compat.moments import Moment, TaskEvent
from airflow_ol_ext.compat.provider import policy_for
from airflow_ol_ext.datasets.flow import Flow, Node, Statistics
from airflow_ol_ext.datasets.names import DatasetName
from airflow_ol_ext.tasks.checking import checked
from airflow_ol_ext.tasks.connections import STAND_IN, Connections
from airflow_ol_ext.tasks.copying import copy
from airflow_ol_ext.tasks.deadline import Deadline
from airflow_ol_ext.tasks.linking import link
from airflow_ol_ext.tasks.locating import Locator, Stored
from airflow_ol_ext.tasks.places import Place
from airflow_ol_ext.tasks.problems import reporting
from airflow_ol_ext.tasks.recording import total
from airflow_ol_ext.tasks.row_counts import rows_written
from airflow_ol_ext.tasks.session import Session
from airflow_ol_ext.tasks.sql_text import as_texts
from airflow_ol_ext.tasks.steps import Copy, Delegated, Facet, Gap, Link, RunSql, Step, Touch
from airflow_ol_ext.tasks.tracing import trace


def interpret(steps: Sequence[Step], flow: Flow, event: TaskEvent, deadline: Deadline) -> None:
    _Interpreter(flow, event, deadline).follow(checked(steps))
    if STAND_IN.get():
        flow.may_lack_datasets = False  # The provider's parser would step in, and connect to a server that is a fake.


class _Interpreter:
    def __init__(self, flow: Flow, event: TaskEvent, deadline: Deadline) -> None:
        self._flow = flow
        self._event = event
        self._deadline = deadline
        self._connections = Connections(flow, event, deadline)
        self._locator = Locator(flow, self._connections)
        self._scripts: dict[Session, list[str]] = defaultdict(list)
        self._counted: dict[tuple[DatasetName, bool], Statistics] = {}

    def follow(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if isinstance(step, Delegated):  # First, so that what the task says of itself wins.
                with reporting(self._flow):
                    step.follow(self._flow, self._event, self._deadline)
        for step in steps:
            self._announce(step)
        for session, texts in self._scripts.items():
            with reporting(self._flow):
                session.expect_sql(texts)

        # Scripts go first: one may create the table that a copy then fills.
        for session, texts in self._scripts.items():
            with reporting(self._flow):
                lineage = self._run_script(session, texts)
                if len(self._scripts) == 1 and all(isinstance(step, RunSql) for step in steps):
                    session.keep_catalog(lineage)
        # Edges go last: they may name any dataset that another step declares.
        for step in sorted(steps, key=lambda step: isinstance(step, Link)):
            with reporting(self._flow):
                self._take(step)
        self._drop_what_did_not_happen()

    def _announce(self, step: Step) -> None:
        if isinstance(step, RunSql):
            with reporting(self._flow):
                texts = as_texts(step.sql)
                self._flow.sql += texts
                session = self._connections.session(step.connection)
                self._flow.dialects.add(session.database.dialect)
                self._scripts[session] += texts
        for place in _places(step):
            with reporting(self._flow):
                self._locator.expect(place)

    def _run_script(self, session: Session, texts: list[str]) -> sql.Lineage:
        lineage = session.lineage_of(texts)
        trace(lineage, session, self._flow)
        if self._event.moment is Moment.COMPLETE and not lineage.errors:
            self._count_rows(lineage, session)
        return lineage

    def _count_rows(self, lineage: sql.Lineage, session: Session) -> None:
        ran = [run for run in statements_run() if session.was_reached_through(run.hook)]
        if ran and policy_for(self._event.operator).reads_hooks:
            for dataset, rows in rows_written(lineage.statements, ran, session.database.dialect).items():
                session.writes(dataset).written = Statistics(rows=rows)

    def _take(self, step: Step) -> None:
        if isinstance(step, Touch):
            self._touch(step)
        elif isinstance(step, Copy):
            self._copy(step)
        elif isinstance(step, Link):
            link(step, self._locator, self._flow)
        elif isinstance(step, Facet):
            (self._flow.run_facets if step.of == "run" else self._flow.job_facets)[step.name] = step.facet
        elif isinstance(step, Gap):
            self._flow.report(step.message, loses_datasets=step.loses_datasets)

    def _touch(self, step: Touch) -> None:
        found = self._locator.written(step.place) if step.writes else self._locator.read(step.place)
        if not isinstance(found, Stored):
            return
        node = found.node
        node.lifecycle = step.lifecycle or node.lifecycle
        if step.facets:
            from airflow_ol_ext.tasks.given_facets import attach

            attach(node, step.facets, writes=step.writes)
        counts = Statistics(step.rows, step.size, step.files)
        if counts != Statistics():
            earlier = self._counted.get((node.name, step.writes), Statistics())
            self._counted[node.name, step.writes] = Statistics(*map(total, earlier, counts))
        if step.writes:
            self._note_write(node, is_more_than_sql=not (step.facets or step.lifecycle))
        else:
            node.read = self._counted.get((node.name, False), node.read)

    def _note_write(self, node: Node, *, is_more_than_sql: bool) -> None:
        """A driver counted the SQL's rows only. They are not the total if the task also writes there in another way."""
        node.written = self._counted.get((node.name, True), None if is_more_than_sql else node.written)

    def _copy(self, step: Copy) -> None:
        source = None
        with reporting(self._flow):  # One end is still worth reporting without the other.
            source = self._locator.read(step.source)
        destination = self._locator.written(step.destination)
        self._note_write(destination.node, is_more_than_sql=True)
        if source is not None:
            copy(source, destination, step.columns)

    def _drop_what_did_not_happen(self) -> None:
        """Counts that a failed task recorded itself stay: they say how far it came."""
        for node in self._flow.nodes():
            if self._event.moment is not Moment.COMPLETE:
                node.lifecycle = node.previous_name = None
            if self._event.moment is Moment.SKIPPED:
                node.read = node.written = None


def _places(step: Step) -> Sequence[Place]:
    if isinstance(step, Copy):
        return step.source, step.destination
    return (step.place,) if isinstance(step, Touch) else ()
