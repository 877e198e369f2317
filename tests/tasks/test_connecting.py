"""The first event logs in while it parses."""

import time

import pytest
from airflow.providers.postgres.hooks.postgres import PostgresHook

from tests.support.databases import CONN_ID, hook_to
from tests.support.events import errors, event_at, sources
from tests.support.servers.process import free_port
from tests.support.shop import sql_task

pytestmark = pytest.mark.server

COPY = "CREATE TABLE kinds AS SELECT relkind FROM pg_catalog.pg_class"


@pytest.fixture
def opened(postgres_server, monkeypatch):
    hook_to(monkeypatch, postgres_server)
    connections, get_conn = [], PostgresHook.get_conn
    monkeypatch.setattr(PostgresHook, "get_conn", lambda hook: connections.append(get_conn(hook)) or connections[-1])
    return connections


@pytest.mark.parametrize("moment", ["start", "complete"])
def test_one_connection_is_opened_and_closed(opened, moment):
    event = event_at(moment, sql_task(COPY, conn_id=CONN_ID))
    assert (errors(event), [bool(connection.closed) for connection in opened]) == ([], [True])


def test_one_that_turns_out_not_to_be_needed_is_closed(opened):
    event_at("start", sql_task("SELECT extract(year FROM now())", conn_id=CONN_ID))
    assert [bool(connection.closed) for connection in opened] == [True]


@pytest.mark.parametrize(("sql", "look_up"), [("SELECT 1", True), ("CALL tidy()", True), (COPY, False)])
def test_none_is_opened_for_nothing(opened, configure, sql, look_up):
    configure(look_up_catalog=look_up)
    event_at("start", sql_task(sql, conn_id=CONN_ID))
    assert not opened


def test_a_server_that_is_down_is_reported_only_if_it_was_needed(postgres_server, monkeypatch):
    hook_to(monkeypatch, type(postgres_server)(free_port()))
    assert errors(event_at("start", sql_task("SELECT extract(year FROM now())", conn_id=CONN_ID))) == []
    [problem] = errors(event_at("start", sql_task(COPY, conn_id=CONN_ID)))
    assert problem.startswith("Columns are known from the SQL alone")


def test_a_login_that_hangs_is_waited_for_once_and_costs_no_edge(opened, monkeypatch, configure):
    attempts = []
    monkeypatch.setattr(PostgresHook, "get_conn", lambda hook: attempts.append(hook) or time.sleep(30))
    configure(deadline=3)
    event = event_at("start", sql_task(COPY, conn_id=CONN_ID))
    assert (len(attempts), sources(event["outputs"][0], "relkind")) == (1, {"pg_class.relkind IDENTITY"})
    assert "deadline" in errors(event)[0]
