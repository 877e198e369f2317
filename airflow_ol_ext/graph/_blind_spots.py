"""What no edge leads to, but could make an answer wrong. Each is given only where it could bear on that answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from airflow_ol_ext.graph._contents import NOW, Timeline, ran
from airflow_ol_ext.graph._courses import Code, Past
from airflow_ol_ext.graph._fixes import FIXES, UNSEEN, fix_of
from airflow_ol_ext.graph._folds import folds_in, need
from airflow_ol_ext.graph._loading.definitions import tasks_show
from airflow_ol_ext.graph._loading.sql_words import words_in
from airflow_ol_ext.graph._model import (
    NARROW,
    ROUTINES,
    WITHOUT_EFFECT,
    Change,
    Column,
    Hidden,
    Lineage,
    Run,
    Step,
    Table,
)
from airflow_ol_ext.graph._walk import Hop

_CATALOGS = frozenset({"information_schema", "pg_catalog", "sys"})
"""Their views read no table's rows."""


class BlindSpot(NamedTuple):
    reason: str
    """The manual lists them."""
    message: str
    job: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


class _Period(NamedTuple):
    """When another write to a table, or read of it, would have been on the trail."""

    began: float
    ended: float


class BlindSpots:
    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._spellings: dict[tuple[str, str], list[Table]] = defaultdict(list)
        self._views: dict[str, list[Table]] = defaultdict(list)
        self._namesakes: dict[str, list[Table]] = defaultdict(list)
        has_unknown_server = any(table.has_unknown_server for table in lineage.tables)
        for table in lineage.tables:
            if has_unknown_server:
                self._namesakes[table.name.rpartition(".")[2]].append(table)
            self._spellings[table.namespace.casefold(), table.name.casefold()].append(table)
            if table.is_undefined_view and _CATALOGS.isdisjoint(table.name.casefold().split(".")[:-1]):
                self._views[table.namespace].append(table)

    def around(self, starts: list[Column], hops: list[Hop], course: Past | Code) -> list[BlindSpot]:
        columns = dict.fromkeys([*starts, *(hop.column for hop in hops if hop.column)])
        tables = dict.fromkeys((column.table for column in columns), _Period(-NOW, NOW))
        spots = [*self.damage(), *self._twins(tables), *(() if course.upstream else self._undefined_views(tables))]
        spots += self._on_unknown_servers(tables, course)
        if isinstance(course, Past):
            tables = _periods(starts, hops, course)
            spots += [*_possible_renames(columns, course), *_unseen_calls(columns, course)]
            spots += (_unknown_contents if course.upstream else _early_readers)(hops, course)
        return list(dict.fromkeys([*spots, *_hidden_work(self._lineage, tables, course)]))

    def damage(self) -> Iterator[BlindSpot]:
        if count := self._lineage.damaged:
            yield BlindSpot("damaged_events", f"{count:,} damaged event{' was' if count == 1 else 's were'} skipped")

    def _twins(self, touched: dict[Table, _Period]) -> Iterator[BlindSpot]:
        for table in touched:
            alike = self._spellings[table.namespace.casefold(), table.name.casefold()]
            if not all(each in touched for each in alike):
                names = " and ".join(each.label for each in alike)
                yield BlindSpot(
                    "letter_case", f"{names} differ only in letter case, and are taken for different tables"
                )

    def _on_unknown_servers(self, touched: dict[Table, _Period], course: Past | Code) -> Iterator[BlindSpot]:
        """Two connections often lead to one server, with a role each. A job that uses both tables tells them apart."""

        def users(table: Table) -> set[str]:
            steps = [*table.readers, *table.writers]
            return {step.job.name for step in (course.current(steps) if isinstance(course, Code) else steps)}

        for table in touched:
            for other in self._namesakes.get(table.name.rpartition(".")[2], ()):
                if other not in touched and (_may_be(table, other) or _may_be(other, table)):
                    steps = other.writers if course.upstream else [*other.readers, *other.writers]
                    for job in sorted({step.job.name for step in steps} & users(other) - users(table)):
                        what = f"{job} uses {other.label}, which may be {table.label}"
                        yield BlindSpot("connection", f"{what}. Fix: {FIXES['connection']}", job)

    def _undefined_views(self, touched: dict[Table, _Period]) -> Iterator[BlindSpot]:
        for namespace in dict.fromkeys(table.namespace for table in touched):
            for view in (view for view in self._views[namespace] if view not in touched):
                yield BlindSpot(
                    "view", f"the view {view.label} may read any table: its definition is not in the events"
                )


def _may_be(table: Table, other: Table) -> bool:
    """Nor is the database of a connection known that was not given."""
    is_same_kind = table.namespace.partition(":")[0] == other.namespace.partition(":")[0]
    return table.has_unknown_server and is_same_kind and f".{other.name}".endswith(f".{table.name}")


def _periods(starts: list[Column], hops: list[Hop], course: Past) -> dict[Table, _Period]:
    chosen = course.runs or ()
    asked = _Period(min((run.began for run in chosen), default=NOW), max((run.ended for run in chosen), default=NOW))
    periods = {column.table: asked if course.upstream or chosen else _Period(-NOW, NOW) for column in starts}
    for table, step, bits in {(hop.column.table, hop.edge.step, hop.bits) for hop in hops if hop.column}:
        first, last = step.runs[(bits & -bits).bit_length() - 1], step.runs[bits.bit_length() - 1]
        first = step.reading_run((bits & -bits).bit_length() - 1) if course.upstream else first
        known = periods.get(table, _Period(NOW, -NOW))
        periods[table] = _Period(min(known.began, first.began), max(known.ended, last.ended))
    for table, period in periods.items():
        if not course.upstream:
            periods[table] = period._replace(ended=NOW)
        else:
            clear = course.contents.of(table.whole).last_clear(period.began)
            periods[table] = period._replace(began=clear.began if clear else -NOW)
    return periods


def _hidden_work(lineage: Lineage, touched: dict[Table, _Period], course: Past | Code) -> Iterator[BlindSpot]:
    by_word: dict[str | None, list[Table]] = defaultdict(list)
    for table in touched if lineage.hidden else ():
        words = {word for _, name in _names(table) for word in words_in(name.rpartition(".")[2])}
        for word in (None, *words):
            by_word[word].append(table)

    def bears_on(part: Hidden, table: Table, runs: list[Run]) -> bool:
        # Since then, `catalog` may have read what a task could not.
        is_unread = part.cause == "catalog" and not part.job.kind
        if is_unread and not (runs := [run for run in runs if run.ended >= table.catalogued]):
            return False
        if part.cause == "triggers" and table.catalogued > -NOW:  # No later run of the task will list them either.
            return False
        if isinstance(course, Code):
            return not runs or any(run.is_current for run in runs)
        if part.job.kind:  # It may have been used at any time. A view writes no other table.
            may_write = part.job.kind in ROUTINES or any(step.target is table for step in part.job.steps)
            return any(run.is_current for run in runs) and (may_write or not course.upstream)
        began, ended = touched[table]
        if any(run.state not in WITHOUT_EFFECT and run.began <= ended and run.ended >= began for run in runs):
            return True
        need(folds_in(runs), began, ended)
        return False

    verb, said = "write" if course.upstream else "read" if isinstance(course, Past) else "use", set()
    for part, runs in lineage.hidden.items():
        if (part.job, part.message) in said:
            continue
        near = by_word[None] if part.words is None else [each for word in sorted(part.words) for each in by_word[word]]
        if part.like is not None:  # Its code is known, so only what happened is in doubt.
            used = {table for step in part.like for table in ([step.target] if course.upstream else step.reads)}
            near = [table for table in near if table in used and isinstance(course, Past)]
        found = (table.label for table in near if _could_name(part, table) and bears_on(part, table, runs))
        if first := next(found, None):
            said.add((part.job, part.message))
            places = part.database or ", ".join(sorted(part.namespaces))
            is_one = part.words or part.like or part.cause in NARROW
            what = first if is_one else f"any table of {places}" if places else "any table"
            why = f"{part.message.rstrip('.')}. Fix: {fix_of(part)}" if part.cause in UNSEEN else part.message
            yield BlindSpot(part.cause, f"{part.job.name} may {verb} {what}: {why}", part.job.name)


def _names(table: Table) -> list[tuple[str, str]]:
    return [(table.namespace, table.name), *table.aliases]


def _could_name(part: Hidden, table: Table) -> bool:
    return any(
        (not part.namespaces or namespace in part.namespaces)
        and (not part.database or name.count(".") < 2 or name.startswith(f"{part.database}."))
        and (part.words is None or words_in(name.rpartition(".")[2]) <= part.words)
        for namespace, name in _names(table)
    )


def _unseen_calls(columns: Iterable[Column], course: Past) -> Iterator[BlindSpot]:
    """A routine or a trigger may be set off by someone who sends no events."""
    for column in columns if course.runs is None else ():
        steps = column.table.writers if course.upstream else column.table.readers
        for step in (step for step in steps if step.job.kind in ROUTINES and step.runs[-1].is_current):
            ends = step.edges_into if course.upstream else step.edges_from
            # A store reads the writers of each table whose contents are asked for.
            target = step.target if step.target and column in ends and course.contents.of(step.target.whole) else None
            if target and not tasks_show(target, [step]):
                what = f"the {step.job.kind} {step.job.name} can write {target.label}"
                yield BlindSpot("routine", f"{what}, and no run shows whether it has", step.job.name)


def _possible_renames(columns: Iterable[Column], course: Past) -> Iterator[BlindSpot]:
    """One column has gone and another has come, with no event for it, while the table kept its rows."""
    by_table: dict[Table, set[str | None]] = defaultdict(set)
    for column in columns:
        if column.table.changes:
            by_table[column.table].add(column.name)
    for table, names in by_table.items():
        told = {name for step in table.writers for name in (*step.write.dropped, *sum(step.write.renamed, ()))}
        told |= {name for step in table.writers if step.write.does == "alter" for name in step.write.columns}
        timeline = course.contents.of(table.whole)
        for change in table.changes:
            gone, new = ([name for name in each if name not in told] for each in (change.gone, change.new))
            if gone and new and names.intersection(new if course.upstream else gone) and _kept_rows(timeline, change):
                what = f"{', '.join(gone)} may have been renamed to {', '.join(new)}"
                yield BlindSpot("schema_change", f"in {table.label}, {what}: no event shows the change")


def _kept_rows(timeline: Timeline, change: Change) -> bool:
    return any(span.run.ended <= change.after and span.step.fills for span in timeline.held(change.by + 1e-6))


def _unknown_contents(hops: list[Hop], course: Past) -> Iterator[BlindSpot]:
    """A reader ran before the events begin to tell of its source, which some job is known to fill."""
    filled = {hop.origin.table for hop in hops}
    for table, step, bits in dict.fromkeys((hop.column.table, hop.edge.step, hop.bits) for hop in hops if hop.column):
        if table not in filled and _is_early(table, step, bits, course):
            yield BlindSpot("early_read", f"{step.job.name} read {table.label} before the events show what it held")


def _early_readers(hops: list[Hop], course: Past) -> Iterator[BlindSpot]:
    jobs = {(hop.origin.table, hop.edge.step.job) for hop in hops}
    for column in dict.fromkeys(hop.column for hop in hops if hop.column and course.runs is None):
        table = column.table
        readers = (step for step in table.readers if step.target and (table, step.job) not in jobs)
        for step, bits in ran(each for each in readers if each.edges_from.keys() & {column, table.whole}).items():
            if _is_early(table, step, bits, course):
                yield BlindSpot("early_read", f"{step.job.name} read {table.label} before the events show what it held")


def _is_early(table: Table, reader: Step, bits: int, course: Past) -> bool:
    timeline = course.contents.of(table.whole)
    if timeline.is_shielded(reader) or timeline.writes_seen_by({reader: bits}):
        return False
    has_sources = any(step.reads.keys() - {table} and step.job is not reader.job for step in ran(table.writers))
    return has_sources and not timeline.last_clear(reader.reading_run(bits.bit_length() - 1).began)
