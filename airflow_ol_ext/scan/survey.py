"""A whole scan, in the child: import each file, extract each task until its tables are settled, and make the events."""

import gc
import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from graphlib import TopologicalSorter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from airflow_ol_ext import settings
from airflow_ol_ext._time_limit import IS_WATCHED
from airflow_ol_ext.compat import dag_reading, provider
from airflow_ol_ext.events import new_event_time
from airflow_ol_ext.runtime.definition_events import DefinitionEvents
from airflow_ol_ext.runtime.entry import exit_of
from airflow_ol_ext.runtime.trimming import datasets_of, task_facet
from airflow_ol_ext.scan import history, holes, stand_ins
from airflow_ol_ext.scan.arguments import Arguments
from airflow_ol_ext.scan.dag_files import DagFile, Importer
from airflow_ol_ext.scan.events import Json, empty_event, job_event, job_facet, unseen_event
from airflow_ol_ext.scan.folder import Request
from airflow_ol_ext.scan.options import ScanError
from airflow_ol_ext.scan.sources import places_of
from airflow_ol_ext.scan.tables import Tables
from airflow_ol_ext.scan.task_ids import jobs_named_by
from airflow_ol_ext.scan.tasks import ScannedTask
from airflow_ol_ext.scan.templates import Renderer

_MOST_ROUNDS = 50
_LONGEST_MESSAGE = 500


class Survey:
    def __init__(self, request: Request, working_on: Callable[[str | None], None]) -> None:
        """``working_on`` is told each file that is, or still is, being worked on."""
        self.failed: dict[str, str] = {}
        self.warnings: list[str] = []
        self._request = request
        self._working_on = working_on
        self._time = new_event_time()
        self._relative = cache(partial(_relative, request.folder))
        self._files: list[DagFile] = []
        self._dags: dict[str, Any] = {}
        self._file_of: dict[str, DagFile] = {}
        self._tasks: list[ScannedTask] = []
        settings.keep_values()
        IS_WATCHED.set(True)
        self._importer = Importer(request.options)
        self._extractors = provider.listed_extractors()
        if missing := provider.unusable_extractors():
            raise ScanError(f"[openlineage] extractors has {', '.join(missing)}, which cannot be imported")
        self._tables = Tables(request.options.schemas, lambda: working_on(None))
        self._arguments = Arguments(request.folder, request.home, request.options.copy_of)
        dag_reading.macros()
        gc.freeze()
        gc.set_threshold(50_000)  # Nearly all that a scan makes, it keeps.

    def events(self) -> Iterator[Json]:
        target = self._request.target
        for path in dag_reading.dag_files(str(target)) if target.is_dir() else [str(target)]:
            self._read(path)
        self._settle()
        events = {task: self._through_exit(task.operator, task.event) for task in self._tasks}
        self._working_on(None)
        self._add_history(events)
        yield from (self._file_event(file) for file in self._files if file.error or file.doubt)
        yield from (self._dag_event(self._file_of[name], dag) for name, dag in self._dags.items())
        yield from (self._task_event(task, event) for task, event in events.items())
        yield from self._definition_events() if self._files else ()

    def _definition_events(self) -> Iterator[Json]:
        place_of = cache(lambda sql: next(places_of(sql, self._tables.file_names), ("", 1)))  # Servers share them.
        for event in DefinitionEvents(self._time).of_all(self._tables.definitions()):
            sql = event["job"]["facets"].get("sql", {}).get("query", "")
            file, line = place_of(sql)
            task_facet(event).update({"file": self._relative(file), "line": line} if file else {})
            yield holes.without_stand_ins(event, str(self._request.home))

    def sources(self) -> list[str]:
        return sorted({self._relative(path) for file in self._files for path in file.sources})

    def _read(self, path: str) -> None:
        name = self._relative(path)
        if name in self._request.given_up:
            self._files.append(DagFile(path))
            self._files[-1].error = self._request.given_up[name]
            return
        self._working_on(name)
        with self._importer.imported(path) as file:
            self._files.append(file)
            for dag in filter(partial(self._is_new, file), file.dags):
                self._dags[dag.dag_id], self._file_of[dag.dag_id] = dag, file
                renderer = Renderer(dag, self._request.options.logical_date)
                for task in _in_order(dag):
                    self._working_on(name)
                    self._tasks.append(ScannedTask(task, file, renderer, self._extractors))
        if file.doubt and file.dags:
            self._read_other_branches(file)

    def _read_other_branches(self, file: DagFile) -> None:
        """A task whose arguments then differ has been read for a deployment that may not be the team's."""
        with stand_ins.deciding_otherwise(), self._importer.imported(file.path) as other:
            twins = {_job_of(task): task for dag in other.dags for task in dag.tasks}
        for task in (each for each in self._tasks if each.file is file and _job_of(each.task) in twins):
            if len({self._arguments.of_task(each, (), ()) for each in (task.task, twins[_job_of(task.task)])}) > 1:
                task.faults.append(f"one branch of its file is read, and {file.doubt}")

    def _is_new(self, file: DagFile, dag: Any) -> bool:
        """A file that imports another DAG file is given that one's DAGs too."""
        if (earlier := self._file_of.get(dag.dag_id)) is None:
            return True
        origins = [each.makers.get(dag.dag_id) or {each.path} for each in (earlier, file)]
        if origins[0] != origins[1]:
            file.error = file.error or f"{self._relative(earlier.path)} has a DAG {dag.dag_id} too"
        return False

    def _settle(self) -> None:
        """A task is done again when one that comes later turns out to create a table that it names."""
        for _ in range(_MOST_ROUNDS):
            is_settled = True
            for task in (each for each in self._tasks if each.is_outdated(self._tables)):
                readings = None
                while readings != len(self._tables.readings):  # Reading schema files may have used up its deadline.
                    readings = len(self._tables.readings)
                    task.extract(self._tables, partial(self._working_on, self._relative(task.file.path)))
                is_settled = False
            if is_settled:
                break
        self.warnings += [f"--schemas: {fault}" for fault in self._tables.faults()]

    def _through_exit(self, operator: Any, event: Json) -> Json:
        way_out = exit_of(operator)
        known = {"code": way_out.code(self._arguments.without_own_folders), "watched": True}
        task_facet(event).update({key: value for key, value in known.items() if value})
        known_event = holes.without_stand_ins(event, str(self._request.home))
        # An answer has passed already. What was changed, added or put together since has not.
        is_answer = known_event is event and not task_facet(event).keys() & {"unseen", "unordered"}
        return event if is_answer else way_out.passed(known_event)

    def _add_history(self, events: dict[ScannedTask, Json]) -> None:
        if paths := self._request.options.history:
            wanted = {_job_of(task.task): task for task, event in events.items() if history.has_gaps(event)}
            for job, runs in history.last_runs(paths, wanted, self.warnings).items():
                events[wanted[job]] = history.with_history(events[wanted[job]], runs)

    def _file_event(self, file: DagFile) -> Json:
        name = self._relative(file.path)
        message = (file.error or file.doubt).replace(f"{self._request.folder}{os.sep}", "")
        event = unseen_event(message, "import" if file.error else "value")
        event = self._through_exit(SimpleNamespace(), event)
        entry = task_facet(event)["unseen"][0]
        entry["message"] = entry["message"][:_LONGEST_MESSAGE]
        if file.error:
            self.failed[name] = entry["message"]
        else:
            self.warnings.append(f"{name}: {entry['message']}")
        about = {"file": name, "arguments": self._arguments.of_file(file.path)}
        return job_event(event, (provider.namespace(), f"file:{name}"), "DAG_FILE", self._time, about)

    def _dag_event(self, file: DagFile, dag: Any) -> Json:
        tasks = {
            task.task_id: {"operator": task.task_type, "downstream_task_ids": sorted(task.downstream_task_ids)}
            for task in dag.tasks
        }
        event = empty_event() | {"job": {"facets": {"airflow": job_facet("airflow", {"tasks": tasks})}}}
        scanned = {"dag": dag.dag_id, "file": self._relative(file.path), "tasks": sorted(tasks)}
        job, owners = (provider.namespace(), dag.dag_id), dag.owner.split(",")
        return self._named(job_event(event, job, "DAG", self._time, scanned, owners))

    def _task_event(self, scanned: ScannedTask, event: Json) -> Json:
        task = scanned.task
        positions = scanned.sql_positions() if "sql" in event["job"]["facets"] else ()
        written = ((each["namespace"], each["name"]) for each in event["outputs"])
        constraints = sorted(each for name in written for each in self._tables.constraints_of(*name))
        sql = event["job"]["facets"].get("sql", {}).get("query", "")
        constraints += sorted(self._tables.objects_named_in(sql, (each["namespace"] for each in datasets_of(event))))
        templates = scanned.sql_templates()
        missing = scanned.file.missing if stand_ins.is_marked(getattr(task, "sql", None)) else ()
        about = {
            "dag": task.dag_id,
            "task": task.task_id,
            "operator": task.task_type,
            "file": self._relative(scanned.position[0]),
            "line": scanned.position[1],
            "upstream": sorted(task.upstream_task_ids),
            "arguments": self._arguments.of_task(task, templates, scanned.file.sources, [scanned.callbacks, missing]),
            "logical_date": self._request.options.logical_date.isoformat(),
            "sql": [{"file": self._relative(at[0]), "line": at[1], "first_line": first} for at, first in positions],
            **({"constraints": constraints} if constraints else {}),
            **({"is_code": True} if scanned.is_code else {}),
        }
        if named := jobs_named_by(task, self._arguments.texts, self._dags):
            about["names_jobs"] = named
        owners = str((task if task.owner != "airflow" else task.dag).owner).split(",")
        owners = [each for each in owners if not stand_ins.is_marked(each)]
        return self._named(job_event(event, _job_of(task), "TASK", self._time, about, owners))

    def _named(self, event: Json) -> Json:
        """An id or an owner may come from a missing variable."""
        return event | holes.with_placeholders({"job": event["job"]}, str(self._request.home))


def _in_order(dag: Any) -> list[Any]:
    order = TopologicalSorter({task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks}).static_order()
    return [dag.task_dict[task_id] for task_id in order]


def _job_of(task: Any) -> tuple[str, str]:
    return provider.namespace(), f"{task.dag_id}.{task.task_id}"


def _relative(folder: Path, file: str) -> str:
    is_inside = Path(file).is_relative_to(folder)
    return Path(os.path.relpath(file if is_inside else Path(file).resolve(), folder)).as_posix()
