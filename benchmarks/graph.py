"""Loading saved events and answering from them, beside a bare `json.loads` of each line.

python -m benchmarks.graph [--events 100000] [--tables 2000] [--rounds 3] [--dated]
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.graph_events import table_names, write_events

BARE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(command: list[str]) -> Cost:
    """CPU time and peak memory of a whole process, start-up included."""
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--tables", type=int, default=2_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--dated", action="store_true", help="every table is a new one each day")
    options = parser.parse_args()
    layers = table_names(options.tables)
    first, last = (layer[0] + "_20260115" * options.dated for layer in (layers[0], layers[-1]))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "events.jsonl"
        with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts at its parent's.
            apart.submit(write_events, path, tables=options.tables, events=options.events, dated=options.dated).result()
        print(f"{options.events:,} events, {path.stat().st_size / 1e9:.2f} GB, {options.tables:,} tables")
        ours = ["-m", "airflow_ol_ext.cli"]
        commands = {
            "json.loads": ["-c", BARE, str(path)],
            "trace": [*ours, "trace", f"{last}.order_amount", "--events", str(path)],
            "impact": [*ours, "impact", f"{first}.order_id", "--events", str(path)],
            "impact, JSON": [*ours, "impact", f"{first}.order_id", "--format=json", "--events", str(path)],
            "freshness": [*ours, "freshness", f"{last}.order_amount", "--events", str(path)],
            "audit": [*ours, "audit", "--pattern", "raw.*.customer_code", "--events", str(path)],
            "list --unused": [*ours, "list", "columns", "--unused", "--events", str(path)],
        }
        rounds = [{name: cost_of(command) for name, command in commands.items()} for _ in range(options.rounds)]
    best = {name: min(each[name] for each in rounds) for name in commands}
    for name, cost in best.items():
        ratio = cost.seconds / best["json.loads"].seconds
        print(f"{name:14}{cost.seconds:7.1f} s{ratio:7.2f} x{max(each[name].megabytes for each in rounds):7.0f} MB")


if __name__ == "__main__":
    main()
