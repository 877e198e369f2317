"""What ``self.lineage`` and ``current_lineage()`` accept, and what they make of wrong values."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller as call
from types import SimpleNamespace

import pytest
from airflow.decorators import task
from airflow.providers.openlineage.extractors import BaseExtractor

from airflow_ol_ext.compat import provider
from airflow_ol_ext.mixins import File, Query, Table, current_lineage
from airflow_ol_ext.operators import description
from airflow_ol_ext.operators.checks import MOST_STEPS
from tests.mixins.shop import ORDERS, TOTALS, Recorder, in_shop, only_error, recorded
from tests.support.forks import in_fork

BOTH = (call("reads", ORDERS), call("writes", TOTALS))


def test_typed_edges_in_any_order():
    lineage = recorded(
        call("edge", (ORDERS, "PRICE"), (TOTALS, "total"), "AGGREGATION"),
        call("edge", (ORDERS, "id"), (Table("shop", "public.totals"), "id"), "TRANSFORMATION", masking=True),
        call("edge", (ORDERS, "id"), (TOTALS, "total"), "CONDITIONAL"),
        call("edge", (ORDERS, "status"), TOTALS, "FILTER"),
        *BOTH,
    )
    lineage.assert_edges("""
        orders.price -> totals.total AGGREGATION
        orders.id -> totals.id TRANSFORMATION masked
        orders.id -> totals.total CONDITIONAL
        orders.status -> totals.* FILTER
    """)
    fields = lineage.output_facets("totals")["columnLineage"]["fields"]["total"]["inputFields"]
    types = {field["field"]: field["transformations"][0]["type"] for field in fields}
    assert types == {"price": "DIRECT", "id": "INDIRECT", "status": "INDIRECT"}


def test_an_edge_may_name_a_table_that_only_the_sql_declares():
    sql = call("runs_sql", "shop", "INSERT INTO totals (id) VALUES (1)")
    edge = call("edge", ("s3://lake/in.csv", "key"), (TOTALS, "id"), "IDENTITY")
    recorded(edge, sql, call("reads", "s3://lake/in.csv")).assert_edges("in.csv.key -> totals.id IDENTITY")


def test_an_edge_may_name_a_new_column_of_a_table_that_is_replaced():
    edge = call("edge", (ORDERS, "id"), (TOTALS, "newer"), "IDENTITY")
    lineage = recorded(edge, call("reads", ORDERS), call("writes", TOTALS, lifecycle="OVERWRITE"))
    lineage.assert_edges("orders.id -> totals.newer IDENTITY")


@pytest.mark.parametrize(
    ("edge", "cause"),
    [
        (call("edge", (Table("shop", "other"), "id"), (TOTALS, "id"), "IDENTITY"), "that the task reads it"),
        (call("edge", (ORDERS, "id"), ("s3://lake/x", "id"), "IDENTITY"), "that the task writes it"),
        (call("edge", (TOTALS, "id"), (ORDERS, "id"), "IDENTITY"), "that the task reads it"),
        (call("edge", (ORDERS, "prize"), (TOTALS, "id"), "IDENTITY"), "prize, which shop.public.orders does not have"),
        (call("edge", (ORDERS, "id"), (TOTALS, "sum"), "IDENTITY"), "sum, which shop.public.totals does not have"),
        (call("edge", (ORDERS, "id"), (TOTALS, "id"), "DIRECT"), "subtype must be one of IDENTITY"),
        (call("edge", (ORDERS, "id"), TOTALS, "IDENTITY"), "needs a column name"),
        (call("edge", (ORDERS, "id"), (TOTALS, ""), "FILTER"), "needs a column name"),
        (call("edge", ORDERS, (TOTALS, "id"), "IDENTITY"), "source must be (dataset, column name)"),
        (call("edge", (ORDERS, "id"), TOTALS, "FILTER", masking=True), "only a DIRECT edge can mask"),
        (call("edge", (Query("shop", "SELECT 1 AS id"), "id"), (TOTALS, "id"), "IDENTITY"), "use copies"),
    ],
)
def test_a_wrong_edge_is_reported_and_adds_nothing(edge, cause):
    lineage = recorded(*BOTH, edge, allow_errors=True)
    assert cause in only_error(lineage)
    lineage.assert_datasets(inputs=["orders"], outputs=["totals"])
    lineage.assert_edges()


def test_counts_add_up_however_the_dataset_is_spelt():
    lineage = recorded(
        call("writes", TOTALS, rows=2, size=10),
        call("writes", TOTALS, rows=3, files=1),
        call("writes", Table("shop", "public.totals"), rows=0),
        call("writes", TOTALS, rows=-1),
        call("reads", TOTALS, rows=40),
    )
    written = lineage.output_facets("totals")["outputStatistics"]
    assert (written["rowCount"], written["size"], written["fileCount"]) == (5, 10, 1)
    assert lineage.input_facets("totals")["inputStatistics"]["rowCount"] == 40


def test_many_batches_from_many_threads():
    def in_batches(lineage):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: [lineage.writes(TOTALS, rows=1) for _ in range(5000)], range(4)))

    assert recorded(in_batches).output_facets("totals")["outputStatistics"]["rowCount"] == 20_000


def test_an_edge_may_be_repeated_for_each_batch():
    edges = [call("edge", (ORDERS, "id"), (TOTALS, "id"), "IDENTITY")] * (MOST_STEPS + 1)
    recorded(*edges, *BOTH).assert_edges("orders.id -> totals.id IDENTITY")


def test_an_endless_recording_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr("airflow_ol_ext.operators.checks.MOST_STEPS", 3)
    lineage = recorded(*(call("writes", f"s3://lake/{part}") for part in "abcd"), allow_errors=True)
    lineage.assert_datasets(outputs=["a", "b", "c"])
    assert "more than 3 lineage calls" in only_error(lineage)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"rows": "12"}, "rows must be a whole number"),
        ({"rows": True}, "rows must be a whole number"),
        ({"size": 1.5}, "size must be a whole number"),
        ({"size": -3}, "size cannot be negative"),
        ({"lifecycle": "REPLACE"}, "lifecycle must be one of CREATE"),
        ({"facets": ["owner"]}, "facets must be {name: facet}"),
    ],
)
def test_a_wrong_value_costs_that_value_only(wrong, cause):
    lineage = recorded(call("writes", TOTALS, files=2, **wrong), allow_errors=True)
    assert cause in only_error(lineage)
    assert lineage.output_facets("totals")["outputStatistics"]["fileCount"] == 2


def test_what_was_recorded_does_not_change_with_the_callers_list():
    def reuse(lineage):
        columns, mapping = ["a"], {"id": "a"}
        lineage.copies(File("s3://lake/in.csv", columns=columns), TOTALS, columns=mapping)
        columns.append("b")
        mapping["total"] = "b"

    recorded(reuse).assert_edges("in.csv.a -> totals.id IDENTITY")


def test_failure_reports_how_far_the_task_came_and_no_lifecycle_change():
    writes = call("writes", TOTALS, rows=7, lifecycle="OVERWRITE")
    lineage = recorded(writes, lambda _: 1 / 0, call("reads", ORDERS), at="failure")
    lineage.assert_datasets(outputs=["totals"])
    assert lineage.output_facets("totals")["outputStatistics"]["rowCount"] == 7
    assert "lifecycleStateChange" not in lineage.output_facets("totals")


@pytest.mark.parametrize(("fault", "cause"), [(lambda: {}["key"], "KeyError: 'key'"), (sys.exit, "SystemExit")])
def test_a_description_that_raises_keeps_what_it_said_and_what_was_recorded(fault, cause):
    class Broken(Recorder):
        def describe_lineage(self, lineage):
            lineage.reads(ORDERS)
            fault()

    lineage = in_shop(Broken(record=call("writes", TOTALS)), execute=True, allow_errors=True)
    assert cause in only_error(lineage)
    lineage.assert_datasets(inputs=["orders"], outputs=["totals"])


def test_a_description_that_returns_its_datasets_is_told_so():
    class Returns(Recorder):
        def describe_lineage(self, lineage):
            return [ORDERS]

    assert "which is ignored" in only_error(in_shop(Returns(record=None), allow_errors=True))


def test_a_description_that_writes_to_self_lineage_by_mistake_is_reported_all_the_same():
    class Confused(Recorder):
        def describe_lineage(self, lineage):
            self.lineage.reads(ORDERS)

    in_shop(Confused(record=None), "start").assert_datasets(inputs=["orders"])


def test_what_the_constructor_records_reaches_every_try_and_the_rest_only_its_own():
    operator = Recorder(record=call("writes", TOTALS, rows=1))
    operator.lineage.reads(ORDERS)
    for _ in range(2):
        lineage = in_shop(operator, execute=True)
        lineage.assert_datasets(inputs=["orders"], outputs=["totals"])
        assert lineage.output_facets("totals")["outputStatistics"]["rowCount"] == 1
    in_shop(operator, "start").assert_datasets(inputs=["orders"])


def test_recording_in_a_task_function():
    @task
    def export(name):
        current_lineage().copies(ORDERS, f"s3://lake/{name}", columns={"key": "id"})

    in_shop(export("out.csv"), execute=True).assert_edges("orders.id -> out.csv.key IDENTITY")


def test_a_recording_that_a_plain_extractor_would_hide_is_warned_of(monkeypatch, caplog):
    class Plain(BaseExtractor):
        pass

    monkeypatch.setattr(provider, "is_enabled", lambda: True)
    monkeypatch.setitem(provider.extractor_manager().extractors, "Recorder", Plain)
    in_shop(Recorder(task_id="hidden", record=lambda _: current_lineage().reads(ORDERS)), execute=True)
    assert "What task hidden records is not reported, because its extractor Plain" in caplog.text


def test_recording_outside_a_task_is_harmless_and_says_so(caplog):
    current_lineage().reads(ORDERS)
    assert "no task is running" in caplog.text


def test_a_child_process_is_warned_that_its_recording_goes_nowhere(monkeypatch, tmp_path):
    log = tmp_path / "log"
    monkeypatch.setattr(description, "_task_process", None)
    monkeypatch.setattr(description.log, "warning", log.write_text)
    description.note_task_process()
    lineage = description.recording_of(SimpleNamespace())

    lineage.reads(ORDERS)
    in_fork(lambda: lineage.reads(ORDERS))
    assert not log.exists()

    child = multiprocessing.get_context("fork").Process(target=lineage.reads, args=[ORDERS])
    child.start()
    child.join()
    assert "child process records is not reported" in log.read_text()
