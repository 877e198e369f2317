import pytest

from airflow_ol_ext.graph import ColumnNameError
from tests.graph import shop
from tests.graph.making import dataset, event, graph_of


def exposures(audit):
    return {str(arrival.column): arrival.exposure for arrival in audit.arrivals}


@pytest.mark.parametrize(
    ("paths", "exposure"),
    [
        (["TRANSFORMATION"], "raw"),
        (["TRANSFORMATION masked"], "masked"),
        (["AGGREGATION masked"], "masked"),
        (["AGGREGATION"], "aggregated"),
        (["CONDITIONAL"], "influence"),
        ([""], "unknown"),
        (["TRANSFORMATION masked", "AGGREGATION", "FILTER", "", "IDENTITY"], "raw"),
        (["TRANSFORMATION masked", ""], "unknown"),
        (["TRANSFORMATION masked", "AGGREGATION"], "aggregated"),
        (["TRANSFORMATION masked", "JOIN"], "masked"),
    ],
)
def test_the_worst_path_decides(paths, exposure):
    first = [event(f"job{n}", f"b{n}.x <- a.ssn {path}", sql="sum") for n, path in enumerate(paths)]
    then = event("union", *(f"c.x <- b{n}.x IDENTITY" for n in range(len(paths))))
    assert exposures(graph_of(*first, then).audit("a.ssn"))["c.x"] == exposure


def test_a_whole_pipeline():
    audit = graph_of(*shop.EVENTS).audit(tags=["pii"])
    assert {name: exposure for name, exposure in exposures(audit).items() if exposure != "influence"} == {
        "revenue.email": "raw",
        "scores": "unknown",
        "tiers.contact": "masked",
        "dashboard": "masked",
    }
    assert not audit.is_complete


def test_every_source_that_arrives_raw_is_named():
    edges = ("b.x <- a.first TRANSFORMATION", "b.x <- a.last TRANSFORMATION", "b.x <- a.ssn TRANSFORMATION masked")
    (arrival,) = graph_of(event("job", *edges)).audit("a").arrivals
    assert list(map(str, arrival.sources)) == ["a.first", "a.last"]


def test_many_sources_are_all_named_where_they_meet_and_a_long_path_is_cut():
    chain = [event(f"job{n}", f"t{n + 1}.x <- t{n}.x IDENTITY") for n in range(30)]
    first, *_, last = (
        graph_of(event("all", *(f"t0.x <- a.c{n} IDENTITY" for n in range(50))), *chain).audit("a").to_dict()["raw"]
    )
    assert (len(first["sources"]), first["more_sources"]) == (50, False)
    assert (len(last["sources"]), last["more_sources"], len(last["path"]), last["path_length"]) == (10, True, 10, 31)


TAGS = [
    {"key": "PII", "value": "true", "field": "EMAIL"},
    {"key": "pii", "value": "false", "field": "id"},
    {"key": "class", "value": "secret", "field": "ssn"},
]
COMMENTED = [{"name": "ip", "description": "Where from. [PII]"}, {"name": "page", "description": "Copii"}]
TAGGED = graph_of(
    event(
        "job", reads=[dataset("db.crm.people", columns=["id", "email", "ssn"]), dataset("db.email.log", columns=["n"])]
    ),
    event("web", reads=[dataset("visits", schema={"fields": COMMENTED})]),
    {"eventTime": "2026-01-01T00:00:00Z", "dataset": dataset("db.crm.people", tags={"tags": TAGS})},
    {
        "eventTime": "2026-01-01T00:00:00Z",
        "dataset": dataset("db.email.log", tags={"tags": [{"key": "hr", "value": ""}]}),
    },
)


@pytest.mark.parametrize(
    ("choice", "columns"),
    [
        ({"tags": ["pii"]}, ["email"]),
        ({"tags": ["class=secret", "hr"]}, ["ssn", "n"]),
        ({"tags": "secret"}, ["ssn"]),
        ({"comments": ["pii"]}, ["ip"]),
        ({"patterns": ["*EMAIL*"]}, ["email"]),
        ({"patterns": ["crm.*.ssn"]}, ["ssn"]),
        ({"patterns": ["people.*"], "tags": ["pii"]}, ["id", "email", "ssn"]),
    ],
)
def test_choosing_columns(choice, columns):
    assert [column.name for column in TAGGED.audit(**choice).sources] == columns


@pytest.mark.parametrize(
    ("choice", "message"), [({"tags": ["gdpr"]}, "class=secret"), ({"patterns": ["mail"]}, "glob")]
)
def test_a_choice_that_finds_nothing_is_no_clean_audit(choice, message):
    with pytest.raises(ColumnNameError, match=message):
        TAGGED.audit("people.id", **choice)
