"""What spooling adds to an emit, as a multiple of a bare synced write of the same bytes.

    python -m benchmarks.spool [--waiting 100000] [--rounds 300] [--directory FOLDER]

The inner transport does no work, so that all the time is the spool's: making the JSON, writing, syncing, locking,
listing and handing over. Every emit is paired with a bare write in the same round, and medians are compared.
"""

from __future__ import annotations

import argparse
import logging
import os
import statistics
import tempfile
import time
from pathlib import Path

from airflow_ol_ext.events import new_run_id, to_json
from airflow_ol_ext.transports import SpoolTransport
from airflow_ol_ext.transports._spool.entry import run_key
from airflow_ol_ext.transports._spool.files import sync
from tests.events.samples import task_event


class Up:
    def emit(self, event):
        pass


class Down:
    def emit(self, event):
        raise ConnectionError("down")


def bare_write(path: Path, content: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    os.write(descriptor, content)
    os.fsync(descriptor)
    os.close(descriptor)


def fill(directory: Path, count: int) -> None:
    folder = SpoolTransport(directory, Down())._folder
    content = to_json(task_event()).encode()
    for _ in range(count):
        folder.add(run_key({"run": {"runId": new_run_id()}}), content)
    sync(folder.root)


def measure(directory: Path, inner, event, rounds: int, is_emptied: bool) -> tuple[float, float]:
    """Return the median seconds of an emit and of a bare write."""
    content = to_json(event).encode() + b"\n"
    # One event an emit: the rest of a share is the backlog's cost, which any delivery has to pay.
    spool = SpoolTransport(directory / "spool", inner, share=1, time_limit=600)
    emits, writes = [], []
    with tempfile.TemporaryDirectory(dir=directory) as bare:
        for number in range(rounds):
            started = time.perf_counter()
            bare_write(Path(bare, str(number)), content)
            written = time.perf_counter()
            spool.emit(event)
            emits.append(time.perf_counter() - written)
            writes.append(written - started)
            if is_emptied:
                SpoolTransport(spool.directory, Up()).close()
    return statistics.median(emits), statistics.median(writes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--waiting", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--directory", help="a folder on the disk to measure")
    arguments = parser.parse_args()
    logging.disable()
    events = [task_event(columns=[f"column_{number}" for number in range(count)]) for count in (20, 200)]

    print("| waiting | backend | event | emit | bare write | ratio |\n|---|---|---|---|---|---|")
    for waiting in (0, arguments.waiting):
        with tempfile.TemporaryDirectory(dir=arguments.directory) as directory:
            fill(Path(directory, "spool"), waiting)
            for event in events:
                for inner in (Up(), Down()):
                    emit, write = measure(Path(directory), inner, event, arguments.rounds, is_emptied=not waiting)
                    print(
                        f"| {waiting:,} | {type(inner).__name__.lower()} | {len(to_json(event)) / 1000:.0f} kB "
                        f"| {emit * 1000:.2f} ms | {write * 1000:.2f} ms | {emit / write:.1f} |"
                    )


if __name__ == "__main__":
    main()
