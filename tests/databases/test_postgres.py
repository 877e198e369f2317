from contextlib import closing
from unittest import mock

import pytest

from airflow_ol_ext.databases.live import catalog_for, catalog_of
from airflow_ol_ext.extractors import LineageExtractor, Table
from airflow_ol_ext.sql._catalog import Defaults
from devstack.servers.process import HOST, PASSWORD, free_port
from tests.support.databases import CONN_ID, described, described_by_stock, hook_to, look_up
from tests.support.events import columns, dangling_edges, errors, event_at, names, sources
from tests.support.shop import sql_task
from tests.support.transfers import full_names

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
    found = [name for _, name in described(catalog, 'SELECT * FROM orders, "Customers"')]
    assert sorted(found) == [f"{shop.database}.mart.orders", f"{shop.database}.public.Customers"]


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


def test_one_read_only_session_that_leaves_the_hook_alone(postgres, monkeypatch, caplog):
    postgres.run(f"CREATE TABLE a (x int); ALTER DATABASE {postgres.database} SET default_transaction_read_only = on")
    hook = hook_to(monkeypatch, postgres)
    before, connect, cursors = dict(vars(hook)), type(hook).get_conn, []

    def watched(hook):
        connection = connect(hook)
        cursors.append(mock.Mock(wraps=connection.cursor()))
        return mock.Mock(cursor=lambda: cursors[-1], close=connection.close)

    monkeypatch.setattr(type(hook), "get_conn", watched)
    assert len(described(catalog_of(hook), "INSERT INTO a SELECT * FROM b, c.d")) == 1
    # The time limit, the search path and the columns.
    assert ([cursor.execute.call_count for cursor in cursors], vars(hook)) == ([3], before)
    assert PASSWORD not in caplog.text


def test_a_server_that_is_down_still_has_names(shop, monkeypatch):
    port = free_port()
    catalog = catalog_of(hook_to(monkeypatch, shop, port=port))
    assert catalog.database.dataset_name(["t"]) == (f"postgres://127.0.0.1:{port}", f"{shop.database}.public.t")
    with pytest.raises(Exception, match="refused"):
        look_up(catalog, "SELECT * FROM t")


def test_a_connection_with_no_database_reaches_that_of_its_login(postgres_server, monkeypatch):
    postgres_server.new_database("airflow").run("CREATE TABLE t (a int)")
    hook = hook_to(monkeypatch, postgres_server, schema=None)
    expected = {(postgres_server.namespace, "airflow.public.t"): [("a", "int4")]}
    assert described(catalog_of(hook), "SELECT * FROM t") == expected


def elsewhere(way, shop, monkeypatch, folder):
    """A hook that reaches ``shop``, though the connection's own fields do not say so."""
    place, blank = {"host": HOST, "port": shop.port, "dbname": shop.database}, dict.fromkeys(["host", "port", "schema"])
    if way == "extras":
        return hook_to(monkeypatch, shop, host="localhost", port=free_port(), schema="postgres", extra=place)
    if way == "hostaddr":
        return hook_to(monkeypatch, shop, host=None, extra={"hostaddr": HOST})
    variables = {"PGHOST": HOST, "PGPORT": shop.port, "PGDATABASE": shop.database}
    if way == "service":
        (folder / "services").write_text("[shop]\n" + "".join(f"{key}={value}\n" for key, value in place.items()))
        variables = {"PGSERVICEFILE": folder / "services", "PGDATABASE": "postgres"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    return hook_to(monkeypatch, shop, **blank, extra={"service": "shop"} if way == "service" else {})


@pytest.mark.parametrize("way", ["extras", "hostaddr", "variables", "service"])
def test_the_name_is_of_where_the_hook_connects(shop, monkeypatch, tmp_path, way):
    hook = elsewhere(way, shop, monkeypatch, tmp_path)
    assert tuple(hook.get_first("SELECT current_database(), inet_server_port()")) == (shop.database, shop.port)
    assert catalog_of(hook).database.dataset_name(["orders"]) == (shop.namespace, f"{shop.database}.public.orders")


@pytest.mark.parametrize("way", ["extras", "variables"])
def test_the_providers_false_name_does_not_stay_where_its_parse_is_used(shop, monkeypatch, tmp_path, way):
    elsewhere(way, shop, monkeypatch, tmp_path)
    sql = ["INSERT INTO mart.orders SELECT price FROM orders", "SELECT FROM WHERE ("]
    event = event_at("start", sql_task(sql, conn_id=CONN_ID))
    assert errors(event)
    assert [full_names(event[side]) for side in ("inputs", "outputs")] == [
        [f"{shop.namespace} {shop.database}.{schema}.orders"] for schema in ("public", "mart")
    ]
    assert not dangling_edges(event)


@pytest.mark.parametrize("name", ["Long" * 17, "x" + "é" * 40, "xx" + "É" * 40])
def test_long_names_are_cut_as_the_server_cuts_them(postgres, monkeypatch, name):
    hook = hook_to(monkeypatch, postgres)
    hook.run(f"CREATE SCHEMA {name}; CREATE TABLE {name}.{name} ({name} int)", autocommit=True)
    [(cut,)] = postgres.run("SELECT schemaname::text FROM pg_tables WHERE tablename = schemaname")
    sql = f'CREATE TABLE "{name}_copy" AS SELECT {name}_too FROM {name}.{name}'
    start = event_at("start", sql_task(sql, conn_id=CONN_ID))
    hook.run(sql, autocommit=True)
    [(copy,)] = postgres.run("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'")
    assert names(start["inputs"]) == [f"{postgres.database}.{cut}.{cut}"]
    assert names(start["outputs"]) == [f"{postgres.database}.public.{copy}"]
    assert (sources(start["outputs"][0], cut), errors(start)) == ({f"{cut}.{cut} IDENTITY"}, [])


def test_a_long_column_that_a_person_names_is_cut_too(postgres, monkeypatch):
    name = "long" * 17
    postgres.run(f"CREATE TABLE t ({name} int)")
    hook_to(monkeypatch, postgres)

    class Described(LineageExtractor):
        def describe(self, lineage):
            lineage.writes(Table(CONN_ID, "t", columns=[name]))

    [table] = event_at("start", sql_task("SELECT 1", conn_id=CONN_ID), Described)["outputs"]
    assert columns(table) == [(name[:63], "int4")]
