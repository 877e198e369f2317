"""The answer to `coverage`: how much the events say of each Airflow task."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._fixes import FIXES, UNSEEN, fix_of
from airflow_ol_ext.graph._flows import GAP_REASONS
from airflow_ol_ext.graph._model import STOCK, SUCCEEDED, UNWATCHED, WATCHED, Hidden, Job, Lineage, Run, Step
from airflow_ol_ext.graph._names import Patterns

UNKNOWN, TABLE, COLUMN, NO_DATA = LEVELS = "unknown", "table", "column", "no_data"
"""From the worst up."""

_ONLY_STEERS = re.compile(
    r"(?:Empty|Dummy|Smooth|LatestOnly|TriggerDagRun|Email|BranchDateTime|BranchDayOfWeek)Operator"
    r"|(?:Time|TimeDelta|DateTime|DayOfWeek|Wait|ExternalTask)Sensor(?:Async)?|ExternalTaskMarker"
)
_NOT_WATCHED = {STOCK: "stock", UNWATCHED: "not_watched"}
_GAPS = (
    "extraction_error",
    "python",
    "xcom",
    "no_column_lineage",
    "unmapped_input",
    "no_outputs",
    "no_inputs",
    "untyped",
)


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
        hidden[part.job][part] = runs
    jobs = (job for job in (*lineage.jobs, *lineage.idle) if job.exists and job.operator is not None)
    tasks = [_judged(job, hidden) for job in jobs if wanted.has_job(job.name, job.dag)]
    return Coverage(
        sorted(tasks, key=lambda each: (each.job.dag or "", LEVELS.index(each.level), each.job.name)), blind_spots
    )


def _judged(job: Job, hidden: dict[Job, dict[Hidden, list[Run]]]) -> TaskCoverage:
    """By the worst of its current runs. Those from before an upgrade do not count against it."""
    current = [run for run in job.runs if run.is_current]
    witness = max((run.witness for run in current if run.state == SUCCEEDED), default=STOCK)
    runs = {run for run in current if run.witness >= witness}
    witness = max((run.witness for run in runs), default=STOCK)
    runs.update(run for child in job.children for run in child.runs if run.is_current)
    family = (job, *job.children)
    parts = [part for each in family for part, its in hidden[each].items() if not runs.isdisjoint(its)]
    steps = [step for each in family for step in each.steps if not runs.isdisjoint(step.runs)]

    def because(level: str, cause: str, message: str) -> TaskCoverage:
        is_ours_better = witness == STOCK and cause != "idle_job" and not job.children
        return TaskCoverage(job, level, cause, message, FIXES["stock" if is_ours_better else cause] or None)

    if part := max(parts, key=lambda each: each.cause in UNSEEN, default=None):
        found = because(UNKNOWN, "extraction_error", part.message)
        return found._replace(cause=part.cause, fix=fix_of(part)) if part.cause != found.cause else found
    if steps:
        gap = min(_gaps(steps), key=_GAPS.index, default=None)
        return (
            because(COLUMN if gap == "untyped" else TABLE, gap, GAP_REASONS[gap]) if gap else TaskCoverage(job, COLUMN)
        )
    if _ONLY_STEERS.fullmatch(job.operator or ""):
        return TaskCoverage(job, NO_DATA)
    if not job.runs:
        return because(UNKNOWN, "idle_job", "it has not run yet")
    if not any(run.state == SUCCEEDED for run in runs):
        return because(UNKNOWN, "no_success", f"it reports nothing, and its last run is {job.runs[-1].state}")
    if witness == WATCHED:
        return TaskCoverage(job, NO_DATA)
    return because(UNKNOWN, _NOT_WATCHED[witness], "it reports nothing, and was not watched")


def _gaps(steps: list[Step]) -> Iterator[str]:
    for step in steps:
        yield from (link.gap for link in step.links if link.gap in _GAPS)
        if any(not wire.field for wire in step.wires):
            yield "no_column_lineage"
