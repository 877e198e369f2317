"""Tasks whose work spans processes, and one that uses Airflow's own database beside its own."""

import os
import sys
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from airflow.hooks.base import BaseHook
from airflow.models import BaseOperator, Variable
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from patient_trigger import AfterExit


def run(sql):
    BaseHook.get_hook("warehouse").run(sql)


class Defers(BaseOperator):
    def execute(self, context):
        run("CREATE TABLE before_deferral AS SELECT id FROM captured")
        self.defer(trigger=AfterExit(os.getpid()), method_name="finish")

    def finish(self, context, event):
        run("CREATE TABLE after_deferral AS SELECT id FROM before_deferral")


@task.sensor(mode="reschedule", poke_interval=5)
def pokes():
    mark = Path(os.environ["AIRFLOW_HOME"], "poked")
    if is_first := not mark.exists():
        mark.touch()
        run("CREATE TABLE first_poke AS SELECT id FROM captured")
    return not is_first


@task
def uses_airflow(ti=None):
    Variable.set("captured", "value")
    ti.xcom_push(key="own", value=Variable.get("captured"))


@task.external_python(python=sys.executable, expect_airflow=False)
def elsewhere(uri):
    import psycopg2

    with psycopg2.connect(uri) as connection:
        connection.cursor().execute("CREATE TABLE from_elsewhere AS SELECT id FROM captured")


with DAG("capturing", schedule=None, default_args={"conn_id": "warehouse"}):
    uri = "postgresql://{0.login }}:{0.password }}@{0.host }}:{0.port }}/{0.schema }}".replace(
        "{0", "{{ conn.warehouse"
    )
    SQLExecuteQueryOperator(task_id="create", sql="CREATE TABLE captured AS SELECT 1 AS id") >> [
        Defers(task_id="defers"),
        pokes(),
        uses_airflow(),
        elsewhere(uri),
        SQLExecuteQueryOperator(task_id="rolls_back", sql=["CREATE TABLE undone AS TABLE captured", "SELECT 1 / 0"]),
    ]
