"""What a Python task's event holds. The hooks, Airflow's collector and the SQLite database are real."""

import json
import sqlite3
from types import SimpleNamespace

import pytest

from airflow_ol_ext.compat import hook_lineage
from airflow_ol_ext.compat.connections import hook_for
from tests.python_tasks.running import direct_edges, event_after, last_event, python_task, rows_written
from tests.support.events import dataset, errors, names, sources
from tests.support.shop import REVENUE, connection_json

pytestmark = pytest.mark.usefixtures("shop", "collector")
COPY_KEYS = "INSERT INTO totals (custkey) SELECT custkey FROM customer"


@pytest.mark.parametrize("moment", ["complete", "fail", "skipped"])
def test_sql_that_ran_has_typed_edges_on_the_last_event(moment):
    hook_for("shop").run(REVENUE)
    event = last_event(moment)

    revenue = dataset(event["outputs"], "revenue")
    assert names(event["inputs"]) == ["main.customer", "main.orders"]
    assert "orders.totalprice AGGREGATION" in sources(revenue, "total")
    assert "orders.orderstatus FILTER" in sources(revenue)
    assert ("lifecycleStateChange" in revenue["facets"]) == (moment == "complete")
    assert "sourceCode" in event["job"]["facets"]
    assert errors(event) == []


def test_sql_past_the_size_limit_is_not_parsed(monkeypatch):
    monkeypatch.setattr("airflow_ol_ext.lineage.builder._LONGEST_SQL", 20)
    hook_for("shop").run(REVENUE)
    assert "the limit is 20" in errors(last_event())[0]


def test_the_start_event_claims_nothing():
    hook_for("shop").run(REVENUE)
    assert last_event("start")["outputs"] == []


@pytest.mark.parametrize("method", ["get_records", "get_first"])
def test_a_query_is_an_input(method):
    getattr(hook_for("shop"), method)("SELECT name FROM customer")
    event = last_event()
    assert (names(event["inputs"]), event["outputs"]) == (["main.customer"], [])


@pytest.mark.parametrize("options", [{}, {"executemany": True}, {"replace": True}, {"target_fields": None}])
def test_values_that_went_through_python_have_no_edge(options):
    hook = hook_for("shop")
    rows = hook.get_records("SELECT custkey, totalprice, orderstatus FROM orders")
    hook.insert_rows("totals", rows, **{"target_fields": ["custkey", "total", "note"]} | options)
    event = last_event()

    [totals] = event["outputs"]
    assert (names(event["inputs"]), totals["name"]) == (["main.orders"], "main.totals")
    assert "columnLineage" not in totals["facets"]
    assert rows_written(totals) == (None if options.get("replace") else 3)
    assert errors(event) == []


def test_rows_are_summed_over_repeats():
    assert rows_written(event_after(COPY_KEYS, COPY_KEYS)["outputs"][0]) == 4


def test_each_connection_has_its_own_names(tmp_path, monkeypatch, shop):
    monkeypatch.setenv("AIRFLOW_CONN_OTHER", connection_json(tmp_path / "other.db"))
    hook_for("other").run(["CREATE TABLE customer (id INTEGER)", "CREATE TABLE ids AS SELECT * FROM customer"])
    event = event_after("CREATE TABLE copy AS SELECT * FROM customer")

    assert dataset(event["outputs"], "ids")["namespace"] == f"sqlite://{tmp_path}/other.db"
    assert dataset(event["outputs"], "copy")["namespace"] == f"sqlite://{shop}"
    assert {edge for edge in direct_edges(event) if "id" in edge} == {"ids.id <- customer.id"}
    assert "copy.email <- customer.email" in direct_edges(event)


def test_a_temporary_table_is_traced_through():
    event = event_after(["CREATE TEMP TABLE t AS SELECT custkey k FROM orders", "CREATE TABLE ks AS SELECT * FROM t"])
    assert (direct_edges(event), names(event["outputs"])) == ({"ks.k <- orders.custkey"}, ["main.ks"])


def test_a_work_table_is_traced_across_calls_and_hooks():
    for sql in ("CREATE TABLE w AS SELECT custkey k FROM orders", "CREATE TABLE ks AS SELECT * FROM w", "DROP TABLE w"):
        hook_for("shop").run(sql)
    event = last_event()
    assert (direct_edges(event), names(event["outputs"])) == ({"ks.k <- orders.custkey"}, ["main.ks"])


def test_a_column_that_a_later_call_added_was_not_copied():
    event = event_after("CREATE TABLE backup AS SELECT * FROM totals", "ALTER TABLE totals ADD COLUMN added TEXT")
    assert "backup.added <- totals.added" not in direct_edges(event)
    assert "backup.total <- totals.total" in direct_edges(event) or errors(event)


def test_a_statement_that_failed_is_not_reported():
    hook = hook_for("shop")
    hook.run(COPY_KEYS)
    with pytest.raises(sqlite3.OperationalError):
        hook.run("INSERT INTO missing SELECT * FROM orders")
    event = last_event("fail")
    assert (names(event["inputs"]), names(event["outputs"])) == (["main.customer"], ["main.totals"])
    assert rows_written(event["outputs"][0]) is None


def test_an_edge_gives_its_line_in_the_sql_facet():
    event = event_after("SELECT 1\n-- first", "SELECT\n2;\n", COPY_KEYS)
    line = event["job"]["facets"]["sql"]["query"].split("\n").index(COPY_KEYS) + 1
    assert f"line {line}" in json.dumps(event["outputs"])


def test_bound_values_reach_neither_the_event_nor_our_log(caplog):
    hook = hook_for("shop", {"log_sql": False})
    hook.run("INSERT INTO totals (note) VALUES (?)", parameters=("hunter2",))
    hook.run("UPDATE totals SET note = :note", parameters={"note": "hunter2"})
    hook.insert_rows("totals", [(1, 2, "hunter2")])
    event = last_event()

    assert names(event["outputs"]) == ["main.totals"]
    assert "hunter2" not in json.dumps([event["outputs"], event["run"], event["job"]["facets"]["sql"]])
    assert "hunter2" not in caplog.text + repr(hook_lineage.statements_run())


def test_the_collectors_cap_is_reported_and_row_counts_are_withheld():
    hook = hook_for("shop", {"log_sql": False})
    hook.run([COPY_KEYS, *(f"SELECT {number}" for number in range(199)), COPY_KEYS, REVENUE])
    event = last_event()

    assert names(event["outputs"]) == ["main.totals"]
    assert rows_written(event["outputs"][0]) is None
    assert ["after 200 statements" in message for message in errors(event)] == [True]


def test_an_earlier_tasks_sql_is_not_claimed():
    hook = hook_for("shop")
    hook.run([REVENUE, COPY_KEYS])
    hook_lineage.begin_task()
    assert last_event()["outputs"] == []

    hook.run(COPY_KEYS)
    [totals] = last_event()["outputs"]
    assert (totals["name"], rows_written(totals)) == ("main.totals", 2)


def test_a_task_that_fails_before_it_starts_claims_nothing():
    first, second = SimpleNamespace(task_id="first"), SimpleNamespace(task_id="second")
    hook_lineage.begin_task(first)
    hook_for("shop").run(COPY_KEYS)
    hook_lineage.begin_task_if_new(first)
    assert len(last_event("fail")["outputs"]) == 1
    hook_lineage.begin_task_if_new(second)
    assert last_event("fail")["outputs"] == []


def test_an_excluded_connection_is_left_alone(configure, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_HR", connection_json(tmp_path / "hr.db"))
    hook_for("hr").run("CREATE TABLE salaries (amount REAL)")
    configure(exclude_connections="hr")
    event = event_after(COPY_KEYS)
    assert names(event["outputs"]) == ["main.totals"]
    assert "salaries" not in event["job"]["facets"]["sql"]["query"]


def test_the_emission_policy_can_turn_hook_lineage_off(monkeypatch):
    pytest.importorskip("airflow.providers.openlineage.utils.emission_policy")
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__EMISSION_POLICY", '[{"scope": {}, "controls": {"hook_lineage": false}}]')
    event = event_after(REVENUE)
    assert (event["outputs"], "sql" in event["job"]["facets"]) == ([], False)


@pytest.mark.parametrize("sql", [[], [REVENUE]])
def test_source_code_can_be_turned_off(sql):
    pytest.importorskip("airflow.providers.openlineage.utils.emission_policy")
    from airflow_ol_ext.extractors import AutoExtractor

    event_after(*sql)
    extractor = AutoExtractor(python_task())
    extractor.source_code_enabled = False
    assert "sourceCode" not in extractor.extract_on_complete(SimpleNamespace(state="success")).job_facets


def test_a_connection_that_is_gone_costs_only_its_own_sql(tmp_path, monkeypatch, collector):
    monkeypatch.setenv("AIRFLOW_CONN_GONE", connection_json(tmp_path / "gone.db"))
    hook = hook_for("gone")
    monkeypatch.setattr(hook, "_connection", None, raising=False)
    monkeypatch.setattr(hook, "get_connection", lambda conn_id: {}[conn_id])
    collector.add_extra(hook, "sql_job", {"sql": "CREATE TABLE lost (id INTEGER)"})
    event = event_after(COPY_KEYS)

    assert names(event["outputs"]) == ["main.totals"]
    assert errors(event) == ["The SQL run through gone: KeyError: 'gone'"]


def test_text_that_cannot_be_read_costs_only_itself(collector):
    collector.add_extra(hook_for("shop"), "sql_job", {"sql": "INSERT INTO ((("})
    collector.add_extra(hook_for("shop"), "sql_job", {"sql": None, "job_id": "7"})
    collector.add_extra(object(), "sql_job", "not a mapping")
    event = event_after(COPY_KEYS)
    assert (direct_edges(event), len(errors(event))) == ({"totals.custkey <- customer.custkey"}, 1)


def test_sql_that_the_task_also_recorded_is_shown_once():
    from airflow_ol_ext.operators.description import recording_of

    task = python_task()
    hook_for("shop").run(COPY_KEYS)
    recording_of(task).runs_sql("shop", COPY_KEYS)
    assert last_event(task=task)["job"]["facets"]["sql"]["query"] == COPY_KEYS


def test_sql_on_a_bare_connection_is_said_to_be_unseen():
    def load():
        hook_for("shop").get_conn().cursor().execute("SELECT * FROM orders")

    load()
    event = last_event(task=python_task(load))
    assert event["inputs"] == []
    assert ["get_conn()" in message for message in errors(event)] == [True]


def test_a_hook_in_another_process_is_said_to_be_unseen():
    from airflow.providers.standard.operators.python import ExternalPythonOperator

    def with_hook():
        from airflow.providers.sqlite.hooks.sqlite import SqliteHook

        SqliteHook("shop").run("SELECT 1")

    def without():
        return 1

    def said(function):
        return errors(last_event(task=ExternalPythonOperator(task_id="t", python="python", python_callable=function)))

    assert ["another Python process" in message for message in said(with_hook)] == [True]
    assert said(without) == []
