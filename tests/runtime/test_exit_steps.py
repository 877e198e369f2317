"""Our own facets on their way out."""

import json

import pytest

from airflow_ol_ext.events import validate_event
from tests.runtime.test_exit import answer, wide
from tests.runtime.test_fallback import INSERT, NamedOperator, broken, counted  # noqa: F401
from tests.support.events import event_at, reads, task_facet, unseen, writes
from tests.support.needs import reference_data
from tests.support.shop import sql_task
from tests.support.spec import Spec

pytestmark = pytest.mark.usefixtures("shop")

BAD = "INSERT INTO totals SELEC 'ada@example.com' FROM ("


def test_they_are_valid(send):
    event = send(answer([INSERT, "ALTER TABLE totals RENAME note TO n", BAD]))
    assert validate_event(event) == []
    spec = Spec(reference_data("openlineage-spec"))
    ours = task_facet(event), *event["inputs"][0]["inputFacets"].values(), *event["outputs"][0]["outputFacets"].values()
    assert len(ours) == 3
    assert all(spec.judge(facet["_schemaURL"])(facet) for facet in ours)
    assert spec.judge(f"{spec.core['$id']}#/$defs/RunEvent")(event)


def test_a_bound_value_erases_no_column_and_no_word_of_ours(send):
    script = ["UPDATE totals SET note = '' WHERE total > 0", BAD]
    event = send(answer(script, parameters=["note", "total", "update", "statement"]))
    assert (reads(event, "totals")[0]["named"], writes(event, "totals")[0]["columns"]) == (["total"], ["note"])
    assert (writes(event, "totals")[0]["does"], unseen(event)[0]["scope"]) == ("update", "statement")


def test_an_unseen_statement_is_scrubbed(send, configure):
    configure(mask_literals=True)
    assert unseen(send(answer(BAD)))[0]["sql"] == "INSERT INTO totals SELEC '***' FROM ("


@pytest.mark.parametrize("setting", [{"disabled_facets": "sql"}, {"rewrite_names": "a => b"}, {"masked": "totals"}])
def test_without_its_words_a_statement_may_touch_the_whole_database(setting, send, configure, mask):
    configure(**setting)
    mask(*filter(None, [setting.get("masked")]))
    [entry] = unseen(send(answer(BAD)))
    assert (entry["scope"], "sql" in entry) == ("database", False)


def test_a_scopes_namespace_is_rewritten_once(send, configure):
    configure(rewrite_namespaces=r"(.*) => x\1")
    event = send(answer([INSERT, BAD]))
    assert unseen(event)[0]["namespace"] == event["inputs"][0]["namespace"]


def test_emptying_one_shard_empties_nothing(send, configure):
    configure(rewrite_names=r"main.hits_\d => main.hits")
    event = send(answer(["DROP TABLE hits_1", "CREATE TABLE hits_2 AS SELECT name FROM customer"]))
    assert writes(event, "hits") == [{"step": 0, "does": "delete"}, {"step": 1, "does": "insert", "columns": ["name"]}]


def test_a_dataset_that_is_left_out_is_unseen(send):
    assert [each["scope"] for each in unseen(send(answer('DELETE FROM "None".t')))] == ["database"]


@pytest.mark.parametrize("facet", ["olExtReads", "olExtWrites"])
def test_one_is_not_sent_without_the_others(facet, send, configure):
    configure(disabled_facets=facet)
    event = send(answer([INSERT, BAD]))
    assert not any(word in json.dumps(event) for word in ("olExtReads", "olExtWrites", '"steps"', "unseen"))


def test_nothing_claims_a_disabled_facet(send, configure):
    configure(disabled_facets="schema; columnLineage")
    event = send(answer(INSERT))
    assert (unseen(event), "allColumns" in json.dumps(event)) == ([{"scope": "datasets"}], False)


def test_they_are_shed_before_edges(send, configure):
    configure(max_event_bytes=100_000)
    event = send(answer(wide(100, sources_each=10)))
    assert "steps" in task_facet(event)["trimmed"]
    assert ("steps" in task_facet(event), "olExtReads" in json.dumps(event)) == (False, False)


@pytest.mark.usefixtures("counted")
@pytest.mark.parametrize("fault", ["lineage.facets.job_facets", "lineage.facets.unseen", "runtime.extraction.Builder"])
def test_the_providers_answer_has_no_steps(fault, monkeypatch):
    monkeypatch.setattr(f"airflow_ol_ext.{fault}", broken)
    assert "steps" not in task_facet(event_at("complete", sql_task(INSERT, NamedOperator)))
