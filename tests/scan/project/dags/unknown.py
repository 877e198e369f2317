import hashlib
import json
import os

from airflow import DAG
from airflow.models import Variable
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from no_such_package import names
from no_such_package.operators import CleverOperator
from team import sql

MISSING = Variable.get("missing")
XCOM = "ti.xcom_pull('other')"
NAMES = {
    "xcom": "{{ %s }}" % XCOM,
    "filters": "t_{{ %s | upper | replace('a', 'b') | truncate(3) }}" % XCOM,
    "length": "t_{{ %s | length }}" % XCOM,
    "number": "t_{{ ('1' ~ %s) | int }}" % XCOM,
    "macro": "t_{{ macros.ds_format(%s, '%%Y', '%%m') }}" % XCOM,
    "attribute": "{{ var.json.missing.partition }}",
    "conf": "{{ dag_run.conf['table'] }}",
    "run": "t_{{ run_id }}",
    "connection": "{{ conn.missing.schema }}.t",
    "upper": f"t_{MISSING}".upper(),
    "slice": f"{MISSING}_t"[2:5],
    "join": "_".join(["t", MISSING.strip()[:4]]),
    "ascii": "t_{}".format(MISSING).encode("ascii", "ignore").decode(),
    "hash": "t_" + hashlib.md5(f"a{MISSING}".encode()).hexdigest()[:8],
    "json": json.loads(MISSING)["table"],
    "quoted": f'"{MISSING}"',
    "stub": names.table_for("x"),
    "environment": os.environ["NO_SUCH_VARIABLE"],
    "none": f"{os.getenv('NO_SUCH_VARIABLE')}.t",
}

with DAG("names"):
    for name, table in NAMES.items():
        sql(name, f"INSERT INTO totals SELECT id, price FROM {table}")

with DAG("unknown"):
    FILL = "INSERT INTO totals SELECT %s FROM orders"
    first = sql("values", FILL % "id, price" + " WHERE status = '{{ run_id }}' AND id > {{ %s }} AND id IN ({{ run_id }})" % XCOM)
    sql("column", "CREATE TABLE c AS SELECT id, price AS p_{{ run_id }}, x_{{ run_id }} AS x FROM elsewhere")
    sql("fragment", FILL % "{{ run_id }}, price" + "; CREATE TABLE after AS SELECT id FROM orders")
    sql("condition", FILL % "id, price" + " WHERE {{ dag_run.conf['filter'] }}")
    sql("schema", "SET search_path = {{ run_id }}; " + FILL % "id, price")
    sql("temporary", "CREATE TEMP TABLE {{ run_id }} AS SELECT id FROM orders; CREATE TABLE b AS SELECT id FROM {{ ti.hostname }}")
    sql("branch", "{% if dag_run.conf.get('all') %}TRUNCATE orders{% else %}" + FILL % "id, price" + "{% endif %}")
    sql("broken_template", [FILL % "id, price", "{{ nonsense }}"])
    sql("whole", first.output)
    sql("no_connection", FILL % "id, price", "missing")
    SQLExecuteQueryOperator.partial(task_id="mapped", conn_id="shop").expand(sql=first.output)
    BashOperator(task_id="shell", bash_command='psql -h db -d shop -c "TRUNCATE t_$DAY"')
    first >> CleverOperator(task_id="stubbed", cleverness=3)
