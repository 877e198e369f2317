"""The answer to `diff`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from airflow_ol_ext._terminal import counted
from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._model import Column, Job
from airflow_ol_ext.graph._names import Patterns
from airflow_ol_ext.graph._walk import Hop

BREAKING, CHANGED, EXPOSED, ADDED, LOST, UNCHECKED = KINDS = (
    *("breaking", "changed", "exposed"),
    *("added", "lost", "unchecked"),
)
"""From the worst down. ``lost`` is what could be checked before the change, and no longer can."""


class Waiver(NamedTuple):
    name: str
    """A task, a DAG, a table, a column or a pattern."""
    reason: str

    def covers(self, finding: Finding) -> bool:
        names = Patterns([self.name])
        by_column = bool(finding.columns) and all(map(names.has_column, finding.columns))
        return by_column or names.has_job(finding.job.name, finding.job.dag)

    def covers_spot(self, spot: BlindSpot) -> bool:
        """By its task or DAG, or by the file that its message begins with."""
        name = spot.job or spot.message.partition(" changed, ")[0]
        return Patterns([self.name, f"{self.name}.*"] if spot.job else [self.name]).has_name(name)


class Finding(NamedTuple):
    kind: str
    job: Job
    message: str
    """It follows the job's name."""
    place: tuple[str, int | None] = ("", None)
    columns: Sequence[Column] = ()
    """Those that it is about: some of one table, or whole tables."""
    cause: Job | None = None
    """The job whose edit breaks this one."""
    hops: Sequence[Hop] = ()
    waiver: Waiver | None = None

    @property
    def where(self) -> str:
        return ":".join(str(part) for part in self.place if part)

    @property
    def reached(self) -> dict[Column, Hop]:
        """Each column downstream, with its first hop. A table as a whole where its columns are not known."""
        found: dict[Column, Hop] = {}
        for hop in self.hops:
            if hop.column and hop.column not in self.columns and hop.column.table.whole not in self.columns:
                found.setdefault(hop.column, hop)
        return found

    @property
    def readers(self) -> list[Job]:
        return [job for job in dict.fromkeys(hop.edge.step.job for hop in self.hops) if job is not self.job]

    def to_dict(self) -> dict[str, Any]:
        first = self.columns[0].to_dict() if self.columns else {}
        return {
            "kind": self.kind,
            **self.job.to_dict(),
            "message": self.message,
            "file": self.place[0] or None,
            "line": self.place[1],
            "table": first.get("table"),
            "table_namespace": first.get("namespace"),
            "columns": [column.name for column in self.columns if column.name],
            "caused_by": self.cause and self.cause.name,
            "downstream": [
                {**column.to_dict(), "job": hop.edge.step.job.name, "table_level": hop.flow.table_level}
                for column, hop in self.reached.items()
            ],
            "downstream_jobs": [job.to_dict() for job in self.readers],
            **({"waiver": self.waiver._asdict()} if self.waiver else {}),
        }


def listed(columns: Sequence[Column]) -> str:
    first, *others = columns
    return ", ".join([str(first), *(str(each.name if each.table is first.table else each) for each in others)])


@dataclass(frozen=True)
class Diff:
    findings: list[Finding]
    """Worst first, with those that are waived."""
    edges: dict[str, list[dict[str, Any]]]
    hiding: dict[BlindSpot, Waiver | None]
    """The blind spots that bear on what changed."""
    tasks: dict[str, list[Any]]
    stale_waivers: list[Waiver]
    lacks_schemas: bool = False
    """A scan did not know the columns of a table that the change reaches."""

    def of(self, *kinds: str) -> list[Finding]:
        return [each for each in self.findings if each.kind in kinds and not each.waiver]

    @property
    def blind_spots(self) -> list[BlindSpot]:
        return [spot for spot, waiver in self.hiding.items() if not waiver]

    @property
    def waived(self) -> list[Finding]:
        return [each for each in self.findings if each.waiver]

    @property
    def is_complete(self) -> bool:
        return not (self.hiding or any(each.kind in (LOST, UNCHECKED) for each in self.findings))

    def fails(self, kinds: Collection[str]) -> bool:
        if UNCHECKED in kinds:
            return bool(self.blind_spots or self.of(LOST, *kinds))
        return bool(self.of(*kinds))

    def summary(self) -> str:
        failing, unchecked = ({each.job for each in self.of(*kinds)} for kinds in ([BREAKING], [LOST, UNCHECKED]))
        changed = [column for each in self.of(CHANGED) for column in (*each.columns, *each.reached)]
        tables = len({column.table for column in changed})
        waived = len(self.waived) + len(self.hiding) - len(self.blind_spots)
        sentences = {
            f"{counted(len(failing), 'task')} will fail.": failing,
            f"Values change in {counted(tables, 'table')}." if tables else "A query's result changes.": self.of(
                CHANGED
            ),
            f"Sensitive data newly arrives raw in {counted(len(self.of(EXPOSED)), 'place')}.": self.of(EXPOSED),
            f"{counted(len(self.of(ADDED)), 'addition')}.": self.of(ADDED),
            f"{counted(len(unchecked), 'task')} could not be checked.": unchecked,
            f"{counted(len(self.blind_spots), 'blind spot')} may hide more.": self.blind_spots,
            "The change is not known to be safe.": not (failing or self.is_complete),
            f"{waived:,} waived.": waived,
            "Some tables' columns are not known: give --schemas.": self.lacks_schemas,
        }
        return " ".join(sentence for sentence, holds in sentences.items() if holds) or "Nothing is affected."

    def to_dict(self) -> dict[str, Any]:
        lists = {kind: self.of(kind) for kind in (BREAKING, CHANGED, EXPOSED, ADDED)}
        lists |= {UNCHECKED: self.of(LOST, UNCHECKED), "waived": self.waived}
        return {
            "summary": self.summary(),
            "complete": self.is_complete,
            **{key: [each.to_dict() for each in findings] for key, findings in lists.items()},
            "blind_spots": [spot.to_dict() | {"waived": bool(waiver)} for spot, waiver in self.hiding.items()],
            "stale_waivers": [waiver._asdict() for waiver in self.stale_waivers],
            "edges": self.edges,
            "tasks": self.tasks,
        }
