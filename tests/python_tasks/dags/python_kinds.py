"""Each kind of Python task, running SQL on the connection ``shop``."""

import os
import sys

from airflow import DAG
from airflow.providers.common.sql.hooks.sql import DbApiHook
from airflow.providers.openlineage.extractors import ExtractorManager
from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from airflow.providers.standard.sensors.python import PythonSensor
from openlineage.client.event_v2 import Dataset

try:
    from airflow.sdk import Asset, ObjectStoragePath, task
except ImportError:
    from airflow.datasets import Dataset as Asset
    from airflow.decorators import task
    from airflow.io.path import ObjectStoragePath

FOLDER = os.environ["KINDS_FOLDER"]


def copy_into(table, result=True):
    DbApiHook.get_hook("shop").run(f"CREATE TABLE {table} AS SELECT upper(name) AS name FROM customer")
    return result


def no_sql():
    return 1


def sql_and_a_file():
    copy_into("with_file")
    with ObjectStoragePath(f"file://{FOLDER}/written.txt").open("w") as file:
        file.write("text")


def fails_halfway():
    copy_into("halfway")
    raise RuntimeError("on purpose")


class TeamsOperator(PythonOperator):
    pass


with DAG("idle", schedule=None):
    declared = {"inlets": [Asset(f"file://{FOLDER}/in.csv")], "outlets": [Asset(f"file://{FOLDER}/out.csv")]}
    if ExtractorManager.convert_to_ol_dataset(declared["inlets"][0]) is None:  # Older providers ignore an Asset.
        declared = {"inlets": [Dataset("file", f"{FOLDER}/in.csv")], "outlets": [Dataset("file", f"{FOLDER}/out.csv")]}

    @task
    def has_not_imported_sqlglot():
        assert "sqlglot" not in sys.modules

    [PythonOperator(task_id="operator", python_callable=no_sql, **declared), task(no_sql, **declared)()] >> (
        has_not_imported_sqlglot()
    )

with DAG("kinds", schedule=None):
    for name, kind in {
        "operator": PythonOperator,
        "short_circuit": ShortCircuitOperator,
        "sensor": PythonSensor,
        "subclass": TeamsOperator,
    }.items():
        kind(task_id=name, python_callable=copy_into, op_args=[f"by_{name}"])
    BranchPythonOperator(task_id="branch", python_callable=copy_into, op_args=["by_branch", []])
    task(copy_into, task_id="decorated")("by_decorated")
    task.sensor(copy_into, task_id="decorated_sensor")("by_decorated_sensor")
    task(copy_into, task_id="mapped").expand(table=["mapped_0", "mapped_1"])
    PythonOperator(task_id="with_file", python_callable=sql_and_a_file, **declared)
    PythonOperator(task_id="fails", python_callable=fails_halfway)
