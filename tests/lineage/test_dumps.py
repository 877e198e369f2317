"""A replayed dump has the edges of its event."""

import json
import sqlite3
import stat
from contextlib import closing

import pytest

from airflow_ol_ext.cli.main import main
from tests.python_tasks.conftest import collector  # noqa: F401
from tests.python_tasks.running import begin_task, direct_edges, event_after
from tests.support.events import event_at
from tests.support.shop import sql_task


@pytest.fixture
def replay(shop, configure, tmp_path, capsys):
    configure(dump_folder=tmp_path / "dumps")

    def edges():
        [path] = (tmp_path / "dumps").iterdir()
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        capsys.readouterr()
        assert main(["sql", str(path), "--format", "json"]) == 0
        found = [edge for edge in json.loads(capsys.readouterr().out)["columns"] if edge["type"] == "DIRECT"]
        return {"{target}.{column} <- {source}.{field}".format(**edge) for edge in found}

    return edges


def run(shop, sql):
    with closing(sqlite3.connect(shop)) as connection:
        connection.executescript(sql)


def test_generated_columns(shop, replay):
    run(shop, "CREATE TABLE t (x, twice AS (x * 2), y); CREATE TABLE s (a, b)")
    event = event_at("start", sql_task("INSERT INTO t SELECT a, b FROM s"))
    assert (
        replay()
        == direct_edges(event, 2)
        == {"main.t.x <- main.s.a", "main.t.y <- main.s.b", "main.t.twice <- main.t.x"}
    )


def test_a_look_up_that_failed(shop, replay):
    shop.write_text("no database" * 100)
    event = event_at("start", sql_task("INSERT INTO totals SELECT orderkey FROM orders"))
    assert replay() == direct_edges(event, 2) == set()


def test_a_catalog_that_the_script_changed(shop, replay):
    script = "CREATE TABLE copy AS SELECT * FROM totals; ALTER TABLE totals ADD later; ALTER TABLE orders RENAME TO o"
    run(shop, script)
    event = event_at("complete", sql_task(script))
    assert replay() == direct_edges(event, 2) != set()


@pytest.mark.usefixtures("collector")
def test_sql_that_hooks_sent_in_a_loop(replay):
    begin_task()
    one_round = [
        "CREATE TABLE w AS SELECT name FROM customer",
        "INSERT INTO totals (note) SELECT * FROM w",
        "DROP TABLE w",
    ]
    event = event_after("DROP TABLE IF EXISTS w", *one_round, *one_round[:2], "DROP TABLE IF EXISTS w")
    assert replay() == direct_edges(event, 2)
    assert direct_edges(event, 2) == {"main.totals.note <- main.customer.name"}


def test_columns_that_are_named_like_secrets(shop, replay):
    run(shop, "CREATE TABLE token (password, secret)")
    event = event_at("start", sql_task("CREATE TABLE twin AS SELECT * FROM token"))
    assert replay() == direct_edges(event, 2) != set()


@pytest.mark.parametrize(
    ("dialect", "definition"),
    [
        ("sqlite", "CREATE TABLE t (x, twice AS (x * 2), y)"),
        (None, "CREATE TABLE t (x INT, twice INT GENERATED ALWAYS AS (x * 2) STORED, y INT)"),
        ("tsql", "CREATE TABLE dbo.t (id INT IDENTITY(1, 1) PRIMARY KEY, x INT, twice AS x * 2 PERSISTED, y INT)"),
        ("redshift", "CREATE TABLE t (id INT IDENTITY(0, 1), x INT, y INT)"),
        ("mysql", "CREATE TABLE t (x INT, h INT DEFAULT 1 INVISIBLE, y INT)"),
        ("mysql", "CREATE TABLE `t` (`x` int, `h` int DEFAULT NULL /*!80023 INVISIBLE */, `y` int)"),
        ("mysql", "CREATE TABLE t (x INT, y INT); ALTER TABLE t ADD h INT INVISIBLE FIRST"),
        ("oracle", "CREATE TABLE t (h NUMBER INVISIBLE, x NUMBER, y NUMBER)"),
        ("clickhouse", "CREATE TABLE t (x Int8, h Int8 MATERIALIZED x, i Int8 ALIAS x, y Int8) ENGINE = Memory"),
        ("postgres", "CREATE TABLE t (x INT REFERENCES alias (id), y INT)"),
    ],
)
def test_a_schema_file_says_which_columns_an_insert_passes_over(dialect, definition, tmp_path, capsys):
    (tmp_path / "schema.sql").write_text(definition)
    (tmp_path / "load.sql").write_text("INSERT INTO t SELECT a, b FROM s")
    options = [
        "--schema",
        str(tmp_path / "schema.sql"),
        "--format",
        "json",
        *(["--dialect", dialect] if dialect else []),
    ]
    assert main(["sql", str(tmp_path / "load.sql"), *options]) == 0
    edges = [edge for edge in json.loads(capsys.readouterr().out)["columns"] if edge["source"].lower() == "s"]
    assert {(edge["field"].lower(), edge["column"].lower()) for edge in edges} == {("a", "x"), ("b", "y")}
