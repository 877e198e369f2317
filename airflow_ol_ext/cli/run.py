"""Run each DAG of a file once, and show its column lineage.

THE TASKS REALLY RUN: they read and write whatever their connections point at. Nobody is alerted: e-mails,
callbacks and notifiers are off, and a task that only sends a message is marked as a success.

Airflow gets a throwaway home. Your metadata database, airflow.cfg and lineage backend are not used, so give
connections and variables as AIRFLOW_CONN_* and AIRFLOW_VAR_*, and settings as AIRFLOW__OL_EXT__*:

  AIRFLOW_CONN_WAREHOUSE=postgres://me:secret@localhost/dev airflow-ol-ext run dags/revenue.py

The exit code is 1 if a task fails, and 2 if the DAGs could not be run.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.column_table import Origin, column_lines
from airflow_ol_ext.testing._running import DagRunError, RunResult, TaskUpdate, run_dag_files

Json = Mapping[str, Any]

_VERBS = {"DROP": "drops", "TRUNCATE": "empties", "ALTER": "alters"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dag_file", type=Path, metavar="DAG_FILE")
    parser.add_argument(
        "--events", type=Path, metavar="FILE", help="add the OpenLineage events to this file, one a line"
    )
    parser.add_argument("--dag", action="append", default=[], metavar="DAG_ID", help="run only this DAG; may repeat")
    parser.add_argument("--logical-date", metavar="DATE", help="such as 2026-01-31 or 2026-01-31T06:00; now by default")
    parser.add_argument("--conf", metavar="JSON", help='the runs\' conf, which overrides params: \'{"site": "a"}\'')


def run(arguments: argparse.Namespace) -> int:
    if arguments.events:
        _check_writable(arguments.events)
    result = _run_with_progress(
        arguments.dag_file,
        arguments.events,
        dag_ids=arguments.dag,
        logical_date=arguments.logical_date,
        conf=_conf(arguments.conf),
    )

    print("\n".join(["", *map(printable, describe_tasks(result.events))]))
    print("Tasks:", ", ".join(f"{count} {state}" for state, count in Counter(result.states.values()).items()) or "none")
    if arguments.events:
        print(f"{len(result.events)} OpenLineage events are saved in {arguments.events}")
    if result.failed:
        print(f"Failed: {', '.join(result.failed)}. Airflow's log is in {_keep_log(result.log)}", file=sys.stderr)
    return 1 if result.failed else 0


def _conf(text: str | None) -> Json | None:
    try:
        conf = {} if text is None else json.loads(text)
    except ValueError as error:
        raise CommandError(f"--conf is not JSON: {error}") from None
    if not isinstance(conf, dict):
        raise CommandError('--conf must be a JSON object, such as {"site": "a"}')
    return conf or None


class _Progress:
    """A line a task, begun when it starts and finished when it ends."""

    def __init__(self) -> None:
        self.tasks_ran = False
        self._line_is_open = False

    def show(self, update: TaskUpdate) -> None:
        if update.state == "running" or not self._line_is_open:
            self.close_line()
            self._write(f"  {update.name} ... ")
            self.tasks_ran = self._line_is_open = True
        if update.state != "running":
            cause = update.error.strip().partition("\n")[0]
            self.close_line(f"{update.state}: {cause}" if cause else update.state)

    def close_line(self, outcome: str = "") -> None:
        if self._line_is_open:
            self._write(outcome, end="\n")
            self._line_is_open = False

    def _write(self, text: str, end: str = "") -> None:
        print(printable(text), end=end, file=sys.stderr, flush=True)


def _run_with_progress(dag_file: Path, events_file: Path | None, **choices: Any) -> RunResult:
    # Leaving by an exception stops the tasks and removes the home.
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, lambda number, _frame: sys.exit(128 + number))
    if dag_file.is_file():
        print(f"Starting Airflow to run {dag_file}", file=sys.stderr, flush=True)
    progress = _Progress()
    save = partial(_save_events, events_file) if events_file else None
    try:
        return run_dag_files(dag_file, on_update=progress.show, on_end=save, **choices)
    except (KeyboardInterrupt, SystemExit):
        progress.close_line("stopped")
        if events_file and progress.tasks_ran:
            print(f"The events until then are saved in {events_file}", file=sys.stderr)
        raise
    except DagRunError as error:
        log = f". Airflow's log is in {_keep_log(error.log)}" if progress.tasks_ran else ""
        if events_file and progress.tasks_ran:
            log += f", and the events until then in {events_file}"
        raise CommandError(printable(f"{error}{log}")) from error
    finally:
        progress.close_line()


def _check_writable(events_file: Path) -> None:
    """Fail now, and not after the tasks have run."""
    if events_file.suffix == ".py":
        raise CommandError(f"--events would write into the Python file {events_file}")
    existed = events_file.exists()
    try:
        events_file.parent.mkdir(parents=True, exist_ok=True)
        events_file.open("a").close()
        head = _edge(events_file, 4)
    except OSError as error:
        raise CommandError(f"cannot write {events_file}: {error.strerror}") from error
    if not existed:
        events_file.unlink()
    if b"\0" in head or head.startswith(b"\x1f\x8b"):
        raise CommandError(f"cannot add events to {events_file}, which is not plain UTF-8 text; name another file")


def _save_events(events_file: Path, events: Sequence[object]) -> None:
    try:
        if events:
            start = "" if _edge(events_file, -1) in (b"", b"\n") else "\n"
            with events_file.open("a", encoding="utf-8") as file:
                file.write(start + "".join(json.dumps(event) + "\n" for event in events))
    except OSError as error:
        raise CommandError(f"the tasks ran, but {events_file} cannot be written: {error.strerror}") from error


def _edge(file: Path, size: int) -> bytes:
    """The first bytes of a file, or the last for a negative size. A pipe has none to spare."""
    if not file.is_file() or not file.stat().st_size:
        return b""
    with file.open("rb") as stream:
        stream.seek(min(size, 0), os.SEEK_END if size < 0 else os.SEEK_SET)
        return stream.read(abs(size))


def _keep_log(log: str) -> str:
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix="airflow-ol-ext-", suffix=".log", delete=False
    ) as file:
        file.write(log)
    return file.name


def describe_tasks(events: Iterable[Json]) -> Iterator[str]:
    """A paragraph for each task's last try, with a blank line after it."""
    ends = _last_tries(events)
    namespaces = {dataset["namespace"] for parts in ends.values() for event in parts for dataset in _datasets(event)}
    home = namespaces.pop() if len(namespaces) == 1 else None
    if home:
        yield from (f"Lineage in {home}", "")
    silent = []
    for name, parts in ends.items():
        if lines := [line for event in parts for line in _describe_event(event, home)]:
            yield name + (" (failed)" if parts[-1]["eventType"] == "FAIL" else "")
            yield from (f"  {line}" for line in lines)
            yield ""
        else:
            silent.append(name)
    if silent:
        yield f"No datasets: {', '.join(silent)}"


def _last_tries(events: Iterable[Json]) -> dict[str, list[Json]]:
    """The last event of each, after those that it sent before a deferral or a reschedule."""
    ends, earlier = {}, defaultdict(list)
    for event in events:
        job_type = _facet(event.get("job", {}), "jobType").get("jobType")
        if job_type == "TASK" and event.get("eventType") == "RUNNING":
            earlier[event["run"]["runId"]].append(event)
        elif job_type == "TASK" and event.get("eventType") in ("COMPLETE", "FAIL"):
            index = _facet(event["run"], "airflow").get("taskInstance", {}).get("map_index", -1)
            name = event["job"]["name"] + ("" if index in (-1, None) else f"[{index}]")
            ends[name] = [*earlier[event["run"].get("runId")], event]
    return ends


def _describe_event(event: Json, home: str | None) -> Iterator[str]:
    outputs = event.get("outputs") or []
    sources = {(field["namespace"], field["name"]) for output in outputs for field in _input_fields(output)}
    for dataset in event.get("inputs") or []:
        if (dataset["namespace"], dataset["name"]) not in sources:
            yield f"reads {dataset['name']}{_place(dataset, home)}"
    for output in outputs:
        verb = _VERBS.get(_facet(output, "lifecycleStateChange").get("lifecycleStateChange", ""), "writes")
        yield f"{verb} {output['name']}{_place(output, home)}"
        yield from _describe_output(output)
    for problem in _facet(event["run"], "extractionError").get("errors", []):
        yield f"! {problem['errorMessage']}"
    own = _facet(event["run"], "olExtTask")
    yield from (f"rolls back its write to {table['name']}{_place(table, home)}" for table in own.get("undone", ()))
    yield from (f"! {entry['message']}" for entry in own.get("unseen", ()) if "cause" in entry)


def _describe_output(output: Json) -> Iterator[str]:
    lineage = _facet(output, "columnLineage")
    on_every_row = _origins(lineage.get("dataset"), output)
    columns: dict[str, list[Origin]] = {field["name"]: [] for field in _facet(output, "schema").get("fields", [])}
    for column, field in lineage.get("fields", {}).items():
        columns[column] = [origin for origin in _origins(field["inputFields"], output) if origin not in on_every_row]
    return column_lines(columns, on_every_row)


def _origins(input_fields: Iterable[Json] | None, output: Json) -> list[Origin]:
    return [
        Origin(
            f"{field['name']}.{field['field']}{_place(field, output['namespace'])}",
            step.get("type") != "INDIRECT",
            step.get("subtype") or step.get("type") or "untyped",
            bool(step.get("masking")),
        )
        for field in input_fields or []
        for step in field.get("transformations") or [{}]
    ]


def _place(dataset: Json, known_namespace: str | None) -> str:
    return "" if dataset["namespace"] == known_namespace else f" in {dataset['namespace']}"


def _datasets(event: Json) -> list[Json]:
    return [*(event.get("inputs") or []), *(event.get("outputs") or [])]


def _input_fields(output: Json) -> Iterator[Json]:
    lineage = _facet(output, "columnLineage")
    yield from lineage.get("dataset") or []
    for field in lineage.get("fields", {}).values():
        yield from field["inputFields"]


def _facet(owner: Json, name: str) -> Json:
    facet: Json = (owner.get("facets") or {}).get(name) or {}
    return facet
