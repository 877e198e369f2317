"""Answers a question from as little of a store as can bear on it.

The graph is built from what has been read, and asked. Then every job is read that could change what the answer rests
on, and every fold that it needed is opened. When that brings nothing new, the answer is that of the whole history.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import TypeVar

from airflow_ol_ext.graph import Audit, ColumnNameError, Freshness, LineageGraph, Trail
from airflow_ol_ext.graph._checks import checks_and_writes
from airflow_ol_ext.graph._folds import folds_in, folds_on, need
from airflow_ol_ext.graph._loading.folders import folders_of
from airflow_ol_ext.graph._loading.handovers import gives, takes
from airflow_ol_ext.graph._loading.sql_words import words_in
from airflow_ol_ext.graph._model import UNFINISHED, Job, Table
from airflow_ol_ext.graph._names import UnknownNameError, full_name, is_glob, names_within
from airflow_ol_ext.graph._walk import Hop
from airflow_ol_ext.store._excerpt import Excerpt
from airflow_ol_ext.store._index import Role, key, name_key, names_of

_Answer = TypeVar("_Answer")
Look = Callable[[LineageGraph], tuple[list[object], list[Table], list[Job]]]
"""Gives the answers that a page rests on, the tables that it draws, and the jobs whose newest runs it lists."""


class Neighbourhood:
    def __init__(self, excerpt: Excerpt, retired: list[str]) -> None:
        self._excerpt = excerpt
        self._retired = retired
        self._whole_dags: set[int] = set()
        self._has_every_job = False
        self._chosen: dict[int, tuple[float, float]] | None = None

    def add_every_job(self) -> bool:
        self._has_every_job = True
        return self._excerpt.add(
            self._excerpt.select(f"SELECT DISTINCT job FROM ol_ext_keys WHERE role = {Role.KIND:d}")
        )

    def add_any_jobs(self) -> None:
        self._excerpt.add(
            self._excerpt.select(f"SELECT job FROM ol_ext_keys WHERE role = {Role.KIND:d} ORDER BY subject LIMIT 100")
        )

    def add_dag(self, namespace: str | None, dag: str) -> None:
        """Without its namespace or an event of its own, only its tasks' events say which they are."""
        dags = self._excerpt.jobs(Role.NAMED, [name_key(dag)]) | {key(namespace, dag)}
        if self._excerpt.jobs(Role.TASK, dags) or namespace is not None:
            self._excerpt.add(self._tasks_of(dags))
        else:
            self.add_every_job()

    def start(self, texts: Iterable[str], *, upstream: bool, run: str | None, logical_date: date | None) -> None:
        """Read what the names may mean, and what is a blind spot wherever it is."""
        excerpt, texts = self._excerpt, list(texts)
        if any(map(is_glob, texts)):
            self.add_every_job()
        jobs = excerpt.jobs(Role.NAMED, (name_key(name) for text in texts for name in names_within(text)))
        jobs |= excerpt.jobs(Role.HIDES, [key()]) | excerpt.jobs(Role.CHECKS, [key()])
        keys = "SELECT DISTINCT job FROM ol_ext_keys k WHERE role = {:d} AND NOT EXISTS (SELECT 1 FROM {})".format
        has_run = f"ol_ext_runs WHERE job = k.subject AND began <= {excerpt.until} AND is_own = 1"
        jobs |= self._tasks_of(excerpt.select(keys(Role.EXPECTS, has_run)))
        has_key = "ol_ext_keys WHERE role = {:d} AND subject = k.subject"
        has_key += " AND 1 = 0" if excerpt.as_of else ""  # It may have come only later.
        jobs |= excerpt.select(keys(Role.BEGINS, has_key.format(Role.SHOWS)))
        if not upstream:
            jobs |= excerpt.select(keys(Role.VIEW, has_key.format(Role.DEFINES)))
        excerpt.add(jobs)
        if run is not None or logical_date is not None:
            self._chosen = excerpt.add_chosen(run, logical_date)

    def answer(self, question: Callable[[LineageGraph], _Answer]) -> _Answer:
        while True:
            graph = self._graph()
            try:
                answer = question(graph)
            except ColumnNameError as error:
                if not self._explain(error, graph):
                    raise
            else:
                if not self._read_more(graph, answer):
                    return answer

    def graph_for(self, look: Look, runs: int) -> LineageGraph:
        excerpt = self._excerpt
        while True:
            answers, tables, jobs = look(graph := self._graph())
            has_grown = excerpt.add((key(job.namespace, job.name) for job in jobs), runs) | excerpt.add(
                self._around(tables)
            )
            if not any([has_grown, *(self._read_more(graph, each) for each in answers)]):
                excerpt.need_beside(run for job in jobs for run in job.runs[-1:])
                if not excerpt.unfold():
                    return graph

    def _graph(self) -> LineageGraph:
        graph = self._excerpt.graph(self._retired)
        for part in () if self._has_every_job else list(graph._lineage.hidden):
            if part.cause == "idle_job" and _dag_of(part.job) not in self._whole_dags:
                del graph._lineage.hidden[part]  # It has run, but has not been read.
        return graph

    def _explain(self, error: ColumnNameError, graph: LineageGraph) -> bool:
        """An error lists the names that are like the one given, or the runs that could have been meant."""
        if isinstance(error, UnknownNameError):
            return self.add_every_job()
        if self._chosen is None or not error.tables:
            return False
        tables = {*error.tables, *_views_over(set(error.tables))}
        _need_every_run(tables)
        return self._excerpt.add(self._around(tables)) or self._excerpt.unfold()

    def _read_more(self, graph: LineageGraph, answer: object) -> bool:
        excerpt, trail = self._excerpt, answer.trail if isinstance(answer, Freshness) else answer
        if not isinstance(trail, Trail | Audit):
            self._need_whole_histories(graph, set(graph._lineage.tables))
            return excerpt.unfold()
        hops, starts = _hops_of(trail), trail.columns if isinstance(trail, Trail) else trail.sources
        upstream = isinstance(trail, Trail) and trail.upstream
        reached = {*graph._contents.tables(), *(column.table for column in starts)}
        beside = {table for step in {hop.edge.step for hop in hops} for table in step.reads} - reached
        partitioned = {step.target.parent for table in reached for step in table.readers if step.target}
        reached |= _views_over({table for table in reached if not upstream or _is_view(table) or table in partitioned})
        if self._widen(graph, reached, beside, upstream):
            return True
        self._need_whole_histories(graph, reached)
        _need_every_run(filter(_is_view, reached))  # Its definition has a run for each read.
        self._need_ends_of_lost_runs(graph, reached)
        for job, times in (self._chosen or {}).items():
            excerpt.need_all([job], *times)
        for hop in hops:
            trail.details.failed_checks(hop)
        if isinstance(answer, Freshness):
            runs = {run for hop in hops for run in hop.runs}
            runs.update(each.write[1] for each in answer.sightings if each.write)
            need(folds_in(runs))
            excerpt.need_beside(runs)
        return excerpt.unfold()

    def _widen(self, graph: LineageGraph, reached: set[Table], beside: set[Table], upstream: bool) -> bool:
        """``beside`` are the other tables that the trail's steps read. Only their checks matter."""
        excerpt = self._excerpt
        steps = [step for table in reached for step in (*table.readers, *table.writers)]
        whole = reached | {table for table in beside if checks_and_writes(table)[0]}
        jobs = excerpt.jobs(Role.CHECKS, _keys(beside)) | excerpt.jobs(Role.HIDES, _hiding_places(reached))
        if upstream:
            whole.update(table for step in steps if step.target in reached for table in step.reads if table.is_file)
        else:
            targets = {step.target for step in steps if step.target} - reached
            whole.update(table for table in targets if any(column.is_gone for column in table.columns.values()))
        jobs |= excerpt.jobs(Role.VIEW, _keys(step.target for step in steps if step.target))
        dags = {_dag_of(step.job) for step in steps if step.job.dag}
        excerpt.jobs(Role.GIVES, dags)
        jobs |= self._tasks_of({dag for dag in dags if excerpt.jobs(Role.GIVES, [dag])} | set(self._unordered_dags()))
        namespaces = set() if upstream else {table.namespace for table in reached}
        views = [table for table in graph._lineage.tables if table.namespace in namespaces and table.is_undefined_view]
        jobs |= excerpt.jobs(Role.DEFINES, _keys(views)) | self._around(whole)
        return excerpt.add(jobs) or excerpt.add(self._around(views))

    def _around(self, tables: Iterable[Table]) -> set[int]:
        """The jobs that mention the tables, their namesakes, or the folders above and the files under them."""
        named: set[str] = set()
        folders = set()
        for table in tables:
            named.update(full_name(*each) if table.is_file else each[1] for each in names_of(table))
            if table.is_file:
                named.update(full_name(*folder) for folder in folders_of(table))
                folders.add(key(table.namespace, table.name))
        return self._excerpt.jobs(Role.NAMED, map(name_key, named)) | self._excerpt.jobs(Role.UNDER, folders)

    def _tasks_of(self, dags: set[int]) -> set[int]:
        self._whole_dags |= dags
        return dags | self._excerpt.jobs(Role.TASK, dags)

    def _unordered_dags(self) -> Iterator[int]:
        """Their newest run may be one without a START event, which began with its first task."""
        for dag, lists in self._excerpt.history.task_lists.items():
            starts = {each.run_id: (each.time, each.dag_version) for each in lists if each.is_start}
            for each in (each for each in lists if each.run_id not in starts):
                if not any(time > each.time and version >= each.dag_version for time, version in starts.values()):
                    yield key(*dag)

    def _need_ends_of_lost_runs(self, graph: LineageGraph, reached: set[Table]) -> None:
        """A later try, or the end of its DAG run, shows that one with no last event is over."""
        jobs = {step.job for table in reached for step in (*table.readers, *table.writers)}
        for job in jobs.union(part.job for part in graph._lineage.hidden):
            if lost := [run for run in job.runs if run.state == UNFINISHED and run.is_provisional]:
                self._excerpt.need_beside(lost)
                self._excerpt.need_all([_dag_of(job)], lost[0].began)

    def _need_whole_histories(self, graph: LineageGraph, reached: set[Table]) -> None:
        """Whether one task hands values to another is told run by run."""
        self._excerpt.need_all(self._tasks_of(set(self._unordered_dags())))
        by_dag: dict[int, list[Job]] = defaultdict(list)
        for job in (job for job in graph._lineage.jobs if job.dag):
            by_dag[_dag_of(job)].append(job)
        self._excerpt.jobs(Role.GIVES, by_dag)
        for dag, jobs in by_dag.items():
            if giving := self._excerpt.jobs(Role.GIVES, [dag]):
                givers = [step for job in jobs if key(job.namespace, job.name) in giving for step in job.steps]
                givers = list(filter(gives, givers))
                takers = [step for job in jobs for step in job.steps if takes(step, True) or takes(step, False)]
                if givers and takers:
                    is_read = any(not reached.isdisjoint(step.reads) for step in givers)
                    takers = [step for step in takers if is_read or step.target in reached]
                    need(folds_on([*givers, *takers] if takers else []))


def _hops_of(trail: Trail | Audit) -> list[Hop]:
    """One for each step with some of its runs."""
    hops = trail.hops if isinstance(trail, Trail) else (hop for each in trail.arrivals for hop in each.hops[0].path())
    return list({(hop.edge.step, hop.bits): hop for hop in hops}.values())


def _need_every_run(tables: Iterable[Table]) -> None:
    for job in {step.job for table in tables for step in (*table.readers, *table.writers)}:
        need(folds_in(job.runs))


def _is_view(table: Table) -> bool:
    return table.is_view or table.is_materialized or bool(table.definitions)


def _views_over(tables: set[Table]) -> set[Table]:
    found: set[Table] = set()
    while tables:
        targets = {step.target for table in tables for step in table.readers if step.target}
        tables = set(filter(_is_view, targets)) - found
        found |= tables
    return found


def _hiding_places(tables: set[Table]) -> set[int]:
    names = {name for table in tables for name in names_of(table)}
    return {key(each) for namespace, name in names for each in (namespace, *words_in(name.rpartition(".")[2]))}


def _keys(tables: Iterable[Table]) -> set[int]:
    return {key(*name) for table in set(tables) for name in names_of(table)}


def _dag_of(job: Job) -> int:
    return key(job.namespace, job.dag)
