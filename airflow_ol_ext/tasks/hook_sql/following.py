"""From the statements that hooks recorded to a flow. All that went to one database is read together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from airflow_ol_ext import sql
from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.compat.hook_lineage import HookStatement
from airflow_ol_ext.compat.moments import Moment, TaskEvent
from airflow_ol_ext.datasets.flow import Flow, Statistics
from airflow_ol_ext.sql._calls import read_calls, settle
from airflow_ol_ext.sql._calls.record import Call, Record, as_sql
from airflow_ol_ext.tasks.connections import Connections
from airflow_ol_ext.tasks.copying import copy
from airflow_ol_ext.tasks.deadline import Deadline
from airflow_ol_ext.tasks.hook_sql import hooks
from airflow_ol_ext.tasks.locating import Stored
from airflow_ol_ext.tasks.problems import reporting
from airflow_ol_ext.tasks.row_counts import rows_written
from airflow_ol_ext.tasks.session import Session
from airflow_ol_ext.tasks.sql_text import check_size, first_lines
from airflow_ol_ext.tasks.tracing import trace


def follow(ran: Sequence[HookStatement], flow: Flow, event: TaskEvent, deadline: Deadline, *, is_all: bool) -> None:
    """``is_all`` is false if the task ran more than this, so that a sum of row counts would be too low."""
    flow.sql += dict.fromkeys(map(hooks.shown_text, ran))
    lines = first_lines(flow.sql)
    for session, runs in _by_session(ran, flow, Connections(flow, event, deadline)).items():
        flow.dialects.add(session.database.dialect)
        with reporting(flow):
            calls = [_call(run, lines[hooks.shown_text(run)]) for run in runs]
            check_size(map(hooks.read_text, runs))
            lineage = _lineage_of(calls, session, deadline)
            trace(lineage, session, flow)
            _add_bulk_loads(lineage, runs, session)
            if is_all and event.moment is Moment.COMPLETE:
                _count_rows(lineage, runs, session)
        session.dump([hooks.shown_text(run) for run in runs])


def _by_session(
    ran: Sequence[HookStatement], flow: Flow, connections: Connections
) -> dict[Session, list[HookStatement]]:
    openers: dict[str, object] = {}
    sessions = defaultdict(list)
    for run in ran:
        with reporting(flow, prefix=f"The SQL run through {conn_id_of(run.hook) or type(run.hook).__name__}: "):
            opener = openers.setdefault(hooks.destination_of(run), partial(hooks.database_of, run))
            sessions[connections.session(opener)].append(run)
    return sessions


def _call(run: HookStatement, first_line: int) -> Call:
    return Call(hooks.read_text(run), id(run.hook), run.times_run, run.is_in_order, hooks.knows_schema(run), first_line)


def _lineage_of(calls: list[Call], session: Session, deadline: Deadline) -> sql.Lineage:
    def read() -> tuple[Record, list[str]]:
        record = read_calls(calls, session.database.dialect)
        return record, list(map(as_sql, record.tables))

    record, tables = deadline.part(0.7).compute("Parsing the SQL", read)
    for table in tables:
        session.expect_table(table)
    catalog = session.catalog
    return session.traced(deadline.compute("Ordering the SQL", partial(settle, record, catalog, catalog.defaults)))


def _add_bulk_loads(lineage: sql.Lineage, runs: list[HookStatement], session: Session) -> None:
    """The engine gives a load no edges, as it names no fields. A hook's bulk load is a transfer by position."""
    bulk = {text.strip("; \n") for run in runs if (text := hooks.read_text(run)) != run.sql}
    for statement in lineage.statements:
        files = [dataset for dataset in statement.inputs if dataset.kind == "location"]
        if statement.text in bulk and len(files) == 1:
            for output in statement.outputs:
                if output.dataset.kind != "location" and output.columns:
                    table = Stored(session.writes(output.dataset), output.columns)
                    copy(Stored(session.reads(files[0]), None), table, "position")


def _count_rows(lineage: sql.Lineage, runs: list[HookStatement], session: Session) -> None:
    if not (lineage.errors or lineage.unresolved):
        as_read = [run._replace(sql=hooks.read_text(run)) for run in runs]
        for dataset, rows in rows_written(lineage.statements, as_read, session.database.dialect).items():
            session.writes(dataset).written = Statistics(rows=rows)
