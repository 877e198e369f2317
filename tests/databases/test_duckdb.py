import fcntl
import subprocess
import sys

import duckdb
import pytest

from airflow_ol_ext.databases.live import catalog_of
from tests.support.databases import definitions, described, hook_to, look_up, texts, whole
from tests.support.events import errors, event_at, sources
from tests.support.transfers import connect, full_names

pytest.importorskip("airflow.providers.duckdb", reason="the DuckDB provider needs a newer common.sql")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "shop.v2.duckdb"


@pytest.fixture
def catalog(file, monkeypatch):
    return catalog_of(hook_to(monkeypatch, {"conn_type": "duckdb", "host": str(file)}))


def is_locked(file):
    attempt = f"import fcntl; fcntl.lockf(open({str(file)!r}, 'r+'), {fcntl.LOCK_EX | fcntl.LOCK_NB})"
    return subprocess.run([sys.executable, "-c", attempt], capture_output=True).returncode != 0


def test_a_file_that_the_task_has_locked_is_read_and_stays_locked(catalog, file):
    with duckdb.connect(file) as task:
        task.execute("CREATE TABLE Orders (id INTEGER, price DECIMAL(9, 2), twice AS (id * 2)); CREATE SCHEMA mart")
        task.execute("CREATE VIEW mart.prices AS SELECT price FROM orders")
        name = task.execute("SELECT current_database()").fetchone()[0]
        snapshot = look_up(catalog, f"SELECT * FROM orders, MART.prices, {name}.orders")
        assert is_locked(file)
    assert catalog.database.dataset_name(snapshot.table(["orders"]).parts) == (
        f"duckdb://{file}",
        f"{name}.main.Orders",
    )
    assert [column[:2] for column in snapshot.table(["orders"]).columns] == [
        ("id", "INTEGER"),
        ("price", "DECIMAL(9,2)"),
        ("twice", "INTEGER"),
    ]
    assert snapshot.table(["orders"]).generated == {"twice"}
    assert snapshot.table(["mart", "prices"]).is_view
    assert snapshot.table([name, "orders"]) is snapshot.table(["orders"])


def test_definitions(catalog, file, monkeypatch):
    has_triggers = not duckdb.__version__.startswith("1.")
    with duckdb.connect(file) as connection:
        connection.execute("""CREATE TABLE t (a int[] DEFAULT [1, 2], "b c" AS (a[1] * 2)); CREATE SCHEMA mart;
            CREATE VIEW mart.v (n) AS SELECT a FROM t; CREATE TABLE log (a int);
            CREATE MACRO Tax() AS 1, (net) AS net * 2;
            CREATE MACRO mart.above(n) AS TABLE SELECT a FROM log WHERE a > n""")
        if has_triggers:
            connection.execute("CREATE TRIGGER noted AFTER INSERT ON log FOR EACH STATEMENT DELETE FROM t")
    snapshot = whole(catalog)
    assert definitions(snapshot) == {"v": "CREATE VIEW mart.v (n) AS SELECT a FROM t;"}
    assert [(name, "a[1] * 2" in text) for name, text in snapshot.table(["t"]).computed] == [("b c", True)]
    assert [name for name, _ in texts(snapshot.table(["log"]).triggers)] == ["noted"] * has_triggers
    assert [text for _, text in texts(snapshot.routines)] == [
        'CREATE MACRO "Tax"("net") AS (net * 2)',
        'CREATE MACRO "Tax"() AS 1',
        'CREATE MACRO "above"("n") AS TABLE SELECT a FROM log WHERE (a > n)',
    ]
    catalog = catalog_of(hook_to(monkeypatch, {"conn_type": "duckdb", "host": str(file)}))
    assert len(look_up(catalog, routines=["tax", "above", "list_sum"]).routines) == 2


def test_no_file_is_created(catalog, file):
    assert described(catalog, "SELECT * FROM orders") == {}
    assert list(file.parent.iterdir()) == []


def test_a_damaged_file_raises_with_its_name(catalog, file):
    file.write_bytes(b"x" * 20_000)
    with pytest.raises(OSError, match=r"shop\.v2\.duckdb.*not a valid DuckDB"):
        look_up(catalog, "SELECT * FROM orders")


def test_the_hooks_own_path_wins(file, monkeypatch):
    hook = hook_to(monkeypatch, {"conn_type": "duckdb", "host": "/other.duckdb"}, {"database": str(file)})
    assert catalog_of(hook, database=str(file)).database.dataset_name(["t"]) == (f"duckdb://{file}", "shop.main.t")


def test_no_connection_means_memory():
    from airflow.providers.duckdb.hooks.duckdb import DuckDBHook

    hook = DuckDBHook()
    hook.airflow_connection = None
    assert catalog_of(hook).database.dataset_name(["t"]) == ("duckdb://:memory:", "memory.main.t")


def test_motherducks_token_is_in_no_name(monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, {"conn_type": "duckdb", "schema": "shop", "password": "hunter2"}))
    assert (catalog.database.uri, catalog.database.dataset_name(["t"])) == (
        "duckdb://md:shop",
        ("duckdb://md:shop", "shop.main.t"),
    )


def test_the_providers_operator_from_start_to_end(file, monkeypatch):
    monkeypatch.setattr("airflow_ol_ext.compat.provider.execution_timeout", lambda: 120)
    from airflow.providers.duckdb.operators.duckdb import DuckDBExecuteQueryOperator

    with duckdb.connect(file) as connection:
        connection.execute("CREATE TABLE Orders (Price INTEGER)")
    connect(monkeypatch, duckdb_default={"conn_type": "duckdb"})
    task = DuckDBExecuteQueryOperator(task_id="copy", sql="CREATE TABLE copy AS FROM orders", database=str(file))
    start = event_at("start", task)
    task.execute({"ti": None})
    for event in (start, event_at("complete", task)):
        assert (errors(event), full_names(event["outputs"])) == ([], [f"duckdb://{file} shop.main.copy"])
        assert sources(event["outputs"][0], "Price") == {"Orders.Price IDENTITY"}
