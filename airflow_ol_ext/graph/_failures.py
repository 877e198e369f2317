"""Which jobs fail if a column is dropped or renamed, as against those whose values only change."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from airflow_ol_ext.graph._contents import Visits
from airflow_ol_ext.graph._courses import Code
from airflow_ol_ext.graph._flows import DIRECT, IDENTITY
from airflow_ol_ext.graph._folds import folds_on, need
from airflow_ol_ext.graph._loading import sql_words
from airflow_ol_ext.graph._model import CREATING, Column, Job, Step, Table

NOT_KNOWN, DEPENDS, SURE = range(3)
"""Whether a job fails. A ``*`` that is one column short fails on some databases, and shifts the others on the rest."""


class Failure(NamedTuple):
    step: Step
    bits: int
    column: Column
    """The one that was asked about, or one that goes with it because a ``*`` or a view made it."""
    reason: str
    certainty: int

    @property
    def job(self) -> Job:
        return self.step.job

    @property
    def is_sure(self) -> bool:
        return self.certainty == SURE

    def to_dict(self) -> dict[str, Any]:
        return {**self.job.to_dict(), "column": self.column.to_dict(), "reason": self.reason}


def failures_of(starts: list[Column], code: Code) -> list[Failure]:
    """Each job once for each table, under its surest reason."""
    needs = _Needs()
    waiting = deque((column, code.first(column)) for column in starts)
    passed: set[tuple[Column, Step, bool]] = set()
    found: dict[object, Failure] = {}
    while waiting:
        column, readers = waiting.popleft()
        steps: Visits = readers | code.current(column.table.writers)
        for step, bits in steps.items():
            if (column, step, step in readers) in passed or not code.still_uses(step, column):
                continue
            passed.add((column, step, step in readers))
            reasons = list(needs.reasons(column, step, reads=step in readers))
            for lost in needs.lost_with(column, step, is_broken=bool(reasons)) if step in readers else ():
                waiting.append((lost, {each: bits for each, (bits, _) in code.onward(lost, {step: bits}).items()}))
            for reason, certainty in reasons:
                if all(run.may_be_edited for _, run in step.runs_in(bits)):
                    need(folds_on([step]))
                    reason, certainty = f"{reason} in an earlier run, and may have been edited since", NOT_KNOWN
                known = found.get((step.job, column.table))
                if known is None or certainty > known.certainty:
                    found[step.job, column.table] = Failure(step, bits, column, reason, certainty)
    return list(found.values())


def failures_on_other_days(others: list[Column], code: Code, known: set[Job]) -> list[Failure]:
    """A job that uses the column in other tables of its family may come to this one too."""
    found = {each.job: each for each in failures_of(others, code) if each.job not in known}
    return [
        each._replace(reason=f"{each.reason} on other days", certainty=min(each.certainty, DEPENDS))
        for each in found.values()
    ]


class _Needs:
    def __init__(self) -> None:
        self._columns: dict[tuple[Table, int], set[Column]] = {}
        self._broken_views: set[Step] = set()

    def reasons(self, column: Column, step: Step, *, reads: bool) -> Iterator[tuple[str, int]]:
        """Why the step needs the column, and whether it fails without it."""
        table, write = column.table, step.write
        if step.fetches:  # It is the task that fetched the column that fails.
            return
        if column.name is None:
            if reads or not (_makes_its_columns(step) or write.does == "drop"):
                yield f"{'reads' if reads else 'writes'} its table", SURE if table.columns else NOT_KNOWN
            return
        if reads:
            read = step.reads[table]
            if self._has(read.named, column) or any(old == column.name for old, _ in write.renamed):
                yield "names it" if step.is_exact else "reads it", SURE
            elif self._has(read.columns, column) and _is_copied(column, step) and not self.copy_of(column, step):
                yield "copies it without naming it, and may put the others in the wrong columns", DEPENDS
            elif read.unknown:
                yield "reads its table in a way that is not known", NOT_KNOWN
        if step.target is table and not _makes_its_columns(step) and write.does not in ("drop", "truncate"):
            is_removal = column.is_gone and write.does == "alter"
            if self._has(write.columns, column) and write.does != "alter":
                yield "writes it", SURE
            elif not is_removal and (self._has(write.named, column) or self._has(write.dropped, column)):
                yield "names it", SURE
            elif step.fills and (write.unknown or not step.is_exact) and _may_write(column, step):
                yield "may write it", NOT_KNOWN
        if not step.is_exact and _is_only_in_the_text(column, step):
            yield "has its name in its SQL", NOT_KNOWN

    def lost_with(self, column: Column, step: Step, *, is_broken: bool) -> list[Column]:
        """A broken view cannot be read at all."""
        if step.is_view and step.target and is_broken and step not in self._broken_views:
            self._broken_views.add(step)
            return step.target.present_columns()
        return list(filter(None, [self.copy_of(column, step)]))

    def copy_of(self, column: Column, step: Step) -> Column | None:
        """``CREATE TABLE b AS SELECT * FROM a`` does not fail. It leaves the column out of ``b``."""
        read = step.reads[column.table]
        if not (_makes_its_columns(step) and self._has(read.columns, column)) or self._has(read.named, column):
            return None
        targets = (edge.target for edge in step.edges_from.get(column, ()) if edge.flow.type == DIRECT)
        return next((each for each in targets if each and str(each.name).lower() == str(column.name).lower()), None)

    def _has(self, names: tuple[str, ...], column: Column) -> bool:
        key = column.table, id(names)
        if key not in self._columns:
            self._columns[key] = set(map(column.table.column, names))
        return column in self._columns[key]


def _is_copied(column: Column, step: Step) -> bool:
    return any(edge.flow == IDENTITY for edge in step.edges_from.get(column, ()))


def _makes_its_columns(step: Step) -> bool:
    return step.write.does in CREATING or bool(step.target and step.target.is_file)


def _may_write(column: Column, step: Step) -> bool:
    """Column lineage does not list a column that is given a constant."""
    sql = step.runs[-1].sql
    if step.is_exact or not sql:
        return True
    return sql_words.inserts_by_position(sql) or sql_words.words_in(str(column.name)) <= sql_words.words_in(sql)


def _is_only_in_the_text(column: Column, step: Step) -> bool:
    """No edge accounts for the word, so it may be in an unused CTE, a conflict key or a SELECT beside the rest."""
    if column in step.edges_from or column in step.edges_into:
        return False
    name, sql = str(column.name), step.runs[-1].sql
    if not (sql and sql_words.words_in(name) <= sql_words.words_in(sql)):
        return False
    if step.target is column.table and _makes_its_columns(step):
        return False
    ends = ((wire.field.lower(), str(wire.column).lower()) for each in step.siblings for wire in each.wires)
    return not any(name.lower() in pair for pair in ends)
