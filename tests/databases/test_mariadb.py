import time
from contextlib import closing

import pytest

from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.databases.platforms.mysql import MYSQL
from devstack.servers.process import HOST, fresh_name
from tests.support.databases import CONN_ID, definitions, described, described_by_stock, hook_to, look_up, texts, whole
from tests.support.events import errors, event_at, unseen
from tests.support.shop import sql_task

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
    # Stock also takes the tables of that name in the server's other databases.
    assert ours == {name: it for name, it in described_by_stock(hook, sql).items() if name[1].startswith(shop.database)}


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
    with closing(catalog_of(hook_to(monkeypatch, mariadb))) as catalog:
        snapshot = catalog.snapshot([[r"it's \' {odd} 100%"]], [[r"it's \' {odd} 100%"]])
    assert [table.path.table for table in snapshot.tables.values()] == [r"it's \' {odd} 100%"]


LONG_NOTE = "it''s é " * 400


@pytest.fixture(scope="module")
def busy(mariadb_server):
    server = mariadb_server.new_database()
    server.run(
        f"""CREATE TABLE t (a int, b varchar(9) AS (concat(a, 'x'))); CREATE TABLE log (a int);
        CREATE VIEW v (n) AS SELECT a FROM t;
        CREATE TRIGGER logged AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.a);
        CREATE PROCEDURE Fill(IN n int, OUT note text) SET note = '{LONG_NOTE}';
        CREATE FUNCTION fill(n int) RETURNS int DETERMINISTIC RETURN n"""
    )
    return server


@pytest.mark.parametrize("client", ["mysqlclient", "mysql-connector-python"])
def test_definitions(busy, monkeypatch, client):
    hook, schema = hook_to(monkeypatch, busy, extra={"client": client, "charset": "utf8mb4"}), busy.database
    snapshot = look_up(catalog_of(hook), "SELECT * FROM v, t, log", ["FILL", "sleep"])
    assert definitions(snapshot) == {
        "v": f"CREATE VIEW `{schema}`.`v` (`n`) AS select `{schema}`.`t`.`a` AS `n` from `{schema}`.`t`"
    }
    [trigger], [(_, procedure), (_, function)] = snapshot.table(["t"]).triggers, texts(snapshot.routines)
    assert trigger.sql.endswith("TRIGGER logged AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.a)")
    assert procedure.endswith(f"PROCEDURE `Fill`(IN n int, OUT note text) SET note = '{LONG_NOTE}'")
    assert function.endswith("FUNCTION `fill`(n int) RETURNS int(11) DETERMINISTIC RETURN n")
    assert {each.schemas for each in (trigger, *snapshot.routines)} == {(schema,)}
    assert snapshot.table(["t"]).computed == (("b", "concat(`a`,'x')"),)
    everything = whole(catalog_of(hook), schema)
    assert (everything.tables, everything.routines) == (snapshot.tables, snapshot.routines)


def test_what_a_user_may_use_but_not_read_is_named(busy, monkeypatch):
    user = fresh_name()
    busy.run(f"GRANT SELECT, INSERT, EXECUTE ON {busy.database}.* TO {user}@'{HOST}' IDENTIFIED BY 'few'")
    catalog = catalog_of(hook_to(monkeypatch, busy, login=user, password="few"))
    snapshot = whole(catalog)
    assert definitions(snapshot) == {"v": "this user may not read its text"}
    assert {routine.problem for routine in snapshot.routines} == {"this user may not read its text"}
    [trigger] = snapshot.table(["t"]).triggers
    assert "TRIGGER" in trigger.problem


@pytest.mark.parametrize(
    ("grant", "sql", "is_hidden"),
    [
        ("SELECT ON {}.*", "INSERT INTO log VALUES (1)", True),
        ("SELECT ON {}.*", "SELECT a FROM log", False),
        ("SELECT ON {}.*", "TRUNCATE log", False),
        ("SELECT, INSERT ON {}.*", "INSERT INTO log VALUES (1)", False),
        ("SELECT, TRIGGER ON `{}%`.*", "INSERT INTO log VALUES (1)", False),
        ("SELECT, TRIGGER ON {}.log", "INSERT INTO log VALUES (1)", False),
    ],
)
def test_a_write_to_a_table_whose_triggers_are_not_listed_is_unseen(busy, monkeypatch, grant, sql, is_hidden):
    user = fresh_name()
    busy.run(f"GRANT {grant.format(busy.database)} TO {user}@'{HOST}' IDENTIFIED BY 'few'")
    hook_to(monkeypatch, busy, login=user, password="few")
    event = event_at("complete", sql_task(sql, conn_id=CONN_ID))
    assert (errors(event), [each["cause"] for each in unseen(event)]) == ([], ["triggers"] * is_hidden)


@pytest.mark.parametrize(
    ("client", "time_limit"),
    [("mysqlclient", "the server's"), ("mysql-connector-python", "the server's"), ("mysqlclient", "ours alone")],
)
def test_a_look_up_that_hangs_gives_its_connection_back(mariadb, monkeypatch, client, time_limit):
    user = fresh_name()
    mariadb.run(f"CREATE TABLE t (a int); CREATE USER {user}@'{HOST}' IDENTIFIED BY 'one' WITH MAX_USER_CONNECTIONS 1")
    mariadb.run(f"GRANT SELECT ON {mariadb.database}.* TO {user}@'{HOST}'")
    hook = hook_to(monkeypatch, mariadb, login=user, password="one", extra={"client": client})
    task = sql_task("SELECT * FROM t", conn_id=CONN_ID)
    assert errors(event_at("start", task)) == []  # Imports are not to count against so short a deadline.
    # The information schema waits for no lock, so the query is made to.
    monkeypatch.setattr(MYSQL.catalog, "sql", MYSQL.catalog.sql + " AND EXISTS (SELECT * FROM t)")
    if time_limit == "ours alone":
        monkeypatch.setattr("airflow_ol_ext.databases.platform.seconds_left", lambda: 600)
    monkeypatch.setenv("AIRFLOW__OL_EXT__DEADLINE", "2")
    with closing(mariadb.connect()) as blocker:
        blocker.cursor().execute("LOCK TABLES t WRITE")
        assert errors(event_at("start", task))[0].startswith("Columns are known from the SQL alone")
        give_up = time.monotonic() + 30  # The server looks for a client that has gone only once a second.
        while mariadb.run(f"SELECT 1 FROM information_schema.processlist WHERE user = '{user}'"):
            assert time.monotonic() < give_up
            time.sleep(0.1)
        assert tuple(hook.get_first("SELECT 1")) == (1,)
