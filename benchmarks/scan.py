"""A scan of 1,000 SQL tasks, beside a plain DagBag load of them plus sqlglot's parse of their SQL.

python -m benchmarks.scan [DAGS [ROUNDS]]
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from airflow_ol_ext._environment import prepare_home

TASKS_IN_DAG = 20
SQL = """
DROP TABLE IF EXISTS {name};
CREATE TABLE {name} AS
SELECT s.id, s.customer_id, c.region, s.amount * {number} AS amount,
       CASE WHEN s.amount > 100 THEN 'large' ELSE 'small' END AS size,
       sum(s.amount) OVER (PARTITION BY c.region ORDER BY s.day) AS running, s.day
FROM {source} s JOIN customers c ON c.id = s.customer_id
WHERE s.day = '{{{{ ds }}}}' AND c.is_active
"""
SCHEMA = """
CREATE TABLE sales (id int, customer_id int, amount numeric, day date);
CREATE TABLE customers (id int, region text, is_active boolean)
"""
PEER = """
import sys, sqlglot
from airflow_ol_ext.compat.dag_test import load_dags

dags, errors = load_dags(sys.argv[1])
assert dags and not errors
for dag in dags.values():
    for task in dag.tasks:
        sqlglot.parse(task.sql, "postgres")
"""


def write_dags(folder, count):
    for dag in range(count):
        lines = ["from airflow import DAG", "from airflow.providers.common.sql.operators.sql import *"]
        lines += [f"with DAG('dag_{dag}', default_args={{'conn_id': 'warehouse'}}):", "    tasks = []"]
        for task in range(TASKS_IN_DAG):
            sql = SQL.format(name=f"t_{dag}_{task}", source=f"t_{dag}_{task - 1}" if task else "sales", number=task)
            lines.append(f'    tasks.append(SQLExecuteQueryOperator(task_id="t{task}", sql="""{sql}"""))')
        lines.append("    for earlier, later in zip(tasks, tasks[1:]): earlier >> later")
        (folder / f"dag_{dag}.py").write_text("\n".join(lines))


def cpu_seconds(command, environment):
    """With the command's own children."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *command], env=environment, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(dags=50, rounds=3):
    with tempfile.TemporaryDirectory() as home:
        environment, folder = prepare_home(Path(home)), Path(home, "dags")
        write_dags(folder, dags)
        Path(home, "schema.sql").write_text(SCHEMA)
        options = [
            "--schemas",
            f"{home}/schema.sql",
            "--default-connection-type",
            "postgres",
            "--events",
            f"{home}/events.jsonl",
        ]
        commands = ["-c", PEER, folder], ["-m", "airflow_ol_ext.cli", "scan", folder, *options]
        times = [[cpu_seconds(command, environment) for command in commands] for _ in range(rounds)]
    peer, scan = map(min, zip(*times, strict=True))
    print(f"{dags * TASKS_IN_DAG:,} tasks: load and parse {peer:.1f} s, scan {scan:.1f} s, ratio {scan / peer:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
