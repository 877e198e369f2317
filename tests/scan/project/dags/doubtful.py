from airflow import DAG
from airflow.models import Variable
from team import sql

with DAG("doubtful"):
    for name, table in Variable.get("tables", deserialize_json=True).items():
        sql(f"empty_{name}", f"TRUNCATE {table}")
