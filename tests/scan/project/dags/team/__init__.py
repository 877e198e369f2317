from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

try:
    from airflow.sdk import BaseOperator, task, task_group
except ImportError:
    from airflow.decorators import task, task_group
    from airflow.models import BaseOperator


def sql(task_id, text, conn_id="shop", **more):
    return SQLExecuteQueryOperator(task_id=task_id, sql=text, conn_id=conn_id, **more)
