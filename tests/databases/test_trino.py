import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.databases.platforms import trino
from tests.support.databases import CONN_ID, definitions, described, described_by_stock, hook_to, look_up, whole
from tests.support.events import columns, dataset, errors, event_at
from tests.support.shop import sql_task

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


def test_a_views_definition_and_a_whole_schema(shop, monkeypatch):
    hook = hook_to(monkeypatch, shop)
    snapshot = look_up(catalog_of(hook), "SELECT * FROM orders, ids", ["f"])
    assert definitions(snapshot) == {"ids": f'CREATE VIEW "{shop.schema}"."ids" ("id") AS SELECT id FROM orders'}
    assert (snapshot.table(["orders"]).triggers, snapshot.routines) == ((), ())
    assert whole(catalog_of(hook), shop.schema).tables == snapshot.tables


def test_a_catalog_that_does_not_exist_costs_only_itself(shop, monkeypatch):
    hook_to(monkeypatch, shop)
    event = event_at("start", sql_task("SELECT o.id FROM orders o, later.s.t", conn_id=CONN_ID))
    assert (columns(dataset(event["inputs"], "orders"))[0], errors(event)) == (("id", "bigint"), [])


@pytest.mark.parametrize(("seconds", "cause"), [(600, "USER_CANCELED"), (3, "EXCEEDED_TIME_LIMIT")])
def test_a_slow_look_up_is_ended_on_the_server(shop, monkeypatch, seconds, cause):
    """By us when it is given up, and by the server's own limit if nobody is left to do that."""
    endless = "SELECT sum(a * b + c) FROM UNNEST(sequence(1, 9999)) x(a), UNNEST(sequence(1, 9999)) y(b), "
    endless += f"UNNEST(sequence(1, 9999)) z(c) -- {cause}"
    monkeypatch.setattr(trino._QUERY, "sql", endless)
    monkeypatch.setattr(trino._QUERY, "sources", "")
    monkeypatch.setattr("airflow_ol_ext.databases.platform.seconds_left", lambda: seconds)

    def wait_for(state):
        asked = f"SELECT error_code FROM system.runtime.queries WHERE query = '{endless}' AND state IN {state}"
        give_up = time.monotonic() + 60
        while not (rows := shop.run(asked)) and time.monotonic() < give_up:
            time.sleep(0.1)
        return rows

    catalog = catalog_of(hook_to(monkeypatch, shop))
    with ThreadPoolExecutor() as pool:
        pool.submit(catalog.snapshot, [["orders"]])
        if cause == "USER_CANCELED":
            wait_for("('RUNNING')")
            catalog.close()
        assert wait_for("('FAILED')") == [[cause]]
