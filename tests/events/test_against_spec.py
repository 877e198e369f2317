"""Our verdicts beside those of the spec's own JSON Schemas.

The valid events are made from the schemas themselves: every facet, with every field and every alternative. Then each
value in each of them is broken in turn.
"""

import json

import pytest

from airflow_ol_ext.events import to_dict, validate_event
from airflow_ol_ext.protocol.typed import typed_event
from tests.support.needs import reference_data
from tests.support.spec import EXAMPLES, HOMES, Spec

GONE = object()
# What we refuse although the schemas let it pass.
STRICTER = ("must not be empty", "or more, not -1")


@pytest.fixture(scope="module")
def spec():
    return Spec(reference_data("openlineage-spec"))


def event_with(home, key, facet):
    def at(place):
        return {key: facet} if place == home else {}

    named = {"namespace": "n", "name": "text"}
    return {
        "eventTime": EXAMPLES["date-time"],
        "producer": "urn:test",
        "schemaURL": "urn:test",
        "run": {"runId": EXAMPLES["uuid"], "facets": at("run")},
        "job": named | {"facets": at("job")},
        "inputs": [named | {"inputFacets": at("input")}],
        "outputs": [named | {"facets": at("dataset"), "outputFacets": at("output")}],
    }


def broken_copies(value):
    if isinstance(value, dict):
        yield value | {"unknown": 1}
        for key, item in value.items():
            for replacement in GONE, None, *broken_copies(item):
                yield {name: each for name, each in (value | {key: replacement}).items() if each is not GONE}
    elif isinstance(value, list):
        yield from ([item] for each in value for item in broken_copies(each))
    yield from {dict: ([], "x"), list: ({},), str: ("x y", "", 7), bool: (0,)}.get(type(value), ("3", -1, 0.5, True))


def errors(event):
    return [fault for fault in validate_event(event) if fault.severity == "error"]


def assert_same_verdict(is_valid, event):
    found = errors(event)
    if is_valid:
        assert [fault for fault in found if not fault.message.endswith(STRICTER)] == [], event
    else:
        assert found, event


def distinct_examples(spec, url):
    return {json.dumps(example): example for example in (spec.example(url, choice) for choice in range(4))}.values()


def test_every_standard_facet(spec):
    verdicts = []
    for home, key, url in spec.standard_facets():
        is_valid = spec.judge(url)
        for example in distinct_examples(spec, url):
            facet = example | {"_schemaURL": url}
            event = event_with(home, key, facet)
            assert is_valid(facet)
            assert errors(event) == []
            assert to_dict(typed_event(event)) == event
            for broken in broken_copies(facet):
                verdicts.append(is_valid(broken))
                assert_same_verdict(verdicts[-1], event_with(home, key, broken))
    assert verdicts.count(False) > 1500
    assert verdicts.count(True) > 500


def test_every_standard_facet_is_refused_in_every_other_map(spec):
    for home, key, url in spec.standard_facets():
        for elsewhere in set(HOMES.values()) - {home}:
            faults = validate_event(event_with(elsewhere, key, spec.example(url, 0) | {"_schemaURL": url}))
            assert any("belongs in" in fault.message for fault in faults), (key, elsewhere)


@pytest.mark.parametrize("kind", ["RunEvent", "JobEvent", "DatasetEvent"])
def test_every_kind_of_event(spec, kind):
    is_valid = spec.judge(spec.core["$id"])
    event = spec.example(f"{spec.core['$id']}#/$defs/{kind}", 0)
    assert is_valid(event)
    assert validate_event(event) == []
    others = {"run": {"runId": EXAMPLES["uuid"]}, "job": {"namespace": "n", "name": "j"}}
    others["dataset"] = others["job"]
    for broken in [*broken_copies(event), *({key: value} | event for key, value in others.items())]:
        assert_same_verdict(is_valid(broken), broken)
