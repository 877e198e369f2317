"""Real Airflow with the one line of configuration, and the client's own file transport."""

import json
from pathlib import Path

import pytest

from airflow_ol_ext.events import validate_event
from tests.support.dags import run_dags
from tests.support.events import dangling_edges, errors, names, sources
from tests.support.needs import hooks_record_sql

DAG = Path(__file__).parent / "dags" / "leaky.py"


@pytest.fixture(scope="module", params=["thread", pytest.param("fork", marks=pytest.mark.server)])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaky")
    connections = {
        "shop": {"conn_type": "sqlite", "host": str(folder / "shop.db")},
        "crm": {"conn_type": "http", "host": "crm", "password": "hunter2 of a+connection"},
    }
    env = {
        "AIRFLOW_VAR_CRM_API_KEY": "hunter2-variable",
        "AIRFLOW__OPENLINEAGE__EXECUTE_IN_THREAD": str(request.param == "thread"),
        "AIRFLOW__OL_EXT__DUMP_FOLDER": str(folder / "dumps"),
        "AIRFLOW__OL_EXT__DROP_DATASETS": "*.scratch",
        "AIRFLOW__OL_EXT__REWRITE_NAMES": r"(.*)_\d{8} => \1; main\.(.*) => main.shop_\1",
    }
    result = run_dags(DAG, connections=connections, env=env)
    assert sorted(result.failed) == ["leaky.check", "leaky.fetches", "leaky.parameter", "leaky.unreadable"]
    return result, "".join(path.read_text() for path in (folder / "dumps").iterdir())


def test_no_event_has_a_secret(run):
    result, _ = run
    assert [event["job"]["name"] for event in result.events if "hunter2" in json.dumps(event)] == []
    assert result.event("connection")["job"]["facets"]["sql"]["query"] == "SELECT '***'"
    assert result.event("fetches", "FAIL")["run"]["facets"]["errorMessage"]["message"] == "the server did not like ***"
    assert "true '***'" in result.event("shell")["job"]["facets"]["sourceCode"]["sourceCode"]


def test_no_dump_and_no_line_of_ours_in_the_log_has_one(run):
    result, dumps = run
    ours = [line for line in result.log.splitlines() if "The lineage of task" in line]
    assert ours
    assert "SELECT '***'" in dumps
    assert "hunter2" not in dumps + "".join(ours)


def test_events_stay_valid_and_keep_their_edges(run):
    result, _ = run
    assert [fault for event in result.events for fault in validate_event(event) if fault.severity == "error"] == []
    event = result.event("variable")
    assert sources(event["outputs"][0], "name") == {"shop_people.name IDENTITY", "shop_people.name FILTER"}
    assert not dangling_edges(event)


def test_the_rules_reach_a_task_with_no_sql_and_apply_once(run):
    result, _ = run
    for event_type in ("START", "COMPLETE"):
        assert names(result.event("declares", event_type)["inputs"]) == ["day"]
        assert names(result.event("create", event_type)["outputs"]) == ["main.shop_people"]


@pytest.mark.parametrize("task", ["shell", "declares"])
@pytest.mark.parametrize("event_type", ["START", "COMPLETE"])
def test_an_outlet_with_a_template_is_reported_as_not_known(run, task, event_type):
    event = run[0].event(task, event_type)
    assert names(event["outputs"]) == ["/exports/all.csv"]
    assert errors(event) == ["file /exports/{{ ds }}.csv is left out: a part of its name is not known"]


def test_child_events_are_sent_and_scrubbed(run):
    if not hooks_record_sql():
        pytest.skip("this common.sql provider records no SQL")
    result, _ = run
    queries = [event for event in result.events if event["job"]["name"].startswith("leaky.logs_in.")]
    assert queries
    assert all("password = '***'" in event["job"]["facets"]["sql"]["query"] for event in queries)
