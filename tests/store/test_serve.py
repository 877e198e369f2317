import gzip
import json
import os
import re
import subprocess
import sys
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
import requests
from openlineage.client.transport import get_default_factory

from airflow_ol_ext.events import to_dict
from airflow_ol_ext.store import Store
from tests.graph.making import event
from tests.store.test_transport import an_event

pytest.importorskip("fastapi")
pytestmark = pytest.mark.server

TOKEN = "s3cret-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
WHOLE = json.dumps(event("torn")).encode()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    file = tmp_path_factory.mktemp("serve") / "s.db"
    command = [sys.executable, "-m", "airflow_ol_ext.cli", "serve", "--store", file, "--port", "0"]
    environment = os.environ | {"AIRFLOW__OL_EXT__STORE_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            yield SimpleNamespace(url=url, intake=f"{url}/api/v1/lineage", store=Store(file))
        finally:
            process.kill()


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}], ids=["plain", "gzip"])
def test_it_takes_events_from_openlineages_own_transport(server, options):
    config = {"type": "http", "url": server.url, "timeout": 60, "auth": {"type": "api_key", "apiKey": TOKEN}}
    get_default_factory().create(config | options).emit(sent := an_event())
    assert to_dict(sent) in list(server.store.events())


@pytest.mark.parametrize("path", ["", "/batch"])
def test_a_batch_is_stored_but_for_the_events_that_it_names(server, path):
    events = [event(f"load{path}", "t.x <- a.x IDENTITY"), {"eventTime": "2026-03-01"}, 7]
    answer = requests.post(server.intake + path, json=events, headers=BEARER)
    assert (answer.status_code, answer.json()["summary"]) == (422, {"received": 3, "successful": 1, "failed": 2})
    faults = [(each["index"], each["reason"]) for each in answer.json()["failed_events"]]
    assert faults == [(1, "an event without a job name"), (2, "not a JSON object")]
    assert requests.post(server.intake + path, json=events[:1], headers=BEARER).status_code == 200
    jobs = requests.get(f"{server.url}/api/v1/impact", {"column": "a.x"}).json()["jobs"]
    assert f"load{path}" in [each["job"] for each in jobs]


@pytest.mark.parametrize(
    ("body", "encoding", "status", "said"),
    [
        (WHOLE[:-20], "identity", 400, "not whole JSON: .* column"),
        (b"", "identity", 400, "not whole JSON"),
        (b"\xff\xfe\xfd", "identity", 400, "not whole JSON"),
        (b"[" * 100_000, "identity", 400, "not whole JSON"),
        (gzip.compress(WHOLE)[:-9], "gzip", 400, "gzip data is torn"),
        (WHOLE, "gzip", 400, "gzip data is torn"),
        (WHOLE, "br", 415, "gzip"),
        (gzip.compress(b" " * 10**6) * 2000, "gzip", 413, "32 MB once it is unzipped"),
    ],
    ids=range(8),
)
def test_a_body_that_cannot_be_read_is_refused_with_its_fault(server, body, encoding, status, said):
    answer = requests.post(server.intake, body, headers=BEARER | {"Content-Encoding": encoding})
    assert (answer.status_code, bool(re.search(said, answer.json()["detail"]))) == (status, True), answer.text


def test_a_body_past_the_limit_is_refused_before_it_is_sent(server):
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=30)
    connection.request("POST", "/api/v1/lineage", headers=BEARER | {"Content-Length": str(10**9)})
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize(
    "how", [{}, {"headers": {"Authorization": "Bearer wrong\xe9"}}, {"auth": ("browser", TOKEN)}], ids=range(3)
)
def test_writing_needs_the_bearer_token_even_here(server, how):
    revision = server.store.revision()
    assert requests.post(server.intake, WHOLE, **how).status_code == 401
    assert server.store.revision() == revision


@pytest.mark.parametrize("headers", [{"Host": "rebound.example:80"}, {"X-Forwarded-For": "192.0.2.1"}])
def test_reading_under_another_name_or_through_a_proxy_needs_the_token(server, headers):
    assert requests.get(server.url).status_code == 200
    refused = requests.get(server.url, headers=headers)
    assert (refused.status_code, refused.headers["WWW-Authenticate"][:5]) == (401, "Basic")
    assert requests.get(server.url, headers=headers, auth=("anyone", "wrong")).status_code == 401
    assert requests.get(server.url, headers=headers, auth=("anyone", TOKEN)).status_code == 200
    assert requests.get(server.url, headers=headers | BEARER).status_code == 200


def test_the_rules_for_another_address_no_token_and_a_store_that_is_down():
    from fastapi.testclient import TestClient

    from airflow_ol_ext.web.server import application

    def client(token, host):
        down = Store("postgresql://ada:hunter2@127.0.0.1:1/db")
        return TestClient(application(down, token=token, host=host), "http://localhost")

    assert [client(TOKEN, "0.0.0.0").get("/", headers=each).status_code for each in ({}, BEARER)] == [401, 200]
    refused = client("", "127.0.0.1").post("/api/v1/lineage", content=WHOLE, headers={"Authorization": "Bearer "})
    assert (refused.status_code, "set [ol_ext] store_token" in refused.text) == (403, True)
    down = client(TOKEN, "127.0.0.1").post("/api/v1/lineage", content=WHOLE, headers=BEARER)
    assert (down.status_code, "cannot use the store" in down.text, "hunter2" in down.text) == (503, True, False)


def test_it_does_not_listen_on_another_address_without_a_token(command, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    status, _, error = command("serve", "--store", "s.db", "--host", "0.0.0.0")
    assert (status, "set [ol_ext] store_token first" in error) == (2, True)


def test_a_port_that_is_taken_and_a_missing_extra_are_named(command, server, monkeypatch):
    assert "cannot listen on 127.0.0.1" in command("serve", "--store", "s.db", "--port", server.url.split(":")[2])[2]
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "serve needs uvicorn: pip install 'airflow-ol-ext[serve]'" in command("serve")[2]
