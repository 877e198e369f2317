"""Model-labelled cases, modelled on faults that users report and on SQL in public code bases."""

import json

import pytest

from airflow_ol_ext.sql import analyze
from tests.sql.cases import FIXTURES

CASES = [case for path in sorted(FIXTURES.glob("*.json")) for case in json.loads(path.read_text())]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reported(case):
    lineage = analyze(case["sql"], case["dialect"], case["schema"])
    direct = {
        (f"{edge.target.name}.{edge.column}".lower(), f"{edge.source.name}.{edge.field}".lower())
        for edge in lineage.edges
        if edge.type == "DIRECT" and edge.target.kind != "location"
    }
    assert direct == {(column, source) for column, sources in case["direct"].items() for source in sources}
    if "indirect" in case:
        whole = [edge for edge in lineage.edges if edge.column is None]
        assert {f"{edge.source.name}.{edge.field}".lower() + f":{edge.subtype}" for edge in whole} == set(
            case["indirect"]
        )
    assert [dataset.name.lower() for dataset in lineage.inputs] == case["inputs"]
    assert [dataset.name.lower() for dataset in lineage.outputs] == case["outputs"]
    assert (lineage.errors, lineage.unresolved) == ((), ())
