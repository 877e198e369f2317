import pytest

from airflow_ol_ext.databases.live import catalog_of
from tests.support.databases import described, described_by_stock, hook_to, look_up

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def shop(mariadb_server):
    server = mariadb_server.new_database()
    server.run(
        """CREATE TABLE orders (id int unsigned, Note varchar(9) COMMENT 'free text', audit int INVISIBLE);
        CREATE TABLE Orders (other int); CREATE VIEW notes AS SELECT Note FROM orders"""
    )
    return server


@pytest.mark.parametrize("client", ["mysqlclient", "mysql-connector-python"])
@pytest.mark.parametrize("table", ["orders", "Orders", "`notes`"])
def test_names_and_types_are_stocks(shop, monkeypatch, table, client):
    hook, sql = hook_to(monkeypatch, shop, extra={"client": client}), f"SELECT * FROM {table}"
    ours = described(catalog_of(hook), sql)
    assert len(ours) == 1
    assert ours == described_by_stock(hook, sql)


def test_views_comments_and_invisible_columns(shop, monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, shop, extra={"cursor": "dictcursor"}))
    snapshot = look_up(catalog, "SELECT * FROM orders, notes")
    orders = snapshot.table(["orders"])
    assert (orders.columns[1], orders.hidden) == (("Note", "varchar(9)", "free text"), {"audit"})
    assert (orders.is_view, snapshot.table(["notes"]).is_view) == (False, True)


def test_case_matters_where_the_server_says_so(shop, monkeypatch):
    assert described(catalog_of(hook_to(monkeypatch, shop)), "SELECT * FROM NOTES, missing") == {}


def test_the_hooks_database_and_another(shop, mariadb, monkeypatch):
    mariadb.run("CREATE TABLE orders (elsewhere int)")
    catalog = catalog_of(hook_to(monkeypatch, mariadb, {"schema": shop.database}), database=shop.database)
    names = {name for _, name in described(catalog, f"SELECT * FROM orders, {mariadb.database}.orders")}
    assert names == {f"{shop.database}.orders", f"{mariadb.database}.orders"}


def test_a_name_with_quotes_stays_a_name(mariadb, monkeypatch):
    mariadb.run(r"CREATE TABLE `it's \' {odd} 100%` (a int); CREATE TABLE other (b int)")
    snapshot = look_up(catalog_of(hook_to(monkeypatch, mariadb)), r"SELECT * FROM `it's \' {odd} 100%`")
    assert [table.path.table for table in snapshot.tables.values()] == [r"it's \' {odd} 100%"]
