"""Which job of the old side is which of the new. A renamed one is known by its work."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from airflow_ol_ext.graph._model import FAILED, Job
from airflow_ol_ext.graph._names import without_date
from airflow_ol_ext.scan.diff.edits import Edit
from airflow_ol_ext.scan.diff.side import Side, Version, family_of


def _work_of(version: Version) -> Hashable:
    code = version.code
    work = without_date(version.sql), code.hash, code.arguments, frozenset(map(family_of, version.tables))
    return work if any(work) else None


_LIKENESSES: tuple[Callable[[Version], Hashable], ...] = (
    lambda version: (version.job.namespace, version.job.name),
    lambda version: version.job.name,
)
_OF_RENAMED_TASKS: tuple[Callable[[Version], Hashable], ...] = (
    _work_of,
    lambda version: version.job.dag and (version.job.dag, version.job.name.rpartition(".")[2]),  # In another group.
    lambda version: frozenset(map(family_of, version.writes)),
    lambda version: not version.writes and frozenset(map(family_of, version.reads)),
)


class Pairing:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.edits: list[Edit] = []
        self.gone, self.fresh = list(old.versions.values()), list(new.versions.values())
        for key_of in _LIKENESSES:
            self._pair_by(key_of)
        for key_of in _OF_RENAMED_TASKS:  # SQL knows a view or a routine by its name.
            self._pair_by(key_of, only_tasks=True)
        # Runs tell of a view only while some task reads it, and a scan only while some task reaches its database.
        shared = (
            {each[0] for each in old.tables} & {each[0] for each in new.tables} if old.is_scan and new.is_scan else ()
        )
        self.gone, self.fresh = (
            [each for each in left if not each.job.kind or each.job.namespace in shared]
            for left in (self.gone, self.fresh)
        )
        self.unknown: dict[Job, str] = {each.job: why for each in self.gone if (why := self._why_not_seen(each))}
        """The old side's jobs of which the new side does not say what they write, each with the reason."""
        self.unknown |= {edit.old.job: edit.new.why_unknown for edit in self.edits if _is_hidden(edit)}

    def to_dict(self) -> dict[str, list[Any]]:
        names = ((edit.old.job.name, edit.new.job.name) for edit in self.edits)
        return {
            "added": [each.job.name for each in self.fresh if not each.code.is_file],
            "removed": [each.job.name for each in self.gone if each.job not in self.unknown and not each.code.is_file],
            "renamed": [{"from": old, "to": new} for old, new in names if old != new],
        }

    def _pair_by(self, key_of: Callable[[Version], Hashable], *, only_tasks: bool = False) -> None:
        waiting: dict[Hashable, list[Version]] = defaultdict(list)
        for version in (each for each in self.gone if not (only_tasks and each.job.kind)):
            waiting[key_of(version)].append(version)
        fresh = (each for each in self.fresh if not (only_tasks and each.job.kind))
        found = [Edit(waiting[key].pop(0), each) for each in fresh if (key := key_of(each)) and waiting[key]]
        paired = {version for edit in found for version in (edit.old, edit.new)}
        self.edits += found
        self.gone, self.fresh = ([each for each in left if each not in paired] for left in (self.gone, self.fresh))

    def _why_not_seen(self, version: Version) -> str:
        """Empty if the job has been removed."""
        job, lineage = version.job, self.new.lineage
        if self.new.is_scan:
            files = (each for each in self.new.versions.values() if each.code.is_file)
            return next((each.why_unknown for each in files if each.code.file == version.code.file), "")
        if any(each.name == job.name and not each.exists for each in lineage.jobs):
            return ""
        states = {run.state for each in lineage.jobs if each.dag == job.dag for run in each.runs}
        is_idle = any(each.name == job.name for each in (*lineage.idle, *lineage.mute))
        return "it has no run on the new side" if is_idle or (job.dag and (not states or FAILED in states)) else ""


def _is_hidden(edit: Edit) -> bool:
    was, now = (set(map(family_of, each.writes)) for each in (edit.old, edit.new))
    return bool(edit.new.why_unknown) and not (edit.old.why_unknown and was <= now)
