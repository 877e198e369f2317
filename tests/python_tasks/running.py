"""A Python task's last event, after its hooks have really run in this process."""

from airflow_ol_ext import capture
from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat.connections import hook_for
from tests.support.events import dangling_edges, event_at


def python_task(function=lambda: None):
    from airflow.providers.standard.operators.python import PythonOperator

    return PythonOperator(task_id="step", python_callable=function)


def begin_task():
    capture.start(python_task())


def last_event(moment="complete", task=None):
    task = task or journal.current.operator
    capture.stop()
    event = event_at(moment, task)
    assert dangling_edges(event) == set()
    return event


def event_after(*calls, conn_id="shop"):
    """Each call is what one hook is given to ``run``."""
    hook = hook_for(conn_id)
    for sql in calls:
        hook.run(sql)
    return last_event()


def direct_edges(event, parts=1):
    """``target.column <- source.field``, with that many parts of each table's name."""

    def short(dataset):
        is_file = dataset["namespace"].startswith("file")
        return dataset["name"].rpartition("/")[2] if is_file else ".".join(dataset["name"].split(".")[-parts:])

    return {
        f"{short(output)}.{column} <- {short(source)}.{source['field']}"
        for output in event["outputs"]
        for column, entry in output["facets"].get("columnLineage", {}).get("fields", {}).items()
        for source in entry["inputFields"]
        if any(transformation["type"] == "DIRECT" for transformation in source["transformations"])
    }


def rows_written(dataset):
    return dataset.get("outputFacets", {}).get("outputStatistics", {}).get("rowCount")
