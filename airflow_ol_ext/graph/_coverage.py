"""The answer to `coverage`: how much the events say of each Airflow task."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._fixes import FIXES, UNSEEN, fix_of
from airflow_ol_ext.graph._flows import GAP_REASONS
from airflow_ol_ext.graph._loading.records import ONLY_STEERS
from airflow_ol_ext.graph._model import (
    DECLARED,
    KILLED,
    NARROW,
    SCANNED,
    STOCK,
    SUCCEEDED,
    WATCHED,
    Hidden,
    Job,
    Lineage,
    Run,
    Step,
)
from airflow_ol_ext.graph._names import Patterns

UNKNOWN, TABLE, COLUMN, NO_DATA = LEVELS = "unknown", "table", "column", "no_data"
"""From the worst up."""

_RUNS_A_FUNCTION = re.compile("Python|Decorated")
_FROM_PYTHON = frozenset({"python", "xcom", "no_inputs"})
_GAPS = (
    *("extraction_error", "python", "xcom", "no_column_lineage"),
    *("unmapped_input", "no_outputs", "no_inputs", "untyped"),
)
"""The first that a task has is given as its cause."""
_MESSAGES = GAP_REASONS | {
    "python": "values pass through its own code",
    "xcom": "it may write what an earlier task fetched",
    "no_inputs": "its values come from no dataset that it reports",
    "idle_job": "it has not run yet",
    "no_events": "it sends no events",
    "no_success": "it reports nothing, and has never succeeded",
    "not_watched": "what it sent to drivers, clients and programs was not watched",
}


class TaskCoverage(NamedTuple):
    job: Job
    level: str
    """``column``, ``table``, ``unknown`` or ``no_data``."""
    cause: str | None = None
    message: str | None = None
    fix: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return self.job.to_dict() | {"operator": self.job.operator or None} | dict(list(self._asdict().items())[1:])


@dataclass(frozen=True)
class Coverage:
    tasks: list[TaskCoverage]
    """By DAG, and the least known first."""
    blind_spots: list[BlindSpot]

    def count(self, *levels: str) -> int:
        return sum(task.level in levels for task in self.tasks)

    @property
    def share(self) -> float | None:
        """Of the tasks that may touch data, those that are known by column or by table. None if there are none."""
        return self._share_of(COLUMN, TABLE)

    @property
    def share_by_column(self) -> float | None:
        return self._share_of(COLUMN)

    def by_dag(self) -> "dict[str | None, Coverage]":
        found: dict[str | None, Coverage] = {}
        for task in self.tasks:
            found.setdefault(task.job.dag, Coverage([], [])).tasks.append(task)
        return found

    def to_dict(self) -> dict[str, Any]:
        return {
            **self._totals(),
            "dags": [{"dag": dag, **each._totals()} for dag, each in self.by_dag().items()],
            "tasks": [task.to_dict() for task in self.tasks],
            "complete": not self.blind_spots,
            "blind_spots": [spot.to_dict() for spot in self.blind_spots],
        }

    def _share_of(self, *levels: str) -> float | None:
        total = self.count(COLUMN, TABLE, UNKNOWN)
        return self.count(*levels) / total if total else None

    def _totals(self) -> dict[str, Any]:
        counts = {level: self.count(level) for level in LEVELS}
        return {"share": self.share, "share_by_column": self.share_by_column, "counts": counts}


def coverage_of(lineage: Lineage, wanted: Patterns, blind_spots: list[BlindSpot]) -> Coverage:
    hidden: dict[Job, dict[Hidden, list[Run]]] = defaultdict(dict)
    for part, runs in lineage.hidden.items():
        hidden[part.job] |= {} if part.cause == KILLED else {part: runs}
    tasks = [_judged(job, hidden) for job in lineage.jobs if job.exists and job.operator is not None]
    tasks += [_because(job, UNKNOWN, "idle_job") for job in lineage.idle]
    tasks += [_because(job, UNKNOWN, "no_events") for job in lineage.mute]
    tasks.sort(key=lambda each: (each.job.dag or "", LEVELS.index(each.level), each.fix or "", each.job.name))
    return Coverage([each for each in tasks if wanted.has_job(each.job.name, each.job.dag)], blind_spots)


def _judged(job: Job, hidden: dict[Job, dict[Hidden, list[Run]]]) -> TaskCoverage:
    """By the worst of its current runs. Those from before an upgrade do not count against it."""
    current = [run for run in job.runs if run.is_current]
    least = max((run.witness for run in current if run.state == SUCCEEDED), default=STOCK)
    runs = {run for run in current if run.witness >= least}
    witness = max((run.witness for run in runs), default=STOCK)
    runs.update(run for child in job.children for run in child.runs if run.is_current)
    family = (job, *job.children)
    parts = [part for each in family for part, its in hidden[each].items() if not runs.isdisjoint(its)]
    steps = [step for each in family for step in each.steps if not runs.isdisjoint(step.runs)]
    if part := max(parts, key=lambda each: (each.cause not in NARROW, each.cause in UNSEEN), default=None):
        found = TaskCoverage(job, UNKNOWN, part.cause, part.message, fix_of(part))
        if part.cause in NARROW and steps:  # A call to Slack takes nothing from what is known of its tables.
            known = _by_its_steps(job, steps, witness)
            found = found._replace(level=known.level) if known.cause in (None, "no_inputs") else known
    elif steps:
        found = _by_its_steps(job, steps, witness)
    elif ONLY_STEERS.fullmatch(job.operator or ""):
        found = TaskCoverage(job, NO_DATA)
    elif not any(run.state in (SUCCEEDED, DECLARED, SCANNED) for run in runs):
        return _because(job, UNKNOWN, "no_success")
    else:
        found = TaskCoverage(job, NO_DATA) if witness == WATCHED else _because(job, UNKNOWN, "not_watched")
    if found.cause and job.runs_programs and not parts:
        return found._replace(fix=FIXES["producer"])
    return found._replace(fix=FIXES["stock"]) if found.cause and witness == STOCK else found


def _by_its_steps(job: Job, steps: list[Step], witness: int) -> TaskCoverage:
    if gap := min((gap for step in steps for gap in _gaps(step)), key=_GAPS.index, default=None):
        return _because(job, COLUMN if gap == "untyped" else TABLE, gap)
    if witness != WATCHED and _RUNS_A_FUNCTION.search(job.operator or ""):
        return _because(job, COLUMN, "not_watched")
    return TaskCoverage(job, COLUMN)


def _gaps(step: Step) -> Iterator[str]:
    """A write that has edges is known by column, though values from Python may have a part in it too."""
    gaps = {link.gap for link in step.links if link.gap and link.gap in _GAPS}
    wired = (wire.column for each in step.siblings if each.target is step.target for wire in each.wires if wire.field)
    if gaps & _FROM_PYTHON and step.is_exact and not set(step.write.columns).isdisjoint(wired):
        gaps -= _FROM_PYTHON
    yield from gaps
    if any(not wire.field for wire in step.wires):
        yield "no_column_lineage"


def _because(job: Job, level: str, cause: str) -> TaskCoverage:
    return TaskCoverage(job, level, cause, _MESSAGES[cause], FIXES[cause])
