"""One Airflow process for many DAG runs: it saves each edit, and calls the worker of `airflow-ol-ext run` on it."""

import json
import pickle
import sys
from datetime import datetime, timezone
from pathlib import Path
from unittest import mock

from airflow_ol_ext.compat import dag_test
from airflow_ol_ext.testing._running import worker
from tests.graph.oracle.dag_files import dag_file
from tests.graph.oracle.truth import observe


def observations(plan, file, reports):
    for whole, database in plan:
        for count, run in enumerate(whole.runs, 1):
            file.write_text(dag_file(whole.dag_id, run.tasks))
            reports.write_text("")
            _call_worker(file, run.conf, reports)
            _check_states(whole.dag_id, run, list(map(json.loads, reports.read_text().splitlines())))
            history = whole.up_to(count)
            yield history, observe(database, history), datetime.now(timezone.utc)


def _call_worker(file, conf, reports):
    request = {"files": [str(file)], "dag_ids": [], "reports": str(reports)}
    with mock.patch.object(dag_test, "add_listener", wraps=dag_test.add_listener) as added:
        worker.main(**request, logical_date=None, conf=conf)
    # The worker expects to run once. Left in place, its listener would give an edited task its old SQL back.
    manager = dag_test._first_module("airflow.sdk.listener", "airflow.listeners.listener").get_listener_manager()
    for call in added.call_args_list:
        manager.pm.unregister(*call.args)


def _check_states(dag_id, run, reports):
    """A run that did not go as planned must not be held against the graph."""
    planned = {f"{dag_id}.{name}": "skipped" for name in run.conf["skip"]}
    if run.conf["divisor"] == 0:
        planned |= {f"{dag_id}.{task.name}": "failed" for task in run.tasks if task.mentions("divisor")}
    assert "states" in reports[-1], reports[-1]
    actual = {name: state for name, state in reports[-1]["states"].items() if state != "success"}
    assert actual == planned, f"planned {planned}, but got {actual}: {reports}"


if __name__ == "__main__":
    sys.dont_write_bytecode = True  # An edit of the same size, in the same second, would go unnoticed.
    file, plan, observed = map(Path, sys.argv[1:])
    found = list(observations(pickle.loads(plan.read_bytes()), file, plan.with_name("reports")))
    observed.write_bytes(pickle.dumps(found))
