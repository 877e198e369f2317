"""Wall time of one DAG run on CeleryExecutor with two workers: this package with its spool, beside the stock provider.

python -m benchmarks.celery_load [--tasks 200] [--rounds 2] [--outages]
"""

import argparse
import statistics
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.stack.load import run_with_outages, running_celery


class Measurement(NamedTuple):
    wall: float
    cpu: float
    events: int


def cpu_seconds():
    """Of every process of the stack, with the children that each has waited for."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def measure(tasks, *, stock, outages):
    with tempfile.TemporaryDirectory() as home, running_celery(Path(home), tasks, stock=stock) as (stack, backend):
        before = cpu_seconds()
        if outages:
            run_with_outages(stack, backend, tasks)
            backend.outage = None
        else:
            stack.trigger("load")
            stack.wait_for_runs()
        cpu = cpu_seconds() - before
        ((state, wall),) = stack.metadata.run("SELECT state, end_date - start_date FROM dag_run")
        if state != "success":
            raise RuntimeError(f"the DAG run ended as {state}")
        stack.components.stop()
        if not stock:
            stack.python("-m", "airflow_ol_ext.cli", "replay")
        return Measurement(wall.total_seconds(), cpu, len(stack.events()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--outages", action="store_true", help="take the backend down twice in each run")
    arguments = parser.parse_args()

    runs = {"stock": [], "ours": []}
    for number in range(arguments.rounds):
        # ProviderLineage, ours, ours, stock: a machine that grows slower favours neither.
        for name in sorted(runs, reverse=number % 2 == 0):
            run = measure(arguments.tasks, stock=name == "stock", outages=arguments.outages)
            runs[name].append(run)
            print(f"{name:5}  wall {run.wall:6.1f} s  CPU {run.cpu:6.1f} s  {run.events} events arrived", flush=True)
    for figure in ("wall", "cpu"):
        stock, ours = (statistics.mean(getattr(run, figure) for run in runs[name]) for name in ("stock", "ours"))
        print(f"ours / stock, {figure}: {ours / stock:.3f}")


if __name__ == "__main__":
    main()
