"""The three kinds of event."""

from __future__ import annotations

from typing import Any

from airflow_ol_ext.protocol.validation.facet_maps import Home
from airflow_ol_ext.protocol.validation.faults import Findings, Path
from airflow_ol_ext.protocol.validation.shapes import TIME, URI, Shape, array, one_of, record
from airflow_ol_ext.protocol.validation.standard_facets import JOB, NAMED, RULES, RUN


def _only_on(side: str) -> Shape:
    def check(value: Any, path: Path, findings: Findings) -> None:
        for key in value if isinstance(value, dict) else ():
            findings.error((*path, key), f"only {side} has {path[-1]}")

    return check


_FACETS = RULES.map_of(Home.DATASET)
_NOT_INPUT, _NOT_OUTPUT = _only_on("an input"), _only_on("an output")
_DATASETS = {
    "inputs": array(record(NAMED, facets=_FACETS, inputFacets=RULES.map_of(Home.INPUT), outputFacets=_NOT_OUTPUT)),
    "outputs": array(record(NAMED, facets=_FACETS, inputFacets=_NOT_INPUT, outputFacets=RULES.map_of(Home.OUTPUT))),
}
_BASE = {"eventTime": TIME, "producer": URI, "schemaURL": URI}
_STATE = one_of("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")
_RUN_EVENT = record({**_BASE, "run": RUN, "job": JOB}, eventType=_STATE, **_DATASETS)
_JOB_EVENT = record({**_BASE, "job": JOB}, **_DATASETS)
_DATASET_EVENT = record(
    {**_BASE, "dataset": record(NAMED, facets=_FACETS, inputFacets=_NOT_INPUT, outputFacets=_NOT_OUTPUT)}
)


def check_event(event: Any, findings: Findings) -> None:
    shape = _shape_of(event) if isinstance(event, dict) else _RUN_EVENT
    shape(event, (), findings)
    if shape is not _RUN_EVENT and "job" in event and "dataset" in event:
        findings.error((), "an event without a run is about a job or about a dataset, not both")


def _shape_of(event: dict[str, Any]) -> Shape:
    """An event is held to the kind that it claims: a run event that has lost its run is not a valid job event."""
    claimed = str(event.get("schemaURL")).rpartition("/")[2]
    if claimed == "RunEvent" or ("run" in event and ("job" in event or "dataset" not in event)):
        return _RUN_EVENT
    if "job" in event:
        return _JOB_EVENT
    if "dataset" in event or claimed == "DatasetEvent":
        return _DATASET_EVENT
    return _JOB_EVENT if claimed == "JobEvent" else _RUN_EVENT
