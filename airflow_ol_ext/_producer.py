"""How this package signs the events and facets that it makes."""

from airflow_ol_ext import __version__

PRODUCER = f"urn:airflow-ol-ext:{__version__}"
TASK_FACET = "olExtTask"
UNKNOWN_TYPE = "unknown"


def task_facet(**fields: object) -> dict[str, object]:
    """Our own run facet, as JSON."""
    schema = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunFacet"
    return {"_producer": PRODUCER, "_schemaURL": schema, **fields}
