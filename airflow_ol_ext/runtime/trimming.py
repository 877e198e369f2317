"""Trims an event to ``max_event_bytes``, least valuable parts first, and says in the event which went."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from openlineage.client.facet_v2 import extraction_error_run

from airflow_ol_ext._producer import PRODUCER, READS_FACET, TASK_FACET, WRITES_FACET, own_facet
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.secrets.event import cut

Json = dict[str, Any]

_SPARE_BYTES = 2_000
"""For what is said here of the trimming, and for the tags that the client adds as it sends."""
_LEAST_SQL = 1_000
_STEP_FACETS = (("inputFacets", READS_FACET), ("outputFacets", WRITES_FACET))


def trim(event: Json, most_bytes: int) -> None:
    gone = []
    for part, shed in _IN_ORDER:
        if (excess := _size(event) + _SPARE_BYTES - most_bytes) <= 0:
            break
        gone += [part] if shed(event, excess) else []
    if gone:
        facet = event["run"].setdefault("facets", {}).setdefault(TASK_FACET, own_facet(TASK_FACET))
        facet["trimmed"] = list(dict.fromkeys([*facet.get("trimmed", ()), *gone]))


def _size(value: object) -> int:
    """As the stock transports write it, which is longer than ours do."""
    return len(json.dumps(value))


def _shed_descriptions(event: Json, excess: int) -> bool:
    owners = [field for schema in _facets(event, "schema") for field in schema.get("fields", ())]
    for facet in _facets(event, "columnLineage"):
        owners += facet.get("fields", {}).values()
        owners += [step for source in _sources(facet) for step in source.get("transformations", ())]
    gone = [owner.pop(key, None) for owner in owners for key in ("description", "transformationDescription")]
    return any(gone + [dataset.get("facets", {}).pop("documentation", None) for dataset in datasets_of(event)])


def _shed_copies(event: Json, excess: int) -> bool:
    before = _size(event)
    for facet in _facets(event, "columnLineage"):
        whole = {
            _role(source, step) for source in facet.get("dataset", ()) for step in source.get("transformations", ())
        }
        for name, entry in list(facet["fields"].items()) if whole and facet.get("_producer") == PRODUCER else ():
            for source in entry["inputFields"]:
                source["transformations"] = [
                    step for step in source["transformations"] if _role(source, step) not in whole
                ]
            entry["inputFields"] = [source for source in entry["inputFields"] if source["transformations"]]
            if not entry["inputFields"]:
                del facet["fields"][name]
    return _size(event) < before


def _shed_sql(event: Json, excess: int) -> bool:
    facet = event["job"].get("facets", {}).get("sql", {})
    before = _size(unseen_in(event))
    for entry in unseen_in(event):
        if len(entry.get("sql", "")) > _LEAST_SQL:
            leave_out_sql(entry)
    saved = before - _size(unseen_in(event))
    excess -= saved
    if excess <= 0 or len(query := facet.get("query", "")) <= _LEAST_SQL + 100:
        return bool(saved)
    wanted, length = _size(query) - excess - 100, len(query)
    while length > _LEAST_SQL and (size := _size(query[:length])) > wanted:  # JSON takes up to 12 bytes a character.
        length = length * wanted // size
    facet["query"] = cut(query, max(length, _LEAST_SQL))
    return True


def _shed_unused_columns(event: Json, excess: int) -> bool:
    """Marquez drops an edge whose column is in no schema, so those stay."""
    used = set()
    for dataset in datasets_of(event):
        facet = dataset.get("facets", {}).get("columnLineage", {})
        used |= {(dataset["name"], column) for column in facet.get("fields", ())}
        used |= {(source["name"], source["field"]) for source in _sources(facet)}
    before = _size(event)
    for dataset in datasets_of(event):
        if schema := dataset.get("facets", {}).get("schema"):
            fields = schema.get("fields", ())
            schema["fields"] = [field for field in fields if (dataset["name"], field["name"]) in used]
            if len(schema["fields"]) < len(fields):
                steps_facet(dataset).pop("allColumns", None)
            if not schema["fields"]:
                del dataset["facets"]["schema"]
    return _size(event) < before


def shed_steps(event: Json, excess: int = 0) -> bool:
    """All or none: a part of them would be taken for the whole."""
    gone = [dataset.get(key, {}).pop(name, None) for dataset in datasets_of(event) for key, name in _STEP_FACETS]
    return any(gone + [task_facet(event).pop(key, None) for key in ("steps", "unordered", "unseen")])


def _shed_edges(event: Json, excess: int) -> bool:
    """Whole columns go, the largest first, so that what is said of a column is all that there is to say."""
    entries = [
        (_size(entry) + len(name), owner, name)
        for facet in _facets(event, "columnLineage")
        for owner, names in ((facet.get("fields", {}), facet.get("fields", ())), (facet, facet.keys() & {"dataset"}))
        for name in names
        if (entry := owner[name])
    ]
    count = 0
    for size, owner, name in sorted(entries, key=lambda entry: -entry[0]):
        if excess > 0:
            del owner[name]
            excess, count = excess - size, count + 1
    if count:
        message = f"the lineage of {count:,} columns is left out, to stay under [ol_ext] max_event_bytes"
        add_error(event, message, scope="datasets")
    return bool(count)


_IN_ORDER: tuple[tuple[str, Callable[[Json, int], bool]], ...] = (
    ("descriptions", _shed_descriptions),
    ("copies", _shed_copies),
    ("sql", _shed_sql),
    ("columns", _shed_unused_columns),
    ("steps", shed_steps),
    ("edges", _shed_edges),
    ("columns", _shed_unused_columns),
)


def add_error(event: Json, message: str, **scope: str) -> None:
    if scope:
        add_unseen(event, message, **scope)
    empty = wire_form(extraction_error_run.ExtractionErrorRunFacet(1, 1, [], producer=PRODUCER))
    event["run"].setdefault("facets", {}).setdefault("extractionError", empty)["errors"].append(
        {"errorMessage": message}
    )


def add_unseen(event: Json, message: str, **scope: str) -> None:
    entry = {"message": message, **scope}
    if "steps" in task_facet(event) and entry not in unseen_in(event):
        task_facet(event)["unseen"] = [*unseen_in(event), entry]


def leave_out_sql(entry: Json) -> None:
    """Without all its text, a statement may touch any table of its database."""
    if entry.pop("sql", None) is not None:
        entry["scope"] = "database"


def task_facet(event: Json) -> Json:
    facet: Json = event["run"].get("facets", {}).get(TASK_FACET, {})
    return facet


def unseen_in(event: Json) -> list[Json]:
    return list(task_facet(event).get("unseen", ()))


def steps_facet(dataset: Json) -> Json:
    return next(filter(None, (dataset.get(key, {}).get(name) for key, name in _STEP_FACETS)), {})


def datasets_of(event: Json) -> list[Json]:
    return [*event.get("inputs", ()), *event.get("outputs", ())]


def _facets(event: Json, name: str) -> Iterator[Json]:
    return filter(None, (dataset.get("facets", {}).get(name) for dataset in datasets_of(event)))


def _sources(column_lineage: Json) -> Iterator[Json]:
    yield from column_lineage.get("dataset", ())
    for entry in column_lineage.get("fields", {}).values():
        yield from entry.get("inputFields", ())


def _role(source: Json, step: Json) -> tuple[object, ...]:
    return source["namespace"], source["name"], source["field"], step["type"], step.get("subtype")
