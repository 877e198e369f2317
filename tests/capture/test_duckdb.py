"""DuckDB's connections, relations and look into the caller's frame."""

import gc
import io
import weakref
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

from tests.capture.comparing import by_the_operator, causes, clean_event_of, sql_of, tables, written
from tests.capture.running import event_of, watching
from tests.python_tasks.running import direct_edges, last_event
from tests.support.databases import hook_to
from tests.support.events import names
from tests.support.needs import need_module

COPY = "INSERT INTO b SELECT x FROM a"
IS_NEW = duckdb.__version__ >= "2"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Its catalog is not asked, as that takes a process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AIRFLOW__OL_EXT__LOOK_UP_CATALOG", "false")
    with duckdb.connect("shop.db") as connection:
        connection.execute(
            "CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE b (x int CHECK (x < 9)); COPY a TO 'a.parquet'"
        )
    return lambda: duckdb.connect("shop.db")


def event_on(shop, task):
    def run():
        with shop() as connection:
            task(connection)

    return clean_event_of(run)


def short(datasets):
    return [Path(name).name.removeprefix("shop.main.") for name in names(datasets)]


def test_a_table_has_the_operators_name(shop, monkeypatch, tmp_path):
    need_module("airflow.providers.duckdb")
    monkeypatch.delenv("AIRFLOW__OL_EXT__LOOK_UP_CATALOG")
    hook = hook_to(monkeypatch, {"conn_type": "duckdb", "host": str(tmp_path / "shop.db")})
    expected = by_the_operator(COPY)
    assert expected[1] == {"b.x <- a.x"}
    assert tables(clean_event_of(lambda: hook.run(COPY))) == expected
    assert tables(event_on(shop, lambda connection: connection.cursor().sql(COPY))) == expected


@pytest.mark.parametrize(
    ("code", "edges"),
    [
        ("con.sql('SELECT x FROM a').filter('x > 0').project('x + 1 AS y').to_table('c')", {"c.y <- a.x"}),
        ("con.table('a').aggregate('sum(x) AS y').create_view('c')", {"c.y <- a.x"}),
        ("con.table('a').select('x').to_parquet('c.parquet')", {"c.parquet.x <- a.x"}),
        ("con.table('a').x.write_csv('c.csv')", {"c.csv.x <- a.x"}),
        ("con.read_parquet('a.parquet').select('x').create('c')", {"c.x <- a.parquet.x"}),
        ("con.table('a').query('v', 'SELECT x AS y FROM v').to_table('c')", {"c.y <- a.x"}),
        ("con.table('a').query('v', 'CREATE TABLE c AS SELECT x AS y FROM v')", {"c.y <- a.x"}),
        ("r = con.sql('SELECT x AS y FROM a'); con.execute('CREATE TABLE c AS SELECT y FROM r')", {"c.y <- a.x"}),
        ("r = con.sql('SELECT x AS y FROM a'); con.sql('SELECT y FROM r').to_table('c')", {"c.y <- a.x"}),
        ("con.register('r', con.sql('SELECT x FROM a')); con.sql('CREATE TABLE c AS SELECT x FROM R')", {"c.x <- a.x"}),
        ("con.execute('CREATE TABLE c AS SELECT x FROM read_parquet(?)', ['a.parquet'])", {"c.x <- a.parquet.x"}),
        ("con.sql('SELECT x FROM read_parquet($f)', params={'f': 'a.parquet'}).to_table('c')", {"c.x <- a.parquet.x"}),
        ("con.execute(con.extract_statements('CREATE TABLE c AS SELECT x FROM a')[0])", {"c.x <- a.x"}),
        ("con.sql('CREATE TABLE c AS SELECT x FROM a; SELECT 1')", {"c.x <- a.x"}),
        ("con.table('b').update({'x': duckdb.ColumnExpression('x') + 1})", {"b.x <- b.x"}),
    ],
)
def test_relations_and_files(shop, code, edges):
    if "update" in code and not hasattr(duckdb.DuckDBPyRelation, "update"):
        pytest.skip("this DuckDB has no such method")
    event = event_on(shop, lambda con: exec(code, {"con": con, "duckdb": duckdb}))
    assert direct_edges(event) == edges
    assert len(event["inputs"]) == len(event["outputs"]) == 1


@pytest.mark.parametrize("call", ["table('a').x.insert_into('b')", "table('b').insert([1])"])
def test_a_relation_adds_rows(shop, call):
    assert written(event_on(shop, lambda con: eval(f"con.{call}"))) == {"b"}


@pytest.mark.parametrize(("use", "read"), [(lambda rows: rows.limit(1), []), (len, ["a"]), (str, ["a"])])
def test_a_relation_reads_only_once_it_is_fetched(shop, use, read):
    assert short(event_on(shop, lambda con: use(con.sql("SELECT x FROM a")))["inputs"]) == read


@pytest.mark.skipif(not IS_NEW, reason="it came with DuckDB 2")
@pytest.mark.parametrize("code", ["group_by('x').agg('x').select('x')", "x.materialize()"])
def test_newer_kinds_of_relation(shop, code):
    assert direct_edges(event_on(shop, lambda con: eval(f"con.table('a').{code}.to_table('c')"))) == {"c.x <- a.x"}


def test_a_loop_over_relations_is_one_statement(shop):
    event = event_on(shop, lambda con: [con.sql("SELECT x FROM a").filter("x > 0").insert_into("b") for _ in range(3)])
    assert sql_of(event).count("INSERT") == 1


def test_the_default_connection_is_traced_through(shop):
    def task():
        duckdb.sql("CREATE TABLE passing AS SELECT x AS y FROM 'a.parquet'")
        duckdb.cursor().execute("COPY (SELECT y FROM passing) TO 'c.csv'")
        duckdb.execute("DROP TABLE passing")

    event = clean_event_of(task)
    assert (direct_edges(event), short(event["outputs"])) == ({"c.csv.y <- a.parquet.x"}, ["c.csv"])


def test_each_database_in_memory_has_its_own_tables(shop):
    def task():
        first, second = duckdb.connect(), duckdb.connect(":memory:")
        first.execute("CREATE TABLE t AS SELECT x FROM 'a.parquet'")
        second.execute("CREATE TABLE t AS SELECT 1 AS x")
        first.execute("COPY t TO 'first.csv'")
        second.execute("COPY t TO 'second.csv'")

    assert direct_edges(clean_event_of(task)) == {"first.csv.x <- a.parquet.x"}


def test_a_connection_that_is_older_than_the_task(shop):
    with shop() as connection:
        event = clean_event_of(lambda: duckdb.execute(COPY, connection=connection))
    assert names(event["outputs"]) == ["shop.main.b"]


@pytest.mark.parametrize(
    ("calls", "is_kept"),
    [
        (["begin", COPY, "commit"], True),
        (["begin", COPY, "rollback"], False),
        (["BEGIN", COPY], False),
        (["BEGIN", COPY, "INSERT INTO b VALUES (9)", "commit"], False),
        (["INSERT INTO b VALUES (9)", COPY, "rollback"], True),
    ],
)
def test_only_what_is_committed_is_written(shop, calls, is_kept):
    def task(connection):
        for call in calls:
            with suppress(duckdb.Error):
                getattr(connection, call)() if call.islower() else connection.execute(call)

    assert bool(event_on(shop, task)["outputs"]) == is_kept
    with shop() as connection:
        assert bool(connection.table("b").fetchall()) == is_kept


@pytest.mark.skipif(not IS_NEW, reason="appenders came with DuckDB 2")
def test_an_appender_is_admitted(shop):
    with shop() as connection:
        assert causes(event_of(lambda: connection.appender("b"))) == ["driver"]


def test_an_attached_database_is_admitted(shop):
    assert causes(event_of(lambda: duckdb.connect().execute("ATTACH 'shop.db' AS shop").close())) == ["driver"]


@pytest.mark.server
def test_a_lazy_frame_reads_its_relation(shop):
    need_module("polars")
    if duckdb.__version__ < "1.4":
        pytest.skip("this DuckDB has no lazy frames")
    assert short(event_on(shop, lambda con: con.table("a").x.pl(lazy=True).collect())["inputs"]) == ["a"]


def test_a_variable_of_an_outer_frame_is_found_and_admitted(shop):
    def task():
        with shop() as connection:
            rows = connection.table("a")  # noqa: F841 - DuckDB finds it
            connection.execute("SET python_scan_all_frames = true")
            assert (lambda: connection.execute("SELECT x FROM rows").fetchall())() == [(1,)]

    event = event_of(task)
    assert (event["inputs"], causes(event)) == ([], ["driver"])


def test_a_callers_variables_are_not_kept_alive(shop):
    with watching(), shop() as connection:
        large = io.BytesIO()
        alive = weakref.ref(large)
        connection.execute("SELECT x FROM a")
        del large
        gc.collect(0)
        assert alive() is None


@pytest.fixture
def frames():
    return {"df": need_module("pandas").DataFrame({"x": [1], "k": [2]})}


@pytest.mark.server
@pytest.mark.parametrize(
    "code",
    [
        "con.execute('CREATE TABLE c AS SELECT * FROM df')",
        "con.sql('CREATE TABLE c AS FROM \"df\" AS d')",
        "c = df; con.execute('CREATE TABLE c AS SELECT * FROM c')",
        "con.execute('CREATE TABLE c AS WITH df AS (SELECT * FROM df) SELECT * FROM df')",
        "con.sql('SELECT * FROM df').filter('x > 0').to_table('c')",
        "(lambda own: duckdb.sql('SELECT * FROM own', connection=con))(df).to_table('c')",
        "con.register('rows', df); con.execute('CREATE TABLE c AS SELECT * FROM rows'); con.sql('DROP VIEW rows')",
        "con.register('rows', df); con.view('rows').to_table('c')",
        "con.register('rows', df); con.table('rows').to_table('c')",
        "con.from_df(df).to_table('c')",
        "duckdb.filter(df, 'x > 0', connection=con).to_table('c')",
        "duckdb.query_df(df, 'v', 'SELECT * FROM v', connection=con).to_table('c')",
        "con.read_csv(io.StringIO(df.to_csv(index=False))).to_table('c')",
        "import pyarrow; t = pyarrow.table(df); con.execute('CREATE TABLE c AS SELECT * FROM t')",
        "import pyarrow; con.from_arrow(pyarrow.table(df)).to_table('c')",
        "import polars; t = polars.from_pandas(df).lazy(); con.execute('CREATE TABLE c AS SELECT * FROM t')",
    ],
)
def test_a_python_object_is_no_table(shop, frames, code):
    event = event_on(shop, lambda con: exec(code, {"con": con, "duckdb": duckdb, "io": io, **frames}))
    [output] = event["outputs"]
    assert (event["inputs"], output["name"], direct_edges(event)) == ([], "shop.main.c", set())
    assert [field["name"] for field in output["facets"]["schema"]["fields"]] == ["x", "k"]


@pytest.mark.server
@pytest.mark.parametrize(
    ("code", "edges"),
    [
        ("con.execute('CREATE TABLE c AS SELECT a.x, k FROM a, df WHERE a.x = df.x')", {"c.x <- a.x"}),
        ("a = df; con.execute('CREATE TABLE c AS SELECT a.x, k FROM a JOIN df USING (x)')", {"c.x <- a.x"}),
        ("con.table('a').join(con.from_df(df), 'x').select('a.x, k').to_table('c')", {"c.x <- a.x"}),
        ("con.table('a').filter('x IN (SELECT x FROM df)').select('x').to_table('c')", {"c.x <- a.x"}),
        ("con.register('a', df); con.unregister('a'); con.sql('CREATE TABLE c AS SELECT x FROM a')", {"c.x <- a.x"}),
        ("con.table('a').x.map(lambda rows: rows).to_table('c')", set()),
    ],
)
def test_tables_beside_a_data_frame(shop, frames, code, edges):
    event = event_on(shop, lambda con: exec(code, {"con": con, **frames}))
    assert (short(event["inputs"]), written(event), direct_edges(event)) == (["a"], {"c"}, edges)


@pytest.mark.server
@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("con.execute(\"COPY df TO 'c.csv'\")", "c.csv"),
        ("duckdb.write_csv(df, 'c.csv')", "c.csv"),
        ("con.append('b', df[['x']], by_name=True)", "b"),
    ],
)
def test_a_data_frame_is_written(shop, frames, code, output):
    event = event_on(shop, lambda con: exec(code, {"con": con, "duckdb": duckdb, **frames}))
    assert (event["inputs"], short(event["outputs"])) == ([], [output])


@pytest.mark.server
def test_an_object_in_a_place_that_is_not_known_is_admitted(shop, frames):
    with watching() as task, shop() as connection:
        exec("con.execute(\"CREATE TABLE c AS FROM query_table('df')\")", {"con": connection, **frames})
    event = last_event(task=task)
    assert (event["inputs"], causes(event)) == ([], ["driver"])
