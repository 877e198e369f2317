"""The lineage in a run's events, as text for a person."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from airflow_ol_ext.cli.column_table import Origin, column_lines

Json = Mapping[str, Any]

_VERBS = {"DROP": "drops", "TRUNCATE": "empties", "ALTER": "alters"}


def describe_tasks(events: Iterable[Json]) -> Iterator[str]:
    """A paragraph for each task's last try, with a blank line after it."""
    ends = _last_tries(events)
    namespaces = {dataset["namespace"] for event in ends.values() for dataset in _datasets(event)}
    home = namespaces.pop() if len(namespaces) == 1 else None
    if home:
        yield from (f"Lineage in {home}", "")
    silent = []
    for name, event in ends.items():
        if lines := list(_describe_event(event, home)):
            yield name + (" (failed)" if event["eventType"] == "FAIL" else "")
            yield from (f"  {line}" for line in lines)
            yield ""
        else:
            silent.append(name)
    if silent:
        yield f"No datasets: {', '.join(silent)}"


def _last_tries(events: Iterable[Json]) -> dict[str, Json]:
    ends = {}
    for event in events:
        job_type = _facet(event.get("job", {}), "jobType").get("jobType")
        if job_type == "TASK" and event.get("eventType") in ("COMPLETE", "FAIL"):
            index = _facet(event["run"], "airflow").get("taskInstance", {}).get("map_index", -1)
            ends[event["job"]["name"] + ("" if index in (-1, None) else f"[{index}]")] = event
    return ends


def _describe_event(event: Json, home: str | None) -> Iterator[str]:
    outputs = event.get("outputs") or []
    sources = {(field["namespace"], field["name"]) for output in outputs for field in _input_fields(output)}
    for dataset in event.get("inputs") or []:
        if (dataset["namespace"], dataset["name"]) not in sources:
            yield f"reads {dataset['name']}{_place(dataset, home)}"
    for output in outputs:
        verb = _VERBS.get(_facet(output, "lifecycleStateChange").get("lifecycleStateChange", ""), "writes")
        yield f"{verb} {output['name']}{_place(output, home)}"
        yield from _describe_output(output)
    for problem in _facet(event["run"], "extractionError").get("errors", []):
        yield f"! {problem['errorMessage']}"


def _describe_output(output: Json) -> Iterator[str]:
    lineage = _facet(output, "columnLineage")
    on_every_row = _origins(lineage.get("dataset"), output)
    columns: dict[str, list[Origin]] = {field["name"]: [] for field in _facet(output, "schema").get("fields", [])}
    for column, field in lineage.get("fields", {}).items():
        columns[column] = [origin for origin in _origins(field["inputFields"], output) if origin not in on_every_row]
    return column_lines(columns, on_every_row)


def _origins(input_fields: Iterable[Json] | None, output: Json) -> list[Origin]:
    return [
        Origin(
            f"{field['name']}.{field['field']}{_place(field, output['namespace'])}",
            step.get("type") != "INDIRECT",
            step.get("subtype") or step.get("type") or "untyped",
            bool(step.get("masking")),
        )
        for field in input_fields or []
        for step in field.get("transformations") or [{}]
    ]


def _place(dataset: Json, known_namespace: str | None) -> str:
    return "" if dataset["namespace"] == known_namespace else f" in {dataset['namespace']}"


def _datasets(event: Json) -> list[Json]:
    return [*(event.get("inputs") or []), *(event.get("outputs") or [])]


def _input_fields(output: Json) -> Iterator[Json]:
    lineage = _facet(output, "columnLineage")
    yield from lineage.get("dataset") or []
    for field in lineage.get("fields", {}).values():
        yield from field["inputFields"]


def _facet(owner: Json, name: str) -> Json:
    facet: Json = (owner.get("facets") or {}).get(name) or {}
    return facet
