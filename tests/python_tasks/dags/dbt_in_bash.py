"""The dbt project in the folder ``PROJECT``, run by OpenLineage's wrapper. Nothing here names a parent run."""

import os

from airflow import DAG
from airflow.providers.standard.operators.bash import BashOperator

COMMAND = "OPENLINEAGE_CONFIG=openlineage.yml dbt-ol run --select paid --profiles-dir ."

with DAG("dbt_in_bash", schedule=None):
    BashOperator(
        task_id="models",
        bash_command=COMMAND,
        cwd=os.environ["PROJECT"],
    )
