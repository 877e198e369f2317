"""What a change breaks: every task that still exists and names the column, in any run of its current code."""

import pytest

FROM_A, FROM_B = (f"INSERT INTO t (contact) SELECT email FROM {table}" for table in "ab")


def test_every_run_of_the_same_code_counts_until_it_is_edited(warehouse):
    warehouse.run("load", FROM_A, code="template").run("load", FROM_B, code="template")
    assert warehouse.failing("a.email") == warehouse.failing("b.email") == {"load"}
    warehouse.run("load", FROM_B)
    assert (warehouse.is_clear("a.email"), warehouse.failing("b.email")) == (True, {"load"})


def test_edited_code_counts_though_it_has_only_failed_or_been_skipped(warehouse):
    warehouse.run("one", FROM_A).run("one", f"SELECT nothing FROM t; {FROM_B}")
    warehouse.run("two", FROM_A).run("two", FROM_B, state="skipped")
    assert (warehouse.is_clear("a.email"), warehouse.failing("b.email")) == (True, {"one", "two"})


def test_a_removed_task_is_gone_and_one_that_has_not_run_is_a_blind_spot(warehouse):
    warehouse.run("old", FROM_A).run("stays", FROM_B).next_day("new", "stays")
    trail = warehouse.graph.impact("a.email")
    assert (trail.hops, [(spot.reason, spot.job) for spot in trail.blind_spots]) == ([], [("idle_job", "shop.new")])
    assert warehouse.run("new", FROM_B).is_clear("a.email")
    assert warehouse.failing("b.email") == {"new", "stays"}


def test_an_old_dag_run_that_is_cleared_does_not_hide_the_newer_version(warehouse):
    warehouse.next_day("load", "added").run("load", FROM_A).run("added", "SELECT phone FROM a")
    newer = len(warehouse.events)
    warehouse.next_day("load").run("load", FROM_B)
    for position, event in enumerate(warehouse.events):
        facets = event["run"].setdefault("facets", {})
        facet = facets.get("airflow") or facets.setdefault("airflowDagRun", {"dagRun": {}})
        facet["dagRun"]["dag_version_number"] = 2 if position < newer else 1
    assert warehouse.failing("a") == {"load", "added"}


def test_a_dropped_column_is_gone(warehouse):
    rebuild = "DROP TABLE IF EXISTS copy; CREATE TABLE copy AS SELECT * FROM a"
    warehouse.run("copy", rebuild).run("drop", "ALTER TABLE a DROP COLUMN phone").run("copy", rebuild)
    assert warehouse.is_clear("a.phone")
    assert warehouse.changing("a") == {"copy.id", "copy.email"}


@pytest.mark.parametrize(
    ("sql", "needed"),
    [
        ("INSERT INTO t (note) VALUES ('x')", {"note"}),
        ("INSERT INTO t VALUES (1, 'x', 'y')", {"id", "contact", "note"}),
        ("UPDATE t SET note = 'x'", {"note"}),
        ("INSERT INTO t (note) VALUES ('x') ON CONFLICT (id) DO NOTHING", {"id", "note"}),
        ("WITH unused AS (SELECT note FROM t) INSERT INTO out SELECT email FROM a", {"note"}),
        ("INSERT INTO out SELECT contact FROM (SELECT contact, note FROM t)", {"contact", "note"}),
        ("SELECT count(note) FROM t WHERE id > 0", {"id", "note"}),
        ("INSERT INTO out SELECT count(*) FROM t", set()),
    ],
)
def test_a_task_fails_without_exactly_the_columns_that_it_names(warehouse, sql, needed):
    warehouse.run("task", sql)
    assert {name for name in ("id", "contact", "note") if warehouse.failing(f"t.{name}")} == needed
    assert {name for name in ("id", "contact", "note") if not warehouse.is_clear(f"t.{name}")} == needed
    assert warehouse.graph.impact("t").hops


@pytest.mark.parametrize("sql", ["DELETE FROM t", "SELECT count(*) FROM t", "WITH x AS (SELECT 1 FROM t) SELECT 2"])
def test_a_task_may_need_a_table_and_none_of_its_columns(warehouse, sql):
    assert (warehouse.run("task", sql).failing("t"), warehouse.is_clear("t.id")) == ({"task"}, True)


def test_an_unused_cte_gives_no_edge(warehouse):
    trail = warehouse.run("load", f"WITH unused AS (SELECT phone FROM b) {FROM_A}").graph.trace("t")
    assert ([str(hop.column) for hop in trail.hops], trail.is_complete) == (["main.a.email"], True)


def test_a_count_of_rows_changes_with_what_filters_them(warehouse):
    warehouse.run("load", f"{FROM_A} WHERE phone > ''").run("count", "INSERT INTO out SELECT count(*) FROM t")
    assert ("out" in warehouse.changing("a.phone"), "out" in warehouse.changing("a.email")) == (True, False)


def test_a_star_does_not_fail_but_takes_the_column_from_those_after_it(warehouse):
    warehouse.run("copy", "CREATE TABLE copy AS SELECT * FROM a").run("append", "INSERT INTO b SELECT * FROM a")
    warehouse.run("names", "WITH x AS (SELECT email FROM copy) SELECT 1").run("other", "SELECT id FROM copy")
    trail = warehouse.graph.impact("a.email")
    assert (warehouse.failing("a.email"), [each.job.name for each in trail.may_fail]) == (
        {"names"},
        ["shop.append"],
    )
    assert trail.is_complete


def test_a_column_that_is_named_on_its_way_through_a_passing_table_goes_nowhere_else(warehouse):
    warehouse.run("swap", "CREATE TABLE next AS SELECT id FROM a; DROP TABLE t; ALTER TABLE next RENAME TO t")
    assert warehouse.run("write", "INSERT INTO t (id) VALUES (1)").failing("a.id") == {"swap"}


def test_a_job_that_reads_another_day_s_table_may_come_to_this_one(warehouse):
    for day in (1, 2):
        warehouse.run("stage", f"CREATE TABLE stg_2026030{day} AS SELECT id, email FROM a", code="template")
    graph = warehouse.run("yesterday", "SELECT email FROM stg_20260301").graph
    assert [each.reason for each in graph.impact("stg_20260302.email").may_fail] == ["names it on other days"]
    assert warehouse.is_clear("stg_20260302.id")


def test_writing_through_a_view_does_not_define_it(warehouse):
    warehouse.execute("CREATE VIEW v AS SELECT contact FROM t")
    graph = warehouse.run("write", "INSERT INTO v (contact) SELECT email FROM a", state="complete").graph
    assert (warehouse.failing("v.contact"), graph.trace("v.contact").is_complete) == ({"write"}, False)


def test_a_view_needs_its_columns_though_the_task_that_made_it_is_gone(warehouse):
    warehouse.run("make", "CREATE VIEW v AS SELECT email, phone FROM a").next_day("read")
    assert warehouse.run("read", "SELECT email FROM v").failing("a.phone") == {"make", "read"}
    assert warehouse.next_day("drop").run("drop", "DROP VIEW v").is_clear("a.phone")


def test_jobs_that_fail_are_told_from_those_whose_values_change(warehouse):
    warehouse.run("load", FROM_A).run("copy", "INSERT INTO out SELECT contact FROM t")
    answer = warehouse.graph.impact("a.email").to_dict()
    assert [(each["job"], each["dag"], each["owners"]) for each in answer["will_fail"]] == [
        ("shop.load", "shop", ["ana"])
    ]
    assert [each["job"] for each in answer["jobs"]] == ["shop.load", "shop.copy"]


def test_an_update_s_condition_bears_only_on_what_it_sets(warehouse):
    warehouse.run("set", "UPDATE t SET note = 'x' WHERE id IN (SELECT id FROM a)")
    assert warehouse.changing("a.id") == {"t.note"}
    assert warehouse.graph.trace("t.contact").hops == []


@pytest.mark.parametrize(
    ("sql", "hidden"), [("INSERT INTO out SELECT ((( FROM a", {"a", "out"}), ("CALL fill()", {"a", "b", "out"})]
)
def test_what_could_not_be_read_is_a_blind_spot_only_where_it_could_matter(warehouse, ask, sql, hidden):
    warehouse.run("look", "SELECT count(*) FROM a, b, out").run("odd", sql, state="complete")
    columns = {"a": "a.email", "b": "b.email", "out": "out.contact"}
    for command, flag in (("impact", "--fail-if-affected"), ("audit", "--fail-if-raw")):
        failing = {table for table, column in columns.items() if ask(command, column, flag, events=warehouse.events)[0]}
        assert failing == hidden
    assert warehouse.run("odd", "SELECT 1").is_clear("a.email")


def test_a_job_can_be_asked_about(warehouse):
    warehouse.run("load", FROM_A).run("copy", "INSERT INTO out SELECT contact FROM t")
    assert (warehouse.failing("shop.load"), warehouse.sources("job:copy")) == ({"copy"}, {"a.email"})


def test_a_column_is_unused_only_if_impact_finds_nothing(warehouse):
    warehouse.run("load", "INSERT INTO t (contact, note) SELECT email, 'x' FROM a").run(
        "check", "SELECT contact FROM t"
    )
    warehouse.run("look", "SELECT count(*) FROM b").run("odd", "SELECT ((( FROM b", state="complete")
    uses = {f"{row['table'][5:]}.{row['column']}": row["use"] for row in warehouse.graph.listing("columns").rows}
    assert {name for name, use in uses.items() if use == "unused"} == {"a.id", "a.phone", "t.id"}
    assert all(warehouse.is_clear(name) == (use == "unused") for name, use in uses.items())
    assert (uses["t.note"], uses["t.contact"], uses["b.id"]) == ("only written", "read", "not known")
    assert warehouse.graph.listing("columns", unused=True).left_out == {"only written": 1, "not known": 3}


def test_a_table_or_job_is_unused_if_nothing_reads_its_rows(warehouse):
    warehouse.run("load", FROM_A).run("copy", "INSERT INTO out SELECT contact FROM t").run("drop", "DROP TABLE other")
    graph = warehouse.graph
    assert [row["table"] for row in graph.listing("tables", unused=True).rows] == ["main.out"]
    assert [row["job"] for row in graph.listing("jobs", unused=True).rows] == ["shop.copy"]
