from contextlib import closing
from unittest import mock

import pytest

from airflow_ol_ext.databases.live import catalog_for, catalog_of
from airflow_ol_ext.sql._catalog import Defaults
from devstack.servers.process import PASSWORD, free_port
from tests.support.databases import CONN_ID, described, described_by_stock, hook_to, look_up

pytestmark = pytest.mark.server

SHOP = """
CREATE DOMAIN cents AS integer;
CREATE SCHEMA mart;
CREATE TABLE orders (id serial, dropped int, price cents, tags text[], "Note" varchar(9), at timestamptz);
ALTER TABLE orders DROP dropped;
COMMENT ON COLUMN orders.price IS 'without tax';
CREATE TABLE "Customers" (id bigint);
CREATE TABLE mart.orders (total numeric);
CREATE VIEW mart.prices AS SELECT price FROM orders;
CREATE MATERIALIZED VIEW mart.ids AS SELECT id FROM orders;
"""


@pytest.fixture(scope="module")
def shop(postgres_server):
    server = postgres_server.new_database()
    server.run(SHOP)
    return server


@pytest.mark.parametrize("table", ["orders", "public.orders", '"Customers"', "mart.prices", "{database}.mart.orders"])
def test_names_and_types_are_stocks(shop, monkeypatch, table):
    hook, sql = hook_to(monkeypatch, shop), f"SELECT * FROM {table.format(database=shop.database)}"
    ours = described(catalog_of(hook), sql)
    assert len(ours) == 1
    assert ours == described_by_stock(hook, sql)


def test_a_table_that_does_not_exist_yet_has_stocks_name(shop, monkeypatch):
    hook = hook_to(monkeypatch, shop)
    assert [catalog_of(hook).database.dataset_name(["later"])] == list(
        described_by_stock(hook, "DELETE FROM public.later WHERE true", connect=False)
    )


def test_case_views_and_comments(shop, monkeypatch):
    sql = "SELECT * FROM ORDERS, customers, mart.prices, mart.ids"
    snapshot = look_up(catalog_of(hook_to(monkeypatch, shop)), sql)
    assert snapshot.table(["customers"]) is None
    assert snapshot.table(["orders"]).columns[1] == ("price", "int4", "without tax")
    assert {table.path.table for table in snapshot.tables.values() if table.is_view} == {"prices", "ids"}


@pytest.mark.parametrize(
    "setting",
    [{"hook_params": {"options": "-c search_path=mart,public"}}, {"extra": {"options": "--search_path=MART,public"}}],
)
def test_search_path_in_options(shop, monkeypatch, setting):
    catalog = catalog_of(hook_to(monkeypatch, shop, **setting))
    assert catalog.database.defaults == Defaults(shop.database, "mart")
    names = [name for _, name in described(catalog, 'SELECT * FROM orders, "Customers"')]
    assert sorted(names) == [f"{shop.database}.mart.orders", f"{shop.database}.public.Customers"]


def test_search_path_that_only_the_server_knows(postgres, monkeypatch):
    postgres.run("CREATE SCHEMA airflow; CREATE TABLE public.t (a int); CREATE TABLE airflow.t (b int)")
    snapshot = look_up(catalog_of(hook_to(monkeypatch, postgres)), "SELECT * FROM t")
    assert snapshot.database.defaults == Defaults(postgres.database, "airflow")
    assert snapshot.table(["t"]).parts == (postgres.database, "airflow", "t")


def test_another_database_and_schema(shop, postgres, monkeypatch):
    hook_to(monkeypatch, postgres)
    catalog = catalog_for(CONN_ID, database=shop.database, schema="mart")
    expected = {(shop.namespace, f"{shop.database}.mart.orders"): [("total", "numeric")]}
    assert described(catalog, "SELECT * FROM orders") == expected
    assert (
        catalog_for(CONN_ID, hook_params={"database": shop.database}).database.uri
        == f"{shop.namespace}/{shop.database}"
    )


def test_a_cursor_of_dictionaries(shop, monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, shop, extra={"cursor": "dictcursor"}))
    assert list(described(catalog, "SELECT * FROM mart.orders").values()) == [[("total", "numeric")]]


def test_a_name_with_quotes_stays_a_name(postgres, monkeypatch):
    postgres.run(r"""CREATE TABLE "it's \' {odd} 100%" (a int); CREATE TABLE other (b int)""")
    snapshot = look_up(catalog_of(hook_to(monkeypatch, postgres)), r'''SELECT * FROM "it's \' {odd} 100%"''')
    assert [table.path.table for table in snapshot.tables.values()] == [r"it's \' {odd} 100%"]


def test_a_locked_table_is_not_waited_for(shop, monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, shop, extra={"options": "-c lock_timeout=1000"}))
    with closing(shop.connect()) as task:
        task.execute("BEGIN; LOCK TABLE orders, mart.prices IN ACCESS EXCLUSIVE MODE")
        assert len(described(catalog, "SELECT * FROM orders, mart.prices")) == 2


def test_one_read_only_query_that_leaves_the_hook_alone(postgres, monkeypatch, caplog):
    postgres.run(f"CREATE TABLE a (x int); ALTER DATABASE {postgres.database} SET default_transaction_read_only = on")
    hook = hook_to(monkeypatch, postgres)
    before, connect, cursors = dict(vars(hook)), type(hook).get_conn, []

    def watched(hook):
        connection = connect(hook)
        cursors.append(mock.Mock(wraps=connection.cursor()))
        return mock.Mock(cursor=lambda: cursors[-1], close=connection.close)

    monkeypatch.setattr(type(hook), "get_conn", watched)
    assert len(described(catalog_of(hook), "INSERT INTO a SELECT * FROM b, c.d")) == 1
    # The time limit, and the query.
    assert ([cursor.execute.call_count for cursor in cursors], vars(hook)) == (
        [2],
        before,
    )
    assert PASSWORD not in caplog.text


def test_a_server_that_is_down_still_has_names(shop, monkeypatch):
    port = free_port()
    catalog = catalog_of(hook_to(monkeypatch, shop, port=port))
    assert catalog.database.dataset_name(["t"]) == (f"postgres://127.0.0.1:{port}", f"{shop.database}.public.t")
    with pytest.raises(Exception, match="refused"):
        look_up(catalog, "SELECT * FROM t")


def test_a_connection_with_no_database_has_stocks_names(postgres_server, monkeypatch):
    postgres_server.new_database("airflow").run("CREATE TABLE t (a int)")  # The login's name is the default.
    hook = hook_to(monkeypatch, postgres_server, schema=None)
    expected = {(postgres_server.namespace, "public.t"): [("a", "int4")]}
    assert described(catalog_of(hook), "SELECT * FROM t") == described_by_stock(hook, "SELECT * FROM t") == expected
