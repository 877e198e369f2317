"""Events without our facets: what they have is used, and what they leave open is said."""

from pathlib import Path

import pytest

from airflow_ol_ext.graph import LineageGraph
from tests.graph.making import NAMESPACE, dataset, event, gaps, graph_of, hour, reached


def case(name):
    """The files are model-labelled, in the shapes of public bug reports."""
    return LineageGraph.load(Path(__file__).parent / f"events/{name}.jsonl")


def tables(trail):
    return {hop.column.table.name for hop in trail.hops if hop.column}


def test_a_child_query_s_error_is_covered_by_its_task():
    trail = case("child-query-error").impact("leads.note")
    assert (trail.hops, trail.is_complete) == ([], True)


def test_a_stream_that_ends_badly_has_written():
    graph = case("stream-that-ends-badly")
    assert (tables(graph.impact("clicks")), graph.freshness("click_counts").own.written) == ({"click_counts"}, hour(9))


def test_a_name_in_a_session_s_catalog_joins_nothing():
    assert tables(case("session-symlinks").impact("payments")) == {"scores"}


def test_an_output_keeps_the_lineage_of_the_run_that_wrote_it():
    assert [str(hop.column) for hop in case("outputs-vary-by-run").trace("homes.town").hops] == ["raw.town"]


def test_an_earlier_run_may_fail_unless_its_code_is_known_to_be_replaced():
    runs = [event("job", f"t.x <- {source}.x IDENTITY", at=at) for at, source in enumerate("ab")]
    trail = graph_of(*runs).impact("a.x")
    assert (trail.will_fail, trail.is_complete) == ([], False)
    assert "may have been edited" in trail.may_fail[0].reason
    for version, run in enumerate(runs):
        run["job"]["facets"]["sourceCodeLocation"] = {"version": f"commit {version}"}
    assert graph_of(*runs).impact("a.x").hops == []


@pytest.mark.parametrize(
    ("sql", "column", "reason"),
    [
        ("INSERT INTO t (x, y) SELECT x, 1 FROM a", "t.y", "may write it"),
        ("INSERT INTO t SELECT x, 1 FROM a", "t.y", "may write it"),
        ("INSERT INTO t (x) SELECT x FROM a", "t.y", None),
        ("WITH u AS (SELECT z FROM a) INSERT INTO t (x) SELECT x FROM a", "a.z", "has its name in its SQL"),
        ("INSERT INTO t (x) SELECT x FROM a", "a.z", None),
    ],
)
def test_the_words_of_the_sql_show_what_edges_cannot(sql, column, reason):
    ends = {"reads": [dataset("a", columns="xz")], "writes": [dataset("t", columns="xy")]}
    trail = graph_of(event("job", "t.x <- a.x IDENTITY", sql=sql, **ends)).impact(column)
    assert ([each.reason for each in trail.may_fail], bool(trail.hops)) == ([reason] * bool(reason), bool(reason))


@pytest.mark.parametrize(
    ("sql", "sources"),
    [("INSERT OVERWRITE t SELECT x FROM b", {"b"}), ("INSERT OVERWRITE t PARTITION (day) SELECT x FROM b", {"a", "b"})],
)
def test_an_overwrite_replaces_the_table_unless_it_is_of_a_partition(sql, sources):
    replaced = [dataset("t", lifecycleStateChange={"lifecycleStateChange": "OVERWRITE"})]
    second = event("job", "t.x <- b.x IDENTITY", writes=replaced, sql=sql, at=1)
    assert tables(graph_of(event("job", "t.x <- a.x IDENTITY"), second).trace("t.x")) == sources


@pytest.mark.parametrize(
    ("before", "sources"),
    [
        ("TRUNCATE TABLE shop.t", {"b"}),
        ("DELETE FROM t", {"b"}),
        ("DROP TABLE IF EXISTS t; CREATE TABLE t (x int)", {"b"}),
        ("DELETE FROM t WHERE x > 1", {"a", "b"}),
        ("TRUNCATE staging.t", {"a", "b"}),
        ("CREATE TABLE IF NOT EXISTS t (x int)", {"a", "b"}),
        ("BEGIN; TRUNCATE t; ROLLBACK", {"a", "b"}),
        ("SELECT '; TRUNCATE t;' -- ; TRUNCATE t;\n", {"a", "b"}),
    ],
)
def test_plain_sql_shows_that_a_table_was_emptied(before, sources):
    second = event("job", "db.shop.t.x <- b.x IDENTITY", sql=f"{before}; INSERT INTO t SELECT x FROM b", at=1)
    assert tables(graph_of(event("job", "db.shop.t.x <- a.x IDENTITY"), second).trace("t.x")) == sources


@pytest.mark.parametrize(
    ("sql", "exposure", "is_complete"),
    [
        ("SELECT sum(x) FROM a", "aggregated", True),
        ("SELECT max(x) FROM a", "unknown", False),
        (None, "aggregated", False),
    ],
)
def test_an_aggregate_passes_an_audit_only_if_its_sql_shows_that_no_value_survives(sql, exposure, is_complete):
    audit = graph_of(event("job", "t.x <- a.x AGGREGATION", sql=sql)).audit("a.x")
    assert (audit.arrivals[0].exposure, audit.is_complete) == (exposure, is_complete)


def test_what_fills_a_table_that_is_then_dropped_is_still_read():
    dropped = [dataset("t", lifecycleStateChange={"lifecycleStateChange": "DROP"})]
    assert (
        graph_of(event("job", "t.x <- a.x IDENTITY", reads=[dataset("a", columns="x")], writes=dropped))
        .impact("a.x")
        .hops
    )


def test_an_error_is_a_blind_spot_for_the_tables_in_its_statement():
    odd = event("odd", extractionError={"errors": [{"errorMessage": "no", "task": "MERGE INTO z USING a"}]})
    graph = graph_of(event("job", "t.x <- a.x IDENTITY", "u.x <- b.x IDENTITY"), odd)
    assert [len(graph.impact(table).blind_spots) for table in "ab"] == [1, 0]


def source(name, field=None, **how):
    named = {"type": "DATASET", "namespace": NAMESPACE, "name": name}
    return named | ({"field": field} if field else {}) | ({"transformations": [how]} if how else {})


@pytest.mark.parametrize("owner", ["job", "dataset"])
def test_the_lineage_facet_says_which_input_feeds_which_output(owner):
    entries = {
        "t": {
            "inputs": [source("a"), source("a", "k", type="INDIRECT", subtype="FILTER")],
            "fields": {"x": {"inputs": [source("a", "x", type="DIRECT", subtype="IDENTITY")]}},
        },
        "u": {"inputs": [source("b")]},
        "v": {"inputs": [{"type": "JOB", "namespace": "jobs", "name": "generator"}]},
        "w": {"inputs": []},
    }
    on_job = {"lineage": {"entries": [source(name) | entry for name, entry in entries.items()]}}
    on_datasets = [dataset(name, lineage=entry) for name, entry in entries.items()]
    graph = graph_of(
        event("job", reads="ab", **({"job_facets": on_job} if owner == "job" else {"writes": on_datasets}))
    )
    assert reached(graph.trace("t.x").hops) == {"a.x identity", "a.k filter"}
    assert gaps(graph.trace("u")) == {("b", "no_column_lineage")}
    assert (gaps(graph.trace("v")), graph.trace("w").hops) == ({("None", "no_inputs")}, [])


def test_a_failed_assertion_is_shown_on_the_hop_that_wrote_the_rows():
    assertions = {"assertions": [{"assertion": "not_null", "column": "x", "success": False}]}
    test = event("test", reads=[dataset("t", dataQualityAssertions=assertions)], at=2)
    trail = graph_of(event("job", "t.x <- a.x IDENTITY", at=1), test).trace("t.x")
    assert list(map(str, trail.details.failed_checks(trail.hops[0]))) == ["test failed on t (not_null of x)"]
