"""What a look-up costs a real PostgreSQL, and what the event says when it gives nothing."""

import sys
import threading
import time
from contextlib import closing

import pytest
from airflow.providers.postgres.hooks.postgres import PostgresHook

from airflow_ol_ext.databases.platform import Client
from devstack.servers.process import free_port, fresh_name
from tests.support.databases import CONN_ID, hook_to
from tests.support.events import errors, event_at, names, sources
from tests.support.shop import sql_task

pytestmark = pytest.mark.server

COPY = "CREATE TABLE kinds AS SELECT relkind FROM pg_catalog.pg_class"
BY_POSITION = "INSERT INTO t SELECT a, b FROM s WHERE a > 0"


@pytest.fixture
def database(postgres_server, monkeypatch):
    database = postgres_server.new_database()
    database.run("CREATE TABLE s (a int, b int); CREATE TABLE t (x int, y int)")
    hook_to(monkeypatch, database)
    return database


@pytest.fixture
def opened(database, monkeypatch):
    connections, get_conn = [], PostgresHook.get_conn
    monkeypatch.setattr(PostgresHook, "get_conn", lambda hook: connections.append(get_conn(hook)) or connections[-1])
    return connections


def task(sql):
    return sql_task(sql, conn_id=CONN_ID)


def assert_targets_columns_are_unknown(event):
    [target] = event["outputs"]
    assert "schema" not in target["facets"]
    assert sources(target) == {"s.a FILTER"}
    assert not target["facets"]["columnLineage"]["fields"]
    assert any("which of its columns" in error for error in errors(event))


@pytest.mark.parametrize("moment", ["start", "complete"])
def test_one_connection_is_opened_and_closed(opened, moment):
    event = event_at(moment, task(COPY))
    assert (errors(event), [bool(connection.closed) for connection in opened]) == ([], [True])


@pytest.mark.parametrize(("sql", "look_up"), [("SELECT extract(year FROM now())", True), (COPY, False)])
def test_none_is_opened_for_nothing(opened, configure, sql, look_up):
    configure(look_up_catalog=look_up)
    event_at("start", task(sql))
    assert not opened


def test_a_server_that_is_down_gives_no_guess(postgres_server, monkeypatch):
    hook_to(monkeypatch, type(postgres_server)(free_port()))
    event = event_at("start", task(BY_POSITION))
    assert errors(event)[0].startswith("Columns are known from the SQL alone")
    assert_targets_columns_are_unknown(event)


def test_nor_does_a_table_that_the_catalog_lacks(database):
    assert_targets_columns_are_unknown(event_at("start", task(BY_POSITION.replace(" t ", " missing "))))


def test_a_login_that_comes_too_late_is_closed_unused(opened, monkeypatch, configure):
    release, log_in = threading.Event(), PostgresHook.get_conn
    monkeypatch.setattr(PostgresHook, "get_conn", lambda hook: release.wait() and log_in(hook))
    configure(deadline=3)
    event = event_at("start", task(BY_POSITION))
    assert "deadline" in errors(event)[0]
    assert_targets_columns_are_unknown(event)
    release.set()
    give_up = time.monotonic() + 60
    while not (opened and opened[0].closed) and time.monotonic() < give_up:
        time.sleep(0.05)
    assert [bool(connection.closed) for connection in opened] == [True]


@pytest.mark.parametrize("time_limit", ["the server's", "ours alone"])
def test_a_look_up_that_hangs_gives_its_connection_back(time_limit, database, monkeypatch, configure):
    role = fresh_name()
    database.run(f"CREATE ROLE {role} LOGIN PASSWORD 'only-one' CONNECTION LIMIT 1")
    hook = hook_to(monkeypatch, database, login=role, password="only-one")
    event_at("start", task(COPY))  # Imports are not to count against so short a deadline.
    if time_limit == "ours alone":
        monkeypatch.setattr("airflow_ol_ext.databases.platform.seconds_left", lambda: 600)
    configure(deadline=3)
    with closing(database.connect()) as blocker:
        blocker.execute("BEGIN; LOCK TABLE pg_catalog.pg_description IN ACCESS EXCLUSIVE MODE")
        assert_targets_columns_are_unknown(event_at("start", task(BY_POSITION)))
        assert hook.get_first("SELECT 1") == (1,)


def test_the_last_event_sees_a_table_that_was_replaced_meanwhile(database):
    operator = task(BY_POSITION)
    assert sources(event_at("start", operator)["outputs"][0], "x") >= {"s.a IDENTITY"}
    database.run("DROP TABLE t; CREATE TABLE t (y int, x int)")
    assert sources(event_at("complete", operator)["outputs"][0], "x") == {"s.b IDENTITY", "s.a FILTER"}


@pytest.mark.parametrize("set_by", ["connection", "script"])
@pytest.mark.parametrize(
    ("schemas", "sql", "inputs", "outputs"),
    [
        ("ab", "DROP TABLE w", [], ["a.w"]),
        ("ab", "DROP TABLE IF EXISTS w; CREATE TABLE w (k int)", [], ["a.w"]),
        ("ab", "ALTER TABLE w RENAME TO v", ["a.w"], ["a.v"]),
        ("b", "ALTER TABLE w RENAME TO v", ["b.w"], ["b.v"]),
        ("b", "CREATE TABLE w AS SELECT k FROM w", ["b.w"], ["a.w"]),
        ("ab", "CREATE TABLE v AS SELECT k FROM w; DROP TABLE w", ["a.w"], ["a.v", "a.w"]),
        ("b", "DROP TABLE w", [], None),
    ],
)
def test_a_short_name_means_what_it_did_before_the_script(set_by, schemas, sql, inputs, outputs, database, monkeypatch):
    database.run("CREATE SCHEMA a; CREATE SCHEMA b;" + "".join(f"CREATE TABLE {name}.w (k int);" for name in schemas))
    hook = hook_to(monkeypatch, database, extra={"options": "-c search_path=a,b"} if set_by == "connection" else {})
    sql = sql if set_by == "connection" else f"SET search_path = a, b; {sql}"
    start = event_at("start", task(sql))
    hook.run(sql)
    complete = event_at("complete", task(sql))

    def short(event):
        return [[name.partition(".")[2] for name in names(event[side])] for side in ("inputs", "outputs")]

    assert (short(start), errors(start)) == ([inputs, outputs or ["b.w"]], [])
    assert short(complete) == [inputs, outputs or []]
    assert len(errors(complete)) == (0 if outputs else 1)


def test_the_deepest_sql_changes_nothing_in_the_process(database, monkeypatch):
    monkeypatch.setattr("airflow_ol_ext.compat.provider.execution_timeout", lambda: 120)
    monkeypatch.delattr(sys, "setrecursionlimit")
    monkeypatch.delattr(threading, "stack_size")
    event = event_at("complete", task("INSERT INTO t " + "SELECT * FROM (" * 200 + "SELECT * FROM s" + ") q" * 200))
    assert (sources(event["outputs"][0], "y"), errors(event)) == ({"s.b IDENTITY"}, [])


def test_only_a_task_that_meets_a_view_sends_further_statements(database, monkeypatch):
    database.run("CREATE VIEW v AS SELECT a, b FROM s")
    sent, login = [], Client.login  # Each statement takes the login once.
    monkeypatch.setattr(Client, "login", lambda client: sent.append(client) or login(client))

    def statements(sql):
        sent.clear()
        assert not errors(event_at("complete", task(sql)))
        return len(sent)

    plain = statements("INSERT INTO t SELECT abs(a), coalesce(b, 0) FROM s")
    assert plain == 3  # The time limit, the search path, and the columns.
    assert statements("INSERT INTO t SELECT a, b FROM v") > plain
