"""The answer to `freshness`: how old the rows are that each job read, along the newest writes."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from airflow_ol_ext.graph._contents import NOW, Contents, Joined, Visits
from airflow_ol_ext.graph._courses import Past
from airflow_ol_ext.graph._flows import DIRECT, Flow
from airflow_ol_ext.graph._model import DECLARED, DOWN, FAILED, SUCCEEDED, UNDONE, Column, Job, Run, Step, Table
from airflow_ol_ext.graph._names import Patterns
from airflow_ol_ext.graph._times import format_duration, iso
from airflow_ol_ext.graph._trail import Trail

FRESH, STALE, UNKNOWN, WRITTEN, VIEW, EXEMPT = "fresh", "stale", "unknown", "written", "view", "exempt"
_WORST_FIRST = (STALE, UNKNOWN, FRESH, WRITTEN, EXEMPT, VIEW)
_CLOCKS_DIFFER = timedelta(minutes=5)


class Limits(NamedTuple):
    now: datetime
    max_age: timedelta | None
    max_lag: timedelta
    exempt: Patterns
    exempt_outside: bool


class Sighting(NamedTuple):
    """A column as a reader found it, or as it is now."""

    column: Column
    reader: tuple[Step, Run] | None
    write: tuple[Step, Run] | None
    """The newest that gave it values."""


class Newest(Past):
    """Goes on from each job's newest write to a column: the older rows of a table do not make it stale."""

    def __init__(self, contents: Contents, runs: set[Run] | None) -> None:
        super().__init__(contents, upstream=True, runs=runs)
        self.sightings: dict[Sighting, None] = {}
        self._newest = cache(_newest_success)

    def first(self, column: Column) -> Visits:
        return self._choose(column, None, super().first(column))

    def onward(self, column: Column, arrived: Visits) -> Joined:
        found: Joined = {}
        for reader, bits in arrived.items():
            # An incremental load's look at its own table says nothing of that table's age.
            if reader.target is not column.table or _passes_on(reader, column):
                seen = {step: each for step, (each, _) in super().onward(column, {reader: bits}).items()}
                chosen = self._choose(column, (reader, reader.reading_run(bits.bit_length() - 1)), seen)
                found |= {step: (each | found.get(step, (0,))[0], reader) for step, each in chosen.items()}
        return found

    def _choose(self, column: Column, reader: tuple[Step, Run] | None, seen: Visits) -> Visits:
        writes = [(step, *newest) for step, bits in seen.items() if (newest := self._newest(step, bits))]
        filling = [each for each in writes if gives_values(each[0], column)]
        if all(_only_rewrites(each[0], column) and not each[0].write.renamed for each in filling):  # It has defaults.
            filling += [each for each in writes if each[0].fills and each[0].write.does != "update"]
        last = max((each for each in filling if each[2].time), key=_recency, default=None)
        self.sightings[Sighting(column, reader, last and (last[0], last[2]))] = None
        writes = [each for each in writes if not (last and self._brings_nothing(each[0]))]
        by_job: dict[Job, Run] = {}
        for step, _, run in sorted([*filling, *(each for each in writes if not each[0].fills)], key=_recency):
            if (step.job.exists or not step.job.name or step.is_view) and not _only_rewrites(step, column):
                by_job[step.job] = run
        by_job |= {last[0].job: last[2]} if last else {}
        return {step: 1 << position for step, position, run in writes if _is_beside(run, by_job.get(step.job))}

    def _brings_nothing(self, step: Step) -> bool:
        """To a partition, from a parent that is filled only through its partitions."""
        parents = step.target.parents() if step.target and step.crossing == DOWN else []
        # A store reads the writers of each table whose contents are asked for.
        writers = [each for table in parents if self.contents.of(table.whole) for each in table.writers]
        return bool(parents) and not any(each.fills and not each.crossing for each in writers)


def _newest_success(step: Step, bits: int) -> tuple[int, Run] | None:
    return next((each for each in step.runs_in(bits) if each[1].state in (SUCCEEDED, DECLARED)), None)


def _recency(write: tuple[Step, int, Run]) -> tuple[float, int]:
    return write[2].seconds, write[0].write.step


def _is_beside(run: Run, newest: Run | None) -> bool:
    """The instances of a mapped task count together."""
    return newest is not None and (run.seconds == newest.seconds or (bool(run.parent) and run.parent == newest.parent))


def _only_rewrites(step: Step, column: Column) -> bool:
    """A rename, or a task that removes a table's duplicates, gives a column nothing but what the table had."""
    return any(edge.flow.type == DIRECT and _passes_on(step, edge.source) for edge in step.edges_into.get(column, ()))


def _passes_on(step: Step, column: Column | None) -> bool:
    is_own = column is not None and step.reads.keys() == {step.target} == {column.table}
    return is_own and any(edge.flow.type == DIRECT for edge in step.edges_from.get(column, ()))


def gives_values(step: Step, column: Column) -> bool:
    if any(new == column.name for _, new in step.write.renamed):
        return True
    return step.fills and (column.name is None or step.write.unknown or column in step.written)


class TableAge(NamedTuple):
    table: Table
    status: str
    """``fresh`` (``written`` without a limit), ``stale``, ``unknown``, ``exempt``, or ``view``."""
    age: timedelta | None
    flows: list[Flow]
    """How the table bears on the columns that were asked about."""
    run: Run | None = None
    """The one that wrote what was read."""
    reason: str | None = None

    @property
    def written(self) -> datetime | None:
        return self.run.time if self.run else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "namespace": self.table.namespace,
            "table": self.table.name,
            "status": self.status,
            "reason": self.reason,
            "last_write": iso(self.written),
            "job": self.run and self.run.job,
            "age_seconds": None if self.age is None else self.age.total_seconds(),
            "roles": [flow.to_dict() for flow in self.flows],
        }


@dataclass(frozen=True)
class Freshness:
    trail: Trail
    now: datetime
    max_age: timedelta | None
    own: TableAge
    """The table that was asked about."""
    upstream: list[TableAge]
    """Unknown ones first, then from the oldest to the newest."""
    sightings: list[Sighting] = field(default_factory=list, repr=False)

    @property
    def stalest(self) -> TableAge | None:
        """The oldest upstream with a known write. An unknown one may be older."""
        return next((each for each in self.upstream if each.age is not None and each.status != EXEMPT), None)

    @property
    def status(self) -> str:
        """The worst of all, the table's own included."""
        statuses = {each.status for each in (self.own, *self.upstream)}
        return next((status for status in (STALE, UNKNOWN, FRESH, WRITTEN) if status in statuses), UNKNOWN)

    def to_dict(self) -> dict[str, Any]:
        return {
            "columns": [column.to_dict() for column in self.trail.columns],
            "now": iso(self.now),
            "max_age_seconds": None if self.max_age is None else self.max_age.total_seconds(),
            "status": self.status,
            "own": self.own.to_dict(),
            "stalest": self.stalest.to_dict() if self.stalest else None,
            "upstream": [each.to_dict() for each in self.upstream],
            "complete": self.trail.is_complete,
            "gaps": [self.trail.details.to_dict(hop) for hop in self.trail.table_level if hop.edge.gap],
            "blind_spots": [spot.to_dict() for spot in self.trail.blind_spots],
        }


def newest_of_each_family(columns: list[Column]) -> list[Column]:
    newest = {table.family: table for table in sorted({each.table for each in columns}, key=lambda table: table.label)}
    return [column for column in columns if newest[column.table.family] is column.table]


def freshness_of(trail: Trail, course: Newest, limits: Limits) -> Freshness:
    flows: dict[Table, dict[Flow, None]] = {column.table: {} for column in trail.columns}
    for hop in trail.hops:
        if hop.column and hop.column.table is not trail.columns[0].table:
            flows.setdefault(hop.column.table, {})[hop.flow] = None
    judge, ages = _Judge(course, limits), {table: list[TableAge]() for table in flows}
    for sighting in course.sightings:
        ages[sighting.column.table] += judge.ages(sighting)
    own, *upstream = (
        min(ages[table], key=_badness, default=TableAge(table, UNKNOWN, None, []))._replace(flows=list(roles))
        for table, roles in flows.items()
    )
    if not own.table.is_view and own.status == EXEMPT:
        own = own._replace(status=UNKNOWN)
    upstream.sort(key=lambda each: (each.status != UNKNOWN, each.age is None, -(each.age or timedelta())))
    return Freshness(trail, limits.now, limits.max_age, own, upstream, list(course.sightings))


def _badness(each: TableAge) -> tuple[int, bool, timedelta]:
    return _WORST_FIRST.index(each.status), each.reason is None, -(each.age or timedelta())


class _Judge:
    def __init__(self, course: Newest, limits: Limits) -> None:
        self._course = course
        self._limits = limits
        self._runs = cache(_runs_on)

    def ages(self, sighting: Sighting) -> Iterator[TableAge]:
        table, limits = sighting.column.table, self._limits
        run = sighting.write[1] if sighting.write else None
        age = limits.now - run.time if run and run.time else None
        is_outside = not any(
            step.fills and step.job.name and (step.is_view or not step.job.kind) for step in table.writers
        )
        if limits.exempt.has_table(table) or (limits.exempt_outside and is_outside):
            yield TableAge(table, EXEMPT, None if table.is_view else age, [], None if table.is_view else run)
        elif table.is_view or (table.parent and not run):
            yield TableAge(table, UNKNOWN if table.is_undefined_view else VIEW, None, [])
        elif (verdict := self._verdict(sighting, age)) or not (
            sighting.write and _only_rewrites(sighting.write[0], sighting.column)
        ):
            status, reason = verdict or (WRITTEN if limits.max_age is None else FRESH, None)
            yield TableAge(table, status, age, [], run, reason)

    def _verdict(self, sighting: Sighting, age: timedelta | None) -> tuple[str, str | None] | None:
        """Why it is not fresh."""
        column, reader, write = sighting
        limits, runs = self._limits, self._runs(column.table)
        read = reader[1].ended if reader else max((run.ended for run in self._course.runs or ()), default=NOW)
        since, until = (bisect_right(runs, time, key=_began) for time in (write[1].ended if write else -NOW, read))
        meanwhile = runs[since:until]
        if (
            reader
            and reader[1].state != DECLARED
            and self._course.runs is None
            and (later := self._reload(sighting, runs[until:]))
        ):
            lag = format_duration(timedelta(seconds=later.seconds - reader[1].seconds))
            return STALE, f"{later.job} wrote it again {lag} after {reader[1].job} had read it"
        if not write or age is None:
            emptied = self._course.contents.of(column).last_clear(read)
            if emptied and emptied.step.write.does != "define":
                return STALE, f"{emptied.run.job} {'dropped' if emptied.step.write.does == 'drop' else 'emptied'} it"
            return UNKNOWN, _instead(meanwhile, column)
        if _only_rewrites(write[0], column):
            return None
        if age < -_CLOCKS_DIFFER:
            return UNKNOWN, "its write has a time in the future"
        if write[1].rows_in(column.table) == 0 and _replaces(write[0]):
            return STALE, f"{write[1].job} left it with no rows"
        if limits.max_age is not None and age > limits.max_age:
            return STALE, _instead(meanwhile, column)
        failed = (run for step, run in meanwhile if run.state == FAILED and step.write.clears == "rows")
        return next(((UNKNOWN, f"{run.job} failed later, and may have emptied it") for run in failed), None)

    def _reload(self, sighting: Sighting, later: list[tuple[Step, Run]]) -> Run | None:
        column, reader, _ = sighting
        if not reader or reader[0].target is column.table or self._course.contents.of(column).is_shielded(reader[0]):
            return None
        allowed = reader[1].seconds + self._limits.max_lag.total_seconds()
        writes = (run for step, run in reversed(later) if run.state == SUCCEEDED and gives_values(step, column))
        return next((run for run in writes if run.seconds > allowed), None)


def _began(write: tuple[Step, Run]) -> float:
    return write[1].began


def _runs_on(table: Table) -> list[tuple[Step, Run]]:
    runs = ((step, run) for step in table.writers for run in step.runs if run.state in (SUCCEEDED, FAILED))
    return sorted(runs, key=_began)


def _replaces(step: Step) -> bool:
    return any(each.target is step.target and each.write.clears == "rows" for each in step.siblings)


def _instead(meanwhile: list[tuple[Step, Run]], column: Column) -> str | None:
    """What has touched the table lately, and is no write of this column."""
    if not meanwhile:
        return None
    step, run = meanwhile[-1]
    if run.state == FAILED:
        return f"the last run of {run.job} failed"
    if step.write.does == UNDONE:
        return f"{run.job} rolled its write back"
    if step.fills:
        return f"{run.job} has written only other columns than {column.name}"
    return f"{run.job} has run only {'CREATE' if step.write.does == 'define' else step.write.does.upper()} on it"
