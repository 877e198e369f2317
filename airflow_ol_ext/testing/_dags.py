"""A whole DAG's lineage, from a real run of Airflow."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from airflow_ol_ext._environment import AUTO_EXTRACTOR, EXTRACTORS
from airflow_ol_ext.testing._reported import At, ReportedLineage, event_type_at
from airflow_ol_ext.testing._running import DagRunError, RunResult, TaskUpdate, run_dag_files

_LOG_SHOWN = 4000
_NOT_IMPORTED = re.compile(r"OpenLineage is unable to import custom extractor `[^`]*`")


@dataclass(frozen=True, repr=False)
class DagResult(RunResult):
    """``events`` as they were sent, each task's final state in ``states``, and Airflow's ``log``."""

    def lineage(
        self, task: str, at: At = "complete", *, map_index: int = -1, allow_errors: bool = False
    ) -> ReportedLineage:
        """From the task's last such event. ``task`` is its id, or ``dag.task``. Raises ``LineageError`` on a fault."""
        __tracebackhide__ = True
        event_type = event_type_at(at)
        events = [event for event in self.events_of(task, event_type) if _map_index(event) == map_index]
        if len(jobs := sorted({event["job"]["name"] for event in events})) > 1:
            raise LookupError(f"{task} could be any of {', '.join(jobs)}")
        if not events:
            index = f" at map index {map_index}" if map_index >= 0 else ""
            raise LookupError(f"{task} sent no {event_type} event{index}. Task states: {self.states}")
        lineage = ReportedLineage(events[-1])
        if not allow_errors:
            lineage.assert_no_errors()
        return lineage


def run_dag_file(
    file: str | Path,
    *,
    dag_id: str | None = None,
    extractors: Sequence[str | type] = (),
    connections: Mapping[str, str | Mapping[str, Any]] | None = None,
    env: Mapping[str, str] | None = None,
    logical_date: datetime | str | None = None,
    conf: Mapping[str, Any] | None = None,
    allow_failures: bool = False,
    timeout: float = 600,
) -> DagResult:
    """Really run the file's DAGs, or one of them, in a throwaway Airflow.

    :param extractors: your own, as classes or import paths. ``AutoExtractor`` is always on.
    :param connections: by connection id, a URI or a dictionary of fields. ``AIRFLOW_CONN_*`` counts too.
    :param env: more environment variables, such as Airflow settings.
    :param logical_date: in UTC, unless it has a zone. By default, now.
    :param conf: the runs' ``conf``, which overrides ``params``.
    :param allow_failures: return even if a task failed.
    """
    __tracebackhide__ = True
    updates: list[TaskUpdate] = []
    try:
        run = run_dag_files(
            file,
            dag_ids=[dag_id] if dag_id else [],
            connections=connections,
            env=_settings(extractors) | dict(env or {}),
            logical_date=logical_date,
            conf=conf,
            timeout=timeout,
            on_update=updates.append,
        )
    except DagRunError as error:
        raise AssertionError(f"{error}\n\n{error.log[-_LOG_SHOWN:]}".strip()) from None
    if not_imported := _NOT_IMPORTED.search(run.log):
        raise AssertionError(not_imported[0])
    if run.failed and not allow_failures:
        causes = {update.name: update.error for update in updates}
        raise AssertionError("\n".join(f"{name} failed: {causes.get(name) or 'see the log'}" for name in run.failed))
    return DagResult(run.events, run.states, run.log)


def _settings(extractors: Sequence[str | type] | str | type) -> dict[str, str]:
    """Airflow can import whatever the test can, as through pytest's ``pythonpath``."""
    folders = [folder for folder in sys.path if not folder.startswith((sys.prefix, sys.base_prefix))]
    listed = [extractors] if isinstance(extractors, str | type) else extractors
    paths = [path if isinstance(path, str) else f"{path.__module__}.{path.__name__}" for path in listed]
    settings = {"PYTHONPATH": os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))}
    return settings | ({EXTRACTORS: ";".join([*paths, AUTO_EXTRACTOR])} if paths else {})


def _map_index(event: Mapping[str, Any]) -> int:
    task_instance = event["run"].get("facets", {}).get("airflow", {}).get("taskInstance", {})
    return int(task_instance.get("map_index", -1))
