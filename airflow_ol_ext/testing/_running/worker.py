"""The child's side of a run: load the DAG files, run their DAGs, and report as JSON lines."""

import json
import os
import re
import sys
import traceback
from copy import copy
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from airflow_ol_ext.compat import dag_test
from airflow_ol_ext.secrets import scrub_text
from airflow_ol_ext.testing._running.results import STOP_FILE, DagRunError, TaskUpdate


class Reporter:
    """An Airflow listener that tells the parent of each task, and keeps tasks apart as a real worker would."""

    def __init__(self, reports_file: Path) -> None:
        self._reports_file = reports_file
        self._parent = os.getppid()
        self._attributes: dict[tuple[str, int], dict[str, Any]] = {}

    def send(self, **report: object) -> None:
        with self._reports_file.open("a", encoding="utf-8") as reports:
            reports.write(json.dumps(report) + "\n")

    @dag_test.hookimpl(tryfirst=True)
    def on_task_instance_running(self, task_instance: Any) -> None:
        if self._reports_file.with_name(STOP_FILE).exists() or os.getppid() != self._parent:
            os._exit(1)  # Airflow takes a signal, or any exception, for the end of one task, and starts the next.
        dag_test.silence(task_instance.task)  # A mapped task may get its addresses only now.
        dag_test.forget_hook_lineage()
        self._forget_attributes(task_instance)
        self.send(update=asdict(_update(task_instance, "running")))

    @dag_test.hookimpl(trylast=True)
    def on_task_instance_success(self, task_instance: Any) -> None:
        self.send(update=asdict(_update(task_instance, "success")))

    @dag_test.hookimpl(trylast=True)
    def on_task_instance_failed(self, task_instance: Any, error: object) -> None:
        cause = f"{type(error).__name__}: {error}" if isinstance(error, BaseException) else str(error or "")
        self.send(update=asdict(_update(task_instance, "failed", scrub_text(cause))))

    def _forget_attributes(self, instance: Any) -> None:
        """A worker resumes a deferred task on a new operator, and ``dag.test()`` on the old one."""
        attributes = vars(instance.task)
        at_start = self._attributes.setdefault((_update(instance, "").name, instance.try_number), dict(attributes))
        attributes.clear()
        attributes |= {name: copy(each) if type(each) in (list, dict, set) else each for name, each in at_start.items()}


def main(
    files: list[str], dag_ids: list[str], reports: str, logical_date: str | None, conf: dict[str, Any] | None
) -> None:
    reporter = Reporter(Path(reports))
    # As for a DAGs folder, modules beside a DAG file can be imported.
    sys.path.extend(str(Path(file).parent) for file in files)
    try:
        dags = _choose(_load(files), dag_ids)
        dag_test.add_listener(reporter)
        date = datetime.fromisoformat(logical_date) if logical_date else None
        instances = [instance for dag in dags for instance in _run(dag, date, conf)]
    except DagRunError as error:
        reporter.send(error=scrub_text(str(error)))
    except Exception as error:
        traceback.print_exc()
        reporter.send(error=f"Airflow could not run the DAG: {type(error).__name__}: {_last_line(str(error))}")
    else:
        updates = [_update(instance, str(instance.state)) for instance in instances]
        reporter.send(states={update.name: update.state for update in updates})


def _run(dag: Any, logical_date: datetime | None, conf: dict[str, Any] | None) -> list[Any]:
    instances = dag_test.run_once(dag, logical_date, conf)
    if logical_date and dag.tasks and not instances:
        raise DagRunError(f"no task of {dag.dag_id} runs for {logical_date}: see its start_date and end_date")
    return instances


def _load(files: list[str]) -> dict[str, Any]:
    dags: dict[str, Any] = {}
    for file in files:
        found, import_errors = dag_test.load_dags(file)
        if import_errors:
            raise DagRunError(f"{_place(file, import_errors[0])} cannot be imported: {_last_line(import_errors[0])}")
        if not found:
            raise DagRunError(f"{file} defines no DAG")
        if repeated := sorted(dags.keys() & found.keys()):
            raise DagRunError(f"{file} defines the DAG {repeated[0]} a second time")
        dags |= found
    return dags


def _choose(dags: dict[str, Any], dag_ids: list[str]) -> list[Any]:
    for dag_id in dag_ids:
        if dag_id not in dags:
            raise DagRunError(f"there is no DAG {dag_id}, only {', '.join(dags)}")
    return [dags[dag_id] for dag_id in dag_ids or dags]


def _update(instance: Any, state: str, error: str = "") -> TaskUpdate:
    map_index = -1 if instance.map_index is None else instance.map_index
    return TaskUpdate(instance.dag_id, instance.task_id, map_index, state, error)


def _place(file: str, traceback_text: str) -> str:
    lines = re.findall(rf'File "{re.escape(file)}", line (\d+)', traceback_text)
    return f"{file}:{lines[-1]}" if lines else file


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
