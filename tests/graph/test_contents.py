"""What a table holds: every write since it was last emptied, and for a reader, what it held then."""

import random
from datetime import date

import pytest

from airflow_ol_ext.graph import ColumnNameError
from tests.graph.making import graph_of
from tests.graph.warehouse import short

FROM_A, FROM_B = (f"INSERT INTO t (contact) SELECT email FROM {table}" for table in "ab")
TO_OUT, TO_OTHER = (f"INSERT INTO {table} SELECT contact FROM t" for table in ("out", "other"))
EMPTY = "DELETE FROM t"


def test_every_run_counts_whatever_its_parameters_or_its_code(warehouse):
    warehouse.run("load", FROM_A, code="template").run("load", FROM_B, code="template")
    assert (warehouse.sources("t.contact"), warehouse.raw("a.email")) == ({"a.email", "b.email"}, {"t.contact"})
    warehouse.next_day("renamed").run("renamed", "INSERT INTO t (contact) SELECT phone FROM b")
    assert warehouse.sources("t.contact") == {"a.email", "b.email", "b.phone"}


@pytest.mark.parametrize(
    ("between", "is_gone"),
    [
        (EMPTY, True),
        ("DROP TABLE t; CREATE TABLE t (contact TEXT)", True),
        ("UPDATE t SET contact = NULL", True),
        ("ALTER TABLE t DROP COLUMN contact; ALTER TABLE t ADD COLUMN contact TEXT", True),
        ("UPDATE t SET note = NULL", False),
        ("UPDATE t SET contact = NULL WHERE id > 1", False),
        ("DELETE FROM t WHERE id > 1", False),
        ("CREATE TABLE IF NOT EXISTS t (contact TEXT)", False),
        ("SELECT nothing FROM t; DELETE FROM t", False),
    ],
)
def test_only_a_sure_emptying_ends_a_write(warehouse, between, is_gone):
    warehouse.run("first", FROM_A).run("between", between).run("second", FROM_B)
    assert warehouse.sources("t.contact") == ({"b.email"} if is_gone else {"a.email", "b.email"})
    assert warehouse.raw("a.email") == (set() if is_gone else {"t.contact"})


def test_an_emptied_table_says_so(warehouse):
    trail = warehouse.run("load", FROM_A).run("clean", EMPTY).graph.trace("t.contact")
    assert (trail.hops, trail.notes) == ([], ["main.t holds nothing since shop.clean ran at 2026-03-01 02:06:00 UTC."])


@pytest.mark.parametrize(
    "tasks",
    [
        [[EMPTY, FROM_A, TO_OUT, EMPTY, FROM_B, TO_OTHER]],
        [[EMPTY, FROM_A, TO_OUT], [EMPTY, FROM_B, TO_OTHER]],
        [[FROM_A, TO_OUT, EMPTY], [FROM_B, TO_OTHER, EMPTY]],
        [[EMPTY, FROM_A], [TO_OUT], [EMPTY, FROM_B], [TO_OTHER]],
        [[EMPTY], [FROM_A], [TO_OUT], [EMPTY], [FROM_B], [TO_OTHER]],
    ],
)
@pytest.mark.parametrize("days", [1, 2])
def test_a_work_table_gives_each_reader_only_what_it_held(warehouse, tasks, days):
    for _ in range(days):
        for number, statements in enumerate(tasks):
            warehouse.run(f"task{number}", ";\n".join(statements))
        warehouse.next_day()
    assert (warehouse.sources("out.contact"), warehouse.sources("other.contact")) == ({"a.email"}, {"b.email"})
    assert warehouse.raw("a.email") == {"out.contact"}
    assert warehouse.changing("a.email") == {"t.contact", "out.contact"}
    assert warehouse.changing("b.email") == {"t.contact", "other.contact"}


def test_rows_that_wait_in_a_temporary_table_outlive_the_emptying(warehouse):
    dedupe = f"CREATE TEMP TABLE kept AS SELECT DISTINCT * FROM t; {EMPTY}; INSERT INTO t SELECT * FROM kept"
    assert warehouse.run("load", FROM_A).run("dedupe", dedupe).sources("t.contact") == {"a.email"}


def test_a_reader_that_overlaps_a_reload_may_have_seen_either(warehouse):
    warehouse.run("first", FROM_A, at=1).run("read", TO_OUT, at=2, hours=2).run("second", f"{EMPTY}; {FROM_B}", at=3)
    assert (warehouse.sources("out.contact"), warehouse.sources("t.contact")) == ({"a.email", "b.email"}, {"b.email"})


def test_a_failed_run_may_have_committed_and_a_skipped_one_has_not(warehouse):
    warehouse.run("fails", f"{FROM_A}; SELECT nothing FROM b").run("skips", FROM_B, state="skipped")
    [hop] = warehouse.graph.trace("t.contact").to_dict()["direct"]
    assert (hop["table"], hop["from_failed_run"]) == ("main.a", True)


def test_a_renamed_column_or_table_keeps_its_past(warehouse):
    warehouse.run("load", FROM_A).run("rename", "ALTER TABLE t RENAME COLUMN contact TO address")
    warehouse.run("move", "ALTER TABLE t RENAME TO moved").run("read", "INSERT INTO out SELECT address FROM moved")
    assert warehouse.sources("out.contact") == {"a.email"}
    assert warehouse.raw("a.email") == {"moved.address", "out.contact"}
    assert warehouse.graph.trace("out.contact").is_complete
    assert "out.contact" in warehouse.changing("a.email")


def test_a_rename_that_no_event_shows_is_a_blind_spot(warehouse):
    warehouse.run("load", FROM_A).execute("ALTER TABLE t RENAME COLUMN contact TO address")
    graph = warehouse.run("read", "INSERT INTO out SELECT address FROM t").graph
    for answer in (graph.trace("out.contact"), graph.audit("a.email")):
        assert [spot.reason for spot in answer.blind_spots] == ["schema_change"]
    assert graph.trace("t.note").is_complete


def test_masking_in_place_leaves_raw_only_the_earlier_copies(warehouse):
    warehouse.run("load", FROM_A).run("early", TO_OUT).run("mask", "UPDATE t SET contact = md5(contact)")
    assert warehouse.run("late", TO_OTHER).raw("a.email") == {"out.contact"}


def test_a_view_shows_what_its_table_holds_when_it_is_read(warehouse):
    warehouse.run("view", "CREATE VIEW v AS SELECT contact FROM t; CREATE VIEW w AS SELECT * FROM v")
    warehouse.run("first", FROM_A).run("read", "INSERT INTO out SELECT contact FROM w")
    warehouse.run("second", f"{EMPTY}; {FROM_B}")
    assert (warehouse.sources("out.contact"), warehouse.sources("w.contact")) == ({"a.email"}, {"b.email"})
    assert warehouse.raw("b.email") == {"t.contact", "v.contact", "w.contact"}
    assert warehouse.failing("t.contact") == {"view", "first", "second", "read"}


@pytest.mark.parametrize(
    ("expression", "exposure"),
    [
        ("group_concat(email, ',')", "raw"),
        ("json_group_array(email)", "raw"),
        ("max(email)", "raw"),
        ("sum(length(email))", "aggregated"),
        ("max(md5(email))", "masked"),
        ("count(email)", "masked"),
    ],
)
def test_values_that_survive_an_aggregate_are_raw(warehouse, expression, exposure):
    warehouse.run("load", f"INSERT INTO t (contact) SELECT {expression} FROM a").run("copy", TO_OUT)
    assert [arrival.exposure for arrival in warehouse.graph.audit("a.email").arrivals] == [exposure] * 2


@pytest.mark.parametrize(
    ("query", "exposures"), [("SELECT email FROM a", ["unknown"]), ("SELECT count(*) FROM a WHERE email = ''", [])]
)
def test_values_that_a_task_fetches_may_be_anywhere(warehouse, query, exposures):
    assert [arrival.exposure for arrival in warehouse.run("get", query).graph.audit("a.email").arrivals] == exposures


def test_a_table_a_day_keeps_its_own_source_though_a_backfill_ends_last(warehouse):
    for day, source in ((3, "a"), (2, "b")):
        warehouse.day = day
        warehouse.run("stage", f"CREATE TABLE stg_2026030{day} AS SELECT email FROM {source}", code="template")
        warehouse.run("load", f"INSERT INTO t (contact) SELECT email FROM stg_2026030{day}", code="template")
    assert (warehouse.sources("stg_20260303.email"), warehouse.sources("stg_20260302")) == ({"a.email"}, {"b.email"})
    assert warehouse.sources("t.contact") == warehouse.sources("stg_*.email") == {"a.email", "b.email"}
    assert warehouse.sources("t.contact", logical_date=date(2026, 3, 3)) == {"a.email"}


def test_a_run_is_followed_though_its_rows_are_gone(warehouse):
    warehouse.run("load", f"{EMPTY}; {FROM_A}").run("check", "SELECT nothing FROM t")
    warehouse.run("copy", f"DELETE FROM out; {TO_OUT}").next_day()
    warehouse.run("load", f"{EMPTY}; {FROM_B}").run("check", "SELECT id FROM t")
    warehouse.run("copy", f"DELETE FROM out; {TO_OUT}")
    assert (warehouse.sources("out"), warehouse.sources("out", run="day_1")) == ({"b.email"}, {"a.email"})
    assert (warehouse.raw("a.email"), warehouse.raw("a.email", run="day_1")) == (set(), {"t.contact", "out.contact"})
    went = warehouse.graph.impact("t.contact", run="day_1").direct
    assert [(short(hop.column), hop.run.dag_run) for hop in went] == [("out.contact", "day_1")]
    then, now = (warehouse.graph.trace("out", run=run).to_dict()["direct"][1] for run in ("day_1", None))
    assert (then["run"]["dag_run_id"], then["run"]["try"]) == ("day_1", 1)
    assert ([check["job"] for check in then["failed_checks"]], now["failed_checks"]) == (["shop.check"], [])
    with pytest.raises(ColumnNameError, match=r"no run with the id day_9 .*\n  day_2  2026-03-02"):
        warehouse.graph.trace("out", run="day_9")


def test_a_read_from_before_the_events_is_a_blind_spot(warehouse):
    graph = warehouse.run("read", TO_OUT).run("load", FROM_A).graph
    assert warehouse.sources("out.contact") == set()
    for answer in (graph.trace("out.contact"), graph.audit("a.email")):
        assert [spot.reason for spot in answer.blind_spots] == ["early_read"]


def test_sql_that_could_not_be_read_hides_a_write_only_until_the_table_is_emptied(warehouse):
    warehouse.run("look", "SELECT count(*) FROM t, a, b")
    warehouse.run("odd", "INSERT INTO t (contact) SELECT email FROM a WHERE (((", state="complete")
    assert [warehouse.graph.trace(table).is_complete for table in ("t", "b")] == [False, True]
    graph = warehouse.run("load", f"{EMPTY}; {FROM_B}").graph
    assert (graph.trace("t").is_complete, graph.audit("a.email").is_complete) == (True, False)


def test_order_and_repeats_change_nothing(warehouse):
    warehouse.run("load", FROM_A).run("fails", f"{FROM_B}; SELECT nothing FROM t").run("copy", TO_OUT)
    warehouse.next_day("load", "rename").run("load", f"{EMPTY}; {FROM_B}")
    warehouse.run("rename", "ALTER TABLE t RENAME COLUMN contact TO address")

    def answers(graph):
        questions = (graph.trace, graph.impact, graph.audit)
        lists = [graph.listing(kind).to_dict() for kind in ("tables", "columns", "jobs", "edges")]
        return lists, [ask(table).to_dict() for ask in questions for table in ("a", "b", "t", "out")]

    events = warehouse.events * 2
    for seed in range(5):
        assert answers(graph_of(*random.Random(seed).sample(events, len(events)))) == answers(warehouse.graph)


def test_two_trials_of_one_date_are_two_runs_though_their_ids_are_the_same(warehouse):
    warehouse.run("load", FROM_A).run("load", FROM_B)
    for event in warehouse.events:
        event["run"]["runId"] = "the same"
    assert warehouse.sources("t.contact") == {"a.email", "b.email"}
