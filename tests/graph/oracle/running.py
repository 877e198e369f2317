"""Running histories on real Airflow, each over a database of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from airflow_ol_ext.testing._running.environment import connection_variables, lineage_settings, prepare_home
from airflow_ol_ext.testing._running.launcher import _bundle_settings
from airflow_ol_ext.testing._running.metadata_database import create_metadata_database
from devstack.servers.postgres import Postgres
from tests.graph.oracle.dag_files import dag_file
from tests.graph.oracle.model import History, setup_sql

ROOT = Path(__file__).parents[3]
SECONDS_A_RUN = 60


class Outcome(NamedTuple):
    history: History
    database: Postgres
    events: list


def run_histories(histories, server):
    databases = {history.dag_id: server.new_database() for history in histories}
    for database in databases.values():
        database.run(";".join(setup_sql()))
    runs = [(history.dag_id, run) for history in histories for run in history.runs]
    events = _run(runs, {dag_id: database.connection for dag_id, database in databases.items()})
    return [Outcome(history, databases[history.dag_id], _of_dag(events, history.dag_id)) for history in histories]


def _run(runs, connections):
    with tempfile.TemporaryDirectory(prefix="oracle-") as folder:
        home = Path(folder)
        file, events, reports, plan = (home / name for name in ("dags/dag.py", "events", "reports", "plan"))
        environment = prepare_home(home)
        create_metadata_database(home, environment)
        environment |= _bundle_settings([file]) | lineage_settings(events, stock=False)
        environment |= connection_variables(connections)
        paths = {"dag_file": str(file), "reports": str(reports)}
        requests = [{"source": dag_file(dag_id, run.tasks), "conf": run.conf, **paths} for dag_id, run in runs]
        plan.write_text(json.dumps(requests))
        with (home / "log").open("w") as log:
            command = [sys.executable, "-m", f"{__package__}.child", plan]
            limit = SECONDS_A_RUN * len(runs)
            child = subprocess.run(command, env=environment, cwd=ROOT, stdout=log, stderr=log, timeout=limit)
        assert child.returncode == 0, (home / "log").read_text()[-8000:]
        _check_states(runs, _json_lines(reports))
        return _json_lines(events)


def _check_states(runs, reports):
    """A history that did not go as planned is the oracle's fault, and must not be held against the graph."""
    endings = [report for report in reports if "update" not in report]
    updates = [report["update"] for report in reports if "update" in report]
    for (dag_id, run), ending in zip(runs, endings, strict=True):
        assert "states" in ending, ending
        planned = {f"{dag_id}.{name}": "skipped" for name in run.conf["skip"]}
        if run.conf["divisor"] == 0:
            planned |= {f"{dag_id}.{task.name}": "failed" for task in run.tasks if task.mentions("divisor")}
        actual = {name: state for name, state in ending["states"].items() if state != "success"}
        errors = {update["task_id"]: update["error"] for update in updates if update["dag_id"] == dag_id}
        assert actual == planned, f"planned {planned}, but got {actual}. Errors: {errors}"


def _of_dag(events, dag_id):
    return [event for event in events if event["job"]["name"].partition(".")[0] == dag_id]


def _json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
