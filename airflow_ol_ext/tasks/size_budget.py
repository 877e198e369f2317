"""What an event has room for."""

from __future__ import annotations

import logging

from airflow_ol_ext import settings
from airflow_ol_ext.datasets.column_lineage import estimated_bytes
from airflow_ol_ext.datasets.flow import Flow

_PROVIDER_BYTES = 20_000  # The facets that the provider adds to every event.
_DATASET_BYTES = 900
_SCHEMA_FIELD_BYTES = 45
_LEAST_SQL = 10_000
_MOST_EDGES = 20_000
_JSON_GROWTH = 1.2  # Line breaks and quotes in SQL double when they are escaped.

log = logging.getLogger("airflow_ol_ext")


def shed_unsendable_edges(flow: Flow) -> None:
    """Turning them into JSON could take longer than the provider allows, and the whole event would be lost."""
    if (count := sum(len(node.edges) for node in flow.outputs.values())) > _MOST_EDGES:
        flow.report(f"column lineage is left out: it has {count:,} edges, and an event can carry {_MOST_EDGES:,}")
        for node in flow.outputs.values():
            node.edges = []


def copies_fit(flow: Flow) -> bool:
    sql_bytes = sum(map(len, flow.sql)) * _JSON_GROWTH
    if _bytes_left(flow, with_copies=True) >= sql_bytes:
        return True
    log.info("Whole-dataset edges are not copied onto columns: the event would pass [ol_ext] max_event_bytes.")
    return False


def room_for_sql(flow: Flow) -> int:
    """In characters."""
    return max(int(_bytes_left(flow, with_copies=False) / _JSON_GROWTH), _LEAST_SQL)


def _bytes_left(flow: Flow, *, with_copies: bool) -> int:
    taken = _PROVIDER_BYTES + sum(estimated_bytes(node, with_copies=with_copies) for node in flow.outputs.values())
    for node in (*flow.inputs.values(), *flow.outputs.values()):
        text = sum(len(part or "") for column in node.columns.values() for part in column)
        taken += _DATASET_BYTES + _SCHEMA_FIELD_BYTES * len(node.columns) + text
    return settings.max_event_bytes() - taken
