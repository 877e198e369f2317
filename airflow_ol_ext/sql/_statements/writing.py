"""Which of a store's columns the written values land in."""

from __future__ import annotations

from collections.abc import Sequence

from airflow_ol_ext.sql._core.context import Context, unknown_columns
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest, by_position
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import Value, merge
from airflow_ol_ext.sql._queries.column_names import with_unique_names


def into_columns(names: Sequence[Name], items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """``items`` by position under ``names``."""
    if not any(isinstance(item, Rest) for item in items) and len(items) > len(names):
        context.doubt(store.dataset.name, f"{len(items)} values are given for its {len(names)} columns")
    for rest in Relation(items).rests:
        context.doubt(*unknown_columns(rest.label))
    # The doubt is raised, and a value that stands for a whole run of columns would be false for any one of them.
    certain = [Rest(item.label) if isinstance(item, Rest) else item for item in items]
    values = by_position(certain, len(names))
    return [Column(store.own_name(name), value) for name, value in zip(names, values, strict=False)]


def into_namesakes(items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """``items`` under their own names. A run of unknown columns gives whichever of the store's are still missing."""
    given = Relation(with_unique_names(items, context))
    named: list[Item] = [Column(store.own_name(column.name), column.value) for column in given.columns if column.name]
    if not store.complete or len(given.rests) != 1:
        return [*named, *given.rests]
    rest = given.rests[0]
    missing = [name for name in store.names if not given.known(name.key) and name.key not in rest.lacks]
    return [*named, *map(rest.column, missing)]


def into_known_namesakes(items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """The same, less the columns that the store is known not to have."""
    placed = into_namesakes(items, store, context)
    names = set(store.names)
    return [item for item in placed if not store.complete or isinstance(item, Rest) or item.name in names]


def may_go_by_name(store: Store, context: Context) -> bool:
    """Whether values that go by position into unknown columns may lend those their own names."""
    return context.session.guesses_targets or store.transient or store.dataset.kind == "location"


def into_unknown_places(items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """Nothing is lost unless the values come from a table."""
    if any(item.value.origins for item in items):
        context.doubt(store.dataset.name, "which of its columns the values go into is not known")
    return []


def gathered(items: Sequence[Item]) -> list[Item]:
    """One column for each name, where several clauses write it."""
    values: dict[Name | None, list[Value]] = {}
    for column in Relation(items).columns:
        values.setdefault(column.name, []).append(column.value)
    return [*(Column(name, merge(each)) for name, each in values.items()), *Relation(items).rests]
