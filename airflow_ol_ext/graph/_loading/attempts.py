"""What the events with one run id come to."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from airflow_ol_ext.graph._loading.datasets import Dataset
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import RUNNING, SUSPENDED, Batch, Record, Shape, Task
from airflow_ol_ext.graph._model import FAILED, SKIPPED, SKIPPED_LATE, SUCCEEDED, UNDONE, UNFINISHED, WATCHED

_SAID_AT_THE_END = ("witness", "declared", "is_from_capture", "has_pushed", "pulled")


class Attempt(NamedTuple):
    """One run, from all of its events, or a part of one."""

    job: Name
    run_id: str
    began: float
    ended: float
    record: Record


def attempts_of(job: Name, run_id: str, in_order: list[Record]) -> Iterator[Attempt]:
    for records in _split_at_restarts(in_order):
        own = [each for each in records if each.state != SUSPENDED]
        start, began, ended = (own or records)[0], records[0].time, records[-1].time
        whole = _settled(own) if own else start._replace(state=UNFINISHED, shape=Shape())
        has_ended = any(each.task.is_from_capture and each.state != UNFINISHED for each in own)
        if (is_provisional := start.task.is_provisional and not has_ended) != whole.task.is_provisional:
            whole = whole._replace(task=whole.task._replace(is_provisional=is_provisional))
        if len(own) < len(records):
            parts = [Attempt(job, run_id, *each) for each in _parts(records, whole)]
            yield from parts
            if not (own and any(start.shape)):  # What START foretells may have been done in any of the processes.
                began = _after(max(part.ended for part in parts))
        if whole.state == FAILED and whole.task.undone and start.shape.outputs:
            # The edges of a write that was rolled back are in START alone, and `impact` asks what the code would do.
            yield Attempt(
                job,
                run_id,
                start.time,
                start.time,
                start._replace(state=UNDONE, task=start.task._replace(is_provisional=False)),
            )
        goes_on = whole.task.is_stream and records[-1].state in (RUNNING, UNFINISHED)
        yield Attempt(job, run_id, began, math.inf if goes_on else max(began, ended), whole)


def _parts(records: list[Record], whole: Record) -> Iterator[tuple[float, float, Record]]:
    """Each has committed when it is sent. Of like pokes the last stays, and the rest become one that has no order."""
    alike: dict[tuple[Shape, Task], list[tuple[float, Record]]] = defaultdict(list)
    for before, record in pairwise([records[0]._replace(state=UNFINISHED), *records]):
        if record.state == SUSPENDED and record != before:
            alike[record.shape, record.task].append((min(_after(before.time), record.time), record))
    for *earlier, last in alike.values():
        for group in filter(None, (earlier, [last])):
            part = as_part_of(whole, group[-1][1])
            is_in_order = part.task.is_in_order and len(group) == 1
            task = part.task._replace(is_part=True, is_python=True, is_in_order=is_in_order)
            yield group[0][0], part.time, part._replace(state=SUCCEEDED, task=task)


def _after(time: float) -> float:
    return math.nextafter(time, math.inf)


def as_part_of(whole: Record, part: Record) -> Record:
    """With the task, the code and the DAG run of the whole."""
    names = ("dag", "owners", "code", "operator", "neighbours", "witness", "parent_job")
    task = part.task._replace(**{name: getattr(whole.task, name) for name in names})
    return part._replace(task=task, batch=whole.batch, try_number=whole.try_number, map_index=whole.map_index)


def _split_at_restarts(records: list[Record]) -> Iterator[list[Record]]:
    """Airflow makes a run's id from its logical date, so two trials of one date have the same."""
    first = 0
    for at, (earlier, later) in enumerate(pairwise(records), 1):
        if later.state == UNFINISHED and earlier.state not in (UNFINISHED, SUSPENDED) and later.map_index is not None:
            yield records[first:at]
            first = at
    yield records[first:]


def _settled(records: list[Record]) -> Record:
    """A stream counts as written at its last sign of life, however it ended."""
    ends = [each for each in records if each.state == RUNNING] if records[-1].state != SUCCEEDED else []
    last = (ends or [each for each in records if each.state != UNFINISHED] or records)[-1]
    state = SUCCEEDED if last.state == RUNNING else last.state
    named = [each for each in records if any(each.shape)]
    if not any(each.map_index is not None or each.task.has_steps for each in records):
        return _added_up(records)._replace(time=last.time, state=state)
    # In Airflow START is a forecast, which the end replaces. But a script may change the tables that it has read.
    start = named[0] if named else last
    if _was_captured(records[0], last):
        state = SKIPPED_LATE if state == SKIPPED else state
        last = last._replace(state=state, task=last.task._replace(is_python=True))
    elif start is not last and not last.task.undone and _says_more(start, last):
        unseen = (*start.task.unseen, *(each for each in last.task.unseen if each.cause))
        task = start.task._replace(unseen=unseen, **{name: getattr(last.task, name) for name in _SAID_AT_THE_END})
        last = start._replace(time=last.time, state=state, task=task, rows=last.rows, verdicts=last.verdicts)
    code = last.task.code or next((each.task.code for each in records if each.task.code), "")
    return last if code == last.task.code else last._replace(task=last.task._replace(code=code))


def _was_captured(first: Record, last: Record) -> bool:
    """Steps that START did not foretell are those of code that ran. Without capture, hooks still record theirs."""
    has_started = first.state == UNFINISHED
    if (last.task.operator or "").startswith("Dbt"):  # Its models are read from the files that the run leaves.
        return False
    if last.task.witness == WATCHED:
        return last.task.step_count > (first.task.step_count if has_started else 0)
    return has_started and last.task.step_count > 0 and not first.task.has_steps


def _says_more(start: Record, last: Record) -> bool:
    is_clearer = any(not each.cause for each in last.task.unseen) and start.task.has_steps and not start.task.unseen
    return not any(last.shape) or (is_clearer and _names(last.shape) <= _names(start.shape))


def _names(shape: Shape) -> set[tuple[int, Name]]:
    return {(side, dataset.name) for side, datasets in enumerate(shape) for dataset in datasets}


def _added_up(records: list[Record]) -> Record:
    whole = records[0]
    for record in records[1:]:
        task = Task._make(new or old for new, old in zip(record.task, whole.task, strict=True))
        whole = record._replace(
            shape=Shape(*map(_united, whole.shape, record.shape)),
            task=task,
            batch=Batch._make(new or old for new, old in zip(record.batch, whole.batch, strict=True)),
            sql=record.sql or whole.sql,
            rows=record.rows or whole.rows,
            verdicts=record.verdicts or whole.verdicts,
        )
    return whole


def _united(earlier: tuple[Dataset, ...], later: tuple[Dataset, ...]) -> tuple[Dataset, ...]:
    """A later mention replaces an earlier one, unless it says less."""
    found = {dataset.name: dataset for dataset in earlier}
    for dataset in later:
        old = found.setdefault(dataset.name, dataset)
        if (bool(dataset.sources), bool(dataset.usage.lifecycle)) >= (bool(old.sources), bool(old.usage.lifecycle)):
            found[dataset.name] = dataset
    return tuple(found.values())
