"""From two graphs to their findings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.graph import ColumnNameError, LineageGraph
from airflow_ol_ext.graph._audit import RAW, Arrival
from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._coverage import NO_DATA, UNKNOWN
from airflow_ol_ext.graph._model import FAILED, Column, Job, Table
from airflow_ol_ext.scan.diff.breaks import Breaks
from airflow_ol_ext.scan.diff.edits import Edit, edges_of, pair_up
from airflow_ol_ext.scan.diff.findings import ADDED, BREAKING, CHANGED, EXPOSED, KINDS, LOST, UNCHECKED, Diff, Finding
from airflow_ol_ext.scan.diff.options import DiffOptions
from airflow_ol_ext.scan.diff.side import Side, Version, family_of, folded, in_doubt


def compare(
    old: LineageGraph, new: LineageGraph, options: DiffOptions | None = None, unread: Sequence[str] = ()
) -> Diff:
    """``unread`` has the files that differ, and of which neither graph shows anything."""
    with collector_paused():
        return _Comparison(Side(old), Side(new), options or DiffOptions()).diff(unread)


class _Comparison:
    def __init__(self, old: Side, new: Side, options: DiffOptions) -> None:
        self._old, self._new, self._options = old, new, options
        self._edits, self._gone, self._fresh = pair_up(old.versions.values(), new.versions.values())
        self._levels = {task.job: task for side in (old, new) for task in side.graph.coverage().tasks}
        self._edges: dict[str, list[dict[str, Any]]] = {"added": [], "removed": [], "changed": []}
        self._unknown: set[Job] = set()
        """The old side's jobs of which the new side does not say what they write."""

    def diff(self, unread: Sequence[str]) -> Diff:
        findings = [*self._lost(), *self._unchecked(), *self._writes(), *self._results(), *self._orders()]
        breaks = Breaks(self._old, self._new, self._edits, self._unknown).findings()
        # A task that fails is not known for that very reason. Unless it was edited, that is all that has changed.
        failing = {each.job for each in breaks if each.kind == BREAKING}
        as_before = {edit.new.job for edit in self._edits if edit.has_same_sql}
        findings = [
            each
            for each in findings
            if each.job not in failing or not (each.kind in (LOST, UNCHECKED) or each.job in as_before)
        ]
        findings = [*breaks, *map(self._followed, findings)]
        findings += self._exposures(findings)
        findings.sort(key=lambda each: (KINDS.index(each.kind), each.job.name))
        waivers, spots = self._options.waivers, [*self._unread(unread), *self._blind_spots(findings)]
        tasks: dict[str, list[Any]] = {
            "added": [each.job.name for each in self._fresh],
            "removed": [each.job.name for each in self._gone if each.job not in self._unknown],
            "renamed": [
                {"from": edit.old.job.name, "to": edit.new.job.name}
                for edit in self._edits
                if edit.old.job.name != edit.new.job.name
            ],
        }
        return Diff(
            [each._replace(waiver=next((one for one in waivers if one.covers(each)), None)) for each in findings],
            self._edges,
            {spot: next((one for one in waivers if one.covers_spot(spot)), None) for spot in spots},
            tasks,
            [waiver for waiver in waivers if not any([*map(waiver.covers, findings), *map(waiver.covers_spot, spots)])],
        )

    def _lost(self) -> Iterator[Finding]:
        for version in self._gone:
            if why := self._why_not_seen(version):
                self._unknown.add(version.job)
                yield Finding(LOST, version.job, why, version.place_of(), self._as_new(version.writes))
        for edit in self._edits:
            old, new = edit.old, edit.new
            is_hidden = self._why_unknown(new) and not self._why_unknown(old)
            if is_hidden or (
                self._why_unknown(new) and not set(map(family_of, old.writes)) <= set(map(family_of, new.writes))
            ):
                self._unknown.add(old.job)
            if old.job in self._unknown or (in_doubt(new.steps) and not (in_doubt(old.steps) or new.code.faults)):
                why = self._why_unknown(new) or next(iter(new.runs[-1].problems), "its columns are not known")
                message = f"was known, and no longer is: {why}"
                yield Finding(LOST, new.job, message, new.place_of(), self._as_new(old.writes))

    def _why_unknown(self, version: Version) -> str | None:
        task = self._levels.get(version.job)
        return next(iter(version.unseen), task.message if task and task.level == UNKNOWN else None)

    def _why_not_seen(self, version: Version) -> str | None:
        """None if the job has been removed."""
        job, new = version.job, self._new
        if new.is_scan:
            failed = (
                each for each in new.versions.values() if each.code.is_file and each.code.file == version.code.file
            )
            return next((f"was known, and its file no longer is: {each.unseen[0]}" for each in failed), None)
        dag = [run for each in new.lineage.jobs if job.dag and each.dag == job.dag for run in each.runs]
        if any(each.name == job.name and not each.exists for each in new.lineage.jobs):
            return None
        is_idle = any(each.name == job.name for each in (*new.lineage.idle, *new.lineage.mute))
        if is_idle or (job.dag and (not dag or any(run.state == FAILED for run in dag))):
            return "has no run on the new side"
        return None

    def _unchecked(self) -> Iterator[Finding]:
        for edit in (each for each in self._edits if each.old.job not in self._unknown):
            new, why = edit.new, edit.what_is_not_shown()
            if not why and edit.has_other_sql and (unseen := self._why_unknown(new) or self._why_unknown(edit.old)):
                why = f"its SQL changed, and not all of it can be followed: {unseen}"
            if why and not all(self._touches_no_data(each) for each in (edit.old, new)):
                yield Finding(UNCHECKED, new.job, why, new.place_of(), self._as_new(new.writes))
        for versions, what in ((self._fresh, "is new"), (self._gone, "is removed")):
            for each in versions:
                if (why := self._why_unknown(each)) and each.job not in self._unknown:
                    yield Finding(UNCHECKED, each.job, f"{what}, and what it uses is not known: {why}", each.place_of())
        for version in (*self._fresh, *(edit.new for edit in self._edits if not edit.has_same_sql)):
            for table in filter(self._is_unheard_of, version.reads):
                message = f"now reads {table.label}, which is in no schema and which no task writes"
                yield Finding(UNCHECKED, version.job, message, version.place_of(table.name.rpartition(".")[2]))

    def _touches_no_data(self, version: Version) -> bool:
        return not version.sql and version.job in self._levels and self._levels[version.job].level == NO_DATA

    def _is_unheard_of(self, table: Table) -> bool:
        is_known = table.has_all_columns or table.writers or table.is_file or family_of(table) in self._old.tables
        return not is_known and table.namespace in self._new.with_schemas

    def _writes(self) -> Iterator[Finding]:
        """A table's statements may have moved to another task."""
        released = [(each, table) for each in self._gone for table in each.writes]
        taken: dict[object, list[tuple[Version, Table]]] = defaultdict(list)
        kept: set[tuple[Job, Table]] = set()
        for edit in self._edits:
            for table in edit.old.writes:
                if counterpart := edit.counterpart(table):
                    kept.add((edit.new.job, counterpart))
                    yield from self._differences(edit, table, counterpart)
                else:
                    released.append((edit.old, table))
        for version in self._new.versions.values():
            for table in (table for table in version.writes if (version.job, table) not in kept):
                taken[family_of(table)].append((version, table))
        for old, table in released:
            edits = ((Edit(old, each), its) for each, its in taken[family_of(table)])
            if found := next(((edit, its) for edit, its in edits if edit.counterpart(table) is its), None):
                taken[family_of(table)].remove((found[0].new, found[1]))
                yield from self._differences(found[0], table, found[1])
            elif old.job not in self._unknown:
                self._edges["removed"] += edges_of(old.writes[table]).values()
                if any(step.write.does != "define" for step in old.writes[table]):
                    yield Finding(
                        CHANGED,
                        old.job,
                        f"no longer writes {table.label}",
                        (old.code.file, None),
                        self._as_new([table]),
                    )
        was_unknown = {edit.new for edit in self._edits if self._why_unknown(edit.old) and not edit.has_other_sql}
        for version, table in (each for entries in taken.values() for each in entries if each[0] not in was_unknown):
            yield self._new_write(version, table)

    def _new_write(self, version: Version, table: Table) -> Finding:
        steps, place = version.writes[table], version.place_of(table.name.rpartition(".")[2])
        self._edges["added"] += edges_of(steps).values()
        only_adds = all(
            step.write.does in ("define", "alter")
            and not (step.write.clears or step.write.dropped or step.write.renamed)
            for step in steps
        )
        if family_of(table) in self._old.tables and not only_adds:
            some = all(step.sets_only_some or step.write.does == "alter" for step in steps)
            names = [
                name
                for step in steps
                if some
                for name in (*step.write.columns, *step.write.dropped, *sum(step.write.renamed, ()))
            ]
            columns = list(dict.fromkeys(map(table.column, names))) or [table.whole]
            return Finding(CHANGED, version.job, f"now writes {_listed(columns)}", place, columns)
        return Finding(ADDED, version.job, f"now writes {table.label}", place, [table.whole])

    def _differences(self, edit: Edit, old: Table, table: Table) -> Iterator[Finding]:
        if edit.old.job in self._unknown:
            return
        new, (changed, added, removed, edges) = edit.new, edit.difference(old, table)
        for key, entries in edges.items():
            self._edges[key] += entries
        filled = added & folded(name for name, column in old.columns.items() if not column.is_gone)
        for kind, owner, names, what in (
            (CHANGED, table, {None} if None in changed else changed | filled, "computes {} differently"),
            (CHANGED, old, removed, "no longer writes {}"),
            (ADDED, table, added - filled, "adds {}"),
        ):
            if None in names:
                message = f"writes other rows to {table.label}, which reaches every column"
                yield Finding(kind, new.job, message, new.place_of(table.name.rpartition(".")[2]), [table.whole])
            elif columns := [column for name, column in owner.columns.items() if name.casefold() in names]:
                place = new.place_of(str(columns[0].name) if owner is table else "")
                yield Finding(kind, new.job, what.format(_listed(columns)), place, columns)

    def _results(self) -> Iterator[Finding]:
        for edit in self._edits:
            if not edit.new.writes and edit.old.job not in self._unknown and edit.has_other_result:
                steps = (step for each in self._new.versions.values() for step in each.steps if step.fetches)
                takers = (step.target for step in steps if any(run in edit.new.runs for run in step.fetches or ()))
                yield Finding(
                    CHANGED,
                    edit.new.job,
                    "has a query with another result",
                    edit.new.place_of(),
                    self._as_new(filter(None, takers)),
                )

    def _orders(self) -> Iterator[Finding]:
        """A reader that no longer waits for its table's writer."""
        now = {edit.old.job: edit.new for edit in self._edits}
        if all(edit.old.code.upstream == edit.new.code.upstream for edit in self._edits):
            return
        for edit in self._edits if self._old.is_scan and self._new.is_scan else ():
            before, after = self._old.ancestors(edit.old), self._new.ancestors(edit.new)
            for writer in (now[job] for job in before if job in now and now[job].job not in after):
                if shared := [table for table in writer.writes if table in edit.new.tables]:
                    message = f"no longer waits for {writer.job.name}, which writes {shared[0].label}"
                    yield Finding(UNCHECKED, edit.new.job, message, edit.new.place_of())

    def _as_new(self, tables: Iterable[Table]) -> list[Column]:
        return [each.whole for table in tables for each in self._new.tables.get(family_of(table)) or [table]]

    def _followed(self, finding: Finding) -> Finding:
        starts = []
        for column in finding.columns if finding.kind != ADDED else ():
            for table in self._new.tables.get(family_of(column.table), ()):
                own = [
                    each
                    for each in table.present_columns()
                    if column.name is None or folded([str(each.name)]) == folded([column.name])
                ]
                starts += [*own, table.whole] if column.name is None else own
        return finding._replace(hops=self._new.downstream(list(dict.fromkeys(starts))))

    def _exposures(self, findings: list[Finding]) -> Iterator[Finding]:
        """Only where something was edited: elsewhere the path has merely become known."""
        touched = {
            column.table
            for each in findings
            if each.kind in (CHANGED, ADDED)
            for column in (*each.columns, *each.reached)
        }
        known = self._raw_in(self._old) if touched else {}
        for key, arrival in self._raw_in(self._new).items() if touched else ():
            job, column = arrival.hops[0].edge.step.job, arrival.column
            if key not in known and column and column.table in touched and job in self._new.versions:
                message = f"brings {_listed(arrival.sources)} raw into {column}"
                yield Finding(EXPOSED, job, message, self._new.versions[job].place_of(column.name or ""), [column])

    def _raw_in(self, side: Side) -> dict[object, Arrival]:
        options, found = self._options, dict[object, Arrival]()
        wanted = [*(([each], []) for each in options.sensitive), *(([], [each]) for each in options.sensitive_tags)]
        for patterns, tags in wanted:
            with suppress(ColumnNameError):  # Only the other side may have such a column.
                for arrival in side.graph.audit(patterns=patterns, tags=tags, approved=options.approved).exposed(RAW):
                    if column := arrival.column:
                        found[(family_of(column.table), str(column.name).casefold(), *patterns, *tags)] = arrival
        return found

    def _unread(self, files: Sequence[str]) -> Iterator[BlindSpot]:
        """SQL may also be run by hand. Other code can be used only by a task that is not known."""
        has_unknown = any(map(self._why_unknown, self._new.versions.values()))
        for file in (each for each in files if has_unknown or each.endswith(".sql")):
            yield BlindSpot("unread_file", f"{file} changed, and the scan does not show what uses it")

    def _blind_spots(self, findings: list[Finding]) -> list[BlindSpot]:
        """Less those of a job that has a finding of its own."""
        bearing = (each for each in findings if each.kind in (BREAKING, CHANGED))
        tables = dict.fromkeys(column.table for each in bearing for column in (*each.columns, *each.reached))
        spots = self._new.blind_spots(self._as_new(tables))
        said = {each.job.name for each in findings if each.kind in (BREAKING, LOST, UNCHECKED)}
        return [spot for spot in dict.fromkeys([*self._old.blind_spots([]), *spots]) if spot.job not in said]


def _listed(columns: list[Column]) -> str:
    first, *others = columns
    return ", ".join([str(first), *(str(each.name if each.table is first.table else each) for each in others)])
