"""How the graph takes definitions. Their events come from the command, and the tasks' are written here."""

import os
import random
from datetime import timedelta

import pytest

from airflow_ol_ext.store import Store
from tests.catalog.conftest import failing, kind_of, reached
from tests.graph.making import NAMESPACE, dataset, event, graph_of, hour
from tests.store.comparing import assert_answers_as_files_do

TABLES = "CREATE TABLE t (a int, b int); CREATE TABLE u (x int);"
OF_A, OF_B = (f"{TABLES} CREATE VIEW v AS SELECT {column} AS x FROM t;" for column in "ab")
ROUTINE = "CREATE PROCEDURE p() LANGUAGE sql AS $$ TRUNCATE u; INSERT INTO u SELECT a FROM t $$;"
T, U, V = (f"shop.public.{name}" for name in "tuv")
VIEW = {"datasetType": "VIEW"}
UNREAD = {"message": "too slow", "scope": "database", "namespace": NAMESPACE, "database": "shop", "cause": "catalog"}


@pytest.fixture
def seen(from_ddl):
    def seen(at, ddl, *words, **options):
        return [each | {"eventTime": hour(at).isoformat()} for each in from_ddl(ddl, *words, **options)]

    return seen


@pytest.fixture
def graph(tmp_path_factory):
    def graph(*events):
        assert_answers_as_files_do(Store(tmp_path_factory.mktemp("store") / "s.db"), events, 0, 4)
        return graph_of(*events)

    return graph


def copy(job, source, target, at, **more):
    return event(job, f"shop.public.{target} <- shop.public.{source} IDENTITY", at=at, **more)


def test_each_reader_gets_the_definition_that_it_saw_and_impact_the_newest(seen, graph):
    reads = [copy(f"read{at}", "v.x", f"out{at}.x", at) for at in (1, 3, 5)]
    found = graph(*reads, *seen(2, OF_A), *seen(4, OF_B), *seen(6, OF_A), *seen(7, OF_A))
    assert [reached(found.trace(f"out{at}.x")) - {"v.x"} for at in (1, 3, 5)] == [{"t.a"}, {"t.b"}, {"t.a"}]
    assert (reached(found.trace("v.x")), found.impact("t.b").hops) == ({"t.a"}, [])


@pytest.mark.parametrize(("at", "newest", "older"), [(1, "t.a", "t.b"), (3, "t.b", "t.a")])
def test_a_tasks_create_view_counts_by_its_time(seen, graph, at, newest, older):
    made = dataset(V, datasetType=VIEW, lifecycleStateChange={"lifecycleStateChange": "CREATE"})
    found = graph(copy("make", "t.b", "v.x", at, writes=[made]), *seen(2, OF_A))
    assert reached(found.trace("v.x")) == {newest}
    assert "v" not in failing(found.impact(older))


def test_a_view_goes_when_a_task_drops_it_and_what_was_read_through_it_stays(seen, graph):
    drop = event("drop", writes=[dataset(V, lifecycleStateChange={"lifecycleStateChange": "DROP"})], at=3)
    found = graph(copy("read", "v.x", "u.x", 1), *seen(2, OF_A), drop)
    assert (found.impact("t.a").hops, reached(found.trace("u.x"))) == ([], {"v.x", "t.a"})


@pytest.mark.parametrize(("words", "left"), [([], {"v", "p"}), (["--complete"], set())])
def test_what_a_later_catalog_lacks_goes_only_if_that_had_everything(seen, graph, words, left):
    found = graph(*seen(1, OF_A + ROUTINE), *seen(2, TABLES, *words))
    assert failing(found.impact("t.a")) == left
    assert (V in [row["table"] for row in found.listing("tables").rows]) == bool(left)


@pytest.mark.parametrize(
    ("words", "left"), [([], {"w"}), (["--complete", "--schema=public"], {"w"}), (["--complete"], set())]
)
def test_a_schema_that_a_later_catalog_lacks_goes(seen, graph, words, left):
    found = graph(*seen(1, f"{TABLES} CREATE VIEW mart.w AS SELECT a FROM t"), *seen(2, TABLES, *words))
    assert failing(found.impact("t.a")) == left


def test_a_dumps_policies_name_their_columns_as_they_were_last_altered(seen, graph):
    policies = """CREATE POLICY gone ON t USING (a > 0); DROP POLICY gone ON t;
        CREATE POLICY own ON t FOR UPDATE TO staff USING (a > 0) WITH CHECK (t.b > 0);
        ALTER POLICY own ON t USING (EXISTS (SELECT FROM u WHERE x = 1))"""
    found = graph(*seen(1, TABLES + policies))
    assert [failing(found.impact(each)) for each in ("t.a", "t.b", "u.x")] == [set(), {"own policy"}, {"own policy"}]


def test_a_trigger_names_the_columns_that_are_only_in_its_messages(seen):
    ddl = """CREATE TABLE t (a int, b int, c int); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE EXCEPTION 'not %', OLD.a USING HINT = 'try ' || OLD.b; END $$;
        CREATE TRIGGER stop BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()"""
    found = graph_of(*seen(1, ddl))
    assert [failing(found.impact(f"t.{column}")) for column in "abc"] == [{"stop"}, {"stop"}, set()]


def test_a_star_that_is_performed_or_fills_its_own_tables_record_names_no_column(seen):
    body = "DECLARE r t; BEGIN PERFORM * FROM t; SELECT * INTO r FROM t; INSERT INTO u VALUES (r.a); END"
    found = graph_of(*seen(1, f"{TABLES} CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ {body} $$"))
    assert [failing(found.impact(f"t.{column}")) for column in "ab"] == [{"p"}, set()]


def test_unlisted_triggers_ring_until_any_catalog_has_read_them(seen, graph):
    run = event("job", writes=[T], at=1, olExtTask={"steps": 1, "unseen": [UNREAD | {"cause": "triggers"}]})
    [spot] = graph(run).impact(T).blind_spots
    assert "Fix: GRANT TRIGGER" in spot.message
    assert graph(run, *seen(0, TABLES, "--complete")).impact(T).is_complete


def test_a_catalog_ends_a_view_that_a_removed_task_made(seen):
    events = [copy("make", "t.a", "v.x", 1, writes=[dataset(V, datasetType=VIEW)]), *seen(2, TABLES, "--complete")]
    assert not graph_of(*events, retired=["make"]).impact("t.a").hops
    assert graph_of(*events, retired=["make"], as_of=hour(1.5)).impact("t.a").hops


def test_a_routine_neither_writes_nor_empties_and_an_unseen_call_is_a_blind_spot(seen, graph):
    found = graph(copy("load", "t.b", "u.x", 1), *seen(2, TABLES + ROUTINE))
    assert (reached(found.trace("u.x")), found.freshness("u.x").own.written) == ({"t.b"}, hour(1))
    assert (reached(found.impact("t.a")), found.coverage().tasks) == ({"u.x"}, [])
    audit = found.audit("t.a")
    assert (audit.arrivals, [spot.reason for spot in audit.blind_spots]) == ([], ["routine"])


def test_a_materialized_view_that_no_task_refreshes_holds_data_of_no_known_age(seen, graph):
    found = graph(copy("load", "u.x", "t.a", 1), *seen(2, OF_A.replace("VIEW", "MATERIALIZED VIEW")))
    assert [str(each.column) for each in found.audit("u.x").exposed("raw")] == [f"{T}.a", f"{V}.x"]
    assert found.freshness("v.x", max_age=timedelta(days=1), now=hour(3)).own.status == "unknown"


def test_a_generated_column_holds_its_source_whoever_wrote_that(seen, graph):
    found = graph(*seen(1, "CREATE TABLE t (a text, b text GENERATED ALWAYS AS (lower(a)) STORED)"))
    assert [str(each.column) for each in found.audit("t.a").exposed("raw")] == [f"{T}.b"]
    assert found.freshness("t.b").own.run is None


def test_another_producers_write_to_a_partition_reaches_its_parents_only(seen, graph):
    parts = {"low": "t", "high": "t", "lowest": "low"}
    ddl = "".join(f"CREATE TABLE {name} PARTITION OF {parent} DEFAULT;" for name, parent in parts.items())
    reads = [copy(f"read_{name}", f"{name}.a", f"from_{name}.x", 2) for name in ("t", *parts)]
    found = graph(copy("spark", "u.x", "lowest.a", 1), *reads, *seen(3, TABLES + ddl))
    expected = {"lowest.a", "low.a", "t.a", "from_lowest.x", "from_low.x", "from_t.x"}
    assert reached(found.impact("u.x")) == expected
    assert {str(each.column) for each in found.audit("u.x").arrivals} == {f"shop.public.{each}" for each in expected}
    assert found.freshness("lowest.a", exempt_outside=True).status == "written"


def test_a_synonym_shows_its_table(seen, graph):
    names = ("--namespace", "oracle://db:1521", "--default-schema", "app")
    found = graph(*seen(1, "CREATE TABLE t (a int); CREATE SYNONYM s FOR t;", *names))
    assert (reached(found.impact("t.a")), found.freshness("s.a").own.status) == ({"S.A"}, "view")


def test_a_look_up_that_failed_rings_until_the_same_code_or_catalog_has_read_it_all(seen, graph):
    def run(at, code, *unseen):
        return event("job", reads=[T], at=at, olExtTask={"steps": 1, "code": code, "unseen": list(unseen)})

    def rings(*later):
        found = graph(run(1, "same", UNREAD), copy("other", "w.x", "u.x", 0), *later)
        return [[spot.reason for spot in ask("u.x").blind_spots] == ["catalog"] for ask in (found.impact, found.trace)]

    assert rings() == rings(*seen(0, TABLES, "--complete")) == [True, True]
    assert rings(*seen(2, TABLES, "--complete", "--schema", "public")) == [True, True]
    assert rings(run(2, "edited")) == [False, True]
    assert rings(run(2, "same")) == rings(*seen(2, TABLES, "--complete")) == [False, False]


def test_a_routine_in_another_language_is_a_blind_spot_until_it_is_rewritten(seen, graph):
    python = seen(1, f"{TABLES} CREATE PROCEDURE p() LANGUAGE plpython3u AS $$ pass $$", status=1)
    assert [spot.job for spot in graph(*python).impact("t.b").blind_spots] == ["shop.public.p.routine"]
    assert graph(*python, *seen(2, TABLES + ROUTINE)).impact("t.b").is_complete


@pytest.mark.parametrize("seed", range(40 if os.environ.get("OL_EXT_LONG_TESTS") else 1))
def test_a_store_answers_any_history_of_definitions_as_files_do(seen, tmp_path, seed):
    chance, events = random.Random(seed), []
    more = "CREATE TABLE low PARTITION OF t DEFAULT; CREATE MATERIALIZED VIEW m AS SELECT x FROM v;"
    catalogs = [seen(0, ddl, "--complete") for ddl in (OF_A + more, OF_B + more + ROUTINE, TABLES)]
    created, dropped = ({"lifecycleStateChange": {"lifecycleStateChange": each}} for each in ("CREATE", "DROP"))
    for at in range(1, 40):
        catalog = [each | {"eventTime": hour(at + 0.5).isoformat()} for each in chance.choice(catalogs)]
        events += chance.choices(
            [
                [copy("read", "v.x", "u.x", at), *(each for each in catalog if kind_of(each) == "view")],
                [copy("load", "raw.x", chance.choice(["t.a", "t.b", "low.a"]), at)],
                [copy("use", chance.choice(["low.a", "m.x"]), "out.x", at)],
                [copy("refresh", "v.x", "m.x", at)],
                [copy("make", "t.b", "v.x", at, writes=[dataset(V, datasetType=VIEW, **created)])],
                [event("drop", writes=[dataset(V, **dropped)], at=at)],
                [event("slow", reads=[T], at=at, olExtTask={"steps": 1, "code": "same", "unseen": [UNREAD]})],
                catalog,
            ],
            [6, 6, 3, 1, 1, 1, 2, 2],
        )[0]
    assert_answers_as_files_do(Store(tmp_path / "s.db"), events, seed, 16)
