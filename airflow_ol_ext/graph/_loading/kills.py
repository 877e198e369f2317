"""Runs whose own process sent no last event, so that what was captured there is lost, or has yet to come."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from airflow_ol_ext.graph._loading.attempts import Attempt
from airflow_ol_ext.graph._loading.hidden import last_declared
from airflow_ol_ext.graph._loading.records import Record, TaskList
from airflow_ol_ext.graph._model import KILLED, SUCCEEDED, UNFINISHED, Hidden, Job, Run

_NEVER_SEEN = "a run was killed or is still going, and none of the same code has been seen to its end"
_KILLED = "a run was killed, and what it had done is lost"


def shows_all(record: Record) -> bool:
    return record.state == SUCCEEDED and record.task.is_from_capture and not record.task.is_part


def lost_in(
    job: Job, attempts: list[Attempt], dag_runs: Iterable[TaskList], hidden: list[tuple[Hidden, Run]]
) -> Iterator[tuple[Hidden, Run]]:
    """Such a run may have done whatever its code is known to do, and anything if that is not known."""
    lost = [run for run in job.runs if run.is_provisional]
    if not lost:
        return
    shown = {each.record.task.code for each in attempts if shows_all(each.record) or each.record.task.scanned_file}
    declared, ends = last_declared(attempts), _ends_of(job, dag_runs)
    known = {code: _known_of(job, code, hidden) for code in shown & {run.code.hash for run in lost}}
    for run in lost:
        times = (*ends[run.parent, None], *ends[run.parent, run.map_index])
        ended = min((time for time in times if time > run.ended), default=math.inf)
        span = replace(run, ended=ended) if run.state == UNFINISHED else run
        if run.code.hash in known:
            yield from ((part, span) for part in known[run.code.hash] if span.ended < math.inf)
        elif run.began > declared:
            yield Hidden(job, _NEVER_SEEN, frozenset(), cause=KILLED), span


def _ends_of(job: Job, dag_runs: Iterable[TaskList]) -> dict[tuple[str, int | None], list[float]]:
    """By DAG run, and instance: the times at which a try that began earlier was surely over."""
    ends: dict[tuple[str, int | None], list[float]] = defaultdict(list)
    for each in (each for each in dag_runs if not each.is_start):
        ends[each.run_id, None].append(each.time)
    tries: dict[str | None, Run] = {run.run_id: run for run in reversed(job.runs)}
    for run in (run for run in tries.values() if run.parent):
        ends[run.parent, run.map_index].append(run.began)
    return ends


def _known_of(job: Job, code: str, hidden: list[tuple[Hidden, Run]]) -> list[Hidden]:
    steps = frozenset(step for step in job.steps if any(run.code.hash == code for run in step.runs))
    unseen = dict.fromkeys(part for part, run in hidden if run.code.hash == code)
    return [Hidden(job, _KILLED, frozenset(), cause=KILLED, like=steps), *unseen]
