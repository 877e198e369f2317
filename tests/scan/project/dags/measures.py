from airflow import DAG
from airflow.models import Variable
from team import sql

with DAG("measures"):
    sql("length", f"TRUNCATE t_{len(Variable.get('missing'))}")
