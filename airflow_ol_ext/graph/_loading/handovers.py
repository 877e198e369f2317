"""Values that one task fetches and a later one writes, as by XCom. No event says which were handed on.

So they may have been, wherever a task downstream in the same DAG run writes values that its SQL gives no source for.
Where each of the two both fetches and writes, they worked alone unless XComs were pushed and pulled between them.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from airflow_ol_ext.graph._flows import READ, TABLE_LEVEL, TABLE_LEVEL_INFLUENCE
from airflow_ol_ext.graph._loading.attempts import Attempt
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import Record, TaskList
from airflow_ol_ext.graph._loading.steps import returns
from airflow_ol_ext.graph._model import SCANNED, WITHOUT_EFFECT, Access, Job, Link, Run, Step

_TASK_ID = re.compile(r"'([^']+)'")
_KEEPS_ITS_RESULT = re.compile(r"(?:Check|BranchSQL)Operator$|SqlSensor$")


class Handovers:
    def __init__(self, task_lists: Mapping[Name, set[TaskList]]) -> None:
        self._upstream: dict[Name, set[Name]] = defaultdict(set)
        self._giving: dict[Name, list[Step]] = defaultdict(list)
        self._taking: list[Step] = []
        self._working_alone: set[Step] = set()
        self._pulled: dict[Name, set[str]] = {}
        """For each task that was watched, the ids of those whose XComs it asks for."""
        self._pushing: dict[Name, set[str | None]] = defaultdict(set)
        self._pulling: dict[Name, set[str | None]] = defaultdict(set)
        """Both have the ids of the runs that did."""
        self._by_dag_run: dict[Step, dict[str, list[Run]]] = {}
        for dag, lists in task_lists.items():  # Only these have the tasks that send no events.
            for earlier, later in frozenset().union(*{each.dependencies for each in lists}):
                self._depend(dag, earlier, later)

    def note(self, job: Job, attempts: list[Attempt]) -> None:
        if not job.dag:
            return
        dag, own = (job.namespace, job.dag), job.name.removeprefix(f"{job.dag}.")
        for upstream, downstream in filter(None, {each.record.task.neighbours for each in attempts}):
            for earlier in _TASK_ID.findall(upstream):
                self._depend(dag, earlier, own)
            for later in _TASK_ID.findall(downstream):
                self._depend(dag, own, later)
        if any(each.record.task.is_part for each in attempts):  # A trigger carries values to the next process.
            self._depend(dag, own, own)
        self._note_xcoms((job.namespace, job.name), attempts)
        is_python = any(each.record.task.is_python for each in attempts)
        giving = [step for step in job.steps if gives(step) and not _KEEPS_ITS_RESULT.search(job.operator or "")]
        taking = [step for step in job.steps if takes(step, is_python)]
        both = {id(step.siblings) for step in giving} & {id(step.siblings) for step in taking}
        self._working_alone.update(step for step in (*giving, *taking) if id(step.siblings) in both)
        self._giving[job.namespace, job.name] += giving
        self._taking += taking

    def steps(self) -> Iterator[Step]:
        """Each is added to the task that writes, beside the statement that it repeats."""
        givers: dict[Job, list[tuple[Step, bool]]] = {}
        for taker in self._taking if any(self._giving.values()) else ():
            if taker.job not in givers:
                name = taker.job.namespace, taker.job.name
                pulled = _reached(name, partial(self._pulled_by, taker.job.dag))
                names = sorted(pulled | _reached(name, self._upstream.__getitem__))
                givers[taker.job] = [(step, each in pulled) for each in names for step in self._giving[each]]
            for giver, is_pulled in givers[taker.job]:
                is_alone = {giver, taker} <= self._working_alone
                fetches = self._fetches(giver, taker, by_xcom=is_alone) if is_pulled or not is_alone else []
                if any(fetches):
                    yield _handover(giver, taker, fetches)

    def _note_xcoms(self, name: Name, attempts: list[Attempt]) -> None:
        for attempt in attempts:
            task = attempt.record.task
            if task.is_from_capture:
                self._pulled.setdefault(name, set()).update(task.pulled)
                self._pushing[name].update([attempt.run_id] * task.has_pushed)
                self._pulling[name].update([attempt.run_id] * bool(task.pulled))

    def _pulled_by(self, dag: str | None, name: Name) -> set[Name]:
        """A task that was not watched, or did not say whose it wanted, may have those of any earlier task."""
        ids = self._pulled.get(name, {"*"})
        names = {(name[0], f"{dag}.{each}") for each in ids - {"*"}}
        names |= _reached(name, self._upstream.__getitem__) if "*" in ids else set()
        return {each for each in names if self._pushing[each] or each not in self._pulled}

    def _depend(self, dag: Name, earlier: str, later: str) -> None:
        self._upstream[dag[0], f"{dag[1]}.{later}"].add((dag[0], f"{dag[1]}.{earlier}"))

    def _fetches(self, giver: Step, taker: Step, *, by_xcom: bool) -> list[Run | None]:
        if giver not in self._by_dag_run:
            self._by_dag_run[giver] = defaultdict(list)
            for run in giver.runs:
                if run.parent and (run.state not in WITHOUT_EFFECT or run.state == SCANNED):
                    self._by_dag_run[giver][run.parent].append(run)
        runs = self._by_dag_run[giver]
        pushing, pulling = (
            self._pushing[giver.job.namespace, giver.job.name],
            self._pulling[taker.job.namespace, taker.job.name],
        )

        def hands_on(fetch: Run, run: Run) -> bool:
            is_linked = not by_xcom or (fetch.run_id in pushing and run.run_id in pulling)
            return is_linked and fetch.began < run.ended and fetch is not run

        return [_as_one([each for each in runs.get(run.parent, ()) if hands_on(each, run)]) for run in taker.runs]


def _reached(start: Name, neighbours: Callable[[Name], set[Name]]) -> set[Name]:
    found: set[Name] = set()
    waiting = [start]
    while waiting:
        new = neighbours(waiting.pop()) - found
        found |= new
        waiting += new
    return found


def may_give(record: Record) -> bool:
    """Whether a run with this event can have a step that gives."""
    if not record.task.has_steps or _KEEPS_ITS_RESULT.search(record.task.operator or ""):
        return False
    reads = (read for dataset in record.shape.inputs for read in dataset.usage.accesses or ())
    return any(read.returned or read.unknown for read in reads) or "returning" in "".join(record.sql).casefold()


def gives(step: Step) -> bool:
    return step.is_exact and not step.target and returns(step)


def takes(step: Step, is_python: bool) -> bool:
    """Python may bind a value to any column. A template is taken to do so only in SQL that reads no other table."""
    if not step.fills or (step.target and step.target.is_view):
        return False
    if is_python and step.is_exact:
        return step.write.unknown or not {wire.column for wire in step.wires}.issuperset(step.write.columns)
    return step.reads.keys() <= {step.target} and not any(wire.column for wire in step.wires)


def _as_one(runs: list[Run]) -> Run | None:
    """The tries of a task, or its mapped instances."""
    if len(runs) < 2:
        return runs[0] if runs else None
    return replace(runs[-1], began=runs[0].began, ended=max(run.ended for run in runs))


def _handover(giver: Step, taker: Step, fetches: list[Run | None]) -> Step:
    links = [
        Link(link.source, link.field, TABLE_LEVEL_INFLUENCE if link.flow == READ else TABLE_LEVEL, "xcom")
        for link in giver.links
        if link.gap != "rows_only"
    ]
    reads = {link.source: Access() for link in links if link.source}
    write = taker.write._replace(clears="", renamed=(), dropped=())
    step = replace(taker, reads=reads, write=write, wires=(), sources=(), links=links, is_exact=True, fetches=fetches)
    taker.siblings.append(step)
    taker.job.steps.append(step)
    return step
