import sqlite3
from contextlib import closing

import pytest

from airflow_ol_ext.databases.live import catalog_for, catalog_of
from airflow_ol_ext.sql._catalog import Defaults, TableName
from tests.support.databases import CONN_ID, definitions, described, hook_to, look_up, texts, whole


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my shop, old.db"


def namespace_of(file):
    """Marquez refuses a space or a comma."""
    return f"sqlite://{file.parent}/my_shop__old.db"


@pytest.fixture
def hook(file, monkeypatch):
    return hook_to(monkeypatch, {"conn_type": "sqlite", "host": str(file)})


def run(file, sql):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(sql)


def test_names_and_columns(hook, file):
    run(file, "CREATE TABLE Orders (id INTEGER, Note TEXT, untyped)")
    catalog = catalog_of(hook)
    assert (catalog.database.dialect, catalog.database.uri, catalog.database.defaults) == (
        "sqlite",
        namespace_of(file),
        Defaults(None, "main"),
    )
    assert described(catalog, "SELECT * FROM ORDERS, main.orders, missing") == {
        (namespace_of(file), "main.Orders"): [("id", "INTEGER"), ("Note", "TEXT"), ("untyped", None)]
    }


def test_the_engine_gets_the_catalogs_spelling(hook, file):
    run(file, "CREATE TABLE Orders (Id)")
    known = look_up(catalog_for(CONN_ID), "SELECT 1 FROM orders").find(TableName(("orders",), ("orders",), (False,)))
    assert (known.parts, known.columns) == (("main", "Orders"), ("Id",))


def test_a_relative_path_and_options_give_the_same_namespace(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    hook = hook_to(monkeypatch, {"conn_type": "sqlite", "host": file.name, "extra": {"mode": "rwc"}})
    assert catalog_of(hook).database.namespace == namespace_of(file)


def test_views_and_generated_columns(hook, file):
    run(file, "CREATE TABLE t (a, twice AS (a * 2), b); CREATE VIEW v AS SELECT a FROM t")
    snapshot = look_up(catalog_of(hook), "SELECT * FROM t, v")
    assert (snapshot.table(["t"]).is_view, snapshot.table(["v"]).is_view) == (False, True)
    assert snapshot.table(["t"]).generated == {"twice"}


def test_a_broken_view_costs_only_itself(hook, file):
    run(file, "CREATE TABLE t (a); CREATE VIEW v AS SELECT * FROM gone")
    snapshot = look_up(catalog_of(hook), "SELECT * FROM t, v")
    assert {path.table: len(table.columns) for path, table in snapshot.tables.items()} == {"t": 1, "v": 0}
    assert definitions(snapshot) == {"v": "CREATE VIEW v AS SELECT * FROM gone"}


def test_definitions(hook, file):
    trigger = "CREATE TRIGGER noted AFTER UPDATE OF a ON T WHEN new.a > 0 BEGIN DELETE FROM log; END"
    run(
        file,
        f"""CREATE TABLE t (a decimal(9, 2) DEFAULT ', x AS (', -- b, AS (
          "b ""c" AS (max(a, ')')), [d e] int GENERATED ALWAYS AS (CAST(a AS int)) STORED, CHECK (a > 0));
        CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT); CREATE VIEW v (n) AS SELECT a FROM t; {trigger}""",
    )
    snapshot = look_up(catalog_of(hook), "SELECT * FROM t, V, log", ["f"])
    assert definitions(snapshot) == {"v": "CREATE VIEW v (n) AS SELECT a FROM t"}
    assert snapshot.table(["t"]).computed == (('b "c', "max(a, ')')"), ("d e", "CAST(a AS int)"))
    assert texts(snapshot.table(["t"]).triggers) == [("noted", trigger)]
    assert whole(catalog_of(hook)).tables == snapshot.tables


def test_a_name_with_quotes_stays_a_name(hook, file):
    run(file, """CREATE TABLE "it's ""{odd}"" 100%" (a); CREATE TABLE other (b)""")
    snapshot = look_up(catalog_of(hook), '''SELECT * FROM "it's ""{odd}"" 100%"''')
    assert [table.path.table for table in snapshot.tables.values()] == ["""it's "{odd}" 100%"""]


def test_no_file_is_created(hook, file):
    assert look_up(catalog_of(hook), "SELECT * FROM t").tables == {}
    assert list(file.parent.iterdir()) == []


def test_a_writer_is_neither_waited_for_nor_held_up(hook, file):
    run(file, "CREATE TABLE t (a)")
    with closing(sqlite3.connect(file, timeout=0)) as task:
        task.execute("INSERT INTO t VALUES (1)")
        assert look_up(catalog_of(hook), "SELECT * FROM t").table(["t"])
        task.commit()


def test_a_look_up_that_a_lock_holds_up_ends_by_itself(hook, file, monkeypatch):
    run(file, "CREATE TABLE t (a)")
    monkeypatch.setattr("airflow_ol_ext.databases.platform.seconds_left", lambda: 0.05)
    with closing(sqlite3.connect(file, timeout=0)) as task:
        task.execute("BEGIN EXCLUSIVE")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            look_up(catalog_of(hook), "SELECT * FROM t")
        task.execute("DROP TABLE t")
        task.commit()


def test_a_file_that_is_no_database_raises(hook, file):
    file.write_text("not a database, and long enough to have a header")
    with pytest.raises(sqlite3.DatabaseError, match="not a database"):
        look_up(catalog_of(hook), "SELECT * FROM t")


def test_a_database_in_memory(monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, {"conn_type": "sqlite", "host": ":memory:"}))
    assert catalog.database.dataset_name(["t"]) == ("sqlite://:memory:", "main.t")
    assert look_up(catalog, "SELECT * FROM t").tables == {}


def test_a_subclass_is_recognised_and_left_as_it_was(hook, file):
    run(file, "CREATE TABLE t (a)")
    own = type("TeamHook", (type(hook),), {})(CONN_ID)
    before = dict(vars(own))
    catalog = catalog_of(own)
    assert look_up(catalog, "SELECT * FROM t").table(["t"])
    assert (catalog.database.dialect, vars(own)) == ("sqlite", before)
