"""Two Celery workers, a backend that goes down twice, and a replay. OL_EXT_CELERY_TASKS=200 is the full size."""

import os
from collections import defaultdict
from types import SimpleNamespace

import pytest

from devstack.running import unended_runs
from tests.support.needs import need_module
from tests.support.stack.load import run_with_outages, running_celery

pytestmark = pytest.mark.server

TASKS = int(os.environ.get("OL_EXT_CELERY_TASKS", "20"))
RETRIES = TASKS // 10


@pytest.fixture(scope="module")
def outage(tmp_path_factory):
    need_module("celery")
    with running_celery(tmp_path_factory.mktemp("celery"), TASKS) as (stack, backend):
        run_with_outages(stack, backend, TASKS)
        # Stopped workers have sent their last event, and cannot drain the spool in the replay's place.
        stack.components.stop()
        before = stack.events()
        backend.outage = None
        stack.python("-m", "airflow_ol_ext.cli", "replay")
        tries = stack.metadata.run("SELECT task_id, map_index, generate_series(1, try_number) FROM task_instance")
        worker_logs = [stack.components.log_file(name).read_text() for name in ("worker-1", "worker-2")]
        return SimpleNamespace(before=before, run=stack.result(), tries=set(tries), worker_logs=worker_logs)


def events_by_try(events):
    found = defaultdict(list)
    for event in events:
        if event["job"]["facets"]["jobType"]["jobType"] == "TASK":
            instance = event["run"]["facets"]["airflow"]["taskInstance"]
            task = event["job"]["name"].removeprefix("load.")
            found[task, instance.get("map_index", -1), instance["try_number"]].append(event)
    return found


def test_no_task_suffers_from_the_outage(outage):
    assert list(outage.run.states.values()) == ["success"] * TASKS
    assert len(outage.tries) == TASKS + RETRIES


def test_both_workers_take_part(outage):
    assert all("succeeded in" in log for log in outage.worker_logs)


def test_the_outage_left_work_for_the_replay(outage):
    assert 0 < len(outage.before) < len(outage.run.events)


def test_every_try_has_its_start_and_then_its_end(outage):
    by_try = events_by_try(outage.run.events)
    assert by_try.keys() == outage.tries
    for (task, _, try_number), events in by_try.items():
        end = "FAIL" if (task, try_number) == ("flaky", 1) else "COMPLETE"
        kinds = [event["eventType"] for event in events]
        # Delivery is at least once, and a deferred task starts twice.
        assert kinds == ["START"] * max(kinds.count("START"), 1) + [end] * max(kinds.count(end), 1)
        assert len({event["run"]["runId"] for event in events}) == 1
    assert unended_runs(outage.run.events) == set()


def test_each_instance_has_the_typed_lineage_of_its_own_table(outage):
    for (task, index, _), events in events_by_try(outage.run.events).items():
        if task != "seed":
            (output,) = events[-1]["outputs"]
            assert output["name"] == f"warehouse.public.{task}" + (f"_{index}" if index >= 0 else "")
            sources = output["facets"]["columnLineage"]["fields"]["total"]["inputFields"]
            edges = {(source["field"], step["subtype"]) for source in sources for step in source["transformations"]}
            assert {("amount", "AGGREGATION"), ("weekday", "FILTER")} <= edges
