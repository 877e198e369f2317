"""The API, which reads of a store only what a question needs, against a graph of all the events."""

import json

import pytest

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.store import Store, _excerpt
from airflow_ol_ext.web.answers import Question, Reply
from airflow_ol_ext.web.records import Records
from airflow_ol_ext.web.viewer import Viewer
from tests.graph.making import event
from tests.store.histories import history
from tests.web import firm

pytest.importorskip("fastapi")


@pytest.fixture
def served(tmp_path):
    from fastapi.testclient import TestClient

    from airflow_ol_ext.web.server import application

    def served(events):
        store = Store(tmp_path / "store.db")
        store.add(events)
        return TestClient(application(store, token="", host="127.0.0.1"), "http://127.0.0.1")

    return served


def as_json(value):
    return json.loads(json.dumps(value))


def questions(graph):
    jobs = graph.listing("jobs").rows
    yield from [{}, *({"dag": dag} for dag in {each["dag"] for each in jobs} - {None})]
    yield from ({"job": each["job"]} for each in jobs)
    yield from ({"table": each["table"], "column": each["column"]} for each in graph.listing("columns").rows[::2])
    for run in [run for job in graph._lineage.jobs[::3] for run in job.runs[:1] if run.dag_run]:
        yield {"job": run.job, "run": run.dag_run}


@pytest.mark.parametrize("events", [firm.EVENTS, history(1)], ids=["firm", "generated"])
def test_the_page_gets_the_same_from_a_store_as_from_all_events(served, events):
    client, graph = served(events), LineageGraph.from_events(events)
    assert client.get("/api/page/index").json() == as_json(Records(graph, Viewer()).index())
    for question in questions(graph):
        reply = Reply(Viewer(), Question(**question))
        reply.look(graph)
        assert client.get("/api/page/answer", params=question).json() == as_json(reply.to_dict()), question


def test_a_large_store_is_not_read_whole_to_open_the_page(served, monkeypatch):
    client = served(event(f"job{n}", f"t{n + 1}.x <- t{n}.x IDENTITY") for n in range(600) if n % 40)
    read, stored_events = [], _excerpt.stored_events
    monkeypatch.setattr(
        _excerpt, "stored_events", lambda *its: (read.append(one) or one for one in stored_events(*its))
    )
    for question, most in (({}, 200), ({"table": "t100"}, 45)):
        read.clear()
        assert len(client.get("/api/page/answer", params=question).json()["tables"]) == 24
        assert len(read) < most


def test_the_commands_answers_and_their_faults(served):
    client, graph = served(firm.EVENTS), LineageGraph.from_events(firm.EVENTS)
    for path, answer in {
        f"trace?column=sales.amount&depth=1&run={firm.RUN.replace('+', '%2B')}": graph.trace(
            "sales.amount", depth=1, run=firm.RUN
        ),
        "impact?column=orders.price&direct_only=true": graph.impact("orders.price", direct_only=True),
        "audit?column=customers.email&column=orders.note": graph.audit("customers.email", "orders.note"),
        "coverage?pattern=payroll": graph.coverage("payroll"),
        "list/edges?pattern=work": graph.listing("edges", "work"),
    }.items():
        assert client.get(f"/api/v1/{path}").json() == {"version": 1, **as_json(answer.to_dict())}
    assert client.get("/api/v1/freshness?column=revenue.total&max_age=1h").json()["status"] == "stale"
    for path, status in {
        "v1/trace?column=nowhere.x": 404,
        "v1/trace?column=orders&depth=0": 422,
        "v1/freshness?column=orders&max_age=soon": 422,
        "v1/list/secrets": 422,
        "page/answer?table=orders&column=%00": 404,
        "page/answer?job=": 404,
        "page/answer?limit=0&table=orders": 422,
    }.items():
        assert client.get(f"/api/{path}").status_code == status, path
