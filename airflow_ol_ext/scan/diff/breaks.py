"""What will fail after the change, and did not before.

A task that was resolved against the changed tables has the engine's own word for it, in its faults. One that has not
run since, or whose tables' columns are not all known, still names what is gone.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from airflow_ol_ext.graph._failures import NOT_KNOWN, failures_of
from airflow_ol_ext.graph._model import CREATING, FILLING, Column, Job, Step, Table
from airflow_ol_ext.graph._names import without_date
from airflow_ol_ext.lineage.sql_text import on_one_line
from airflow_ol_ext.scan.diff import quiet_uses
from airflow_ol_ext.scan.diff.findings import BREAKING, UNCHECKED, Finding
from airflow_ol_ext.scan.diff.pairing import Pairing
from airflow_ol_ext.scan.diff.side import MAKING, Family, Version, family_of, folded
from airflow_ol_ext.scan.outline import Routine, calls_in, routines_dropped_in, stray_commas

_NOT_WRITTEN = "is no longer written"
_PERHAPS_GONE = "is gone, unless a * gives it"
_FAULT = re.compile(r"line (\d+): (.*?): (.*)")
_OF_THE_ROW = re.compile(r'(?i)\b(?:new|old)\."?(\w+)')
_MISFIT = re.compile(r"the copy to (\S+) goes by position.*(it has \d+ values for \d+ columns)")
_BAD_TEMPLATE = re.compile(r"TemplateSyntaxError: .*(?=\))|there is no template [^\s)]+")


class _Loss(NamedTuple):
    what: str
    """It follows the name of the column or the table."""
    cause: Job | None = None


class Breaks:
    def __init__(self, pairing: Pairing) -> None:
        old, new = self._old, self._new = pairing.old, pairing.new
        self._unknown = pairing.unknown.keys()
        self._edits = {edit.new.job: edit for edit in pairing.edits}
        known = (*pairing.gone, *(edit.old for edit in pairing.edits))
        self._judged = [each for each in known if each.job not in self._unknown]
        self._losses = {family: self._lost_in(family) for family in new.tables if family in old.tables}

    def findings(self) -> list[Finding]:
        found: dict[tuple[Job, str], Finding] = {}
        by_faults = (each for version in self._new.versions.values() for each in self._faults(version))
        for name, finding in (
            *by_faults,
            *self._users_of_losses(),
            *self._misfits(),
            *self._calls(),
            *self._triggers(),
        ):
            found.setdefault((finding.job, name), finding)
        said = {each.job for each in found.values()}
        quiet = {(each.job, each.message): each for each in self._quiet_uses() if each.job not in said}
        return [*found.values(), *quiet.values()]

    def diminished(self) -> list[Table]:
        """Those that have lost something, though no known job may miss it."""
        return [table for family, losses in self._losses.items() if losses for table in self._new.tables[family]]

    def _is_edited(self, job: Job) -> bool:
        return job not in self._edits or not self._edits[job].has_same_sql

    def _is_reshaped(self, table: Table) -> bool:
        """Its columns differ, and did not merely become known."""
        family = family_of(table)
        old, new = self._old.columns_of(family), self._new.columns_of(family)
        makers = (step.job for step in self._new.writes.get(family, ()) if step.write.does in MAKING)
        return old != new if old and new else any(map(self._is_edited, makers))

    def _lost_in(self, family: Family) -> dict[str | None, _Loss]:
        """None stands for the table."""
        old, new = self._old.writes.get(family, []), self._new.writes.get(family, [])
        found = self._unwritten(old, new) | self._unlisted(family)
        return found | {name: loss for name, loss in _removed(new).items() if name not in _removed(old)}

    def _unwritten(self, old: list[Step], new: list[Step]) -> dict[str | None, _Loss]:
        if not self._unknown.isdisjoint(step.job for step in old):
            return {}
        filler = next((step.job for step in old if step.fills), None)
        if filler and not any(step.fills for step in new):
            return {None: _Loss(_NOT_WRITTEN, filler)}
        found: dict[str | None, _Loss] = {}
        if not any(step.write.unknown or self._new.versions[step.job].code.faults for step in new):
            filled = _written(new, FILLING)
            found |= {
                name: _Loss(_NOT_WRITTEN, job) for name, job in _written(old, FILLING).items() if name not in filled
            }
        makers = [step for step in new if step.write.does in MAKING]
        is_open = any(step.write.unknown for step in makers)
        if _makes(new) and (not is_open or all(step.write.unknown for step in old if step.write.does in MAKING)):
            made, what = _written(new, MAKING), _PERHAPS_GONE if is_open else "is gone"
            found |= {name: _Loss(what, job) for name, job in _written(old, MAKING).items() if name not in made}
        return found

    def _unlisted(self, family: Family) -> dict[str | None, _Loss]:
        """By the schemas."""
        was, now, steps = self._old.columns_of(family), self._new.columns_of(family), self._new.writes.get(family, [])
        if now and self._is_reshaped(self._new.tables[family][-1]):
            had = was or sorted(folded(name for each in self._old.tables[family] for name in each.columns))
            maker = next((step.job for step in steps if step.write.does in MAKING and self._is_edited(step.job)), None)
            return {name: _Loss("is gone", maker) for name in had if name not in now}
        is_given = self._old.is_scan and self._new.is_scan and family[0] in self._new.with_schemas
        is_made = _makes(steps) or _makes(self._old.writes.get(family, []))
        return {None: _Loss("is no longer in the schemas")} if was and not now and is_given and not is_made else {}

    def _users_of_losses(self) -> Iterator[tuple[str, Finding]]:
        for family, losses in self._losses.items():
            for table in self._new.tables[family] if losses else ():
                for name, loss in [(None, losses[None])] if None in losses else losses.items():
                    if name is None or name in folded(table.columns):
                        yield from self._users_of(table.column(name) if name else table.whole, loss)

    def _users_of(self, column: Column, loss: _Loss) -> Iterator[tuple[str, Finding]]:
        for failure in failures_of([column], self._new.code):
            is_own, is_table = failure.column is column, column.name is None
            is_read = is_own and (failure.step.target is not column.table if is_table else failure.is_sure)
            is_harmless = loss.what == _NOT_WRITTEN and not is_read
            if is_harmless or (failure.job is loss.cause and failure.step.target is column.table):
                continue
            message = f"{failure.reason}: {column} {loss.what}"
            if plain := re.fullmatch(r"(\w+) (?:it|its table)", failure.reason):
                message = f"{plain[1]} {column}, which {loss.what}"
                message = message if is_own else f"{plain[1]} {failure.column}, which needs {column}: that {loss.what}"
            word = failure.column.name or _last_word(failure.column.table.name)
            version = self._new.versions.get(failure.job)
            kind = BREAKING if failure.certainty != NOT_KNOWN or (is_own and is_table) else UNCHECKED
            kind = UNCHECKED if loss.what == _PERHAPS_GONE else kind
            place = version.place_of(word) if version else ("", None)
            yield word.casefold(), Finding(kind, failure.job, message, place, [column], loss.cause)

    def _quiet_uses(self) -> Iterator[Finding]:
        for family, losses in self._losses.items():
            old, tables = self._old.tables[family][-1], self._new.tables[family]
            lost = [name for name, loss in losses.items() if name and (old.is_file or loss.what != _NOT_WRITTEN)]
            for name in sorted(folded(old.columns).intersection(lost)):
                yield from (each for edit in self._edits.values() for each in quiet_uses.by_name(edit, old, name))
            if (gained := self._gained_by(family)) is not None or lost:
                for job, table in {(step.job, each): 0 for each in tables for step in (*each.readers, *each.writers)}:
                    if job in self._edits and not job.kind:
                        yield from quiet_uses.by_whole_rows(self._edits[job].new, table, lost, gained or [])

    def _gained_by(self, family: Family) -> list[str] | None:
        """None if its columns are as they were."""
        was, now = self._old.columns_of(family), self._new.columns_of(family)
        if was and now:
            return [name for name in now if name not in was] if was != now else None
        old, new = (_written(side.writes.get(family, []), MAKING) for side in (self._old, self._new))
        return [name for name, job in new.items() if name not in old and self._is_edited(job)] or None

    def _faults(self, version: Version) -> Iterator[tuple[str, Finding]]:
        edit = self._edits.get(version.job)
        known = {name for _, name, _ in _faults_of(edit.old)} if edit else set()
        fresh = [fault for fault in _faults_of(version) if fault[1] not in known]
        was_rendered = edit and not _BAD_TEMPLATE.search("\n".join(edit.old.unseen))
        if was_rendered and (found := _BAD_TEMPLATE.search("\n".join(version.unseen))):
            yield "", Finding(BREAKING, version.job, f"cannot be rendered: {found[0]}", version.place_of())
        for line, name, reason in fresh if fresh and self._may_newly_fail(version) else ():
            finding = Finding(BREAKING, version.job, f"will be refused: {reason}", version.place_of(name, line))
            for table in (each for its in version.tables for each in self._old.tables.get(family_of(its), ())):
                if (loss := self._losses[family_of(table)].get(name)) and name in folded(table.columns):
                    message = f"names {table.column(name)}, which {loss.what}"
                    finding = finding._replace(message=message, columns=[table.column(name)], cause=loss.cause)
            yield name, finding

    def _calls(self) -> Iterator[tuple[str, Finding]]:
        """Those that fit no routine, and did or are new. A bare name may also be that of a built-in function."""
        was = {each: version.job for version in self._judged for each in version.routines}
        now = {each for version in self._new.versions.values() for each in version.routines} - self._dropped_routines()
        is_given = self._old.is_scan and self._new.is_scan
        earlier = {call for _, call in self._old.calls_of([*was, *now])} if is_given else set()
        for version, call in self._new.calls_of([*was, *now]) if is_given else ():
            fitted, is_defined = next(filter(call.fits, was), None), any(map(call.is_named_like, now))
            if not any(map(call.fits, now)) and (fitted or (is_defined and call.schema and call not in earlier)):
                message = (
                    f"calls {call.name}, which {'takes other arguments' if is_defined else 'is no longer defined'}"
                )
                place, cause = version.place_of(call.name), was[fitted] if fitted else None
                yield call.name, Finding(BREAKING, version.job, message, place, cause=cause)

    def _dropped_routines(self) -> set[Routine]:
        """Those of the schemas that a task now drops. One that a task defines is taken to be made again."""
        versions = self._new.versions.values()
        edited = (each for each in versions if not each.job.kind and self._is_edited(each.job))
        dropped = [routine for each in edited for routine in routines_dropped_in(each.sql)]
        remade = [routine for each in versions if dropped and not each.job.kind for routine in each.routines]
        given = (routine for each in versions for routine in each.routines if any(map(routine.is_named_like, dropped)))
        return {each for each in given if not any(map(each.is_named_like, remade))}

    def _triggers(self) -> Iterator[tuple[str, Finding]]:
        """One that names a column of NEW or OLD that its table lacks has no fault, and does not read the table."""
        versions = self._new.versions.values()
        for trigger in (each for each in versions if each.job.kind == "trigger"):
            family = trigger.job.namespace, without_date(trigger.job.name.rpartition(".")[0])
            was, now = self._old.columns_of(family), self._new.columns_of(family)
            if was and was != now and (now or family not in self._new.tables):
                called = (each for each in versions if any(calls_in(trigger.sql, {its.name for its in each.routines})))
                named = _OF_THE_ROW.findall(on_one_line("\n".join(each.sql for each in (trigger, *called))))
                for name in sorted(folded(named).intersection(was).difference(now or ())):
                    column = self._old.tables[family][-1].column(name)
                    message = f"names {column}, which is gone"
                    yield name, Finding(BREAKING, trigger.job, message, trigger.place_of(), [column])

    def _may_newly_fail(self, version: Version) -> bool:
        """False where the old side could not have shown the fault."""
        if self._is_edited(version.job) or any(map(self._is_reshaped, version.tables)):
            return True
        families = [family_of(table) for table in version.tables if table.has_all_columns]
        return self._old.is_scan and all(map(self._old.columns_of, families))

    def _misfits(self) -> Iterator[tuple[str, Finding]]:
        """A table gains a column that some SQL is not ready for."""
        for family, tables in self._new.tables.items():
            was, now = self._old.columns_of(family), self._new.columns_of(family)
            if was and now and (gained := [name for name in now if name not in was]):
                yield from (each for table in tables for each in self._stars_over(table, set(was), gained))

    def _stars_over(self, table: Table, was: set[str], gained: list[str]) -> Iterator[tuple[str, Finding]]:
        for step in self._new.code.current(table.readers):
            read, version, target = step.reads[table], self._new.versions.get(step.job), step.target
            is_star = bool(read.columns) and folded((*read.columns, *read.named)) == was
            is_insert = step.write.does == "insert" and target and not target.is_file
            if is_star and is_insert and target and version and version.sql and not version.code.is_scanned:
                message = f"inserts * from {table.label}, which has gained {', '.join(gained)}"
                finding = Finding(BREAKING, step.job, message, version.place_of("*"), [table.whole])
                yield _last_word(target.name), finding


def _written(steps: list[Step], does: Collection[str]) -> dict[str, Job]:
    return {name.casefold(): step.job for step in steps if step.write.does in does for name in step.write.columns}


def _makes(steps: list[Step]) -> bool:
    return any(step.write.does in CREATING for step in steps)


def _removed(steps: list[Step]) -> dict[str | None, _Loss]:
    """What a job drops or renames, and does not make again."""
    found: dict[str | None, _Loss] = {}
    for step in sorted(steps, key=lambda each: (each.job.name, each.write.step)):
        write = step.write
        found |= {name.casefold(): _Loss("is dropped", step.job) for name in write.dropped}
        found |= {old.casefold(): _Loss(f"is renamed to {new}", step.job) for old, new in write.renamed}
        found |= {None: _Loss("is dropped", step.job)} if write.does == "drop" and not _makes(steps) else {}
        made = folded((*(write.columns if write.does in MAKING else ()), *(new for _, new in write.renamed)))
        found = {name: loss for name, loss in found.items() if name not in made or loss.cause is not step.job}
    return found


def _faults_of(version: Version) -> Iterator[tuple[int, str, str]]:
    """Each with its line, and the name that it is about, which no alias or date changes."""
    for fault in filter(None, (_FAULT.fullmatch(fault) for run in version.runs for fault in run.code.faults)):
        yield int(fault[1]), _last_word(fault[2]), f"{fault[3]} ({fault[2]})"
    for misfit in filter(None, (_MISFIT.search(problem) for run in version.runs for problem in run.problems)):
        yield 1, _last_word(misfit[1]), f"{misfit[2]} ({misfit[1]})"
    for line in stray_commas(version.sql, version.code.dialect):
        yield line, ",", "a comma has nothing after it"


def _last_word(name: str) -> str:
    return without_date(name.rpartition(".")[2]).casefold()
