import json
import sqlite3
import subprocess
import sys

import pytest
from airflow.providers.common.sql.hooks.sql import DbApiHook
from airflow.providers.openlineage.sqlparser import DatabaseInfo

from airflow_ol_ext.compat.connections import connection_of, private_copy
from airflow_ol_ext.databases.live import catalog_for, catalog_of
from airflow_ol_ext.databases.names import DatasetName
from tests.support.databases import CONN_ID, described, hook_to

POSTGRES = {"conn_type": "postgres", "host": "db.example.com", "schema": "shop", "password": "look-up-pw"}


class StrangeHook(DbApiHook):
    conn_name_attr = "strange_conn_id"


class DescribedHook(StrangeHook):
    def get_openlineage_database_info(self, connection):
        return DatabaseInfo("strange", "host:1", "shop", information_schema_table_name="known")

    def get_openlineage_default_schema(self):
        return self.get_first("SELECT table_schema FROM known")[0]

    def run(self, *_, **__):
        raise AssertionError("this would be recorded as the task's SQL")

    def get_conn(self):
        connection = sqlite3.connect(":memory:")
        connection.execute(
            """CREATE TABLE known AS SELECT 'public' AS table_schema, 'Orders' AS table_name, 'id' AS column_name,
            1 AS ordinal_position, 'int' AS udt_name"""
        )
        return connection


def strange(monkeypatch, hook_class, **fields):
    monkeypatch.setenv(f"AIRFLOW_CONN_{CONN_ID.upper()}", json.dumps({"conn_type": "strange", **fields}))
    return catalog_of(hook_class(CONN_ID))


@pytest.mark.parametrize(
    ("fields", "namespace"),
    [
        ({"host": "DB", "port": 7}, "strange://db:7"),
        ({"host": "jdbc:db2://bob:hunter2@db:50000/shop?password=hunter2"}, "strange://db:50000"),
        ({"host": "jdbc:sqlserver://db;password=a@hunter2"}, "strange://db"),
        ({"host": "jdbc:oracle:thin:bob/hunter2@db:1521:shop"}, "strange://db:1521:shop"),
        ({"host": "DSN=shop;PWD=hunter2"}, f"strange://{CONN_ID}"),
        ({"host": "db,1433"}, "strange://db%2C1433"),
        ({}, f"strange://{CONN_ID}"),
    ],
)
def test_an_unknown_hook_is_named_for_its_connection(monkeypatch, fields, namespace):
    catalog = strange(monkeypatch, StrangeHook, schema="shop", **fields)
    assert (catalog.database.dialect, catalog.database.dataset_name(["t"])) == (None, (namespace, "shop.t"))
    assert described(catalog, "SELECT * FROM t") == {}


def test_an_unknown_hook_that_describes_itself(monkeypatch):
    assert described(strange(monkeypatch, DescribedHook), "SELECT * FROM orders") == {
        ("strange://host:1", "shop.public.Orders"): [("id", "int")]
    }


def test_an_unknown_hook_logs_in_once_and_only_for_a_look_up(monkeypatch):
    logins, get_conn = [], DescribedHook.get_conn
    monkeypatch.setattr(DescribedHook, "get_conn", lambda hook: logins.append(hook) or get_conn(hook))
    catalog = strange(monkeypatch, DescribedHook)
    assert not logins
    assert (len(described(catalog, "SELECT * FROM orders")), len(logins)) == (1, 1)


def test_a_hook_that_names_no_host_gives_no_none(monkeypatch):
    class Hostless(DescribedHook):
        def get_openlineage_database_info(self, connection):
            return DatabaseInfo("odd", self.get_openlineage_authority_part(connection, 7))

    assert strange(monkeypatch, Hostless).database.namespace == f"odd://{CONN_ID}"


@pytest.mark.parametrize("host", ["DB.example.com", "10.0.0.1", "/cloudsql/Acme:eu:shop", "db1,db2"])
def test_a_host_is_spelt_as_in_the_provider(monkeypatch, host):
    hook = hook_to(monkeypatch, POSTGRES, host=host)
    expected = f"postgres://{hook.get_openlineage_database_info(hook.connection).authority}"
    assert catalog_of(hook).database.namespace == expected
    assert catalog_of(hook_to(monkeypatch, POSTGRES, host=None, extra={"host": host})).database.namespace == expected


@pytest.mark.parametrize(
    ("fields", "namespace"),
    [
        ({"host": None}, "postgres://localhost:5432"),
        ({"host": "db:5433"}, "postgres://db:5433"),
        ({"extra": {"host": "a,b", "port": "5433,5434"}}, "postgres://a%2Cb:5433"),
        ({"extra": {"hostaddr": "10.0.0.1"}}, "postgres://db.example.com:5432"),
    ],
)
def test_postgres_hosts(monkeypatch, fields, namespace):
    assert catalog_of(hook_to(monkeypatch, POSTGRES, **fields)).database.namespace == namespace


def test_the_extras_database_beats_an_operators(monkeypatch):
    hook_to(monkeypatch, POSTGRES, extra={"dbname": "real"})
    assert catalog_for(CONN_ID, database="ignored").database.name == "real"


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("shop.public.t", "real.public.t"),
        ("shop.None.t", "real.public.t"),
        ("shop.public.mart.t", "real.mart.t"),
        ("other.public.t", None),
    ],
)
def test_our_name_for_the_providers(monkeypatch, theirs, ours):
    catalog = catalog_of(hook_to(monkeypatch, POSTGRES, extra={"dbname": "real"}))
    namespace = catalog.database.namespace
    assert catalog.true_name(DatasetName(namespace, theirs)) == (ours and (namespace, ours))
    assert catalog.true_name(DatasetName("postgres://another:5432", theirs)) is None


def test_a_subclass_that_names_itself_is_believed(monkeypatch):
    class Replica(type(hook_to(monkeypatch, POSTGRES))):
        def get_openlineage_database_info(self, connection):
            return DatabaseInfo("postgres", "primary:5432", "main")

    catalog = catalog_of(Replica(CONN_ID))
    assert (catalog.database.dialect, catalog.database.dataset_name(["t"])) == (
        "postgres",
        ("postgres://primary:5432", "main.public.t"),
    )


def test_an_unknown_connection_names_itself():
    with pytest.raises(Exception, match="no_such_connection"):
        catalog_for("no_such_connection")


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Orders", ("orders",)),
        (' Shop . "Order.Lines" ', ("shop", "Order.Lines")),
        ('"say ""hi"""', ('say "hi"',)),
        ("db..t", ("db", "", "t")),
        ("[A b].`C`", ("A b", "C")),
    ],
)
def test_name_parts(monkeypatch, name, parts):
    assert catalog_of(hook_to(monkeypatch, POSTGRES)).database.name_parts(name) == parts


@pytest.mark.parametrize(
    ("host", "location", "name"),
    [
        ("db.example.com", "/srv/a.csv", ("file://db.example.com", "/srv/a.csv")),
        ("localhost", "/srv/a.csv", ("file", "/srv/a.csv")),
        ("localhost", "a.csv", ("file://localhost", "a.csv")),
        ("db.example.com", "s3://lake/a/", ("s3://lake", "a")),
    ],
)
def test_a_path_in_sql_is_on_the_server(monkeypatch, host, location, name):
    assert catalog_of(hook_to(monkeypatch, POSTGRES, host=host)).snapshot([]).location_name(location) == name


def test_a_copy_of_a_hook_has_its_own_connection(monkeypatch):
    hook = hook_to(monkeypatch, POSTGRES, extra={"sslmode": "require"})
    connection = hook.connection
    twin = private_copy(hook, connection_of(hook), {"connect_timeout": 5})
    assert twin.connection.extra_dejson == {"sslmode": "require", "connect_timeout": 5}
    assert twin.get_connection(CONN_ID) is twin.connection
    assert (hook.connection, connection.extra_dejson) == (connection, {"sslmode": "require"})


def test_importing_brings_in_no_parser_driver_or_provider():
    code = "import sys, airflow_ol_ext.databases.services; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlglot", "duckdb", "airflow"} & set(loaded)
