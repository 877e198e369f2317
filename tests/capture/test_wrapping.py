"""When things are wrapped, and what is said where they are not."""

import importlib.util
import json
import sqlite3
import sys
import threading
import weakref

import pytest

from airflow_ol_ext import capture, settings
from airflow_ol_ext.capture import journal, sessions, wrapping
from airflow_ol_ext.compat.connections import hook_for
from airflow_ol_ext.lineage.sql_text import pattern_of, shape_of, with_one_row
from airflow_ol_ext.lineage.steps import Unseen
from airflow_ol_ext.operators.description import recording_of
from airflow_ol_ext.testing import lineage_of
from tests.capture.running import event_of, watching
from tests.python_tasks.running import direct_edges, python_task, rows_written
from tests.support.events import names, task_facet, unseen
from tests.support.shop import REVENUE, configure, shop, sql_task  # noqa: F401

pytestmark = pytest.mark.usefixtures("shop")
COPY = "INSERT INTO totals (custkey) SELECT custkey FROM customer"


@pytest.fixture
def dag_file(tmp_path, monkeypatch):
    def load(source):
        (file := tmp_path / "team_dag.py").write_text(source)
        spec = importlib.util.spec_from_file_location("team_dag", file)
        monkeypatch.setitem(sys.modules, "team_dag", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module

    return load


def test_nothing_is_wrapped_outside_a_task():
    before = sqlite3.connect, sqlite3.dbapi2.connect, list(sys.meta_path)
    with watching():
        assert sqlite3.connect is not before[0]
    assert (sqlite3.connect, sqlite3.dbapi2.connect, sys.meta_path) == before


def test_a_library_is_wrapped_when_the_task_imports_it_and_not_imported_for_us(tmp_path, monkeypatch):
    (tmp_path / "late_library.py").write_text("ready = True")
    monkeypatch.syspath_prepend(tmp_path)
    taken = []
    with watching():
        wrapping.when_imported("late_library", lambda module: taken.append(module.ready))
        assert "late_library" not in sys.modules
        module = importlib.import_module("late_library")
    del sys.modules["late_library"]
    assert (taken, type(module.__loader__).__name__) == ([True], "SourceFileLoader")


def test_a_function_that_the_dag_file_imported_by_name_is_seen(dag_file, shop):  # noqa: F811
    module = dag_file(f"from sqlite3 import connect as go\ndef task(): go({str(shop)!r}).execute({REVENUE!r})")
    assert names(event_of(module.task)["outputs"]) == ["main.revenue"]
    assert module.go is sqlite3.connect


def test_a_connection_from_before_the_task_is_unseen(dag_file):
    module = dag_file("import sqlite3\nconnection = sqlite3.connect(':memory:')\ndef task(): connection.execute('')")
    assert unseen(event_of(module.task)) == [{"scope": "anywhere", "cause": "driver"}]


@pytest.mark.parametrize(("source", "count"), [("import sqlite3\n", 1), ("", 0)])
def test_a_driver_that_is_switched_off_is_unseen_if_the_tasks_file_has_it(dag_file, configure, source, count):  # noqa: F811
    configure(capture="-sqlite3")
    task = python_task(dag_file(f"{source}def task(): pass").task)
    thread = threading.Thread(target=capture.start, args=[task])  # So that this file is not on the stack.
    thread.start()
    thread.join()
    assert type(sqlite3.connect).__name__ == "builtin_function_or_method"
    capture.stop()
    assert len(journal.of(task).left_alone_and_used()) == count


def test_a_fault_of_ours_reaches_the_event_and_not_the_task(monkeypatch, shop):  # noqa: F811
    monkeypatch.setattr(sessions, "shape_of", None)
    rows = []
    event = event_of(lambda: rows.extend(sqlite3.connect(shop).execute("SELECT count(*) FROM orders")))
    assert rows == [(3,)]
    assert ["TypeError" in entry["message"] for entry in task_facet(event)["unseen"]] == [True]


def test_threads_lose_no_statement_and_no_row(shop):  # noqa: F811
    def insert():
        connection = sqlite3.connect(shop, timeout=60)
        for number in range(700):
            connection.execute(f"INSERT INTO totals (custkey, note) VALUES ({number}, 'it''s {number}')")
        connection.commit()

    def task():
        threads = [threading.Thread(target=insert) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]

    assert rows_written(event_of(task)["outputs"][0]) == 2_800


def test_tables_in_memory_are_traced_through(shop):  # noqa: F811
    def task():
        sqlite3.connect(":memory:").executescript("CREATE TABLE a (x); CREATE TABLE b AS SELECT x FROM a")

    event = event_of(task)
    assert (event["inputs"], event["outputs"], unseen(event)) == ([], [], [])


def test_an_operators_own_sql_counts_once_and_keeps_its_literals():
    event = lineage_of(sql_task(REVENUE), execute=True, schemas="live").event
    assert (task_facet(event)["steps"], event["job"]["facets"]["sql"]["query"].strip()) == (1, REVENUE.strip())


@pytest.mark.parametrize("autocommit", [False, True])
def test_what_an_operator_rolls_back_is_no_write(autocommit):
    sql = [COPY, "INSERT INTO customer (name) SELECT nope(1)"]
    task = sql_task(sql, autocommit=autocommit)
    event = lineage_of(task, "failure", execute=True, schemas="live").event
    really = sqlite3.connect(task.get_db_hook().get_connection("shop").host).execute("SELECT * FROM totals").fetchall()
    assert names(event["outputs"]) == (["main.totals"] if really else [])
    assert bool(direct_edges(event)) == bool(really)


def test_a_scripts_own_rollback_is_no_write():
    sql = (
        f"BEGIN; {COPY}; SAVEPOINT s; DELETE FROM orders; ROLLBACK TO s; COMMIT; BEGIN; DELETE FROM customer; ROLLBACK"
    )
    event = lineage_of(sql_task(sql), "start", schemas="live").event
    assert (names(event["outputs"]), names(task_facet(event)["undone"])) == (
        ["main.totals"],
        ["main.customer", "main.orders"],
    )


def test_a_dump_has_no_captured_value(configure, tmp_path, shop):  # noqa: F811
    configure(dump_folder=tmp_path / "dumps")
    event = event_of(lambda: sqlite3.connect(shop).execute("SELECT name FROM customer WHERE email = 'ada@example.com'"))
    [dump] = (tmp_path / "dumps").iterdir()
    assert "FROM customer" in dump.read_text()
    assert "ada@" not in dump.read_text() + json.dumps([event["inputs"], event["run"], event["job"]["facets"]["sql"]])


@pytest.mark.parametrize(
    ("text", "on"),
    [
        ("", {"sqlite3", "psycopg2"}),
        ("off", set()),
        ("none", set()),
        ("psycopg2", {"psycopg2"}),
        ("-psycopg2", {"sqlite3"}),
        ("all, -SQLite3", {"psycopg2"}),
        ("-psycopg22", set()),
    ],
)
def test_the_setting(configure, text, on):  # noqa: F811
    configure(capture=text)
    assert set(filter(settings.capture(), ["sqlite3", "psycopg2"])) == on


@pytest.mark.parametrize(
    ("dialect", "one", "other", "is_alike"),
    [
        ("postgres", "INSERT INTO t VALUES (1, 'a')", "INSERT INTO t VALUES (-2.5, NULL), (3, E'b'::text)", True),
        ("postgres", "INSERT INTO t (x) VALUES (1)", "INSERT INTO t (n) VALUES (1)", False),
        ("postgres", "SELECT a FROM t1", "SELECT a FROM t2", False),
        ("postgres", 'SELECT a FROM "2024"', 'SELECT a FROM "2025"', False),
        ("postgres", "-- don't\nSELECT a FROM b WHERE c = ''", "-- don't\nSELECT a FROM d WHERE c = ''", False),
        ("postgres", r"SELECT '\', a FROM b WHERE c = ''", r"SELECT '\', a FROM d WHERE c = ''", False),
        ("mysql", r"SELECT '\'', a FROM b WHERE c = ''", r"SELECT '\'', a FROM d WHERE c = ''", False),
        ("bigquery", "SELECT a FROM shop-1.crm.t", "SELECT a FROM shop-2.crm.t", False),
        ("tsql", "SELECT [1] FROM t", "SELECT [2] FROM t", False),
    ],
)
def test_only_values_are_left_out_of_a_shape(dialect, one, other, is_alike):
    assert (shape_of(one, dialect) == shape_of(other, dialect)) == is_alike
    assert pattern_of(one, dialect).fullmatch(one)
    assert is_alike or not pattern_of(one, dialect).fullmatch(other)


def test_a_page_of_rows_or_a_batch_is_kept_as_its_first():
    assert with_one_row("INSERT INTO t VALUES (1, '),('), (2, 'b') RETURNING a", None) == (
        "INSERT INTO t VALUES (1, '),(') RETURNING a"
    )
    assert with_one_row("INSERT INTO t VALUES (1), ((SELECT a FROM s))", None).endswith("FROM s))")
    assert with_one_row(";".join(f"UPDATE t SET a = {n}" for n in range(9)), None) == "UPDATE t SET a = 0;"


def test_no_value_of_the_tasks_lives_longer_for_our_sake():
    class Operator:
        def execute(self):
            gone = weakref.ref(rows := {1})
            connection = hook_for("shop").get_conn()
            connection.execute(COPY)
            del rows
            assert gone() is None

    assert event_of(Operator().execute)["outputs"] == []


def test_two_programs_are_both_listed_until_their_owner_says_what_they_do():
    def task():
        journal.note(*(Unseen(f"it ran {name}", "program") for name in ("dbt-ol", "python", "ruby")))

    assert [each["message"] for each in task_facet(event_of(task))["unseen"]] == ["it ran dbt-ol", "it ran python"]
    facet = task_facet(event_of(lambda: (task(), recording_of(journal.current.operator).reads("s3://lake/a"))))
    assert (facet["declared"], "unseen" in facet) == ("lineage", False)


def test_a_batch_keeps_each_statement_whose_literal_names_a_file():
    script = ";".join(f"INSERT INTO t SELECT * FROM read_csv('{name}.csv')" for name in "abcde")
    assert with_one_row(script, "duckdb") == script
