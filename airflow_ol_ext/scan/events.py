"""A scan's events. A task's has the form of a run's until it has passed the exit, and then becomes a job event."""

import json
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from airflow_ol_ext._producer import PRODUCER, TASK_FACET, own_facet
from airflow_ol_ext.lineage.sql_text import joined
from airflow_ol_ext.runtime.renaming import both_of
from airflow_ol_ext.runtime.trimming import datasets_of, steps_facet, task_facet, unseen_in

Json = dict[str, Any]

_SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
_STANDARD = {"jobType": "2-0-3/JobTypeJobFacet", "ownership": "1-0-1/OwnershipJobFacet"}


def unseen_event(message: str, cause: str) -> Json:
    own = own_facet(TASK_FACET, steps=0, unseen=[{"message": message, "scope": "anywhere", "cause": cause}])
    return empty_event() | {"run": {"facets": {TASK_FACET: own}}}


def empty_event() -> Json:
    own = {TASK_FACET: own_facet(TASK_FACET, steps=0)}
    return {"inputs": [], "outputs": [], "run": {"facets": own}, "job": {"facets": {}}}


def united(events: Sequence[Json]) -> Json:
    """One event for several that happen in no known order, as a mapped task's instances do."""
    if len(events) == 1:
        return events[0]
    whole = empty_event()
    distinct = deepcopy(list({json.dumps(event, sort_keys=True): event for event in events}.values()))
    for event in distinct:
        own, offset = task_facet(event), task_facet(whole)["steps"]
        for step in (
            *unseen_in(event),
            *(each for dataset in datasets_of(event) for each in steps_facet(dataset).get("steps", ())),
        ):
            step.update({key: step[key] + offset for key in ("step", "since") if key in step})
        whole = both_of(whole, {key: event[key] for key in ("run", "job")}) | _datasets(whole, event)
        task_facet(whole)["steps"] = offset + own.get("steps", 0)
    if sum(bool(datasets_of(event)) for event in distinct) > 1:
        task_facet(whole)["unordered"] = True
    if texts := [facet["query"] for event in distinct if (facet := event["job"]["facets"].get("sql"))]:
        whole["job"]["facets"]["sql"] = whole["job"]["facets"]["sql"] | {"query": joined(list(dict.fromkeys(texts)))}
    return whole


def _datasets(first: Json, second: Json) -> Json:
    return {side: both_of(first[side], second[side]) for side in ("inputs", "outputs")}


def job_event(
    event: Json, job: tuple[str, str], kind: str, time: str, scanned: Json, owners: Iterable[str] = ()
) -> Json:
    """``kind`` is TASK, DAG or DAG_FILE."""
    errors = [each["errorMessage"] for each in event["run"]["facets"].get("extractionError", {}).get("errors", ())]
    own = task_facet(event) | ({"errors": errors} if errors else {}) | {"scanned": scanned}
    facets = {name: facet for name, facet in event["job"]["facets"].items() if name != "sourceCode"}
    facets["jobType"] = job_facet("jobType", {"processingType": "BATCH", "integration": "AIRFLOW", "jobType": kind})
    if names := sorted(filter(None, map(str.strip, owners))):
        facets["ownership"] = job_facet("ownership", {"owners": [{"name": name} for name in names]})
    facets[TASK_FACET] = job_facet(TASK_FACET, own)
    return {
        "eventTime": time,
        "producer": PRODUCER,
        "schemaURL": f"{_SPEC}JobEvent",
        "job": {"namespace": job[0], "name": job[1], "facets": facets},
        **{side: event[side] for side in ("inputs", "outputs")},
    }


def job_facet(name: str, fields: Mapping[str, object]) -> Json:
    path = _STANDARD.get(name)
    schema = f"https://openlineage.io/spec/facets/{path}.json#/$defs/{path[6:]}" if path else f"{_SPEC}JobFacet"
    return {**fields, "_producer": PRODUCER, "_schemaURL": schema}
