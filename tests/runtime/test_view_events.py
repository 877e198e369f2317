"""When a task's views are sent, through the provider's own adapter."""

import sqlite3
import threading
from contextlib import closing

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
from openlineage.client.facet_v2 import job_type_job

from airflow_ol_ext.compat import provider
from airflow_ol_ext.events import new_event_time, new_run_id
from airflow_ol_ext.runtime import entry
from airflow_ol_ext.transports import AccumulatingTransport
from tests.support.events import errors, event_at
from tests.support.shop import sql_task


class Backend(AccumulatingTransport):
    def before_a_view(self):
        pass

    def emit(self, event):
        if event.job.name != "task":
            self.before_a_view()
        super().emit(event)


@pytest.fixture
def backend(shop, monkeypatch):
    with closing(sqlite3.connect(shop)) as connection:
        connection.execute("CREATE VIEW big AS SELECT custkey FROM open_orders WHERE totalprice > 9")
    backend = Backend(validate=False)
    monkeypatch.setattr(provider.listener().adapter, "_client", OpenLineageClient(transport=backend))
    yield backend
    entry.send_through_exit(None)


def sent(backend, moment="complete"):
    own = event_at(moment, sql_task("SELECT custkey FROM big"))
    job = Job("prod", "task", {"jobType": job_type_job.JobTypeJobFacet("BATCH", "AIRFLOW", "TASK")})
    event = RunEvent(eventType=RunState(moment.upper()), eventTime=new_event_time(), run=Run(new_run_id()), job=job)
    provider.listener().adapter.emit(event)
    return [each.job.name.removeprefix("main.") for each in backend.events], errors(own)


@pytest.mark.parametrize(
    ("moment", "views"), [("start", []), ("complete", ["big", "open_orders"]), ("fail", ["big", "open_orders"])]
)
def test_they_follow_the_tasks_last_event(backend, moment, views):
    assert sent(backend, moment) == (["task", *views], [])


def test_the_cap_is_reported_in_the_tasks_event(backend, configure):
    configure(max_view_events=1)
    message = "it reaches 2 views, and [ol_ext] max_view_events allows events for 1"
    assert sent(backend) == (["task", "big"], [message])


def test_they_can_be_switched_off(backend, configure):
    configure(max_view_events=0)
    assert sent(backend) == (["task"], [])


def test_a_backend_that_hangs_costs_only_the_views(backend, configure, caplog):
    sent(backend, "start")  # The imports are not to take the deadline.
    configure(deadline=1)
    released = threading.Event()
    backend.before_a_view = released.wait
    assert sent(backend)[0] == ["task", "task"]
    released.set()
    assert "The events of 2 of 2 views were not sent" in caplog.text


def test_a_backend_that_fails_is_asked_only_once(backend, caplog):
    tries = []
    backend.before_a_view = lambda: tries.append(1) or 1 / 0
    assert (sent(backend)[0], tries) == (["task"], [1])
    assert "2 of 2 views were not sent: ZeroDivisionError" in caplog.text
