"""`catalog` on many views, from a snapshot to its events in a file, beside a bare sqlglot parse of their texts.

python -m benchmarks.catalog [--views 5000] [--ddl]

With --ddl it starts from their DDL. Each view joins three tables or earlier views. The figures are CPU time.
"""

import argparse
import gc
import json
import resource
import tempfile
import time
from pathlib import Path

import sqlglot

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.cli.main import main
from airflow_ol_ext.databases.live import catalog_named
from airflow_ol_ext.lineage.schema_files import saved, snapshot_in

COLUMNS = [f"c{number}" for number in range(8)]


def statements(views: int) -> tuple[list[str], list[str]]:
    tables = [f"CREATE TABLE t{n} ({', '.join(f'{name} int' for name in COLUMNS)})" for n in range(views // 10 + 2)]
    return tables, [
        f"""CREATE VIEW v{n} AS
        SELECT a.c0, a.c1, b.c2, coalesce(b.c3, 0) AS c3, sum(a.c4 * (1 - c.c4)) AS c4, count(DISTINCT c.c5) AS c5,
            max(CASE WHEN a.c6 > {n} THEN b.c6 ELSE 0 END) AS c6, min(c.c7) AS c7
        FROM {f"v{n - 1}" if n % 4 else f"t{n // 10}"} a
        JOIN t{n // 10 + 1} b ON b.c0 = a.c0 LEFT JOIN t{n // 20} c ON c.c1 = b.c1
        WHERE a.c5 BETWEEN 1 AND 100 AND b.c7 IS NOT NULL GROUP BY a.c0, a.c1, b.c2, b.c3"""
        for n in range(views)
    ]


def command(folder: Path, views: int, *, from_ddl: bool) -> float:
    tables, texts = statements(views)
    ddl, snapshot = folder / "ddl.sql", folder / "snapshot.json"
    ddl.write_text(";\n".join([*tables, *texts]))
    names = ["--namespace", "postgres://db:5432", "--database", "shop"]
    if not from_ddl:
        database = catalog_named("postgres://db:5432", "shop", None).database
        snapshot.write_text(json.dumps(saved(snapshot_in({"ddl": ddl.read_text()}, database))))
    started = time.process_time()
    assert not main(["catalog", "--ddl", str(ddl if from_ddl else snapshot), *names, "--events", str(folder / "e")])
    return time.process_time() - started


def bare_parse(views: int) -> float:
    texts, started = statements(views)[1], time.process_time()
    with collector_paused():
        for text in texts:
            sqlglot.parse(text, read="postgres")
            gc.collect(0)
    return time.process_time() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--views", type=int, default=5000)
    parser.add_argument("--ddl", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        command(Path(temporary), 10, from_ddl=True)  # For the imports.
        ours, parse = command(Path(temporary), arguments.views, from_ddl=arguments.ddl), bare_parse(arguments.views)
    print(f"catalog {ours:.2f} s, parse {parse:.2f} s: {ours / parse:.2f} times")
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB at most")
