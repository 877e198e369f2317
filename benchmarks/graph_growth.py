"""What ten times the input costs, on the shapes of graph that are likeliest to cost a hundred times.

python -m benchmarks.graph_growth
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.graph import cost_of
from benchmarks.graph_events import NAMESPACE, START

Json = dict[str, Any]
Edges = dict[str | None, list[tuple[str, str]]]
"""The sources of each column. Those under None are the keys of a DISTINCT."""


def _event(job: str, hour: int, target: str, edges: Edges, *, replaces: bool = False) -> Json:
    def fields(column: str | None) -> list[Json]:
        how = {"type": "DIRECT", "subtype": "IDENTITY"} if column else {"type": "INDIRECT", "subtype": "GROUP_BY"}
        pairs = edges.get(column, ())
        return [{"namespace": NAMESPACE, "name": name, "field": key, "transformations": [how]} for name, key in pairs]

    lineage = {"fields": {name: {"inputFields": fields(name)} for name in edges if name}, "dataset": fields(None)}
    change = {"lifecycleStateChange": {"lifecycleStateChange": "OVERWRITE"}} if replaces else {}
    return {
        "eventType": "COMPLETE",
        "eventTime": (START + timedelta(hours=hour)).isoformat(),
        "run": {"runId": f"{job} {hour}"},
        "job": {"namespace": "jobs", "name": job},
        "outputs": [{"namespace": NAMESPACE, "name": target, "facets": {"columnLineage": lineage, **change}}],
    }


def _copy(job: str, hour: int, target: str, *sources: str, replaces: bool = False) -> Json:
    return _event(job, hour, target, {"email": [(source, "email") for source in sources]}, replaces=replaces)


def chain(size: int) -> Iterator[Json]:
    return (_copy(f"step_{n}", n, f"t{n + 1}", f"t{n}") for n in range(size))


def many_sources(size: int) -> Iterator[Json]:
    yield from (_copy(f"load_{n}", 0, "t0", f"source_{n}") for n in range(size))
    yield from chain(size // 70)


def wide_distinct(size: int) -> Iterator[Json]:
    for n in range(3):
        columns = [(f"t{n}", f"c{number}") for number in range(size)]
        yield _event(f"step_{n}", n, f"t{n + 1}", {None: columns, **{name: [(table, name)] for table, name in columns}})


def a_table_a_day(size: int) -> Iterator[Json]:
    for day in range(size):
        date = f"{START + timedelta(days=day):%Y%m%d}"
        yield _copy("load", 24 * day, "history", f"staged_{date}")
        yield _copy("export", 24 * day + 1, f"export_{date}", "history")


def rebuilt_from_itself(size: int) -> Iterator[Json]:
    return (_copy("merge", hour, "t", "t", "new", replaces=True) for hour in range(size))


CASES: list[tuple[str, Callable[[int], Iterator[Json]], int, str]] = [
    ("sources into one table", many_sources, 7_000, "audit source_*.email"),
    ("jobs in a chain", chain, 1_000, "audit t0.email --format json"),
    ("columns in three DISTINCT *", wide_distinct, 1_500, "impact t0"),
    ("columns in three DISTINCT *", wide_distinct, 1_500, "trace t3"),
    ("days, with a table each", a_table_a_day, 1_000, "audit staged_*.email"),
    ("days, with a table each", a_table_a_day, 1_000, "trace export_*.email"),
    ("days, with a table each", a_table_a_day, 1_000, "impact staged_*.email"),
    ("days, with a table each", a_table_a_day, 1_000, "list columns --unused"),
    ("rebuilds from itself", rebuilt_from_itself, 3_000, "trace t.email"),
]


def _write(path: Path, events: Callable[[int], Iterator[Json]], count: int) -> None:
    with path.open("w") as file:
        file.writelines(f"{json.dumps(event)}\n" for event in events(count))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "events.jsonl"
        for name, events, size, question in CASES:
            command = ["-m", "airflow_ol_ext.cli", *question.split(), "--events", str(path)]
            costs = []
            for count in (70, size, 10 * size):
                with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts at its parent's.
                    apart.submit(_write, path, events, count).result()
                with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as process:
                    printed = sum(map(len, process.stdout or ()))
                costs.append((min(cost_of(command) for _ in range(3)), printed))
            (least, _), (small, printed), (large, more_printed) = costs
            growth = (
                (large.seconds - least.seconds) / (small.seconds - least.seconds) * (size - 70) / (10 * size - 70) * 10
            )
            print(
                f"{size:6,} {name:28}{question:30}{small.seconds:5.1f} s{small.megabytes:5.0f} MB, prints"
                f"{printed / 1e6:5.1f} MB. Ten times that: {growth:4.1f} x the time, "
                f"{more_printed / printed:4.1f} x the text",
                flush=True,
            )


if __name__ == "__main__":
    main()
