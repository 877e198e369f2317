"""What an event says of tables, so that a captured task's can be compared with SQLExecuteQueryOperator's."""

from tests.capture.running import event_of
from tests.python_tasks.running import direct_edges
from tests.support.databases import CONN_ID
from tests.support.events import columns, errors, event_at, task_facet, unseen


def tables(event):
    def described(dataset):
        return dataset["namespace"], dataset["name"], columns(dataset) if "schema" in dataset["facets"] else None

    return [sorted(map(described, event[side])) for side in ("inputs", "outputs")], direct_edges(event)


def by_the_operator(sql):
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

    return tables(event_at("complete", SQLExecuteQueryOperator(task_id="step", conn_id=CONN_ID, sql=sql)))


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
