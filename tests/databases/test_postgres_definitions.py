from contextlib import closing

import pytest

from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.databases.platform import Client
from airflow_ol_ext.databases.platforms.postgres import POSTGRES
from airflow_ol_ext.databases.snapshot import Snapshot
from devstack.servers.process import fresh_name
from tests.support.databases import definitions, hook_to, look_up, texts, whole

pytestmark = pytest.mark.server

SHOP = """
CREATE EXTENSION pgcrypto;
CREATE SCHEMA "Mart";
CREATE TABLE plain (id serial PRIMARY KEY);
CREATE TABLE orders (id int REFERENCES plain, price int, gross int GENERATED ALWAYS AS (price * 2) STORED);
CREATE VIEW prices (cost) AS SELECT price FROM orders;
CREATE VIEW numbers AS SELECT id FROM plain;
CREATE MATERIALIZED VIEW "Mart".costs AS SELECT cost FROM prices;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SET search_path = "Mart", public AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER noted AFTER UPDATE OF price ON orders FOR EACH ROW WHEN (NEW.price > 0) EXECUTE FUNCTION note();
CREATE TRIGGER idle AFTER INSERT ON orders EXECUTE FUNCTION note();
ALTER TABLE orders DISABLE TRIGGER idle;
CREATE RULE kept AS ON DELETE TO prices DO INSTEAD NOTHING;
CREATE TABLE events (day int) PARTITION BY LIST (day);
CREATE TABLE monday PARTITION OF events FOR VALUES IN (1);
CREATE TRIGGER everywhere AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER only_here AFTER INSERT ON monday FOR EACH ROW EXECUTE FUNCTION note();
CREATE TABLE mother (a int); CREATE TABLE father (b int); CREATE TABLE child () INHERITS (mother, father);
CREATE FUNCTION tax(net int, rate int DEFAULT 2) RETURNS int STABLE LANGUAGE sql AS 'SELECT net * rate';
CREATE FUNCTION tax(net text) RETURNS text LANGUAGE sql AS 'SELECT net';
CREATE PROCEDURE "Mart".load(INOUT n int) LANGUAGE sql AS 'SELECT 1';
CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int);
"""


@pytest.fixture(scope="module")
def shop(postgres_server):
    server = postgres_server.new_database()
    server.run(SHOP)
    return server


@pytest.fixture
def catalog(shop, monkeypatch):
    return catalog_of(hook_to(monkeypatch, shop))


def test_views_name_their_tables_in_full(catalog):
    snapshot = look_up(catalog, 'SELECT * FROM prices, "Mart".costs')
    assert definitions(snapshot) == {
        "prices": 'CREATE VIEW "public"."prices" ("cost") AS SELECT orders.price AS cost FROM public.orders',
        "costs": 'CREATE MATERIALIZED VIEW "Mart"."costs" ("cost") AS SELECT prices.cost FROM public.prices',
    }
    assert snapshot.table(["Mart", "costs"]).definition.kind == "materialized view"


def test_enabled_triggers_rules_and_generated_columns(catalog, shop):
    snapshot = look_up(catalog, "SELECT * FROM orders, prices, plain")
    [trigger] = snapshot.table(["orders"]).triggers
    assert trigger.parts == (shop.database, "public", "orders", "noted")
    assert trigger.sql == (
        "CREATE TRIGGER noted AFTER UPDATE OF price ON public.orders FOR EACH ROW WHEN ((new.price > 0))"
        " EXECUTE FUNCTION public.note()"
    )
    assert texts(snapshot.table(["prices"]).triggers) == [
        ("kept", "CREATE RULE kept AS ON DELETE TO public.prices DO INSTEAD NOTHING;")
    ]
    assert snapshot.table(["orders"]).computed == (("gross", "(price * 2)"),)
    definition, [foreign_key], computed = snapshot.table(["plain"])[-3:]
    assert (definition, computed) == (None, ())
    assert foreign_key.sql.endswith("ON TRUNCATE TO public.plain DO ALSO TRUNCATE public.orders CASCADE")


def test_partitions_and_children(catalog):
    snapshot = look_up(catalog, "SELECT * FROM events, monday, child")
    assert definitions(snapshot) == {
        "monday": "CREATE TABLE public.monday PARTITION OF public.events",
        "child": "CREATE TABLE public.child () INHERITS (public.mother, public.father)",
    }
    assert [[name for name, _ in texts(snapshot.table([name]).triggers)] for name in ("events", "monday")] == [
        ["everywhere", "monday.only_here"],
        ["everywhere", "only_here"],
    ]


def test_routines_but_no_built_in_one(catalog):
    asked = ["tax", "total", "Mart.load", "note", "load", "digest", "pg_sleep", "pg_catalog.lpad"]
    snapshot = look_up(catalog, routines=asked)
    digest, load, note, by_number, by_text, total = (text for _, text in texts(snapshot.routines))
    assert digest == 'CREATE FUNCTION public.digest(VARIADIC "any") LANGUAGE c IMMUTABLE'
    assert load.startswith('CREATE OR REPLACE PROCEDURE "Mart".load(INOUT n integer) LANGUAGE sql AS')
    assert "BEGIN RETURN NEW; END" in note
    assert "tax(net integer, rate integer DEFAULT 2) RETURNS integer LANGUAGE sql STABLE AS" in by_number
    assert "tax(net text)" in by_text
    assert total == "CREATE AGGREGATE public.total (integer) (SFUNC = int4pl, STYPE = integer)"
    assert {each.parts[-1]: each.schemas for each in snapshot.routines if each.schemas} == {"note": ("Mart", "public")}


def test_plain_tables_and_built_ins_take_no_further_statement(catalog, monkeypatch):
    sent, fetch = [], Client.fetch
    monkeypatch.setattr(POSTGRES.catalog, "fetch", lambda client, sql: sent.append(sql) or fetch(client, sql))
    assert look_up(catalog, "SELECT * FROM plain, mother", ["digest", "pg_sleep"]).table(["plain"])
    assert len(sent) == 1


def test_a_locked_table_costs_only_the_views_that_name_it(catalog, shop):
    with closing(shop.connect()) as task:
        task.execute("BEGIN; LOCK TABLE orders IN ACCESS EXCLUSIVE MODE")
        snapshot = look_up(catalog, "SELECT * FROM prices, numbers, orders")
    assert "lock timeout" in snapshot.table(["prices"]).definition.problem
    assert snapshot.table(["numbers"]).definition.sql.endswith("FROM public.plain")
    orders = snapshot.table(["orders"])
    assert (len(orders.columns), orders.computed) == (3, ())
    assert [(name, "lock timeout" in text) for name, text in texts(orders.triggers)] == [
        ("gross", True),
        ("noted", True),
    ]


def test_a_login_holds_no_lock_between_look_ups(catalog, shop):
    with closing(catalog):
        assert catalog.snapshot([["prices"]]).table(["prices"]).definition.sql
        shop.run("BEGIN; LOCK TABLE orders, prices IN ACCESS EXCLUSIVE MODE NOWAIT; COMMIT")
        assert catalog.snapshot([["orders"]]).table(["orders"]).computed


def test_a_late_text_costs_no_columns(catalog, monkeypatch):
    monkeypatch.setitem(POSTGRES.catalog.texts, "view", "SELECT pg_sleep(60)")
    monkeypatch.setattr("airflow_ol_ext.databases.platform.seconds_left", lambda: 3)
    view = look_up(catalog, "SELECT * FROM numbers").table(["numbers"])
    assert (len(view.columns), "statement timeout" in view.definition.problem) == (1, True)


def test_a_catalog_that_is_withheld_costs_no_columns_and_is_named(postgres, monkeypatch):
    role = fresh_name()
    postgres.run(f"CREATE ROLE {role} LOGIN PASSWORD 'few'; CREATE TABLE t (a int); REVOKE ALL ON pg_proc FROM PUBLIC")
    snapshot = look_up(catalog_of(hook_to(monkeypatch, postgres, login=role, password="few")), "SELECT a FROM t", ["f"])
    cause = "the look-up failed: permission denied for table pg_proc"
    assert snapshot.table(["t"]).columns == (("a", "int4", None),)
    assert texts([*snapshot.table(["t"]).triggers, *snapshot.routines]) == [("*", cause), ("f", cause)]


def test_the_whole_database_is_what_look_ups_give(catalog, shop, monkeypatch):
    steps = []
    snapshot = whole(catalog, progress=lambda *step: steps.append(step))
    assert (len(snapshot.tables), len(snapshot.routines), steps) == (10, 5, [(0, 2), (1, 2), (2, 2)])
    with closing(catalog_of(hook_to(monkeypatch, shop))) as again:
        asked = again.snapshot(list(snapshot.tables), [routine.parts for routine in snapshot.routines])
    assert (asked.tables, set(asked.routines)) == (snapshot.tables, set(snapshot.routines))
    assert Snapshot.from_json(snapshot.as_json()).tables == snapshot.tables


@pytest.mark.parametrize(
    ("schemas", "excluded", "found"),
    [(["ma*"], [], {"Mart"}), (["*"], ["M*"], {"public"}), (["pg_catalog"], [], {"pg_catalog"}), (["none"], [], set())],
)
def test_schemas_are_chosen_by_pattern(catalog, schemas, excluded, found):
    assert {path.schema for path in whole(catalog, *schemas, exclude_schemas=excluded).tables} == found
