"""All that the events have said. They come one at a time, and neither their order nor a repeat changes anything."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

from airflow_ol_ext.events._reading import SavedEvent, Skipped, SkipTally
from airflow_ol_ext.graph._loading.attempts import Attempt, attempts_of
from airflow_ol_ext.graph._loading.datasets import Dataset, DatasetReader
from airflow_ol_ext.graph._loading.definitions import sightings_of
from airflow_ol_ext.graph._loading.plain import Json, Name
from airflow_ol_ext.graph._loading.records import (
    RUNNING,
    SUSPENDED,
    Record,
    Shape,
    TaskList,
    UnusableEventError,
    job_and_run,
    record_of,
    task_list,
)
from airflow_ol_ext.graph._model import DECLARED, FAILED, SCANNED, SKIPPED, SKIPPED_LATE, SUCCEEDED, UNFINISHED

# Among events of one instant, the later in this list has the last word.
_ORDER = (DECLARED, UNFINISHED, SUSPENDED, RUNNING, SUCCEEDED, SKIPPED, SKIPPED_LATE, FAILED)


class History:
    def __init__(self, as_of: datetime | None = None, reader: DatasetReader | None = None) -> None:
        self.events = 0
        self.later_events = 0
        """How many of the events came after ``as_of``, and were left out."""
        self.skipped = SkipTally()
        self.task_lists: dict[Name, set[TaskList]] = defaultdict(set)
        """By DAG."""
        self.schemas: dict[Name, list[Record]] = defaultdict(list)
        self._definitions: dict[Name, list[Record]] = defaultdict(list)
        self._until = as_of.timestamp() if as_of else math.inf
        self._reader = reader or DatasetReader()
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
        if kind := record.task.definition:
            (self.schemas if kind == "schema" else self._definitions)[job].append(record)
        else:
            self._records[self._reader.shared(job), run_id].append(record)

    def attempts(self) -> Iterator[Attempt]:
        has_run = {job for (job, _), records in self._records.items() if any(r.state == SUCCEEDED for r in records)}
        last_scans: dict[tuple[str, str], float] = defaultdict(float)
        for (job, run_id), records in self._records.items():
            for record in () if run_id else records:
                file = job[0], record.task.scanned_file
                last_scans[file] = max(last_scans[file], record.time)
        for job, records in self._definitions.items():
            yield from sightings_of(job, records)
        for (job, run_id), records in self._records.items():
            if job in self._definitions:  # A dataset event, of the same name.
                continue
            if len({(record.time, record.state) for record in records}) < len(records):
                records.sort(key=repr)
            records.sort(key=lambda record: (record.time, _ORDER.index(record.state)))
            if file_name := records[-1].task.scanned_file:
                if records[-1].task.dag or records[-1].time == last_scans[job[0], file_name]:
                    yield _scan_of(job, records[-1], has_run=job in has_run)
            elif records[-1].state == DECLARED:  # It holds until the next one, which may bring other facets.
                yield Attempt(job, "", -math.inf, math.inf, records[-1]._replace(shape=_newest_declared(records)))
            else:
                yield from self._attempts(job, run_id, records)

    def _attempts(self, job: Name, run_id: str, records: list[Record]) -> Iterator[Attempt]:
        for attempt in attempts_of(job, run_id, records):
            record = attempt.record
            # A DAG run gives one state for all instances of a mapped task, so it says nothing sure about any of them.
            is_skipped = (record.batch.parent, job[1]) in self._skipped_tasks and record.map_index in (None, -1)
            if record.state == SUCCEEDED and is_skipped and record.may_hide_skip:
                attempt = attempt._replace(record=record._replace(state=SKIPPED))
            yield attempt

    def datasets(self) -> Iterator[tuple[float, bool, Dataset]]:
        """The first and last of like mentions of a dataset, each with its time and whether a run left it so."""
        times: dict[tuple[int, bool], list[Record]] = defaultdict(list)
        for record in chain(*self._records.values(), *self._definitions.values()):
            times[id(record.shape), record.state in (SUCCEEDED, DECLARED, RUNNING, SUSPENDED)].append(record)
        for (_, has_run), records in times.items():
            for time in {pick(record.time for record in records) for pick in (min, max)}:
                yield from ((time, False, dataset) for dataset in records[0].shape.inputs)
                yield from ((time, has_run, dataset) for dataset in records[0].shape.outputs)


def _scan_of(job: Name, record: Record, *, has_run: bool) -> Attempt:
    """It writes no rows. Only where no run shows what a task's tables hold is its code taken for that."""
    if has_run:
        return Attempt(job, "", record.time, math.nextafter(record.time, math.inf), record._replace(state=SCANNED))
    return Attempt(job, "", -math.inf, math.inf, record)


def _newest_declared(records: list[Record]) -> Shape:
    with_lineage = [each.shape for each in records if each.shape.inputs or any(d.sources for d in each.shape.outputs)]
    return with_lineage[-1] if with_lineage else Shape()
