"""What our own facets say of each step of a task."""

import sqlite3
from contextlib import closing, suppress

import pytest
from airflow.models import BaseOperator

from airflow_ol_ext import capture
from airflow_ol_ext.extractors import AutoExtractor
from airflow_ol_ext.extractors._routing import watch
from airflow_ol_ext.mixins import File, LineageMixin, Query, Table
from airflow_ol_ext.testing import lineage_of
from tests.support.events import dataset, event_at, names, reads, task_facet, unseen, writes
from tests.support.shop import sql_task
from tests.support.transfers import operator_class, transfer

pytestmark = pytest.mark.usefixtures("shop")

LOAD = "INSERT INTO totals (custkey) SELECT custkey FROM orders"
TOTALS, ORDERS = Table("shop", "totals"), Table("shop", "orders")


def event_of(sql, moment="start"):
    return event_at(moment, sql_task(sql))


def described(describe):
    class Mine(LineageMixin, BaseOperator):
        def describe_lineage(self, lineage):
            describe(lineage)

    return lineage_of(Mine(task_id="t"), schemas="live", allow_errors=True).event


def effects(event, name):
    return [(step["does"], step.get("clears")) for step in writes(event, name)]


@pytest.mark.parametrize("moment", ["start", "complete", "fail"])
def test_every_event_has_the_steps(moment):
    insert = "INSERT INTO totals (custkey, note) SELECT custkey, 'x' FROM orders WHERE totalprice > 0"
    event = event_of(["DELETE FROM totals", insert], moment)
    assert reads(event, "orders") == [{"step": 1, "named": ["custkey", "totalprice"]}]
    assert writes(event, "totals") == [
        {"step": 0, "does": "delete", "clears": "rows"},
        {"step": 1, "does": "insert", "columns": ["custkey", "note"]},
    ]
    assert {key: value for key, value in task_facet(event).items() if key[0] != "_"} == {"steps": 2}
    assert event["inputs"][0]["inputFacets"]["olExtReads"]["allColumns"]


@pytest.mark.parametrize(
    ("sql", "read"),
    [
        ("SELECT count(*) FROM customer", {}),
        (
            "SELECT * FROM customer WHERE name > ''",
            {"named": ["name"], "unnamed": ["custkey", "email"], "returned": ["custkey", "email", "name"]},
        ),
        ("SELECT max(email), sum(custkey) FROM customer", {"named": ["custkey", "email"], "returned": ["email"]}),
        ("WITH unused AS (SELECT email FROM customer) SELECT 1", {"named": ["email"], "idle": True}),
    ],
)
def test_a_query_says_which_columns_it_uses(sql, read):
    assert reads(event_of(sql), "customer") == [{"step": 0, **read}]


@pytest.mark.parametrize(
    ("sql", "write"),
    [
        ("UPDATE totals SET note = ''", {"does": "update", "columns": ["note"], "clears": "columns"}),
        ("UPDATE totals SET note = '' WHERE total > 0", {"does": "update", "columns": ["note"]}),
        ("DROP TABLE totals", {"does": "drop", "clears": "rows"}),
        ("CREATE TABLE IF NOT EXISTS totals (custkey INT)", {"does": "define"}),
        ("ALTER TABLE totals DROP COLUMN note", {"does": "alter", "dropped": ["note"]}),
        ("ALTER TABLE totals RENAME note TO n", {"does": "alter", "renamed": [{"from": "note", "to": "n"}]}),
    ],
)
def test_a_change_says_what_it_does(sql, write):
    [found] = writes(event_of(sql), "totals")
    assert {key: found[key] for key in found.keys() - {"step", "named"}} == write


def test_a_conflict_key_is_named():
    event = event_of("INSERT INTO totals (note) VALUES ('') ON CONFLICT (custkey) DO NOTHING")
    assert writes(event, "totals") == [{"step": 0, "does": "insert", "columns": ["note"], "named": ["custkey"]}]


def test_rows_that_were_set_aside():
    script = "CREATE TEMP TABLE x AS SELECT * FROM totals; DELETE FROM totals; INSERT INTO totals SELECT * FROM x"
    assert [(read["step"], read.get("since")) for read in reads(event_of(script), "totals")] == [(0, None), (2, 0)]


def test_a_renamed_table_is_gone():
    rename = "ALTER TABLE totals RENAME TO old"
    assert reads(event_of(rename), "totals")[0]["gone"]
    event = event_of([rename, "CREATE TABLE totals (a INT)"])
    assert (effects(event, "old"), "gone" in reads(event, "totals")[0]) == ([("create", "rows")], False)
    assert effects(event, "totals") == [("drop", "rows"), ("define", "rows")]


def test_aggregates_that_keep_values():
    event = event_of("CREATE TABLE t AS SELECT max(email) AS top, sum(custkey) AS n FROM customer")
    assert event["outputs"][0]["outputFacets"]["olExtWrites"]["kept"] == ["top"]


def test_the_scope_of_what_is_not_followed(shop):
    event = event_of([LOAD, "INSERT INTO totals SELEC FROM (", "CREATE TABLE t AS SELECT * FROM nowhere"])
    namespace = event["inputs"][0]["namespace"]
    assert unseen(event) == [
        {"scope": "statement", "namespace": namespace, "sql": "INSERT INTO totals SELEC FROM ("},
        {"scope": "step", "step": 2},
    ]
    assert reads(event, "nowhere") == [{"step": 2, "unknown": True}]
    assert unseen(event_at("start", sql_task(LOAD, conn_id="missing"))) == [{"scope": "anywhere"}]


def test_on_postgresql_dynamic_sql_stays_in_its_database():
    task = sql_task("CALL refresh()", conn_id="pg")
    event = lineage_of(task, connections={"pg": "postgres://db:5432/shop"}, allow_errors=True).event
    assert unseen(event) == [{"scope": "database", "namespace": "postgres://db:5432", "database": "shop"}]


def test_many_scopes_become_a_wider_one():
    event = event_of([f"CREATE TABLE t{number} AS SELECT * FROM s{number}" for number in range(60)])
    assert unseen(event) == [{"scope": "datasets"}]


def test_like_statements_are_one_step():
    event = event_of(["DELETE FROM totals", *(f"{LOAD} WHERE custkey = {key}" for key in range(200))])
    assert (effects(event, "totals"), "unordered" in task_facet(event)) == (
        [("delete", "rows"), ("insert", None)],
        False,
    )


def test_a_repeat_that_matters_stays_until_there_are_too_many():
    one_round = ["DELETE FROM totals", LOAD]
    assert [step["step"] for step in writes(event_of(one_round * 2), "totals")] == [0, 1, 2, 3]
    facet = task_facet(event_of(one_round * 100))
    assert (facet["steps"], facet["unordered"]) == (2, True)


def test_a_check_names_its_columns():
    checks = {"name": {"null_check": {"equal_to": 0}}, "email": {"unique_check": {"equal_to": 0}}}
    task = operator_class("SQLColumnCheckOperator")(
        task_id="c", conn_id="shop", table="customer", column_mapping=checks
    )
    assert reads(event_at("start", task), "customer") == [{"step": 0, "named": ["email", "name"]}]


def test_a_transfers_preoperator_comes_before_its_copy():
    ends = {"source_conn_id": "shop", "destination_conn_id": "shop", "destination_table": "totals"}
    task = transfer("GenericTransfer", sql="SELECT * FROM customer", preoperator="DELETE FROM totals", **ends)
    event = event_at("start", task)
    assert effects(event, "totals") == [("delete", "rows"), ("insert", None)]
    assert reads(event, "customer") == [{"step": 1, "unnamed": ["custkey", "email", "name"]}]
    assert task_facet(event).keys().isdisjoint({"unordered", "unseen"})


@pytest.mark.parametrize(
    ("sql", "is_written"),
    [
        ("SELECT custkey AS id FROM customer", True),
        ("SELECT custkey * 0 AS id FROM customer", False),
        ("SELECT abs(custkey, 1) AS id FROM customer", False),
    ],
    ids=["committed", "rolled back", "its query is refused"],
)
def test_a_transfer_whose_rows_never_stayed_is_no_write(shop, sql, is_written):
    with closing(sqlite3.connect(shop)) as connection:
        connection.executescript("CREATE TABLE ids (id int UNIQUE); INSERT INTO customer (custkey) VALUES (8), (9)")
    ends = {"source_conn_id": "shop", "destination_conn_id": "shop", "destination_table": "ids"}
    task = transfer("GenericTransfer", sql=sql, **ends)
    watch(task, AutoExtractor, [AutoExtractor])
    with suppress(sqlite3.Error):
        task.execute({})
    capture.stop()
    event = event_at("complete" if is_written else "fail", task)
    assert (bool(event["outputs"]), bool(task_facet(event).get("undone"))) == (is_written, not is_written)


@pytest.mark.server
def test_a_postoperator_comes_after_the_rows():
    around = {"preoperator": "DELETE FROM totals", "postoperator": "UPDATE totals SET note = ''"}
    event = event_at("start", transfer("SQLInsertRowsOperator", conn_id="shop", table_name="totals", rows=[], **around))
    assert effects(event, "totals") == [("delete", "rows"), ("insert", None), ("update", "columns")]
    assert "unordered" not in task_facet(event)


@pytest.mark.parametrize(("more", "clears"), [({}, "rows"), ({"max_rows_per_file": 10}, None)])
@pytest.mark.server
def test_an_export_replaces_a_file_but_not_a_prefix(more, clears):
    ends = {"sql_conn_id": "shop", "s3_bucket": "lake", "s3_key": "out/names.csv"}
    event = event_at("start", transfer("SqlToS3Operator", query="SELECT name FROM customer", **ends, **more))
    assert effects(event, names(event["outputs"])[0]) == [("insert", clears)]


def test_a_copy_names_what_it_lists():
    listed = described(lambda it: it.copies(Table("shop", "orders", columns=["CUSTKEY"]), TOTALS, columns="name"))
    assert reads(listed, "orders") == [{"step": 0, "named": ["custkey"]}]
    whole = described(lambda it: it.copies(Table("shop", "customer"), TOTALS, columns="position"))
    assert reads(whole, "customer") == [{"step": 0, "unnamed": ["custkey", "name", "email"]}]


def test_a_copy_with_no_edges_is_unseen_but_no_fault():
    event = described(lambda it: it.copies(ORDERS, File("s3://lake/a.csv")))
    assert writes(event, "a.csv") == [{"step": 0, "does": "insert", "unknown": True}]
    assert (unseen(event), "extractionError" in event["run"]["facets"]) == ([{"scope": "step", "step": 0}], False)


def test_a_recorded_lifecycle_has_its_own_place():
    def describe(lineage):
        lineage.writes(ORDERS, lifecycle="DROP")
        lineage.copies(Query("shop", "SELECT * FROM totals"), TOTALS, columns="name")
        lineage.copies(ORDERS, File("s3://lake/a.csv"), columns="name")
        lineage.writes(TOTALS, lifecycle="OVERWRITE")

    event = described(describe)
    assert (effects(event, "totals"), reads(event, "totals")[0]["step"]) == ([("insert", "rows")], 0)
    assert writes(event, "orders") == [{"step": 2, "does": "drop", "clears": "rows"}]
    assert "unordered" not in task_facet(event)


@pytest.mark.parametrize(("sql", "is_unordered"), [("DELETE FROM totals", True), ("DELETE FROM customer", False)])
def test_a_persons_sql_may_be_on_either_side_of_a_copy(sql, is_unordered):
    def describe(lineage):
        lineage.copies(ORDERS, TOTALS, columns="name")
        lineage.runs_sql("shop", sql)

    assert task_facet(described(describe)).get("unordered", False) is is_unordered


@pytest.mark.parametrize(
    ("place", "said", "effect"),
    [
        ("s3://lake/in/", {"lifecycle": "TRUNCATE"}, ("truncate", "rows")),
        ("s3://lake/in/", {"lifecycle": "TRUNCATE", "rows": 3}, ("insert", "rows")),
        ("s3://lake/in/*.csv", {"lifecycle": "OVERWRITE"}, ("insert", None)),
    ],
)
def test_a_lifecycle_alone(place, said, effect):
    assert effects(described(lambda it: it.writes(place, **said)), "in") == [effect]


def test_a_persons_edge_is_in_a_step():
    def describe(lineage):
        lineage.reads(ORDERS)
        lineage.writes(TOTALS)
        lineage.edge((ORDERS, "totalprice"), (TOTALS, "total"), "IDENTITY")

    event = described(describe)
    assert reads(event, "orders") == [{"step": 0, "named": ["totalprice"], "unknown": True}]
    assert writes(event, "totals") == [{"step": 0, "does": "insert", "columns": ["total"], "unknown": True}]


def test_an_inlet_has_no_steps():
    from openlineage.client.event_v2 import Dataset

    event = event_at("start", sql_task(LOAD, inlets=[Dataset("s3://lake", "in.csv")]))
    assert "olExtReads" not in dataset(event["inputs"], "in.csv")["inputFacets"]
