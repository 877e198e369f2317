"""What lineage costs a SQL task, beside the stock provider: ``python -m benchmarks.extraction``.

Each measurement is a fresh process that has Airflow and the operator loaded, as a task has. It makes START and
COMPLETE in a fork each, as the provider does, against a real PostgreSQL: extraction, secret masking and JSON, but no
sending. Ours also pays for the imports that our listener does before the first fork, sqlglot's among them.
"""

import json
import os
import resource
import statistics
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.testing._running.environment import AUTO_EXTRACTOR, prepare_home
from tests.support.forks import in_fork
from tests.support.servers.postgres import running_postgres

ONE_LINE = "INSERT INTO region (r_name) SELECT n_name FROM nation"
REPEATS = 15


def make_event(listener, task_instance, state):
    from openlineage.client.serde import Serde

    run = SimpleNamespace(run_id="run")
    lineage = listener.extractor_manager.extract_metadata(run, task_instance.task, state, task_instance)
    masked = listener.adapter._redacter.redact(lineage, max_depth=20)
    Serde.to_json(masked)
    return {"has_datasets": bool(lineage.inputs), "kilobytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}


def run_task(sql, ours):
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
    from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

    from airflow_ol_ext.extractors._listener import RoutingListener

    listener = get_openlineage_listener()
    task_instance = SimpleNamespace(task=SQLExecuteQueryOperator(task_id="t", conn_id="tpc", sql=sql), state="success")
    started = time.perf_counter()
    if ours:
        RoutingListener().on_task_instance_running(task_instance)
    else:
        listener.extractor_manager.extractors.clear()
    imports = time.perf_counter() - started
    events = [in_fork(lambda: make_event(listener, task_instance, "running"))]
    until_the_run = time.perf_counter() - started
    task_instance.task.get_db_hook().run("SELECT 1")  # What running loads and caches is there for COMPLETE.
    started = time.perf_counter()
    events.append(in_fork(lambda: make_event(listener, task_instance, "success")))
    return {
        "seconds": until_the_run + time.perf_counter() - started,
        "imports": imports,
        "megabytes": max(event["kilobytes"] for event in events) / 1024,
        "has_datasets": all(event["has_datasets"] for event in events),
    }


def import_sqlglot():
    started = time.perf_counter()
    with collector_paused():  # As in our listener. A collection here would double the peer's time.
        import_module("sqlglot.dialects.postgres")
    return time.perf_counter() - started


def side_by_side(queries):
    pairs = [[in_fork(lambda sql=sql, ours=ours: run_task(sql, ours)) for ours in (True, False)] for sql in queries]
    return [ours for ours, _ in pairs], [stock for _, stock in pairs]


def load_as_a_task_has():
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
    from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

    get_openlineage_listener()
    import_module("airflow_ol_ext.extractors._listener")
    SQLExecuteQueryOperator(task_id="t", conn_id="tpc", sql="").get_db_hook()


def report(queries):
    load_as_a_task_has()
    ours, stock = side_by_side([ONE_LINE] * REPEATS)
    medians = [statistics.median(run["seconds"] for run in runs) * 1000 for runs in (ours, stock)]
    sqlglot = statistics.median(in_fork(import_sqlglot) for _ in range(REPEATS)) * 1000
    print(f"One line of SQL: ours {medians[0]:.0f} ms, stock {medians[1]:.0f} ms, importing sqlglot {sqlglot:.0f} ms")
    print(f"  ours / (stock + import): {medians[0] / (medians[1] + sqlglot):.2f}")

    ours, stock = side_by_side(queries)
    totals = [sum(run["seconds"] for run in runs) for runs in (ours, stock)]
    answered = [sum(run["has_datasets"] for run in runs) for runs in (ours, stock)]
    extra = max(a["megabytes"] - b["megabytes"] for a, b in zip(ours, stock, strict=True))
    print(f"{len(queries)} TPC queries: ours {totals[0]:.1f} s, stock {totals[1]:.1f} s")
    print(f"  ours / stock: {totals[0] / totals[1]:.2f}; with datasets: ours {answered[0]}, stock {answered[1]}")
    imports = [run["imports"] for run in ours]
    once = totals[0] - sum(imports) + statistics.median(imports)
    print(f"  with the imports counted once, not once a task: {once / totals[1]:.2f}")
    print(f"  most extra memory for a task: {extra:.1f} MB")


def main():
    folder = os.environ.get("OL_EXT_REFERENCE_DATA") or sys.exit(
        "Set OL_EXT_REFERENCE_DATA to a folder that holds tpc/."
    )
    cases = [json.loads(line) for line in (Path(folder) / "tpc/queries.jsonl").read_text().splitlines()]
    tables = {}
    for case in cases:
        for table, columns in case["schema"].items():
            tables.setdefault(table, {}).update(dict.fromkeys(columns))

    with tempfile.TemporaryDirectory() as home, running_postgres() as server:
        for table, columns in tables.items():
            server.run(f"CREATE TABLE {table} ({', '.join(f'{column} text' for column in columns)})")
        os.environ.update(prepare_home(Path(home)) | server.env("tpc"))
        os.environ["AIRFLOW__OPENLINEAGE__EXTRACTORS"] = AUTO_EXTRACTOR
        os.environ["AIRFLOW__LOGGING__LOGGING_LEVEL"] = "ERROR"
        report([case["sql"] for case in cases])


if __name__ == "__main__":
    main()
