import errno
import itertools
import json
import os
import shutil
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from openlineage.client.serde import Serde

from airflow_ol_ext.events import new_run_id, to_dict
from airflow_ol_ext.transports import AccumulatingTransport, DeliveryError, HttpTransport, SpoolTransport
from airflow_ol_ext.transports._spool import drain, folder, sender
from tests.events.samples import names, small_event, task_event
from tests.transports.test_local import by_config

PATIENT = {"time_limit": 120}


class Down:
    def emit(self, event):
        raise ConnectionError("down")


def waiting(directory):
    return sorted(directory.glob("v1*/waiting/*/*"))


def reasons(directory):
    return [path.read_text() for path in sorted(directory.glob("v1/set-aside/*.reason"))]


def fill(directory, events, **options):
    spool = SpoolTransport(directory, Down(), **PATIENT, **options)
    for event in events:
        spool.emit(small_event(event) if isinstance(event, str) else event)


def refusing(name, answer):
    return lambda event: answer if event["job"]["name"] == name else 201


@pytest.fixture
def spool(tmp_path, backend):
    return SpoolTransport(tmp_path, HttpTransport(backend.url, max_retries=0, timeout=60), **PATIENT)


def test_an_event_is_on_disk_before_it_is_sent_and_gone_after(tmp_path, backend, spool):
    on_disk, event = [], task_event()
    backend.answer = lambda _: on_disk.extend(json.loads(path.read_text()) for path in waiting(tmp_path)) or 201
    assert spool.emit(event) is event
    assert on_disk == backend.accepted == [to_dict(event)]
    assert waiting(tmp_path) == []
    assert spool.close() is True


def test_an_event_that_waits_is_synced_before_emit_returns(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    fill(tmp_path, ["a"])
    [path] = waiting(tmp_path)
    assert synced == [each.stat().st_ino for each in (path, path.parent, path.parent.parent)]


@pytest.mark.parametrize("trouble", [400, 401, 403, 404, 422, 429, 500, 503, "drop", (302, {"Location": "/"}, "")])
def test_everything_waits_out_an_outage_or_a_refused_key(tmp_path, backend, spool, trouble, caplog):
    backend.answer = trouble
    for name in "abc":
        spool.emit(small_event(name))
    assert (len(waiting(tmp_path)), reasons(tmp_path), spool.close()) == (3, [], False)
    assert caplog.text.count("events are waiting in") == 1
    backend.answer = 201
    spool.emit(small_event("d"))
    assert names(backend.accepted) == list("abcd")


def test_only_the_first_event_of_an_outage_waits_through_retries(tmp_path, backend):
    backend.answer = 503
    spool = SpoolTransport(tmp_path, HttpTransport(backend.url, time_limit=60), **PATIENT)
    for name in "abc":
        spool.emit(small_event(name))
    assert names(request.event for request in backend.requests) == list("aaaa" + "ab" + "ac")


def test_each_emit_drains_a_bounded_share(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_BATCH_LENGTH", 2)
    fill(tmp_path, "abcdefg")
    inner = AccumulatingTransport()
    spool = SpoolTransport(tmp_path, inner, share=3, **PATIENT)
    spool.emit(small_event("h"))
    assert names(inner.events) == list("abc")
    assert spool.close() is True
    assert names(inner.events) == list("abcdefgh")
    assert len(list(tmp_path.glob("v1/waiting/*"))) == 1


def test_a_backend_that_hangs_costs_no_event(tmp_path, backend):
    backend.answer = "hang"
    stock = {"type": "http", "url": backend.url, "timeout": 600, "retry": {"total": 0}}
    spool = SpoolTransport(tmp_path, stock, time_limit=0.1)
    for name in "abc":
        spool.emit(small_event(name))
    assert len(waiting(tmp_path)) == 3
    assert spool.close(0.05) is False


def test_the_emits_of_one_fork_share_the_time_limit(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(sender, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    allowance = sender.Allowance(2)
    for _ in range(200):
        with allowance.spending() as patience:
            now[0] += patience
    assert now[0] < 2.5
    now[0] += 60
    with allowance.spending() as patience:
        assert patience == 2


def test_a_run_never_overtakes_itself_while_other_runs_flow(tmp_path):
    started, release, received, run = threading.Event(), threading.Event(), AccumulatingTransport(), new_run_id()

    class Slow:
        def emit(self, event):
            started.set()
            release.wait(120)
            received.emit(event)

    first = threading.Thread(
        target=SpoolTransport(tmp_path, Slow(), **PATIENT).emit, args=[small_event("a", run_id=run)]
    )
    first.start()
    started.wait(120)
    other = SpoolTransport(tmp_path, received, **PATIENT)
    other.emit(small_event("b", run_id=run))
    other.emit(small_event("c"))
    assert names(received.events) == ["c"]
    release.set()
    first.join()
    assert names(received.events) == ["c", "a", "b"]


@pytest.mark.parametrize("kind", ["airflow_ol_ext.transports.HttpTransport", "http"])
@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_refused_event_is_set_aside_and_blocks_nothing(tmp_path, backend, kind, status, caplog):
    run = new_run_id()
    fill(tmp_path, [small_event(name, run_id=run) for name in "ab"])
    backend.answer = refusing("a", (status, {}, "no such facet"))
    by_config("SpoolTransport", directory=str(tmp_path), transport={"type": kind, "url": backend.url}).close()
    assert names(backend.accepted) == ["b"]
    [reason] = reasons(tmp_path)
    assert str(status) in reason
    assert "no such facet" in reason
    assert names(json.loads(path.read_text()) for path in tmp_path.glob("v1/set-aside/*.json")) == ["a"]
    assert "was set aside" in caplog.text


def test_the_stock_transport_following_a_redirect_is_not_delivery(tmp_path, backend):
    backend.answer = (302, {"Location": "/login"}, "")
    SpoolTransport(tmp_path, {"type": "http", "url": backend.url}, **PATIENT).emit(small_event())
    assert [request.method for request in backend.requests] == ["POST", "GET"]
    assert len(waiting(tmp_path)) == 1


@pytest.mark.parametrize("kind", ["airflow_ol_ext.transports.HttpTransport", "http"])
@pytest.mark.parametrize("trouble", [403, 404, 500, 502, 503, 504, "drop"])
def test_events_that_always_fail_hold_up_no_other_run(tmp_path, backend, monkeypatch, kind, trouble):
    backend.answer = refusing("bad", trouble)
    quickly = {"retry": {"total": 1, "backoff_factor": 0, "status_forcelist": [500], "allowed_methods": ["POST"]}}
    spool = SpoolTransport(tmp_path, {"type": kind, "url": backend.url} | quickly, **PATIENT)
    fill(tmp_path, ["bad", "bad", "bad", "a"])
    for _ in range(12):
        spool.emit(small_event("b"))
    assert sorted(names(backend.accepted)) == ["a"] + ["b"] * 12
    assert len(waiting(tmp_path)) == 3
    monkeypatch.setattr(drain, "_PATIENCE_NS", 0)
    spool.emit(small_event("c"))
    assert waiting(tmp_path) == list(tmp_path.glob("v1/strikes/*")) == []
    assert ["while other events got through: " in reason for reason in reasons(tmp_path)] == [True] * 3


@pytest.mark.parametrize("trouble", [400, 403, 422, 500, 502])
def test_a_backend_that_fails_everything_gets_nothing_set_aside(tmp_path, backend, spool, monkeypatch, trouble):
    monkeypatch.setattr(drain, "_PATIENCE_NS", 0)
    fill(tmp_path, "abc")
    backend.script, backend.answer = [201], trouble  # It fails in the middle of a drain.
    for _ in range(15):
        spool.emit(small_event())
    assert len(backend.requests) <= 32
    for _ in range(12):
        spool.close()
    assert len(waiting(tmp_path)) == 17


@pytest.mark.parametrize("trouble", [400, 429, 502])
def test_a_backend_that_fails_every_other_request_gets_nothing_set_aside(
    tmp_path, backend, spool, monkeypatch, trouble
):
    monkeypatch.setattr(drain, "_PATIENCE_NS", 0)
    answers = itertools.cycle([trouble, 201])
    backend.answer = lambda _: next(answers)
    fill(tmp_path, "a")
    for _ in range(30):
        spool.emit(small_event())
    assert reasons(tmp_path) == []
    assert "a" in names(backend.accepted)


def test_closing_finds_the_good_events_between_bad_ones(tmp_path, backend, spool):
    backend.answer = refusing("bad", 403)
    fill(tmp_path, ["bad", "bad", "a", "bad", "b", "bad", "bad"])
    spool.close()
    assert sorted(names(backend.accepted)) == ["a", "b"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:50]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"START", b"ABORT")),
        lambda path: path.rename(path.with_name("0 stray.txt")),
        lambda path: (path.unlink(), path.mkdir()),
    ],
)
def test_a_damaged_file_is_set_aside(tmp_path, backend, spool, damage):
    fill(tmp_path, "ab")
    damage(waiting(tmp_path)[0])
    spool.emit(small_event("c"))
    assert names(backend.accepted) == ["b", "c"]
    assert [reason.startswith("the file") for reason in reasons(tmp_path)] == [True]


@pytest.mark.parametrize("ledger", ["lost", "garbled", "stale"])
def test_order_survives_the_ledger_and_a_clock_that_steps_back(tmp_path, monkeypatch, ledger):
    monkeypatch.setattr(folder, "_BATCH_LENGTH", 2)
    fill(tmp_path, "a")
    stale = (tmp_path / "v1/ledger").read_bytes()
    fill(tmp_path, "bcd")
    (tmp_path / "v1/ledger").write_bytes({"lost": b"", "garbled": b"x" * 44, "stale": stale}[ledger])
    monkeypatch.setattr(time, "time_ns", lambda: 5)
    fill(tmp_path, "ef")
    assert names(json.loads(path.read_text()) for path in waiting(tmp_path)) == list("abcdef")


def test_the_folder_can_be_deleted_under_a_running_process(tmp_path, backend, spool):
    spool.emit(small_event("a"))
    shutil.rmtree(tmp_path)
    backend.answer = 503
    spool.emit(small_event("b"))
    assert len(waiting(tmp_path)) == 1


def test_events_arrive_typed_and_unchanged(tmp_path):
    old, new, plain, inner = task_event(), task_event(), task_event(), AccumulatingTransport()
    fill(tmp_path, [old])
    spool = SpoolTransport(tmp_path, inner, **PATIENT)
    spool.emit(new)
    spool.emit(to_dict(plain))
    assert inner.events == [old, new, plain]
    assert Serde.to_json(inner.events[0]) == Serde.to_json(old)


def test_kafka_keys_a_spooled_event_by_its_parent(tmp_path):
    from openlineage.client.transport.kafka import KafkaTransport

    fill(tmp_path, [task_event()])
    inner = AccumulatingTransport()
    SpoolTransport(tmp_path, inner).close()
    assert KafkaTransport.__new__(KafkaTransport)._get_message_key(inner.events[0]) == "run:tests/dag"


def test_at_the_limit_it_sends_directly_in_order_or_says_what_it_lost(tmp_path, backend, caplog):
    run = new_run_id()
    fill(tmp_path, [small_event("a"), small_event("b", run_id=run)])
    limit = sum(path.stat().st_size for path in waiting(tmp_path)) + 10
    spool = SpoolTransport(tmp_path, HttpTransport(backend.url, max_retries=0), max_bytes=limit, **PATIENT)
    backend.answer = 503
    with pytest.raises(DeliveryError, match=rf"LOST .* FAIL event of run {run} \(job x\): the spool is at its limit"):
        spool.emit(small_event("x", "FAIL", run))
    assert [record.levelname for record in caplog.records if "LOST" in record.message] == ["ERROR"]
    backend.answer = 201
    spool.emit(small_event("c", run_id=run))
    assert names(backend.accepted) == ["b", "c", "a"]
    assert "It was sent directly" in caplog.text


def test_deleting_files_by_hand_makes_room(tmp_path):
    fill(tmp_path, "a", max_bytes=900)
    waiting(tmp_path)[0].unlink()
    fill(tmp_path, "b", max_bytes=900)
    assert len(waiting(tmp_path)) == 1


def test_on_a_full_disk_it_sends_directly_and_leaves_no_scraps(tmp_path, backend, spool, monkeypatch, caplog):
    def run_out_of_space(path, content):
        Path(path).write_bytes(content[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(folder, "write_private", run_out_of_space)
    spool.emit(small_event("a"))
    assert names(backend.accepted) == ["a"]
    assert "No space left on device" in caplog.text
    assert list(tmp_path.glob("v1/incoming/*")) == []


@pytest.mark.parametrize("disabled", ["false", "true"])
def test_events_are_kept_while_the_inner_config_is_unusable(tmp_path, monkeypatch, caplog, disabled):
    monkeypatch.setenv("OPENLINEAGE_DISABLED", disabled)
    SpoolTransport(tmp_path, {"type": "no.such.Transport"}, **PATIENT).emit(small_event())
    assert len(waiting(tmp_path)) == 1
    assert "cannot be set up" in caplog.text


def test_a_password_in_the_inner_transports_error_is_not_logged(tmp_path, caplog):
    config = {"type": "http", "url": "http://u:hunter2@127.0.0.1"}
    assert "hunter2" not in repr(SpoolTransport(tmp_path, config))

    class Leaky:
        def emit(self, event):
            raise ConnectionError(f"cannot reach {config['url']}")

    SpoolTransport(tmp_path, Leaky(), **PATIENT).emit(small_event())
    assert "cannot reach http://u:***@" in caplog.text


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_sends_although_its_parents_sender_hangs(tmp_path, backend):
    backend.script = ["hang"]
    in_this_process = SimpleNamespace(emit=HttpTransport(backend.url, timeout=600).emit)
    spool = SpoolTransport(tmp_path, in_this_process, time_limit=0.3)
    spool.emit(small_event("parent"))
    while not backend.requests:
        spool.emit(small_event("parent"))
    if (child := os.fork()) == 0:
        try:
            spool.emit(small_event("child"))
            spool.close(120)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert "child" in names(backend.accepted)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"directory": "s3://bucket/spool"}, "directory must be"),
        ({"transport": {"url": "x"}}, "transport must be"),
        ({"max_bytes": "1 GB"}, "max_bytes must be a whole number"),
        ({"time_limit": -1}, "time_limit must be"),
    ],
)
def test_bad_settings(tmp_path, arguments, message):
    with pytest.raises(ValueError, match=message):
        SpoolTransport(**{"directory": tmp_path, "transport": Down()} | arguments)
