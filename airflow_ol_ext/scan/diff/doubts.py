"""What could not be checked."""

import re
from collections.abc import Iterator

from airflow_ol_ext.graph._model import Table
from airflow_ol_ext.scan.diff.findings import BREAKING, LOST, UNCHECKED, Finding
from airflow_ol_ext.scan.diff.pairing import Pairing
from airflow_ol_ext.scan.diff.side import Side, Version, family_of, in_doubt

_MISTAKE = re.compile(r"^(?:\S+, line \d+: )?(?:Syntax|Indentation|Tab|Name)Error: ")
"""No package or variable that a CI job lacks causes these."""


def doubts_in(pairing: Pairing) -> list[Finding]:
    kinds = (_lost, _hidden_edits, _unknown_jobs, _unheard_of_tables, _constraints, _lost_orders, _old_ids)
    return [finding for kind in kinds for finding in kind(pairing)]


def _lost(pairing: Pairing) -> Iterator[Finding]:
    for old, new in (*((each, each) for each in pairing.gone), *((edit.old, edit.new) for edit in pairing.edits)):
        why = pairing.unknown.get(old.job)
        if not why and old.steps and in_doubt(new.steps) and not (in_doubt(old.steps) or new.code.faults):
            why = next(iter(new.runs[-1].problems), "its columns are not known")
        if why and _MISTAKE.search(why):
            yield Finding(BREAKING, new.job, f"is in a file that cannot be imported: {why}", new.place_of())
        elif why:
            message = f"was known, and no longer is: {why}"
            yield Finding(LOST, new.job, message, new.place_of(), pairing.new.wholes_like(old.writes))


def _hidden_edits(pairing: Pairing) -> Iterator[Finding]:
    for edit in (each for each in pairing.edits if each.old.job not in pairing.unknown):
        old, new, why = edit.old, edit.new, edit.what_is_not_shown()
        if not why and (unseen := new.why_unknown or old.why_unknown) and edit.has_other_sql:
            why = f"its SQL changed, and not all of it can be followed: {unseen}"
        if why and (not (old.touches_no_data and new.touches_no_data) or _steers_data(new, pairing.new)):
            tables = [*new.writes, *(() if edit.has_same_sql else pairing.new.written_by_callers(new))]
            yield Finding(UNCHECKED, new.job, why, new.place_of(), pairing.new.wholes_like(tables))


def _steers_data(version: Version, side: Side) -> bool:
    """What a function returns may be a later task's argument, or decide whether that runs."""
    later = (each for each in side.versions.values() if each.job.dag == version.job.dag and not each.touches_no_data)
    is_function = re.search("Python|Decorated|Branch|ShortCircuit", version.job.operator or "")
    return bool(is_function) and any(version.job in side.ancestors(each) for each in later)


def _unknown_jobs(pairing: Pairing) -> Iterator[Finding]:
    said = {each.code.file for each in pairing.gone if each.job in pairing.unknown}
    for versions, what in ((pairing.fresh, "is new"), (pairing.gone, "is removed")):
        for each in (each for each in versions if each.why_unknown and each.job not in pairing.unknown):
            if not each.code.is_file:
                message = f"{what}, and what it uses is not known: {each.why_unknown}"
                yield Finding(UNCHECKED, each.job, message, each.place_of())
            elif each.code.file not in said:
                message = f"{'cannot' if versions is pairing.fresh else 'could not'} be read: {each.why_unknown}"
                yield Finding(UNCHECKED, each.job, message, each.place_of())


def _unheard_of_tables(pairing: Pairing) -> Iterator[Finding]:
    """A misspelt name, perhaps."""

    def is_unheard_of(table: Table) -> bool:
        is_known = table.has_all_columns or table.writers or table.is_file or family_of(table) in pairing.old.tables
        return not is_known and table.namespace in pairing.new.with_schemas

    for version in (*pairing.fresh, *(edit.new for edit in pairing.edits if not edit.has_same_sql)):
        for table in filter(is_unheard_of, version.reads):
            message = f"now reads {table.label}, which is in no schema and which no task writes"
            yield Finding(UNCHECKED, version.job, message, version.place_of(table.name))


def _constraints(pairing: Pairing) -> Iterator[Finding]:
    for edit in pairing.edits if pairing.old.is_scan and pairing.new.is_scan else ():
        words = {each.partition(" ")[0] for each in {*edit.old.code.constraints} ^ {*edit.new.code.constraints}}
        differing = {*edit.old.code.constraints} - {*edit.new.code.constraints}
        for word in sorted({each.split()[0] for each in differing if each.endswith(" named")} & edit.new.words):
            message = f"names {word}, which the schemas define differently or no longer have"
            yield Finding(UNCHECKED, edit.new.job, message, edit.new.place_of(word))
        for old in (each for each in edit.old.writes if each.name.rpartition(".")[2].casefold() in words):
            if (table := edit.counterpart(old)) and old.has_all_columns and table.has_all_columns:
                message = f"writes {table.label}, whose constraints or defaults changed"
                yield Finding(UNCHECKED, edit.new.job, message, edit.new.place_of(table.name))


def _lost_orders(pairing: Pairing) -> Iterator[Finding]:
    """A task no longer waits for one that writes a table of its own."""
    now = {edit.old.job: edit.new for edit in pairing.edits}
    dags = {edit.new.job.dag for edit in pairing.edits if edit.old.code.upstream != edit.new.code.upstream}
    for edit in pairing.edits if pairing.old.is_scan and pairing.new.is_scan else ():
        if edit.new.job.dag in dags:
            before, after = pairing.old.ancestors(edit.old), pairing.new.ancestors(edit.new)
            writers = [now[job] for job in before if job in now and now[job].job not in after]
            for writer in sorted(writers, key=lambda each: each.job.name):
                if shared := [table for table in writer.writes if table in edit.new.tables]:
                    message = f"no longer waits for {writer.job.name}, which writes {shared[0].label}"
                    yield Finding(UNCHECKED, edit.new.job, message, edit.new.place_of())


def _old_ids(pairing: Pairing) -> Iterator[Finding]:
    """Of a sensor, a branch or an ``xcom_pull``. One that was edited has a finding for that."""
    jobs = {name for job in pairing.new.versions for name in (job.name, job.dag)}
    jobs |= {name for job in pairing.unknown for name in (job.name, job.dag)}
    for edit in (each for each in pairing.edits if each.new.code.is_scanned):
        gone = [name for name in edit.old.code.names_jobs if name not in jobs]
        if gone and edit.old.code.hash == edit.new.code.hash and not edit.what_is_not_shown():
            for name in gone:
                yield Finding(BREAKING, edit.new.job, f"names {name}, which is renamed or gone", edit.new.place_of())
