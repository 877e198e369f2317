"""Shell commands as teams write them. The folder ``WORK`` has ``a.csv``, and stand-ins for two clients, which fail."""

import os
import sys

from airflow import DAG
from airflow.decorators import task
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.bash import BashSensor

from airflow_ol_ext.mixins import touches_no_data

WORK = os.environ["WORK"]
FAILS = "./mysql -phunter2 shop -e 'DROP TABLE t' || PGPASSWORD=hunter3 ./psql postgres://u:hunter4@db/shop -f gone.sql"

with DAG("shell_tasks", schedule=None):
    BashOperator(task_id="pack", bash_command="gzip -c a.csv > a.gz; printenv > variables", cwd=WORK)
    BashOperator(task_id="greet", bash_command="echo {{ run_id }}")
    BashOperator(task_id="fails", bash_command=FAILS, cwd=WORK)
    BashSensor(task_id="poke", bash_command="perl -e 1")
    touches_no_data(BashOperator.partial(task_id="ping").expand(bash_command=["perl -e 1"]))

    @task.bash
    def copy():
        return f"cp {WORK}/a.csv {WORK}/b.csv"

    @task.bash
    def warm():
        return "perl -e 1"

    @task.external_python(python=sys.executable, expect_airflow=False)
    def add():
        return 1 + 1

    copy() >> touches_no_data(warm()) >> add()
