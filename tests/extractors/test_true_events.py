"""No write that did not happen, no name that is not one, and nothing that a backend mishandles."""

import json

import pytest
from airflow.providers.openlineage.extractors.base import OperatorLineage
from airflow.providers.standard.operators.empty import EmptyOperator
from openlineage.client.event_v2 import InputDataset, OutputDataset
from openlineage.client.facet_v2 import schema_dataset, sql_job
from rfc3986_validator import validate_rfc3986

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Database
from airflow_ol_ext.events import new_event_time, new_run_id
from airflow_ol_ext.extractors import AutoExtractor, LineageExtractor
from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.lineage.facets import output_dataset
from airflow_ol_ext.lineage.graph import Node
from airflow_ol_ext.runtime.exit import repair_facets
from airflow_ol_ext.sql import analyze
from airflow_ol_ext.testing import assert_snapshot, lineage_of
from tests.runtime.conftest import send  # noqa: F401
from tests.support.events import errors, event_at, names, sources
from tests.support.shop import sql_task

pytestmark = pytest.mark.usefixtures("shop")

CHECKS = [
    ("snowflake", "COPY INTO t FROM @stage VALIDATION_MODE = 'RETURN_ERRORS'"),
    ("snowflake", "copy into @stage from (select a from t) validation_mode=return_rows;"),
    ("databricks", "COPY INTO t FROM (SELECT a FROM 's3://b/k') FILEFORMAT = CSV VALIDATE 5 ROWS"),
]
IF_MISSING = "CREATE TABLE IF NOT EXISTS totals AS SELECT {} FROM customer"


@pytest.mark.parametrize(("dialect", "sql"), CHECKS)
def test_a_copy_that_only_validates_writes_nothing(dialect, sql, send):  # noqa: F811
    found = analyze(sql, dialect=dialect)
    assert (found.outputs, found.errors) == ((), ())
    child = OperatorLineage(outputs=[OutputDataset("db", "t")], job_facets={"sql": sql_job.SQLJobFacet(sql)})
    assert send(child, "QUERY")["outputs"] == []


def test_a_table_may_be_called_validate():
    assert analyze("COPY INTO validate FROM 's3://b/k' FILEFORMAT = CSV", dialect="databricks").outputs


@pytest.mark.parametrize(
    ("moment", "sql", "has_edges"),
    [
        ("start", IF_MISSING.format("custkey"), False),
        ("complete", IF_MISSING.format("custkey, email"), False),
        ("complete", IF_MISSING.format("custkey"), True),
        ("start", "DROP TABLE totals;" + IF_MISSING.format("custkey"), True),
        ("start", IF_MISSING.format("custkey").replace("totals", "fresh"), True),
    ],
)
def test_if_not_exists_fills_no_table_that_is_known_to_have_been_there(moment, sql, has_edges):
    [table] = event_at(moment, sql_task(sql))["outputs"]
    assert ("columnLineage" in table["facets"]) is has_edges
    assert ("if it ran" in json.dumps(table)) is has_edges
    assert "email" not in json.dumps(table)


def test_an_edge_from_a_branch_says_that_it_may_not_have_run():
    sql = "INSERT t (a) SELECT a FROM s;\nIF @n > 0 INSERT t (b) SELECT b FROM s"
    assert [each.conditional for each in analyze(sql, dialect="tsql").statements if each.edges] == [False, True]
    block = "DO $$ BEGIN IF random() > 0.5 THEN INSERT INTO t (b) SELECT b FROM s; END IF; END $$"
    assert "if it ran" in json.dumps(lineage_of(sql_task(block), connections={"shop": "postgres://db/shop"}).event)


def test_a_template_in_an_outlet_costs_only_that_outlet():
    outlets = [OutputDataset("file", "/exports/{{ ds }}.csv")]
    event = event_at("complete", sql_task("INSERT INTO totals (note) SELECT name FROM customer", outlets=outlets))
    assert sources(*event["outputs"], "note") == {"customer.name IDENTITY"}
    assert errors(event) == ["file /exports/{{ ds }}.csv is left out: a part of its name is not known"]


def test_a_name_with_none_is_left_out_unless_a_rule_mends_it(send, configure):  # noqa: F811
    configure(rewrite_namespaces="postgres://None:5432 => postgres://db:5432", drop_datasets="hr.*")
    given = [("postgres://None:5432", "a.b.c"), ("bigquery", "p.None.t"), ("bigquery", "hr.None.t")]
    event = send(OperatorLineage([InputDataset(*name) for name in given]), "QUERY")
    assert names(event["inputs"]) == ["a.b.c"]
    assert errors(event) == ["bigquery p.None.t is left out: a part of its name is not known"]


def test_a_child_event_takes_a_missing_part_from_its_task(send):  # noqa: F811
    [table] = AutoExtractor(sql_task("INSERT INTO totals VALUES (1, 2, '')")).extract().outputs
    child = send(OperatorLineage([], [OutputDataset(table.namespace, "None.TOTALS")]), "QUERY")
    assert (names(child["outputs"]), errors(child)) == (["main.totals"], [])


def test_a_child_query_that_lost_its_output_is_no_blind_spot_if_its_task_traced_it(send):  # noqa: F811
    sql = "INSERT INTO totals (note) SELECT name FROM customer"
    task = send(AutoExtractor(sql_task(sql)).extract()) | {"eventType": "COMPLETE"}
    untyped = OperatorLineage([], [OutputDataset("db", "None.totals")], job_facets={"sql": sql_job.SQLJobFacet(sql)})
    child = send(untyped, "QUERY") | {"eventType": "COMPLETE"}
    child["job"]["name"] += ".query.1"
    child["run"]["facets"]["parent"] = {"run": task["run"], "job": task["job"]}
    assert errors(child)
    assert "left out" not in json.dumps(LineageGraph.from_events([task, child]).impact("customer").to_dict())


def test_every_field_has_a_type(send):  # noqa: F811
    field = schema_dataset.SchemaDatasetFacetFields
    schema = schema_dataset.SchemaDatasetFacet([field("a"), field("b", "struct", fields=[field("c", "")])])
    [child] = send(OperatorLineage([InputDataset("db", "t", facets={"schema": schema})]), "QUERY")["inputs"]
    [ours] = event_at("start", sql_task("SELECT x FROM missing"))["inputs"]
    a, b = child["facets"]["schema"]["fields"]
    types = [each["type"] for each in (a, b, *b["fields"], *ours["facets"]["schema"]["fields"])]
    assert types == ["unknown", "struct", "unknown", "unknown"]


@pytest.mark.parametrize(
    ("given", "uri"),
    [
        ("postgres://db:5432/shop", "postgres://db:5432/shop"),
        ("postgres://[::1]:5432/my shöp", "postgres://[::1]:5432/my%20sh%C3%B6p"),
        ("sqlite:///a b/100%.db", "sqlite:///a%20b/100%25.db"),
        ("mssql://host\\sales:1433/shop", "mssql://host%5Csales:1433/shop"),
        ("bigquery://example.com:shop", "bigquery://example.com%3Ashop"),
        ("bigquery", "bigquery://"),
        ("spark://local[*]", "spark://local%5B%2A%5D"),
        ("my_type://host", "my-type://host"),
    ],
)
def test_a_data_sources_uri_is_valid(given, uri):
    facets = {"dataSource": {"_producer": PRODUCER, "uri": given}}
    for _ in ("answer", "event"):
        repair_facets(facets)
        assert facets["dataSource"]["uri"] == uri
    assert validate_rfc3986(uri)


def snowflake_table(name):
    node = Node(DatasetName("snowflake://acme-dw", name))
    node.database = Database(node.name.namespace)
    return output_dataset(node, with_copies=False)


def reading(namespace, name, into):
    source = {"namespace": namespace, "name": name}
    lineage = {"columnLineage": {"fields": {"a": {"inputFields": [source | {"field": "a"}]}}}}
    return {"inputs": [source], "outputs": [{"namespace": "other", "name": into, "facets": lineage}]}


def affected(events, table):
    stamp = {"eventType": "COMPLETE", "eventTime": new_event_time()}
    runs = [
        event | stamp | {"run": {"runId": new_run_id()}, "job": {"namespace": "n", "name": f"job{number}"}}
        for number, event in enumerate(events)
    ]
    answer = json.dumps(LineageGraph.from_events(runs).impact(table).to_dict())
    return [name for name in ("by_dbt", "by_mixed", "by_spark", "elsewhere") if name in answer]


def test_symlinks_join_a_table_to_dbts_and_to_no_other(send):  # noqa: F811
    events = [
        send(OperatorLineage(outputs=[snowflake_table("SHOP.RAW.ORDERS"), snowflake_table("SHOP.OLD.ORDERS")])),
        reading("snowflake://acme-dw", "shop.raw.orders", "by_dbt"),
        reading("snowflake://acme-dw", "SHOP.RAW.orders", "by_mixed"),
        reading("snowflake://acme-dw", "shop.old.orders", "elsewhere"),
        reading("snowflake://acme-test", "shop.raw.orders", "elsewhere"),
    ]
    assert affected(events, "SHOP.RAW.ORDERS") == ["by_dbt", "by_mixed"]


def test_symlinks_join_an_azure_blob_to_the_same_file_in_the_data_lake():
    class Writes(LineageExtractor):
        def describe(self, lineage):
            lineage.writes("azure://acme.blob.core.windows.net/lake/orders")

    events = [
        event_at("complete", EmptyOperator(task_id="own"), Writes),
        reading("abfss://lake@acme.dfs.core.windows.net", "orders", "by_spark"),
    ]
    assert affected(events, "wasbs://lake@acme/orders") == ["by_spark"]


@pytest.mark.parametrize(
    ("rule", "has_links"),
    [
        ({"rewrite_names": r"SHOP\.(.*) => PROD.\1"}, False),
        ({"rewrite_names": r"shop\.(.*) => prod.\1"}, False),
        ({"rewrite_namespaces": "snowflake://acme-dw => warehouse"}, False),
        ({"rewrite_names": "OTHER => ANOTHER", "drop_datasets": "hr.*"}, True),
    ],
)
def test_our_symlinks_go_if_a_rule_touches_any_of_the_names(send, configure, rule, has_links):  # noqa: F811
    configure(**rule)
    [table] = send(OperatorLineage(outputs=[snowflake_table("SHOP.RAW.ORDERS")]))["outputs"]
    assert ("symlinks" in table["facets"]) is has_links


def test_a_snapshot_from_before_types_symlinks_and_escapes_still_passes(tmp_path, monkeypatch):
    monkeypatch.delenv("OL_EXT_UPDATE_SNAPSHOTS", raising=False)

    def table(uri, field, **more):
        return {
            "namespace": "db",
            "name": "t",
            "facets": {"dataSource": {"uri": uri}, "schema": {"fields": [field]}} | more,
        }

    saved = tmp_path / "snapshot.json"
    saved.write_text(json.dumps({"version": 1, "events": [{"inputs": [table("sqlite://<tmp>", {"name": "a"})]}]}))
    now = table("sqlite:///a%20b", {"name": "a", "type": "unknown"}, symlinks={"_producer": PRODUCER})
    assert_snapshot([{"inputs": [now]}], saved, replace={"/a b": "<tmp>"})
    now["facets"]["symlinks"] = {"_producer": "https://example.com/theirs"}
    with pytest.raises(AssertionError, match="symlinks"):
        assert_snapshot([{"inputs": [now]}], saved, replace={"/a b": "<tmp>"})
