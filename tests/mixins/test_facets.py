import datetime
import json
from operator import methodcaller as call

import attrs
import pytest
from openlineage.client.facet_v2 import (
    OutputDatasetFacet,
    RunFacet,
    documentation_dataset,
    documentation_job,
    output_statistics_output_dataset,
    sql_job,
)

from airflow_ol_ext.events import custom_facet, to_dict
from tests.mixins.shop import ORDERS, TOTALS, only_error, recorded

URL = "https://example.com/facet.json"
STATISTICS = output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(rowCount=3)


@attrs.define
class BatchRunFacet(RunFacet):
    value: object


@attrs.define
class PartitionsFacet(OutputDatasetFacet):
    partitions: int


def test_typed_and_custom_facets_of_the_run_and_the_job():
    lineage = recorded(
        call("run_facet", "batch", BatchRunFacet(datetime.date(2026, 1, 2))),
        call("run_facet", "model", custom_facet(URL, token_count=7)),
        call("job_facet", "documentation", documentation_job.DocumentationJobFacet("Totals.")),
    )
    assert lineage.run_facets["batch"]["value"] == "2026-01-02"
    assert lineage.run_facets["model"]["token_count"] == 7
    assert lineage.job_facets["documentation"]["description"] == "Totals."


@pytest.mark.parametrize(
    ("name", "facet", "home"),
    [
        ("documentation", documentation_dataset.DocumentationDatasetFacet("Totals."), "facets"),
        ("quality", custom_facet(URL, score=1), "facets"),
        ("outputStatistics", STATISTICS, "outputFacets"),
        ("outputStatistics", to_dict(STATISTICS), "outputFacets"),
        ("partitions", PartitionsFacet(2), "outputFacets"),
    ],
)
def test_a_datasets_facet_goes_where_backends_look_for_it(name, facet, home):
    (output,) = recorded(call("writes", TOTALS, facets={name: facet})).event["outputs"]
    assert {part: output[part][name] for part in ("facets", "outputFacets") if name in output[part]} == {
        home: to_dict(facet)
    }


def contains_itself():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (call("run_facet", "batch", {"size": 3}), "make one with airflow_ol_ext.events.custom_facet"),
        (call("run_facet", "batch", None), "the facet batch is None"),
        (call("run_facet", "batch", BatchRunFacet), "the facet batch is of type type"),
        (call("run_facet", "", BatchRunFacet(1)), "a facet's name"),
        (call("run_facet", "batch", BatchRunFacet([object()])), "batch.value[0]: a value of type object"),
        (call("run_facet", "batch", BatchRunFacet(contains_itself())), "contains itself"),
        (call("run_facet", "sql", sql_job.SQLJobFacet("SELECT 1")), "belongs in a job's facets"),
        (call("reads", ORDERS, facets={"outputStatistics": STATISTICS}), "belongs in an output's outputFacets"),
    ],
)
def test_a_wrong_facet_is_left_out_with_its_cause(wrong, cause):
    lineage = recorded(call("reads", ORDERS), wrong, allow_errors=True)
    assert cause in only_error(lineage)
    assert set(lineage.run_facets) <= {"extractionError", "olExtTask", "unknownSourceAttribute"}
    assert "outputStatistics" not in lineage.input_facets("orders")


def test_a_secret_in_a_facet_is_masked():
    lineage = recorded(call("run_facet", "batch", BatchRunFacet({"from": "postgres://app:hunter2-secret@db/shop"})))
    assert "@db/shop" in lineage.run_facets["batch"]["value"]["from"]
    assert "hunter2-secret" not in json.dumps(lineage.event)
