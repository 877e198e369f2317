"""One real run of Airflow over PostgreSQL, MariaDB and SQLite, then `catalog`, and then the questions."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.store import Store
from devstack.needs import need_module, need_program
from devstack.servers.process import HOST, PASSWORD
from tests.catalog.conftest import HERE, catalog, edges_in, failing, kind_of, reached, short
from tests.catalog.pg_depend import compared
from tests.store.comparing import assert_answers_as_files_do
from tests.support.dags import run_dags
from tests.support.databases import CONN_ID, hook_to
from tests.support.events import event_at
from tests.support.shop import sql_task

pytestmark = pytest.mark.server

LONG = os.environ.get("OL_EXT_LONG_TESTS")
COMMON = {
    "load": "INSERT INTO orders (id, email, price, qty) SELECT id, email, price, qty FROM inbox",
    "report": "INSERT INTO report SELECT who FROM buyers",
    "call": "CALL add_up()",
}
ON_POSTGRES = {
    "refresh": "REFRESH MATERIALIZED VIEW spending",
    "visit": "INSERT INTO visits SELECT day, email FROM inbox",
    "backfill": "INSERT INTO visits_old SELECT '2019-01-01', note FROM orders",
    "rank": "INSERT INTO ranks SELECT who FROM visits_new",
}
SQLITE = """
    CREATE TABLE orders (id, email, price); CREATE TABLE inbox (id, email); CREATE TABLE changes (email);
    CREATE TABLE report (who); CREATE VIEW paid AS SELECT * FROM orders WHERE price > 0;
    CREATE VIEW buyers (who) AS SELECT lower(email) FROM paid;
    CREATE TRIGGER logged AFTER INSERT ON orders BEGIN INSERT INTO changes VALUES (NEW.email); END"""


@pytest.fixture(scope="module")
def shop(postgres_server, mariadb_server, tmp_path_factory):
    need_module("airflow.providers.mysql")
    folder, pg, my = tmp_path_factory.mktemp("inside"), postgres_server.new_database(), mariadb_server.new_database()
    pg.run((HERE / "postgres.sql").read_text())
    my.run((HERE / "mariadb.sql").read_text())
    my.run(f"GRANT SELECT, INSERT ON {my.database}.* TO guest@'{HOST}' IDENTIFIED BY '{PASSWORD}'")
    with closing(sqlite3.connect(folder / "lite.db")) as lite:
        lite.executescript(SQLITE)
    connections = {"pg": pg.connection, "my": my.connection, "guest": my.connection | {"login": "guest"}}
    connections["lite"] = {"conn_type": "sqlite", "host": str(folder / "lite.db")}
    tasks = {
        "pg": {name: ("pg", sql) for name, sql in (COMMON | ON_POSTGRES).items()},
        "my": {name: ("my", sql) for name, sql in COMMON.items()} | {"guest": ("guest", "SELECT loud FROM unread")},
        "lite": {"report": ("lite", COMMON["report"])},
    }
    run = run_dags(HERE / "dags" / "inside.py", connections=connections, env={"TASKS": json.dumps(tasks)})
    assert not run.failed
    catalogs = {name: catalog(folder, json.dumps(connections[name])) for name in ("pg", "my", "lite")}
    return SimpleNamespace(pg=pg, my=my, run=run, catalogs=catalogs, connections=connections)


def graph_of(shop, name, *, with_catalog=False):
    namespace = shop.catalogs[name][0]["job"]["namespace"]
    own = [each for each in shop.run.events if each["job"]["namespace"] == namespace]
    own += [each for each in shop.run.events if each["job"]["name"].startswith(f"{name}.")]
    return LineageGraph.from_events(own + (shop.catalogs[name] if with_catalog else []))


@pytest.mark.parametrize("name", ["pg", "my", "lite"])
def test_a_task_keeps_the_view_as_its_input_and_the_views_follow_once(shop, name):
    own = shop.run.event(f"{name}.report")
    assert [each["name"].rpartition(".")[2] for each in (*own["inputs"], *own["outputs"])] == ["buyers", "report"]
    at = shop.run.events.index(own)
    started = shop.run.events.index(shop.run.event(f"{name}.report", "START"))
    assert not any(map(kind_of, shop.run.events[started:at]))
    views = shop.run.events[at + 1 : at + 3]
    assert [each["job"]["name"].rpartition(".")[2] for each in views] == ["buyers", "paid"]
    listed = {each["job"]["name"]: each["run"]["runId"] for each in shop.catalogs[name] if "job" in each}
    for event in views:
        assert listed[event["job"]["name"]] == event["run"]["runId"]
        assert "parent" not in event["run"]["facets"]
    assert "orders.email" in reached(graph_of(shop, name).trace("report.who"))


@pytest.mark.parametrize("name", ["pg", "my"])
def test_the_questions_see_through_views_calls_and_triggers(shop, name):
    graph = graph_of(shop, name)
    assert reached(graph.trace("report.who")) == {"buyers.who", "paid.email", "orders.email", "inbox.email"}
    raw = {short(each.column) for each in graph.audit("inbox.email").exposed("raw")}
    assert raw >= {"orders.email", "changes.email", "paid.email", "buyers.who", "report.who", "totals.email"}
    assert "paid.total" in reached(graph.impact("inbox.qty"))
    ages = {each.table.name.rpartition(".")[2]: each.status for each in graph.freshness("report.who").upstream}
    assert ages == {"buyers": "view", "paid": "view", "orders": "written", "inbox": "unknown"}


@pytest.mark.parametrize("name", ["pg", "my"])
def test_catalog_adds_what_no_task_uses_and_counts_no_work_twice(shop, name):
    graph = graph_of(shop, name, with_catalog=True)
    assert failing(graph.impact("orders.note")) - {"backfill", "guest"} == {"unread", "uncalled"}
    assert (spare := graph.impact("orders.spare")).is_complete
    assert not spare.hops
    trail = graph.impact("orders.email")
    assert failing(trail) >= {"add_up", "call", "logged", "load", "paid", "buyers", "report"}
    assert [hop.edge.step.job.name for hop in trail.direct if short(hop.column) == "totals.email"] == [f"{name}.call"]
    assert graph.freshness("archive.note").own.run is None
    assert [spot.reason for spot in graph.trace("archive.note").blind_spots if spot.job.endswith("routine")] == [
        "routine"
    ]
    assert graph.trace("totals.email").is_complete


def test_a_materialized_view_is_as_fresh_as_its_refresh(shop):
    graph = graph_of(shop, "pg", with_catalog=True)
    fresh = graph.freshness("spending.spent", max_age=timedelta(hours=1))
    assert (fresh.own.status, fresh.own.run.job) == ("fresh", "pg.refresh")
    assert {hop.edge.step.job.name for hop in graph.trace("spending.email", depth=1).hops} == {"pg.refresh"}
    kind = shop.run.event("pg.refresh")["outputs"][0]["facets"]["datasetType"]
    assert (kind["datasetType"], kind["subType"]) == ("VIEW", "MATERIALIZED_VIEW")


def test_rows_go_between_a_partition_and_its_parent_but_not_to_another_partition(shop):
    graph = graph_of(shop, "pg")
    assert reached(graph.trace("ranks.who")) == {"visits_new.who", "visits.who", "inbox.email"}
    assert reached(graph.trace("visits.who")) == {"inbox.email", "orders.note"}
    assert reached(graph.impact("orders.note")) == {"visits_old.who", "visits.who"}


def test_what_a_user_may_not_read_is_a_blind_spot_until_catalog_has_read_it(shop, tmp_path, capsys):
    graph = graph_of(shop, "my")
    assert {spot.reason for spot in graph.impact("orders.spare").blind_spots} == {"catalog", "view"}
    [task] = graph.coverage("my.guest").tasks
    assert (task.cause, task.fix.endswith("run catalog")) == ("catalog", True)
    events = catalog(tmp_path, json.dumps(shop.connections["guest"]), status=1)
    assert f"{shop.my.database}.unread: " in capsys.readouterr().err
    later = LineageGraph.from_events([*shop.catalogs["my"], *events]).impact("orders.note")
    assert failing(later) == {"unread", "uncalled"}


@pytest.mark.parametrize(
    ("grants", "hidden"),
    [
        (["SELECT, SHOW VIEW ON {db}.*"], "triggers or routines"),
        (["SELECT, SHOW VIEW, TRIGGER ON {db}.*"], "routines"),
        (["SELECT, SHOW VIEW ON {db}.*", "SELECT ON mysql.proc"], "triggers"),
        (["SELECT, SHOW VIEW, TRIGGER ON `{db}%`.*", "SELECT ON mysql.proc"], None),
    ],
)
def test_what_mysql_hides_is_not_taken_for_dropped(shop, tmp_path, capsys, grants, hidden):
    user, database = f"u{len(''.join(grants))}", shop.my.database
    shop.my.run(f"CREATE USER {user}@'{HOST}' IDENTIFIED BY '{PASSWORD}'")
    for grant in grants:
        shop.my.run(f"GRANT {grant.format(db=database)} TO {user}@'{HOST}'")
    login = json.dumps(shop.connections["my"] | {"login": user})
    events = catalog(tmp_path, login, "--schema", database, status=1 if hidden else 0)
    assert (f"no privilege to list its {hidden}" in capsys.readouterr().err) == bool(hidden)
    later = LineageGraph.from_events([*shop.catalogs["my"], *events]).impact("orders.note")
    assert failing(later) == {"unread", "uncalled"}


def test_a_store_answers_as_the_files_do(shop, tmp_path):
    events = [*shop.run.events, *shop.catalogs["pg"], *shop.catalogs["my"]]
    assert_answers_as_files_do(Store(tmp_path / "store.db"), events, 1, 150 if LONG else 8)


def test_a_dump_gives_the_edges_of_the_live_catalog(shop, tmp_path):
    login = ["-h", HOST, "-P", str(shop.my.port), "-u", "airflow", f"-p{PASSWORD}", shop.my.database]
    commands = {
        "pg": [need_program("pg_dump"), "--schema-only", shop.pg.uri],
        "my": [need_program("mariadb-dump"), "--no-defaults", "--no-data", "--routines", *login],
    }
    for name, command in commands.items():
        (tmp_path / "dump.sql").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
        events = catalog(tmp_path, json.dumps(shop.connections[name]), "--ddl", tmp_path / "dump.sql")
        assert edges_in(events) == edges_in(shop.catalogs[name])
        assert len(edges_in(events)) > 15


def test_a_uri_is_read_and_its_password_is_never_shown(shop, tmp_path, capsys):
    events = catalog(tmp_path, shop.pg.uri, "--snapshot", tmp_path / "snapshot.json")
    assert edges_in(events) == edges_in(catalog(tmp_path, "--ddl", tmp_path / "snapshot.json"))
    catalog(tmp_path, shop.pg.uri.replace(PASSWORD, "wr0ng%2Fone"), status=2)
    shown = "".join([*capsys.readouterr(), json.dumps(events), (tmp_path / "snapshot.json").read_text()])
    assert "authentication failed" in shown
    assert not any(secret in shown for secret in (PASSWORD, "wr0ng"))


def test_a_chosen_schemas_views_are_followed_into_the_others(postgres, tmp_path):
    postgres.run(
        "CREATE TABLE a (x int); CREATE SCHEMA mart; CREATE TABLE mart.b (y int); CREATE VIEW unchosen AS SELECT 1"
    )
    postgres.run("CREATE FUNCTION mart.f() RETURNS void LANGUAGE sql AS 'INSERT INTO mart.b SELECT * FROM public.a'")
    events = catalog(tmp_path, postgres.uri, "--schema", "ma*")
    assert [kind_of(each) for each in events] == ["routine", "schema", "schema", None]
    assert [(short(edge[1]), short(edge[2])) for edge in edges_in(events)] == [("b.y", "a.x")]


@pytest.mark.parametrize("words", [[], ["--exclude-schema", "kept"]])
def test_a_schema_that_was_dropped_or_emptied_takes_its_views_along(postgres, tmp_path, words):
    postgres.run("CREATE TABLE t (a int)")
    for name in ("dropped", "emptied", "kept"):
        postgres.run(f"CREATE SCHEMA {name}; CREATE VIEW {name}.{name} AS SELECT a FROM t")
    events = catalog(tmp_path, postgres.uri)
    postgres.run("DROP SCHEMA dropped CASCADE; DROP VIEW emptied.emptied")
    events += catalog(tmp_path, postgres.uri, *words)
    assert failing(LineageGraph.from_events(events).impact("t.a")) == {"kept"}


def test_a_mysql_user_who_is_not_shown_a_schema_does_not_end_it(mariadb, mariadb_server, tmp_path):
    other = mariadb_server.new_database()
    mariadb.run("CREATE TABLE t (a int); CREATE VIEW v AS SELECT a FROM t")
    other.run(f"CREATE TABLE u (a int); GRANT ALL ON {other.database}.* TO few@'{HOST}' IDENTIFIED BY '{PASSWORD}'")
    events = catalog(tmp_path, json.dumps(mariadb.connection), "--schema", mariadb.database)
    events += catalog(tmp_path, json.dumps(other.connection | {"login": "few"}))
    assert failing(LineageGraph.from_events(events).impact("t.a")) == {"v"}
    other.run(f"DROP DATABASE {mariadb.database}")
    events += catalog(tmp_path, json.dumps(other.connection), "--schema", other.database)
    assert failing(LineageGraph.from_events(events).impact("t.a")) == set()


def test_policies_and_checks_are_named_and_a_policy_filters_only_those_whom_it_binds(postgres, monkeypatch, tmp_path):
    role = f"{postgres.database}_reader"
    postgres.run(f"""CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}';
        CREATE TABLE members (team int, most int, spare int);
        CREATE FUNCTION fits(n int) RETURNS bool LANGUAGE sql AS 'SELECT n < most FROM members';
        CREATE TABLE docs (team int, size int CONSTRAINT small CHECK (fits(size))); CREATE TABLE copy (size int);
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON docs USING (team IN (SELECT team FROM members))""")

    def sources(**login):
        hook_to(monkeypatch, postgres, **login)
        [output] = event_at("complete", sql_task("INSERT INTO copy SELECT size FROM docs", conn_id=CONN_ID))["outputs"]
        return {
            short(f"{each['name']}.{each['field']}") for each in output["facets"]["columnLineage"].get("dataset", ())
        }

    assert (sources(), sources(login=role)) == (set(), {"docs.team", "members.team"})
    graph = LineageGraph.from_events(catalog(tmp_path, postgres.uri))
    found = [failing(graph.impact(f"members.{column}")) for column in ("team", "most", "spare")]
    assert found == [{"own policy"}, {"fits", "small check"}, set()]


def test_postgres_own_views_name_the_columns_that_pg_depend_has(postgres, tmp_path):
    schemas = ("information_schema", "pg_catalog")
    result = compared(postgres, schemas, tmp_path)
    assert result.views > 100
    assert (result.missed, result.invented) == (set(), set())


def test_duckdb(tmp_path):
    need_module("airflow.providers.duckdb")
    with need_module("duckdb").connect(str(tmp_path / "shop.duckdb")) as duck:
        duck.execute("CREATE TABLE t (a int, b int AS (a * 2)); CREATE MACRO twice(x) AS x * 2")
        duck.execute("CREATE VIEW v AS SELECT twice(b) AS c FROM t; CREATE VIEW w AS FROM v")
    events = catalog(tmp_path, json.dumps({"conn_type": "duckdb", "host": str(tmp_path / "shop.duckdb")}))
    assert reached(LineageGraph.from_events(events).trace("w.c")) == {"v.c", "t.b", "t.a"}


@pytest.mark.skipif(not LONG, reason="needs OL_EXT_LONG_TESTS")
def test_trino(trino, tmp_path):
    trino.run("CREATE TABLE t (a int)")
    trino.run("CREATE VIEW v AS SELECT a + 1 AS b FROM t")
    events = catalog(tmp_path, json.dumps(trino.connection), "--schema", trino.schema)
    assert reached(LineageGraph.from_events(events).trace("v.b")) == {"t.a"}
