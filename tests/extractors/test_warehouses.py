"""The warehouse providers' real operators. Their services cannot run here, so the clients are mocked."""

import json
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from airflow_ol_ext.testing import lineage_of
from tests.support.events import dangling_edges, errors, event_at, names, sources
from tests.support.needs import need_module
from tests.support.shop import sql_task

pytestmark = pytest.mark.server
TOTALS = "INSERT INTO totals (total) SELECT sum(price) FROM orders"


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    for conn_id, fields in {
        "aws_default": {"conn_type": "aws", "extra": {"region_name": "eu-west-1"}},
        "databricks_default": {"conn_type": "databricks", "host": "dbc.invalid", "password": "token"},
        "hive_cli_default": {"conn_type": "hive_cli", "host": "hive.invalid", "port": 10000},
        "spark_sql_default": {"conn_type": "spark_sql", "host": "yarn"},
    }.items():
        monkeypatch.setenv(f"AIRFLOW_CONN_{conn_id.upper()}", json.dumps(fields))


def operator(path, **arguments):
    module, _, name = f"airflow.providers.{path}".rpartition(".")
    return getattr(need_module(module), name)(task_id="step", **arguments)


ON_DATABRICKS = {"catalog": "c", "schema": "shop"}
OPERATORS = {
    "amazon.aws.operators.athena.AthenaOperator": (
        {"query": TOTALS, "database": "shop"},
        "awsathena://athena.eu-west-1.amazonaws.com",
        "AwsDataCatalog.shop",
    ),
    "amazon.aws.operators.redshift_data.RedshiftDataOperator": (
        {"sql": TOTALS, "database": "shop", "cluster_identifier": "c"},
        "redshift://c.eu-west-1:5439",
        "shop.public",
    ),
    "apache.hive.operators.hive.HiveOperator": (
        {"hql": TOTALS.replace("orders", "${hiveconf:t}"), "schema": "shop", "hiveconfs": {"t": "orders"}},
        "hive://hive.invalid:10000",
        "shop",
    ),
    "apache.spark.operators.spark_sql.SparkSqlOperator": ({"sql": TOTALS}, "spark://yarn", "default"),
    "databricks.operators.databricks.DatabricksSQLStatementsOperator": (
        {"statement": TOTALS, "warehouse_id": "w", **ON_DATABRICKS},
        "databricks://dbc.invalid",
        "c.shop",
    ),
    "databricks.operators.databricks_sql.DatabricksSqlOperator": (
        {"sql": TOTALS, "http_path": "/p", **ON_DATABRICKS},
        "databricks://dbc.invalid",
        "c.shop",
    ),
    "databricks.sensors.databricks_sql.DatabricksSqlSensor": (
        {"sql": TOTALS, "http_path": "/p", **ON_DATABRICKS},
        "databricks://dbc.invalid",
        "c.shop",
    ),
}


@pytest.mark.parametrize("path", OPERATORS)
def test_names_and_edges_from_the_sql_alone(path, configure):
    arguments, namespace, prefix = OPERATORS[path]
    configure(look_up_catalog="false")
    event = event_at("start", operator(path, **arguments))

    assert errors(event) == []
    [totals] = event["outputs"]
    assert (totals["namespace"], totals["name"], names(event["inputs"])) == (
        namespace,
        f"{prefix}.totals",
        [f"{prefix}.orders"],
    )
    assert sources(totals, "total") == {"orders.price AGGREGATION"}


def test_athena_keeps_its_query_id_symlinks_and_result_location(monkeypatch):
    athena = operator(
        "amazon.aws.operators.athena.AthenaOperator", query=TOTALS, database="shop", output_location="s3://out/q"
    )
    client = MagicMock()
    client.get_table_metadata.side_effect = lambda TableName, **_: {
        "TableMetadata": {
            "Parameters": {"location": f"s3://lake/{TableName}"},
            "Columns": [{"Name": {"orders": "price", "totals": "total"}[TableName], "Type": "double"}],
        }
    }
    monkeypatch.setattr(type(athena.hook), "get_conn", lambda _: client)
    athena.query_execution_id = "q-1"
    event = event_at("complete", athena)

    assert names(event["outputs"]) == ["/q", "AwsDataCatalog.shop.totals"]
    assert {"symlinks", "schema", "columnLineage"} <= set(event["outputs"][0]["facets"])
    assert event["run"]["facets"]["externalQuery"]["externalQueryId"] == "q-1"


def test_a_databricks_statements_bound_values_stay_out_of_the_sql(configure):
    configure(look_up_catalog="false")
    statement = operator(
        "databricks.operators.databricks.DatabricksSQLStatementsOperator",
        statement=f"{TOTALS} WHERE pin = :pin",
        warehouse_id="w",
        catalog="c",
        parameters=[{"name": "pin", "value": "4711"}],
    )
    event = event_at("complete", statement)
    assert names(event["outputs"]) == ["c.default.totals"]
    assert "4711" not in event["job"]["facets"]["sql"]["query"]


def test_databricks_copy_into_has_edges_for_the_fields_that_it_names(configure):
    configure(look_up_catalog="false")
    load = operator(
        "databricks.operators.databricks_sql.DatabricksCopyIntoOperator",
        table_name="c.shop.orders",
        file_location="s3://lake/orders",
        file_format="CSV",
        expression_list="cost * 100 AS price",
        http_path="/p",
    )
    event = event_at("start", load)
    assert (names(event["inputs"]), names(event["outputs"])) == (["orders"], ["c.shop.orders"])
    assert sources(event["outputs"][0], "price") == {"orders.cost TRANSFORMATION"}


@pytest.fixture
def bigquery(monkeypatch):
    schema = need_module("google.cloud.bigquery")
    tables = {"p.shop.orders": ["Price", "Status"], "p.shop.totals": ["Total"], "job.mart.t": []}

    def get_table(name, **_):
        return schema.Table(name, [schema.SchemaField(column, "FLOAT") for column in tables[name]])

    client = MagicMock(get_table=get_table)
    hook = need_module("airflow.providers.google.cloud.hooks.bigquery").BigQueryHook
    monkeypatch.setenv("AIRFLOW_CONN_GOOGLE_CLOUD_DEFAULT", '{"conn_type": "google_cloud_platform"}')
    monkeypatch.setattr(hook, "get_client", lambda *_, **__: client)
    monkeypatch.setattr(hook, "get_credentials_and_project_id", lambda _: (None, "p"))
    return client


def table_id(name):
    return {"projectId": "p", "datasetId": "shop", "tableId": name}


def test_a_bigquery_job_with_a_destination_keeps_all_that_the_provider_found(bigquery):
    query = {
        "query": "SELECT sum(price) AS total FROM orders WHERE status = 'F'",
        "defaultDataset": {"datasetId": "shop"},
        "destinationTable": table_id("totals"),
        "writeDisposition": "WRITE_TRUNCATE",
    }
    job = operator(
        "google.cloud.operators.bigquery.BigQueryInsertJobOperator", configuration={"query": query}, job_id="j-1"
    )
    properties = {
        "status": {"state": "DONE"},
        "configuration": {"jobType": "QUERY", "query": query},
        "statistics": {
            "query": {
                "referencedTables": [table_id("orders")],
                "queryPlan": [{"recordsWritten": "1", "shuffleOutputBytes": "8"}],
            }
        },
    }
    bigquery.get_job.return_value = SimpleNamespace(_properties=properties)
    event = event_at("complete", job)

    [totals] = event["outputs"]
    assert (totals["namespace"], totals["name"], names(event["inputs"])) == (
        "bigquery",
        "p.shop.totals",
        ["p.shop.orders"],
    )
    assert sources(totals, "Total") == {"orders.Price AGGREGATION", "orders.Status FILTER"}
    assert totals["facets"]["lifecycleStateChange"]["lifecycleStateChange"] == "OVERWRITE"
    assert totals["outputFacets"]["outputStatistics"]["rowCount"] == 1
    assert {"externalQuery", "bigQueryJob"} <= set(event["run"]["facets"])
    assert (bigquery.get_job.call_count, errors(event), dangling_edges(event)) == (1, [], set())


@pytest.mark.usefixtures("bigquery")
def test_a_bigquery_script_and_a_check_are_known_at_the_start():
    script = {"query": {"query": "INSERT shop.totals SELECT price FROM shop.orders"}}
    job = operator("google.cloud.operators.bigquery.BigQueryInsertJobOperator", configuration=script)
    check = operator("google.cloud.operators.bigquery.BigQueryCheckOperator", sql="SELECT count(*) FROM shop.orders")

    assert sources(event_at("start", job)["outputs"][0], "Total") == {"orders.Price IDENTITY"}
    assert names(event_at("start", check)["inputs"]) == ["p.shop.orders"]


def query_job(sql, configuration=None, **query):
    given = {"query": {"query": sql, **query}, **(configuration or {})}
    return operator("google.cloud.operators.bigquery.BigQueryInsertJobOperator", configuration=given, project_id="job")


@pytest.mark.usefixtures("bigquery")
@pytest.mark.parametrize(
    ("properties", "project"), [([], "job"), ([{"key": "dataset_project_id", "value": "other"}], "other")]
)
def test_bigquerys_default_dataset_is_for_bare_names_only(configure, properties, project):
    configure(look_up_catalog="false")
    default = {"projectId": "lake", "datasetId": "shop"}
    job = query_job("INSERT mart.t (a) SELECT a FROM t", defaultDataset=default, connectionProperties=properties)
    event = event_at("start", job)
    assert (names(event["inputs"]), names(event["outputs"])) == (["lake.shop.t"], [f"{project}.mart.t"])


@pytest.mark.usefixtures("bigquery")
def test_bigquery_is_asked_for_a_bare_name_in_the_default_datasets_project():
    job = query_job("CREATE TABLE mart.t AS SELECT * FROM orders", defaultDataset=table_id(""))
    [made] = event_at("start", job)["outputs"]
    assert (made["name"], sources(made, "Price")) == ("job.mart.t", {"orders.Price IDENTITY"})


@pytest.mark.parametrize("moment", ["start", "complete"])
def test_a_bigquery_dry_run_writes_nothing(bigquery, moment):
    job = query_job("SELECT * FROM p.shop.orders", {"dryRun": True}, destinationTable=table_id("totals"))
    job.job_id = "j-1"
    properties = {"status": {"state": "DONE"}, "configuration": {"jobType": "QUERY", **job.configuration}}
    bigquery.get_job.return_value = SimpleNamespace(_properties=properties)
    event = event_at(moment, job)
    assert (names(event["inputs"]), event["outputs"]) == (["p.shop.orders"], [])


@pytest.mark.parametrize(("validate", "outputs"), [(True, []), (5, []), (False, ["c.shop.t"])])
def test_databricks_writes_nothing_while_it_validates(configure, validate, outputs):
    configure(look_up_catalog="false")
    arguments = {"table_name": "c.shop.t", "file_location": "s3a://lake/t/", "file_format": "CSV", "http_path": "/p"}
    load = operator("databricks.operators.databricks_sql.DatabricksCopyIntoOperator", validate=validate, **arguments)
    load._sql = load._create_sql_query()
    event = event_at("complete", load)
    assert ([each["namespace"] for each in event["inputs"]], names(event["outputs"])) == (["s3://lake"], outputs)


@pytest.mark.parametrize(
    ("connection", "namespace", "others"),
    [
        ({"host": "c.x.eu-west-1.redshift.amazonaws.com"}, "c.eu-west-1", ["c.x.eu-west-1.redshift.amazonaws.com"]),
        ({"host": "127.0.0.1", "extra": {"iam": True, "cluster_identifier": "c"}}, "c.eu-west-1", []),
    ],
)
def test_a_redshift_table_has_dbts_name_too_but_not_through_a_tunnel(connection, namespace, others):
    need_module("airflow.providers.amazon")
    connections = {"shop": {"conn_type": "redshift", "schema": "dev", **connection}}
    [table] = lineage_of(sql_task(TOTALS), "start", connections=connections).event["outputs"]
    links = table["facets"].get("symlinks", {}).get("identifiers", [])
    assert table["namespace"] == f"redshift://{namespace}:5439"
    assert [(each["namespace"], each["name"]) for each in links] == [
        (f"redshift://{each}:5439", "dev.public.totals") for each in others
    ]
