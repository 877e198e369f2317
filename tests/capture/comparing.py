"""What an event says of tables, so that a captured task's can be compared with SQLExecuteQueryOperator's."""

from contextlib import closing
from functools import partial

from tests.capture.running import event_of
from tests.python_tasks.running import direct_edges
from tests.support.databases import CONN_ID
from tests.support.events import columns, errors, event_at, task_facet, unseen


def tables(event):
    def described(dataset):
        return dataset["namespace"], dataset["name"], columns(dataset) if "schema" in dataset["facets"] else None

    return [sorted(map(described, event[side])) for side in ("inputs", "outputs")], direct_edges(event)


def by_the_operator(sql, make=None):
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

    make = make or partial(SQLExecuteQueryOperator, conn_id=CONN_ID)
    event = event_at("complete", make(task_id="step", sql=sql))
    assert not errors(event), errors(event)
    return tables(event)


def clean_event_of(function):
    event = event_of(function)
    doubts = [*errors(event), *task_facet(event).get("unseen", [])]
    assert not doubts, (doubts, sql_of(event))
    return event


def written(event):
    return {output["name"].rpartition(".")[2].lower() for output in event["outputs"]}


def sql_of(event):
    return event["job"]["facets"].get("sql", {}).get("query", "")


def causes(event):
    return [each["cause"] for each in unseen(event)]


def run(connect, *calls):
    """One in lower case is a method of the connection."""
    with closing(connect()) as connection:
        for call in calls:
            if callable(call):
                call(connection)
            else:
                getattr(connection, call)() if call.islower() else connection.cursor().execute(call)
