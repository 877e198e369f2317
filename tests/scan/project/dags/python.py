import logging
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from airflow import DAG
from airflow.models import Variable
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from team import BaseOperator, task
from team.warehouse import Loader, cursor_of

FILL = "INSERT INTO {} SELECT id, price FROM {}"
COLUMNS = ["id"]


class OwnOperator(BaseOperator):
    template_fields = ("source",)

    def __init__(self, source, **options):
        super().__init__(**options)
        self.source = source

    def execute(self, context):
        self.log.info("filling")
        self._fill(PostgresHook("shop"))

    def _fill(self, hook):
        hook.run(FILL.format("totals", self.source))


class RewritingOperator(SQLExecuteQueryOperator):
    def execute(self, context):
        self.sql = self.sql.replace("TARGET", "totals")
        return super().execute(context)


def run(text):
    PostgresHook(postgres_conn_id="shop").run(text)


with DAG("fills"):
    """Each task copies orders to totals, and does nothing else."""

    @task
    def arguments(source, target="totals", ds=None):
        logging.getLogger(__name__).info("for %s", ds)
        run(f"INSERT INTO {target} SELECT id, price FROM {source} WHERE status = '{ds}{datetime.now()}'")

    @task
    def file():
        with open(Path(__file__).parent / "sql" / "plain.sql") as text, cursor_of("shop") as cursor:
            cursor.execute(text.read())

    @task
    def helper_class():
        Loader("totals").load()

    @task
    def late_import():
        import team.script

    @task
    def built(**context):
        COLUMNS.append("price")
        names = ", ".join(name.lower() for name in COLUMNS if name)
        context["ti"].xcom_push("names", names)
        run(f"INSERT INTO totals SELECT {names} FROM orders")

    @task
    def composed():
        import psycopg2
        from psycopg2 import sql

        known = PostgresHook.get_connection("shop")
        connection = psycopg2.connect(host=known.host, dbname=known.schema, password=known.password)
        try:
            connection.cursor().execute(sql.SQL(FILL).format(sql.Identifier("totals"), sql.Identifier("orders")))
            connection.commit()
        except Exception:
            connection.rollback()
            raise

    @task
    def in_a_thread():
        with ThreadPoolExecutor() as pool:
            pool.submit(lambda: run(FILL.format("totals", "orders")))

    @task
    def inner_operator(**context):
        text, limit = FILL.format("totals", "orders"), context["ti"].xcom_pull()
        SQLExecuteQueryOperator(task_id="x", conn_id="shop", sql=text, execution_timeout=limit).execute(context)

    @task
    def program():
        subprocess.run(["psql", "-h", "db", "shop", "-c", FILL.format("totals", "orders")], check=True)

    @task.bash
    def command():
        return f"psql -h db shop -c '{FILL.format('totals', 'orders')}'"

    arguments("orders"), file(), helper_class(), late_import(), composed(), in_a_thread(), inner_operator()
    built(), built.override(task_id="built_again")(), program(), command()
    arguments.override(task_id="mapped").expand(source=["orders"])
    OwnOperator(task_id="own_operator", source="{{ 'orders' }}")
    RewritingOperator(task_id="rewriting", conn_id="shop", sql=FILL.format("TARGET", "orders"))

with DAG("python"):

    @task
    def fetch():
        return PostgresHook("shop").get_records("SELECT status FROM orders")

    @task
    def store(rows):
        PostgresHook("shop").insert_rows("statuses", rows, target_fields=["status"])

    @task
    def frames():
        import pandas

        engine = PostgresHook("shop").get_sqlalchemy_engine()
        frame = pandas.read_sql("SELECT id FROM orders", engine)
        frame.dropna().to_sql("Ids", engine, if_exists="replace")
        frame.to_csv("s3://lake/ids.csv")

    @task
    def branches(ti=None):
        text = "TRUNCATE a" if ti.xcom_pull() else "TRUNCATE b"
        if Variable.get("stage") == "other":
            run("TRUNCATE never")
        run(text)

    @task
    def uncertain_columns(ti=None):
        columns = []
        for name in ("id", "price"):
            if ti.xcom_pull(name):
                continue
            columns.append(name)
        run(f"INSERT INTO totals SELECT {', '.join(columns)} FROM orders")

    @task
    def counted(ti=None):
        number = 0
        while ti.xcom_pull():
            run(f"TRUNCATE part_{number}")
            number += 1

    @task
    def does_more():
        from some_library import sync

        run(FILL.format("totals", "orders"))
        sync()

    @task
    def rolled_back():
        connection = PostgresHook("shop").get_conn()
        connection.cursor().execute(FILL.format("totals", "orders"))
        connection.rollback()

    @task
    def harmless():
        Path(__file__).with_name("was_run").write_text(str(sum(range(3))))

    @task
    def with_a_past():
        eval("1")

    store(fetch()), frames(), branches(), uncertain_columns(), counted(), does_more(), rolled_back(), harmless()
    with_a_past()
