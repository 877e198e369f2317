"""What the page shows of a table or a job, whatever is selected, and the list of them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.graph._contents import visits_of
from airflow_ol_ext.graph._courses import Code
from airflow_ol_ext.graph._coverage import Coverage, TaskCoverage
from airflow_ol_ext.graph._flows import DIRECT, INDIRECT, USE, Flow
from airflow_ol_ext.graph._folds import left_out
from airflow_ol_ext.graph._freshness import gives_values
from airflow_ol_ext.graph._model import FAILED, SCANNED, UNDONE, Column, Job, Run, Step, Table
from airflow_ol_ext.graph._names import full_name, without_date
from airflow_ol_ext.graph._rendering import coverage_text
from airflow_ol_ext.graph._times import iso
from airflow_ol_ext.web.viewer import Viewer, Withheld

Json = dict[str, Any]
SHOWN_RUNS = 20
_SHOWN_QUERIES = 50


class Records:
    """With ``run``, the id of a DAG run, edges and SQL are those of that run."""

    def __init__(self, graph: LineageGraph, viewer: Viewer, run: str | None = None) -> None:
        self.graph, self.lineage, self.run = graph, graph._lineage, run
        self.withheld = Withheld(viewer, self.lineage)
        every_job = (*self.lineage.jobs, *self.lineage.idle, *self.lineage.mute)
        self.jobs = [job for job in every_job if job.name and job not in self.withheld]
        self._code = Code(graph._contents)
        self.summary, self.key, self.near = cache(self._summary), cache(self._key), cache(self._near)
        self.asked: list[object] = []
        """The graph's answers that the page's last one was made of."""

    def table(self, table: Table) -> Json:
        edges = (
            (*end(edge.source), end(edge.target)[1], styled(edge.flow)[0], self.key(step.job))
            for step, is_held in self._live(table).items()
            for edge in step.edges
            if edge.source and (is_held or self._code.allows(edge))
        )
        return {
            **_names_of(table),
            "columns": [[name, column.type, column.is_gone] for name, column in table.columns.items()],
            "comments": [[each.name, each.comment] for each in table.fields if each.comment],
            "tags": sorted(table.tags, key=repr),
            "written": iso(table.last_write and table.last_write.time),
            "writers": [self._writer(table, job, steps) for job, steps in self.writers(table).items()],
            "edges": packed(edges),
            "near": [each.label for each in self.near(table)],
        }

    def job(self, job: Job, map_index: int | None = None) -> Json:
        steps, runs = self.steps(job), job.runs[-1:] if job.kind else self.instances(job, map_index)
        queries: dict[str, list[Run]] = defaultdict(list)
        for run in (run for run in runs if run.sql):
            queries[str(run.sql)].append(run)
        does: dict[str, dict[str, None]] = defaultdict(dict)
        for step in steps:
            if step.target:
                does[step.target.label][step.write.does] = None
        tries = {(run.run_id, run.seconds): run for run in job.runs if run.time and (not self.run or run in runs)}
        judged = self._coverage.get(job)
        return {
            **self.summary(job),
            "operator": job.operator,
            "cause": judged and judged.message,
            "fix": judged and judged.fix,
            "reads": list({table.label: None for step in steps if not step.fetches for table in step.reads}),
            "writes": [[label, ", ".join(verbs)] for label, verbs in does.items()],
            "instances": len({run.map_index for run in runs}),
            "queries": [[sql, [run.map_index for run in its]] for sql, its in queries.items()][:_SHOWN_QUERIES],
            "query_count": len(queries),
            "problems": list({problem: None for run in runs for problem in run.problems}),
            "runs": [_run(run) for run in list(tries.values())[: -SHOWN_RUNS - 1 : -1]],
            "run_count": len(tries) + (0 if self.run else left_out(job.runs)),
        }

    def index(self) -> Json:
        """For the search and the lists."""
        uses = {(row["namespace"], row["table"]): row["use"] for row in self.graph.listing("tables").rows}
        columns: dict[tuple[str, ...], int] = {}
        tables = [
            {
                **_names_of(table),
                "names": [full_name(*name) for name in ((table.namespace, table.name), *table.aliases)],
                "columns": columns.setdefault(tuple(table.columns), len(columns)),
                "written": iso(table.last_write and table.last_write.time),
                "job": table.last_write and self.withheld.name(table.last_write.job),
                "use": uses.get((table.namespace, table.name))
                or uses.get((table.namespace, without_date(table.name)), "dropped"),
            }
            for table in self.lineage.tables
        ]
        jobs = [self.summary(job) for job in self.jobs]
        return {"tables": tables, "columns": list(columns), "jobs": jobs, "coverage": self.coverage(self.jobs)}

    def _key(self, job: Job) -> str | None:
        """None for a job that is withheld, and empty for lineage that no job gave."""
        return None if job in self.withheld else job.name and f"{job.namespace}/{job.name}"

    def _summary(self, job: Job) -> Json:
        if job in self.withheld:
            return {"key": None}
        judged, last = self._coverage.get(job), self.instances(job)
        failed = [run for run in last if run.state == FAILED and run.map_index not in (None, -1)]
        worst = max(failed or last, key=lambda run: run.seconds, default=None)
        return {
            **job.to_dict(),
            "key": self.key(job),
            "exists": job.exists,
            "is_task": job.operator is not None,
            "level": judged and judged.level,
            "state": worst and worst.state,
            "time": iso(worst.time if worst else None),
        }

    def coverage(self, jobs: list[Job]) -> str:
        tasks = [self._coverage[job] for job in jobs if job in self._coverage]
        return " ".join(coverage_text.summary(Coverage(tasks, []))) if tasks else ""

    def instances(self, job: Job, map_index: int | None = None) -> list[Run]:
        """The newest try of each instance, in the chosen DAG run or else the job's last."""
        runs = [run for run in job.runs if self.is_chosen(run) and map_index in (None, run.map_index)]
        runs = [run for run in runs if run.state != SCANNED and not job.kind]
        beside = [run for run in runs if run is runs[-1] or (run.parent and run.parent == runs[-1].parent)]
        newest = {run.map_index: run.run_id for run in beside}
        return sorted(
            (run for run in beside if newest[run.map_index] == run.run_id), key=lambda run: run.map_index or 0
        )

    def is_chosen(self, run: Run) -> bool:
        return not self.run or self.run in (run.run_id, run.dag_run, run.parent)

    def steps(self, job: Job) -> list[Step]:
        """One that is gone has those that it had."""
        return self._counting(job.steps) or ([] if self.run else job.steps)

    def writers(self, table: Table) -> dict[Job, list[Step]]:
        found = defaultdict(list)
        for step in self._live(table):
            if step.job.name and step.write.does != UNDONE:
                found[step.job].append(step)
        return found

    def _live(self, table: Table) -> dict[Step, bool]:
        """The writes of today's code, and with True those that the table still holds."""
        if self.run:
            return dict.fromkeys(self._counting(table.writers), True)
        held = visits_of(self.graph._contents.of(table.whole).held())
        current = self._code.current(table.writers)
        return {step: step in held for step in table.writers if step in held or step in current}

    def _counting(self, steps: list[Step]) -> list[Step]:
        if self.run:
            return [step for step in steps if any(map(self.is_chosen, step.runs))]
        return list(self._code.current(steps))

    def _near(self, table: Table) -> list[Table]:
        sources = (each for step in self._counting(table.writers) for each in step.reads)
        targets = (step.target for step in self._counting(table.readers))
        return [each for each in dict.fromkeys([*sources, *targets]) if each and each is not table]

    def _writer(self, table: Table, job: Job, steps: list[Step]) -> Json:
        filled = [each.name for each in table.every_column() if any(gives_values(step, each) for step in steps)]
        return {
            **self.summary(job),
            "does": [] if job in self.withheld else list({step.write.does: None for step in steps}),
            "fills": len(filled) == len(table.every_column()) or filled,
        }

    @cached_property
    def _coverage(self) -> dict[Job, TaskCoverage]:
        return {task.job: task for task in self.graph.coverage().tasks}


def end(column: Column | None) -> tuple[str | None, str | None]:
    return (column.table.label, column.name) if column else (None, None)


@cache
def styled(flow: Flow) -> tuple[str, str]:
    """The filter that hides it, which starts with its kind, and its label."""
    kinds = {DIRECT: "direct", INDIRECT: "indirect", USE: "use"}
    kind = "table-level" if flow.table_level else kinds.get(flow.type, "untyped")
    subtype = flow.subtype if kind in ("direct", "indirect") else None
    return f"{kind}:{(subtype or '').lower().replace('_', ' ')}", str(flow)


def packed(rows: Iterable[tuple[str | None, ...]]) -> Json:
    """Each row once, and each word in them once: a trail may have a hundred thousand rows."""
    words: dict[str | None, int] = {}
    numbers = [[words.setdefault(word, len(words)) for word in row] for row in dict.fromkeys(rows)]
    return {"words": list(words), "rows": numbers}


def spread(records: Records, start: Table) -> Iterator[Table]:
    """All tables that are linked to one, nearest first."""
    found, waiting = {start}, [start]
    for table in waiting:
        yield table
        waiting += [each for each in records.near(table) if each not in found]
        found.update(records.near(table))


def _names_of(table: Table) -> Json:
    return {"label": table.label, "namespace": table.namespace, "name": table.name, "view": table.is_view}


def _run(run: Run) -> Json:
    return {**run.to_dict(), "rows": sum(count for _, count in run.row_counts) if run.row_counts else None}
