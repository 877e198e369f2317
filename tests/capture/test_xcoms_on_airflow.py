"""Values that go by XCom, on real Airflow. The database says where they arrived."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from airflow_ol_ext.graph import LineageGraph
from tests.support.dags import run_dags
from tests.support.events import task_facet

TARGETS = ("passed", "mapped", "pulled", "rendered", "alone")


@pytest.mark.server
def test_audit_follows_a_value_between_tasks_that_each_fetch_and_write(tmp_path):
    with closing(sqlite3.connect(tmp_path / "own.db")) as connection:
        tables = "".join(f"CREATE TABLE {name} (v);" for name in (*TARGETS, "log"))
        connection.executescript(f"{tables} CREATE TABLE a AS SELECT 'mark' x; CREATE TABLE b AS SELECT 'other' x")
        result = run_dags(Path(__file__).parent / "dags" / "relays.py", env={"DATABASE": str(tmp_path / "own.db")})
        assert result.failed == [], result.log[-5000:]
        marked = {
            name for name in TARGETS if connection.execute(f"SELECT 1 FROM {name} WHERE v LIKE 'mark'").fetchall()
        }
    audit = LineageGraph.from_events(result.events).audit("a.x")
    assert marked == set(TARGETS) - {"alone"}
    assert {each.column.table.name.rpartition(".")[2] for each in audit.arrivals if each.column} == marked | {"log"}
    assert audit.blind_spots == []

    assert task_facet(result.event("first", "START"))["provisional"]
    killed = [each for each in result.events if each["eventType"] == "START" or each["job"]["name"] != "relays.pull"]
    assert [(spot.reason, spot.job) for spot in LineageGraph.from_events(killed).impact("a.x").blind_spots] == [
        ("killed", "relays.pull")
    ]
