import copy
import json
import pickle
import subprocess
import sys
import uuid
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from openlineage.client import event_v2, facet_v2
from openlineage.client.event_v2 import Dataset, InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.generated.base import StaticDataset
from openlineage.client.serde import Serde

from airflow_ol_ext import events
from airflow_ol_ext.events import (
    InvalidEventError,
    custom_facet,
    new_event_time,
    new_run_id,
    run_event,
    tag,
    to_dict,
    to_json,
    validate_event,
)
from airflow_ol_ext.protocol.typed import typed_event
from tests.events.samples import small_event, task_event

SCHEMA = "https://example.com/Custom.json"


def test_an_event_needs_only_a_run_and_a_job():
    before = new_event_time()
    event = run_event(Run(new_run_id()), Job("n", "j"))
    assert type(event) is RunEvent
    assert before <= event.eventTime <= new_event_time()
    assert "eventType" not in to_dict(event)
    assert event.producer == events.OPENLINEAGE_PRODUCER
    assert event.schemaURL == events.OPENLINEAGE_RUN_EVENT_SCHEMA_URL == RunEvent._get_schema()
    assert events.OPENLINEAGE_SCHEMA_VERSION in events.OPENLINEAGE_SCHEMA_URL


def test_datahub_finds_an_engine_and_a_known_one_stays():
    def engine(run, **options):
        facets = to_dict(run_event(run, Job("n", "j"), "START", **options))["run"].get("facets", {})
        return facets.get("processing_engine", {}).get("name")

    run = Run(new_run_id())
    assert engine(run) == engine(run, producer="urn:me") == "Python"
    assert not run.facets
    assert engine(run, producer="https://github.com/OpenLineage/OpenLineage/tree/1.0.0/integration/dbt") is None
    own = facet_v2.processing_engine_run.ProcessingEngineRunFacet("1.2", "DuckDB")
    assert engine(Run(new_run_id(), {"processing_engine": own})) == "DuckDB"


def test_every_default_can_be_replaced():
    event = run_event(
        Run(new_run_id()),
        Job("n", "j"),
        "FAIL",
        datetime(2026, 1, 2, tzinfo=timezone.utc),
        [Dataset("n", "a")],
        [Dataset("n", "b")],
        producer="urn:me",
        schema_url=SCHEMA,
    )
    assert (event.eventType, event.eventTime) == (RunState.FAIL, "2026-01-02T00:00:00.000Z")
    assert (event.producer, event.schemaURL) == ("urn:me", SCHEMA)
    assert (event.inputs, event.outputs) == ([InputDataset("n", "a")], [OutputDataset("n", "b")])


def test_building_names_every_fault():
    with pytest.raises(InvalidEventError) as raised:
        run_event(Run(new_run_id()), Job("n", ""), "DONE", "yesterday")
    assert [fault.path for fault in raised.value.faults] == ["$.eventTime", "$.job.name", "$.eventType"]
    assert pickle.loads(pickle.dumps(raised.value)).faults == raised.value.faults
    with pytest.raises(TypeError, match="InputDataset, not OutputDataset"):
        run_event(Run(new_run_id()), Job("n", "j"), inputs=[OutputDataset("n", "a")])


def test_the_common_typed_facets_make_a_valid_event():
    f = facet_v2
    tags = [tag("env", "prod", source="USER")]
    run_facets = {
        "nominalTime": f.nominal_time_run.NominalTimeRunFacet(new_event_time()),
        "parent": f.parent_run.ParentRunFacet(Run(new_run_id()), Job("n", "parent")),
        "errorMessage": f.error_message_run.ErrorMessageRunFacet("failed", "python"),
        "processing_engine": f.processing_engine_run.ProcessingEngineRunFacet("3.11"),
        "tags": f.tags_run.TagsRunFacet(tags),
    }
    job_facets = {
        "sql": f.sql_job.SQLJobFacet("SELECT 1", deleted=True),
        "sourceCodeLocation": f.source_code_location_job.SourceCodeLocationJobFacet("git", "https://example.com/r"),
        "jobType": f.job_type_job.JobTypeJobFacet("BATCH", "PYTHON"),
        "tags": f.tags_job.TagsJobFacet(tags),
    }
    facets = {
        "schema": f.schema_dataset.SchemaDatasetFacet([f.schema_dataset.SchemaDatasetFacetFields("id")]),
        "dataSource": f.datasource_dataset.DatasourceDatasetFacet("warehouse", "postgres://warehouse"),
        "tags": f.tags_dataset.TagsDatasetFacet([tag("pii", "yes", field="id")]),
    }
    read = {"inputStatistics": f.input_statistics_input_dataset.InputStatisticsInputDatasetFacet(rowCount=1)}
    written = {"outputStatistics": f.output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(rowCount=0)}
    event = run_event(
        Run(new_run_id(), run_facets),
        Job("n", "j", job_facets),
        inputs=[InputDataset("n", "a", read, facets=facets)],
        outputs=[OutputDataset("n", "b", written)],
    )
    assert validate_event(event) == []
    assert to_dict(event) == Serde.to_dict(event)
    assert to_dict(facets["tags"])["tags"] == [{"key": "pii", "value": "yes", "field": "id"}]


def test_a_custom_facet_fits_any_map_and_keeps_its_names():
    fields = {"camelCase": 1, "snake_case": 2, "_hidden": 3, "a-b c": 4, "class": 5, "self": 6, "producer": 7}
    facet = custom_facet(SCHEMA, **fields)
    event = run_event(
        Run(new_run_id(), {"x": facet}),
        Job("n", "j", {"x": facet}),
        inputs=[InputDataset("n", "a", {"x": facet}, facets={"x": facet})],
        outputs=[OutputDataset("n", "b", {"x": facet})],
    )
    expected = {"_producer": events.OPENLINEAGE_PRODUCER, "_schemaURL": SCHEMA, **fields}
    assert to_dict(facet) == Serde.to_dict(event)["outputs"][0]["outputFacets"]["x"] == expected
    assert copy.deepcopy(facet) == pickle.loads(pickle.dumps(facet)) == facet != custom_facet(SCHEMA)
    assert to_dict(custom_facet(SCHEMA, _producer="urn:me", _deleted=True)) == {
        "_deleted": True,
        "_producer": "urn:me",
        "_schemaURL": SCHEMA,
    }


@pytest.mark.parametrize(("url", "field"), [("Custom.json", "a"), (SCHEMA, "__class__"), (SCHEMA, "_schemaURL")])
def test_a_custom_facet_refuses_what_it_cannot_keep(url, field):
    with pytest.raises(ValueError, match=f"schema_url|{field}"):
        custom_facet(url, **{field: 1})


def test_ids_and_times():
    assert len({uuid.UUID(new_run_id()) for _ in range(100)}) == 100
    india = timezone(timedelta(hours=5, minutes=30))
    assert new_event_time(datetime(2026, 1, 1, 5, 29, 59, 999999, india)) == "2025-12-31T23:59:59.999Z"
    assert new_event_time(datetime.fromtimestamp(86400)) == "1970-01-02T00:00:00.000Z"
    with pytest.raises(TypeError, match="datetime, not str"):
        new_event_time("2026-01-01")


def test_json_is_stable_and_has_no_nulls():
    value = {"b": (3, None, 1, {}), "a": {"z": None, "y": float("nan"), 2: RunState.START}, "c": date(2026, 1, 2)}
    assert to_json(value) == '{"a":{"2":"START"},"b":[3,1,{}],"c":"2026-01-02"}'
    assert to_json({"b": Decimal("1.5"), "a": {"y", "x"}}, pretty=True).startswith('{\n  "a": [\n    "x"')
    assert json.loads(to_json("\ud800é").encode()) == "\ud800é"


def test_what_json_cannot_hold_is_named():
    event = small_event()
    event.run.facets["x"] = custom_facet(SCHEMA, items=[1, object()])
    with pytest.raises(TypeError, match=r"\$.run.facets.x.items\[1\]: a value of type object"):
        to_json(event)
    assert [fault.path for fault in validate_event(event)] == ["$.run.facets.x.items[1]"]


def test_json_becomes_the_same_models_again():
    event = task_event()
    assert typed_event(to_dict(event)) == event


def test_what_the_models_do_not_know_survives_them():
    plain = to_dict(task_event()) | {"eventType": "ODD", "extra": 1, "schemaURL": "urn:old", "inputs": "none"}
    plain["run"]["facets"]["parent"] |= {"_schemaURL": "urn:old", "more": [1]}
    plain["job"]["facets"] |= {"odd": {"__class__": 1}, "odder": 3}
    typed = typed_event(plain)
    assert isinstance(typed, RunEvent)
    assert isinstance(typed.run.facets["parent"], facet_v2.parent_run.ParentRunFacet)
    assert Serde.to_dict(copy.deepcopy(typed)) == plain


def test_job_and_dataset_events_are_typed_too():
    job = event_v2.JobEvent(eventTime=new_event_time(), job=Job("n", "j"))
    dataset = event_v2.DatasetEvent(eventTime=new_event_time(), dataset=StaticDataset("n", "d"))
    for event in job, dataset:
        assert typed_event(to_dict(event)) == event
        assert validate_event(event) == []


def test_nothing_imports_airflow_and_validation_not_even_the_client():
    code = """
import sys
from airflow_ol_ext.events import validate_event
assert "openlineage" not in sys.modules
from airflow_ol_ext.events import *
from airflow_ol_ext.transports import *
assert not {"airflow", "sqlglot"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
