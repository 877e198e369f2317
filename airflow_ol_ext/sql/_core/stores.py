"""The places where rows are kept."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from airflow_ol_ext.sql._case import CaseRule
from airflow_ol_ext.sql._catalog import Definition, KnownTable
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Pile, Relation, Rest
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._parsing.script import Branches


class Store:
    """A table, view or file, from the moment that the script first meets it until it is dropped or replaced.

    The columns of a lasting store are their own origins. A *transient* one, such as a temporary table, is never
    reported: its columns hold the lineage of whatever was written to them, so that readers see through it.
    """

    __slots__ = (
        "_spellings",
        "computed",
        "dataset",
        "definition",
        "filled_from",
        "generated",
        "is_one_piece",
        "known",
        "made_in",
        "models",
        "relation",
        "shows",
        "since",
        "structs",
        "transient",
        "triggers",
    )

    def __init__(self, dataset: Dataset, *, transient: bool = False) -> None:
        self.dataset = dataset
        self.transient = transient
        self.filled_from: frozenset[Store] = frozenset()
        """The lasting stores whose rows a transient one holds."""
        self.since: dict[Store, int] = {}
        """For each of those, the first statement that set its rows aside."""
        self.models: frozenset[Store] = frozenset()
        """The lasting stores that lent a transient one their columns without their rows, as LIKE does."""
        self.shows: Relation | None = None
        """The query of a view, under the view's names, once that is needed."""
        self.definition: Definition | None = None
        """This and the next two are as in ``KnownTable``."""
        self.triggers: tuple[Definition, ...] = ()
        self.computed: tuple[tuple[str, str], ...] = ()
        self.structs: dict[str, Value] = {}
        """By the key of each column of a transient one that is declared as a struct, a constant with its fields."""
        self.known: KnownTable | None = None
        """What the catalog said of it."""
        self.made_in: Branches = ()
        self.is_one_piece = False
        """Whether it is known to have no partitions."""
        self.generated: frozenset[str] = frozenset()
        self._spellings: dict[str, str] = {}
        self.relation = Relation([self._unknown_columns()], base=self)

    def declare(self, layout: Sequence[Item]) -> None:
        """Give it the names of ``layout`` and none of its lineage. Unknown runs stay where they are."""
        rest = self._unknown_columns()
        items = [
            Column(item.name, self.value_of(item.name)) if type(item) is Column and item.name else rest
            for item in layout
        ]
        self.relation = Relation(items, base=self)

    def hide(self, names: Collection[Name]) -> None:
        """``*`` leaves these columns out, as does an INSERT without a column list."""
        self.relation = self.relation.with_items(
            [
                Column(item.name, item.value, hidden=True) if type(item) is Column and item.name in names else item
                for item in self.relation.items
            ]
        )

    def restorer(self) -> Callable[[], None]:
        """What brings back the lineage that it holds now."""
        held = self.relation, self.filled_from, dict(self.since)

        def restore() -> None:
            self.relation, self.filled_from, self.since = held

        return restore

    def as_known(self) -> KnownTable:
        hidden = frozenset(column.name.text for column in self.relation.columns if column.name and column.hidden)
        names, inner_workings = tuple(name.text for name in self.names), (self.definition, self.triggers, self.computed)
        return KnownTable(
            self.dataset.parts, names if self.complete else (), hidden, self.generated, True, *inner_workings
        )

    def _unknown_columns(self) -> Rest:
        return Rest(self.dataset.name, frozenset(() if self.transient else [(self, None, Step.IDENTITY)]))

    def value_of(self, column: Name) -> Value:
        """The value of a column that nothing in the script has been traced into."""
        return CONSTANT if self.transient else Value(frozenset([(self, column.text, Step.IDENTITY)]))

    @property
    def lasting(self) -> frozenset[Store]:
        """The inputs of a statement that reads it."""
        return self.filled_from if self.transient else frozenset([self])

    @property
    def names(self) -> list[Name]:
        return [column.name for column in self.relation.columns if column.name]

    def positional_names(self, values: int) -> list[Name]:
        """The columns that an INSERT without a column list fills. Short of values, it passes over generated ones."""
        names = [column.name for column in self.relation.columns if column.name and not column.hidden]
        return names if values == len(names) else [name for name in names if name.text not in self.generated]

    @property
    def complete(self) -> bool:
        return not self.relation.rests

    def may_have(self, name: Name) -> bool:
        return bool(self.relation.known(name.key) or self.relation.possible(name.key))

    def own_name(self, name: Name) -> Name:
        """``name`` as this store spells it."""
        for column in self.relation.known(name.key):
            return column.name or name
        return name._replace(text=self.spelling(name))

    def has_shown(self, name: Name) -> bool:
        """Whether the script has already named this one of its unknown columns."""
        return name.key in self._spellings

    def spelling(self, name: Name) -> str:
        """Where case is ignored, ``Amount`` and ``amount`` are one unknown column: the first spelling stands."""
        return self._spellings.setdefault(name.key, name.text)


class CataloguedColumns(Relation):
    """A query names few of a wide table's columns, so each is made only when it is first asked for."""

    def __init__(self, store: Store, table: KnownTable, case: CaseRule) -> None:
        self.rests = []
        self.influences = Pile()
        self.base = self._store = store
        self._table = table
        self._case = case
        self._made: dict[str, Column] = {}
        self._spellings = dict(zip(map(case.key, table.columns), table.columns, strict=True))
        joined = " ".join(table.columns)
        self._loose = not table.exact_case and case.unquoted(joined) != joined
        if self._loose:
            self._spellings = {case.key(case.unquoted(text)): text for text in table.columns} | self._spellings

    @cached_property
    def items(self) -> Sequence[Item]:  # type: ignore[override]
        return [self._column(spelling) for spelling in self._table.columns]

    def known(self, key: str) -> Sequence[Column]:
        spelling = self._spellings.get(key)
        return () if spelling is None else (self._made.get(spelling) or self._column(spelling),)

    def _column(self, spelling: str) -> Column:
        if spelling not in self._made:
            case = self._case
            name = Name(spelling, case.key(spelling), case.key(case.unquoted(spelling)) if self._loose else None)
            self._made[spelling] = Column(name, self._store.value_of(name), hidden=spelling in self._table.hidden)
        return self._made[spelling]
