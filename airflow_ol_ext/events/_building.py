"""What openlineage-python's models leave to the caller: ids, times, defaults, and facets without a class."""

import copy
import platform
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import Any, TypeVar

from openlineage.client.event_v2 import Dataset, InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import BaseFacet, processing_engine_run, tags_dataset
from openlineage.client.uuid import generate_new_uuid

from airflow_ol_ext import __version__
from airflow_ol_ext.protocol.typed import model_with, reserved_names
from airflow_ol_ext.protocol.validation import require_valid
from airflow_ol_ext.protocol.validation.shapes import is_uri
from airflow_ol_ext.protocol.version import OPENLINEAGE_PRODUCER, OPENLINEAGE_RUN_EVENT_SCHEMA_URL

_Side = TypeVar("_Side", InputDataset, OutputDataset)
_PRODUCERS_THAT_NAME_AN_ENGINE = ("https://github.com/OpenLineage/OpenLineage/", "https://github.com/apache/airflow/")


def new_run_id() -> str:
    """Return a new UUID. Its version may change."""
    return str(generate_new_uuid())


def new_event_time(time: datetime | None = None) -> str:
    """Return ``time``, or now, in UTC to the millisecond. A time without a zone is local, as elsewhere in Python.

    >>> new_event_time(datetime.fromisoformat("2026-01-02T04:04:05.678901+01:00"))
    '2026-01-02T03:04:05.678Z'
    """
    if time is not None and not isinstance(time, datetime):
        raise TypeError(f"time must be a datetime, not {type(time).__name__}")
    utc = time.astimezone(timezone.utc) if time else datetime.now(timezone.utc)
    return utc.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def custom_facet(schema_url: str, **fields: object) -> Any:
    """Return a facet that fits any facet map, with its fields named exactly as given.

    The protocol's own fields go by their names on the wire: ``_producer`` and ``_deleted``.
    """
    if not isinstance(schema_url, str) or not is_uri(schema_url):
        raise ValueError(f"schema_url must be an absolute URI, not {schema_url!r}")
    if "_schemaURL" in fields:
        raise ValueError("give the schema as schema_url, not as _schemaURL")
    if reserved := reserved_names(fields):
        raise ValueError(f"a facet cannot have a field named {reserved[0]}")
    return model_with(BaseFacet, {"_producer": OPENLINEAGE_PRODUCER, "_schemaURL": schema_url, **fields})


def tag(key: str, value: str, source: str | None = None, field: str | None = None) -> Any:
    """Return a tag for the tags facet of a run, a job or a dataset. ``field`` is the column that it marks."""
    return tags_dataset.TagsDatasetFacetFields(key=key, value=value, source=source, field=field)


def run_event(
    run: Run,
    job: Job,
    event_type: RunState | str | None = None,
    event_time: datetime | str | None = None,
    inputs: Iterable[Dataset] = (),
    outputs: Iterable[Dataset] = (),
    producer: str = OPENLINEAGE_PRODUCER,
    schema_url: str = OPENLINEAGE_RUN_EVENT_SCHEMA_URL,
) -> RunEvent:
    """Return a valid event, dated now unless a time is given, or raise `InvalidEventError` with every fault."""
    fields = {
        "run": run,
        "job": job,
        "eventType": next((state for state in RunState if state.value == event_type), event_type),
        "eventTime": event_time if isinstance(event_time, str) else new_event_time(event_time),
        "inputs": [_as(InputDataset, dataset) for dataset in inputs],
        "outputs": [_as(OutputDataset, dataset) for dataset in outputs],
        "producer": producer,
        "schemaURL": schema_url,
    }
    event: RunEvent = model_with(RunEvent, fields)
    require_valid(event)
    if isinstance(run, Run) and not producer.startswith(_PRODUCERS_THAT_NAME_AN_ENGINE):
        # DataHub names a job after its engine, and refuses an event in which it finds none.
        engine = processing_engine_run.ProcessingEngineRunFacet(
            platform.python_version(), "Python", __version__, producer=OPENLINEAGE_PRODUCER
        )
        event.run = copy.copy(run)
        event.run.facets = {"processing_engine": engine, **(run.facets or {})}
    return event


def _as(side: type[_Side], dataset: Dataset) -> _Side:
    if isinstance(dataset, side):
        return dataset
    if type(dataset) is not Dataset:
        raise TypeError(f"expected a Dataset or an {side.__name__}, not {type(dataset).__name__}")
    return side(namespace=dataset.namespace, name=dataset.name, facets=dataset.facets)
