"""A made-up warehouse for the graph benchmarks: layers of 30-column tables, each written by one Airflow task."""

from __future__ import annotations

import json
import random
import re
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

NAMESPACE = "postgres://warehouse:5432"
LAYERS = ("raw", "staging", "clean", "core", "metrics", "marts", "reports", "exports")
SUBJECTS = ("orders", "customers", "payments", "refunds", "sessions", "products", "shipments", "invoices")
COLUMNS = [
    f"{noun}_{kind}"
    for noun in ("order", "customer", "store", "item", "tax", "fee")
    for kind in ("id", "amount", "status", "date", "code")
]
START = datetime(2026, 1, 1, tzinfo=timezone.utc)
FACET = {"_producer": "urn:benchmark", "_schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json"}

Json = dict[str, Any]


def table_names(count: int) -> list[list[str]]:
    width = count // len(LAYERS)
    return [[f"dw.{layer}.{SUBJECTS[n % len(SUBJECTS)]}_{n}" for n in range(width)] for layer in LAYERS]


def write_events(path: Path, *, tables: int, events: int, dated: bool = False) -> None:
    """Every event has the full lineage. SQL, row counts and run ids differ by run, and if ``dated``, all names."""
    with path.open("w", encoding="utf-8") as file:
        for event in islice(_events(tables), events):
            line, day = json.dumps(event), event["eventTime"][:10].replace("-", "")
            file.write((re.sub(r'("name": "dw\.[^"]+)', rf"\1_{day}", line) if dated else line) + "\n")


def _events(tables: int) -> Iterator[Json]:
    chance = random.Random(1)
    layers = table_names(tables)
    jobs = [
        _datasets(name, [above, *chance.sample([each for each in layer if each != above], 2)], chance)
        for layer, next_layer in pairwise(layers)
        for above, name in zip(layer, next_layer, strict=True)
    ]
    for day in range(100_000):
        for second, (inputs, output) in enumerate(jobs):
            run_id = str(uuid.UUID(int=chance.getrandbits(128)))
            time = START + timedelta(days=day, seconds=2 * second)
            count = {"outputStatistics": {**FACET, "rowCount": chance.randrange(10**6)}}
            counted = {**output, "outputFacets": output["outputFacets"] | count}
            for step, state in enumerate(("START", "COMPLETE")):
                yield _event(state, time + timedelta(seconds=step), run_id, inputs, counted)


def _event(state: str, time: datetime, run_id: str, inputs: list[Json], output: Json) -> Json:
    sources = " JOIN ".join(each["name"] for each in inputs)
    sql = f"INSERT INTO {output['name']}\nSELECT {', '.join(COLUMNS)}\nFROM {sources}\nWHERE day = '{time.date()}'"
    # As large as the facet that Airflow sends, and never the same twice.
    task = {f"task_attribute_{number}": [None, False, run_id][number % 3] for number in range(85)}
    dag_run = {"run_id": f"scheduled__{time.date()}"}
    airflow = {**FACET, "dagRun": dag_run, "task": task, "taskInstance": {"try_number": 1}}
    return {
        "eventType": state,
        "eventTime": time.isoformat(),
        "producer": FACET["_producer"],
        "schemaURL": FACET["_schemaURL"],
        "run": {"runId": run_id, "facets": {"airflow": airflow, "olExtTask": {**FACET, "code": "0" * 12, "steps": 1}}},
        "job": {
            "namespace": "airflow",
            "name": f"build{output['name'][2:]}",
            "facets": {"sql": {**FACET, "query": sql}},
        },
        "inputs": inputs,
        "outputs": [output],
    }


def _datasets(name: str, sources: list[str], chance: random.Random) -> tuple[list[Json], Json]:
    schema = {**FACET, "fields": [{"name": column, "type": "text"} for column in COLUMNS]}
    fields = {}
    for position, column in enumerate(COLUMNS):
        subtype = chance.choice(("IDENTITY", "IDENTITY", "TRANSFORMATION", "AGGREGATION"))
        used = [_field(chance.choice(sources), column, "DIRECT", subtype)]
        if position % 5 == 1:
            used.append(_field(chance.choice(sources), column, "DIRECT", subtype))
        if position % 10 == 1:
            used.append(_field(chance.choice(sources), chance.choice(COLUMNS), "INDIRECT", "CONDITIONAL"))
        fields[column] = {"inputFields": used}
    whole = [_field(source, "order_id", "INDIRECT", "JOIN") for source in sources]
    whole.append(_field(sources[0], "order_status", "INDIRECT", "FILTER"))
    lineage = {**FACET, "fields": fields, "dataset": whole}
    inputs: list[Json] = [{"namespace": NAMESPACE, "name": source} for source in sources]
    inputs[0]["facets"] = {"schema": schema}
    used = [*whole, *(each for field in fields.values() for each in field["inputFields"])]
    for source in inputs:
        named = sorted({each["field"] for each in used if each["name"] == source["name"]})
        source["inputFacets"] = {"olExtReads": {**FACET, "steps": [{"step": 0, "named": named}]}}
    write = {**FACET, "steps": [{"step": 0, "does": "insert", "columns": COLUMNS}], "allColumns": True}
    facets = {"schema": schema, "columnLineage": lineage}
    return inputs, {"namespace": NAMESPACE, "name": name, "facets": facets, "outputFacets": {"olExtWrites": write}}


def _field(table: str, column: str, type_name: str, subtype: str) -> Json:
    transformation = {"type": type_name, "subtype": subtype, "masking": False}
    return {"namespace": NAMESPACE, "name": table, "field": column, "transformations": [transformation]}
