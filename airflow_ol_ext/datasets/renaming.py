"""A platform team's rules for dataset names: which to leave out, and which to call something else."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

from airflow_ol_ext.datasets.flow import Flow, Node, Statistics
from airflow_ol_ext.datasets.names import DatasetName
from airflow_ol_ext.settings import Patterns, Rewrite


class NameRules(NamedTuple):
    dropped: Patterns
    namespaces: Sequence[Rewrite]
    names: Sequence[Rewrite]

    def apply(self, flow: Flow) -> Flow:
        if not (self.dropped or self.namespaces or self.names):
            return flow
        renamed = copy.copy(flow)
        renamed.inputs, renamed.outputs = {}, {}
        for node in flow.inputs.values():
            if name := self.new_name(node.name):
                counts = _sum(renamed.inputs[name].read, node.read) if name in renamed.inputs else node.read
                self._fold(node, into=renamed.reads(name))
                renamed.inputs[name].read = counts
        for node in flow.outputs.values():
            if name := self.new_name(node.name):
                counts = _sum(renamed.outputs[name].written, node.written) if name in renamed.outputs else node.written
                self._fold_written(node, into=renamed.writes(name))
                renamed.outputs[name].written = counts
        return renamed

    def new_name(self, old: DatasetName) -> DatasetName | None:
        if self.dropped.match(old.name, f"{old.namespace}/{old.name.lstrip('/')}"):
            return None
        return DatasetName(_rewritten(old.namespace, self.namespaces), _rewritten(old.name, self.names))

    def _fold(self, node: Node, into: Node) -> None:
        """Several datasets may come to share a name, as dated shards do."""
        into.kind = into.kind or node.kind
        into.description = into.description or node.description
        if node.source_uri and not into.source_uri:
            into.source_uri = node.source_uri.replace(node.name.namespace, into.name.namespace, 1)
        into.add_columns(node.columns.values())
        into.former_columns |= node.former_columns
        into.facets = node.facets | into.facets
        into.input_facets = node.input_facets | into.input_facets

    def _fold_written(self, node: Node, into: Node) -> None:
        self._fold(node, into)
        into.edges += [edge._replace(source=name) for edge in node.edges if (name := self.new_name(edge.source))]
        into.output_facets = node.output_facets | into.output_facets
        if into.name.name == node.name.name:  # Dropping one shard does not drop the table that it is reported as.
            into.lifecycle = node.lifecycle
            into.previous_name = node.previous_name and self.new_name(node.previous_name)
        if node.edges:
            into.facets.pop("columnLineage", None)
        elif "columnLineage" in node.facets:
            into.facets["columnLineage"] = self._renamed_facet(node.facets["columnLineage"])

    def _renamed_facet(self, column_lineage: Any) -> Any:
        """The provider's own edges, where we have none to put in their place."""
        facet = copy.deepcopy(column_lineage)
        lists = [column.inputFields for column in facet.fields.values()] + [getattr(facet, "dataset", None) or []]
        for input_fields in lists:
            renamed = [(field, self.new_name(DatasetName(field.namespace, field.name))) for field in input_fields]
            input_fields[:] = [field for field, name in renamed if name]
            for field, name in renamed:
                if name:
                    field.namespace, field.name = name
        return facet


def _rewritten(text: str, rewrites: Sequence[Rewrite]) -> str:
    for pattern, replacement in rewrites:
        if match := pattern.fullmatch(text):
            return match.expand(replacement) or text
    return text


def _sum(first: Statistics | None, second: Statistics | None) -> Statistics | None:
    """The count of some of the shards is not the table's."""
    if first is None or second is None:
        return None
    return Statistics(*(None if a is None or b is None else a + b for a, b in zip(first, second, strict=True)))
