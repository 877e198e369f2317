"""How the cost of `analyze` grows with the size of the SQL, and what it takes to refuse too much.

python -m benchmarks.sql_growth [SHAPE...]

Each shape runs in a process of its own, at a quarter of its size and then in full. Growth is the ratio of the two
CPU times over the ratio of the sizes: 1 is linear, 4 quadratic. Memory is the peak of that whole process.
"""

from __future__ import annotations

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import sqlglot

from airflow_ol_ext.sql import analyze


def _repeat(template: str, separator: str, count: int) -> str:
    return separator.join(template.format(i=i, next=i + 1) for i in range(count))


def _ctes(step: str, count: int) -> str:
    return f"CREATE TABLE t AS WITH c0 AS (SELECT a, b FROM s), {_repeat(step, ', ', count)} SELECT a, b FROM c{count}"


def _nested(depth: int) -> str:
    return "CREATE TABLE t AS " + "SELECT a, b FROM (" * depth + "SELECT a, b FROM s" + ") q" * depth


def _rows(count: int) -> str:
    return "INSERT INTO t (a, b, c) VALUES " + _repeat("({i}, 'name {i}', {i}.5)", ", ", count)


SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "columns": (5_000, lambda n: f"CREATE TABLE t AS SELECT {_repeat('a{i} + 1 AS b{i}', ', ', n)} FROM s"),
    "unions": (5_000, lambda n: "CREATE TABLE t AS " + _repeat("SELECT a, b FROM s{i}", " UNION ALL ", n)),
    "or-terms": (5_000, lambda n: "CREATE TABLE t AS SELECT a FROM s WHERE " + _repeat("b{i} = {i}", " OR ", n)),
    "chained-ctes": (1_000, lambda n: _ctes("c{next} AS (SELECT a + 1 AS a, b FROM c{i} WHERE b > {i})", n)),
    "statements": (1_000, lambda n: _repeat("CREATE TABLE t{next} AS SELECT a, b FROM t{i} WHERE b > 0", ";\n", n)),
    "self-joins": (300, lambda n: _ctes("c{next} AS (SELECT x.a, y.b FROM c{i} x JOIN c{i} y ON x.a = y.b)", n)),
    "nesting": (200, _nested),
    "literal-rows": (100_000, _rows),
    "refused-nesting": (20_000, _nested),
}


def usages() -> list[resource.struct_rusage]:
    """A long or deep statement is read in a child process."""
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def cpu_time(read: Callable[[str, str], object], sql: str, rounds: int) -> float:
    times = []
    for number in range(rounds):
        text = f"{sql} -- {number}"  # The engine remembers the last text that it parsed.
        start = sum(usage.ru_utime + usage.ru_stime for usage in usages())
        read(text, "postgres")
        times.append(sum(usage.ru_utime + usage.ru_stime for usage in usages()) - start)
    return min(times)


def measure(shape: str) -> str:
    size, make = SHAPES[shape]
    quarter, full = make(size // 4), make(size)
    errors = analyze(full, "postgres").errors
    assert bool(errors) == shape.startswith("refused"), errors
    small, large = (cpu_time(analyze, sql, rounds=2) for sql in (quarter, full))
    megabytes = max(usage.ru_maxrss for usage in usages()) / (1e6 if sys.platform == "darwin" else 1e3)
    line = f"{shape:16}{size:9,}{large:9.2f}{large / small / 4:8.1f}{megabytes:6.0f}"
    if shape == "literal-rows":
        line += f"   {large / cpu_time(sqlglot.parse, full, rounds=1):.3f} of a bare parse"
    return line


def main() -> None:
    shapes = sys.argv[1:] or list(SHAPES)
    if not set(shapes) <= set(SHAPES):
        sys.exit(f"{__doc__}\nShapes: {' '.join(SHAPES)}")
    print(f"{'':16}{'size':>9}{'seconds':>9}{'growth':>8}{'MB':>6}")
    for shape in shapes:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(measure, shape).result(), flush=True)


if __name__ == "__main__":
    main()
