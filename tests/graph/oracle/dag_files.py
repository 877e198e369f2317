"""The DAG file of a run, as its author would have written it."""

HEAD = """\
from airflow import DAG
from airflow.exceptions import AirflowSkipException
from airflow.providers.common.sql.operators.sql import SQLCheckOperator, SQLColumnCheckOperator, SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.standard.operators.python import PythonOperator


def skip_if_asked(context):
    if context["ti"].task_id in context["params"]["skip"]:
        raise AirflowSkipException


def shards(params):
    return [dict(shard=shard) for shard in params["shards"]]


PARAMS = dict(site="", shards=[], day=0, divisor=1, skip=[])
tasks = []
"""
TAIL = """\
    for earlier, later in zip(tasks, tasks[1:]):
        earlier >> later
"""


def dag_file(dag_id, tasks):
    """The tasks run in a row, whatever became of the one before. The connection has the DAG's name."""
    lines = [f"with DAG({dag_id!r}, params=PARAMS, default_args=dict(conn_id={dag_id!r}, trigger_rule='all_done')):"]
    lines += [f"    {line}" for task in tasks for line in _task(task, dag_id)]
    return HEAD + "\n".join(lines) + "\n" + TAIL


def _task(task, conn_id):
    name, sql = f"task_id={task.name!r}", list(task.sql)
    if task.operator == "python":
        yield f"def {task.name}():"
        yield f"    PostgresHook({conn_id!r}).run({sql!r})"
        operator = f"PythonOperator({name}, python_callable={task.name})"
    elif task.operator == "mapped":
        yield f"tasks.append(PythonOperator(task_id='{task.name}_shards', python_callable=shards))"
        operator = f"SQLExecuteQueryOperator.partial({name}, sql={sql!r}).expand(params=tasks[-1].output)"
    elif task.operator == "check":
        operator = f"SQLCheckOperator({name}, sql={sql[0]!r})"
    elif task.operator == "column_check":
        _, column, _, table = sql[0].split(maxsplit=3)
        mapping = {column: {"null_check": {"geq_to": 0}}}
        operator = f"SQLColumnCheckOperator({name}, table={table!r}, column_mapping={mapping!r})"
    else:
        options = f"autocommit={task.autocommit}, retries={task.retries}, pre_execute=skip_if_asked"
        operator = f"SQLExecuteQueryOperator({name}, sql={sql!r}, {options})"
    yield f"tasks.append({operator})"
