"""The DAG file of a run, as its author would have written it."""

import re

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
BODIES = {
    "python": ["hook.run({sql!r})"],
    "cursor": [
        "connection = hook.get_conn()",
        "for sql in {sql!r}:",
        "    connection.rollback() if sql == 'ROLLBACK TO whole' else connection.cursor().execute(sql)",
        "connection.commit()",
    ],
    "executemany": [
        "with hook.get_conn() as connection:",
        "    connection.cursor().executemany('INSERT INTO {into} VALUES ({marks})', hook.get_records({query!r}))",
    ],
    "literals": [
        "for row in hook.get_records({query!r}):",
        """    values = ', '.join('NULL' if each is None else "'" + each + "'" for each in row)""",
        "    hook.run('INSERT INTO {into} VALUES (' + values + ')')",
    ],
    "copy": [
        "import psycopg",
        "at = hook.connection",
        "own = psycopg.connect(host=at.host, port=at.port, user=at.login, password=at.password, dbname=at.schema)",
        "with own, own.cursor().copy('COPY {into} FROM STDIN') as copy:",
        "    for row in hook.get_records({query!r}):",
        "        copy.write_row(row)",
    ],
    "fetch": ["return [list(row) for row in hook.get_records({sql[0]!r})]"],
    "take": [
        "with hook.get_conn() as connection:",
        "    connection.cursor().executemany('INSERT INTO {into} VALUES ({marks})', rows)",
    ],
}
_INSERT = re.compile(r"INSERT INTO (?P<into>[^)]+\)) (?P<query>.*)")


def dag_file(dag_id, tasks):
    """The tasks run in a row, whatever became of the one before. The connection has the DAG's name."""
    lines = [f"with DAG({dag_id!r}, params=PARAMS, default_args=dict(conn_id={dag_id!r}, trigger_rule='all_done')):"]
    lines += [f"    {line}" for task in tasks for line in _task(task, dag_id)]
    return HEAD + "\n".join(lines) + "\n" + TAIL


def _task(task, conn_id):
    name, sql = f"task_id={task.name!r}", list(task.sql)
    if task.operator in BODIES:
        parts = found.groupdict() if (found := _INSERT.match(sql[0])) else {"into": ""}
        marks = ", ".join(["%s"] * (parts["into"].count(",") + 1))
        yield f"def {task.name}(rows=()):"
        yield f"    hook = PostgresHook({conn_id!r})"
        yield from (f"    {line.format(sql=sql, marks=marks, **parts)}" for line in BODIES[task.operator])
        arguments = "[fetch.output]" if task.operator == "take" else "[]"
        operator = f"{task.operator} := PythonOperator({name}, python_callable={task.name}, op_args={arguments})"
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
