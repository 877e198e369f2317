"""One Airflow process for many DAG runs: it saves each edit, and calls the worker of `airflow-ol-ext run` on it."""

import json
import sys
from functools import partialmethod
from pathlib import Path
from unittest import mock

from airflow import DAG

from airflow_ol_ext.compat import dag_test
from airflow_ol_ext.testing._running import worker


def run(dag_file, source, conf, reports):
    Path(dag_file).write_text(source)
    # The worker takes no configuration for a run, and to change a parameter's default would be an edit.
    triggered = mock.patch.object(DAG, "test", partialmethod(DAG.test, run_conf=conf))
    with triggered, mock.patch.object(dag_test, "add_listener", wraps=dag_test.add_listener) as added:
        worker.main(files=[dag_file], dag_ids=[], reports=reports)
    # The worker expects to run once. Left in place, its listener would give an edited task its old SQL back.
    manager = dag_test._first_module("airflow.sdk.listener", "airflow.listeners.listener").get_listener_manager()
    for call in added.call_args_list:
        manager.pm.unregister(*call.args)


if __name__ == "__main__":
    sys.dont_write_bytecode = True  # An edit of the same size, in the same second, would go unnoticed.
    for request in json.loads(Path(sys.argv[1]).read_text()):
        run(**request)
