"""Our facets are spared the provider's masking only where it would change nothing."""

import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

from airflow_ol_ext.extractors import AutoExtractor
from tests.support.events import as_event, columns, dataset
from tests.support.shop import REVENUE, sql_task

SECRET = "hunter2hunter2"


@pytest.fixture
def masker(monkeypatch):
    masker = get_openlineage_listener().adapter._redacter
    monkeypatch.setattr(masker, "replacer", re.compile(SECRET))
    return masker


def lineage_of(sql):
    return AutoExtractor(sql_task(sql)).extract_on_complete(SimpleNamespace(state="success"))


def test_a_secret_in_a_schema_is_still_masked(shop, masker):
    with closing(sqlite3.connect(shop)) as connection:
        connection.execute(f"CREATE TABLE leaky (id INTEGER, {SECRET} TEXT)")
    event = as_event(masker.redact(lineage_of("SELECT id FROM leaky"), max_depth=20))
    assert columns(dataset(event["inputs"], "leaky")) == [("id", "INTEGER"), ("***", "TEXT")]


def test_the_masking_passes_over_columns_and_edges_and_the_event_is_the_same(shop, masker, monkeypatch):
    lineage, looked_at = lineage_of(REVENUE), []
    unmasked, redact = as_event(lineage), masker._redact
    monkeypatch.setattr(
        masker, "_redact", lambda item, *rest, **named: looked_at.append(item) or redact(item, *rest, **named)
    )

    assert as_event(masker.redact(lineage, max_depth=20)) == unmasked
    texts = [item for item in looked_at if isinstance(item, str)]
    assert REVENUE.rstrip() in texts
    assert not {"totalprice", "REAL", "Aggregated", "Filters the rows"}.intersection(texts)
