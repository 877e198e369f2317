"""What lineage costs a Python task, beside the stock provider: ``python -m benchmarks.python_tasks``.

Each measurement is a fresh process that has Airflow and its plugins loaded, as a task has. It runs our listener, the
task's hooks on a real SQLite database, and START and COMPLETE in a fork each, as the provider does. The figures are CPU
time, and leave out the task's own work.
"""

import json
import os
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from airflow_ol_ext.testing._running.environment import AUTO_EXTRACTOR, prepare_home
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


def timed(work):
    started = time.process_time()
    answer = work() or {}
    return {**answer, "ms": (time.process_time() - started) * 1000, "sqlglot": "sqlglot" in sys.modules}


def make_event(listener, task_instance, state):
    from openlineage.client.serde import Serde

    def extract():
        run = SimpleNamespace(run_id="run")
        return {"lineage": listener.extractor_manager.extract_metadata(run, task_instance.task, state, task_instance)}

    extracted = timed(extract)
    lineage = extracted.pop("lineage")
    encoded = timed(lambda: {"bytes": len(Serde.to_json(listener.adapter._redacter.redact(lineage, max_depth=20)))})
    return {**extracted, "outputs": len(lineage.outputs), "bytes": encoded["bytes"], "encoding_ms": encoded["ms"]}


def run_task(ours, statements):
    from airflow.providers.openlineage.plugins.listener import get_openlineage_listener
    from airflow.providers.sqlite.hooks.sqlite import SqliteHook
    from airflow.providers.standard.operators.python import PythonOperator

    from airflow_ol_ext.extractors._listener import RoutingListener

    def event(state):
        return in_fork(lambda: make_event(listener, task_instance, state))

    listener = get_openlineage_listener()
    task_instance = SimpleNamespace(task=PythonOperator(task_id="t", python_callable=run_task), state="success")
    parts = [timed(lambda: RoutingListener().on_task_instance_running(task_instance))] if ours else []
    parts.append(event("running"))
    for number in range(statements):
        SqliteHook("shop").run(LOAD.format(number))
    if statements:
        # The provider's child events are sent with us and without, and are not what is measured.
        listener.extractor_manager.get_hook_lineage = lambda *_, **__: None
    parts.append(event("success"))
    return {**parts[-1], "ms": sum(part["ms"] for part in parts)}


def parse_as_stock_does():
    """The part of stock's child events that finds their tables and columns."""
    from airflow.providers.openlineage.sqlparser import SQLParser

    parser = SQLParser("sqlite")
    for number in range(STATEMENTS):
        parser.parse(parser.split_sql_string(LOAD.format(number)))
        parser.normalize_sql(LOAD.format(number))


def load_plugin():
    import_module("airflow_ol_ext.plugin")
    import_module("airflow_ol_ext.extractors._built_in")


def median(runs, figure="ms"):
    return statistics.median(run[figure] for run in runs)


def report():
    for module in ("standard.operators.python", "sqlite.hooks.sqlite", "openlineage.plugins.listener"):
        import_module(f"airflow.providers.{module}")
    loading = [in_fork(lambda: timed(load_plugin)) for _ in range(9)]
    print(f"Loading our plugin, once a process: {median(loading):.0f} ms")
    import_module("airflow.plugins_manager").ensure_plugins_loaded()

    pairs = [[in_fork(lambda ours=ours: run_task(ours, 0)) for ours in (True, False)] for _ in range(41)]
    ours, stock = zip(*pairs, strict=True)
    print(f"No SQL: ours {median(ours):.1f} ms, stock {median(stock):.1f} ms")
    print(f"  added: {median(ours) - median(stock):.1f} ms; sqlglot imported: {any(run['sqlglot'] for run in ours)}")

    pairs = [
        (in_fork(lambda: run_task(True, STATEMENTS)), in_fork(lambda: timed(parse_as_stock_does))) for _ in range(5)
    ]
    ours, stock = zip(*pairs, strict=True)
    print(f"{STATEMENTS} statements: ours {median(ours):.0f} ms, stock's parse alone {median(stock):.0f} ms")
    print(f"  ours / stock's parse: {median(ours) / median(stock):.2f}; outputs: {ours[0]['outputs']}")
    print(f"  the provider then masks and encodes {ours[0]['bytes'] // 1000} kB: {median(ours, 'encoding_ms'):.0f} ms")


def main():
    with tempfile.TemporaryDirectory() as home:
        path = Path(home) / "shop.db"
        with closing(sqlite3.connect(path)) as database:
            tables = "".join(map(TABLES.format, range(STATEMENTS)))
            database.executescript(f"BEGIN; CREATE TABLE customer (id INTEGER, name TEXT); {tables} COMMIT")
        os.environ.update(
            prepare_home(Path(home)),
            AIRFLOW_CONN_SHOP=json.dumps({"conn_type": "sqlite", "host": str(path)}),
            AIRFLOW__OPENLINEAGE__TRANSPORT='{"type": "noop"}',
            AIRFLOW__OPENLINEAGE__EXTRACTORS=AUTO_EXTRACTOR,
            AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT="120",  # A busy machine must not cut the work short.
            AIRFLOW__LOGGING__LOGGING_LEVEL="ERROR",
        )
        report()


if __name__ == "__main__":
    main()
