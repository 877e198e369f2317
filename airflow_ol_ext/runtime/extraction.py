"""One event's lineage: the task's steps, built into a graph within the deadline and merged with the provider's answer.

Whatever goes wrong here, the answer is at least what the provider would have reported, with the cause beside it.
"""

from __future__ import annotations

import hashlib
import json
import logging
import os
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from contextvars import ContextVar
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import Any

from airflow.providers.openlineage.extractors.base import OperatorLineage
from openlineage.client.facet_v2 import RunFacet, extraction_error_run

from airflow_ol_ext import settings
from airflow_ol_ext._producer import PRODUCER, TASK_FACET, own_facet
from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat import metrics, provider
from airflow_ol_ext.compat.provider_lineage import ProviderLineage
from airflow_ol_ext.compat.task_events import EventType, Lineage, TaskEvent
from airflow_ol_ext.databases.names import has_missing_part
from airflow_ol_ext.databases.snapshot import Database, Snapshot
from airflow_ol_ext.lineage import facets
from airflow_ol_ext.lineage.builder import Builder
from airflow_ol_ext.lineage.definitions import Resolved
from airflow_ol_ext.lineage.facets import copies_fit, limit_edges
from airflow_ol_ext.lineage.graph import TaskGraph, unread
from airflow_ol_ext.lineage.merge import adopt
from airflow_ol_ext.lineage.steps import ANYWHERE, NoData, Problem, Step
from airflow_ol_ext.operators import registry
from airflow_ol_ext.operators.captured import captured_so_far, with_captured, without_captured_files
from airflow_ol_ext.operators.checks import checked
from airflow_ol_ext.operators.description import TaskLineage, steps_of
from airflow_ol_ext.operators.selection import is_dropped
from airflow_ol_ext.protocol.typed import facet_map
from airflow_ol_ext.runtime.connections import GIVEN_SNAPSHOTS, Connections
from airflow_ol_ext.runtime.deadline import Deadline
from airflow_ol_ext.runtime.exit import Exit

# Shares of the provider's timeout. What is left after the last is for the exit, and for sending the event.
_OUR_USUAL_SHARE = 0.5
_OUR_LARGEST_SHARE = 0.7
_SHARE_WITH_PROVIDER = 0.9

_HAS_RUN = {EventType.START: False, EventType.SKIPPED: False, EventType.FAIL: None, EventType.COMPLETE: True}

log = logging.getLogger("airflow_ol_ext")

SCANNED_STEPS: ContextVar[Callable[[list[Step]], list[Step]] | None] = ContextVar("scanned_steps", default=None)
"""In a scan, START is the only event. It takes the journal too, and its steps pass this once they have databases."""

_MOST_IN_EVENT = 50
_MOST_IN_LOG = 5
_MOST_FAULTS = 50
_LONGEST_MESSAGE = 500


def extract(
    event: TaskEvent, describe: Callable[[TaskLineage], None], theirs: ProviderLineage, way_out: Exit
) -> Lineage:
    started = time.monotonic()
    lineage = _Extraction(event, describe, theirs, way_out).run()
    metrics.time("extract", time.monotonic() - started)
    return lineage


def extract_so_far(operator: Any, way_out: Exit) -> Lineage | None:
    """Only what was captured: the rest of a task that goes on later is described when it ends."""
    if not (steps := captured_so_far(operator)):
        return None
    event = TaskEvent(operator, EventType.COMPLETE)
    return _Extraction(event, lambda lineage: None, ProviderLineage(event), way_out).run_alone(steps)


class _Extraction:
    def __init__(
        self, event: TaskEvent, describe: Callable[[TaskLineage], None], theirs: ProviderLineage, way_out: Exit
    ) -> None:
        timeout = provider.execution_timeout()
        self._event = event
        self._describe = describe
        self._theirs = theirs
        self._exit = way_out
        self._graph = TaskGraph(has_run=_HAS_RUN[event.type])
        self._graph.is_scanned = SCANNED_STEPS.get() is not None
        self._our_seconds = min(settings.deadline() or timeout * _OUR_USUAL_SHARE, timeout * _OUR_LARGEST_SHARE)
        self._last_moment = Deadline(timeout * _SHARE_WITH_PROVIDER)
        self._deadline = Deadline(self._our_seconds, self._last_moment)
        self._connections = Connections(event.operator, self._graph, self._deadline)
        self._notes: dict[str, object] = {"skipped": True} if event.type is EventType.SKIPPED else {}
        self._is_ours = False
        self._began = datetime.now(timezone.utc)
        way_out.afterwards = None
        self._providers_faults: list[str] = []

    def run(self) -> Lineage:
        return self._noted(self._in_place_of_provider() if self._provider_parses_sql() else self._on_top_of_provider())

    def run_alone(self, steps: list[Step]) -> Lineage:
        self._follow(lambda: steps)
        return self._noted(self._as_facets())

    def _noted(self, lineage: Lineage) -> Lineage:
        if self._last_moment.was_missed:
            metrics.count("deadline")
        earlier = lineage.run_facets.get("extractionError")
        if self._graph.problems:
            lineage.run_facets["extractionError"] = announce_problems(self._graph, self._exit, earlier)
        if notes := self._notes | self._about_steps(earlier):
            lineage.run_facets |= facet_map(RunFacet, {TASK_FACET: own_facet(TASK_FACET, **notes)})
        return lineage

    def _about_steps(self, providers_errors: Any) -> dict[str, object]:
        graph = self._graph
        if graph.numbers is None or not self._is_ours:
            return {}
        # Where the steps are the operator's whole work, the provider has nothing to add and so nothing to lose.
        if not graph.numbers or self._theirs.is_users or registry.nearest(self._event.operator, registry.PYTHON):
            faults = self._providers_faults + [each.errorMessage for each in getattr(providers_errors, "errors", ())]
            graph.limits += [Problem(fault, hides=ANYWHERE) for fault in faults]
        unseen = facets.unseen(graph)
        for entry, line in zip(unseen, _lines([each["message"] for each in unseen], graph, self._exit), strict=True):
            entry["message"] = line
        notes = {"unordered": graph.is_unordered, "undone": facets.undone(graph), "unseen": unseen}
        notes["faults"] = _lines(graph.faults[:_MOST_FAULTS], graph, self._exit)
        return {"steps": len(set(graph.numbers.values()))} | {key: value for key, value in notes.items() if value}

    def _provider_parses_sql(self) -> bool:
        try:
            return self._deadline.wait_for("Getting the task's hook", self._theirs.parses_sql)
        except Exception:
            return False  # The same fault comes up, and is reported, when the steps are followed.

    def _in_place_of_provider(self) -> Lineage:
        """Our parse spares the provider's, unless ours failed and the provider's may do better."""
        if self._build_graph():
            with self._graph.reporting():
                ours = self._as_lineage(provider_has_datasets=True)
                return self._ask_provider(partial(self._theirs.lineage, parsed=ours)) or ours
            metrics.count("fallback")
        return self._merged(self._ask_provider(self._theirs.lineage))

    def _on_top_of_provider(self) -> Lineage:
        """The provider goes first, so that a slow catalog cannot take its time."""
        theirs = self._ask_provider(self._theirs.lineage)
        self._deadline = self._connections.deadline = Deadline(self._our_seconds, self._last_moment)
        self._build_graph()
        return self._merged(theirs)

    def _build_graph(self) -> bool:
        """False if something could not be read at all, so that the provider's own parse may know more."""
        graph, described = self._graph, TaskLineage()
        with graph.reporting():
            self._deadline.wait_for("Describing the task", partial(self._describe, described), share=0.5)
        self._follow(partial(self._all_steps, described))
        self._drop_what_did_not_happen()
        # With given snapshots, the provider's parser would connect to a server that is made up.
        if GIVEN_SNAPSHOTS.get() or not any(problem.loses_datasets for problem in graph.problems):
            return True
        metrics.count("fallback")
        return False

    def _all_steps(self, described: TaskLineage) -> list[Step]:
        steps = checked(steps_of(described))
        if self._event.type is not EventType.START or self._graph.is_scanned:
            with self._graph.reporting():
                gather = partial(with_captured, self._event.operator, steps)
                steps = self._deadline.wait_for("Reading what was captured", gather, share=0.5)
        if any(isinstance(step, NoData) for step in steps):
            self._notes["declared"] = "nothing"
        elif (notes := journal.of(self._event.operator)) and notes.is_declared:
            self._notes["declared"] = "lineage"
        return steps

    def _follow(self, get_steps: Callable[[], list[Step]]) -> None:
        graph = self._graph
        with graph.reporting(), closing(self._connections) as connections:
            builder = Builder((SCANNED_STEPS.get() or list)(list(connections.bound(get_steps()))), graph)
            connections.look_up(builder.parse(partial(self._deadline.wait_for, "Parsing the SQL", share=0.7)))
            trace = partial(self._deadline.wait_for, "Tracing the SQL")
            while connections.look_up(builder.resolve(connections.snapshots, trace)):
                continue
            if settings.dump_folder():
                self._dump(builder, connections.snapshots)
            for database, wanted in builder.stages().items():
                connections.add_stage_urls(builder.snapshot_of(database), database, wanted)
            builder.finish()
            if self._event.type is not EventType.START and builder.views:
                self._queue_views(list(builder.views.values()))

    def _queue_views(self, views: list[Resolved]) -> None:
        """One that could not be read must not replace what another user could. The task's own event names it."""
        from airflow_ol_ext.runtime.definition_events import send_views

        most, views = settings.max_view_events(), [each for each in views if each.lineage.outputs]
        for each in views[most:] if most else ():
            # The graph knows a view that lacks its definition when it sees one, but not a partition.
            scope = None if each.definition.kind == "view" else unread(each.snapshot.database)
            message = f"it reaches {len(views):,} views, and [ol_ext] max_view_events allows events for {most:,}"
            self._graph.report(message, hides=scope)
        deadline = Deadline(self._our_seconds, self._last_moment)
        self._exit.afterwards = partial(send_views, views[:most], self._began.isoformat(), deadline)

    def _dump(self, builder: Builder, snapshots: Mapping[Database, Snapshot]) -> None:
        for database, script in builder.scripts():
            from airflow_ol_ext.lineage.dump import Dump

            with self._graph.reporting("[ol_ext] dump_folder cannot be written: ", hides=None, loses_datasets=False):
                _save_dump(Dump(script, snapshots[database], self._graph.has_run).as_json(), self._exit)

    def _drop_what_did_not_happen(self) -> None:
        """Counts that a failed task recorded itself stay: they say how far it came."""
        for node in self._graph.nodes():
            if self._event.type is not EventType.COMPLETE:
                node.lifecycle = node.previous_name = None
            if self._event.type is EventType.SKIPPED:
                node.read = node.written = None

    def _merged(self, theirs: Lineage | None) -> Lineage:
        theirs = theirs or OperatorLineage()
        with self._graph.reporting():
            if not self._theirs.is_users:
                self._connections.correct_names(theirs.inputs, theirs.outputs)
            self._adopt(theirs)
            return self._as_lineage(provider_has_datasets=bool(theirs.inputs or theirs.outputs))
        return theirs

    def _as_lineage(self, *, provider_has_datasets: bool) -> Lineage:
        graph = self._graph
        self._exit.datasets = [*(node.name for node in graph.nodes()), *graph.undone]
        if registry.is_dry_run(self._event.operator):
            graph.outputs.clear()
        # The provider adds these two by itself to an answer that has no datasets, and each asking sends child events.
        dropped = partial(is_dropped, settings.drop_datasets())
        if not all(dropped(*node.name) or has_missing_part(*node.name) for node in graph.nodes()):
            if not provider_has_datasets:
                self._adopt(self._ask_provider(self._uncaptured_hook_lineage))
            self._adopt(self._ask_provider(self._theirs.inlets_and_outlets), is_declared=True)
        return self._as_facets()

    def _uncaptured_hook_lineage(self) -> Lineage:
        found, operator = self._theirs.hook_lineage(), self._event.operator
        found.inputs = without_captured_files(operator, found.inputs, writes=False)
        found.outputs = without_captured_files(operator, found.outputs, writes=True)
        return found

    def _as_facets(self) -> Lineage:
        graph = self._graph
        limit_edges(graph)
        with_copies = settings.copy_dataset_edges()
        if with_copies and not copies_fit(graph, settings.max_event_bytes()):
            with_copies, self._notes["trimmed"] = False, ["copies"]

        def build() -> Lineage:
            inputs = [facets.input_dataset(node, graph.numbers or {}) for node in graph.inputs.values()]
            outputs = [facets.output_dataset(node, with_copies=with_copies) for node in graph.outputs.values()]
            return OperatorLineage(inputs, outputs, dict(graph.run_facets), facets.job_facets(graph))

        lineage = self._last_moment.wait_for("Building the facets", build)
        self._is_ours = True
        return lineage

    def _adopt(self, theirs: Lineage | None, *, is_declared: bool = False) -> None:
        if theirs:
            is_copy = not is_declared and bool(registry.nearest(self._event.operator, registry.COPIES))
            adopt(self._graph, theirs.inputs, theirs.outputs, is_declared=is_declared, is_copy=is_copy)
            self._graph.run_facets = theirs.run_facets | self._graph.run_facets
            self._graph.job_facets = theirs.job_facets | self._graph.job_facets

    def _ask_provider(self, question: Callable[[], Lineage]) -> Lineage | None:
        with self._graph.reporting(hides=None, loses_datasets=False):
            return self._last_moment.wait_for("The provider's own extraction", question, share=0.9)
        self._providers_faults.append(self._graph.problems[-1].message)
        return None


def announce_problems(graph: TaskGraph, way_out: Exit, earlier: Any) -> Any:
    """Log one warning, and return the facet. ``earlier`` is the provider's own, whose errors stay."""
    distinct = list(dict.fromkeys((problem.message, problem.statement) for problem in graph.problems))
    messages = _lines([message for message, _ in distinct[:_MOST_IN_EVENT]], graph, way_out)
    shown = messages[:_MOST_IN_LOG] + _rest(len(distinct) - _MOST_IN_LOG)
    log.warning("The lineage of task %s is incomplete: %s", way_out.operator.task_id, "; ".join(shown))
    pairs = zip(messages, distinct, strict=False)
    errors = [extraction_error_run.Error(message, taskNumber=statement) for message, (_, statement) in pairs]
    errors += map(extraction_error_run.Error, _rest(len(distinct) - _MOST_IN_EVENT))
    total = max(graph.statement_count, 1)
    failed = min(total, len({statement for _, statement in distinct}))
    return extraction_error_run.ExtractionErrorRunFacet(
        total, failed, errors + list(getattr(earlier, "errors", ())), producer=PRODUCER
    )


def _lines(messages: list[str], graph: TaskGraph, way_out: Exit) -> list[str]:
    # Scrubbed before they are cut, or half a secret would no longer be recognised. The SQL shows which to look for.
    scrubbed = way_out.scrubbed({"message": messages, "sql": graph.sql}, only="message") if messages else ()
    return list(map(_on_one_line, scrubbed))


def _save_dump(dump: dict[str, Any], way_out: Exit) -> None:
    content = json.dumps(way_out.scrubbed(dump), indent=1).encode()
    # Named for its content, so that a task which runs every minute leaves one file for each type of event.
    path = Path(settings.dump_folder()).expanduser() / f"sql-{hashlib.sha256(content).hexdigest()[:16]}.json"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    log.info("Replay this task's SQL with: airflow-ol-ext sql %s", path)


def _rest(count: int) -> list[str]:
    return [f"and {count} more"] if count > 0 else []


def _on_one_line(message: str) -> str:
    text = " ".join(message.split())
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."
