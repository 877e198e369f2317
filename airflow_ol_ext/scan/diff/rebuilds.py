"""What goes wrong only because a table or a view is there already, from an earlier run."""

from collections.abc import Iterator

from airflow_ol_ext.graph._model import CREATING, Step, Table
from airflow_ol_ext.scan.diff.findings import BREAKING, UNCHECKED, Finding
from airflow_ol_ext.scan.diff.pairing import Pairing
from airflow_ol_ext.scan.diff.side import Family, Side, Version, family_of
from airflow_ol_ext.scan.outline import words_around


def rebuilds_in(pairing: Pairing) -> Iterator[Finding]:
    old, new = pairing.old, pairing.new
    for family in (each for each in new.writes if each in old.tables and not _is_dropped(each, new)):
        for step, table, words in _creations(family, new):
            if words and (clash := _clash(table, words, old, new)):
                version = new.versions[step.job]
                yield Finding(clash[0], step.job, clash[1], version.place_of(table.name), [table.whole])
    known = {message for _, _, message in _views_in_the_way(old)}
    unedited = {edit.new for edit in pairing.edits if edit.has_same_sql}
    for version, view, message in _views_in_the_way(new):
        could_be_seen = view.namespace in old.with_schemas or _is_made(family_of(view), new)
        if message not in known and (could_be_seen or version not in unedited):
            yield Finding(BREAKING, version.job, message, version.place_of("drop"), [view.whole])


def _clash(table: Table, words: set[str], old: Side, new: Side) -> tuple[str, str] | None:
    family = family_of(table)
    if table.name != family[1]:  # Each day has its own.
        return None
    was, now = old.columns_of(family) or [], new.columns_of(family) or []
    if "exists" in words:
        gained = [name for name in now if was and name not in was]
        message = f"makes {table.label} only if it is missing: one that is there lacks {''.join(gained[:1])}"
        return (UNCHECKED, message) if gained else None
    if not words & {"replace", "alter"}:
        earlier = {word for _, _, its in _creations(family, old) for word in its}
        could_repeat = _is_dropped(family, old) or earlier & {"replace", "alter", "exists"}
        return (BREAKING, f"creates {table.label}, which is there from its last run") if could_repeat else None
    if table.is_view and table.namespace.startswith("postgres:") and now and now[: len(was)] != was:
        return BREAKING, f"replaces the view {table.label}, whose columns PostgreSQL only lets it add to: drop it first"
    return None


def _creations(family: Family, side: Side) -> Iterator[tuple[Step, Table, set[str]]]:
    """Each with the words between CREATE and the name. One under a condition counts as IF NOT EXISTS."""
    for step in side.writes.get(family, ()):
        if step.target and step.write.does in CREATING and not step.job.kind:
            words = words_around("create", step.target.name, side.versions[step.job].sql)
            yield step, step.target, words | {"exists"} if words and not step.write.clears else words


def _is_dropped(family: Family, side: Side) -> bool:
    """A rename takes it away too, and so does a CASCADE from a table or a view that it shows."""
    tables = side.tables.get(family, ())
    reads = (step.reads[table] for table in tables for step in _readers(table, side))
    if any(each.does == "drop" for each in (*reads, *(step.write for step in side.writes.get(family, ())))):
        return True
    shown = list(tables)
    for view in shown:  # It grows.
        sources = {each: None for step in view.writers if step.could_define and _is_view(view) for each in step.reads}
        shown += [each for each in sources if each not in shown]
    return any(_cascades(step, side) for each in shown for step in side.writes.get(family_of(each), ()))


def _cascades(step: Step, side: Side) -> bool:
    table = step.target if step.write.does == "drop" else None
    return table is not None and "cascade" in words_around("drop", table.name, side.versions[step.job].sql)


def _is_view(table: Table) -> bool:
    return table.is_view or table.is_materialized


def _is_made(family: Family, side: Side) -> bool:
    return any(step.write.does in CREATING and not step.job.kind for step in side.writes.get(family, ()))


def _readers(table: Table, side: Side) -> list[Step]:
    return list(side.code.current(table.readers))


def _views_in_the_way(side: Side) -> Iterator[tuple[Version, Table, str]]:
    """PostgreSQL refuses to drop what a view reads, or with CASCADE drops the view too."""
    for step in (each for steps in side.writes.values() for each in steps if each.write.does == "drop"):
        version, table = side.versions[step.job], step.target
        if not (table and table.namespace.startswith("postgres:")) or step.job.kind:
            continue
        cascades = _cascades(step, side)
        views = (each.target for each in _readers(table, side) if each.could_define and each.target)
        for view in dict.fromkeys(filter(_is_view, views)):
            if cascades and not _is_made(family_of(view), side):
                yield version, view, f"drops {table.label} and with it the view {view.label}, which no task makes again"
            elif not (cascades or _is_dropped(family_of(view), side)):
                yield version, view, f"cannot drop {table.label} while the view {view.label} reads it"
