from airflow import DAG
from airflow.models import Variable
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from team import sql, task_group

from airflow_ol_ext.mixins import touches_no_data

PAID = """CREATE TABLE paid AS
SELECT * FROM orders WHERE status = 'paid'"""
COPY = "CREATE TABLE {} AS SELECT id FROM orders"

with DAG("plain"):
    sql("paid", PAID) >> sql("from_file", "sql/day.sql") >> EmptyOperator(task_id="end")
    sql("dated", COPY.format("t_{{ macros.ds_add(ds, 1) | replace('-', '') }}"))
    sql("variables", [COPY.format(Variable.get("stage")), COPY.format("{{ var.json.layout.target }}")])
    sql("defaults", COPY.format("{{ var.value.get('no', 'a') }}_{{ params.p }}_{{ dag_run.conf.get('no', 'c') }}"), params={"p": "b"})
    sql("secrets", "SELECT '{{ conn.shop.password }}', '{{ conn.shop.get_uri() }}', '{{ conn.shop.extra_dejson.api_token }}'")
    for column in ("id", "price"):
        fill = sql(f"fill_{column}", f"CREATE TABLE scratch AS SELECT {column} FROM orders")
        fill >> sql(f"use_{column}", f"CREATE TABLE used_{column} AS SELECT * FROM scratch")
    SQLExecuteQueryOperator.partial(task_id="mapped", conn_id="shop").expand(sql=[COPY.format("m1"), "sql/plain.sql"])

    @task_group
    def group(text):
        sql("inner", text)

    group.expand(text=[COPY.format("g1"), COPY.format("g2")])
    BashOperator(task_id="psql", bash_command="psql -h db -d shop -c \"CREATE TABLE t_{{ ds_nodash }} AS SELECT id FROM orders\"")
    BashOperator(task_id="program", bash_command="dbt run")
    touches_no_data(BashOperator(task_id="declared", bash_command="./ping"))
