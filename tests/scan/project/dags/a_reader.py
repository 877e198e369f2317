"""It is scanned before the DAG that creates its table."""
from airflow import DAG
from team import sql

with DAG("reader", default_args={"owner": "ada, alan"}):
    sql("copy", "CREATE TABLE copied AS SELECT * FROM paid") >> sql("again", "CREATE TABLE again AS SELECT * FROM copied")
    sql("contested", "CREATE TABLE guess AS SELECT * FROM scratch")
