"""The graph gives the same answers from a scheduler's events as from those of `run`."""

import re

import pytest

from airflow_ol_ext.graph import LineageGraph
from tests.support.dags import EXAMPLES, run_dags

pytestmark = pytest.mark.server

DAG = "customer_revenue"


def answers(events):
    graph = LineageGraph.from_events(event for event in events if event["job"]["name"].partition(".")[0] == DAG)
    impact, trace = graph.impact("orders.totalprice"), graph.trace("customer_revenue.total_revenue")
    return {
        "will fail": sorted((each.job.name, each.job.dag, each.job.owners, each.reason) for each in impact.will_fail),
        "hops": sorted((short(hop.column), str(hop.flow), hop.run.try_number) for hop in impact.hops + trace.hops),
        "columns": [(short(row["table"]), row["column"], row["use"]) for row in graph.listing("columns").rows],
        "complete": (impact.is_complete, trace.is_complete),
        "freshness": graph.freshness("customer_revenue", exempt_outside=True).status,
    }


def short(name):
    return re.sub(r".*\.public\.", "", str(name))


def test_the_demo_has_the_same_answers(stack_run, postgres_server):
    tried = run_dags(EXAMPLES / f"{DAG}.py", env=postgres_server.new_database().env("warehouse"))
    scheduled = answers(stack_run.events)
    assert scheduled == answers(tried.events)
    assert (f"{DAG}.build_revenue", DAG, ("airflow",), "names it") in scheduled["will fail"]
    assert scheduled["complete"] == (True, True)
