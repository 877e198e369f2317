"""The parent's side of a run: make a home, start the worker in it, and follow its reports."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import psutil

from airflow_ol_ext._environment import connection_variables, lineage_settings, prepare_home
from airflow_ol_ext.testing._running.metadata_database import create_metadata_database
from airflow_ol_ext.testing._running.results import STOP_FILE, DagRunError, Event, RunResult, TaskUpdate

_POLL_SECONDS = 0.1
_STOP_SECONDS = 3


def run_dag_files(
    *files: str | Path,
    dag_ids: Sequence[str] = (),
    connections: Mapping[str, str | Mapping[str, Any]] | None = None,
    env: Mapping[str, str] | None = None,
    logical_date: datetime | str | None = None,
    conf: Mapping[str, Any] | None = None,
    stock: bool = False,
    timeout: float | None = None,
    on_update: Callable[[TaskUpdate], None] | None = None,
    on_end: Callable[[list[Event]], None] | None = None,
) -> RunResult:
    """Really run each DAG of ``files`` once, one after another, and return what happened.

    A task that fails is part of the result; ``DagRunError`` means that the DAGs could not be run.

    :param dag_ids: run only these DAGs, in this order.
    :param connections: by connection id, a URI or a dictionary of fields. ``AIRFLOW_CONN_*`` is inherited too.
    :param env: more environment variables. They beat every setting made here.
    :param logical_date: in UTC, unless it has a zone. By default, now.
    :param conf: the runs' ``conf``, which overrides ``params``.
    :param stock: leave the extractors off, to see what the OpenLineage provider sends alone.
    :param on_end: gets the events that were sent, however the run ends, Ctrl-C included.
    """
    paths = [_existing_file(Path(file)) for file in files]
    arguments = {"logical_date": logical_date and _with_zone(logical_date), "conf": conf and dict(conf)}
    with tempfile.TemporaryDirectory(prefix="airflow-ol-ext-", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        events_file, reports_file, log_file = home / "events.jsonl", home / "reports.jsonl", home / "airflow.log"
        events_file.touch()
        reports_file.touch()

        environment = prepare_home(home)
        create_metadata_database(home, environment)
        environment |= _bundle_settings(paths) | lineage_settings(events_file, stock=stock)
        environment |= connection_variables(connections or {}) | dict(env or {})

        request = {"files": list(map(str, paths)), "dag_ids": list(dag_ids), "reports": str(reports_file)}
        try:
            with _worker(request | arguments, environment, log_file) as worker:
                outcome = _follow(worker, reports_file, timeout, on_update)
        finally:
            *lines, _unfinished = events_file.read_bytes().split(b"\n")
            events = list(map(json.loads, lines))
            if on_end:
                on_end(events)

        log = log_file.read_text(encoding="utf-8", errors="replace")
        if "error" in outcome:
            raise DagRunError(outcome["error"], log)
        return RunResult(events, outcome["states"], log)


def _with_zone(given: datetime | str) -> str:
    try:
        date = datetime.fromisoformat(str(given).replace("Z", "+00:00"))
    except ValueError:
        raise DagRunError(f"the logical date {given!r} is not like 2026-01-31 or 2026-01-31T06:00+01:00") from None
    return date.replace(tzinfo=date.tzinfo or timezone.utc).isoformat()


def _existing_file(path: Path) -> Path:
    if path.is_dir():
        raise DagRunError(f"{path} is a folder, not a DAG file")
    if not path.is_file():
        raise DagRunError(f"{path}: no such file")
    return path.absolute()


def _bundle_settings(paths: Sequence[Path]) -> dict[str, str]:
    """Airflow 3 runs only DAGs of a bundle. One bundle a file keeps it from importing the file's neighbours."""
    classpath = "airflow.dag_processing.bundles.local.LocalDagBundle"
    bundles = [
        {"name": f"file-{number}", "classpath": classpath, "kwargs": {"path": str(path)}}
        for number, path in enumerate(paths)
    ]
    return {"AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps(bundles)}


@contextmanager
def _worker(request: object, environment: Mapping[str, str], log_file: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", f"{__package__}.worker", json.dumps(request)]
    with log_file.open("wb") as log:
        worker = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield worker
    finally:
        log_file.with_name(STOP_FILE).touch()
        _stop(worker)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    """A running task gets the chance to cancel its query. Then all that it started goes, in whatever session."""
    started = _descendants(worker)
    try:
        worker.terminate()
        with suppress(subprocess.TimeoutExpired):
            worker.wait(_STOP_SECONDS)
    finally:  # A second Ctrl-C only ends the wait.
        started += _descendants(worker)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
        for process in started:
            with suppress(psutil.Error):
                process.kill()
        worker.wait()


def _descendants(worker: subprocess.Popen[bytes]) -> list[psutil.Process]:
    return list(psutil.Process(worker.pid).children(recursive=True)) if worker.poll() is None else []


def _follow(
    worker: subprocess.Popen[bytes],
    reports_file: Path,
    timeout: float | None,
    on_update: Callable[[TaskUpdate], None] | None,
) -> dict[str, Any]:
    """Pass on the worker's updates until it ends, and return its last word: ``states`` or ``error``."""
    started = time.monotonic()
    outcome = None
    seen = 0
    while True:
        ended = worker.poll() is not None
        *lines, _unfinished = reports_file.read_bytes().split(b"\n")
        for report in map(json.loads, lines[seen:]):
            if "update" not in report:
                outcome = report
            elif on_update:
                on_update(TaskUpdate(**report["update"]))
        seen = len(lines)
        if ended:
            return outcome or {"error": f"Airflow stopped early, with exit code {worker.returncode}"}
        if timeout is not None and time.monotonic() - started > timeout:
            return {"error": f"the DAGs were still running after {timeout:g} seconds"}
        time.sleep(_POLL_SECONDS)
