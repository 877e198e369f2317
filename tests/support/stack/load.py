"""The DAG of load_dags/ on CeleryExecutor with two workers, sending to a backend over HTTP."""

import json
from contextlib import contextmanager
from pathlib import Path

from devstack.running import running_stack
from devstack.settings import section, settings_for_tests
from tests.support.stack.event_files import saving_backend


@contextmanager
def running_celery(home, tasks, *, stock=False):
    """Give the stack and its backend. With ``stock``, the provider works alone: no extractor and no spool."""
    env = settings_for_tests() | {"LOAD_TASKS": str(tasks)}
    with saving_backend(home / "events.jsonl") as backend:
        if stock:
            env |= section("openlineage", extractors="", transport=json.dumps({"type": "http", "url": backend.url}))
        http = {"type": "airflow_ol_ext.transports.HttpTransport", "url": backend.url}
        with running_stack(
            home, Path(__file__).with_name("load_dags"), celery_workers=2, backend=http, env=env
        ) as stack:
            yield stack, backend


def run_with_outages(stack, backend, tasks):
    """The backend answers 503 for the second quarter of the tasks, and drops connections from the last fifth on."""

    def wait_for_share(share):
        done = "SELECT count(*) FROM task_instance WHERE state IN ('success', 'failed', 'upstream_failed')"
        ended = "SELECT 1 FROM dag_run WHERE end_date IS NOT NULL"
        stack.wait_until(
            lambda: stack.metadata.run(done)[0][0] >= tasks * share or stack.metadata.run(ended),
            f"{share:.0%} of the tasks",
        )

    stack.trigger("load")
    wait_for_share(0.25)
    backend.outage = 503
    wait_for_share(0.5)
    backend.outage = None
    wait_for_share(0.8)
    backend.outage = "drop"
    stack.wait_for_runs()
