"""Running histories on real Airflow, each over a database of its own."""

import json
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from dateutil.parser import isoparse

from airflow_ol_ext._environment import connection_variables, lineage_settings, prepare_home
from airflow_ol_ext.testing._running.launcher import _bundle_settings
from airflow_ol_ext.testing._running.metadata_database import create_metadata_database
from tests.graph.oracle.model import History, setup_sql
from tests.graph.oracle.truth import Truth
from tests.support.dags import ROOT

SECONDS_A_HISTORY = 180


class Outcome(NamedTuple):
    """How things stood after a run: the history and the events so far, and what the database said."""

    history: History
    events: list
    truth: Truth


def run_histories(histories, server):
    """An outcome for every run, since a later run often wipes out what an earlier one got wrong."""
    plan = [(history, server.new_database()) for history in histories]
    for _, database in plan:
        database.run(";".join(setup_sql()))
    with tempfile.TemporaryDirectory(prefix="oracle-") as folder:
        observations, events = _run_child(plan, Path(folder))
    return [Outcome(history, _events_of(history, time, events), truth) for history, truth, time in observations]


def _run_child(plan, home):
    dag, plan_file, observed, events, log = (home / name for name in ("dags/dag.py", "plan", "seen", "events", "log"))
    environment = prepare_home(home)
    create_metadata_database(home, environment)
    environment |= _bundle_settings([dag]) | lineage_settings(events, stock=False)
    environment |= connection_variables({history.dag_id: database.connection for history, database in plan})
    plan_file.write_bytes(pickle.dumps(plan))
    command = [sys.executable, "-m", f"{__package__}.child", dag, plan_file, observed]
    with log.open("w") as output:
        limit = SECONDS_A_HISTORY * len(plan)
        child = subprocess.run(command, env=environment, cwd=ROOT, stdout=output, stderr=output, timeout=limit)
    assert child.returncode == 0, log.read_text()[-8000:]
    return pickle.loads(observed.read_bytes()), list(map(json.loads, events.read_text().splitlines()))


def _events_of(history, until, events):
    own = (event for event in events if event["job"]["name"].partition(".")[0] == history.dag_id)
    return [event for event in own if isoparse(event["eventTime"]) <= until]
