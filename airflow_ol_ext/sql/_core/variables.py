"""What a variable may hold at each point of a script: the lineage of its value, and its text if that is a constant."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest, among_unknown, without
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import Value, merge
from airflow_ol_ext.sql._parsing.script import Branch, Branches

HOLE = "\0"
"""Two of these, around a variable's name or nothing, stand for a piece of a string that is not known."""
UNKNOWN_TEXT = (HOLE * 2,)
PERHAPS = (Branch(-1),)
"""Branches that no statement is in."""
_MOST = 60


class Held(NamedTuple):
    """Since one assignment."""

    branches: Branches
    value: Value
    texts: tuple[str, ...] = UNKNOWN_TEXT
    since: Mapping[Store, int] = {}
    """As ``Store.since``."""


History = tuple[Held, ...]
"""From the earliest."""


def seen_from(branches: Branches, history: History) -> list[Held]:
    """The last assignment that surely came before, and all later ones. A loop in between may bring older ones back."""
    found = []
    for each in reversed(history):
        found.append(each)
        depth = len(each.branches)
        if branches[:depth] == each.branches and not any(branch.is_loop for branch in branches[depth:]):
            break
    return found


def rows_of(record: Value) -> list[Relation]:
    """One for each layout. Otherwise they would double with every branch that assigns a field."""
    rows = [shape.fields for shape in record.shapes]
    unplaced = [row for row in rows if _has_no_order(row)]
    names = list(dict.fromkeys(column.name for row in unplaced for column in row.columns if column.name))
    alike: dict[object, list[Sequence[Item]]] = {}
    for row in rows:
        items = row.items
        if row in unplaced:
            columns = [next(iter(row.known(name.key)), None) or row.rests[0].column(name) for name in names]
            items = among_unknown(without(row.rests[:1], names), columns)
        layout = tuple(item.name if isinstance(item, Column) else (item.by_name, item.shared) for item in items)
        alike.setdefault(layout, []).append(items)
    return [Relation([_either(items) for items in zip(*each, strict=True)]) for each in alike.values()]


def _has_no_order(row: Relation) -> bool:
    """All its known columns are somewhere inside one unknown run."""
    is_one_run = len({(rest.by_name, rest.shared) for rest in row.rests}) == 1
    return is_one_run and isinstance(row.items[0], Rest) and isinstance(row.items[-1], Rest)


def _either(items: Sequence[Item]) -> Item:
    first = items[0]
    return Column(first.name, merge([each.value for each in items])) if isinstance(first, Column) else first


def with_one_more(history: History, held: Held) -> History:
    if not any(branch.is_loop for branch in held.branches):  # An EXIT could come between the two.
        history = tuple(each for each in history if each.branches[: len(held.branches)] != held.branches)
    if len(history) < _MOST:
        return (*history, held)
    since = {store: number for each in reversed(history) for store, number in each.since.items()}
    return Held(PERHAPS, merge([each.value for each in history]), UNKNOWN_TEXT, since), held
