"""A history made by really running SQL on SQLite, with what our extractor says before and after each task."""

import json
import sqlite3
import uuid
from contextlib import closing

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from tests.graph.making import graph_of, hour
from tests.support.events import event_at

TABLES = """
CREATE TABLE a (id INT, email TEXT, phone TEXT);
CREATE TABLE b (id INT, email TEXT, phone TEXT);
CREATE TABLE t (id INT PRIMARY KEY, contact TEXT, note TEXT);
CREATE TABLE out (contact TEXT);
CREATE TABLE other (contact TEXT);
"""


class Warehouse:
    def __init__(self, file, monkeypatch):
        monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", json.dumps({"conn_type": "sqlite", "host": str(file)}))
        self.events, self.clock, self.day, self._file = [], 0, 1, file
        self.execute(TABLES)

    def execute(self, sql):
        """As a person would, with no event."""
        with closing(sqlite3.connect(self._file, isolation_level=None)) as connection:
            connection.create_function("md5", 1, str)
            connection.executescript(sql)

    def run(self, task, sql, *, code=None, at=None, hours=0.1, state=None):
        """Unless it is given, the code is the SQL itself. Each task takes the next hour."""
        self.clock = self.clock + 1 if at is None else at
        operator = SQLExecuteQueryOperator(task_id=task, conn_id="warehouse", sql=sql)
        start, end = event_at("start", operator), state or "complete"
        try:
            self.execute("" if state else sql)
        except sqlite3.Error:
            end = "fail"
        run_id = str(uuid.uuid5(uuid.NAMESPACE_URL, str(len(self.events))))
        for kind, time, event in (("start", 0, start), (end, hours, event_at(end, operator))):
            event |= {"eventType": kind.replace("skipped", "complete").upper(), "producer": "urn:tests"}
            event["eventTime"] = hour(self.clock + time).isoformat()
            event["job"] |= {"namespace": "jobs", "name": f"shop.{task}"}
            event["job"]["facets"]["ownership"] = {"owners": [{"name": "ana"}]}
            event["run"]["runId"] = run_id
            facets = event["run"]["facets"]
            facets["olExtTask"] = facets.get("olExtTask", {}) | {"code": code or sql}
            facets["parent"] = {"run": {"runId": f"dag run {self.day}"}, "job": {"namespace": "jobs", "name": "shop"}}
            dag_run = {"run_id": f"day_{self.day}", "logical_date": f"2026-03-{self.day:02}T06:00:00+00:00"}
            facets["airflow"] = {"dag": {"dag_id": "shop"}, "dagRun": dag_run, "taskInstance": {"try_number": 1}}
            self.events.append(event)
        return self

    def next_day(self, *tasks):
        """With ``tasks``, the scheduler's event that lists them."""
        self.day, self.clock = self.day + 1, self.clock + 1
        listed = {task: {"operator": "SQLExecuteQueryOperator", "emits_ol_events": True} for task in tasks}
        if tasks:
            job = {"namespace": "jobs", "name": "shop", "facets": {"airflow": {"tasks": listed}}}
            time, run = hour(self.clock).isoformat(), {"runId": f"dag run {self.day}"}
            self.events.append({"eventType": "START", "eventTime": time, "job": job, "run": run})
        return self

    @property
    def graph(self):
        return graph_of(*self.events)

    def sources(self, column, **options):
        """The columns of `a` and `b` whose values are in a column."""
        found = {short(hop.column) for hop in self.graph.trace(column, **options).direct}
        return {name for name in found if name.startswith(("a.", "b."))}

    def raw(self, column, **options):
        return {short(arrival.column) for arrival in self.graph.audit(column, **options).exposed("raw")}

    def failing(self, column):
        return {failure.job.name.removeprefix("shop.") for failure in self.graph.impact(column).will_fail}

    def changing(self, column):
        return {short(hop.column) for hop in self.graph.impact(column).hops if hop.column}

    def is_clear(self, column):
        trail = self.graph.impact(column)
        return not trail.hops and trail.is_complete


def short(column):
    return str(column).removeprefix("main.")
