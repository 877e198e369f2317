"""Find out why there is no lineage.

Run it where your tasks run, with their airflow.cfg and environment. With a DAG file, it also lists where each task's
lineage will come from: the file is imported, and no task is run. No backend is contacted without --send-test-event.

The exit code is 1 if there is a fault. Warnings alone leave it 0.
"""

import argparse
import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from airflow_ol_ext._terminal import aligned, counted, printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.doctor.examination import Diagnosis, examine
from airflow_ol_ext.doctor.findings import TaskSource

_LABELS = {"ok": "ok", "warning": "WARNING", "fault": "FAULT"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dag_file", type=Path, nargs="?", metavar="DAG_FILE")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--send-test-event", action="store_true", help="send one event to each configured backend")
    parser.add_argument(
        "--timeout", type=float, default=120, metavar="SECONDS", help="give up on an import that hangs (default: 120)"
    )


def run(arguments: argparse.Namespace) -> int:
    file: Path | None = arguments.dag_file
    if file and not file.is_file():
        raise CommandError(f"{file} is a folder, not a DAG file" if file.is_dir() else f"{file}: no such file")
    if not 0 < arguments.timeout < math.inf:
        raise CommandError("--timeout must be a number of seconds above 0")
    diagnosis = examine(file, send_test_event=arguments.send_test_event, timeout=arguments.timeout)
    faults = diagnosis.count("fault")
    if arguments.format == "json":
        print(json.dumps({"ok": not faults, **asdict(diagnosis)}, indent=2))
    else:
        print("\n".join(map(printable, _lines(diagnosis))))
    return 1 if faults else 0


def _lines(diagnosis: Diagnosis) -> Iterator[str]:
    for finding in sorted(diagnosis.findings, key=lambda finding: list(_LABELS).index(finding.level)):
        yield f"{_LABELS[finding.level]:8} {finding.check}: {finding.cause}"
        if finding.fix:
            yield f"{'':8} Fix: {finding.fix}"
    if diagnosis.tasks:
        yield ""
        yield from _table(diagnosis.tasks)
    yield ""
    yield f"{counted(diagnosis.count('fault'), 'fault')}, {counted(diagnosis.count('warning'), 'warning')}."


def _table(tasks: list[TaskSource]) -> Iterator[str]:
    rows = [("TASK", "OPERATOR", "LINEAGE FROM")]
    rows += [(f"{task.dag_id}.{task.task_id}", task.operator, f"{task.source}: {task.detail}") for task in tasks]
    return aligned(rows)
