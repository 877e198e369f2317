"""Scripts that change the tables they use. At COMPLETE the catalog shows those tables as the script left them."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.events import columns, dangling_edges, dataset, errors, event_at, sources
from tests.support.shop import sql_task

REBUILD = """
CREATE TABLE fresh AS SELECT custkey, total * 2 AS doubled FROM totals;
DROP TABLE totals;
ALTER TABLE fresh RENAME TO totals"""
BACK_UP = "CREATE TABLE copy AS SELECT * FROM totals; ALTER TABLE totals ADD COLUMN later TEXT"


@pytest.fixture
def around(shop):
    def start_and(script, last="complete"):
        start = event_at("start", sql_task(script))
        with closing(sqlite3.connect(shop)) as connection:
            connection.executescript(script)
        return start, event_at(last, sql_task(script))

    return start_and


def edges(event):
    return {
        (output["name"], column, source)
        for output in event["outputs"]
        for column in output["facets"].get("columnLineage", {}).get("fields", ())
        for source in sources(output, column)
    }


def lifecycle(event):
    return event["outputs"][0]["facets"].get("lifecycleStateChange", {}).get("lifecycleStateChange")


@pytest.mark.parametrize(
    "script",
    [
        REBUILD,
        "ALTER TABLE totals RENAME TO sums",
        "ALTER TABLE totals RENAME TO old; ALTER TABLE customer RENAME TO totals",
        "ALTER TABLE totals RENAME TO old; CREATE TABLE totals (n TEXT); INSERT INTO customer SELECT * FROM old",
        "ALTER TABLE totals RENAME TO old; CREATE TABLE totals (n); INSERT INTO totals SELECT note FROM old;"
        "DROP TABLE old",
        "CREATE TEMP TABLE t AS SELECT * FROM totals; DROP TABLE totals; CREATE TABLE totals AS SELECT * FROM t",
        "ALTER TABLE totals ADD COLUMN later TEXT; CREATE TABLE copy AS SELECT * FROM totals",
        "CREATE TABLE copy AS SELECT * FROM totals; CREATE INDEX by_key ON totals (custkey)",
    ],
)
def test_the_edges_are_the_same_before_and_after(script, around):
    start, complete = around(script)
    assert edges(complete) == edges(start) != set()
    for event in (start, complete):
        assert (errors(event), dangling_edges(event)) == ([], set())


@pytest.mark.parametrize("moment", ["complete", "fail"])
def test_a_column_that_is_added_later_is_not_in_an_earlier_copy(moment, around):
    start, last = around(BACK_UP, moment)
    assert len(edges(start)) == 3
    assert edges(last) == set()
    assert "the columns of main.totals are not known" in errors(last)[0]


def test_an_alter_that_moves_no_column_costs_nothing(shop):
    script = "INSERT INTO customer SELECT * FROM totals; ALTER TABLE totals ADD CONSTRAINT k UNIQUE (custkey)"
    assert len(edges(event_at("complete", sql_task(script)))) == 3


def test_a_column_that_is_gone_is_in_the_inputs_schema_only(around):
    _, complete = around(REBUILD)
    assert [name for name, _ in columns(complete["outputs"][0])] == ["custkey", "doubled"]
    assert "total" in dict(columns(complete["inputs"][0]))


def test_a_replaced_tables_old_types_do_not_beat_the_declared_ones(around):
    for event in around("DROP TABLE totals; CREATE TABLE totals (total TEXT)"):
        assert columns(event["outputs"][0]) == [("total", "TEXT")]


def test_a_view_that_gives_way_to_a_table_is_a_table(around):
    pytest.importorskip("openlineage.client.generated.dataset_type_dataset")
    for event in around("DROP VIEW open_orders; CREATE TABLE open_orders AS SELECT * FROM orders"):
        assert dataset(event["outputs"], "open_orders")["facets"]["datasetType"]["datasetType"] == "TABLE"


@pytest.mark.parametrize("definition", ["(total REAL)", "AS SELECT totalprice AS total FROM orders"])
def test_if_not_exists_claims_no_creation_and_keeps_the_tables_columns(definition, around):
    _, complete = around(f"CREATE TABLE IF NOT EXISTS totals {definition}")
    assert lifecycle(complete) is None
    assert list(dict(columns(complete["outputs"][0]))) == ["custkey", "total", "note"]


def test_if_not_exists_after_a_drop_creates(around):
    _, complete = around("DROP TABLE totals; CREATE TABLE IF NOT EXISTS totals (total REAL)")
    assert lifecycle(complete) == "CREATE"


@pytest.mark.parametrize("words", ["'if not exists'", "1 /* if not exists */", '1 AS "if not exists"'])
def test_words_in_a_literal_are_not_the_statements(words, around):
    _, complete = around(f"CREATE TABLE made AS SELECT {words}")
    assert lifecycle(complete) == "CREATE"


def test_nor_do_they_move_a_column(shop):
    script = "INSERT INTO customer SELECT * FROM totals; ALTER TABLE totals ADD CHECK (note <> 'first')"
    assert len(edges(event_at("complete", sql_task(script)))) == 3
