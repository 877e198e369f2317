"""Databases that cannot run here. The providers' real hooks name them; only the driver's connection is a mock."""

import json
from types import SimpleNamespace
from unittest import mock

import pytest
import sqlglot

from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.databases.platforms import ENTRY_BY_HOOK, load
from airflow_ol_ext.sql._catalog import Defaults
from tests.support.databases import CONN_ID, described, described_by_stock, hook_to, look_up
from tests.support.needs import need_module

pytestmark = pytest.mark.server

CLUSTER = "shop.abc123.eu-west-1.redshift.amazonaws.com"
# dialect: the connection, the catalog's (database, schema, table), and the dataset's name
CASES = {
    "redshift": (
        {"conn_type": "redshift", "host": CLUSTER, "schema": "shop"},
        ("shop", "public", "orders"),
        ("redshift://shop.eu-west-1:5439", "shop.public.orders"),
    ),
    "tsql": (
        {"conn_type": "mssql", "host": "SQL1", "schema": "Shop"},
        ("Shop", "dbo", "Orders"),
        ("mssql://sql1:1433", "Shop.dbo.Orders"),
    ),
    "oracle": (
        {"conn_type": "oracle", "host": "ora", "login": "shop", "extra": {"service_name": "pdb1.corp"}},
        ("", "SHOP", "ORDERS"),
        ("oracle://ora:1521", "pdb1.corp.SHOP.ORDERS"),
    ),
    "athena": (
        {"conn_type": "athena", "schema": "shop", "extra": {"region_name": "eu-west-1"}},
        ("awsdatacatalog", "shop", "orders"),
        ("awsathena://athena.eu-west-1.amazonaws.com", "awsdatacatalog.shop.orders"),
    ),
    "databricks": (
        {"conn_type": "databricks", "host": "https://dbc-1.cloud.databricks.com"},
        ("main", "default", "orders"),
        ("databricks://dbc-1.cloud.databricks.com", "main.default.orders"),
    ),
    "presto": (
        {"conn_type": "presto", "host": "presto", "port": 8889, "schema": "shop"},
        ("hive", "shop", "orders"),
        ("presto://presto:8889", "hive.shop.orders"),
    ),
    "teradata": (
        {"conn_type": "teradata", "host": "td", "login": "shop"},
        ("", "Shop", "Orders"),
        ("teradata://td:1025", "Shop.Orders"),
    ),
    "clickhouse": (
        {"conn_type": "clickhouse", "host": "ch", "schema": "shop"},
        ("", "shop", "orders"),
        ("clickhouse://ch:8123", "shop.orders"),
    ),
}


def answering(monkeypatch, hook, *results):
    """Make the driver give ``results``, one for each query. Returns its cursor."""
    connection = mock.MagicMock()
    connection.cursor().fetchall.side_effect = results
    monkeypatch.setattr(type(hook), "get_conn", lambda _: connection)
    return connection.cursor()


def hook_of(monkeypatch, dialect):
    connection = {**CASES[dialect][0], "password": "hunter2"}
    if dialect != "databricks":
        return hook_to(monkeypatch, connection)
    hook_to(monkeypatch, connection)
    return need_module("airflow.providers.databricks.hooks.databricks_sql").DatabricksSqlHook(CONN_ID, catalog="main")


def test_every_dialect_has_an_entry():
    real = {"postgres", "mysql", "sqlite", "duckdb", "trino", "snowflake"}
    assert {load(entry).dialect for entry in ENTRY_BY_HOOK.values()} == {*real, *CASES, "bigquery", "hive", "spark"}


@pytest.mark.parametrize("dialect", CASES)
def test_names_and_columns(monkeypatch, dialect):
    hook, (_, path, name) = hook_of(monkeypatch, dialect), CASES[dialect]
    cursor = answering(monkeypatch, hook, [(*path, "b", 2, "text"), (*path, "a", 1, "int")], [])
    catalog = catalog_of(hook)
    assert cursor.execute.call_count == 0
    assert described(catalog, "SELECT * FROM orders") == {name: [("a", "int"), ("b", "text")]}
    assert (catalog.database.dialect, cursor.execute.call_count) == (dialect, 3 if dialect == "redshift" else 1)
    assert "hunter2" not in repr([catalog, catalog.database.uri])


@pytest.mark.parametrize("dialect", ["redshift", "tsql", "oracle", "athena", "databricks"])
def test_names_are_stocks(monkeypatch, dialect):
    hook, (_, (database, schema, table), name) = hook_of(monkeypatch, dialect), CASES[dialect]
    answering(monkeypatch, hook, [(schema, table, "a", 1, "int", database or None)])
    monkeypatch.setattr(type(hook), "get_first", lambda *_: [schema])
    assert list(described_by_stock(hook, f"SELECT * FROM {table}")) == [name]


@pytest.mark.parametrize("dialect", CASES)
def test_the_query_is_a_select_in_its_dialect_and_a_name_stays_one_literal(monkeypatch, dialect):
    hook, odd = hook_of(monkeypatch, dialect), "x') OR (1=1 \\"
    cursor = answering(monkeypatch, hook, [], [])
    catalog_of(hook).snapshot([[odd], ['o"d]d`', "s", "t"]])
    sent = (call.args[0] for call in cursor.execute.call_args_list if not call.args[0].startswith("SET "))
    sql = next(sent).replace("(NOT CASESPECIFIC)", "")
    (query,) = sqlglot.parse(sql, dialect.replace("athena", "trino"))
    assert isinstance(query, sqlglot.exp.Query)
    assert odd in {literal.name for literal in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}


def test_sql_server_tells_its_default_schema_and_identity_columns(monkeypatch):
    hook = hook_of(monkeypatch, "tsql")
    session = [("Shop", "etl", "", "", 1, "", "", ""), ("Shop", "dbo", "", "", 2, "", "", "")]
    cursor = answering(monkeypatch, hook, [("Shop", "dbo", "Orders", "id", 1, "int", "", "GENERATED"), *session])
    snapshot = look_up(catalog_of(hook), "SELECT * FROM orders, linked.Other.dbo.t")
    assert snapshot.database.defaults == Defaults("Shop", "etl")
    assert snapshot.table(["orders"]).generated == {"id"}
    assert "linked" not in cursor.execute.call_args.args[0]


def test_redshift_through_the_postgres_hook(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", "aws://?region_name=eu-west-1")
    hook = hook_to(monkeypatch, {**CASES["redshift"][0], "conn_type": "postgres", "extra": {"redshift": True}})
    catalog = catalog_of(hook)
    assert (catalog.database.dialect, catalog.database.dataset_name(["orders"])) == ("redshift", CASES["redshift"][2])


def test_hive_lists_partition_columns_once(monkeypatch):
    hook = hook_to(monkeypatch, {"conn_type": "hiveserver2", "host": "hive", "schema": "Shop"})
    day = ("day   ", "string  ", "")
    rows = [("id", "int", "key"), day, ("", None, None), ("# Partition Information", None, None), day]
    cursor = answering(monkeypatch, hook, RuntimeError("Table not found missing"), rows)
    assert described(catalog_of(hook), "SELECT * FROM orders, missing, `a b`") == {
        ("hive://hive:10000", "shop.orders"): [("id", "int"), ("day", "string")]
    }
    assert cursor.execute.call_args.args == ("DESCRIBE `shop`.`orders`",)


def test_hives_command_line_has_the_servers_names(monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, {"conn_type": "hive_cli", "host": "hive"}), schema="shop")
    assert catalog.database.dataset_name(["orders"]) == ("hive://hive:10000", "shop.orders")
    assert catalog.snapshot([]).location_name("/raw/orders/") == ("hdfs", "/raw/orders")


def test_databricks_keeps_the_tasks_session_open(monkeypatch):
    hook = hook_of(monkeypatch, "databricks")
    hook._sql_conn, hook._http_path = mock.Mock(), "/sql"
    monkeypatch.setattr("databricks.sql.connect", mock.MagicMock())
    look_up(catalog_of(hook), "SELECT * FROM orders")
    assert hook._sql_conn.mock_calls == []


@pytest.mark.parametrize(
    "extra",
    [
        {"account": "Acme-Analytics"},
        {"account": "xy12345"},
        {"account": "xy12345", "region": "eu-west-1"},
        {"extra__snowflake__account": "xy12345.east-us-2.azure"},
        {"account": "acme-analytics", "host": "acme.privatelink.snowflakecomputing.com"},
    ],
)
def test_snowflakes_account_names_are_stocks(monkeypatch, extra):
    hook = hook_to(monkeypatch, {"conn_type": "snowflake", "login": "me", "extra": {**extra, "database": "shop"}})
    stock = described_by_stock(hook, "SELECT * FROM raw.orders", connect=False)
    assert [catalog_of(hook).database.dataset_name(["RAW", "ORDERS"])] == list(stock)


def test_bigquery_reads_each_table_and_passes_over_missing_ones(monkeypatch):
    from google.api_core.exceptions import NotFound
    from google.cloud.bigquery import SchemaField, Table

    def get_table(name, **_):
        if name != "my-project.shop.orders":
            raise NotFound(name)
        return Table(name, [SchemaField("id", "INTEGER", description="key")])

    hook = hook_to(monkeypatch, {"conn_type": "gcpbigquery"})
    monkeypatch.setattr(type(hook), "project_id", "my-project")
    monkeypatch.setattr(type(hook), "get_client", lambda *_, **__: SimpleNamespace(get_table=get_table))
    catalog = catalog_of(hook)
    (table,) = look_up(catalog, "SELECT * FROM shop.orders, `my-project.shop.gone`").tables.values()
    assert table.columns == (("id", "INTEGER", "key"),)
    stock = described_by_stock(hook, "SELECT * FROM shop.orders", connect=False)
    assert (
        [catalog.database.dataset_name(table.parts)]
        == [catalog.database.dataset_name(["shop", "orders$2024"])]
        == list(stock)
    )


@pytest.mark.parametrize(
    ("fields", "namespace"),
    [({"host": "yarn"}, "spark://yarn"), ({"host": "spark://m", "port": 7077}, "spark://m:7077")],
)
def test_spark(monkeypatch, fields, namespace):
    hooks = need_module("airflow.providers.apache.spark.hooks.spark_sql")
    monkeypatch.setenv(f"AIRFLOW_CONN_{CONN_ID.upper()}", json.dumps({"conn_type": "spark_sql", **fields}))
    catalog = catalog_of(hooks.SparkSqlHook("SELECT 1", conn_id=CONN_ID))
    assert (catalog.database.dialect, catalog.database.dataset_name(["orders"])) == (
        "spark",
        (namespace, "default.orders"),
    )


def test_a_database_in_two_spellings_has_each_column_once(monkeypatch):
    hook = hook_of(monkeypatch, "tsql")
    answering(monkeypatch, hook, [("Shop", "dbo", "Orders", "id", 1, "int")] * 2)
    assert list(described(catalog_of(hook), "SELECT * FROM orders, SHOP..orders").values()) == [[("id", "int")]]
