import copy
from datetime import date

import pytest
from openlineage.client.event_v2 import RunEvent
from openlineage.client.facet_v2 import environment_variables_run, error_message_run, parent_run

from airflow_ol_ext.events import custom_facet, to_dict, to_json, validate_event
from airflow_ol_ext.transports import ScrubbingTransformer
from airflow_ol_ext.transports import _transformer as transformer
from tests.events.samples import task_event


def event_with(sql="SELECT 1", error="failed", **task):
    event = task_event()
    event.job.facets["sql"].query = sql
    event.run.facets["errorMessage"] = error_message_run.ErrorMessageRunFacet(error, "python", f"Traceback:\n{error}")
    event.run.facets["airflow"] = custom_facet("https://example.com/Airflow.json", task=task)
    return event


def scrubbed(event, **properties):
    before = copy.deepcopy(event)
    result = ScrubbingTransformer(properties).transform(event)
    assert event == before
    assert type(result) is RunEvent
    assert isinstance(result.run.facets["parent"], parent_run.ParentRunFacet)
    assert validate_event(result) == []
    assert "hunter2" not in to_json(result)
    return result


def test_an_event_without_secrets_passes_as_it_is():
    event = event_with("SELECT password, token_count FROM t WHERE token = 'the'", retries=3)
    assert scrubbed(event) is event


def test_a_secret_in_sql_is_also_hidden_where_it_is_echoed_bare():
    event = event_with("COPY t FROM 's3://b' CREDENTIALS 'id=abcd;key=hunter2'", "key hunter2 of bucket b is wrong")
    result = scrubbed(event)
    assert result.job.facets["sql"].query == "COPY t FROM 's3://b' CREDENTIALS '***'"
    assert result.run.facets["errorMessage"].message == "key *** of bucket b is wrong"


@pytest.mark.parametrize(
    ("parameters", "masked"),
    [
        ({"pin": 47110, "names": ["it's hunter2"]}, {"names": ["***"], "pin": "***"}),
        (str([date(2026, 1, 2), "it's hunter2", 47110]), "***"),
    ],
)
def test_bound_values_go_from_everywhere(parameters, masked):
    sql, error = "SELECT 471101, 47110, 'it''s hunter2'", "Key (pin, name)=(47110, it's hunter2) exists"
    result = scrubbed(event_with(sql, error, parameters=parameters, conf={"name": "it's hunter2", "pin": 47110}))
    assert result.run.facets["airflow"].task["conf"] == {"name": "***", "pin": "***"}
    assert result.run.facets["airflow"].task["parameters"] == masked
    assert result.job.facets["sql"].query == "SELECT 471101, 0, '***'"
    assert result.run.facets["errorMessage"].message == "Key (pin, name)=(***, ***) exists"


def test_a_bound_value_that_equals_a_name_harms_no_lineage():
    event = event_with("SELECT total FROM shop.orders")
    values = ["total", "shop.orders", "DIRECT", "COMPLETE", event.eventTime[:10], event.run.runId, "a"]
    event.run.facets["airflow"].task = {"parameters": values}
    before, after = to_dict(event), to_dict(scrubbed(event))
    del before["run"]["facets"]["airflow"], after["run"]["facets"]["airflow"]
    assert after == before


def test_secrets_in_other_places():
    sql = "ALTER ROLE r PASSWORD 'hunter2-{}'"
    event = event_with(
        error="cannot reach mysql://u:hunter2-a@db",
        preoperator=str([sql.format(1), "SELECT 1"]),
        bash_command=f'psql -c "{sql.format(2)}"',
        env={"API_TOKEN": "hunter2-b"},
    )
    variable = environment_variables_run.EnvironmentVariable("DB_PASSWORD", "hunter2-c")
    event.run.facets["environmentVariables"] = environment_variables_run.EnvironmentVariablesRunFacet([variable])
    edge = event.outputs[0].facets["columnLineage"].fields["id"].inputFields[0]
    edge.namespace = event.inputs[0].namespace = "ftp://u:hunter2-d@files"
    event.outputs[0].facets["columnLineage"].fields["total"].inputFields = []
    edge.transformations[0].description = "aes_decrypt(id, 'hunter2-e')"
    assert scrubbed(event).inputs[0].namespace == "ftp://u:***@files"


@pytest.mark.parametrize("setting", [True, "true", "a typo"])
def test_mask_literals(setting):
    event = event_with("SELECT 'hunter2', 7", 'invalid integer: "hunter2"', preoperator=str(["SELECT 'hunter2'"]))
    result = scrubbed(event, mask_literals=setting)
    assert result.job.facets["sql"].query == "SELECT '***', 0"
    assert result.run.facets["errorMessage"].message == 'invalid integer: "***"'


def test_a_fault_of_ours_costs_the_facets_but_not_the_event(monkeypatch, caplog):
    monkeypatch.setattr(transformer, "EventScrubber", None)
    result = ScrubbingTransformer().transform(event_with("ALTER ROLE r PASSWORD 'hunter2'"))
    assert (validate_event(result), result.outputs[0].name) == ([], "shop.totals")
    assert "hunter2" not in to_json(result)
    assert "could not be scrubbed" in caplog.text
