"""Tasks that each fetch and write, in the SQLite file ``DATABASE``."""

import os
import sqlite3
from contextlib import closing

from airflow import DAG
from airflow.decorators import task


def relay(source, target, value="none"):
    with closing(sqlite3.connect(os.environ["DATABASE"])) as connection, connection:
        connection.execute(f"INSERT INTO {target} (v) VALUES (?)", [str(value)])
        return connection.execute(f"SELECT x FROM {source}").fetchone()[0]


@task
def first():
    return relay("a", "log")


@task
def upper(value):
    return value.upper()


@task
def listed(value):
    return [value]


@task
def write(target, value):
    relay("b", target, value)


@task
def pull(ti=None):
    relay("b", "pulled", ti.xcom_pull(task_ids="first"))


with DAG("relays", schedule=None):
    value = first()
    write("passed", upper(value))
    write.override(task_id="mapped").partial(target="mapped").expand(value=listed(value))
    value >> [pull(), write("rendered", "{{ ti.xcom_pull(task_ids='first') }}"), write("alone", "constant")]
