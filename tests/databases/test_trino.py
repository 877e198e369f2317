import pytest

from airflow_ol_ext.databases.live import catalog_of
from tests.support.databases import described, described_by_stock, hook_to, look_up

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def shop(trino_server):
    server = trino_server.new_schema()
    server.run(
        "CREATE TABLE orders (id bigint, tags array(varchar))",
        f"CREATE TABLE archive.{server.schema}.orders (old_id integer)",
        "CREATE VIEW ids AS SELECT id FROM orders",
    )
    return server


def test_names_and_types_are_stocks_across_catalogs(shop, monkeypatch):
    hook, sql = hook_to(monkeypatch, shop), f"SELECT * FROM orders, {shop.schema}.ids, archive.{shop.schema}.orders"
    ours = described(catalog_of(hook), sql)
    assert len(ours) == 3
    assert ours == described_by_stock(hook, sql)


def test_case_views_and_odd_names(shop, monkeypatch):
    snapshot = look_up(catalog_of(hook_to(monkeypatch, shop)), '''SELECT * FROM "ORDERS", Ids, "it's"''')
    assert {table.parts: table.is_view for table in snapshot.tables.values()} == {
        ("lake", shop.schema, "orders"): False,
        ("lake", shop.schema, "ids"): True,
    }
