"""A backend that answers only after the fork that emitted has ended."""

import os
import threading
import time

import psutil
import pytest

from airflow_ol_ext.events import new_run_id
from airflow_ol_ext.transports import HttpTransport, SpoolTransport
from airflow_ol_ext.transports._spool import courier
from tests.events.samples import names, small_event
from tests.support.forks import in_fork
from tests.transports.test_spool import fill, waiting

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
OURS = "airflow_ol_ext.transports.HttpTransport"


def until(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def emit_in_fork(directory, transport, *events, **options):
    """Returns only when no process has the fork's pipe open any more."""
    in_fork(lambda: [SpoolTransport(directory, transport, **options).emit(event) and None for event in events])


def until_drained(directory, transport):
    until(lambda: not waiting(directory) and not SpoolTransport(directory, transport)._folder.has_courier())


def couriers_of(directory):
    found = []
    for process in psutil.process_iter(["cmdline"]):
        if courier.__name__ in " ".join(process.info["cmdline"] or ()):
            files = [file.path for file in process.open_files()] if process.is_running() else []
            found += [process] * (f"{directory}/v1/courier" in files)
    return found


@pytest.mark.parametrize("is_object", [False, True])
def test_one_courier_sends_runs_side_by_side_and_keeps_nothing_of_the_task(tmp_path, backend, is_object):
    answering, run = threading.Event(), new_run_id()
    backend.answer = lambda _: answering.wait(120) and 201
    settings = {"url": backend.url, "api_key": "hunter2", "timeout": 120}
    transport = HttpTransport(**settings) if is_object else {"type": OURS} | settings
    for event in small_event("a", run_id=run), small_event("b", run_id=run), small_event("c"), small_event("d"):
        emit_in_fork(tmp_path, transport, event, time_limit=0.1)
    until(lambda: set(names(request.event for request in backend.requests)) == set("acd"))
    [process] = couriers_of(tmp_path)
    assert os.getsid(process.pid) != os.getsid(0)
    assert "hunter2" not in str([process.cmdline(), process.environ()])
    answering.set()
    until_drained(tmp_path, transport)
    assert sorted(name for name in names(backend.accepted) if name != "a") == list("bcd")
    assert names(backend.accepted).index("a") < names(backend.accepted).index("b")
    assert {request.headers["Authorization"] for request in backend.requests} == {"Bearer hunter2"}


def test_closing_waits_for_the_courier(tmp_path, backend):
    backend.answer = lambda _: time.sleep(0.3) or 201
    fill(tmp_path, "abcdef")
    spool = SpoolTransport(tmp_path, {"type": "http", "url": backend.url}, time_limit=0.1)
    spool.emit(small_event("g"))
    assert spool.close() is True
    assert sorted(names(backend.accepted)) == list("abcdefg")


def test_no_courier_takes_events_that_are_meant_for_this_process(tmp_path):
    SpoolTransport(tmp_path, {"type": "console"}, time_limit=1e-9).emit(small_event())
    assert not (tmp_path / "v1/courier").exists()


@pytest.mark.server
@pytest.mark.parametrize(("kind", "seconds"), [(OURS, 2.5), ("http", 2.5), (OURS, 6)])
def test_it_drains_under_default_settings_and_then_sends_nothing_twice(tmp_path, backend, kind, seconds):
    backend.answer = lambda _: time.sleep(seconds) or 201
    transport = {"type": kind, "url": backend.url}
    fill(tmp_path, "abcdef")
    for name in "gh":
        emit_in_fork(tmp_path, transport, small_event(name))
        until_drained(tmp_path, transport)
    assert set(names(backend.accepted)) == set("abcdefgh")
    assert len(backend.accepted) <= 9  # The first was cut off.


@pytest.mark.server
@pytest.mark.parametrize("trouble", [500, "hang"])
def test_an_event_that_is_slow_to_fail_holds_up_no_other(tmp_path, backend, trouble):
    backend.answer = lambda event: trouble if event["job"]["name"] == "bad" else 201
    transport = {"type": "http", "url": backend.url}
    for name in "bad", "a", "b":
        emit_in_fork(tmp_path, transport, small_event(name))
    until(lambda: len(waiting(tmp_path)) == 1)
    assert set(names(backend.accepted)) == {"a", "b"}
    backend.answer = 201
    backend.released.set()
    until(lambda: not couriers_of(tmp_path))
