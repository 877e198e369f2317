"""Mapped instances, a retry, a skip, a failure, a view, SQL from Python and a reschedule, for the graph."""

from datetime import timedelta

from airflow import DAG
from airflow.exceptions import AirflowSkipException
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.python import PythonSensor

SEED = """
CREATE TABLE east (price int, status text);
CREATE TABLE west (price int, status text);
CREATE TABLE sales (price int);
CREATE TABLE totals (total int);
CREATE TABLE archive (total int);
CREATE TABLE never (total int);
CREATE TABLE before_skip (total int);
CREATE TABLE from_python (total int);
CREATE TABLE first_poke (total int);
INSERT INTO east VALUES (1, 'F'), (2, 'F');
INSERT INTO west VALUES (3, 'F')
"""


class FailsOnce(SQLExecuteQueryOperator):
    def execute(self, context):
        if context["ti"].try_number == 1:
            raise RuntimeError("not yet")
        return super().execute(context)


class Skips(SQLExecuteQueryOperator):
    def execute(self, context):
        raise AirflowSkipException


def copy_totals():
    PostgresHook("warehouse").run("INSERT INTO from_python SELECT total FROM totals")


def copy_and_skip():
    PostgresHook("warehouse").run("INSERT INTO before_skip SELECT total FROM totals")
    raise AirflowSkipException


def copy_once():
    with PostgresHook("warehouse").get_conn() as connection, connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM first_poke")
        if not (is_done := cursor.fetchone()[0] > 0):
            cursor.execute("INSERT INTO first_poke SELECT total FROM totals")
    return is_done


with DAG("eventful", default_args={"conn_id": "warehouse"}) as dag:
    seed = SQLExecuteQueryOperator(task_id="seed", sql=SEED)
    regions = SQLExecuteQueryOperator.partial(task_id="regions").expand(
        sql=[f"INSERT INTO sales SELECT price FROM {region} WHERE status = 'F'" for region in ("east", "west")]
    )
    view = SQLExecuteQueryOperator(task_id="view", sql="CREATE VIEW dear AS SELECT price FROM sales WHERE price > 1")
    totals = FailsOnce(
        task_id="totals",
        sql="INSERT INTO totals SELECT sum(price) AS total FROM dear",
        retries=1,
        retry_delay=timedelta(0),
    )
    seed >> regions >> view >> totals
    totals >> Skips(task_id="skips", sql="INSERT INTO archive SELECT total FROM totals")
    totals >> SQLExecuteQueryOperator(task_id="fails", sql="INSERT INTO never SELECT total / 0 AS total FROM totals")
    totals >> PythonOperator(task_id="skips_late", python_callable=copy_and_skip)
    totals >> PythonOperator(task_id="python", python_callable=copy_totals)
    totals >> PythonSensor(task_id="pokes", python_callable=copy_once, mode="reschedule", poke_interval=0.1)
