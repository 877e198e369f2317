"""Questions to a scan's events, alone and beside those of runs."""

import copy
import uuid

import pytest

from airflow_ol_ext.graph import LineageGraph


def only(scanned, *jobs):
    return [scanned[job].event for job in jobs]


def as_a_run(event, time, job=None, **changes):
    """The COMPLETE event that the task would send."""
    run = copy.deepcopy(event)
    own = run["job"]["facets"].pop("olExtTask")
    about = own.pop("scanned")
    run["job"]["name"] = job or run["job"]["name"]
    airflow = {"dag": {"dag_id": run["job"]["name"].partition(".")[0]}, "taskInstance": {"map_index": -1}}
    facets = {"olExtTask": own | changes, "airflow": airflow | {"task": {"operator_class": about["operator"]}}}
    return run | {"eventType": "COMPLETE", "eventTime": time, "run": {"runId": str(uuid.uuid4()), "facets": facets}}


def reached(trail):
    return {str(hop.column).removeprefix("shop.public.") for hop in trail.hops if hop.column}


@pytest.fixture(scope="module")
def graph(scanned):
    return LineageGraph.from_events(scanned.events)


def test_a_column_is_followed_across_dags(graph):
    assert {"copied.price", "paid.price", "orders.price"} <= reached(graph.trace("again.price"))
    assert "again.price" in reached(graph.impact("orders.price"))


def test_values_are_followed_from_one_task_to_the_next(scanned):
    graph = LineageGraph.from_events(only(scanned, "python", "python.fetch", "python.store"))
    assert any(name.startswith("statuses") for name in reached(graph.impact("orders.status")))


def test_coverage_tells_the_levels_apart(graph):
    levels = {task.job.name: task.level for task in graph.coverage().tasks}
    wanted = {"plain.paid": "column", "python.frames": "table", "python.harmless": "no_data", "plain.end": "no_data"}
    wanted |= dict.fromkeys(("python.does_more", "file:raises.py"), "unknown")
    assert {name: levels[name] for name in wanted} == wanted


def test_a_failed_file_is_a_blind_spot_until_a_later_scan_reads_it(scanned):
    events = only(scanned, "plain.paid", "file:raises.py")
    assert [spot.job for spot in LineageGraph.from_events(events).impact("paid.id").blind_spots] == ["file:raises.py"]
    mended = copy.deepcopy(scanned["north"].event) | {"eventTime": "2999-01-01T00:00:00Z"}
    mended["job"]["facets"]["olExtTask"]["scanned"]["file"] = "raises.py"
    assert LineageGraph.from_events([*events, mended]).impact("paid.id").blind_spots == []


def test_a_scan_is_no_proof_of_freshness(scanned):
    [scan] = only(scanned, "plain.paid")
    for events, time in (([scan], None), ([scan, as_a_run(scan, "2020-01-01T00:00:00Z")], "2020-01-01")):
        text = str(LineageGraph.from_events(events).freshness("paid.id").to_dict()["own"])
        assert scan["eventTime"][:10] not in text
        assert ("2020-01-01" in text) == bool(time)


def test_impact_goes_by_the_scanned_code_and_trace_by_what_ran(scanned):
    earlier = as_a_run(scanned["plain.fill_price"].event, "2020-01-01T00:00:00Z", "plain.fill_id", code="older")
    graph = LineageGraph.from_events([earlier, *only(scanned, "plain.fill_id")])
    assert reached(graph.impact("orders.id")) == {"scratch.id"}
    assert reached(graph.impact("orders.price")) == set()
    assert reached(graph.trace("scratch.price")) == {"orders.price"}


def test_a_task_that_the_scan_lacks_is_gone(scanned):
    removed = as_a_run(scanned["plain.fill_price"].event, "2020-01-01T00:00:00Z", "plain.removed")
    assert reached(LineageGraph.from_events([removed, scanned["plain"].event]).impact("orders.price")) == set()


@pytest.mark.parametrize(("changes", "spots"), [({}, 0), ({"code": "older"}, 1)])
def test_only_a_run_of_the_same_code_answers_for_what_was_not_read(scanned, changes, spots):
    [scan] = only(scanned, "python.does_more")
    run = as_a_run(scan, "2020-01-01T00:00:00Z", unseen=[], **changes)
    assert len(LineageGraph.from_events([scan, run]).impact("orders.id").blind_spots) == spots
