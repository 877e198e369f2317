"""Gives each table and column one object, whichever name or letter case an event used for it."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from airflow_ol_ext.graph._loading.records import Dataset, Json, Name, mapping, mappings, text
from airflow_ol_ext.graph._model import Column, Table, Tag


class Descriptions:
    """What the events say of each dataset. The newest word on each facet counts."""

    def __init__(self) -> None:
        self.facets: dict[Name, dict[str, tuple[float, object]]] = {}
        self.links: dict[Name, set[Name]] = defaultdict(set)

    def add(self, dataset: Dataset, time: float) -> None:
        namespace, name, facets = dataset
        known = self.facets.setdefault((namespace, name), {})
        for key in ("schema", "tags", "datasetType"):
            if facets.get(key) and (key not in known or known[key][0] < time):
                known[key] = (time, facets[key])
        for identifier in mappings(mapping(facets.get("symlinks")).get("identifiers")):
            if text(identifier.get("name")):
                other = (text(identifier.get("namespace")), identifier["name"])
                self.links[namespace, name].add(other)
                self.links[other].add((namespace, name))

    def names_of(self, name: Name) -> list[Name]:
        """Return every name that `symlinks` give one dataset: a table's name before a path."""
        names, waiting = {name}, [name]
        while waiting:
            linked = self.links.get(waiting.pop(), set()) - names
            names |= linked
            waiting.extend(linked)
        return sorted(names, key=lambda name: ("/" in name[1], name not in self.facets, name))


class Catalog:
    def __init__(self, descriptions: Descriptions, expand: Callable[[object], Json]) -> None:
        self._expand = expand
        self._descriptions = descriptions
        self._tables: dict[Name, Table] = {}
        self._by_folded_name: dict[Table, dict[str, Column]] = defaultdict(dict)
        for name in descriptions.facets:
            self.table(*name)

    def tables(self) -> list[Table]:
        return sorted(set(self._tables.values()), key=lambda table: (table.name, table.namespace))

    def find(self, name: Name) -> Table | None:
        return self._tables.get(name)

    def table(self, namespace: str, name: str) -> Table:
        table = self._tables.get((namespace, name))
        if table is None:
            names = self._descriptions.names_of((namespace, name))
            table = Table(*names[0], aliases=names[1:])
            self._tables.update(dict.fromkeys(names, table))
            self._describe(table, names)
        return table

    def column(self, table: Table, name: str) -> Column:
        """Producers disagree on letter case, so it counts only where a schema has both spellings."""
        column = table.columns.get(name) or self._by_folded_name[table].get(name.casefold())
        return column or self._new_column(table, name)

    def _new_column(self, table: Table, name: str, type_name: str = "") -> Column:
        column = table.columns[name] = Column(table, name, type_name)
        self._by_folded_name[table].setdefault(name.casefold(), column)
        return column

    def _describe(self, table: Table, names: list[Name]) -> None:
        said = [item for name in names for item in self._descriptions.facets.get(name, {}).items()]
        facets = {key: self._expand(facet) for key, (_, facet) in sorted(said, key=lambda item: item[1][0])}
        for field in mappings(facets.get("schema", {}).get("fields")):
            if text(field.get("name")) and field["name"] not in table.columns:
                self._new_column(table, field["name"], text(field.get("type") != "unknown" and field.get("type")))
        for key, value, column in _tags(facets.get("tags", {})):
            table.tags.add(Tag(key, value, self.column(table, column).name if column else None))
        kind = facets.get("datasetType", {})
        materialized = "MATERIALIZED" in text(kind.get("subType")).upper()
        table.is_view = text(kind.get("datasetType")).upper() == "VIEW" and not materialized


def _tags(facet: Json) -> Iterator[tuple[str, str, str]]:
    for tag in mappings(facet.get("tags")):
        yield text(tag.get("key")), str(tag.get("value", "")), text(tag.get("field"))
