"""Databases that cannot run here. The providers' real hooks name them; only the driver's connection is a mock."""

import json
import re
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


SESSIONS = {"DB_NAME()": ("Shop", "dbo"), "current_schema()": ("shop", "public"), "FROM dual": ("", "SHOP")}


def answering(monkeypatch, hook, *results, session=None):
    """Make the driver give ``results``, one for each query of columns. Returns its cursor."""
    connection, results = mock.MagicMock(), iter(results)
    cursor = connection.cursor()

    def fetchall():
        sql = cursor.execute.call_args.args[0]
        own = [session or row for mark, row in SESSIONS.items() if mark in sql]
        result = own if own or sql.startswith("SET ") else next(results)
        if isinstance(result, Exception):
            raise result
        return result

    cursor.fetchall = fetchall
    monkeypatch.setattr(type(hook), "get_conn", lambda _: connection)
    return cursor


def hook_of(monkeypatch, dialect):
    return hook_to(monkeypatch, {**CASES[dialect][0], "password": "look-up-pw"})


def test_every_dialect_has_an_entry():
    elsewhere = {"postgres", "mysql", "sqlite", "duckdb", "trino", "snowflake", "athena", "databricks"}
    assert {load(entry).dialect for entry in ENTRY_BY_HOOK.values()} == {
        *elsewhere,
        *CASES,
        "bigquery",
        "hive",
        "spark",
    }


@pytest.mark.parametrize("dialect", CASES)
def test_names_and_columns(monkeypatch, dialect):
    hook, (_, path, name) = hook_of(monkeypatch, dialect), CASES[dialect]
    cursor = answering(monkeypatch, hook, [(*path, "b", 2, "text"), (*path, "a", 1, "int")], [])
    catalog = catalog_of(hook)
    assert cursor.execute.call_count == 0
    assert described(catalog, "SELECT * FROM orders") == {name: [("a", "int"), ("b", "text")]}
    statements = {"redshift": 3, "tsql": 3, "oracle": 2, "presto": 2}.get(dialect, 1)
    assert (catalog.database.dialect, cursor.execute.call_count) == (dialect, statements)
    assert "look-up-pw" not in repr(catalog.database)


@pytest.mark.parametrize("dialect", ["redshift", "tsql", "oracle"])
def test_names_are_stocks(monkeypatch, dialect):
    hook, (_, (database, schema, table), name) = hook_of(monkeypatch, dialect), CASES[dialect]
    answering(monkeypatch, hook, [(schema, table, "a", 1, "int", database or None)])
    monkeypatch.setattr(type(hook), "get_first", lambda *_: [schema])
    assert list(described_by_stock(hook, f"SELECT * FROM {table}")) == [name]


@pytest.mark.parametrize("dialect", CASES)
def test_the_query_is_a_select_in_its_dialect_and_a_name_stays_one_literal(monkeypatch, dialect):
    hook, odd = hook_of(monkeypatch, dialect), "X') OR (1=1 \\"
    cursor = answering(monkeypatch, hook, [], [])
    catalog_of(hook).snapshot([[odd], ['o"d]d`', "s", "t"]])
    sql = next(call.args[0] for call in cursor.execute.call_args_list if "1=1" in call.args[0])
    (query,) = sqlglot.parse(re.sub(r"^{fn teradata_request_timeout\(\d+\)}", "", sql), dialect)
    assert isinstance(query, sqlglot.exp.Query)
    assert odd.lower() in {
        literal.name.lower() for literal in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National)
    }


def test_sql_server_tells_its_default_schema_and_special_columns(monkeypatch):
    hook = hook_of(monkeypatch, "tsql")
    rows = [
        ("Shop", "dbo", "Orders", name, 1, "int", "", kind) for name, kind in [("id", "GENERATED"), ("at", "HIDDEN")]
    ]
    cursor = answering(monkeypatch, hook, rows, session=("Shop", "etl"))
    snapshot = look_up(catalog_of(hook), "SELECT * FROM orders, linked.Other.dbo.t")
    assert snapshot.database.defaults == Defaults("Shop", "etl")
    assert (snapshot.table(["orders"]).hidden, snapshot.table(["orders"]).generated) == ({"at"}, {"id"})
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
    assert cursor.execute.call_args_list[0].args[0].startswith("SET hive.query.timeout.seconds=")
    assert cursor.execute.call_args.args == ("DESCRIBE FORMATTED `shop`.`orders`",)


def test_hives_command_line_has_the_servers_names(monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, {"conn_type": "hive_cli", "host": "hive"}), schema="shop")
    assert catalog.database.dataset_name(["orders"]) == ("hive://hive:10000", "shop.orders")
    assert catalog.snapshot([]).location_name("/raw/orders/") == ("hdfs", "/raw/orders")


def test_a_login_that_fails_is_not_tried_for_each_table(monkeypatch):
    hook = hook_to(monkeypatch, {"conn_type": "hiveserver2", "host": "hive"})
    monkeypatch.setattr(type(hook), "get_conn", log_in := mock.Mock(side_effect=OSError("user not found")))
    with pytest.raises(OSError, match="user not found"):
        look_up(catalog_of(hook), "SELECT * FROM a, b")
    assert log_in.call_count == 1


def test_pymssql_is_given_no_option_that_holds_for_the_whole_process(monkeypatch):
    hook = hook_of(monkeypatch, "tsql")
    monkeypatch.setattr("pymssql.connect", connect := mock.MagicMock())
    connect.return_value.cursor().fetchall.side_effect = [[], [("Shop", "dbo")], []]
    look_up(catalog_of(hook), "SELECT * FROM orders")
    hook.get_conn()
    ours, tasks = connect.call_args_list
    assert ours == tasks
    assert connect.return_value.cursor().execute.call_args_list[0].args[0].startswith("SET LOCK_TIMEOUT ")


def test_teradata_compares_names_in_capitals(monkeypatch):
    hook = hook_of(monkeypatch, "teradata")
    cursor = answering(monkeypatch, hook, [])
    look_up(catalog_of(hook), "SELECT * FROM Orders")
    assert "UPPER(c.DatabaseName) IN ('SHOP') AND UPPER(c.TableName) IN ('ORDERS')" in cursor.execute.call_args.args[0]


DESCRIPTOR = "(DESCRIPTION=(ADDRESS=(PROTOCOL=tcp)(HOST=ora)(PORT=1522))(CONNECT_DATA=(SERVICE_NAME=pdb)))"


@pytest.mark.parametrize(
    ("kind", "fields", "name"),
    [
        ("oracle", {"extra": {"dsn": "ora:1522/pdb"}}, "oracle://ora:1522 pdb.ME.t"),
        ("oracle", {"host": "unused", "extra": {"dsn": DESCRIPTOR}}, "oracle://ora:1522 pdb.ME.t"),
        ("oracle", {"host": "ora/pdb"}, "oracle://ora:1521 pdb.ME.t"),
        ("oracle", {"host": "ora", "schema": "pdb"}, "oracle://ora:1521 pdb.PDB.t"),
        ("oracle", {"host": "ora", "schema": "unused", "extra": {"sid": "X"}}, "oracle://ora:1521 X.ME.t"),
        ("mssql", {"host": "unused", "schema": "d", "extra": {"host": "sql2"}}, "mssql://sql2:1433 d.dbo.t"),
        ("mssql", {"host": "SQL1\\Sales", "schema": "d"}, "mssql://sql1%5CSales:1433 d.dbo.t"),
        ("mysql", {"schema": "d"}, "mysql://localhost:3306 d.t"),
        ("mysql", {"schema": "d", "extra": {"unix_socket": "/run/a"}}, "mysql://%2Frun%2Fa:3306 d.t"),
        ("mysql", {"host": "my", "schema": "d", "extra": {"unix_socket": "/run/a"}}, "mysql://my:3306 d.t"),
        ("trino", {"host": "https://tr", "schema": "s"}, "trino://tr:443 hive.s.t"),
        ("trino", {"host": "tr", "schema": "s", "extra": {"protocol": "https"}}, "trino://tr:443 hive.s.t"),
        (
            "redshift",
            {"extra": {"host": CLUSTER, "database": "d", "port": 1}},
            "redshift://shop.eu-west-1:1 d.public.t",
        ),
        ("redshift", {"extra": {"iam": True, "cluster_identifier": "c"}}, "redshift://c.us-east-1:5439 public.t"),
        ("redshift", {"extra": {"iam": True, "serverless_work_group": "w"}}, "redshift://w.us-east-1:5439 public.t"),
        ("postgres", {"host": CLUSTER, "extra": {"redshift": True}}, "redshift://shop.eu-west-1:5439 me.public.t"),
        ("postgres", {"host": "10.0.0.1", "extra": {"redshift": True}}, "redshift://10.0.0.1:5439 me.public.t"),
        ("hive_cli", {"host": "zk1,zk2"}, "hive://zk1%2Czk2:10000 default.t"),
    ],
)
def test_the_name_is_of_what_the_hook_reaches(monkeypatch, kind, fields, name):
    hook = hook_to(monkeypatch, {"conn_type": kind, "login": "me", **fields})
    assert " ".join(catalog_of(hook).database.dataset_name(["t"])) == name


def test_redshift_cuts_names_at_127_bytes(monkeypatch):
    assert catalog_of(hook_of(monkeypatch, "redshift")).database.name_parts("É" * 70) == ("é" * 63,)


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
    [
        ({"host": "yarn"}, "spark://yarn"),
        ({"host": "spark://m", "port": 7077}, "spark://m:7077"),
        ({"host": "spark://m:1,n:1"}, "spark://m:1_n:1"),
    ],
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
    answering(monkeypatch, hook, *[[("Shop", "dbo", "Orders", "id", 1, "int")]] * 2)
    assert list(described(catalog_of(hook), "SELECT * FROM orders, SHOP..orders").values()) == [[("id", "int")]]
