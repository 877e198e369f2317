from datetime import timedelta

import pytest

from airflow_ol_ext.graph._times import format_duration, parse_duration, parse_time
from tests.graph.making import dataset, event, graph_of, hour

DAY = timedelta(hours=24)
MART = event("mart", "mart.total <- orders.price AGGREGATION", "mart <- regions.id JOIN", at=49)
ORDERS = event("orders", writes=["orders"], sql="INSERT", at=48)


def freshness(*events, **options):
    return graph_of(MART, ORDERS, *events).freshness("mart.total", now=hour(50), **options)


def statuses(answer):
    return {each.table.name: each.status for each in answer.upstream}


def test_a_table_that_is_only_a_join_key_can_be_the_stalest():
    answer = freshness(event("regions", writes=["regions"], at=1), max_age=DAY)
    assert (answer.status, statuses(answer)) == ("stale", {"regions": "stale", "orders": "fresh"})
    assert (answer.stalest.table.name, answer.stalest.age) == ("regions", timedelta(hours=49))
    assert list(map(str, answer.stalest.flows)) == ["join"]


def test_any_job_s_write_counts_even_if_it_has_since_moved_on():
    moved = [event("other", writes=["regions"], at=26), event("other", writes=["elsewhere"], at=27)]
    assert freshness(event("regions", writes=["regions"], at=1), *moved, max_age=DAY).status == "fresh"


@pytest.mark.parametrize("change", ["DROP", "ALTER"])
def test_no_known_write_is_unknown_not_fresh(change):
    ddl = event("ddl", writes=[dataset("regions", lifecycleStateChange={"lifecycleStateChange": change})], at=49)
    answer = freshness(ddl, max_age=DAY)
    assert (answer.status, statuses(answer)) == ("unknown", {"regions": "unknown", "orders": "fresh"})


def test_a_view_is_as_fresh_as_what_it_reads():
    view = dataset("regions", datasetType={"datasetType": "VIEW"})
    define = event("define", "regions.id <- orders.region IDENTITY", writes=[view], at=1)
    assert freshness(define, max_age=DAY).status == "fresh"
    assert freshness(event("define", writes=[view], at=49), max_age=DAY).status == "unknown"
    view["facets"]["datasetType"]["subType"] = "MATERIALIZED_VIEW"
    assert (
        freshness(event("define", "regions.id <- orders.region IDENTITY", writes=[view], at=1), max_age=DAY).status
        == "stale"
    )


def test_the_table_itself_must_be_fresh_too():
    graph = graph_of(event("mart", "mart.x <- orders.x IDENTITY", at=1), ORDERS)
    assert graph.freshness("mart.x", max_age=DAY, now=hour(50)).status == "stale"


def test_as_of_is_also_the_clock():
    assert graph_of(MART, ORDERS, as_of=hour(60)).freshness("mart").stalest.age == timedelta(hours=12)


@pytest.mark.parametrize(("text", "shown"), [("24h", "1d"), ("90 min", "1h 30m"), ("1.5D", "1d 12h"), ("1w 1s", "7d")])
def test_durations(text, shown):
    assert format_duration(parse_duration(text)) == shown


@pytest.mark.parametrize("text", ["24", "", "-1h", "1 month", "5ms", "1,5h"])
def test_a_duration_is_never_guessed(text):
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    "text",
    ["2026-03-01", "2026-03-01T00:00Z", "2026-03-01 00:00:00 UTC", "2026-03-01T01:00:00.000000000+01:00[Europe/Paris]"],
)
def test_times(text):
    assert parse_time(text) == hour(0)


@pytest.mark.parametrize(
    ("sql", "status"),
    [
        ("CREATE TABLE IF NOT EXISTS regions (id int REFERENCES r ON DELETE CASCADE, updated date)", "unknown"),
        ("CREATE TABLE IF NOT EXISTS regions (id int); INSERT INTO regions VALUES (1)", "fresh"),
        ("CREATE TABLE regions (id int); INSERT INTO other VALUES (1)", "unknown"),
        ("CREATE TABLE regions (id int); CALL fill()", "fresh"),
    ],
)
def test_defining_a_table_is_no_write(sql, status):
    assert freshness(event("setup", writes=["regions"], sql=sql, at=49), max_age=DAY).status == status


LOAD, BUILD = "INSERT INTO t (contact) SELECT email FROM a", "INSERT INTO out SELECT contact FROM t"


def verdicts(warehouse, column="out.contact", **options):
    answer = warehouse.graph.freshness(column, max_age=DAY, now=hour(50), exempt_outside=True, **options)
    return answer.status, [each.reason for each in (answer.own, *answer.upstream) if each.reason]


@pytest.mark.parametrize(
    ("lately", "status", "reason"),
    [
        ("DELETE FROM t WHERE id = 1", "stale", "shop.lately has run only DELETE on it"),
        ("DELETE FROM t", "stale", "shop.lately emptied it"),
        ("DROP TABLE t", "stale", "shop.lately dropped it"),
        ("UPDATE t SET note = 'x'", "stale", "shop.lately has written only other columns than contact"),
        (f"{LOAD}; SELECT nothing FROM a", "stale", "the last run of shop.lately failed"),
        (LOAD, "fresh", None),
    ],
)
def test_only_a_write_of_the_column_makes_it_fresh(warehouse, lately, status, reason):
    warehouse.run("load", LOAD, at=1).run("lately", lately, at=49)
    assert verdicts(warehouse, "t.contact") == (status, [reason] * bool(reason))


def test_a_result_is_behind_a_source_that_was_written_again(warehouse):
    warehouse.run("load", LOAD, at=40).run("build", BUILD, at=41)
    assert verdicts(warehouse.run("note", "UPDATE t SET note = 'x'", at=42)) == ("fresh", [])
    warehouse.run("load", LOAD, at=44)
    assert verdicts(warehouse) == ("stale", ["shop.load wrote it again 3h after shop.build had read it"])
    assert verdicts(warehouse, max_lag=timedelta(hours=4)) == verdicts(warehouse, exempt=["t"]) == ("fresh", [])
    assert verdicts(warehouse.run("build", BUILD, at=45)) == ("fresh", [])


def test_a_source_is_as_old_as_it_was_when_it_was_read(warehouse):
    warehouse.run("load", LOAD, at=1).run("build", BUILD, at=48).run("load", LOAD, at=49)
    assert verdicts(warehouse, max_lag=DAY) == ("stale", [])


def test_older_rows_a_cleaned_work_table_and_a_rename_make_nothing_stale(warehouse):
    for day, at in ((1, 1), (2, 40)):
        warehouse.run("stage", f"CREATE TABLE stg_2026030{day} AS SELECT email FROM a", at=at)
        warehouse.run("load", f"INSERT INTO t (contact) SELECT email FROM stg_2026030{day}")
        warehouse.run("clean", f"DROP TABLE stg_2026030{day}").next_day()
    warehouse.run("rename", "ALTER TABLE t RENAME COLUMN contact TO address")
    assert verdicts(warehouse, "t.address") == ("fresh", [])


def test_a_rename_is_no_write(warehouse):
    warehouse.run("load", LOAD, at=1).run("rename", "ALTER TABLE t RENAME COLUMN contact TO address", at=49)
    assert verdicts(warehouse, "t.address")[0] == "stale"


def test_a_table_that_is_only_refilled_from_itself_is_as_old_as_its_load(warehouse):
    dedupe = "CREATE TEMP TABLE kept AS SELECT DISTINCT * FROM t; DELETE FROM t; INSERT INTO t SELECT * FROM kept"
    warehouse.run("load", LOAD, at=1).run("dedupe", dedupe, at=2).next_day().run("dedupe", dedupe, at=40).next_day()
    assert verdicts(warehouse, "t.contact")[0] == "stale"
    assert verdicts(warehouse.run("load", LOAD, at=45).run("dedupe", dedupe, at=46), "t.contact") == ("fresh", [])


def test_a_time_in_the_future_or_a_failed_reload_is_not_fresh(warehouse):
    warehouse.run("load", LOAD, at=40).run("reload", "DELETE FROM t; SELECT nothing FROM a", at=45)
    assert verdicts(warehouse, "t.contact") == ("unknown", ["shop.reload failed later, and may have emptied it"])
    warehouse.run("load", LOAD, at=60)
    assert verdicts(warehouse, "t.contact") == ("unknown", ["its write has a time in the future"])


def test_a_run_is_judged_as_of_its_own_end(warehouse):
    warehouse.run("load", LOAD, at=1).run("build", BUILD, at=2).next_day().run("build", BUILD, at=40)
    ask = warehouse.graph.freshness
    statuses = [ask("out", max_age=DAY, exempt=["a"], run=run).status for run in ("day_1", "day_2")]
    assert statuses == ["fresh", "stale"]
