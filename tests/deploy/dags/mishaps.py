from datetime import timedelta

from airflow import DAG
from airflow.models import BaseOperator
from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger


def write():
    get_hook_lineage_collector().add_output_asset(None, uri="file:///data/report.csv")


def fail():
    raise ValueError("no luck \x1b[2J at postgres://me:hunter2@db/x")


def do_nothing():
    pass


with DAG("mishaps"):
    (
        PythonOperator(task_id="writes", python_callable=write)
        >> PythonOperator(task_id="does_nothing", python_callable=do_nothing)
        >> PythonOperator(task_id="fails", python_callable=fail, retries=1, retry_delay=timedelta(days=1))
        >> PythonOperator(task_id="never_runs", python_callable=do_nothing)
    )

with DAG("second"):
    PythonOperator(task_id="passes", python_callable=do_nothing)


class Deferring(BaseOperator):
    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.seen = []

    def execute(self, context):
        self.started = True
        self.seen.append(1)
        self.defer(trigger=TimeDeltaTrigger(timedelta(0)), method_name="resume")

    def resume(self, context, event=None):
        assert not self.seen
        assert not hasattr(self, "started")


with DAG("third"):
    Deferring(task_id="defers")
