"""The API, which reads of a store only what a question needs, against a graph of all the events."""

import itertools
import json
from types import SimpleNamespace

import pytest

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.store import Store, _excerpt
from airflow_ol_ext.web.answers import Question, Reply
from airflow_ol_ext.web.records import Records
from airflow_ol_ext.web.viewer import Viewer
from tests.catalog.conftest import NAMES, catalog
from tests.graph.making import event
from tests.graph.watched import unseen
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


def test_a_whole_name_is_found_without_reading_every_job(served):
    client = served(event(f"job{n}", f"t{n + 1}.x <- t{n}.x IDENTITY") for n in range(50))
    for name, tables in {"T7.x": ["t6", "t7", "t8"], "job:job7": ["t7", "t8"], "t*": [], "": []}.items():
        assert [
            each["name"] for each in client.get("/api/page/names", params={"name": name}).json()["tables"]
        ] == tables


def test_a_slow_index_is_given_at_once_and_made_again_behind_it(served, tmp_path, monkeypatch):
    from airflow_ol_ext.web import api

    def jobs():
        return [each["job"] for each in client.get("/api/page/index").json()["jobs"]]

    clock = itertools.count(step=api._SLOW_SECONDS + 1)
    monkeypatch.setattr(api, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    client = served([event("old", "t.x <- a.x IDENTITY")])
    assert jobs() == ["old"]
    Store(tmp_path / "store.db").add([event("new", "u.x <- t.x IDENTITY")])
    seen = list(itertools.takewhile(["new", "old"].__ne__, (jobs() for _ in range(2_000))))
    assert 9 <= len(seen) < 2_000  # It rests ten times as long as it worked.
    assert all(each == ["old"] for each in seen)


def test_a_user_sees_the_definitions_that_their_dags_use_and_no_others(tmp_path):
    (tmp_path / "ddl.sql").write_text("""
        CREATE TABLE t (a int); CREATE TABLE u (x int); CREATE TABLE log (x int); CREATE TABLE secret (x int);
        CREATE VIEW inner_view AS SELECT a FROM t; CREATE VIEW outer_view AS SELECT a FROM inner_view;
        CREATE VIEW unread AS SELECT a FROM t;
        CREATE PROCEDURE public.called() LANGUAGE sql AS $$ INSERT INTO u SELECT a FROM outer_view $$;
        CREATE PROCEDURE uncalled() LANGUAGE sql AS $$ INSERT INTO u SELECT a FROM outer_view $$;
        CREATE PROCEDURE hr.called() LANGUAGE sql AS $$ INSERT INTO secret SELECT a FROM t $$;
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES (NEW.x); END $$;
        CREATE TRIGGER fired AFTER INSERT ON u FOR EACH ROW EXECUTE FUNCTION note();
        CREATE TRIGGER unfired AFTER INSERT ON secret FOR EACH ROW EXECUTE FUNCTION note();
    """)
    task = firm.ran("shop.load", "shop.public.u.x <- shop.public.outer_view.a IDENTITY", at=1, sql="CALL called()")
    graph = LineageGraph.from_events([task, *catalog(tmp_path, "--ddl", tmp_path / "ddl.sql", *NAMES)])
    viewer = Viewer(frozenset({"shop"}), task["job"]["namespace"])
    seen = {job.name.removeprefix("shop.public.") for job in Records(graph, viewer).jobs} - {"note.routine"}
    assert seen == {"shop.load", "inner_view", "outer_view", "called.routine", "u.fired"}
    assert Records(graph, viewer._replace(dags=frozenset({"other"}))).jobs == []
    reply = Reply(viewer, Question(table="shop.public.outer_view", column="a"))
    reply.look(graph)
    assert reply.to_dict()["answer"]["trails"][0]["complete"]
    assert reply.to_dict()["jobs"][0]["queries"][0][0].startswith("CREATE VIEW outer_view")


def test_a_task_that_reports_no_tables_is_not_shown_as_using_none(served):
    client = served([firm.ran("shop.script", at=1, own={"unseen": unseen("program")}), *firm.EVENTS])
    found = (client.get("/api/page/answer", params={"job": job}).json() for job in ("shop.script", "shop.notify"))
    assert [each["answer"]["notes"] for each in found] == [["Incomplete: it may use tables that are not shown"], []]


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
