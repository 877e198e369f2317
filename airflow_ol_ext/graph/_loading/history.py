"""All that the events have said. They come one at a time, and neither their order nor a repeat changes anything."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, pairwise
from typing import NamedTuple

from airflow_ol_ext.events._reading import SavedEvent, Skipped, SkipTally
from airflow_ol_ext.graph._loading.datasets import Dataset, DatasetReader
from airflow_ol_ext.graph._loading.plain import Json, Name
from airflow_ol_ext.graph._loading.records import (
    RUNNING,
    Batch,
    Record,
    Shape,
    Task,
    TaskList,
    UnusableEventError,
    job_and_run,
    record_of,
    task_list,
)
from airflow_ol_ext.graph._model import DECLARED, FAILED, SKIPPED, SKIPPED_LATE, SUCCEEDED, UNFINISHED

# Among events of one instant, the later in this list has the last word.
_ORDER = (DECLARED, UNFINISHED, RUNNING, SUCCEEDED, SKIPPED, SKIPPED_LATE, FAILED)


class Attempt(NamedTuple):
    """One run, from all of its events."""

    job: Name
    run_id: str
    began: float
    ended: float
    record: Record


class History:
    def __init__(self, as_of: datetime | None = None) -> None:
        self.events = 0
        self.later_events = 0
        """How many of the events came after ``as_of``, and were left out."""
        self.skipped = SkipTally()
        self.task_lists: dict[Name, set[TaskList]] = defaultdict(set)
        """By DAG."""
        self._until = as_of.timestamp() if as_of else math.inf
        self._reader = DatasetReader()
        self._records: dict[tuple[Name, str], list[Record]] = defaultdict(list)
        self._skipped_tasks: set[tuple[str, str]] = set()

    def add_all(self, pieces: Iterable[SavedEvent | Skipped]) -> None:
        for piece in pieces:
            if isinstance(piece, Skipped):
                self.skipped.add(piece)
                continue
            try:
                self.add(piece.event)
            except UnusableEventError as error:
                self.skipped.add(Skipped(piece.place, str(error), damaged=True))

    def add(self, event: Json) -> None:
        job, run_id = job_and_run(event)
        record = record_of(event, self._reader)
        tasks = task_list(event, record, self._reader)
        self.events += 1
        if tasks:  # Even from after `as_of`: the provider's COMPLETE of a task does not show that it was skipped.
            self._skipped_tasks.update((run_id, f"{job[1]}.{task}") for task in tasks.skipped)
        if record.time > self._until:
            self.later_events += 1
            return
        if tasks:
            self.task_lists[job].add(tasks)
        self._records[self._reader.shared(job), run_id].append(record)

    def attempts(self) -> Iterator[Attempt]:
        for (job, run_id), records in self._records.items():
            if len({(record.time, record.state) for record in records}) < len(records):
                records.sort(key=repr)
            records.sort(key=lambda record: (record.time, _ORDER.index(record.state)))
            if records[-1].state == DECLARED:  # It holds until the next one, which may bring other facets.
                yield Attempt(job, "", -math.inf, math.inf, records[-1]._replace(shape=_newest_declared(records)))
            else:
                yield from (self._attempt(job, run_id, each) for each in _split_at_restarts(records))

    def _attempt(self, job: Name, run_id: str, records: list[Record]) -> Attempt:
        record = _settled(records)
        # A DAG run gives one state for all instances of a mapped task, so it says nothing sure about any of them.
        is_skipped = (record.batch.parent, job[1]) in self._skipped_tasks and record.map_index in (None, -1)
        if record.state == SUCCEEDED and is_skipped and not record.task.has_steps:
            record = record._replace(state=SKIPPED)
        goes_on = record.task.is_stream and records[-1].state in (RUNNING, UNFINISHED)
        return Attempt(job, run_id, records[0].time, math.inf if goes_on else records[-1].time, record)

    def datasets(self) -> Iterator[tuple[float, bool, Dataset]]:
        """The first and last of like mentions of a dataset, each with its time and whether a run left it so."""
        times: dict[tuple[int, bool], list[Record]] = defaultdict(list)
        for record in chain.from_iterable(self._records.values()):
            times[id(record.shape), record.state in (SUCCEEDED, DECLARED, RUNNING)].append(record)
        for (_, has_run), records in times.items():
            for time in {pick(record.time for record in records) for pick in (min, max)}:
                yield from ((time, False, dataset) for dataset in records[0].shape.inputs)
                yield from ((time, has_run, dataset) for dataset in records[0].shape.outputs)


def _newest_declared(records: list[Record]) -> Shape:
    with_lineage = [each.shape for each in records if each.shape.inputs or any(d.sources for d in each.shape.outputs)]
    return with_lineage[-1] if with_lineage else Shape()


def _split_at_restarts(records: list[Record]) -> Iterator[list[Record]]:
    """Airflow makes a run's id from its logical date, so two trials of one date have the same."""
    first = 0
    for at, (earlier, later) in enumerate(pairwise(records), 1):
        if later.state == UNFINISHED != earlier.state and later.map_index is not None:
            yield records[first:at]
            first = at
    yield records[first:]


def _settled(records: list[Record]) -> Record:
    """A stream counts as written at its last sign of life, however it ended."""
    ends = [each for each in records if each.state == RUNNING] if records[-1].state != SUCCEEDED else []
    last = (ends or [each for each in records if each.state != UNFINISHED] or records)[-1]
    state = SUCCEEDED if last.state == RUNNING else last.state
    named = [each for each in records if any(each.shape)]
    if not any(each.map_index is not None for each in records):
        return _added_up(records)._replace(time=last.time, state=state)
    # In Airflow START is a forecast, which the end replaces. But a script may change the tables that it has read.
    start = named[0] if named else last
    is_clearer = last.task.unseen and start.task.has_steps and not start.task.unseen
    if not any(last.shape) or (is_clearer and _names(last.shape) <= _names(start.shape)):
        last = start._replace(time=last.time, state=state, rows=last.rows, verdicts=last.verdicts)
    code = last.task.code or next((each.task.code for each in records if each.task.code), "")
    return last if code == last.task.code else last._replace(task=last.task._replace(code=code))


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
