"""Python tasks on real Airflow, with us and without."""

import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.python_tasks.running import direct_edges
from tests.support import shop
from tests.support.dags import EXAMPLES, run_dags
from tests.support.events import errors, names

FILES = (Path(__file__).parent / "dags" / "python_kinds.py", EXAMPLES / "python_task.py")
KINDS = ["operator", "short_circuit", "sensor", "subclass", "branch", "decorated", "decorated_sensor"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    path = folder / "shop.db"

    def run_once(stock):
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(shop.TABLES)
        connections = dict.fromkeys(["shop", "warehouse"], shop.connection_json(path))
        options = {"connections": connections, "env": {"KINDS_FOLDER": str(folder)}, "stock": stock}
        return run_dags(*FILES, dag_ids=["idle", "kinds", "python_task"], **options)

    return run_once


@pytest.fixture(scope="module")
def ours(run):
    return run(stock=False)


@pytest.fixture(scope="module")
def runs(ours, run):
    """Its tests need no server, and are marked so only for the time that a second run takes."""
    return ours, run(stock=True)


def summary(event):
    datasets = {(side, each["namespace"], each["name"]) for side in ("inputs", "outputs") for each in event[side]}
    return datasets | (set(event["run"]["facets"]) - {"olExtTask"}) | set(event["job"]["facets"])


def test_tasks_end_as_they_should_and_nothing_is_an_error(ours):
    assert ours.failed == ["kinds.fails"]
    assert ours.states["idle.has_not_imported_sqlglot"] == "success"
    assert [message for event in ours.events for message in errors(event)] == []


@pytest.mark.server
def test_every_event_is_sent_as_often_as_without_us_child_events_too(runs):
    ours, stock = (Counter((event["job"]["name"], event["eventType"]) for event in run.events) for run in runs)
    assert ours == stock


@pytest.mark.server
def test_nothing_of_the_providers_is_lost(runs):
    ours, stock = runs
    for event in stock.events:
        found = [summary(each) for each in ours.events_of(event["job"]["name"], event["eventType"])]
        assert any(summary(event) <= each for each in found), event["job"]["name"]


@pytest.mark.server
@pytest.mark.parametrize("task", ["idle.operator", "idle.no_sql"])
@pytest.mark.parametrize("event_type", ["START", "COMPLETE"])
def test_a_task_without_sql_has_the_providers_event(runs, task, event_type):
    ours, stock = (run.event(task, event_type) for run in runs)
    assert summary(ours) == summary(stock)
    assert len(ours["outputs"]) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_python_task_has_its_own_edges(ours, kind):
    assert direct_edges(ours.event(f"kinds.{kind}")) == {f"by_{kind}.name <- customer.name"}


def test_each_mapped_instance_has_its_own_table(ours):
    outputs = [names(event["outputs"]) for event in ours.events_of("kinds.mapped", "COMPLETE")]
    assert sorted(outputs) == [["main.mapped_0"], ["main.mapped_1"]]


def test_a_failed_task_reports_what_it_had_run(ours):
    assert direct_edges(ours.event("kinds.fails", "FAIL")) == {"halfway.name <- customer.name"}


def test_files_inlets_outlets_and_source_code_stay_beside_the_sql(ours):
    event = ours.event("kinds.with_file")
    assert [Path(name).name for name in names(event["inputs"])] == ["in.csv", "main.customer"]
    assert {Path(name).name for name in names(event["outputs"])} == {"out.csv", "written.txt", "main.with_file"}
    assert "def sql_and_a_file" in event["job"]["facets"]["sourceCode"]["sourceCode"]


def test_the_example_does_what_it_says(ours):
    event = ours.event("python_task.summarize")
    assert names(event["outputs"]) == ["main.page_alerts", "main.visits_by_page"]
    assert direct_edges(event) == {
        "visits_by_page.page <- page_views.page",
        "visits_by_page.stay <- page_views.seconds",
    }
