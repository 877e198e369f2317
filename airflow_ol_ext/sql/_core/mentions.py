"""The columns and tables that a statement names, whether or not anything flows from them."""

from collections.abc import Iterable, Iterator

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Value


class Mentions:
    """A ``*`` passes a field on under its own name, so naming a column names the fields in it that are called the same.

    Any other field in it was either named where the column was computed, or is only part of a whole row.
    """

    def __init__(self) -> None:
        self.columns: set[tuple[Name | None, Value]] = set()
        self.tables: set[Store] = set()
        self._in_tables: set[tuple[Store, Name]] = set()
        self._models: set[Store] = set()

    def add(self, items: Iterable[Item]) -> None:
        self.columns.update([(item.name, item.value) for item in items if type(item) is Column])

    def add_table(self, store: Store) -> None:
        self.tables |= store.lasting
        self._models |= store.models

    def add_in_table(self, store: Store, names: Iterable[Name]) -> None:
        self._models |= store.models
        for name in names:
            if store.transient:
                self.add_in(store.relation, name)
            else:
                self._in_tables.add((store, name))

    def add_in(self, relation: Relation, name: Name) -> None:
        """Whichever of its columns ``name`` may be."""
        self.add(relation.known(name.key))
        self.add_among(relation.possible(name.key), name)

    def add_among(self, rests: Iterable[Rest], name: Name) -> None:
        self.columns.add((name, CONSTANT))  # Its name alone may find it in a temporary table's model.
        self._in_tables.update([(store, name) for rest in rests for store, _, _ in rest.by_name])

    def fields(self) -> Iterator[tuple[Store, str]]:
        """Ask only when the script is resolved: spelling an unknown column counts as a sign that it exists."""
        for name, value in self.columns:
            word = name.text.lower() if name else None
            for store, field, _ in value.shared:
                if field and field.lower() == word:
                    yield store, field
        for store, name in [*self._in_tables, *self._in_models()]:
            yield store, store.own_name(name).text

    def _in_models(self) -> Iterator[tuple[Store, Name]]:
        for model in self._models:
            names = {name for name, _ in self.columns if name} | {name for _, name in self._in_tables}
            yield from ((model, name) for name in names if model.may_have(name))
