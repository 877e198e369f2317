"""A recording reports the same after a deferral as without one. The stack's tests make the real journey."""

import json
from operator import methodcaller as call

import pytest
from airflow.hooks.base import BaseHook
from airflow.providers.postgres.hooks.postgres import PostgresHook
from openlineage.client.facet_v2 import output_statistics_output_dataset

from airflow_ol_ext.events import custom_facet
from airflow_ol_ext.mixins import File, Query, Table
from airflow_ol_ext.mixins._saving import as_text, from_text, loss_as_text
from airflow_ol_ext.operators.description import Recording, add_steps, steps_of
from tests.mixins.shop import ORDERS, TOTALS, only_error, recorded
from tests.mixins.test_facets import PartitionsFacet

SQL = "INSERT INTO totals (id) SELECT id FROM orders"


def saved(record):
    lineage = Recording(None, [])
    record(lineage)
    return as_text(steps_of(lineage), try_number=1)


def after_two_deferrals(record):
    return lambda lineage: add_steps(lineage, from_text(as_text(from_text(saved(record), 1), 1), 1))


def with_an_edge(lineage):
    lineage.reads(ORDERS, rows=2)
    lineage.writes(File("out.csv", columns=["key"]), size=9, lifecycle="CREATE")
    lineage.edge((ORDERS, "id"), (File("out.csv"), "key"), "TRANSFORMATION", masking=True)


@pytest.mark.parametrize(
    "record",
    [
        with_an_edge,
        call("runs_sql", "shop", [SQL, "DELETE FROM orders"]),
        call("copies", Query("shop", "SELECT id, price FROM orders"), TOTALS, columns="position"),
        call("copies", "s3://lake/in.csv", TOTALS, columns={"id": "clé"}),
        call("run_facet", "batch", custom_facet("https://example.com/b.json", nested={"__classname__": "a"})),
        call(
            "writes",
            TOTALS,
            facets={"outputStatistics": output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(3)},
        ),
        call("writes", TOTALS, facets={"partitions": PartitionsFacet(2)}),
        lambda lineage: lineage.runs_sql(BaseHook.get_hook("shop"), SQL),
        lambda lineage: lineage.runs_sql(PostgresHook("shop", database="archive"), SQL),
        call("is_incomplete", "one file was skipped"),
        call("writes", TOTALS, rows="many"),
        call("writes", Table("shop", None)),
        call("writes", File(None)),
        call("writes", File(7)),
        call("writes", "s3://lake/{{ ds }}"),
        call("runs_sql", None, SQL),
    ],
)
def test_the_event_is_the_same(record):
    direct, deferred = recorded(record, allow_errors=True), recorded(after_two_deferrals(record), allow_errors=True)
    for lineage in (direct, deferred):  # A fault that was saved is taken to hide anything.
        lineage.event["run"]["facets"]["olExtTask"].pop("unseen", None)
    assert deferred.event == direct.event


def test_the_saved_text_holds_no_secret():
    def record(lineage):
        lineage.runs_sql("shop", "CREATE USER bob PASSWORD 'first-secret'")
        lineage.reads("sftp://bob:second-secret@files/in.csv")
        lineage.reads("https://files/in.csv?X-Amz-Signature=third-secret")
        lineage.is_incomplete("postgres://bob:fourth-secret@db is down")

    assert "-secret" not in saved(record)


def test_many_batches_are_saved_as_one():
    assert len(saved(lambda lineage: [lineage.writes(TOTALS, rows=1) for _ in range(1000)])) < 400


def test_what_an_earlier_try_left_is_not_used():
    assert from_text(saved(call("reads", ORDERS)), try_number=2) == []


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="format 2"):
        from_text(json.dumps({"version": 2}), 1)


def test_a_recording_that_could_not_be_saved_is_reported():
    steps = from_text(loss_as_text(OSError("too large"), 1), 1)
    lineage = recorded(lambda lineage: add_steps(lineage, steps), allow_errors=True)
    assert only_error(lineage).endswith("could not be saved: OSError: too large")
