"""Plants a secret wherever an event has room for one. Each has "hunter2" in it."""

from datetime import datetime

from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLCheckOperator, SQLExecuteQueryOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from openlineage.client.event_v2 import Dataset

OUTLETS = [Dataset("file", "/exports/{{ ds }}.csv"), Dataset("file", "/exports/all.csv")]


def fetches_then_fails():
    password = SqliteHook.get_connection("crm").password
    SqliteHook("shop").run(f"INSERT INTO people (name) SELECT name FROM scratch WHERE name <> '{password}'")
    raise ValueError(f"the server did not like {password}")


def logs_in():
    SqliteHook("shop").run("INSERT INTO people (name) SELECT name FROM scratch WHERE password = 'hunter2-source'")


def idles():
    """It runs no SQL."""


def sql(task_id, sql, **arguments):
    return SQLExecuteQueryOperator(task_id=task_id, conn_id="shop", sql=sql, **arguments)


with DAG("leaky", start_date=datetime(2026, 1, 1), schedule=None):
    sql("create", ["CREATE TABLE people (name)", "CREATE TABLE scratch (name, password)"]) >> [
        sql("connection", "SELECT '{{ conn.crm.password }}'"),
        sql("variable", "CREATE TABLE keyed AS SELECT '{{ var.value.crm_api_key }}', name FROM people WHERE name > ''"),
        sql("unreadable", "SELEC '{{ conn.crm.password }}'"),
        sql("parameter", "SELECT json_extract('{}', ?)", parameters=["hunter2-parameter"]),
        SQLCheckOperator(task_id="check", conn_id="shop", sql="SELECT '{{ conn.crm.password }}' = ''"),
        PythonOperator(task_id="fetches", python_callable=fetches_then_fails),
        PythonOperator(task_id="logs_in", python_callable=logs_in),
        BashOperator(task_id="shell", bash_command="true '{{ var.value.crm_api_key }}'", outlets=OUTLETS),
        PythonOperator(
            task_id="declares",
            python_callable=idles,
            inlets=[Dataset("s3://lake", "main.scratch"), Dataset("s3://lake", "day_20260101")],
            outlets=OUTLETS,
        ),
    ]
