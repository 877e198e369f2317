import pytest

from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.sql._catalog import Defaults
from tests.support.databases import CONN_ID, described, described_by_stock, hook_to, look_up
from tests.support.events import event_at
from tests.support.servers.snowflake import Snowflake
from tests.support.shop import sql_task

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def shop(snowflake_server):
    server = snowflake_server.new_database()
    server.run(
        "CREATE TABLE orders (id int, note varchar)",
        "CREATE SCHEMA mart",
        "CREATE VIEW mart.notes AS SELECT note FROM public.orders",
        "USE SCHEMA public",
        "CREATE STAGE inbox URL = 's3://lake/raw/'",
        "CREATE STAGE mart.outbox URL = 'azure://acme.blob.core.windows.net/out'",
        "CREATE STAGE scratch",
    )
    return server


def test_names_are_stocks_across_databases(shop, snowflake, monkeypatch):
    snowflake.run("CREATE TABLE orders (elsewhere date)")
    hook = hook_to(monkeypatch, shop)
    sql = f"SELECT * FROM orders, {snowflake.database.lower()}.public.orders"
    ours = described(catalog_of(hook), sql)
    assert set(ours) == {
        (shop.namespace, f"{database}.PUBLIC.ORDERS") for database in (shop.database, snowflake.database)
    }
    assert set(ours) == set(described_by_stock(hook, sql))
    assert sorted(ours.values()) == [[("ELSEWHERE", "DATE")], [("ID", "NUMBER"), ("NOTE", "TEXT")]]


def test_the_hooks_schema_then_public(shop, monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, shop, {"schema": "mart", "database": shop.database.lower()}))
    snapshot = look_up(catalog, f"SELECT * FROM notes, orders, {shop.database}..orders")
    assert catalog.database.defaults == snapshot.database.defaults == Defaults(shop.database, "MART")
    assert snapshot.table(["NOTES"]).parts == (shop.database, "MART", "NOTES")
    assert snapshot.table(["ORDERS"]).parts == (shop.database, "PUBLIC", "ORDERS")
    assert snapshot.table([shop.database, "", "ORDERS"]) is snapshot.table(["ORDERS"])


@pytest.mark.parametrize(
    ("location", "namespace", "name"),
    [
        ("@inbox", "s3://lake", "raw"),
        ("@public.INBOX/2024/a.csv", "s3://lake", "raw/2024/a.csv"),
        ("@{database}.mart.outbox/a/", "wasbs://out@acme", "a"),
        ("@scratch/a/", Snowflake.namespace, "@{database}.PUBLIC.SCRATCH/a"),
        ("@%orders", Snowflake.namespace, "@{database}.PUBLIC.%ORDERS"),
        ("@~/a.csv", Snowflake.namespace, "@~/a.csv"),
        ("gcs://lake/a/", "gs://lake", "a"),
    ],
)
def test_locations(shop, monkeypatch, location, namespace, name):
    unload = f"COPY INTO '{location.format(database=shop.database)}' FROM (SELECT 1)"
    hook_to(monkeypatch, shop)
    [found] = event_at("start", sql_task(unload, conn_id=CONN_ID))["outputs"]
    assert (found["namespace"], found["name"]) == (namespace, name.format(database=shop.database))


def test_a_stage_without_a_look_up(shop, monkeypatch):
    found = catalog_of(hook_to(monkeypatch, shop)).snapshot([]).location_name("@inbox/a.csv")
    assert found == (shop.namespace, f"@{shop.database}.PUBLIC.INBOX/a.csv")
