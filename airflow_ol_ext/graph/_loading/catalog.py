"""Gives each table one object, whichever name an event used for it, and the newest word on each of its facets."""

import math
from collections import defaultdict
from collections.abc import Iterable

from airflow_ol_ext.graph._loading.datasets import Dataset, Description
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._model import Change, Table

# Flink's catalog in memory, in which each session has its own tables under the same names.
_SESSION_CATALOG = "default_catalog.default_database."

_Moment = tuple[float, bool]
_Period = tuple[_Moment, _Moment]


class Catalog:
    def __init__(self, mentions: Iterable[tuple[float, bool, Dataset]]) -> None:
        self._said: dict[Name, dict[Description, _Period]] = defaultdict(dict)
        self._tables: dict[Name, Table] = {}
        self._links: dict[Name, set[Name]] = defaultdict(set)
        for time, has_run, dataset in mentions:
            said = self._said[dataset.name]
            moment = time, has_run
            first, last = said.get(dataset.description, (moment, moment))
            said[dataset.description] = min(first, moment), max(last, moment)
        for name, said in self._said.items():
            for other in (link for description in said for link in description.links):
                if not other[1].startswith(_SESSION_CATALOG):
                    self._links[name].add(other)
                    self._links[other].add(name)
        for name in list(self._said):
            self.table(name)

    def tables(self) -> list[Table]:
        return sorted(set(self._tables.values()), key=lambda table: (table.name, table.namespace))

    def table(self, name: Name) -> Table:
        table = self._tables.get(name)
        if table is None:
            names = self._names_of(name)
            table = Table(*names[0], aliases=names[1:])
            self._tables.update(dict.fromkeys(names, table))
            _describe(table, [item for each in names for item in self._said.get(each, {}).items()])
        return table

    def _names_of(self, name: Name) -> list[Name]:
        """Return every name that `symlinks` give one dataset: a table's name before a path."""
        names, waiting = {name}, [name]
        while waiting:
            linked = self._links.get(waiting.pop(), set()) - names
            names |= linked
            waiting.extend(linked)
        return sorted(names, key=lambda name: ("/" in name[1], name not in self._said, name))


def _describe(table: Table, said: list[tuple[Description, _Period]]) -> None:
    if len({last for _, (_, last) in said}) < len(said):
        said.sort(key=repr)
    seen = -math.inf
    for description, (first, last) in sorted(said, key=lambda item: item[1][1]):
        table.tags = table.tags if description.tags is None else description.tags
        if description.is_view is not None:
            table.is_view, table.is_materialized = description.is_view, description.is_materialized
        if not description.fields:
            continue
        old, new = ({field.name.casefold(): field for field in each} for each in (table.fields, description.fields))
        added = [field for name, field in new.items() if name not in old]
        if not description.has_all_columns:  # It has only those that some SQL named.
            table.fields += tuple(added) if table.fields else description.fields
            continue
        if gone := [field.name for name, field in old.items() if name not in new]:
            table.changes.append(Change(seen, max(seen, first[0]), gone, [field.name for field in added]))
        table.fields, table.has_all_columns, seen = description.fields, True, last[0]
