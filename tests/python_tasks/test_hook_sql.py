"""What a Python task's event holds. The hooks and the SQLite database are real."""

import json
import sqlite3
from types import SimpleNamespace

import pytest

from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat.connections import connection_for, hook_for
from airflow_ol_ext.testing import lineage_of
from tests.python_tasks.running import begin_task, direct_edges, event_after, last_event, python_task, rows_written
from tests.support.events import dataset, errors, names, sources, unseen
from tests.support.needs import hooks_record_sql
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
    event = event_after("SELECT 'a\nb' FROM orders\n-- first", "SELECT\n2 FROM totals;\n", COPY_KEYS)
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
    assert "hunter2" not in caplog.text


def test_an_earlier_tasks_sql_is_not_claimed():
    hook = hook_for("shop")
    hook.run([REVENUE, COPY_KEYS])
    begin_task()
    assert last_event()["outputs"] == []

    begin_task()
    hook.run(COPY_KEYS)
    [totals] = last_event()["outputs"]
    assert (totals["name"], rows_written(totals)) == ("main.totals", 2)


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
    task = python_task(lambda: hook_for("shop").run(REVENUE))
    event = lineage_of(task, execute=True).event
    assert (event["outputs"], "sql" in event["job"]["facets"]) == ([], False)


@pytest.mark.parametrize("sql", [[], [REVENUE]])
def test_source_code_can_be_turned_off(sql):
    pytest.importorskip("airflow.providers.openlineage.utils.emission_policy")
    from airflow_ol_ext.extractors import AutoExtractor

    event_after(*sql)
    extractor = AutoExtractor(python_task())
    extractor.source_code_enabled = False
    assert "sourceCode" not in extractor.extract_on_complete(SimpleNamespace(state="success")).job_facets


def test_sql_that_the_task_also_recorded_is_shown_once():
    from airflow_ol_ext.operators.description import recording_of

    hook_for("shop").run(sql := f"{COPY_KEYS} WHERE custkey > 1")
    recording_of(journal.current.operator).runs_sql("shop", sql)
    event = last_event()
    assert (event["job"]["facets"]["sql"]["query"], rows_written(event["outputs"][0])) == (sql, 1)


def test_a_task_that_was_not_watched_claims_nothing_of_an_earlier_ones():
    hook_for("shop").run(COPY_KEYS)
    assert last_event("fail", python_task())["outputs"] == []


def test_more_statements_than_airflows_collector_keeps_are_all_there():
    hook_for("shop", {"log_sql": False}).run(
        [*(f"SELECT name AS n{each} FROM customer" for each in range(210)), REVENUE]
    )
    event = last_event()
    assert (names(event["outputs"]), errors(event), unseen(event)) == (["main.revenue"], [], [])


def test_past_the_journals_limit_the_database_is_a_blind_spot(monkeypatch, shop):
    monkeypatch.setattr(journal, "MOST_ENTRIES", 1)
    event = event_after(COPY_KEYS, REVENUE)
    assert names(event["outputs"]) == ["main.totals"]
    assert unseen(event) == [{"scope": "database", "namespace": f"sqlite://{shop}", "cause": "limit"}]


def test_a_plain_connection_is_left_alone_where_the_one_that_it_was_made_from_is_excluded(configure):
    configure(exclude_connections="shop")
    sqlite3.connect(connection_for("shop").host).execute(REVENUE)
    assert last_event()["outputs"] == []


def test_text_that_cannot_be_read_costs_only_itself_and_shows_no_value():
    event = event_after(
        "UPDATE totals NOT INDEXED SET note = 'Ada' NOTNULL COLLATE 'binary' IS NOT 'Ada'ISNULL", COPY_KEYS
    )
    assert "totals.custkey <- customer.custkey" in direct_edges(event)
    assert "Ada" not in json.dumps(event)


class TestWithNoDriverWatched:
    @pytest.fixture(autouse=True)
    def only_hooks(self, configure):
        if not hooks_record_sql():
            pytest.skip("this common.sql provider records no SQL")
        configure(capture="false")
        begin_task()

    def test_hooks_own_records_stand_in(self):
        assert sqlite3.connect.__class__.__name__ == "builtin_function_or_method"
        event = event_after(COPY_KEYS, COPY_KEYS)
        assert (direct_edges(event), rows_written(event["outputs"][0])) == ({"totals.custkey <- customer.custkey"}, 4)

    def test_each_call_is_a_session(self):
        hide = "CREATE TEMP TABLE customer AS SELECT custkey FROM orders"
        event = event_after([hide, COPY_KEYS], "CREATE TABLE ks AS SELECT custkey FROM customer")
        assert direct_edges(event) == {"totals.custkey <- orders.custkey", "ks.custkey <- customer.custkey"}
