"""Tasks whose SQL reaches further than it says. The connections and `TASKS` come from the test."""

import json
import os
from datetime import datetime

from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

for dag_id, tasks in json.loads(os.environ["TASKS"]).items():
    with DAG(dag_id, start_date=datetime(2024, 1, 1), schedule=None) as globals()[dag_id]:
        earlier = []
        for task_id, (conn_id, sql) in tasks.items():
            task = SQLExecuteQueryOperator(task_id=task_id, conn_id=conn_id, sql=sql, do_xcom_push=False)
            task.set_upstream(earlier)
            earlier = [task]
