"""Sparing the provider the masking of our two large facets, which would take longer than making them."""

from __future__ import annotations

from typing import Any

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.compat import masking
from airflow_ol_ext.compat.moments import Lineage


def exempt_from_masking(lineage: Lineage) -> None:
    for dataset in (*lineage.inputs, *lineage.outputs):
        ours = {name: facet for name, facet in (dataset.facets or {}).items() if _is_ours(facet)}
        if schema := ours.get("schema"):
            _exempt_schema(schema)
        if column_lineage := ours.get("columnLineage"):
            _exempt_column_lineage(column_lineage)


def _is_ours(facet: object) -> bool:
    return getattr(facet, "_producer", None) == PRODUCER and type(facet).__module__.startswith("openlineage.")


def _exempt_schema(schema: Any) -> None:
    plain = [field for field in schema.fields if not field.fields]
    if not masking.would_mask(text for field in plain for text in (field.name, field.type, field.description) if text):
        masking.exempt(plain, "name", "type", "description", "ordinal_position", "fields")


def _exempt_column_lineage(facet: Any) -> None:
    """Its descriptions hold only our own words, and names that the provider leaves unmasked beside them."""
    masking.exempt(facet.fields.values(), "inputFields", "transformationDescription", "transformationType")
    masking.exempt(facet.dataset, "transformations")
