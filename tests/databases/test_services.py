"""Databases behind an API. The providers' real hooks name them; the service's answers are stubbed."""

from types import SimpleNamespace

import pytest

from airflow_ol_ext.databases import services
from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.databases.names import DatasetName
from tests.support.databases import described, hook_to, look_up
from tests.support.needs import need_module

pytestmark = pytest.mark.server


@pytest.fixture
def stub():
    def start(hook):
        stubber = need_module("botocore.stub").Stubber(hook.conn)
        stubber.activate()
        return stubber

    return start


def test_athena_has_the_stock_operators_name(stub):
    operator = need_module("airflow.providers.amazon.aws.operators.athena").AthenaOperator(
        task_id="query", query="SELECT 1", database="shop", aws_conn_id=None, region_name="eu-west-1"
    )
    table = {"Name": "orders", "Columns": [{"Name": "id", "Type": "int"}], "Parameters": {"location": "s3://lake/o"}}
    answer = {"TableMetadata": {**table, "PartitionKeys": [{"Name": "day", "Type": "date"}]}}
    service = stub(operator.hook)
    service.add_client_error("get_table_metadata", "MetadataException", "Entity Not Found")
    for _ in ("ours", "stock's"):
        asked = {"CatalogName": "AwsDataCatalog", "DatabaseName": "shop", "TableName": "orders"}
        service.add_response("get_table_metadata", answer, asked)

    catalog = services.athena_catalog(operator.hook, operator.catalog, operator.database)
    ours = described(catalog, "SELECT * FROM missing, orders")
    stock = operator.get_openlineage_dataset("shop", "orders")
    assert ours == {(stock.namespace, stock.name): [("id", "int"), ("day", "date")]}
    assert catalog.database.dataset_name(["awsdatacatalog", "shop", "orders"]) in ours


def test_redshifts_data_api_keeps_only_the_tables_own_columns(stub):
    hooks = need_module("airflow.providers.amazon.aws.hooks.redshift_data")
    hook = hooks.RedshiftDataHook(aws_conn_id=None, region_name="eu-west-1")
    columns = [{"name": "id", "typeName": "int4", "schemaName": "public", "tableName": name} for name in ("a_b", "axb")]
    place = {"Database": "shop", "Schema": "public", "Table": "a_b"}
    stub(hook).add_response("describe_table", {"ColumnList": columns}, {**place, "WorkgroupName": "etl"})
    catalog = services.redshift_data_catalog(hook, "shop", workgroup_name="etl")
    expected = {("redshift://etl.eu-west-1:5439", "shop.public.a_b"): [("id", "int4")]}
    assert described(catalog, "SELECT * FROM a_b") == expected


@pytest.mark.parametrize(
    ("workgroup", "namespace"),
    [
        ("etl", "redshift://etl.us-east-1:5439"),
        ("arn:aws:redshift-serverless:eu-west-1:123456789012:workgroup/shop/etl", "redshift://etl.eu-west-1:5439"),
    ],
)
def test_a_workgroup_with_no_region_in_its_hook(stub, workgroup, namespace):
    hook = need_module("airflow.providers.amazon.aws.hooks.redshift_data").RedshiftDataHook(aws_conn_id=None)
    place = {"ConnectedDatabase": "shop", "Database": "other", "Schema": "s", "Table": "t", "WorkgroupName": workgroup}
    stub(hook).add_response("describe_table", {"ColumnList": [{"name": "id"}]}, place)
    snapshot = look_up(
        services.redshift_data_catalog(hook, "shop", workgroup_name=workgroup), "SELECT * FROM other.s.t"
    )
    assert (snapshot.database.namespace, snapshot.table(["other", "s", "t"]).is_view) == (namespace, None)


def test_athena_with_no_region_in_its_hook():
    hook = need_module("airflow.providers.amazon.aws.hooks.athena").AthenaHook(aws_conn_id=None)
    theirs = DatasetName("awsathena://athena.None.amazonaws.com", "AwsDataCatalog.shop.t")
    ours = services.athena_catalog(hook).true_name(theirs)
    assert ours == ("awsathena://athena.us-east-1.amazonaws.com", theirs.name)


def test_athenas_sql_hook_runs_no_query(monkeypatch):
    calls = []

    def answer(_, operation, arguments):
        calls.append((operation, *arguments.values()))
        return {"TableMetadata": {"Columns": [{"Name": "id", "Type": "int"}]}}

    monkeypatch.setattr(need_module("botocore.client").BaseClient, "_make_api_call", answer)
    extra = {"region_name": "eu-west-1", "work_group": "primary", "catalog_name": "Lake", "catalog": "unused"}
    hook = hook_to(monkeypatch, {"conn_type": "athena", "schema": "shop", "extra": extra})
    assert described(catalog_of(hook), "SELECT * FROM orders") == {
        ("awsathena://athena.eu-west-1.amazonaws.com", "lake.shop.orders"): [("id", "int")]
    }
    assert calls == [("GetTableMetadata", "lake", "shop", "orders")]


def test_redshifts_data_api_needs_a_cluster():
    with pytest.raises(ValueError, match="cluster_identifier"):
        services.redshift_data_catalog(SimpleNamespace(), "shop")


def test_bigquery_with_a_project_asks_for_no_credentials():
    catalog = services.bigquery_catalog(SimpleNamespace(), "my-project", "shop")
    assert catalog.database.dataset_name(["orders"]) == ("bigquery", "my-project.shop.orders")
    assert catalog.database.uri == "bigquery://my-project"


def test_databricks_statements():
    catalog = services.databricks_catalog(SimpleNamespace(host="dbc-1.cloud.databricks.com"), "main")
    assert catalog.database.dataset_name(["orders"]) == (
        "databricks://dbc-1.cloud.databricks.com",
        "main.default.orders",
    )
    assert catalog.snapshot([]).location_name("/mnt/raw") == ("dbfs", "/mnt/raw")
