"""The events of real Airflow over PostgreSQL, with our extractors and with the stock provider alone."""

from pathlib import Path

import pytest

from airflow_ol_ext.graph import LineageGraph
from tests.support.dags import run_dags

pytestmark = pytest.mark.server


@pytest.fixture(scope="module", params=["ours", "stock"])
def producer(request):
    return request.param


@pytest.fixture(scope="module")
def graph(producer, postgres_server):
    connection = postgres_server.new_database().env("warehouse")
    result = run_dags(Path(__file__).parent / "dags/eventful.py", env=connection, stock=producer == "stock")
    assert result.states["eventful.totals"] == "success", result.log
    return LineageGraph.from_events(result.events)


def names(hops):
    return {f"{hop.column.table.name.split('.')[-1]}.{hop.column.name}" for hop in hops if hop.column}


def test_the_trail_crosses_a_retry_a_view_and_every_mapped_instance(graph, producer):
    trail = graph.trace("totals.total")
    values = trail.direct if producer == "ours" else trail.untyped
    assert names(values) == {"dear.price", "sales.price", "east.price", "west.price"}
    assert trail.is_complete == (producer == "ours")


def test_a_filter_is_found_or_owned_up_to(graph, producer):
    trail = graph.impact("west.status")
    if producer == "ours":
        assert "totals.total" in names(trail.indirect)
    else:
        assert "totals.None" in names(trail.table_level)


@pytest.mark.parametrize(("table", "status"), [("totals", "written"), ("never", "unknown"), ("archive", "unknown")])
def test_failed_and_skipped_tasks_are_not_writes(graph, table, status):
    assert graph.freshness(table).own.status == status


def test_sql_that_python_ran_is_followed(graph):
    assert "from_python.total" in names(graph.impact("totals.total").hops)


def test_what_may_have_been_written_before_a_failure_or_a_skip_is_audited(graph, producer):
    arrivals = names(graph.audit("totals.total").arrivals)
    assert arrivals & {"before_skip.total", "archive.total"} == {"before_skip.total"}
    assert ("never.total" in arrivals) == (producer == "stock"), "only capture shows that the statement failed"
    assert "never.total" in names(graph.impact("totals.total").hops)


def test_what_a_cursor_wrote_before_a_reschedule_is_known_or_owned_up_to(graph, producer):
    tasks = {task.job.name.removeprefix("eventful."): (task.level, task.cause) for task in graph.coverage().tasks}
    if producer == "ours":
        assert "first_poke.total" in names(graph.audit("totals.total").exposed("raw"))
        assert graph.coverage().share_by_column == 1, tasks
    else:
        assert (tasks["pokes"], tasks["python"]) == (("unknown", "not_watched"), ("column", "untyped"))
