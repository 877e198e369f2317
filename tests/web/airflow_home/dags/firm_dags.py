from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

for dag_id, task_ids in {"shop": ["summary", "regions", "revenue"], "payroll": ["pay"], "work": ["empty"]}.items():
    with DAG(dag_id):
        for task_id in task_ids:
            EmptyOperator(task_id=task_id)
