"""The answer to `trace` and to `impact`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._checks import Checks, FailedCheck
from airflow_ol_ext.graph._failures import NOT_KNOWN, Failure
from airflow_ol_ext.graph._flows import DIRECT, GAP_REASONS, INDIRECT, UNKNOWN, USE
from airflow_ol_ext.graph._folds import folds_on, left_out
from airflow_ol_ext.graph._model import FAILED, UNFINISHED, Column, Job, Run, Step
from airflow_ol_ext.graph._walk import Hop


class HopDetails:
    """What is said of a hop's runs. Many hops have the same."""

    def __init__(self) -> None:
        self._checks = Checks()
        self._known: dict[tuple[Step, int], tuple[list[FailedCheck], dict[str, Any]]] = {}

    def failed_checks(self, hop: Hop) -> list[FailedCheck]:
        return self._details(hop)[0]

    def to_dict(self, hop: Hop) -> dict[str, Any]:
        edge = hop.edge
        return {
            **(hop.column.to_dict() if hop.column else {"namespace": None, "table": None, "column": None}),
            **hop.flow.to_dict(),
            "depth": hop.depth,
            "via": hop.origin.to_dict(),
            "edge": {
                **edge.flow.to_dict(),
                "whole_dataset": edge.target is not None and edge.target.name is None,
                "description": edge.description or None,
            },
            "gap": edge.gap and {"reason": edge.gap, "message": GAP_REASONS[edge.gap]},
            **self._details(hop)[1],
        }

    def _details(self, hop: Hop) -> tuple[list[FailedCheck], dict[str, Any]]:
        step = hop.edge.step
        if (step, hop.bits) not in self._known:
            run = hop.run
            checks = self._checks.around(step, run)
            self._known[step, hop.bits] = (
                checks,
                {
                    "jobs": [run.job] if run.job else [],
                    "run": {**run.to_dict(), "rows": run.rows_in(step.target)} if run.job else None,
                    "run_count": hop.bits.bit_count() + left_out(hop.runs if folds_on([step]) else ()),
                    "from_failed_run": run.state in (FAILED, UNFINISHED),
                    "failed_checks": [check.to_dict() for check in checks],
                },
            )
        return self._known[step, hop.bits]


@dataclass(frozen=True)
class Trail:
    """Everything upstream, or downstream, of some columns. Hops are listed nearest first."""

    columns: list[Column]
    upstream: bool
    hops: list[Hop]
    blind_spots: list[BlindSpot]
    cut_short: bool = False
    """There is more beyond the depth that was asked for."""
    direct_only: bool = False
    failures: list[Failure] = field(default_factory=list)
    is_past: bool = True
    """It follows what runs did, and not what today's code would do."""
    notes: list[str] = field(default_factory=list)
    details: HopDetails = field(default_factory=HopDetails, repr=False)

    @cached_property
    def direct(self) -> list[Hop]:
        """The value flows all the way."""
        return self._between_columns(DIRECT)

    @cached_property
    def indirect(self) -> list[Hop]:
        """Some step is a join, a filter, a grouping, an order or a condition."""
        return self._between_columns(INDIRECT)

    @cached_property
    def untyped(self) -> list[Hop]:
        """The columns are known, but not whether the value flows."""
        return self._between_columns(UNKNOWN)

    @cached_property
    def uses(self) -> list[Hop]:
        """A job needs the column and passes it on to no table: a check, or a job that only writes or names it."""
        return self._between_columns(USE)

    @cached_property
    def table_level(self) -> list[Hop]:
        """At or past a step whose columns are not known. That step has an ``edge.gap``."""
        return [hop for hop in self.hops if hop.flow.table_level]

    @property
    def will_fail(self) -> list[Failure]:
        """If the column is dropped or renamed."""
        return [failure for failure in self.failures if failure.is_sure]

    @property
    def may_fail(self) -> list[Failure]:
        return [failure for failure in self.failures if not failure.is_sure]

    @cached_property
    def jobs(self) -> dict[Job, list[Run]]:
        """Each with the newest run of each of its statements on the trail."""
        found: dict[Job, dict[tuple[str | None, float], Run]] = {}
        for hop in {(hop.edge.step, hop.bits): hop for hop in self.hops if hop.edge.step.job.name}.values():
            run = hop.run
            found.setdefault(hop.edge.step.job, {})[run.run_id, run.seconds] = run
        return {job: sorted(runs.values(), key=lambda run: -run.seconds) for job, runs in found.items()}

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.jobs.values() for run in runs]

    @property
    def is_complete(self) -> bool:
        """Whether all that the events hold is here, with its columns and types."""
        is_in_doubt = any(failure.certainty == NOT_KNOWN for failure in self.failures)
        return not (self.untyped or self.table_level or is_in_doubt or self.blind_spots or self.cut_short)

    def to_dict(self) -> dict[str, Any]:
        return {key: list(value) if isinstance(value, map) else value for key, value in lazy_dict(self).items()}

    def _between_columns(self, type_name: str) -> list[Hop]:
        return [hop for hop in self.hops if hop.flow.type == type_name and not hop.flow.table_level]


def lazy_dict(trail: Trail) -> dict[str, Any]:
    """`Trail.to_dict`, with the hops made one by one, so that a huge answer can be printed in little memory."""
    impact = {
        "affected": bool(trail.hops),
        "will_fail": map(Failure.to_dict, trail.will_fail),
        "may_fail": map(Failure.to_dict, trail.may_fail),
        "uses": map(trail.details.to_dict, trail.uses),
    }
    return {
        "columns": [column.to_dict() for column in trail.columns],
        "direction": "upstream" if trail.upstream else "downstream",
        **({} if trail.upstream else impact),
        "complete": trail.is_complete,
        "direct_only": trail.direct_only,
        "cut_short": trail.cut_short,
        **{
            kind: map(trail.details.to_dict, getattr(trail, kind))
            for kind in ("direct", "indirect", "untyped", "table_level")
        },
        "jobs": [
            {**job.to_dict(), **run.to_dict(), "job": run.job, "sql": run.sql, "problems": list(run.problems)}
            for job, runs in trail.jobs.items()
            for run in runs
        ],
        "notes": trail.notes,
        "blind_spots": [spot.to_dict() for spot in trail.blind_spots],
    }
