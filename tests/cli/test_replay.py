"""With --transport. Reading Airflow's own config is tested in tests/compat and tests/transports/test_in_airflow.py."""

import itertools
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from airflow_ol_ext.cli import progress
from airflow_ol_ext.cli.main import main
from airflow_ol_ext.events import to_dict, to_json
from airflow_ol_ext.transports import SpoolTransport
from tests.events.samples import names, small_event, task_event
from tests.support.backend import closed_port, running_backend
from tests.transports.test_spool import PATIENT, fill, refusing, waiting


@pytest.fixture
def backend():
    with running_backend() as server:
        yield server


@pytest.fixture
def http(backend):
    return {"type": "airflow_ol_ext.transports.HttpTransport", "url": backend.url, "max_retries": 0, "timeout": 60}


@pytest.fixture
def spool(tmp_path, http):
    return {"type": "airflow_ol_ext.transports.SpoolTransport", "directory": str(tmp_path), "transport": http}


@pytest.fixture
def replay(capsys):
    def run(transport, *words):
        config = ["--transport", json.dumps(transport)] if transport else []
        return main(["replay", *config, *map(str, words)]), "".join(capsys.readouterr())

    return run


def test_it_drains_with_progress(tmp_path, backend, spool, replay, monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count(step=10).__next__))
    fill(tmp_path, "abc")
    status, said = replay(spool)
    assert (status, names(backend.accepted), waiting(tmp_path)) == (0, list("abc"), [])
    assert "delivered 3 events" in said
    assert "Sent 2 of 3" in said


def test_an_outage_is_reported_and_loses_nothing(tmp_path, backend, spool, replay):
    fill(tmp_path, "abc")
    backend.script, backend.answer = [201], 401
    status, said = replay(spool)
    assert (status, len(waiting(tmp_path))) == (1, 2)
    assert "2 events waiting" in said
    assert "Could not deliver: POST" in said


def test_status_sends_nothing(tmp_path, backend, spool, replay):
    assert replay(spool, "--status") == (0, f"{tmp_path}: 0 events waiting.\n")
    assert list(tmp_path.iterdir()) == []
    fill(tmp_path, [event := small_event("a")])
    assert f"START event of run {event.run.runId} (job a)" in replay(spool, "--status")[1]
    [backlog] = json.loads(replay(None, "--status", "--format", "json", "--directory", tmp_path)[1])
    assert (backlog["waiting"], backlog["bytes"]) == (1, waiting(tmp_path)[0].stat().st_size)
    assert backend.requests == []


def test_what_was_set_aside_can_be_mended_and_requeued(tmp_path, backend, spool, replay):
    fill(tmp_path, "abc")
    waiting(tmp_path)[1].write_text("{")
    backend.answer = refusing("a", (422, {}, "bad name"))
    status, said = replay(spool)
    assert (status, names(backend.accepted)) == (1, ["c"])
    assert "HTTP 422: bad name" in said
    assert replay(spool)[0] == 0
    refused = min(tmp_path.glob("v1/set-aside/*.json"))
    refused.write_text(refused.read_text().replace('"a"', '"mended"'))
    assert replay(spool, "--requeue")[0] == 0
    assert names(backend.accepted) == ["c", "mended"]
    assert len(list(tmp_path.glob("v1/set-aside/*.json"))) == 1


def test_each_spool_of_a_composite_goes_to_its_own_backend(tmp_path, backend, spool, http, replay):
    spools = {
        name: spool | {"directory": str(tmp_path / name), "transport": http | {"endpoint": name}} for name in "ab"
    }
    for name in spools:
        fill(tmp_path / name, name)
    assert replay({"type": "composite", "transports": spools})[0] == 0
    assert [(request.path, request.event["job"]["name"]) for request in backend.requests] == [("/a", "a"), ("/b", "b")]
    in_one_folder = [each | {"directory": str(tmp_path / "both")} for each in spools.values()]
    assert replay({"type": "composite", "transports": in_one_folder})[0] == 0
    assert "two spools share a folder" in replay({"type": "composite", "transports": [spool, spool]})[1]


def test_another_folder(tmp_path, backend, spool, http, replay):
    for transport in spool, http:
        backend.answer = 503
        SpoolTransport(tmp_path / "volume", http, **PATIENT).emit(small_event("a"))
        backend.answer = 201
        assert replay(transport, "--directory", tmp_path / "volume")[0] == 0
    assert names(backend.accepted) == ["a", "a"]


def test_events_for_a_backend_that_has_moved_are_shown_and_can_follow_it(tmp_path, backend, spool, http, replay):
    with closed_port() as old:
        SpoolTransport(tmp_path, http | {"url": old}, **PATIENT).emit(small_event("a"))
    status, said = replay(spool)
    assert (status, backend.requests) == (1, [])
    assert f"(1 waiting, 0 set aside) for {old}/api/v1/lineage" in said
    assert said.endswith(replay(spool, "--status")[1].splitlines()[-1] + "\n")
    [backlog] = json.loads(replay(spool, "--status", "--format", "json")[1])
    assert [(queue["path"], queue["waiting"]) for queue in backlog["other_queues"]] == [(f"{tmp_path}/v1", 1)]
    for folder in tmp_path, tmp_path / "v1":
        assert "1 event waiting" in replay(None, "--status", "--directory", folder)[1]
    assert replay(spool, *said.split("`")[1].split()[2:])[0] == 0
    assert (replay(spool)[0], names(backend.accepted)) == (0, ["a"])


def test_a_spool_of_the_first_release_is_delivered_whole(tmp_path, backend, spool, http, replay):
    shutil.copytree(Path(__file__).with_name("first_release_spool"), tmp_path, dirs_exist_ok=True)
    kept = [json.loads(path.read_text()) for path in waiting(tmp_path)]
    assert "3 events waiting" in replay(spool | {"transport": http | {"endpoint": "other"}}, "--status")[1]
    assert replay(spool, "--requeue")[0] == 0
    assert (backend.accepted[:3], names(backend.accepted[3:])) == (kept, ["refused"])


def test_another_format_is_left_alone_and_reported(tmp_path, spool, replay):
    (tmp_path / "v2").mkdir()
    status, said = replay(spool)
    assert status == 1
    assert "v2/ was written by another version" in said


@pytest.mark.parametrize("way", ["http", "spool"])
def test_files_are_sent_unchanged(tmp_path, backend, replay, request, way):
    events = [to_dict(task_event()) | {"extra": number} for number in range(3)]
    (tmp_path / "events.json").write_text(json.dumps(events, indent=2), encoding="utf-16")
    assert replay(request.getfixturevalue(way), tmp_path / "events.json")[0] == 0
    assert backend.accepted == events
    backend.answer = lambda event: 201 if event["extra"] else 400
    assert replay(request.getfixturevalue(way), tmp_path / "events.json")[0] == 1


def test_sending_files_says_where_it_stopped(tmp_path, backend, http, replay):
    (tmp_path / "e.jsonl").write_text("".join(to_json(small_event(name)) + "\n" for name in "abcdefg"))
    backend.script, backend.answer = [400, 403, 201], 503
    status, said = replay(http, tmp_path / "e.jsonl")
    assert (status, names(backend.accepted)) == (1, ["c"])
    assert [f"e.jsonl:{line}: not accepted" in said for line in range(1, 7)] == [True, True, False, True, True, False]
    assert "e.jsonl:6, which was not sent" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--transport", "{"], "--transport is not JSON"),
        (["--transport", "[]"], 'must be an object with a "type"'),
        (["--transport", '{"type": "no.Such"}'], "cannot be set up"),
        (["--transport", '{"type": "console"}'], "no SpoolTransport"),
        (["--transport", '{"type": "console"}', "missing.json"], "missing.json"),
        (["--directory", "missing"], "not a spool folder"),
        (["--status", "--requeue"], "--status changes nothing"),
    ],
)
def test_bad_input(replay, words, message):
    status, said = replay(None, *words)
    assert status == 2
    assert message in said


def test_it_does_not_drain_into_a_disabled_client(tmp_path, spool, replay, monkeypatch):
    fill(tmp_path, "a")
    monkeypatch.setenv("OPENLINEAGE_DISABLED", "True")
    assert replay(spool)[0] == 2
    assert len(waiting(tmp_path)) == 1
