"""ODBC with the provider's hook, and with PostgreSQL's real driver. A stand-in has the name of JDBC's hook."""

import json

import pytest
from airflow.providers.common.sql.hooks.sql import DbApiHook

from airflow_ol_ext.databases.live import catalog_of
from devstack.servers.process import HOST
from tests.capture.servers import odbc_login
from tests.support.databases import CONN_ID, hook_to, look_up, whole
from tests.support.needs import need_module


class JdbcHook(DbApiHook):
    conn_name_attr = "jdbc_conn_id"

    def get_conn(self):
        raise AssertionError("this would start a JVM")


def named(catalog):
    return " ".join([str(catalog.database.dialect), *catalog.database.dataset_name(["t"])])


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("postgresql://DB/shop?password=hunter2", "postgres postgres://db:5432 shop.public.t"),
        ("aws-wrapper:postgresql://db:1/shop?currentSchema=a,b", "postgres postgres://db:1 shop.a.t"),
        ("mariadb://me:hunter2@postgres:3307/shop", "mysql mysql://postgres:3307 shop.t"),
        ("sqlserver://db:1;password={a@hunter2;db=x};databaseName=Shop", "tsql mssql://db:1 Shop.dbo.t"),
        ("jtds:sqlserver://db/Shop", "tsql mssql://db:1433 Shop.dbo.t"),
        ("oracle:thin:me/hunter2@db:1522:shop", "oracle oracle://db:1522 shop.ME.t"),
        ("oracle:thin:@//db/pdb", "oracle oracle://db:1521 pdb.ME.t"),
        ("teradata://db/DATABASE=shop,DBS_PORT=1", "teradata teradata://db:1 shop.t"),
        ("trino://db:8081/lake/shop", "trino trino://db:8081 lake.shop.t"),
        ("hive2://db:10001/shop;transportMode=http", "hive hive://db:10001 shop.t"),
        (
            "redshift://shop.a1.eu-west-1.redshift.amazonaws.com:5439/dev",
            "redshift redshift://shop.eu-west-1:5439 dev.public.t",
        ),
        ("sqlite:/srv/postgres.db", "sqlite sqlite:///srv/postgres.db main.t"),
        ("databricks://db:443/default;PWD=hunter2", "databricks jdbc://db:443 t"),
        ("jtds:sybase://mysql:5000/shop", "None jdbc://mysql:5000 t"),
    ],
)
def test_a_jdbc_url(monkeypatch, url, name):
    connection = {"conn_type": "jdbc", "host": f"jdbc:{url}", "login": "me"}
    monkeypatch.setenv(f"AIRFLOW_CONN_{CONN_ID.upper()}", json.dumps(connection))
    catalog = catalog_of(JdbcHook(CONN_ID))
    assert named(catalog) == name
    assert look_up(catalog, "SELECT * FROM t").tables == {}


@pytest.fixture
def odbc_hook(monkeypatch):
    need_module("airflow.providers.odbc.hooks.odbc")

    def make(server, driver=None, **fields):
        return hook_to(monkeypatch, server, {"driver": driver}, **{"conn_type": "odbc", **fields})

    return make


@pytest.mark.server
@pytest.mark.parametrize(
    ("driver", "fields", "name"),
    [
        ("ODBC Driver 18 for SQL Server", {"host": "tcp:DB,1444", "port": 9}, "tsql mssql://db:1444 shop.dbo.t"),
        ("FreeTDS", {"extra": {"TDS_Version": "7.4"}, "port": 9}, "tsql mssql://db:9 shop.dbo.t"),
        ("FreeTDS", {"extra": {"sqlalchemy_scheme": "mssql+pyodbc"}}, "tsql mssql://db:1433 shop.dbo.t"),
        ("FreeTDS", {}, "None odbc://db shop.t"),
        ("/opt/oracle/libmyodbc9w.so", {}, "mysql mysql://db:3306 shop.t"),
        ("Ours", {}, "postgres postgres://db:5432 shop.public.t"),
        (None, {"host": None, "schema": None, "extra": {"dsn": "MYSQL"}}, "postgres postgres://there:7 far.public.t"),
        (None, {"extra": {"dsn": "mysql"}}, "postgres postgres://db:7 shop.public.t"),
        (None, {"extra": {"dsn": "postgres"}}, "None odbc://db shop.t"),
        ("Oracle 21 ODBC driver", {"extra": {"DBQ": "ora:1522/pdb"}}, "oracle oracle://ora:1522 pdb.ME.t"),
        (
            "SnowflakeDSIIDriver",
            {"host": "acme-eu.snowflakecomputing.com", "extra": {"schema": "raw"}},
            "snowflake snowflake://acme-eu SHOP.RAW.t",
        ),
    ],
)
def test_an_odbc_driver(odbc_hook, monkeypatch, tmp_path, driver, fields, name):
    (tmp_path / "odbcinst.ini").write_text("[Ours]\nDriver = /usr/lib/psqlodbcw.so\n")
    (tmp_path / "odbc.ini").write_text("[mysql]\n Driver = ours\n  Servername = there\nPort = 7\nDatabase = far\n")
    monkeypatch.setenv("ODBCSYSINI", str(tmp_path))
    monkeypatch.setenv("ODBCINI", str(tmp_path / "none"))
    hook = odbc_hook({"host": "db", "schema": "shop", "login": "me", "password": "hunter2"}, driver, **fields)
    assert named(catalog_of(hook)) == name


@pytest.mark.server
def test_postgres_through_odbc_gives_what_its_own_hook_does(odbc_hook, postgres, monkeypatch):
    odbc_login(postgres)
    postgres.run(
        rf"""CREATE TABLE "it's \ {{odd}}?" (a int, b int GENERATED ALWAYS AS (a) STORED);
        CREATE VIEW v AS SELECT a FROM "it's \ {{odd}}?";
        CREATE FUNCTION f() RETURNS text LANGUAGE sql AS $$SELECT '{"é" * 70_000}'$$"""
    )
    expected = whole(catalog_of(hook_to(monkeypatch, postgres))).as_json()
    hook = odbc_hook(postgres, "PostgreSQL Unicode", host=HOST)
    assert look_up(catalog_of(hook), r'''SELECT * FROM v, "it's \ {odd}?"''', ["f"]).as_json() == expected
    assert look_up(catalog_of(hook, database="another"), "SELECT * FROM v").tables == {}
