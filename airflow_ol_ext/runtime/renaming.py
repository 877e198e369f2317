"""A platform team's rules for dataset names: which to leave out, and which to call something else."""

import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from airflow_ol_ext._producer import PRODUCER, READS_FACET, TASK_FACET, WRITES_FACET
from airflow_ol_ext.databases.names import UNKNOWN_PART, has_missing_part
from airflow_ol_ext.lineage.facets import summary_of
from airflow_ol_ext.operators.selection import is_dropped
from airflow_ol_ext.runtime.trimming import add_error, leave_out_sql, steps_facet, unseen_in
from airflow_ol_ext.settings import Patterns, Rewrite

Json = dict[str, Any]

_COUNTS = ("rowCount", "size", "fileCount")
_ON_ONE_SHARD = {"create": "insert", "drop": "delete", "truncate": "delete"}
_IDENTITY = ("namespace", "name", "field", "type", "subtype", "masking")


class NameRules(NamedTuple):
    dropped: Patterns
    namespaces: Sequence[Rewrite]
    names: Sequence[Rewrite]
    given: set[tuple[str, str]]
    """The names that the rules have led to. Each stays as it is in a later `apply`."""
    known: Collection[tuple[str, str]]
    """The task's own datasets. On MySQL, a child event calls each of them ``None.table``."""
    unknown: set[tuple[str, str]]
    """Those that were left out for lack of a part."""

    def new_name(self, namespace: str, name: str) -> tuple[str, str] | None:
        if (namespace, name) in self.given:
            return namespace, name
        if has_missing_part(namespace, name):
            pattern = re.compile(re.escape(f"{namespace} {name}").replace("None", ".+"), re.IGNORECASE)
            fits = [each for each in self.known if pattern.fullmatch(" ".join(each)) and not has_missing_part(*each)]
            namespace, name = fits[0] if len(fits) == 1 else (namespace, name)
        if is_dropped(self.dropped, namespace, name):
            return None
        new = _rewritten(namespace, self.namespaces), _rewritten(name, self.names)
        self.unknown.update([new] if has_missing_part(*new) else [])
        return None if new in self.unknown else new

    def apply(self, event: Json) -> Json:
        event = event | {"run": deepcopy(event["run"])}
        sides = {side: self._datasets(event.get(side, [])) for side in ("inputs", "outputs")}
        self.given.update((dataset["namespace"], dataset["name"]) for side in sides.values() for dataset in side)
        self._rename_scopes(unseen_in(event))
        if "undone" in (own := event["run"].get("facets", {}).get(TASK_FACET, {})):
            own["undone"] = self._renamed(own["undone"])
            self.given.update((table["namespace"], table["name"]) for table in own["undone"])
        for namespace, name in sorted(self.unknown):
            scope = _reach_of(namespace, name) | ({"cause": "value"} if UNKNOWN_PART in namespace + name else {})
            add_error(event, f"{namespace} {name} is left out: a part of its name is not known", **scope)
        self.given.update((entry["namespace"], "") for entry in unseen_in(event) if "namespace" in entry)
        return event | sides

    def _rename_scopes(self, unseen: list[Json]) -> None:
        for entry in unseen:
            if "namespace" in entry and (entry["namespace"], "") not in self.given:
                entry["namespace"] = _rewritten(entry["namespace"], self.namespaces)
            if self.names:  # A table's name in the SQL no longer says what it is reported as.
                leave_out_sql(entry)
                entry.pop("database", None)

    def _datasets(self, datasets: list[Json]) -> list[Json]:
        """Several may come to share a name, as dated shards do."""
        by_name: dict[tuple[str, str], Json] = {}
        for old in datasets:
            if new := self._renamed(old):
                facets = new.setdefault("facets", {})
                if new["name"] != old["name"]:  # Dropping one shard does not drop the table that it is reported as.
                    facets.pop("lifecycleStateChange", None)
                    _as_one_shard(new)
                if (source := facets.get("dataSource")) and new["namespace"] != old["namespace"]:
                    for key in source.keys() & {"name", "uri"}:
                        source[key] = source[key].replace(old["namespace"], new["namespace"], 1)
                name, links = (new["namespace"], new["name"]), old.get("facets", {}).get("symlinks", {})
                is_as_it_was = name == (old["namespace"], old["name"]) and links == facets.get("symlinks")
                if links.get("_producer") == PRODUCER and not is_as_it_was:
                    del facets["symlinks"]  # They would show a hidden name, or join tables that a rule keeps apart.
                by_name[name] = _folded(by_name[name], new) if name in by_name else new
        for dataset in by_name.values():
            tidy_column_lineage(dataset["facets"])
        return list(by_name.values())

    def _renamed(self, value: Any) -> Any:
        """A dataset, and each mention of one inside it: in edges, symlinks and former names. None if it is dropped."""
        if isinstance(value, list):
            return [new for item in value if (new := self._renamed(item)) is not None]
        if not isinstance(value, dict):
            return value
        renamed = {key: new for key, item in value.items() if (new := self._renamed(item)) is not None}
        if not (isinstance(value.get("namespace"), str) and isinstance(value.get("name"), str)):
            return renamed
        name = self.new_name(value["namespace"], value["name"])
        return name and renamed | {"namespace": name[0], "name": name[1]}


def _reach_of(namespace: str, name: str) -> dict[str, str]:
    """A scan often lacks only a table's schema or project. The word that ends a file's name serves the same way."""
    if has_missing_part(namespace, "table"):
        return {"scope": "anywhere"}
    if UNKNOWN_PART in name and re.fullmatch(r"\w+", last := name.rpartition(".")[2]) and UNKNOWN_PART not in last:
        return {"scope": "statement", "namespace": namespace, "sql": last}
    return {"scope": "database", "namespace": namespace}


def _rewritten(text: str, rewrites: Sequence[Rewrite]) -> str:
    for pattern, replacement in rewrites:
        if match := pattern.fullmatch(text):
            return match.expand(replacement) or text
    return text


def _as_one_shard(dataset: Json) -> Json:
    """What a step removes from one shard is still in the others."""
    for step in steps_facet(dataset).get("steps", ()):
        renamed = [column for pair in step.pop("renamed", ()) for column in pair.values()]
        if named := [*step.get("named", ()), *step.pop("dropped", ()), *renamed]:
            step["named"] = list(dict.fromkeys(named))
        step |= {"unknown": True} if renamed else {}
        step |= {"does": _ON_ONE_SHARD[step["does"]]} if step.get("does") in _ON_ONE_SHARD else {}
        step.pop("clears", None)
        step.pop("gone", None)
    return dataset


def _folded(first: Json, second: Json) -> Json:
    both: Json = both_of(_as_one_shard(first), _as_one_shard(second))
    for key, name in (("inputFacets", READS_FACET), ("outputFacets", WRITES_FACET)):
        ones, others = (dataset.get(key, {}).get(name) for dataset in (first, second))
        if not (ones and others):  # One of them is used in a way that is not known.
            both.get(key, {}).pop(name, None)
            continue
        both[key][name]["steps"].sort(key=lambda step: step["step"])
        if not (ones.get("allColumns") and others.get("allColumns")):
            both[key][name].pop("allColumns", None)
    for key, name in (("inputFacets", "inputStatistics"), ("outputFacets", "outputStatistics")):
        ones, others = (dataset.get(key, {}).get(name, {}) for dataset in (first, second))
        # The count of some of the shards is not the table's.
        sums = {count: ones[count] + others[count] for count in _COUNTS if count in ones and count in others}
        if (facet := both.get(key, {}).pop(name, None)) and sums:
            both[key][name] = {field: item for field, item in facet.items() if field not in _COUNTS} | sums
    return both


def both_of(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: both_of(first[key], item) if key in first else item for key, item in second.items()}
    if not (isinstance(first, list) and isinstance(second, list)):
        return first
    items: dict[str, Any] = {}
    for item in (*first, *second):
        key = repr(_identity(item) or item)
        items[key] = both_of(items[key], item) if key in items else item
    return list(items.values())


def _identity(item: Any) -> object:
    """Of a column, a source field or a transformation."""
    if not isinstance(item, dict):
        return None
    return [item[key] for key in (_IDENTITY[:3] if "name" in item else _IDENTITY) if key in item]


def tidy_column_lineage(facets: Json) -> None:
    """Sources have gone, or have become one."""
    if not (facet := facets.get("columnLineage")):
        return
    facet["fields"] = {name: entry for name, entry in facet.get("fields", {}).items() if entry.get("inputFields")}
    for entry in facet["fields"].values():
        entry["inputFields"] = both_of(entry["inputFields"], [])
        if facet.get("_producer") == PRODUCER and "transformationDescription" in entry:
            steps = ((field["field"], step) for field in entry["inputFields"] for step in field["transformations"])
            entry |= summary_of([(step["type"], step["subtype"], name, step["masking"]) for name, step in steps])
    if "dataset" in facet:
        facet["dataset"] = both_of(facet["dataset"], [])
    if not (facet["fields"] or facet.get("dataset")):
        del facets["columnLineage"]
