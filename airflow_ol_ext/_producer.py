"""How this package signs the events and facets that it makes."""

from airflow_ol_ext import __version__

PRODUCER = f"urn:airflow-ol-ext:{__version__}"
TASK_FACET = "olExtTask"
READS_FACET = "olExtReads"
WRITES_FACET = "olExtWrites"
UNKNOWN_TYPE = "unknown"
UNKNOWN_HOST = ".unknown"
"""Ends the host that a scan makes up for a connection which it was not given."""

_BASES = {TASK_FACET: "RunFacet", READS_FACET: "InputDatasetFacet", WRITES_FACET: "OutputDatasetFacet"}


def own_facet(name: str, **fields: object) -> dict[str, object]:
    """One of our three, as JSON."""
    schema = f"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/{_BASES[name]}"
    return {"_producer": PRODUCER, "_schemaURL": schema, **fields}
