"""Starting the stack, and running DAGs on it."""

import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from airflow_ol_ext._environment import prepare_home
from airflow_ol_ext.testing._running import RunResult, TaskUpdate
from devstack import settings
from devstack.components import AIRFLOW, AIRFLOW_3, Components, commands, running_components
from devstack.event_files import read_events
from devstack.servers import process
from devstack.servers.postgres import Postgres, running_postgres
from devstack.servers.redis import running_redis

WAIT_SECONDS = 1500
QUIET_SECONDS = 30
# Airflow's own command, once a DAG, for the price of one import.
TRIGGER = """
import sys
from airflow.__main__ import main
for dag_id in sys.argv[1:]:
    sys.argv = ["airflow", "dags", "trigger", dag_id]
    main()
"""


@dataclass
class Stack:
    home: Path
    environment: dict
    api_port: int
    metadata: Postgres
    warehouse: Postgres
    components: Components

    @property
    def events_file(self):
        return self.home / "events.jsonl"

    def run(self, *dag_ids):
        """Trigger these DAGs, or all, and wait for their end and their last event."""
        self.trigger(*dag_ids)
        self.wait_for_runs()
        self.wait_for_events()
        return self.result()

    def trigger(self, *dag_ids):
        self.python("-c", TRIGGER, *(dag_ids or self.dag_ids()))

    def python(self, *arguments):
        """Run Python as one more process of this Airflow."""
        process.prepare([sys.executable, *arguments], self.home, env=self.environment)

    def dag_ids(self):
        return [dag_id for (dag_id,) in self.metadata.run("SELECT DISTINCT dag_id FROM serialized_dag ORDER BY 1")]

    def import_errors(self):
        rows = self.metadata.run("SELECT filename, stacktrace FROM import_error")
        return {Path(file).name: error for file, error in rows}

    def wait_until(self, condition, what):
        deadline = time.monotonic() + WAIT_SECONDS
        while not condition():
            self.components.check_running()
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up waiting for {what}; the logs are in {self.home}")
            time.sleep(0.5)

    def wait_for_runs(self):
        unfinished = "SELECT 1 FROM dag_run WHERE state IN ('queued', 'running')"
        self.wait_until(lambda: not self.metadata.run(unfinished), "the DAG runs")

    def wait_for_events(self):
        """An end event leaves after its state is saved. One that never comes is for the tests to find."""
        deadline = time.monotonic() + QUIET_SECONDS
        while unended_runs(self.events()) and time.monotonic() < deadline:
            time.sleep(0.5)

    def events(self):
        return read_events(self.events_file)

    def result(self):
        rows = self.metadata.run("SELECT dag_id, task_id, map_index, state FROM task_instance")
        states = {TaskUpdate(*row).name: row[-1] for row in rows}
        logs = [f"==> {file}\n{file.read_text(errors='replace')}" for file in sorted(self.home.rglob("*.log"))]
        return RunResult(self.events(), states, "\n".join(logs))


def unended_runs(events):
    started = {event["run"]["runId"] for event in events if event["eventType"] == "START"}
    return started - {event["run"]["runId"] for event in events if event["eventType"] in ("COMPLETE", "FAIL", "ABORT")}


@contextmanager
def running_stack(home, dags_folder, *, celery_workers=0, backend=None, api_port=None, env=None):
    """Airflow in ``home``, from when it has read ``dags_folder`` until the block ends.

    ``backend`` is the transport behind the spool: by default, ``Stack.events_file``. In ``env``, which beats every
    other setting, ``None`` removes a variable.
    """
    api_port = api_port or process.free_port()
    environment = prepare_home(home)
    (home / "events.jsonl").touch()
    with ExitStack() as running:
        server = running.enter_context(running_postgres())
        metadata, warehouse = server.new_database("airflow"), server.new_database("warehouse")
        environment |= settings.core_settings(dags_folder, metadata, api_port) | warehouse.env("warehouse")
        environment |= settings.lineage_settings(home, backend or settings.file_backend(home / "events.jsonl"))
        if celery_workers:
            environment |= settings.celery_settings(running.enter_context(running_redis()), metadata)
        environment = {name: value for name, value in (environment | (env or {})).items() if value is not None}

        process.prepare([*AIRFLOW, "db", "migrate"], home, env=environment)
        components = running.enter_context(running_components(home, environment, commands(api_port, celery_workers)))
        stack = Stack(home, environment, api_port, metadata, warehouse, components)
        _wait_until_ready(stack, dags_folder, celery_workers)
        yield stack


def _wait_until_ready(stack, dags_folder, celery_workers):
    files = {file.name for file in dags_folder.glob("*.py") if _defines_dags(file)}
    stack.wait_until(lambda: files <= _parsed_files(stack), f"the DAG processor to read {sorted(files)}")
    jobs = "SELECT DISTINCT job_type FROM job WHERE job_type IN ('SchedulerJob', 'TriggererJob')"
    stack.wait_until(lambda: len(stack.metadata.run(jobs)) == 2, "the scheduler and the triggerer")
    if AIRFLOW_3:
        stack.wait_until(lambda: _answers(stack.api_port), "the API server")
    worker_logs = [stack.components.log_file(f"worker-{number + 1}") for number in range(celery_workers)]
    stack.wait_until(lambda: all(b" ready." in log.read_bytes() for log in worker_logs), "the workers")


def _defines_dags(file):
    source = file.read_text()
    return "DAG(" in source or "@dag" in source


def _parsed_files(stack):
    with_dags = stack.metadata.run("SELECT dag.fileloc FROM dag JOIN serialized_dag USING (dag_id)")
    return {Path(file).name for (file,) in with_dags} | stack.import_errors().keys()


def _answers(port):
    try:
        process.accepts(port)
    except OSError:
        return False
    return True
