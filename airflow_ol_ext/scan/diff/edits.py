"""Two versions of one job, and what differs in each table that both write."""

from __future__ import annotations

import ast
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from airflow_ol_ext.graph._model import Step, Table
from airflow_ol_ext.scan.diff.dates import counterparts, moved, readings_of_clock
from airflow_ol_ext.scan.diff.side import Version, family_of, folded, in_doubt
from airflow_ol_ext.secrets import MASK
from airflow_ol_ext.secrets.event import CUT_MARK

if TYPE_CHECKING:
    from airflow_ol_ext.sql._fingerprints.queries import Rows
    from airflow_ol_ext.sql._fingerprints.scripts import Fingerprints

Edges = dict[tuple[Any, ...], dict[str, Any]]
"""By column, source, field and role. Each is as `analyze` gives it, with its namespaces and its job."""


class Difference(NamedTuple):
    """Between two ways to write a table. Names are case-folded."""

    changed: set[str | None]
    """None stands for its rows."""
    added: set[str]
    removed: set[str]
    edges: dict[str, list[dict[str, Any]]]


class Edit:
    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new = old, new
        texts = [" ".join([each.sql, *(table.name for table in each.tables)]) for each in (old, new)]
        self._dates = counterparts(texts[0], texts[1], old.day, new.day) if texts[0] != texts[1] else {}
        if old.sql != new.sql:
            self._dates |= readings_of_clock(old.sql, new.sql, old.runs[-1].seconds, new.runs[-1].seconds)
        self._old_sql = moved(old.sql, new.sql, self._dates)
        self.has_same_sql = self._old_sql == new.sql
        self._is_comparable = all(each.sql and CUT_MARK not in each.sql for each in (old, new))
        self._is_shifted = {table.name for table in old.tables} != {table.name for table in new.tables}

    def name_of(self, table: Table) -> tuple[str, str]:
        """What a table of the old version would be called on the new one's day."""
        return table.namespace, moved(table.name, "", self._dates) if self._is_shifted else table.name

    def counterpart(self, table: Table) -> Table | None:
        return next((each for each in self.new.writes if (each.namespace, each.name) == self.name_of(table)), None)

    @property
    def has_other_result(self) -> bool:
        """Of a query whose rows go to the task."""
        return self._compares and bool(_changed_in([each.result for each in self._fingerprints], set()))

    @property
    def redefines_routine(self) -> bool:
        """In more than what it writes."""
        is_compared = bool(self.new.routines) and self._compares
        return is_compared and (self.has_other_result or self._fingerprints[0].rest != self._fingerprints[1].rest)

    @property
    def is_transfer(self) -> bool:
        """It writes something that no statement does."""
        return any(table.name not in self._fingerprints[1].tables for table in self.new.writes)

    @property
    def has_other_sql(self) -> bool:
        """In more than its wording."""
        return not self.has_same_sql and (not self._is_comparable or self._fingerprints[0] != self._fingerprints[1])

    def what_is_not_shown(self) -> str | None:
        """Why the two may differ in more than their lineage and their SQL."""
        old, new = self.old.code, self.new.code
        is_edited = bool(old.hash and new.hash) and old.hash != new.hash
        if old.is_scanned and new.is_scanned:
            if old.arguments != new.arguments:
                return "its Python code or its arguments changed"
        elif new.is_python and (is_edited or _differ(_tree_of(old.function), _tree_of(new.function))):
            return "its Python code changed"
        if is_edited and self.has_same_sql and not (new.is_python or self.new.job.kind):
            return "its code changed in a way that its lineage and SQL do not show"
        is_hidden = any(mark in each.sql for each in (self.old, self.new) for mark in (MASK, CUT_MARK))
        if is_hidden and (is_edited or (not (old.hash and new.hash) and not new.is_scanned)):
            return "its SQL may have changed where it is masked or cut"
        if not self.has_same_sql and not self._is_comparable:
            return "its SQL cannot be compared: " + ("it is cut" if is_hidden else "only one side has it")
        return self._what_sql_leaves_open() if self._compares else None

    def _what_sql_leaves_open(self) -> str | None:
        old, new = self._fingerprints
        for table in (each for each in self.new.writes if each.name in old.widths.keys() & new.widths.keys()):
            if others := set(new.widths[table.name]) - set(was := old.widths[table.name]):
                return f"inserts {min(others)} values into {table.label} in place of {was[0]}, which may not fit"
        was_given, given = ([name for name, _ in each.result.columns] for each in (old, new))
        if was_given != given and sorted(was_given) == sorted(given):
            return "its query gives its columns in another order"
        is_open = not (self.new.writes or self.new.routines) and old.rest != new.rest
        return "a statement changed whose effect is not known" if is_open else None

    def difference(self, old_table: Table, new_table: Table) -> Difference:
        steps = self.old.writes[old_table], self.new.writes[new_table]
        old, new = edges_of(steps[0], self.name_of), edges_of(steps[1])
        was, now = (folded(name for step in each for name in step.write.columns) for each in steps)
        is_sure = not in_doubt([*steps[0], *steps[1]])
        added, removed = now - was, was - now
        by_sql = None
        if self._is_comparable and not (self.has_same_sql and (old.keys(), was) == (new.keys(), now)):
            by_sql = self._changed_by_sql(new_table, added | removed, now, is_sure)
        changed = set(by_sql or ())
        if not is_sure:  # What merely became known, or unknown, has not changed.
            names = self._names_in(new_table) if by_sql is not None else (set(), set())
            added, removed = added & (names[1] - names[0]), removed & (names[0] - names[1])
        else:
            by_edges = {key[0] for key in old.keys() ^ new.keys()} - added - removed
            # A column's subquery, and the condition of an UPDATE, give edges to the whole table too.
            changed |= by_edges - {None} if by_sql is not None and (changed or added or removed) else by_edges
            changed |= {None} if by_sql is None and _actions(steps[0]) != _actions(steps[1]) else set()
        edges = _edges_between(old, new, changed, None if is_sure else changed | added | removed)
        return Difference(changed, added, removed, edges | {"removed": []} if in_doubt(steps[1]) else edges)

    @property
    def _compares(self) -> bool:
        return self._is_comparable and not self.has_same_sql

    def _rows_of(self, table: Table) -> list[Rows]:
        """What no statement writes is a transfer's target, which takes the result."""
        return [each.tables.get(table.name, each.result) for each in self._fingerprints]

    def _names_in(self, table: Table) -> tuple[set[str], set[str]]:
        old, new = (folded(name for name, _ in rows.columns) for rows in self._rows_of(table))
        return old, new

    def _changed_by_sql(self, table: Table, others: set[str], written: set[str], is_sure: bool) -> set[str | None]:
        old, new = self._fingerprints
        names = self._names_in(table)
        on_one_side = names[0] ^ names[1]
        ignored = on_one_side - written | others if is_sure else on_one_side & others
        known, found = folded(table.columns), _changed_in(self._rows_of(table), ignored)
        found = {name if name in known else None for name in found}
        takes_result = not is_sure and table.name in new.tables and self.has_other_result
        return found | {None} if old.rest != new.rest or takes_result else found

    @cached_property
    def _fingerprints(self) -> tuple[Fingerprints, Fingerprints]:
        """A table whose columns only one side knows is taken to have those on both."""
        from airflow_ol_ext.sql._fingerprints.scripts import Known, fingerprints

        old = {self.name_of(table)[1]: table for table in self.old.tables}
        new = {table.name: table for table in self.new.tables}

        def known(own: dict[str, Table], other: dict[str, Table]) -> dict[str, Known]:
            found = {}
            for name in old | new:
                tables = [each[name] for each in (own, other) if name in each]
                whole = next((table for table in tables if table.has_all_columns), None)
                names = (field.name for table in ([whole] if whole else tables) for field in table.fields)
                found[name] = Known(tuple(names), bool(whole))
            return found

        return (
            fingerprints(self._old_sql, self.old.code.dialect or self.new.code.dialect, known(old, new)),
            fingerprints(self.new.sql, self.new.code.dialect or self.old.code.dialect, known(new, old)),
        )


def _edges_between(
    old: Edges, new: Edges, changed: set[str | None], only: set[str | None] | None
) -> dict[str, list[dict[str, Any]]]:
    """One that keeps its two ends and has another type has changed."""
    gone, fresh = (
        [key for key in one if key not in other and (only is None or key[0] in only)]
        for one, other in ((old, new), (new, old))
    )
    retyped = {key[:4] for key in gone} & {key[:4] for key in fresh}
    return {
        "added": [new[key] for key in fresh if key[:4] not in retyped],
        "removed": [old[key] for key in gone if key[:4] not in retyped],
        "changed": [new[key] for key in new if (key[0] in changed if key in old else key[:4] in retyped)],
    }


def _changed_in(sides: list[Rows], ignored: set[str]) -> set[str | None]:
    values: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate(sides):
        for name, value in rows.columns:
            values[name.casefold()][side].append(value)
    found: set[str | None] = {name for name, (was, now) in values.items() if was != now and name not in ignored}
    return found | {None} if sides[0].shape != sides[1].shape else found


def _actions(steps: list[Step]) -> set[object]:
    """Beside its edges, all that is known of a write without SQL."""
    sources = {family_of(table) for step in steps for table in step.reads}
    return {*sources, *((step.write.does, step.write.clears) for step in steps if step.is_exact)}


def _differ(old: str, new: str) -> bool:
    return bool(old and new) and old != new


def _tree_of(function: str) -> str:
    with suppress(SyntaxError, ValueError, RecursionError, IndexError, AttributeError):
        return "".join(map(ast.dump, ast.parse(textwrap.dedent(function)).body[0].body))  # type: ignore[attr-defined]
    return function


def edges_of(steps: Iterable[Step], name_of: Callable[[Table], tuple[str, str]] | None = None) -> Edges:
    found: Edges = {}
    for step in steps:
        for wire in step.wires:
            if (source := step.sources[wire.source]) and wire.field and step.target:
                name = name_of(source) if name_of else (source.namespace, source.name)
                role = {"type": wire.flow.type, "subtype": wire.flow.subtype, "masking": wire.flow.masking}
                key = (wire.column and wire.column.casefold(), *name, wire.field.casefold(), *role.values())
                found[key] = {
                    "target": step.target.name,
                    "column": wire.column,
                    "source": source.name,
                    "field": wire.field,
                    **role,
                    "target_namespace": step.target.namespace,
                    "source_namespace": source.namespace,
                    "job": step.job.name,
                }
    return found
