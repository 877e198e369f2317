"""One task, from its instances to its job event, by the route that a running task takes."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from airflow.providers.openlineage.extractors.base import OperatorLineage

from airflow_ol_ext._producer import TASK_FACET, own_facet
from airflow_ol_ext.compat import dag_reading, provider
from airflow_ol_ext.databases.snapshot import Database, Snapshot
from airflow_ol_ext.extractors._base import LineageExtractor, has_mixin
from airflow_ol_ext.extractors._built_in import is_built_in
from airflow_ol_ext.extractors._routing import choose_extractor
from airflow_ol_ext.lineage.sql_text import first_lines
from airflow_ol_ext.lineage.steps import Access, Copy, Query, RunSql, Step, Unseen, explain
from airflow_ol_ext.operators import registry
from airflow_ol_ext.operators.selection import is_selected
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.runtime.connections import GIVEN_SNAPSHOTS
from airflow_ol_ext.runtime.entry import exit_of
from airflow_ol_ext.runtime.extraction import SCANNED_STEPS
from airflow_ol_ext.runtime.trimming import task_facet
from airflow_ol_ext.scan import holes, work
from airflow_ol_ext.scan.dag_files import DagFile
from airflow_ol_ext.scan.events import Json, united, unseen_event
from airflow_ol_ext.scan.sources import Position, position_of
from airflow_ol_ext.scan.stand_ins import MARK, TEXT
from airflow_ol_ext.scan.tables import Known, Tables, snapshot_of
from airflow_ol_ext.scan.templates import Instance, Renderer


class ScannedTask:
    def __init__(self, task: Any, file: DagFile, renderer: Renderer, extractors: list[type[Any]]) -> None:
        """Its templates and code are read now, while its file's modules are there."""
        self.task = task
        self.file = file
        self.position = file.positions.get((task.dag_id, task.task_id), (file.path, 1))
        self.event: Json = {}
        """As a run's, and before the exit."""
        self._parts: list[_Part] = []
        self.faults = ["it is mapped over arguments from an XCom"] * dag_reading.is_mapped_over_unknown_keys(task)
        try:
            if not (is_selected(task) and provider.policy_for(task).extracts):
                self.faults = ["the settings leave it out"]
            for instance in () if self.faults else renderer.instances(task):
                self._parts.append(_Part(instance, extractors, partial(renderer.rendered, instance, {})))
        except Exception as error:
            self.faults.append(f"it could not be read: {explain(error)}")

    @property
    def operator(self) -> Any:
        return self._parts[0].instance.operator if self._parts else self.task

    @property
    def is_code(self) -> bool:
        """Values may pass through it from one statement to another."""
        return any(isinstance(step, RunSql | Access | Copy) for part in self._parts for step in part.foreseen)

    @property
    def callbacks(self) -> list[Any]:
        return self._parts[0].instance.callbacks if self._parts else []

    def is_outdated(self, tables: Tables) -> bool:
        seen = ((database, part.texts, known) for part in self._parts for database, known in part.seen.items())
        return not self.event or any(tables.seen_by(self.task, each, texts) != known for each, texts, known in seen)

    def extract(self, tables: Tables, tick: Callable[[], None]) -> None:
        events = [unseen_event(fault, "value") for fault in self.faults]
        for part in self._parts:
            tick()
            events.append(part.event(partial(tables.seen_by, self.task)))
        self.event = united(events)
        tables.note(self.task, [part.steps for part in self._parts])

    def sql_templates(self) -> list[str]:
        return [part.instance.originals.get(MARK.sub(TEXT, text), text) for part in self._parts for text in part.sql()]

    def sql_positions(self) -> Iterator[tuple[Position, int]]:
        """Where each text of the ``sql`` facet comes from, and its first line there."""
        texts = {text: part.instance for part in self._parts for text in part.sql()}
        for text, first_line in first_lines(list(texts)).items():
            instance, key = texts[text], MARK.sub(TEXT, text)
            written, near = instance.originals.get(key, text), instance.senders.get(key, self.position)
            yield position_of(written, self.file.sources, near), first_line


class _Part:
    """One instance of a task."""

    def __init__(self, instance: Instance, extractors: list[type[Any]], render: Callable[[Any], Any]) -> None:
        self.instance = instance
        self._extractor = choose_extractor(instance.operator, extractors)
        self.foreseen = work.foresee(instance, self._extractor, render)
        self.steps: list[Step] = []
        self.texts: list[str] = []
        self.seen: dict[Database, Known] = {}

    def event(self, known_in: Callable[[Database, Sequence[str]], Known]) -> Json:
        def snapshot(database: Database) -> Snapshot:
            known = self.seen[database] = known_in(database, self.texts)
            return snapshot_of(database, known)

        operator = self.instance.operator
        work.fill_journal(operator, self.foreseen)
        GIVEN_SNAPSHOTS.set(snapshot)
        SCANNED_STEPS.set(self._amended)
        try:
            found = self._lineage() or OperatorLineage()
            facets = {"run": {"facets": found.run_facets or {}}, "job": {"facets": found.job_facets or {}}}
            event: Json = wire_form({"inputs": found.inputs or [], "outputs": found.outputs or [], **facets})
        except Exception as error:
            return unseen_event(f"its extractor failed: {explain(error)}", "code")
        if "steps" not in task_facet(event):  # Another extractor's answer.
            unseen = [step for step in self.foreseen if isinstance(step, Unseen) and step.cause == "value"]
            event["run"]["facets"][TASK_FACET] = own_facet(TASK_FACET) | task_facet(event)
            if unseen or not (event["inputs"] or event["outputs"]):
                reason = unseen[0].message if unseen else "its extractor reports nothing before it has run"
                return united([event, unseen_event(reason, "value")])
        return event

    def sql(self) -> Iterator[str]:
        for step in self.steps:
            for part in (step, getattr(step, "source", None), getattr(step, "place", None)):
                yield from part.sql if isinstance(part, RunSql | Query) else ()

    def _lineage(self) -> Any:
        operator, chosen = self.instance.operator, self._extractor
        if chosen is None and has_mixin(operator):
            return operator.get_openlineage_facets_on_start()
        if chosen in (None, provider.built_in_extractor(operator.task_type)):
            chosen = LineageExtractor
        elif chosen and is_built_in(chosen) and registry.nearest(operator, registry.ALL) in registry.PYTHON:
            chosen = LineageExtractor  # Ours for Python tasks has nothing to say before they end.
        assert chosen
        found = chosen(operator).extract()
        return (
            found if issubclass(chosen, LineageExtractor) or not found else exit_of(operator).answer(copy.copy(found))
        )

    def _amended(self, steps: list[Step]) -> list[Step]:
        faults, decisions = self.instance.faults, self.instance.decisions
        self.steps = list(holes.without_holes(steps, f" ({faults[0]})" if faults else ""))
        self.texts = list(holes.names_in(self.steps))
        if decisions and any(isinstance(step, RunSql | Copy | Access) for step in self.steps):
            places = {step.connection if isinstance(step, RunSql) else None for step in self.steps}
            database = places.pop() if len(places) == 1 else None
            self.steps.append(Unseen(f"a template chooses its text by {decisions[0]}", "value", database))
        return self.steps
