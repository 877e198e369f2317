"""Sessions and transactions through each driver of PostgreSQL, and SQLite's. The database says what really stayed."""

import sqlite3
from contextlib import closing, suppress

import pytest

from tests.capture.running import event_of
from tests.python_tasks.running import direct_edges, rows_written
from tests.support.events import dataset, errors, names, task_facet, unseen
from tests.support.needs import need_module

TABLES = "CREATE TABLE a (x int); CREATE TABLE b (x int); CREATE TABLE c (x int); INSERT INTO a VALUES (1), (2)"


@pytest.fixture(params=["sqlite3", *(pytest.param(each, marks=pytest.mark.server) for each in ("psycopg2", "psycopg"))])
def connect(request, tmp_path):
    if request.param == "sqlite3":
        with closing(sqlite3.connect(tmp_path / "own.db")) as connection:
            connection.executescript(TABLES)
        return lambda: sqlite3.connect(tmp_path / "own.db")
    driver, uri = need_module(request.param), request.getfixturevalue("postgres").uri
    with closing(driver.connect(uri)) as connection:
        connection.cursor().execute(TABLES)
        connection.commit()
    return lambda: driver.connect(uri)


def run(connection, *texts):
    for text in texts:
        getattr(connection, text)() if text.islower() else connection.cursor().execute(text)


def filled(connect):
    with closing(connect()) as connection:
        cursor = connection.cursor()
        return {table for table in "bc" if (cursor.execute(f"SELECT * FROM {table}"), cursor.fetchall())[1]}


B, C = "INSERT INTO b SELECT x FROM a", "INSERT INTO c SELECT x FROM a"


@pytest.mark.parametrize(
    ("calls", "kept"),
    [
        ([B, "commit"], "b"),
        ([B], ""),
        ([B, "rollback", C, "commit"], "c"),
        ([B, "commit", C, "rollback"], "b"),
        ([B, "rollback", B, "commit"], "b"),
        ([B, "commit", B, "rollback"], "b"),
        ([B, "COMMIT"], "b"),
        ([B, "ROLLBACK", "commit"], ""),
        ([B, "SAVEPOINT s", C, "ROLLBACK TO SAVEPOINT s", "commit"], "b"),
        ([B, "SAVEPOINT s", C, "RELEASE SAVEPOINT s", "commit"], "bc"),
        ([B, "SAVEPOINT s", C, "RELEASE SAVEPOINT s", "rollback"], ""),
        ([B, "SAVEPOINT s", C, "SAVEPOINT t", C, "RELEASE t", "ROLLBACK TO s", "commit"], "b"),
    ],
)
def test_only_what_is_committed_is_written(connect, calls, kept):
    def task():
        with closing(connect()) as connection:
            run(connection, *calls)

    event = event_of(task)
    assert filled(connect) == set(kept)
    assert direct_edges(event) == {f"{table}.x <- a.x" for table in kept}
    assert [rows_written(output) for output in event["outputs"]] == [2] * len(kept)
    assert (errors(event), unseen(event)) == ([], [])


def test_a_table_that_was_only_rolled_back_is_still_named(connect):
    event = event_of(lambda: run(connect(), B, "rollback"))
    [undone] = task_facet(event)["undone"]
    assert (undone["name"].rpartition(".")[2], undone["named"]) == ("b", ["x"])
    assert [name[-2:] for name in names(event["inputs"])] == [".a"]


def test_a_commit_after_a_failure_keeps_what_the_database_keeps(connect):
    def task():
        with closing(connect()) as connection:
            run(connection, B)
            with suppress(Exception):
                run(connection, "INSERT INTO c SELECT nothing FROM a")
            connection.commit()

    event = event_of(task)
    assert {name[-1] for name in names(event["outputs"])} == filled(connect)


@pytest.mark.parametrize("fails", [False, True])
def test_the_connection_as_a_context(connect, fails):
    def task():
        with suppress(ZeroDivisionError), connect() as connection:
            run(connection, B)
            return 1 / (not fails)

    event = event_of(task)
    assert {name[-1] for name in names(event["outputs"])} == filled(connect) == (set() if fails else {"b"})


def test_each_session_has_its_own_temporary_tables(connect):
    def task():
        first, second = connect(), connect()
        run(first, "CREATE TEMP TABLE b AS SELECT x + 1 AS x FROM a", "commit")
        run(second, "INSERT INTO c SELECT x FROM b", "commit")
        run(first, "INSERT INTO a SELECT x FROM b", "commit")

    assert direct_edges(event_of(task)) == {"c.x <- b.x", "a.x <- a.x"}


def test_a_temporary_table_forgets_what_was_rolled_back(connect):
    fill = "INSERT INTO w SELECT x FROM"
    calls = [
        "CREATE TEMP TABLE w (x int)",
        "commit",
        f"{fill} b",
        "rollback",
        f"{fill} a",
        "INSERT INTO c SELECT x FROM w",
    ]
    assert direct_edges(event_of(lambda: run(connect(), *calls, "commit"))) == {"c.x <- a.x"}


def test_a_work_table_that_is_filled_in_turn_is_traced_in_order(connect):
    def task():
        connection = connect()
        for source, target in ["ab", "bc", "ab"]:
            run(connection, f"CREATE TEMP TABLE w AS SELECT x FROM {source}", f"INSERT INTO {target} SELECT x FROM w")
            run(connection, "DROP TABLE w", "commit")

    event = event_of(task)
    assert (direct_edges(event), errors(event)) == ({"b.x <- a.x", "c.x <- b.x"}, [])


def test_values_are_masked_and_repeats_count_once(connect):
    def task():
        connection = connect()
        for number in range(3_000):
            run(
                connection,
                f"INSERT INTO b (x) VALUES ({7_654_321 + number})",
                f"SELECT x FROM a WHERE 'ada{number}' = ''",
            )
        connection.commit()

    event = event_of(task)
    assert event["job"]["facets"]["sql"]["query"] == "INSERT INTO b (x) VALUES (0);\nSELECT x FROM a WHERE '***' = ''"
    assert rows_written(dataset(event["outputs"], "b")) == 3_000
    assert (unseen(event), task_facet(event).get("unordered")) == ([], None)
