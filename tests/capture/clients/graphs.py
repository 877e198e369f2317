"""The graph of some tasks that ran one after another."""

import uuid

from airflow_ol_ext.graph import LineageGraph


def graph_of(operator="PythonOperator", **events):
    def whole(minute, name, event):
        airflow = {"task": {"operator_class": operator}}
        run = {"runId": str(uuid.uuid4()), "facets": event["run"]["facets"] | {"airflow": airflow}}
        job = event["job"] | {"namespace": "airflow", "name": f"dag.{name}"}
        return event | {"eventType": "COMPLETE", "eventTime": f"2026-01-01T00:{minute:02}:00Z", "run": run, "job": job}

    return LineageGraph.from_events([whole(minute, *each) for minute, each in enumerate(events.items())])


def reached(graph, column):
    """The tables and files that its values may get to."""
    hops = graph.impact(column).hops
    return {hop.column.to_dict()["table"] for hop in hops if hop.column and hop.flow.type != "USE"}
