"""The real classes and hooks of Oracle, SQL Server, Databricks and ClickHouse, with no server behind them."""

import json
from functools import partial
from types import SimpleNamespace

import pytest

from airflow_ol_ext.capture import journal
from airflow_ol_ext.capture.drivers import snowflake
from devstack.servers.process import PASSWORD
from tests.capture import stand_ins
from tests.capture.comparing import by_the_operator, causes, clean_event_of, run, sql_of, tables, written
from tests.capture.running import event_of
from tests.python_tasks.running import rows_written
from tests.support.databases import CONN_ID, hook_to
from tests.support.events import names
from tests.support.needs import need_module

pytestmark = pytest.mark.server

B, A = "INSERT INTO b SELECT x FROM a", "INSERT INTO a SELECT x FROM b"


@pytest.fixture(params=["oracledb", "pymssql", "databricks", "clickhouse"])
def database(request, monkeypatch):
    connect, fields = getattr(stand_ins, request.param)(monkeypatch)
    hook, operator = hook_to(monkeypatch, fields), None
    if request.param == "databricks":  # Its connections' own hook runs no SQL.
        operators = need_module("airflow.providers.databricks.operators.databricks_sql")
        hook, operator = (
            operators.DatabricksSqlHook(CONN_ID),
            partial(operators.DatabricksSqlOperator, databricks_conn_id=CONN_ID),
        )
    return SimpleNamespace(connect=connect, hook=hook, operator=operator)


def only(*drivers):
    return pytest.mark.parametrize("database", drivers, indirect=True)


def event_after(database, *calls):
    return clean_event_of(partial(run, database.connect, *calls))


def test_a_table_has_the_operators_name(database):
    expected = by_the_operator(B, database.operator)
    assert {edge.lower() for edge in expected[1]} == {"b.x <- a.x"}
    for connect in (database.connect, database.hook.get_conn):
        event = clean_event_of(partial(run, connect, B, "commit"))
        assert (tables(event), sql_of(event)) == (expected, B)
        assert PASSWORD not in json.dumps(event) + str([each.key() for each in journal._latest.endpoints.values()])


def test_a_statement_that_is_refused_writes_nothing(database):
    def refused(connection):
        with pytest.raises(Exception, match=r"nothing_here|400"):
            connection.cursor().execute("INSERT INTO a SELECT nothing_here FROM b")

    assert written(event_after(database, B, refused, "commit")) == {"b"}


@only("oracledb", "pymssql")
@pytest.mark.parametrize(
    ("calls", "kept"), [([B, "rollback", A, "commit"], "a"), ([B, "commit", A], "b"), ([B, "COMMIT", "rollback"], "b")]
)
def test_only_what_is_committed_is_written(database, calls, kept):
    assert written(event_after(database, *calls)) == set(kept)


@only("pymssql")
def test_pymssql_rolls_back_when_autocommit_is_switched_on(database):
    assert written(event_after(database, B, lambda each: each.autocommit(True), A, "rollback")) == {"a"}


@only("pymssql")
def test_pymssqls_batches_count_once(database):
    insert = lambda each: each.cursor().executemany("INSERT INTO b (x) VALUES (%s)", [(1,), (2,)])  # noqa: E731
    assert rows_written(event_after(database, insert, "commit")["outputs"][0]) == 4


@only("pymssql")
def test_a_connection_whose_place_is_not_known_is_admitted(database):
    connection = database.connect()
    assert causes(event_of(lambda: connection.cursor().execute(B))) == ["driver"]


@only("oracledb")
def test_oracles_ddl_and_direct_loads_commit(database):
    load = lambda each: each.direct_path_load("airflow", "a", ["x"], [(1,)])  # noqa: E731
    assert written(event_after(database, B, "CREATE INDEX i ON b (x)", "rollback", load, "rollback")) == {"a", "b"}


@only("oracledb")
def test_oracles_current_schema(database):
    choose = lambda each: setattr(each, "current_schema", "sales")  # noqa: E731
    event = event_after(database, choose, lambda each: each.fetch_df_all("SELECT x FROM a"))
    assert names(event["inputs"]) == ["shop.SALES.A"]


@only("databricks")
def test_databricks_transactions(database):
    connect = partial(database.connect, ignore_transactions=False)
    calls = [lambda each: setattr(each, "autocommit", False), B, "rollback", A, "commit"]
    event = clean_event_of(lambda: run(connect, *calls))
    assert (written(event), "AUTOCOMMIT" in sql_of(event)) == ({"a"}, False)


@only("databricks")
def test_a_statement_that_is_not_waited_for_may_have_written(database):
    assert written(event_after(database, lambda each: each.cursor().execute_async(B))) == {"b"}


@only("clickhouse")
def test_clickhouses_client(database, tmp_path):
    (tmp_path / "rows.csv").write_text("1\n")

    def task():
        client = database.hook.get_client()
        client.insert("b", client.query("SELECT x FROM a").result_rows)
        client.database = "archive"
        need_module("clickhouse_connect.driver.tools").insert_file(client, "c", str(tmp_path / "rows.csv"))

    event = clean_event_of(task)
    assert (names(event["inputs"]), names(event["outputs"])) == (
        [str(tmp_path / "rows.csv"), "shop.a"],
        ["archive.c", "shop.b"],
    )
    assert "DESCRIBE" not in sql_of(event)


@pytest.mark.parametrize(
    "given",
    [
        {"account": "xy1", "region": "eu-west-1"},
        {"account": "xy1.eu-west-1"},
        {"account": "xy1", "host": "xy1.eu-west-1.snowflakecomputing.com"},
        {"connection_name": "from_a_file"},
    ],
)
def test_a_snowflake_account_has_one_name(given):
    """fakesnow can only be reached by its host."""
    need_module("airflow.providers.snowflake")
    connection = SimpleNamespace(host="xy1.eu-west-1.snowflakecomputing.com", database="Shop", schema=None, user="u")
    database = snowflake._Snowflake().endpoint(connection, partial(dict, **given)).catalog().database
    assert (database.namespace, database.name) == ("snowflake://xy1.eu-west-1.aws", "Shop")
