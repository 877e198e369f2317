"""What lineage costs a Python task on SQLite, beside the stock provider: ``python -m benchmarks.python_tasks``."""

import json
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks.one_task import configure, load_plugins, run_task, side_by_side
from tests.support.forks import in_fork

STATEMENTS = 200
LOAD = """
INSERT INTO mart_{0} (customer, total)
SELECT c.name, sum(o.price) FROM customer c JOIN orders_{0} o ON c.id = o.customer_id WHERE o.status = 'F' GROUP BY 1
"""
TABLES = """
CREATE TABLE mart_{0} (customer TEXT, total REAL);
CREATE TABLE orders_{0} (customer_id INTEGER, price REAL, status TEXT);
"""


def measure(statements, ours):
    from airflow.providers.sqlite.hooks.sqlite import SqliteHook
    from airflow.providers.standard.operators.python import PythonOperator

    def work():
        for number in range(statements):
            SqliteHook("shop").run(LOAD.format(number))

    run = run_task(PythonOperator(task_id="t", python_callable=work), work, ours=ours)
    return run | {"sqlglot": "sqlglot" in sys.modules}


def time_to_load_our_plugin():
    started = time.perf_counter()
    import_module("airflow_ol_ext.plugin")
    return time.perf_counter() - started


def report():
    for module in ("standard.operators.python", "sqlite.hooks.sqlite", "openlineage.plugins.listener"):
        import_module(f"airflow.providers.{module}")
    loading = statistics.median(in_fork(time_to_load_our_plugin) for _ in range(9))
    print(f"Loading our plugin, once a process: {loading * 1000:.0f} ms")
    load_plugins()
    for statements, repeats in ((0, 41), (STATEMENTS, 7)):
        sides = side_by_side(measure, [statements] * repeats)
        ours, stock = (statistics.median(run["seconds"] for run in runs) * 1000 for runs in sides)
        print(f"{statements} statements: ours {ours:.0f} ms, stock {stock:.0f} ms, ours / stock {ours / stock:.2f}")
        for name, (run, *_) in zip(("ours", "stock"), sides, strict=True):
            print(f"  {name}: {run['events']} events; the last has {run['last']}; sqlglot before it: {run['sqlglot']}")


def main():
    with tempfile.TemporaryDirectory() as home:
        path = Path(home) / "shop.db"
        with closing(sqlite3.connect(path)) as database:
            tables = "".join(map(TABLES.format, range(STATEMENTS)))
            database.executescript(f"BEGIN; CREATE TABLE customer (id INTEGER, name TEXT); {tables} COMMIT")
        configure(Path(home), {"AIRFLOW_CONN_SHOP": json.dumps({"conn_type": "sqlite", "host": str(path)})})
        report()


if __name__ == "__main__":
    main()
