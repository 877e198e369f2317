"""Reading events, and an extractor's answer as the event that it would become."""

import json
from types import SimpleNamespace


def as_event(lineage):
    from openlineage.client.serde import Serde

    made = json.loads(Serde.to_json(lineage))
    facets = {"run": {"facets": made.pop("run_facets")}, "job": {"facets": made.pop("job_facets")}}
    return made | facets


def event_at(moment, operator, extractor_class=None):
    """``moment`` is start, complete, fail or skipped. The operator is not run."""
    from airflow_ol_ext.extractors import AutoExtractor

    extractor = (extractor_class or AutoExtractor)(operator)
    if moment == "start":
        return as_event(extractor.extract())
    task_instance = SimpleNamespace(state={"complete": "success", "fail": "failed", "skipped": "skipped"}[moment])
    method = extractor.extract_on_failure if moment == "fail" else extractor.extract_on_complete
    return as_event(method(task_instance))


def names(datasets):
    return sorted(dataset["name"] for dataset in datasets)


def dataset(datasets, name):
    [found] = [each for each in datasets if each["name"] == name or each["name"].endswith(f".{name}")]
    return found


def columns(dataset):
    """The type is None where it is not known."""
    fields = dataset["facets"]["schema"]["fields"]
    return [(field["name"], None if field.get("type") == "unknown" else field.get("type")) for field in fields]


def sources(dataset, column=None):
    """``table.field SUBTYPE`` for each edge into a column, or with no column into the whole dataset."""
    facet = dataset["facets"]["columnLineage"]
    fields = facet["fields"][column]["inputFields"] if column else facet.get("dataset", [])
    return {
        f"{field['name'].rpartition('.')[2]}.{field['field']} {transformation['subtype']}"
        for field in fields
        for transformation in field["transformations"]
    }


def errors(event):
    return [error["errorMessage"] for error in event["run"]["facets"].get("extractionError", {}).get("errors", [])]


def task_facet(event):
    return event["run"]["facets"].get("olExtTask", {})


def unseen(event):
    """Without the messages."""
    return [{key: each[key] for key in each if key != "message"} for each in task_facet(event).get("unseen", [])]


def reads(event, name):
    return dataset(event["inputs"], name)["inputFacets"]["olExtReads"]["steps"]


def writes(event, name):
    return dataset(event["outputs"], name)["outputFacets"]["olExtWrites"]["steps"]


def dangling_edges(event):
    """Edges that Marquez would drop, because an end of theirs is in no schema of the event."""
    declared = {
        (each["namespace"], each["name"], field["name"])
        for each in event["inputs"] + event["outputs"]
        for field in each.get("facets", {}).get("schema", {}).get("fields", [])
    }
    ends = set()
    for output in event["outputs"]:
        facet = output.get("facets", {}).get("columnLineage", {})
        fields = list(facet.get("dataset", []))
        for column, entry in facet.get("fields", {}).items():
            ends.add((output["namespace"], output["name"], column))
            fields += entry["inputFields"]
        ends.update((field["namespace"], field["name"], field["field"]) for field in fields)
    return ends - declared
