"""How types combine along a path, and where the trail goes on at table level only."""

import pytest

from tests.graph import shop
from tests.graph.making import dataset, event, gaps, graph_of, hour, reached

ERROR = {"totalTasks": 2, "failedTasks": 1, "errors": [{"errorMessage": "line 3: cannot parse"}]}
VIEW = {"datasetType": "VIEW"}


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        ("IDENTITY", "IDENTITY", "identity"),
        ("TRANSFORMATION", "IDENTITY", "transformation"),
        ("AGGREGATION", "TRANSFORMATION", "aggregation"),
        ("TRANSFORMATION", "AGGREGATION", "aggregation"),
        ("TRANSFORMATION masked", "IDENTITY", "transformation (masked)"),
        ("WINDOW", "AGGREGATION", "window"),
        ("AGGREGATION", "CONDITIONAL", "conditional"),
        ("CONDITIONAL", "FILTER", "filter"),
        ("TRANSFORMATION masked", "JOIN", "join"),
        ("JOIN", "TRANSFORMATION masked", "join"),
        ("", "IDENTITY", "untyped"),
        ("", "FILTER", "filter"),
        ("SORT", "", "sort"),
        ("AGGREGATION masked", "", "untyped aggregation (masked)"),
    ],
)
def test_two_steps_give_the_same_flow_from_either_end(first, then, expected):
    graph = graph_of(event("one", f"b.x <- a.x {first}"), event("two", f"c.x <- b.x {then}"))
    assert {str(hop.flow) for hop in graph.trace("c.x").hops if str(hop.column) == "a.x"} == {expected}
    assert {str(hop.flow) for hop in graph.impact("a.x").hops if str(hop.column) == "c.x"} == {expected}


def test_trace_keeps_values_apart_from_what_shaped_them():
    trail = graph_of(*shop.EVENTS).trace("tiers.total")
    assert reached(trail.direct) == {
        "revenue.total identity",
        "orders.price aggregation",
        "raw_orders.cents aggregation",
    }
    assert reached(trail.indirect) == {
        *("customers.id join", "orders.customer_id join", "raw_orders.buyer join"),
        *("customers.id group by", "customers.email group by", "orders.status filter", "raw_orders.state filter"),
    }
    assert trail.is_complete
    assert [run.sql for run in trail.direct[1].runs] == [shop.REVENUE_SQL]


def test_a_filter_affects_every_column_even_one_with_no_source():
    graph = graph_of(event("job", "b.x <- a.x IDENTITY", "b <- a.k FILTER", writes=[dataset("b", columns=["x", "n"])]))
    assert reached(graph.impact("a.k").hops) == {"b.x filter", "b.n filter"}
    assert reached(graph.trace("b.n").hops) == {"a.k filter"}


@pytest.mark.parametrize("listed", [["b <- a.k FILTER"], []], ids=["ours", "presto"])
def test_an_influence_that_is_copied_onto_each_column_is_one_edge(listed):
    graph = graph_of(event("job", "b.x <- a.k FILTER", "b.y <- a.k FILTER", "b.y <- a.k CONDITIONAL", *listed))
    assert sorted(f"{hop.edge.target} {hop.flow}" for hop in graph.trace("b").hops) == ["b filter", "b.y conditional"]


def test_a_filter_on_one_column_stays_there():
    graph = graph_of(event("job", "b.x <- a.k FILTER", "b.y <- a.y IDENTITY"))
    assert reached(graph.impact("a.k").hops) == {"b.x filter"}


def test_the_older_transformation_type_is_understood():
    older = event("job", "b.x <- a.x", "b.y <- a.y")
    fields = older["outputs"][0]["facets"]["columnLineage"]["fields"]
    fields["x"]["transformationType"], fields["y"]["transformationType"] = "IDENTITY", "MASKED"
    assert reached(graph_of(older).trace("b").direct) == {"a.x identity", "a.y transformation (masked)"}


def test_cycles_end():
    graph = graph_of(event("one", "b.x <- a.x IDENTITY"), event("two", "a.x <- b.x AGGREGATION", "a.x <- a.x IDENTITY"))
    assert reached(graph.impact("a.x").hops) == {"a.x identity", "a.x aggregation", "b.x identity", "b.x aggregation"}


def test_depth_and_direct_only():
    graph = graph_of(*shop.EVENTS)
    near = graph.impact("raw_orders.cents", depth=2)
    assert (reached(near.hops), near.cut_short) == ({"orders.price transformation", "revenue.total aggregation"}, True)
    assert not graph.trace("orders.price", depth=1).cut_short
    assert reached(graph.impact("raw_orders.state", direct_only=True).hops) == {"orders.status identity"}
    assert gaps(graph.impact("revenue.email", direct_only=True)) >= {("scores", "python")}


@pytest.mark.parametrize(
    ("reader", "reason"),
    [
        (event("job", reads=["a"], writes=["b"]), "no_column_lineage"),
        (event("job", reads=["a"], writes=["b"], job_facets=shop.PYTHON), "python"),
        (event("job", "b.y <- a.other"), "untyped"),
        (event("job", "b.y <- a.other IDENTITY", extractionError=ERROR), "extraction_error"),
        (event("job", "b.y <- z.y IDENTITY", reads=["a"]), "unmapped_input"),
    ],
)
def test_a_gap_is_named_and_followed_both_ways(reader, reason):
    graph = graph_of(event("before", "a.x <- s.x IDENTITY"), reader, event("after", "c.y <- b.y IDENTITY"))
    down, up = graph.impact("s.x"), graph.trace("c.y")
    assert gaps(down) == {("b", reason), ("c", None)}
    assert gaps(up) >= {("a", reason), ("s", None)}
    assert reached(down.direct) == {"a.x identity"}
    assert not down.is_complete


def test_typed_lineage_clears_a_column_that_it_does_not_use():
    trail = graph_of(*shop.EVENTS).impact("customers.phone")
    assert (trail.hops, trail.is_complete) == ([], True)


def test_the_outputs_of_a_script_keep_their_own_sources():
    emptied = dataset("c", lifecycleStateChange={"lifecycleStateChange": "TRUNCATE"})
    dropped = dataset("d", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    graph = graph_of(event("job", "b.x <- a.x IDENTITY", "z.x <- y.x IDENTITY", writes=[emptied, dropped]))
    assert reached(graph.impact("a.x").hops) == {"b.x identity"}


def test_a_job_that_only_reads_may_break():
    trail = graph_of(event("check", reads=[dataset("a", columns=["x"])])).impact("a.x")
    assert (gaps(trail), [run.job for run in trail.runs]) == ({("None", "no_outputs")}, ["check"])


def test_a_write_from_nowhere_is_a_gap_unless_it_is_plain_sql():
    assert gaps(graph_of(event("job", writes=["a"])).trace("a")) == {("None", "no_inputs")}
    assert graph_of(event("job", writes=["a"], sql="INSERT INTO a VALUES (1)")).trace("a").is_complete


def test_a_view_without_a_definition_may_hide_anything():
    events = [*shop.EVENTS, event("job", "b.x <- v.x IDENTITY", reads=[dataset("v", datasetType=VIEW)], at=5)]
    assert gaps(graph_of(*events).trace("b.x")) == {("None", "view")}
    assert [spot.reason for spot in graph_of(*events).impact("customers.phone").blind_spots] == ["view"]
    defined = graph_of(*events, event("define", "v.x <- orders.price IDENTITY"))
    assert defined.trace("b.x").is_complete
    assert defined.impact("customers.phone").is_complete


def test_a_materialized_view_may_hold_whatever_its_table_has_held_since():
    replaced = [dataset("t", lifecycleStateChange={"lifecycleStateChange": "OVERWRITE"})]
    loads = [event("load", f"t.x <- {name}.x IDENTITY", writes=replaced, at=2 * at) for at, name in enumerate("abc")]
    view = {"writes": [dataset("m", datasetType=VIEW)], "sql": "CREATE MATERIALIZED VIEW m AS SELECT x FROM t"}
    graph = graph_of(*loads, event("make", "m.x <- t.x IDENTITY", at=3, **view))
    assert {str(hop.column) for hop in graph.trace("m.x").direct} == {"t.x", "b.x", "c.x"}
    assert graph.freshness("m.x").own.written == hour(3)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (event("job", extractionError=ERROR), "extraction_error"),
        (event("job", reads=[dataset("")]), "extraction_error"),
        (event("job", "b.x <- CUSTOMERS.phone IDENTITY"), "letter_case"),
        ({**event("job"), "eventTime": "yesterday"}, "damaged_events"),
    ],
)
def test_nothing_affected_comes_with_what_could_make_it_wrong(other, reason):
    trail = graph_of(*shop.EVENTS, other).impact("customers.phone")
    assert (trail.hops, [spot.reason for spot in trail.blind_spots], trail.is_complete) == ([], [reason], False)


def test_a_path_and_its_table_are_one_dataset():
    link = {"identifiers": [{"namespace": "hive://meta", "name": "db.t", "type": "TABLE"}]}
    spark = event("spark", "lake/t.x <- a.x IDENTITY", writes=[dataset("lake/t", "s3://bucket", symlinks=link)])
    presto = event("presto", "b.x <- db.t.X IDENTITY", reads=[dataset("db.t", "hive://meta")])
    graph = graph_of(spark, presto)
    assert {str(hop.column).lower() for hop in graph.trace("b.x").direct} == {"db.t.x", "a.x"}
    assert reached(graph.impact("s3://bucket/lake/t.x").direct) == {"b.x identity"}
