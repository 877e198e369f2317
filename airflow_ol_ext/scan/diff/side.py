"""One side of a comparison: each job of a graph as it was last seen."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._contents import Contents, Visits
from airflow_ol_ext.graph._courses import Code
from airflow_ol_ext.graph._coverage import NO_DATA, UNKNOWN
from airflow_ol_ext.graph._loading.sql_words import words_in
from airflow_ol_ext.graph._model import (
    CREATING,
    DECLARED,
    DEFINED,
    NARROW,
    ROUTINES,
    SCANNED,
    SUCCEEDED,
    UNDONE,
    Column,
    Job,
    Run,
    Step,
    Table,
    TaskCode,
)
from airflow_ol_ext.graph._names import without_date
from airflow_ol_ext.graph._times import from_seconds, parse_time
from airflow_ol_ext.graph._walk import Hop, Walk
from airflow_ol_ext.scan.outline import Routine, calls_in, routines_in

Family = tuple[str, str]
"""A table's namespace, and its name without any date."""

MAKING = (*CREATING, "alter")
_WHOLE = (SUCCEEDED, DECLARED, SCANNED, DEFINED)
_NO_DOUBT = (None, "rows_only", "folder")


def family_of(table: Table) -> Family:
    return table.namespace, without_date(table.name)


def folded(names: Iterable[str]) -> set[str]:
    return set(map(str.casefold, names))


def in_doubt(steps: Iterable[Step]) -> bool:
    return any(
        (step.write.unknown and step.is_exact) or any(link.gap not in _NO_DOUBT for link in step.links)
        for step in steps
    )


class Version:
    """What a job did in its newest run, with all the instances of a mapped task."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.runs = _newest_runs(job)
        self.code = self.runs[-1].code if self.runs else TaskCode()
        self.sql = ";\n".join(dict.fromkeys(filter(None, (run.sql for run in self.runs))))
        own = {(run.run_id, run.seconds) for run in self.runs}
        self.steps = [step for step in job.steps if any((run.run_id, run.seconds) in own for run in step.runs)]
        self.writes: dict[Table, list[Step]] = {}
        for step in self.steps:
            if step.target and step.write.does != UNDONE:
                self.writes.setdefault(step.target, []).append(step)
        self.reads = list({table: None for step in self.steps for table in step.reads})
        self.tables = list(dict.fromkeys([*self.writes, *self.reads]))
        self.why_unknown = (
            "its last run ended early" if self.code.is_python and self.runs[-1].state not in _WHOLE else ""
        )
        """Why it may use tables that are not among these."""
        self.unseen: list[str] = []
        self.touches_no_data = False

    @cached_property
    def routines(self) -> list[Routine]:
        """Those that its SQL defines."""
        return list(routines_in(self.sql))

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.sql)

    @cached_property
    def day(self) -> datetime:
        run = self.runs[-1]
        with suppress(ValueError):
            return parse_time(run.logical_date)
        return from_seconds(run.seconds)

    def place_of(self, name: str = "", first_line: int = 1) -> tuple[str, int | None]:
        """The file and line where its SQL has the last part of a name, or else those of the task."""
        word = name.rpartition(".")[2]
        has_word = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE).search
        lines = enumerate(self.sql.split("\n") if word else (), 1)
        found = (number for number, line in lines if number >= first_line and has_word(line.partition("--")[0]))
        number = next(found, first_line if word else 0)
        texts = [each for each in self.code.sql_files if each[0] <= number]
        if not texts:
            return self.code.file, self.code.line
        start, file, line = max(texts)
        return file, line + number - start


def _newest_runs(job: Job) -> list[Run]:
    """A Python task that ended early has shown only a part of its code. Where SQL failed, START shows all of it."""
    current = [run for run in job.runs if run.is_current]
    telling = [run for run in current if run.state in _WHOLE or (run.sql_lines and not run.code.is_python)] or current
    last = telling[-1] if telling else None
    beside = [
        run for run in telling if last and (run.run_id == last.run_id or (run.parent and run.parent == last.parent))
    ]
    for states in (_WHOLE, (UNDONE,)):
        if found := [run for run in beside if run.state in states]:
            return sorted(found, key=lambda run: run.map_index or 0)
    return beside[-1:]


class _NewestCode(Code):
    """Without what SQL tasks were rendered to on earlier days. A Python task may take any branch again."""

    def __init__(self, contents: Contents, versions: Iterable[Version]) -> None:
        super().__init__(contents)
        self._earlier = {
            step for each in versions if not each.code.is_python for step in set(each.job.steps) - set(each.steps)
        }

    def current(self, steps: list[Step]) -> Visits:
        return super().current([step for step in steps if step not in self._earlier])


class Side:
    def __init__(self, graph: LineageGraph) -> None:
        self.graph = graph
        self.lineage = lineage = graph._lineage
        self.versions = {job: version for job in lineage.jobs if job.exists and (version := Version(job)).runs}
        self.code = _NewestCode(graph._contents, self.versions.values())
        self.is_scan = any(version.code.is_scanned for version in self.versions.values())
        for part, runs in lineage.hidden.items():
            is_doubt = part.job in self.versions and part.like is None and part.cause not in NARROW
            if is_doubt and not set(runs).isdisjoint(self.versions[part.job].runs):
                self.versions[part.job].unseen.append(part.message)
                self.versions[part.job].why_unknown = self.versions[part.job].unseen[0]
        for task in (each for each in graph.coverage().tasks if each.job in self.versions):
            version = self.versions[task.job]
            version.touches_no_data = task.level == NO_DATA and not version.sql
            version.why_unknown = version.why_unknown or (task.level == UNKNOWN and task.message) or ""
        self.tables: dict[Family, list[Table]] = defaultdict(list)
        self.writes: dict[Family, list[Step]] = defaultdict(list)
        for table in dict.fromkeys(table for version in self.versions.values() for table in version.tables):
            self.tables[family_of(table)].append(table)
        for table, steps in (each for version in self.versions.values() for each in version.writes.items()):
            self.writes[family_of(table)] += (step for step in steps if step.job.kind not in ROUTINES)

    def columns_of(self, family: Family) -> list[str] | None:
        """In their order, if all are known."""
        known = [table for table in self.tables.get(family, ()) if table.has_all_columns]
        return [field.name.casefold() for field in known[-1].fields] if known else None

    @cached_property
    def with_schemas(self) -> set[str]:
        """The namespaces in which the columns of some table are known, though no task makes it."""
        return {family[0] for family in self.tables if self.columns_of(family) and not self.writes.get(family)}

    def ancestors(self, version: Version) -> set[Job]:
        """The tasks that it waits for, as a scan has them."""
        found: set[Job] = set()
        waiting = [version]
        while waiting:
            each = waiting.pop()
            earlier = filter(None, (self._by_name.get(f"{each.job.dag}.{task}") for task in each.code.upstream))
            fresh = [one for one in earlier if one.job not in found]
            found.update(one.job for one in fresh)
            waiting += fresh
        return found

    @cached_property
    def _by_name(self) -> dict[str, Version]:
        return {job.name: version for job, version in self.versions.items()}

    def wholes_like(self, tables: Iterable[Table]) -> list[Column]:
        """This side's tables for those of either side. One that it lacks stands for itself."""
        found = (each for table in tables for each in self.tables.get(family_of(table)) or [table])
        return [table.whole for table in dict.fromkeys(found)]

    def calls_of(self, routines: list[Routine]) -> list[tuple[Version, Routine]]:
        """They may be the other side's."""
        names = {each.name for each in routines}
        by_sql = {
            sql: [call for call in calls_in(sql, names) if any(map(call.is_named_like, routines))]
            for sql in {each.sql for each in self.versions.values() if names}
            if not names.isdisjoint(words_in(sql))
        }
        return [(version, call) for version in self.versions.values() for call in by_sql.get(version.sql, ())]

    def callers(self, version: Version) -> list[Version]:
        """Of the routines that its SQL defines, also through other routines."""
        found = [version]
        for each in found:  # It grows.
            found += dict.fromkeys(caller for caller, _ in self.calls_of(each.routines) if caller not in found)
        return found[1:]

    def written_by_callers(self, version: Version) -> list[Table]:
        return [table for each in self.callers(version) for table in each.writes]

    def downstream(self, columns: Iterable[Column]) -> list[Hop]:
        """They may be the other side's."""
        starts: list[Column] = []
        for column in columns:
            for table in self.tables.get(family_of(column.table), ()):
                if column.name is None:
                    starts += [*table.present_columns(), table.whole]
                elif column.name.casefold() in folded(table.columns) and not table.column(column.name).is_gone:
                    starts.append(table.column(column.name))
        return Walk(list(dict.fromkeys(starts)), self.code).hops

    def blind_spots(self, tables: Iterable[Table]) -> list[BlindSpot]:
        return self.graph._blind_spots.around(self.wholes_like(tables), [], self.code)
