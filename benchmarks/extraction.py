"""What lineage costs a SQL task on PostgreSQL, beside the stock provider: ``python -m benchmarks.extraction``."""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.one_task import configure, load_plugins, run_task, side_by_side
from devstack.servers.postgres import running_postgres

ONE_LINE = "INSERT INTO region (r_name) SELECT n_name FROM nation"
REPEATS = 15


def operator_for(sql):
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

    return SQLExecuteQueryOperator(task_id="t", conn_id="tpc", sql=sql)


def measure(sql, ours):
    operator = operator_for(sql)
    # What running loads and caches is there for COMPLETE.
    run = run_task(operator, lambda: operator.get_db_hook().run("SELECT 1"), ours=ours)
    return run | {"modules": sum(name.startswith("airflow_ol_ext") for name in sys.modules)}


def report(queries):
    load_plugins()
    operator_for("").get_db_hook()
    loaded = sum(name.startswith("airflow_ol_ext") for name in sys.modules)

    sides = side_by_side(measure, [ONE_LINE] * REPEATS)
    ours, stock = (statistics.median(run["seconds"] for run in runs) * 1000 for runs in sides)
    print(f"One line of SQL: ours {ours:.0f} ms, stock {stock:.0f} ms, ours / stock {ours / stock:.2f}")
    print(f"  modules of ours that the task loads: {sides[0][0]['modules'] - loaded}, after the plugin's {loaded}")

    sides = side_by_side(measure, queries)
    ours, stock = (sum(run["seconds"] for run in runs) for runs in sides)
    answered = [sum(bool(run["last"]["inputs"]) for run in runs) for runs in sides]
    print(f"{len(queries)} TPC queries: ours {ours:.1f} s, stock {stock:.1f} s, ours / stock {ours / stock:.2f}")
    print(f"  with datasets: ours {answered[0]}, stock {answered[1]}")
    extra = max(one["megabytes"] - other["megabytes"] for one, other in zip(*sides, strict=True))
    print(f"  most extra memory for a task: {extra:.1f} MB")


def main():
    folder = os.environ.get("OL_EXT_REFERENCE_DATA") or sys.exit("Set OL_EXT_REFERENCE_DATA to a folder with tpc/.")
    cases = [json.loads(line) for line in (Path(folder) / "tpc/queries.jsonl").read_text().splitlines()]
    tables = {}
    for case in cases:
        for table, columns in case["schema"].items():
            tables.setdefault(table, {}).update(dict.fromkeys(columns))
    with tempfile.TemporaryDirectory() as home, running_postgres() as server:
        for table, columns in tables.items():
            server.run(f"CREATE TABLE {table} ({', '.join(f'{column} text' for column in columns)})")
        configure(Path(home), server.env("tpc"))
        report([case["sql"] for case in cases])


if __name__ == "__main__":
    main()
