"""The mixins on real Airflow, with nothing of ours in ``[openlineage] extractors``."""

import json
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest

from airflow_ol_ext.compat.provider import can_encode_full_task_info
from airflow_ol_ext.events import validate_event
from airflow_ol_ext.testing import DagResult, LineageError, assert_snapshot
from tests.support.dags import run_dags

DAG_FILE = Path(__file__).parent / "dags" / "recording.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recording")


@pytest.fixture(scope="module")
def run(folder):
    shop = {"conn_type": "sqlite", "host": str(folder / "shop.db")}
    env = {"AIRFLOW__OPENLINEAGE__INCLUDE_FULL_TASK_INFO": str(can_encode_full_task_info())}
    run = run_dags(DAG_FILE, connections={"shop": shop}, env=env, stock=True)
    return DagResult(run.events, run.states, run.log)


def test_every_task_succeeds_with_its_own_result_and_valid_events(run):
    assert set(run.states.values()) == {"success"}
    assert [fault for event in run.events for fault in validate_event(event) if fault.severity == "error"] == []


def test_a_providers_operator_has_its_typed_lineage_and_the_recording(run):
    lineage = run.lineage("audited")
    lineage.assert_datasets(inputs=["orders"], outputs=["totals", "s3://lake/audit"])
    lineage.assert_edges("orders.id -> totals.id IDENTITY")


@pytest.mark.skipif(not find_spec("airflow.providers.common.sql.hooks.lineage"), reason="hooks count no rows")
def test_a_drivers_count_is_reported_only_where_it_is_the_total(run):
    assert run.lineage("counted").output_facets("orders")["outputStatistics"]["rowCount"] == 2
    assert "outputStatistics" not in run.lineage("counted_in_part").output_facets("orders")


def test_a_task_function_needs_no_extractor_and_keeps_the_providers_facets(run):
    lineage = run.lineage("records")
    lineage.assert_edges("orders.id -> orders.csv.key IDENTITY")
    assert "unknownSourceAttribute" in lineage.run_facets
    run.lineage("check_results").assert_datasets()


def test_the_raw_recording_is_not_among_the_operators_attributes_in_an_event(run):
    assert "hunter2-secret" not in json.dumps(run.events)


def test_map_indexes_and_tries_are_kept_apart(run):
    assert [run.lineage("mapped", map_index=index).outputs for index in (0, 1)] == [["a-1"], ["b-1"]]
    run.lineage("retried", "failure").assert_datasets(inputs=["orders"], outputs=["again-1"])
    run.lineage("retried").assert_datasets(inputs=["orders"], outputs=["again-2"])


def test_a_deferral_inside_one_process_counts_once(run):
    assert run.lineage("deferred").output_facets("later-1")["outputStatistics"]["rowCount"] == 1


def test_a_fault_is_logged_and_raised_by_the_helper(run):
    assert "The lineage of task misdescribed is incomplete: RunSql.conn_id is None" in run.log
    with pytest.raises(LineageError, match=r"RunSql\.conn_id is None"):
        run.lineage("misdescribed")


def test_a_snapshot_of_real_events_holds_nothing_of_this_run(run, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("OL_EXT_UPDATE_SNAPSHOTS", "1")
    assert_snapshot(run, tmp_path / "run.json", replace={str(folder): "<tmp>"})
    snapshot = (tmp_path / "run.json").read_text()
    event = run.event("audited")
    varying = [event["run"]["runId"], event["eventTime"][:10], version("apache-airflow"), version("openlineage-python")]
    assert "main.totals" in snapshot
    assert [text for text in [*varying, tempfile.gettempdir()] if text in snapshot] == []
