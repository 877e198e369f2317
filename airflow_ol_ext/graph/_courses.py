"""The two rules by which a walk goes on from a column: by what the table held, or by the code that jobs have now."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from airflow_ol_ext.graph._contents import Contents, Joined, Timeline, Visits, ran, visits_of
from airflow_ol_ext.graph._model import DOWN, UP, Column, Edge, Job, Run, Step, Table


class Past:
    """Joins a reader to what the table held when it read it. It starts from today's contents, or from some runs."""

    def __init__(self, contents: Contents, *, upstream: bool, runs: set[Run] | None = None) -> None:
        self.upstream = upstream
        self.contents = contents
        self.runs = runs
        self._first: dict[Timeline, Visits] = {}

    def first(self, column: Column) -> Visits:
        timeline, table = self.contents.of(column), column.table
        if timeline not in self._first:
            self._first[timeline] = (self._writes if self.upstream else self._reads)(table, timeline)
        return self._first[timeline]

    def onward(self, column: Column, arrived: Visits) -> Joined:
        timeline = self.contents.of(column)
        if self.upstream:
            return _between_partitions(arrived, timeline.writes_seen_by, DOWN, UP)
        return _between_partitions(arrived, timeline.readers_seeing, UP, DOWN)

    def allows(self, edge: Edge) -> bool:
        return True

    def columns_of(self, whole: Column) -> list[Column]:
        return whole.table.every_column()

    def _writes(self, table: Table, timeline: Timeline) -> Visits:
        if self.runs is None:
            return visits_of(timeline.held())
        if own := ran((step for step in table.writers if not step.is_view), self.runs):
            return {step: bits for step, bits in own.items() if not timeline.is_cleared_in_run(step)} or own
        return {step: bits for step, (bits, _) in timeline.writes_seen_by(ran(table.readers, self.runs)).items()}

    def _reads(self, table: Table, timeline: Timeline) -> Visits:
        found = ran(table.readers, self.runs)
        for step, (bits, _) in timeline.readers_seeing(ran(table.writers, self.runs) if self.runs else {}).items():
            found[step] = found.get(step, 0) | bits
        return found


class Code:
    """Joins each job's current code to that of the jobs which would read what it writes."""

    upstream = False

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._current = cache(_current)
        self._by_job = cache(_steps_by_job)
        self._newest = cache(_newest_by_job)
        self._seen_by = cache(self._jobs_seeing)
        self._reaches = cache(self._would_reach)
        self._of_tasks = cache(self._edges_of_tasks)

    def current(self, steps: list[Step]) -> Visits:
        return {step: bits for step in steps if (bits := self._current(step))}

    def first(self, column: Column) -> Visits:
        return self.current(column.table.readers)

    def onward(self, column: Column, arrived: Visits) -> Joined:
        return _between_partitions(arrived, partial(self._readers_after, column), UP, DOWN)

    def _readers_after(self, column: Column, arrived: Visits) -> Joined:
        table, timeline = column.table, self._contents.of(column)
        lasting = {step.job: step for step in arrived if not timeline.is_cleared_in_run(step)}
        found: Joined = {}
        for reader, bits in self.first(column).items():
            jobs = () if timeline.is_shielded(reader) else lasting
            if job := next((job for job in jobs if self._reaches(table, timeline, job, reader.job)), None):
                found[reader] = bits, lasting[job]
        for writer, bits in arrived.items():
            found |= {each: (bits, writer) for each in writer.siblings if timeline.sees_in_run(each, writer)}
        return found

    def allows(self, edge: Edge) -> bool:
        source, target = edge.source, edge.target
        if edge.step.job.kind and target and edge[:3] in self._of_tasks(target.table):
            return False  # The task that calls the routine, or makes the view, has this very edge.
        return (not (source and source.is_gone) or self.still_uses(edge.step, source)) and (
            not (target and target.is_gone) or self.still_uses(edge.step, target)
        )

    def columns_of(self, whole: Column) -> list[Column]:
        return whole.table.present_columns()

    def still_uses(self, step: Step, column: Column) -> bool:
        """A column that was dropped counts only as a job's newest run on its table has it."""
        return not column.is_gone or self._newest(column.table)[step.job] <= step.runs[-1].began

    def _edges_of_tasks(self, table: Table) -> set[tuple[object, ...]]:
        return {edge[:3] for step in self.current(table.writers) if not step.job.kind for edge in step.edges}

    def _jobs_seeing(self, table: Table, timeline: Timeline, writer: Job) -> set[Job]:
        return {step.job for step in timeline.readers_surely_seeing(self._by_job(table, True)[writer])}

    def _would_reach(self, table: Table, timeline: Timeline, writer: Job, reader: Job) -> bool:
        """True unless the past shows that the table is emptied between the two, as a work table is."""
        writes, reads = (list(_runs(self._by_job(table, side)[job])) for side, job in ((True, writer), (False, reader)))
        if not (writes and reads) or reader in self._seen_by(table, timeline, writer):
            return True
        timeline.need_more([*writes, *reads])
        write, read = min(writes, key=lambda run: run.ended), max(reads, key=lambda run: run.began)
        if write.ended < read.began:
            return False
        before, between = timeline.last_clear(read.began), timeline.last_clear(write.ended + _MOMENT)
        if not (before and between and between.began > read.ended):
            return True
        return not (read.parent and before.run.parent == read.parent == between.run.parent)


_MOMENT = 1e-6


def _between_partitions(arrived: Visits, join: Callable[[Visits], Joined], near: str, far: str) -> Joined:
    """What is written to one partition is in its parent, but not in the parent's other partitions."""
    crossing = {step: bits for step, bits in arrived.items() if step.crossing == near}
    if not crossing:
        return join(arrived)
    found = dict(join({step: bits for step, bits in arrived.items() if step not in crossing}))
    for step, (bits, via) in join(crossing).items():
        if step.crossing != far:
            found[step] = bits | found.get(step, (0,))[0], via
    return found


def _current(step: Step) -> int:
    pairs = enumerate(zip(step.runs, step.fetches or step.runs, strict=True))
    return sum(1 << position for position, (run, fetch) in pairs if run.is_current and fetch and fetch.is_current)


def _runs(steps: list[Step]) -> Iterator[Run]:
    return (run for step, bits in ran(steps).items() for _, run in step.runs_in(bits))


def _steps_by_job(table: Table, writes: bool) -> dict[Job, list[Step]]:
    found: dict[Job, list[Step]] = {}
    for step in table.writers if writes else table.readers:
        found.setdefault(step.job, []).append(step)
    return found


def _newest_by_job(table: Table) -> dict[Job, float]:
    steps = sorted(
        (step for step in (*table.readers, *table.writers) if step.runs), key=lambda each: each.runs[-1].began
    )
    return {step.job: step.runs[-1].began for step in steps}
