"""Short forms of what an event says of files and tables."""

from pathlib import Path

from tests.support.events import errors


def _short(dataset):
    is_here = dataset["namespace"] == "file"
    return dataset["name"].removeprefix(f"{Path.cwd()}/") if is_here else dataset["name"]


def _columns(steps, key):
    if any(step.get("unknown") for step in steps):
        return "?"
    return " ".join(dict.fromkeys(column for step in steps for column in step.get(key, ())))


def read(event):
    """Each input with the columns that reach the task, or a question mark."""
    assert errors(event) == []
    return {_short(each): _columns(each["inputFacets"]["olExtReads"]["steps"], "returned") for each in event["inputs"]}


def written(event):
    """Each output with its columns, and an exclamation mark if nothing earlier is left."""
    found = {_short(each): each["outputFacets"]["olExtWrites"]["steps"] for each in event["outputs"]}
    return {
        name: _columns(steps, "columns") + "!" * any(step.get("clears") for step in steps)
        for name, steps in found.items()
    }


def namespaces(event):
    return {each["namespace"] for each in event["inputs"] + event["outputs"]}


def has_edges(event):
    return any("columnLineage" in each["facets"] for each in event["outputs"])
