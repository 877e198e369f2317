"""Which values change, what was only added, and the edges that differ."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from airflow_ol_ext._producer import UNKNOWN_TYPE
from airflow_ol_ext.graph._failures import failures_of
from airflow_ol_ext.graph._model import Access, Table
from airflow_ol_ext.scan.diff.edits import Edit, edges_of
from airflow_ol_ext.scan.diff.findings import ADDED, CHANGED, Finding, listed
from airflow_ol_ext.scan.diff.pairing import Pairing
from airflow_ol_ext.scan.diff.side import MAKING, Family, Version, family_of, folded


class Values:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self.edges: dict[str, list[dict[str, Any]]] = {"added": [], "removed": [], "changed": []}
        self.findings = [*self._writes(), *self._results(), *self._types(), *self._new_readers()]

    def _writes(self) -> Iterator[Finding]:
        pairing = self._pairing
        released = [(each, table) for each in pairing.gone for table in each.writes]
        taken: dict[Family, dict[tuple[Version, Table], None]] = defaultdict(dict)
        for version in pairing.new.versions.values():
            for table in version.writes:
                taken[family_of(table)][version, table] = None
        for edit in pairing.edits:
            for table in edit.old.writes:
                if counterpart := edit.counterpart(table):
                    taken[family_of(counterpart)].pop((edit.new, counterpart), None)
                    yield from self._differences(edit, table, counterpart)
                else:
                    released.append((edit.old, table))
        for old, table in released:
            yield from self._released(old, table, taken[family_of(table)])
        became_known = {edit.new for edit in pairing.edits if edit.old.why_unknown and not edit.has_other_sql}
        yield from (self._taken(*each) for writes in taken.values() for each in writes if each[0] not in became_known)

    def _released(self, old: Version, table: Table, taken: dict[tuple[Version, Table], None]) -> Iterator[Finding]:
        """Its statements may have moved to another task."""
        for new, counterpart in taken:
            if (edit := Edit(old, new)).counterpart(table) is counterpart:
                del taken[new, counterpart]
                yield from self._differences(edit, table, counterpart)
                return
        if old.job not in self._pairing.unknown:
            self.edges["removed"] += edges_of(old.writes[table]).values()
            message, columns = f"no longer writes {table.label}", self._pairing.new.wholes_like([table])
            yield Finding(CHANGED, old.job, message, (old.code.file, None), columns)

    def _taken(self, version: Version, table: Table) -> Finding:
        steps, place = version.writes[table], version.place_of(table.name)
        self.edges["added"] += edges_of(steps).values()
        if family_of(table) not in self._pairing.old.tables or all(_only_adds(step.write) for step in steps):
            return Finding(ADDED, version.job, f"now writes {table.label}", place, [table.whole])
        columns = [table.whole]
        if all(step.sets_only_some or step.write.does == "alter" for step in steps):
            names = (name for step in steps for name in (*step.write.columns, *_taken_away(step.write)))
            columns = list(dict.fromkeys(map(table.column, names))) or columns
        return Finding(CHANGED, version.job, f"now changes {listed(columns)}", place, columns)

    def _differences(self, edit: Edit, old: Table, table: Table) -> Iterator[Finding]:
        if edit.old.job in self._pairing.unknown:
            return
        new, (changed, added, removed, edges) = edit.new, edit.difference(old, table)
        for key, entries in edges.items():
            self.edges[key] += entries
        if None in changed:
            message = f"writes other rows to {table.label}, which reaches every column"
            yield Finding(CHANGED, new.job, message, new.place_of(table.name), [table.whole])
        filled = added & folded(name for name, column in old.columns.items() if not column.is_gone)
        for kind, owner, names, what in (
            (CHANGED, table, set() if None in changed else changed | filled, "computes {} differently"),
            (CHANGED, old, removed, "no longer writes {}"),
            (ADDED, table, added - filled, "adds {}"),
        ):
            if columns := [column for name, column in owner.columns.items() if name.casefold() in names]:
                place = new.place_of(str(columns[0].name) if owner is table else table.name)
                yield Finding(kind, new.job, what.format(listed(columns)), place, columns)

    def _new_readers(self) -> Iterator[Finding]:
        for version in self._pairing.fresh:
            if version.reads and not (version.writes or version.why_unknown):
                message = f"is new, and only reads {', '.join(table.label for table in version.reads)}"
                yield Finding(ADDED, version.job, message, version.place_of())

    def _results(self) -> Iterator[Finding]:
        """Of a routine, of a check, or of a query whose rows a later task may take."""
        side = self._pairing.new
        for edit in (each for each in self._pairing.edits if each.old.job not in self._pairing.unknown):
            new = edit.new
            if edit.redefines_routine:
                callers = ", ".join(each.job.name for each in side.callers(new)) or "nothing in the events"
                message = f"defines {new.routines[0].name} differently, which is called by {callers}"
                yield Finding(CHANGED, new.job, message, new.place_of(), side.wholes_like(side.written_by_callers(new)))
            elif edit.has_other_result and not edit.is_transfer:
                steps = (step for each in side.versions.values() for step in each.steps)
                takers = (step.target for step in steps if not set(new.runs).isdisjoint(step.fetches or ()))
                columns = side.wholes_like(filter(None, takers))
                yield Finding(CHANGED, new.job, "has a query with another result", new.place_of(), columns)

    def _types(self) -> Iterator[Finding]:
        """Those that the schemas give. A task that declares one has a finding of its own."""
        old, new = self._pairing.old, self._pairing.new
        for family in new.tables if old.is_scan and new.is_scan else ():
            if family not in old.tables or any(step.write.does in MAKING for step in new.writes.get(family, ())):
                continue
            was, table = {each.name: each.type for each in old.tables[family][-1].fields}, new.tables[family][-1]
            for name, kind, _ in table.fields:
                if {kind, was.get(name, "")}.isdisjoint(("", UNKNOWN_TYPE)) and kind.lower() != was[name].lower():
                    column = table.column(name)
                    message = f"uses {column}, whose type changes from {was[name]} to {kind}"
                    for version in filter(
                        None, (new.versions.get(each.job) for each in failures_of([column], new.code))
                    ):
                        yield Finding(CHANGED, version.job, message, version.place_of(name), [column])


def _taken_away(write: Access) -> tuple[str, ...]:
    return (*write.dropped, *(old for old, _ in write.renamed))


def _only_adds(write: Access) -> bool:
    """An ALTER that adds no column changes a type or a constraint."""
    return (write.does == "define" or (write.does == "alter" and bool(write.columns))) and not (
        write.clears or _taken_away(write)
    )
