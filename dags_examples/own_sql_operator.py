"""An operator that runs SQL: with a mixin where you own it, and with an extractor (acme/extractors.py) where not.

Runs on SQLite or PostgreSQL, as the connection `warehouse`.
"""

from acme.operators import AcmeSqlOperator
from airflow import DAG

from airflow_ol_ext.mixins import SqlLineageMixin

try:
    from airflow.sdk import BaseHook, BaseOperator
except ImportError:  # Before Airflow 3.1
    from airflow.hooks.base import BaseHook
    from airflow.models import BaseOperator


class RunSqlOperator(SqlLineageMixin, BaseOperator):
    template_fields = ("sql",)

    def __init__(self, *, sql, conn_id, **kwargs):
        super().__init__(**kwargs)
        self.sql = sql
        self.conn_id = conn_id

    def execute(self, context):
        BaseHook.get_hook(self.conn_id).run(self.sql)


SAMPLE_DATA = [
    "DROP TABLE IF EXISTS rides",
    "DROP TABLE IF EXISTS city_fares",
    "DROP TABLE IF EXISTS busy_cities",
    "CREATE TABLE rides (city TEXT, fare NUMERIC, paid BOOLEAN)",
    "INSERT INTO rides VALUES ('Oslo', 30, TRUE), ('Oslo', 12, TRUE), ('Lima', 9, TRUE), ('Lima', 7, FALSE)",
]

with DAG("own_sql_operator", schedule=None, doc_md=__doc__):
    (
        RunSqlOperator(task_id="load_sample_data", conn_id="warehouse", sql=SAMPLE_DATA)
        >> RunSqlOperator(
            task_id="with_mixin",
            conn_id="warehouse",
            sql="CREATE TABLE city_fares AS SELECT city, sum(fare) AS fares FROM rides WHERE paid GROUP BY city",
        )
        >> AcmeSqlOperator(
            task_id="with_extractor",
            database_conn_id="warehouse",
            script="CREATE TABLE busy_cities AS SELECT upper(city) AS city FROM city_fares WHERE fares > 10",
        )
    )
