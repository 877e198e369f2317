"""The events for what a database keeps as SQL, whether a task met it, or ``catalog`` or ``scan`` read it."""

import hashlib
import json
import logging
import uuid
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from airflow_ol_ext import __version__, settings
from airflow_ol_ext._producer import PRODUCER, TASK_FACET, own_facet
from airflow_ol_ext._time_limit import stop_if_late, within
from airflow_ol_ext.compat import provider
from airflow_ol_ext.databases.snapshot import CatalogTable, Database, Snapshot
from airflow_ol_ext.graph._loading.definitions import database_of, schema_of
from airflow_ol_ext.lineage import facets
from airflow_ol_ext.lineage.definitions import Resolved, graph_of, job_name
from airflow_ol_ext.lineage.graph import TaskGraph
from airflow_ol_ext.lineage.sql_edges import DatabaseNodes
from airflow_ol_ext.protocol.typed import typed_event
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.runtime.deadline import Deadline
from airflow_ol_ext.runtime.exit import Exit
from airflow_ol_ext.runtime.trimming import add_error
from airflow_ol_ext.sql import Dataset

Json = dict[str, Any]

_SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
_FACETS = "https://openlineage.io/spec/facets/{0}/{1}.json#/$defs/{1}"
_JOB_TYPES = {"routine": "ROUTINE", "trigger": "TRIGGER", "generated": "TRIGGER", "schema": "SCHEMA"}
_MOST_MESSAGES = 20

log = logging.getLogger("airflow_ol_ext")


class DefinitionEvents:
    """Each has passed the exit. None is made for a name that the settings drop.

    They are run events, as Marquez and DataHub draw the columns of no other kind.
    """

    def __init__(self, time: str) -> None:
        self.exit = Exit(SimpleNamespace())  # No task's parameters are hidden, so all senders say the same.
        self._for_names = Exit(SimpleNamespace())  # An exit forgets what it has scrubbed when the dialect changes.
        self._time = time
        self._with_copies = settings.copy_dataset_edges()

    def of_all(self, definitions: Iterable[Resolved]) -> Iterator[Json]:
        """Routines that share a name share a job."""
        by_job: dict[tuple[str, str], list[Resolved]] = {}
        for each in definitions:
            database = each.snapshot.database
            by_job.setdefault((database.namespace, job_name(each.definition, database)), []).append(each)
        return filter(None, (self.of(by_job[job]) for job in sorted(by_job)))

    def of(self, alike: Sequence[Resolved]) -> Json | None:
        definition, database = alike[0].definition, alike[0].snapshot.database
        name = job_name(definition, database)
        subject = name.rpartition(".")[0] if definition.kind in _JOB_TYPES else name
        if not (job := self._for_names.name_of(database.namespace, subject)):
            return None
        graph = graph_of(alike)
        event = self.exit.first_pass(self._parts(graph, definition.kind))
        if definition.kind == "partition" and any(each["name"] == job[1] for each in event["inputs"]):
            return None  # The settings report it under its parent's name.
        return self._run_event(event, job[0], job[1] + name.removeprefix(subject), definition.kind)

    def of_table(self, table: CatalogTable, snapshot: Snapshot) -> Json | None:
        node = DatabaseNodes(TaskGraph(), snapshot).reads(Dataset(table.parts))
        dataset = {"namespace": node.name.namespace, "name": node.name.name}
        dataset["facets"] = wire_form(facets.input_dataset(node, {}).facets)
        passed = self._for_names.first_pass({"inputs": [dataset], "run": {}, "job": {}})["inputs"]
        return self._envelope("DatasetEvent") | {"dataset": passed[0]} if passed else None

    def of_schema(self, namespace: str, schema: str, jobs: Iterable[str], *, is_whole_database: bool) -> Json:
        """The names are those that have left the exit already."""
        listed = sorted(name.removeprefix(f"{schema}.") for name in jobs)
        own = own_facet(TASK_FACET, steps=0, definition="schema", definitions=listed)
        own |= {"whole_database": True} if is_whole_database else {}
        event = {"inputs": [], "outputs": [], "run": {"facets": {TASK_FACET: own}}, "job": {"facets": {}}}
        return self._run_event(event, namespace, schema, "schema")

    def of_database(
        self, database: Database, schemas: Iterable[tuple[str, str]], others: Iterable[str]
    ) -> Iterator[Json]:
        """Lists the schemas that may hold anything: those that were read, by their exit's names, and the others."""
        tables = (database.dataset_name([schema, "t"]) for schema in others)
        passed = filter(None, (self._for_names.name_of(*table) for table in tables))
        listed: dict[tuple[str, str], set[str]] = {}
        for namespace, schema in schemas:
            listed.setdefault((namespace, database_of(schema)), set()).add(schema)
        for namespace, name in passed:
            listed.get((namespace, database_of(schema_of(name))), set()).add(schema_of(name))
        return (self.of_schema(*job, names, is_whole_database=False) for job, names in sorted(listed.items()))

    def _parts(self, graph: TaskGraph, kind: str) -> Json:
        facets.limit_edges(graph)
        with_copies = self._with_copies and facets.copies_fit(graph, self.exit.most_bytes)
        numbers = graph.numbers or {}
        notes = {
            "unordered": graph.is_unordered,
            "unseen": facets.unseen(graph),
            "faults": graph.faults[:_MOST_MESSAGES],
        }
        notes["trimmed"] = ["copies"] * (with_copies != self._with_copies)
        own = own_facet(TASK_FACET, definition=kind, **{key: value for key, value in notes.items() if value})
        inputs = [facets.input_dataset(node, numbers) for node in graph.inputs.values()]
        outputs = [facets.output_dataset(node, with_copies=with_copies) for node in graph.outputs.values()]
        event: Json = wire_form({"inputs": inputs, "outputs": outputs, "job": {"facets": facets.job_facets(graph)}})
        event["run"] = {"facets": {TASK_FACET: own}}
        for message in list(dict.fromkeys(problem.message for problem in graph.problems))[:_MOST_MESSAGES]:
            add_error(event, message)
        own["steps"] = len(set(numbers.values()))
        return event

    def _run_event(self, event: Json, namespace: str, name: str, kind: str) -> Json:
        """The run stays the same while the definition does, so that a backend keeps one however often it is sent."""
        run, job = event["run"]["facets"], event["job"]["facets"]
        used = [
            (each["name"], each.get("inputFacets", {}).get("olExtReads", {}).get("steps")) for each in event["inputs"]
        ]
        version = [namespace, name, job.get("sql", {}).get("query"), used]
        digest = hashlib.sha256(json.dumps(version, sort_keys=True).encode()).digest()
        run[TASK_FACET]["code"] = digest[:8].hex()
        # DataHub files a job under its engine, and refuses an event in which it finds none.
        engine = {"name": namespace.partition(":")[0], "version": "unknown", "openlineageAdapterVersion": __version__}
        run["processing_engine"] = _facet("1-1-1", "ProcessingEngineRunFacet", engine)
        job_type = {"processingType": "BATCH", "integration": "DATABASE", "jobType": _JOB_TYPES.get(kind, "VIEW")}
        job["jobType"] = _facet("2-0-3", "JobTypeJobFacet", job_type)
        event["run"]["runId"] = str(uuid.UUID(bytes=digest[:16], version=5))
        event["job"] |= {"namespace": namespace, "name": name}
        return self._envelope("RunEvent") | {"eventType": "COMPLETE"} | event

    def _envelope(self, kind: str) -> Json:
        return {"eventTime": self._time, "producer": PRODUCER, "schemaURL": _SPEC + kind}


def _facet(version: str, name: str, fields: Json) -> Json:
    return {"_producer": PRODUCER, "_schemaURL": _FACETS.format(version, name), **fields}


def send_views(views: Sequence[Resolved], time: str, deadline: Deadline) -> None:
    """Once the task's own event has gone. The first that fails ends it: the next reader sends them all again."""
    waiting = list(views)

    def send() -> None:
        events = DefinitionEvents(time)
        while waiting:
            stop_if_late()
            if event := events.of(waiting[:1]):
                provider.emit_as_it_is(typed_event(event))
            del waiting[0]

    try:
        within(deadline.seconds_left, send)
    except Exception as error:
        log.warning("The events of %d of %d views were not sent: %s", len(waiting), len(views), type(error).__name__)
