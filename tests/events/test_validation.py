import pytest

from airflow_ol_ext.events import to_dict, validate_event
from airflow_ol_ext.protocol.validation.formats import is_time, is_uri, is_uuid
from tests.events.samples import NAMESPACE, task_event

GONE = object()
SIGNED = {"_producer": "urn:test", "_schemaURL": "https://example.com/Own.json"}
EDGE = "outputs.0.facets.columnLineage.fields.id.inputFields.0"


def changed(place, value, event=None):
    event = event or to_dict(task_event())
    *steps, last = [int(step) if step.isdigit() else step for step in place.split(".")]
    holder = event
    for step in steps:
        holder = holder[step]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return event


def as_path(place):
    return "$" + "".join(f"[{step}]" if step.isdigit() else f".{step}" for step in place.split("."))


def verdict(event):
    return [(fault.severity, fault.path, fault.message) for fault in validate_event(event)]


@pytest.mark.parametrize(
    ("place", "value", "complaint"),
    [
        ("run.runId", "42", "not a UUID"),
        ("run.facets.parent.run.runId", "a" * 32, "not a UUID"),
        ("run", GONE, "is missing"),
        ("eventType", "start", "not one of START"),
        ("eventType", None, "not null"),
        ("eventTime", "2026-01-02T03:04:05", "with its zone"),
        ("producer", "my script", "not an absolute URI"),
        ("run.facets.team._schemaURL", GONE, "is missing"),
        ("job.name", " ", "must not be empty"),
        ("outputs.0.namespace", "", "must not be empty"),
        ("inputs.0", "orders", "must be an object, not a string"),
        ("job.facets.sql.query", ["SELECT 1"], "must be a string, not an array"),
        ("outputs.0.outputFacets.outputStatistics.rowCount", -1, "0 or more"),
        ("outputs.0.outputFacets.outputStatistics.rowCount", True, "not a boolean"),
        ("outputs.0.outputFacets.outputStatistics.size", 1.5, "whole number"),
        (f"{EDGE}.transformations.0.masking", "no", "true or false"),
    ],
)
def test_a_fault_is_named_by_its_path(place, value, complaint):
    [(severity, path, message)] = [fault for fault in verdict(changed(place, value)) if fault[0] == "error"]
    assert (severity, path) == ("error", as_path(place))
    assert complaint in message


def test_a_facet_in_the_wrong_map():
    event = to_dict(task_event())
    statistics = event["outputs"][0]["outputFacets"]
    event["run"]["facets"]["sql"] = event["job"]["facets"]["sql"]
    event["outputs"][0]["facets"] |= statistics
    event["inputs"][0]["outputFacets"] = statistics
    assert [fault[1:] for fault in verdict(event)] == [
        ("$.run.facets.sql", "SQLJobFacet belongs in a job's facets, not in a run's facets"),
        ("$.inputs[0].outputFacets.outputStatistics", "only an output has outputFacets"),
        (
            "$.outputs[0].facets.outputStatistics",
            "OutputStatisticsOutputDatasetFacet belongs in an output's outputFacets, not in a dataset's facets",
        ),
    ]


def test_what_is_unusual_but_allowed():
    assert verdict(changed("run.facets.version", SIGNED)) == []
    assert verdict(changed("job.facets.sql", SIGNED | {"_deleted": True})) == []
    assert verdict(changed("run.facets.team.anything", None)) == []


def test_a_standard_facet_under_another_key_is_a_warning():
    event = to_dict(task_event())
    event["job"]["facets"] = {"query": event["job"]["facets"]["sql"]}
    assert verdict(event) == [("warning", "$.job.facets.query", "backends look for SQLJobFacet under the key sql")]


@pytest.mark.parametrize(
    ("place", "value", "at", "message"),
    [
        (f"{EDGE}.name", "shop.Orders", EDGE, '("shop.orders" differs only in case)'),
        (f"{EDGE}.namespace", "postgres://db", EDGE, '"shop.orders" in "postgres://db" is not an input or output'),
        (f"{EDGE}.field", "key", f"{EDGE}.field", 'the schema of "shop.orders" has no field "key"'),
        ("outputs.0.facets.schema.fields.0.name", "key", "outputs.0.facets.columnLineage.fields.id", 'no field "id"'),
        (
            "outputs.0.facets.columnLineage.dataset",
            [{"namespace": NAMESPACE, "name": "other", "field": "id"}] * 2,
            "outputs.0.facets.columnLineage.dataset.0",
            "is not an input or output",
        ),
    ],
)
def test_an_edge_to_nothing_is_a_warning(place, value, at, message):
    [(severity, path, said)] = verdict(changed(place, value))
    assert (severity, path) == ("warning", as_path(at))
    assert message in said


def test_edges_that_a_backend_can_follow():
    assert verdict(changed(f"{EDGE}.field", "id.part")) == []
    assert verdict(changed(f"{EDGE}.name", "shop.totals")) == []
    assert verdict(changed("inputs.0.facets", {}, changed(f"{EDGE}.field", "unknown"))) == []
    alias = SIGNED | {"identifiers": [{"namespace": NAMESPACE, "name": "alias", "type": "TABLE"}]}
    assert verdict(changed("inputs.0.facets.symlinks", alias, changed(f"{EDGE}.name", "alias"))) == []


def test_no_input_makes_it_raise_or_show_a_password():
    endless = to_dict(task_event())
    fields = endless["inputs"][0]["facets"]["schema"]["fields"]
    fields[0]["fields"] = fields
    for odd in None, 3, "event", [], {}, object(), endless:
        assert validate_event(odd)[0].severity == "error"
    assert "hunter2" not in str(verdict(changed("producer", "postgres://u:hunter2@h/a b")))


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        (is_uuid, ["019C0000-0000-7000-8000-000000000001"], ["019c0000-0000-7000-8000-000000000001\n", ""]),
        (
            is_time,
            ["2024-02-29t23:59:60.123456789z", "2026-01-02T03:04:05-08:00"],
            ["2026-02-29T00:00:00Z", "2026-01-02 03:04:05Z", "2026-01-02T24:00:00Z", "2026-01-02T03:04:05+0100"],
        ),
        (
            is_uri,
            ["urn:a:1.0", "file:///a%20b", "http://u@[::1]:80/a?b=/c#/$defs/D", "jdbc:mysql://h/d"],
            ["", "/a", "http://h/é", "http://h/%zz", "http://h:port/", "http://h/#a#b", "1a:b"],
        ),
    ],
)
def test_formats(check, good, bad):
    assert [text for text in good + bad if check(text)] == good
