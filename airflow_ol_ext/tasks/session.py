"""One event's dealings with one database.

Everything that the task does there is announced first, so that the catalog is asked once, and nothing is parsed twice.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from airflow_ol_ext import settings
from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.datasets.databases import Database, LiveCatalog
from airflow_ol_ext.datasets.flow import Flow, Node
from airflow_ol_ext.datasets.names import DatasetName
from airflow_ol_ext.sql import Dataset, Lineage
from airflow_ol_ext.sql._catalog import Catalog, Defaults
from airflow_ol_ext.sql._quirks import quirks_of
from airflow_ol_ext.tasks.deadline import Deadline
from airflow_ol_ext.tasks.dump import dump
from airflow_ol_ext.tasks.hindsight import EarlierCatalog
from airflow_ol_ext.tasks.problems import reporting
from airflow_ol_ext.tasks.reusing import Reuse
from airflow_ol_ext.tasks.sql_text import check_size

if TYPE_CHECKING:
    from airflow_ol_ext.sql._parsing import Script

T = TypeVar("T")

_NAMES_A_TABLE = re.compile(r"\b(?:from|into|table|update)\b", re.IGNORECASE)


class Session:
    def __init__(self, database: Database, flow: Flow, deadline: Deadline, reuse: Reuse) -> None:
        self.database = database
        self.reached_through: list[Any] = []
        """The hooks and connection ids by which the task named this database."""
        self._flow = flow
        self._deadline = deadline
        self._reuse = reuse
        self._wanted: list[Sequence[str]] = []
        self._scripts: dict[tuple[str, ...], Script] = {}
        self._names: dict[Dataset, DatasetName] = {}
        self._unreachable: Exception | None = None

    def was_reached_through(self, hook: Any) -> bool:
        conn_id = conn_id_of(hook)
        return any(given is hook or (isinstance(given, str) and given == conn_id) for given in self.reached_through)

    def expect_table(self, name: str) -> None:
        self._wanted.append(self.database.name_parts(name))

    def expect_sql(self, texts: Sequence[str]) -> None:
        check_size(texts)

        def read() -> tuple[Script, list[list[str]]]:
            script = self._reuse.parse(texts, self.database.dialect)
            spell = quirks_of(script.dialect).tables.spell
            return script, [[spell(*part) for part in table.parts] for table in script.tables]

        parsing = self._deadline.part(0.7).begin_computing("Parsing the SQL", read)
        try:
            self._connect_meanwhile(texts)
            self._scripts[tuple(texts)], tables = parsing.result()
            self._wanted += tables
        finally:
            if not self._wanted:
                with suppress(Exception):
                    self._deadline.part(0.1).wait_for("Closing the connection", self.database.close_unused)

    def _connect_meanwhile(self, texts: Sequence[str]) -> None:
        """The first event's parse is slow, as it sets up the parser, and so is logging in. They need not queue."""
        if self._reuse.is_first_event and any(map(_NAMES_A_TABLE.search, texts)) and settings.look_up_catalog():
            try:
                self._ask_database(self.database.connect_ahead)
            except Exception as error:
                self._unreachable = error  # It is reported only if the catalog turns out to be needed.

    def _ask_database(self, question: Callable[[], T]) -> T:
        if self._unreachable:
            raise self._unreachable
        return self._deadline.part(0.7).wait_for(f"The catalog of {self.database.namespace}", question)

    def lineage_of(self, texts: Sequence[str]) -> Lineage:
        """Empty where the SQL could not be parsed in time, which has been reported."""
        from airflow_ol_ext.sql._resolve import resolve

        script = self._scripts.get(tuple(texts))
        if script is None:
            return Lineage()
        self.dump(texts)
        return self.traced(partial(resolve, script, only_running=True))

    def dump(self, texts: Sequence[str]) -> None:
        catalog = self.catalog
        with reporting(self._flow, prefix="[ol_ext] dump_folder cannot be written: ", loses_datasets=False):
            dump(texts, self.database.dialect, catalog)

    def keep_catalog(self, whole_task: Lineage) -> None:
        """For the task's last event, which may then need no connection."""
        self._reuse.keep_catalog(self._question, self.catalog, whole_task)

    def traced(self, resolve: Callable[[Catalog, Defaults], Lineage]) -> Lineage:
        """What ``resolve`` gives for the tables as the task found them."""
        catalog, has_run = self.catalog, self._flow.has_run

        def work() -> Lineage:
            lineage = resolve(catalog, catalog.defaults)
            if has_run is False or not catalog.tables:
                return lineage
            earlier = EarlierCatalog(catalog, lineage, ran_to_its_end=bool(has_run))
            return resolve(earlier, catalog.defaults) if earlier.outdated else lineage

        return self._deadline.compute("Tracing the SQL", work)

    @cached_property
    def catalog(self) -> LiveCatalog:
        if self._wanted and settings.look_up_catalog():
            if earlier := self._reuse.earlier_catalog(self._question):
                return earlier
            with reporting(self._flow, prefix="Columns are known from the SQL alone. ", loses_datasets=False):
                return self._ask_database(partial(self.database.look_up_names, self._wanted))
        return self.database.look_up_names([])

    @property
    def _question(self) -> object:
        return self.database.identity, list(self._scripts), self._wanted

    def table(self, name: str) -> Dataset:
        """The table that the database would take ``name`` for."""
        parts = self.database.name_parts(name)
        known = self.catalog.table(parts)
        return Dataset(known.parts if known else self.catalog.address.paths(parts)[0].parts)

    def name_of(self, dataset: Dataset) -> DatasetName:
        if dataset not in self._names:
            is_table = dataset.kind != "location"
            name = self.database.dataset_name(dataset.parts) if is_table else self._location_name(dataset.name)
            self._names[dataset] = name
        return self._names[dataset]

    def reads(self, dataset: Dataset) -> Node:
        return self._described(self._flow.reads(self.name_of(dataset)), dataset)

    def writes(self, dataset: Dataset) -> Node:
        return self._described(self._flow.writes(self.name_of(dataset)), dataset)

    def _described(self, node: Node, dataset: Dataset) -> Node:
        if dataset.kind == "location":
            node.kind = "FILE"
            return node
        if node.source_uri is None:
            node.source_uri = self.database.uri
            if table := self.catalog.table(dataset.parts):
                node.kind = "VIEW" if table.is_view else "TABLE"
                node.description = table.description
                node.set_all_columns(table.columns)
        if dataset.kind == "view":
            node.kind = "VIEW"
        return node

    def _location_name(self, location: str) -> DatasetName:
        if self.database.is_stage(location) and settings.look_up_catalog():
            with reporting(self._flow, prefix=f"{location} is named as a stage. ", loses_datasets=False):
                ask = partial(self.database.location_name, location)
                return self._deadline.part(0.5).wait_for("Looking up its URL", ask)
        return self.database.location_name(location, look_up=False)
