"""Drivers on real servers: MariaDB, Trino, fakesnow, and PostgreSQL through ODBC and through Redshift's connector."""

import json
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest

from devstack.servers.process import HOST, PASSWORD
from tests.capture.comparing import by_the_operator, clean_event_of, run, sql_of, tables, written
from tests.capture.servers import MYSQL_DRIVERS, mysql_login, odbc_login, redshift_login, snowflake_login, trino_login
from tests.python_tasks.running import rows_written
from tests.support.databases import hook_to
from tests.support.events import names
from tests.support.needs import need_module

pytestmark = pytest.mark.server

TABLES = ["CREATE TABLE a (x int)", "CREATE TABLE b (x int)", "CREATE TABLE c (x int)", "INSERT INTO a VALUES (1), (2)"]
B, C = "INSERT INTO b SELECT x FROM a", "INSERT INTO c SELECT x FROM a"
WITH_ROLLBACK = [*MYSQL_DRIVERS, "pyodbc", "redshift_connector"]


@pytest.fixture(params=[*WITH_ROLLBACK, "snowflake", "trino"])
def database(request, monkeypatch):
    """A server with those tables, a plain ``connect``, and the fields of the Airflow connection to it."""
    name = request.param
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT", "60")
    server = request.getfixturevalue(
        "mariadb" if name in MYSQL_DRIVERS else "postgres" if name in WITH_ROLLBACK else name
    )
    for sql in TABLES:
        server.run(sql)
    fields, mark = {}, "?" if name in ("pyodbc", "trino") else "%s"
    if name in MYSQL_DRIVERS:
        connect = mysql_login(name, server)
        fields = {"extra": {"client": "mysql-connector-python"}} if "connector" in name else {}
    elif name == "redshift_connector":
        connect, fields = redshift_login(server, monkeypatch), {"conn_type": "redshift", "extra": {"ssl": False}}
    else:
        connect = {"pyodbc": odbc_login, "snowflake": snowflake_login, "trino": trino_login}[name](server)
    hook = hook_to(monkeypatch, server, **fields)
    return SimpleNamespace(name=name, server=server, connect=connect, hook=hook, mark=mark)


def only(*drivers):
    return pytest.mark.parametrize("database", drivers, indirect=True)


def filled(database):
    return {table for table in "bc" if database.server.run(f"SELECT * FROM {table}")}


def test_a_table_has_the_operators_name(database):
    expected = by_the_operator(B)
    assert {edge.lower() for edge in expected[1]} == {"b.x <- a.x"}
    assert all(type_name for side in expected[0] for _, _, fields in side for _, type_name in fields)
    for connect in (database.connect, database.hook.get_conn):
        event = clean_event_of(partial(run, connect, B, "commit"))
        assert (tables(event), sql_of(event), rows_written(event["outputs"][0])) == (expected, B, 2)
        assert PASSWORD not in json.dumps(event)
    event = clean_event_of(lambda: database.hook.run(B, autocommit=True))
    assert (tables(event), sql_of(event), rows_written(event["outputs"][0])) == (expected, B, 2)


def test_many_rows_count_once(database):
    sql = f"INSERT INTO b (x) VALUES ({database.mark})"
    insert = lambda connection: connection.cursor().executemany(sql, [(7_654_321,), (2,), (3,)])  # noqa: E731
    event = clean_event_of(lambda: run(database.connect, insert, "commit"))
    assert (written(event), sql_of(event)) == ({"b"}, sql)
    assert rows_written(event["outputs"][0]) == (None if database.name == "pyodbc" else 3)


def test_a_statement_that_is_refused_writes_nothing(database):
    def refused(connection):
        with pytest.raises(Exception, match=r"(?i)nothing_here"):
            connection.cursor().execute("INSERT INTO c SELECT nothing_here FROM a")

    event = clean_event_of(lambda: run(database.connect, B, refused, "commit"))
    assert written(event) == filled(database)


@only(*WITH_ROLLBACK)
def test_only_what_is_committed_is_written(database):
    for calls, kept in [
        ([B, "rollback", C, "commit"], "c"),
        ([B, "COMMIT", C, "ROLLBACK", "commit"], "b"),
        ([B, "SAVEPOINT s", C, "ROLLBACK TO SAVEPOINT s", "commit"], "b"),
    ]:
        event = clean_event_of(partial(run, database.connect, *calls))
        assert written(event) == filled(database) == set(kept)
        database.server.run("DELETE FROM b; DELETE FROM c")


@only("pyodbc", "redshift_connector")
def test_closing_rolls_back(database):
    assert written(clean_event_of(lambda: run(database.connect, B))) == filled(database) == set()


@only(*MYSQL_DRIVERS, "pyodbc")
def test_switching_autocommit_on_commits(database):
    def switch(is_on, connection):
        is_method = callable(connection.autocommit)
        connection.autocommit(is_on) if is_method else setattr(connection, "autocommit", is_on)

    event = clean_event_of(
        lambda: run(database.connect, B, partial(switch, True), partial(switch, False), C, "rollback")
    )
    assert (written(event), filled(database), rows_written(event["outputs"][0])) == ({"b"}, {"b"}, 2)


@only(*MYSQL_DRIVERS)
@pytest.mark.parametrize("end", [["rollback"], ["ROLLBACK"], []])
def test_a_table_that_cannot_roll_back_is_written(database, end):
    database.server.run("ALTER TABLE b ENGINE = MyISAM")
    assert written(clean_event_of(lambda: run(database.connect, B, *end))) == filled(database) == {"b"}


@only("MySQLdb")
def test_locking_tables_commits(database):
    event = clean_event_of(lambda: run(database.connect, B, "LOCK TABLES a READ", "rollback"))
    assert written(event) == filled(database) == {"b"}


@only(*MYSQL_DRIVERS)
def test_mysqls_other_calls(database, mariadb_server, tmp_path):
    other = mariadb_server.new_database()
    other.run("CREATE TABLE d (x int); CREATE TABLE e (x int)")
    (tmp_path / "rows.tsv").write_text("1\n")

    def task(connection):
        is_connector = hasattr(connection, "cmd_query")
        connection.cursor().execute("LOAD DATA LOCAL INFILE %s INTO TABLE b", [str(tmp_path / "rows.tsv")])
        setattr(connection, "database", other.database) if is_connector else connection.select_db(other.database)
        (connection.cmd_query if is_connector else connection.query)("INSERT INTO d VALUES (1)")
        connection.commit()
        connection.start_transaction() if is_connector else connection.begin()
        connection.cursor(**{"prepared": True} if is_connector else {}).execute("INSERT INTO e VALUES (%s)", [1])
        connection.rollback()

    event = clean_event_of(lambda: run(database.connect, task))
    assert names(event["outputs"]) == sorted([f"{database.server.database}.b", f"{other.database}.d"])
    assert names(event["inputs"]) == [str(tmp_path / "rows.tsv")]


@only("pyodbc")
@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("of_cursor", [False, True])
def test_pyodbcs_contexts(database, fails, of_cursor):
    def task(connection):
        with suppress(ZeroDivisionError), connection.cursor() if of_cursor else connection as entered:
            entered.execute(B)
            return 1 / (not fails)

    assert (
        written(clean_event_of(lambda: run(database.connect, task))) == filled(database) == (set() if fails else {"b"})
    )


@only("pyodbc")
def test_the_odbc_hook_names_tables_as_its_operator_and_the_databases_own_hook_do(database, monkeypatch):
    need_module("airflow.providers.odbc.hooks.odbc")
    expected = by_the_operator(B)
    monkeypatch.setenv("AIRFLOW__PROVIDERS_ODBC__ALLOW_DRIVER_IN_EXTRA", "true")
    hook = hook_to(monkeypatch, database.server, conn_type="odbc", extra={"driver": "PostgreSQL Unicode"})
    assert tables(clean_event_of(lambda: hook.run(B))) == by_the_operator(B) == expected


@only("pyodbc")
def test_a_data_source_is_named_for_its_server(database, monkeypatch, tmp_path):
    server = database.server
    settings = f"Driver=PostgreSQL Unicode\nServername={HOST}\nPort={server.port}\nDatabase={server.database}"
    (tmp_path / "odbc.ini").write_text(f"[shop]\n{settings}\n")
    monkeypatch.setenv("ODBCINI", str(tmp_path / "odbc.ini"))
    connect = lambda: need_module("pyodbc").connect("DSN=shop;UID=airflow", password=PASSWORD)  # noqa: E731
    assert tables(clean_event_of(lambda: run(connect, B, "commit"))) == by_the_operator(B)


def through_sqlalchemy(engine):
    import sqlalchemy
    from sqlalchemy import orm

    a = sqlalchemy.Table("a", sqlalchemy.MetaData(), autoload_with=engine)
    assert sqlalchemy.inspect(engine).has_table("b")
    assert {"a", "b"} < {*sqlalchemy.inspect(engine).get_table_names(), *sqlalchemy.inspect(engine).get_view_names()}

    class Row(orm.declarative_base()):
        __tablename__ = "c"
        x = sqlalchemy.Column(sqlalchemy.Integer, primary_key=True, autoincrement=False)

    with engine.begin() as connection:
        connection.execute(sqlalchemy.text(B))
        connection.execute(sqlalchemy.table("b", sqlalchemy.column("x")).insert().from_select(["x"], a.select()))
    with orm.Session(engine) as session:
        session.add(Row(x=1))
        session.commit()
    engine.dispose()


@only("MySQLdb", "pymysql", "mysql.connector", "snowflake", "trino")
def test_sqlalchemy_leaves_only_the_tasks_statements(database):
    server, name = database.server, database.name
    scheme = "mysql+" + name.lower().replace(".", "")
    url, options = f"{scheme}://airflow:{PASSWORD}@{HOST}:{server.port}/{getattr(server, 'database', '')}", {}
    if name == "trino":
        url = f"trino://airflow@{HOST}:{server.port}/lake/{server.schema}"
    elif name == "snowflake":
        url, options = "snowflake://", {"creator": database.connect}
    event = clean_event_of(lambda: through_sqlalchemy(need_module("sqlalchemy").create_engine(url, **options)))
    assert tables(event) == by_the_operator([B, "INSERT INTO c (x) VALUES (1)"])
    assert [text.split()[0] for text in sql_of(event).split(";\n")] == ["INSERT"] * 3


@only("snowflake")
def test_snowflakes_scripts_and_transactions(database):
    script = f"BEGIN; {B}; ROLLBACK; {C};"
    event = clean_event_of(lambda: run(database.connect, lambda connection: connection.execute_string(script)))
    assert written(event) == filled(database) == {"c"}


@only("snowflake")
def test_a_statement_that_is_only_described_did_not_run(database):
    event = clean_event_of(lambda: run(database.connect, lambda each: each.cursor().describe("SELECT x FROM a")))
    assert event["inputs"] == []


@only("snowflake")
@pytest.mark.parametrize(
    ("table", "options", "then", "output"),
    [
        ("B", {}, [], "b"),
        ("B", {"overwrite": True}, [], "b"),
        ("B", {"overwrite": True, "auto_create_table": True}, [], "b"),
        ("A", {"auto_create_table": True, "table_type": "temporary"}, [C], "c"),
    ],
)
def test_write_pandas_fills_its_table_and_no_other(database, monkeypatch, table, options, then, output):
    """fakesnow cannot copy from its stage, so its statements are answered here."""
    rows, cursor = need_module("pandas").DataFrame({"X": [1, 2]}), need_module("snowflake.connector").cursor
    send = cursor.SnowflakeCursorBase._execute_helper

    def answer(self, sql, **more):
        if "write_pandas" in sql or "infer_schema" in sql:
            sql = "SELECT 'X', 'INT'" if "infer_schema" in sql else "SELECT 'file', 'LOADED', 2, 2"
            more = {}
        return send(self, sql, **more)

    monkeypatch.setattr(cursor.SnowflakeCursorBase, "_upload", lambda *_, **__: None)

    def task(connection):
        need_module("snowflake.connector.pandas_tools").write_pandas(connection, rows, table, **options)

    monkeypatch.setattr(cursor.SnowflakeCursorBase, "_execute_helper", answer)
    event = clean_event_of(lambda: run(database.connect, task, *then))
    assert (event["inputs"], written(event), rows_written(event["outputs"][0])) == ([], {output}, 2)
