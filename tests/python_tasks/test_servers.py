"""Hooks on real PostgreSQL and MariaDB: what each method records, and how long a search path lasts."""

import json
from contextlib import closing

import pytest

from airflow_ol_ext.compat.connections import hook_for
from devstack.servers.process import PASSWORD
from tests.python_tasks.running import begin_task, direct_edges, last_event, rows_written
from tests.support.databases import CONN_ID, hook_to
from tests.support.events import dataset, errors, names, reads, sources, task_facet, writes
from tests.support.needs import need_module

pytestmark = [pytest.mark.server, pytest.mark.usefixtures("collector")]
TABLES = """
CREATE TABLE people (id int PRIMARY KEY, name text);
CREATE TABLE copies (id int PRIMARY KEY, name text);
INSERT INTO people VALUES (1, 'one'), (2, 'two');
"""
SCHEMAS = """
CREATE SCHEMA eu; CREATE SCHEMA us;
CREATE TABLE eu.sales AS SELECT 1 AS amount; CREATE TABLE eu.sums (total int); CREATE TABLE eu.people (id int);
CREATE TABLE us.sales AS SELECT 2 AS amount; CREATE TABLE us.sums (total int);
"""
SUM = "INSERT INTO sums SELECT sum(amount) FROM sales"


@pytest.fixture
def hook(postgres, monkeypatch):
    postgres.run(TABLES + SCHEMAS)
    begin_task()
    return hook_to(monkeypatch, postgres)


@pytest.mark.parametrize("method", ["get_df", "get_records"])
def test_a_query_with_bound_values_is_an_input(hook, method):
    need_module("pandas")
    getattr(hook, method)("SELECT name FROM people WHERE name <> %(name)s", {"name": "hunter2"})
    event = last_event()
    assert (len(event["inputs"]), event["outputs"], errors(event)) == (1, [], [])
    assert "hunter2" not in json.dumps(event)
    assert PASSWORD not in json.dumps(event)


@pytest.mark.parametrize("options", [{}, {"fast_executemany": True}, {"replace": True, "replace_index": "id"}])
def test_insert_rows_is_an_output_without_edges(hook, options):
    hook.insert_rows("copies", [(1, "a"), (2, "b")], target_fields=["id", "name"], **options)
    event = last_event()
    assert (direct_edges(event), rows_written(dataset(event["outputs"], "copies")), errors(event)) == (set(), 2, [])


def test_a_dump_and_its_load_join_up_through_the_file(hook, tmp_path):
    file = str(tmp_path / "o'brien's people.tsv")
    hook.bulk_dump("people", file)
    hook.bulk_load("copies", file)
    event = last_event()

    assert direct_edges(event) == {
        edge
        for column in ("id", "name")
        for edge in (
            f"o'brien's people.tsv.{column} <- people.{column}",
            f"copies.{column} <- o'brien's people.tsv.{column}",
        )
    }
    assert dataset(event["inputs"], file)["namespace"] == "file"
    assert (rows_written(dataset(event["outputs"], "copies")), errors(event)) == (2, [])


def test_copy_expert_keeps_a_querys_typed_edges_and_a_loads_column_list(hook, tmp_path):
    file = str(tmp_path / "n.csv")
    hook.copy_expert("COPY (SELECT max(id) AS id FROM people WHERE name <> '') TO STDOUT WITH CSV", file)
    hook.copy_expert("COPY copies (id) FROM STDIN WITH CSV", file)
    event = last_event()

    assert sources(dataset(event["outputs"], file), "id") == {"people.id AGGREGATION", "people.name FILTER"}
    assert {edge for edge in direct_edges(event) if edge.startswith("copies")} == {"copies.id <- n.csv.id"}


def test_a_search_path_holds_within_one_text(hook):
    hook.run("SET search_path TO eu; CREATE TABLE ids AS SELECT id FROM people")
    assert direct_edges(last_event(), 2) == {"eu.ids.id <- eu.people.id"}


def test_a_search_path_that_held_for_a_list_names_its_tables(hook):
    hook.run(["SET search_path TO eu", "CREATE TEMP TABLE t AS SELECT * FROM sales", "INSERT INTO sums TABLE t"])
    event = last_event()
    assert (direct_edges(event, 2), errors(event)) == ({"eu.sums.total <- eu.sales.amount"}, [])


def test_a_search_path_that_ended_with_its_call_names_nothing(hook):
    hook.run("SET search_path TO eu")
    hook.run("CREATE TABLE ids AS SELECT id FROM people")
    event = last_event()
    assert (direct_edges(event, 2), errors(event)) == ({"public.ids.id <- public.people.id"}, [])


def test_a_search_path_never_reaches_another_hook(hook, postgres):
    hook.run("SET search_path TO eu")
    hook_for(CONN_ID).get_records("SELECT id FROM people")
    assert names(last_event()["inputs"]) == [f"{postgres.database}.public.people"]


def test_mysqls_bulk_load_names_its_file(mariadb, monkeypatch, tmp_path):
    mariadb.run("CREATE TABLE copies (id int, name text)")
    file = tmp_path / "people.tsv"
    file.write_text("1\tone\n")
    hook_to(monkeypatch, mariadb, {"local_infile": True}).bulk_load("copies", str(file))
    event = last_event()
    assert direct_edges(event) == {"copies.id <- people.tsv.id", "copies.name <- people.tsv.name"}
    assert (names(event["inputs"]), errors(event)) == ([str(file)], [])


def test_each_call_is_named_in_the_database_that_the_hook_had_then(hook, postgres):
    other = postgres.new_database()
    other.run(TABLES)
    begin_task()
    for database in (postgres, other):
        hook.database = database.database
        hook.run("INSERT INTO copies SELECT * FROM people")
    event = last_event()
    assert names(event["outputs"]) == sorted(f"{each.database}.public.copies" for each in (postgres, other))
    assert [rows_written(output) for output in event["outputs"]] == [2, 2]


def test_each_call_is_a_step(hook, tmp_path):
    file = str(tmp_path / "people.tsv")
    hook.bulk_dump("people", file)
    hook.run("TRUNCATE copies")
    hook.bulk_load("copies", file)
    hook.run("WITH gone AS (DELETE FROM people WHERE id = 1 RETURNING id) INSERT INTO eu.sums SELECT id FROM gone")
    event = last_event()

    assert reads(event, "public.people") == [{"step": 0, "unnamed": ["id", "name"]}, {"step": 3, "named": ["id"]}]
    assert writes(event, "copies") == [
        {"step": 1, "does": "truncate", "clears": "rows"},
        {"step": 2, "does": "insert", "columns": ["id", "name"]},
    ]
    assert writes(event, "public.people") == [{"step": 3, "does": "delete"}]
    assert task_facet(event).keys().isdisjoint({"unordered", "unseen"})


def test_a_name_that_fits_two_schemas_is_in_the_sessions(hook):
    hook.run(["SET search_path TO eu", "INSERT INTO public.copies (id) SELECT id FROM people"])
    assert direct_edges(last_event(), 2) == {"public.copies.id <- eu.people.id"}


def test_one_statement_is_traced_in_each_schema(hook):
    for schema in ("eu", "us", "eu"):
        hook.run([f"SET search_path TO {schema}", SUM])
    assert direct_edges(last_event(), 2) == {"eu.sums.total <- eu.sales.amount", "us.sums.total <- us.sales.amount"}


@pytest.mark.parametrize(
    ("setting", "end", "schema"),
    [("SET", "commit", "eu"), ("SET", "rollback", "public"), ("SET LOCAL", "commit", "public")],
)
def test_a_search_path_may_end_with_its_transaction(hook, setting, end, schema):
    with closing(hook.get_conn()) as connection:
        connection.cursor().execute(f"{setting} search_path TO eu")
        getattr(connection, end)()
        connection.cursor().execute("CREATE TABLE ids AS SELECT id FROM people")
        connection.commit()
    assert direct_edges(last_event(), 2) == {f"{schema}.ids.id <- {schema}.people.id"}
