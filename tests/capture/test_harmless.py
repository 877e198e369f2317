"""A body of driver calls gives the same results and errors with capture as without, also beside other wrappers."""

import re
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import pytest

from airflow_ol_ext.capture.sessions import Session
from tests.capture import bodies, servers, stand_ins
from tests.capture.comparing import written
from tests.capture.running import watching
from tests.python_tasks.running import direct_edges, last_event
from tests.support.databases import hook_to
from tests.support.events import errors, unseen
from tests.support.needs import need_module

TABLES = "CREATE TABLE a (x int); CREATE TABLE b (x int); CREATE TABLE c (x int); INSERT INTO a VALUES (1), (2)"
STOOD_IN_FOR = ["oracledb", "pymssql", "databricks", "clickhouse"]
ON_SERVERS = ["psycopg2", "psycopg", *servers.MYSQL_DRIVERS, "pyodbc", "redshift_connector", "snowflake", "trino"]
on_server = partial(pytest.param, marks=pytest.mark.server)
DRIVERS = ["sqlite3", "duckdb", *map(on_server, ON_SERVERS + STOOD_IN_FOR)]


@pytest.fixture
def body(request, monkeypatch, tmp_path):
    """It takes a `Seen`."""
    name, file = request.param, str(tmp_path / "shop.db")
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT", "60")
    if name in STOOD_IN_FOR:
        return partial(bodies.any_driver, getattr(stand_ins, name)(monkeypatch)[0])
    if name in ("sqlite3", "sqlalchemy"):
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(TABLES)
        if name == "sqlalchemy":
            return lambda see: bodies.sqlalchemy(need_module(name).create_engine(f"sqlite:///{file}"), see)
        return partial(bodies.sqlite, lambda **options: sqlite3.connect(file, **options))
    if name == "duckdb":
        need_module(name).connect(file).execute(TABLES).close()
        return partial(bodies.duckdb, lambda: need_module(name).connect(file))
    kind = "mariadb" if name in servers.MYSQL_DRIVERS else name if name in ("snowflake", "trino") else "postgres"
    server = request.getfixturevalue(kind)
    for sql in TABLES.split("; "):
        server.run(sql)
    if name.startswith("psycopg"):
        driver = need_module(name)
        return partial(getattr(bodies, name), lambda **options: driver.connect(server.uri, **options))
    if name == "trino":
        return partial(bodies.any_driver, servers.trino_login(server), mark="?")
    if name == "snowflake":
        hook_to(monkeypatch, server)  # It sets what the connector must trust.
        return partial(bodies.any_driver, servers.snowflake_login(server))
    if name == "pyodbc":
        return partial(bodies.with_transactions, servers.odbc_login(server), mark="?")
    is_mysql = kind == "mariadb"
    connect = servers.mysql_login(name, server) if is_mysql else servers.redshift_login(server, monkeypatch)
    return partial(bodies.with_transactions, connect)


def outcomes(body, *wrappers):
    """Without the ids of queries and the addresses of objects."""
    seen = bodies.Seen()
    with ExitStack() as stack:
        for wrapper in wrappers:
            stack.enter_context(wrapper())
        body(seen)
    return [re.sub(r"0x\w+|query_id=\w+|\w{8}-[\w-]{27}", "", repr(each)) for each in seen]


def assert_unharmed_and_followed(body, expected, *wrappers):
    tasks = []

    @contextmanager
    def capture():
        with watching() as task:
            tasks.append(task)
            yield

    assert outcomes(body, *(wrapper or capture for wrapper in wrappers)) == expected
    event = last_event(task=tasks[0])
    assert (written(event), {edge.lower() for edge in direct_edges(event)}) == ({"b"}, {"b.x <- a.x"})
    assert (errors(event), unseen(event)) == ([], [])


@pytest.mark.parametrize("body", DRIVERS, indirect=True)
def test_capture_changes_nothing(body):
    assert_unharmed_and_followed(body, outcomes(body), None)


@pytest.mark.parametrize(
    "body", [*DRIVERS[:2], *map(on_server, ["psycopg2", "psycopg", "pymysql", "pyodbc"])], indirect=True
)
def test_a_fault_of_ours_does_not_reach_the_task(body, monkeypatch):
    expected = outcomes(body)
    monkeypatch.setattr(Session, "ran", lambda *_: 1 / 0)
    monkeypatch.setattr(Session, "_settle", lambda *_, **__: 1 / 0)
    assert outcomes(body, watching) == expected


@contextmanager
def sentry():
    """Of our drivers it follows only those behind SQLAlchemy. Its other integrations could not be taken out again."""
    sdk, integration = need_module("sentry_sdk"), need_module("sentry_sdk.integrations.sqlalchemy")
    only = {"integrations": [integration.SqlalchemyIntegration()], "default_integrations": False}
    sdk.init(dsn="", traces_sample_rate=1.0, auto_enabling_integrations=False, **only)
    try:
        yield
    finally:
        sdk.get_global_scope().set_client(None)


@contextmanager
def opentelemetry():
    names = {"psycopg2": "Psycopg2", "psycopg": "Psycopg", "pymysql": "PyMySQL", "sqlite3": "SQLite3"}
    provider = need_module("opentelemetry.sdk.trace").TracerProvider(shutdown_on_exit=False)
    with ExitStack() as stack:
        for module, name in names.items():
            instrumentor = getattr(need_module(f"opentelemetry.instrumentation.{module}"), f"{name}Instrumentor")()
            instrumentor.instrument(tracer_provider=provider, skip_dep_check=True)
            stack.callback(instrumentor.uninstrument)
        yield


@pytest.mark.server
@pytest.mark.parametrize("other", [sentry, opentelemetry])
@pytest.mark.parametrize("body", ["sqlite3", "sqlalchemy", "psycopg2", "psycopg", "pymysql"], indirect=True)
def test_beside_another_wrapper_in_either_order(body, other):
    expected = outcomes(body, other)
    assert_unharmed_and_followed(body, expected, other, None)
    assert_unharmed_and_followed(body, expected, None, other)
