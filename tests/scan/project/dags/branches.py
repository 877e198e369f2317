from airflow import DAG
from airflow.models import Variable
from airflow.providers.postgres.hooks.postgres import PostgresHook
from team import sql


def count(context):
    PostgresHook("shop").run("INSERT INTO totals SELECT id, price FROM orders")


with DAG("branches"):
    sql("either", "TRUNCATE orders" if Variable.get("env") == "prod" else "TRUNCATE totals")
    sql("always", "TRUNCATE totals" if len(Variable.get("env")) else "TRUNCATE totals", on_failure_callback=print)
    sql("callback", "TRUNCATE totals", on_success_callback=[print, count])
    sql("property", "DELETE FROM totals WHERE id = {{ task.nothing_yet.value }}").nothing_yet = type(
        "Asks", (), {"value": property(lambda _: 1 / 0)}
    )()
