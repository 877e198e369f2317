"""How the events of any producer add up to runs."""

import copy
import json
import random
from datetime import timedelta

import pytest

from airflow_ol_ext.graph import LineageGraph
from tests.graph import shop
from tests.graph.making import child_of, dataset, event, graph_of, hour, reached, save, task

OLD, NEW = "t.x <- old.x IDENTITY", "t.x <- new.x IDENTITY"
REPLACED = [dataset("t", lifecycleStateChange={"lifecycleStateChange": "CREATE"})]
QUERY = {"jobType": {"jobType": "QUERY", "integration": "AIRFLOW"}}


def sources(*events, **options):
    return {hop.column.table.name for hop in graph_of(*events, **options).trace("t").hops if hop.column}


def last_write(*events):
    write = graph_of(*events).freshness("t").own.table.last_write
    return write and write.time


def skipped_under_stock(at):
    dag_run = event("dag", at=at + 1, airflowState={"tasksState": {"job": "skipped", "other": "success"}})
    return [event("dag.job", NEW, at=at, airflow=task(f"day {at}"), parent=child_of(dag_run)), dag_run]


def test_as_of_looks_back():
    events = [event("job", OLD, at=1), event("job", NEW, at=2)]
    assert (sources(*events), sources(*events, as_of=hour(1))) == ({"old", "new"}, {"old"})


@pytest.mark.parametrize(
    "later",
    [
        *([event("dag.job", NEW, at=2, state=state)] for state in ("FAIL", "ABORT", "START", "RUNNING", "OTHER")),
        [event("dag.job", NEW, at=2, run="r"), event("dag.job", at=3, run="r", state="FAIL")],
    ],
)
def test_a_run_that_did_not_succeed_may_have_written_but_makes_nothing_fresh(later):
    events = [event("dag.job", OLD, at=1), *later]
    assert (sources(*events), last_write(*events)) == ({"old", "new"}, hour(1))


@pytest.mark.parametrize(
    "later",
    [[event("dag.job", NEW, at=2, olExtTask={"skipped": True})], skipped_under_stock(2) + skipped_under_stock(5)],
)
def test_a_skipped_run_has_not_written(later):
    events = [event("dag.job", OLD, at=1), *later]
    assert (sources(*events), last_write(*events)) == ({"old"}, hour(1))


def test_times_are_compared_as_times():
    early = {**event("job", OLD, run="a"), "eventTime": "2026-03-01T10:00:00.123456789+09:00"}
    late = {**event("job", NEW, run="b"), "eventTime": "2026-03-01T02:00:00Z"}
    assert last_write(early, late) == hour(2)


def test_the_events_of_a_run_add_up():
    start = event("job", reads=["a"], at=1, run="r", state="START", sql="SELECT 1")
    assert sources(start, event("job", writes=["t"], at=2, run="r")) == {"a"}
    bare_end = [event("job", NEW, at=1, run="r", state="START"), event("job", at=2, run="r")]
    assert (sources(*bare_end), last_write(*bare_end)) == ({"new"}, hour(2))


def test_in_airflow_the_end_replaces_the_start():
    start = event("job", OLD, at=1, run="r", state="START", airflow=task("day"))
    assert sources(start, event("job", NEW, at=2, run="r", airflow=task("day"))) == {"new"}


def test_child_queries_go_with_their_tasks_run():
    first = event("job", at=2, airflow=task("day 1"))
    queries = [
        event("job.query.1", NEW, at=1, parent=child_of(first), job_facets=QUERY),
        event("job.query.2", OLD, at=1, parent=child_of(first), job_facets=QUERY),
    ]
    assert sources(*queries) == sources(first, *queries) == {"old", "new"}
    assert [job.name for job in graph_of(first, *queries).trace("t").jobs] == ["job"]


def test_an_untyped_child_does_not_blur_its_typed_task():
    typed = event("job", "t.x <- a.x TRANSFORMATION masked", at=2, airflow=task("day"))
    trail = graph_of(typed, event("job.query.1", "t.x <- a.x", at=1, parent=child_of(typed), job_facets=QUERY)).trace(
        "t"
    )
    assert (reached(trail.hops), trail.is_complete) == ({"a.x transformation (masked)"}, True)


def test_a_child_is_dropped_for_a_temporary_table_but_kept_for_other_sql():
    typed = event("job", NEW, at=2, sql="CREATE TEMP TABLE tmp AS\nSELECT x FROM new; INSERT ...", airflow=task("day"))
    child = {"parent": child_of(typed), "job_facets": QUERY}
    temporary = event("job.query.1", "tmp.x <- new.x", sql="create temp table tmp as select x from new", **child)
    other = event("job.query.2", "log.x <- new.x", sql="INSERT INTO log SELECT x FROM new", **child)
    trail = graph_of(typed, temporary, other).impact("new.x")
    assert reached(trail.direct + trail.untyped) == {"t.x identity", "log.x untyped"}


def test_a_presto_query_replaces_its_earlier_self():
    def query(number, edge, **options):
        return event(f"20260301_000000_{number:05}_abcde", edge, at=number, **options)

    inserts = [query(1, OLD), query(2, NEW), query(3, NEW)]
    assert [run.time for run in graph_of(*inserts).impact("new").runs] == [hour(3)]
    assert sources(*inserts) == {"old", "new"}
    assert sources(query(1, OLD, writes=REPLACED), query(2, NEW, writes=REPLACED)) == {"new"}


def test_two_jobs_with_the_same_lineage_are_both_named():
    assert [run.job for run in graph_of(event("one", NEW), event("two", NEW)).impact("new").runs] == ["one", "two"]


def test_a_stream_writes_while_it_runs():
    stream = event("flink", NEW, at=4, state="RUNNING", job_facets={"jobType": {"processingType": "STREAMING"}})
    assert (sources(stream), last_write(stream)) == ({"new"}, hour(4))


def test_declared_lineage_has_edges_but_is_no_write():
    job_event = {key: value for key, value in event("job", NEW).items() if key not in ("run", "eventType")}
    dataset_event = {"eventTime": job_event["eventTime"], "producer": "urn:tests", "dataset": job_event["outputs"][0]}
    for declared in (job_event, dataset_event):
        assert (sources(declared), last_write(declared)) == ({"new"}, None)


def answers(graph):
    tables = ("t", "tiers", "dashboard", "raw_orders")
    freshness = [graph.freshness(table, now=hour(99), max_age=timedelta(days=1)) for table in tables]
    return [each.to_dict() for each in (*map(graph.trace, tables), *map(graph.impact, tables), *freshness)]


def test_order_repeats_and_layout_change_nothing(tmp_path):
    events = [
        *shop.EVENTS,
        *({**each, "eventType": "START"} for each in shop.EVENTS),
        *skipped_under_stock(2),
        event("dag.job", OLD, at=1),
        *(event("tie", f"t.x <- {name}.x IDENTITY", at=1, run=name) for name in "abc"),
        *(event("map", f"t.y <- m{n}.x IDENTITY", at=1, run=f"m{n}", airflow=task("day", n)) for n in range(3)),
    ]
    expected = answers(graph_of(*events))
    for seed in range(10):
        mixed = random.Random(seed).sample(events * 2, 2 * len(events))
        (tmp_path / "array").write_text(json.dumps(mixed[:9]))
        assert answers(LineageGraph.load(save(tmp_path / "lines", mixed[9:]), tmp_path / "array")) == expected


def test_facets_that_differ_only_at_their_end_are_not_taken_for_one_another(tmp_path):
    same = [f"t.c{number} <- a.c{number} IDENTITY" for number in range(20)]
    events = [event("job", *same, edge, writes=REPLACED, at=at) for at, edge in enumerate([OLD, NEW, OLD, NEW])]
    for at, expected in enumerate(["old.x identity", "new.x identity"] * 2):
        assert reached(LineageGraph.load(save(tmp_path / "f", events), as_of=hour(at)).trace("t.x").hops) == {expected}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("wrong", [None, 7, "\0" + "9" * 30, "\ud800", [[]], {"a": None}], ids=ascii)
def test_a_wrong_value_anywhere_in_an_event_costs_no_other_event(tmp_path, wrong):
    output = dataset("b", columns=["x"], tags={"tags": [{"key": "k"}]}, symlinks={"identifiers": [{"name": "c"}]})
    facets = {"airflow": task("day", 1), "parent": child_of(event("dag")), "extractionError": {"errors": [{}]}}
    facets["olExtTask"] = {"steps": 1, "code": "c", "unseen": [{"scope": "statement", "sql": "b", "step": 0}]}
    whole = event("job", "b.x <- a.x IDENTITY", writes=[output], sql="SELECT 1", rows=1, **facets)
    whole["job"]["facets"] |= {"lineage": {"entries": [{"name": "d", "inputs": [{"name": "a", "field": "x"}]}]}}
    whole["job"]["facets"] |= {"airflow": {"tasks": {"one": {"emits_ol_events": True}}}}
    step = {"step": 0, "since": 0, "does": "insert", "columns": ["x"], "renamed": [{"from": "y", "to": "x"}]}
    whole["inputs"][0]["inputFacets"] = {"olExtReads": {"steps": [{**step, "named": ["x"]}]}}
    whole["outputs"][0]["outputFacets"]["olExtWrites"] = {"steps": [copy.deepcopy(step)], "kept": ["x"]}
    broken = []
    for position, _ in enumerate(places(whole)):
        broken.append(copy.deepcopy(whole))
        broken[-1]["job"]["name"] = f"job {position}"
        holder, key = list(places(broken[-1]))[position]
        holder[key] = wrong
    graph = LineageGraph.load(save(tmp_path / "f", [*broken, event("sound", NEW)]))
    assert reached(graph.trace("t.x").hops) == {"new.x identity"}
    graph.write_report(tmp_path / "page.html", max_hops=2_000)
    for ask in (graph.trace, graph.impact, graph.audit, graph.freshness):
        json.dumps(ask("*").to_dict())
    assert all(graph.listing(kind).rows for kind in ("tables", "columns", "jobs", "edges"))
