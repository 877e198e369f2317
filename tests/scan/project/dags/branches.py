from airflow import DAG
from airflow.models import Variable
from airflow.providers.postgres.hooks.postgres import PostgresHook
from psycopg2.extras import execute_values
from team import sql, task


def count(context):
    PostgresHook("shop").run("INSERT INTO totals SELECT id, price FROM orders")


@task
def rows():
    cursor = PostgresHook("shop").get_conn().cursor()
    execute_values(cursor, "WITH v (a, b) AS (VALUES %s) INSERT INTO totals SELECT b, a FROM v", [])
    execute_values(cursor, "UPDATE totals SET total = v.b FROM (VALUES %s) v (a, b) WHERE id = v.a", [])


@task
def dated(ds=None, logical_date=None):
    run, day = PostgresHook("shop").run, logical_date.strftime("%A")
    if day == "Sunday":
        run("TRUNCATE weekly")
    if not logical_date.weekday():
        run("TRUNCATE mondays")
    if ds.endswith("01"):
        run("TRUNCATE monthly")
    if ds is None or not ds:
        run("TRUNCATE never")


with DAG("branches", user_defined_macros={"newest": lambda: PostgresHook("shop").get_first("SELECT 1 FROM orders")}):
    rows(), dated()
    sql("macro", "DELETE FROM totals WHERE id = {{ newest() }}")
    sql("either", "TRUNCATE orders" if Variable.get("env") == "prod" else "TRUNCATE totals")
    sql("always", "TRUNCATE totals" if len(Variable.get("env")) else "TRUNCATE totals", on_failure_callback=print)
    sql("callback", "TRUNCATE totals", on_success_callback=[print, count])
    sql("property", "DELETE FROM totals WHERE id = {{ task.nothing_yet.value }}").nothing_yet = type(
        "Asks", (), {"value": property(lambda _: 1 / 0)}
    )()
