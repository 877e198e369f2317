"""The collector only counts a statement that runs again, so the order of a task's SQL is not always known."""

import pytest

from airflow_ol_ext.compat import hook_lineage
from airflow_ol_ext.compat.connections import hook_for
from tests.python_tasks.running import direct_edges, event_after, last_event
from tests.support.events import errors, names, task_facet, writes

pytestmark = pytest.mark.usefixtures("shop", "collector")
FROM_ORDERS = "CREATE TABLE w AS SELECT custkey k FROM orders"
FROM_CUSTOMER = "CREATE TABLE w AS SELECT custkey k FROM customer"
DROP = "DROP TABLE IF EXISTS w"
EMPTY, FILL = "DELETE FROM totals", "INSERT INTO totals (custkey) SELECT custkey FROM orders"
LOAD = "INSERT INTO totals (custkey) SELECT k FROM w"


def keep(table):
    return f"CREATE TABLE {table} AS SELECT k FROM w"


def test_a_loop_whose_rounds_are_the_same_is_traced():
    event = event_after(*[FROM_ORDERS, "INSERT INTO w SELECT custkey FROM customer", LOAD, DROP] * 3)
    assert direct_edges(event) == {"totals.custkey <- orders.custkey", "totals.custkey <- customer.custkey"}
    assert (names(event["outputs"]), errors(event)) == (["main.totals"], [])


def test_a_loop_whose_rounds_differ_in_their_bound_values_is_traced():
    hook = hook_for("shop")
    for key in (1, 2):
        hook.run("CREATE TABLE w (k INTEGER)")
        hook.run("INSERT INTO w SELECT custkey FROM orders WHERE custkey = ?", parameters=(key,))
        hook.run([LOAD, DROP])
    event = last_event()
    assert direct_edges(event) == {"totals.custkey <- orders.custkey"}
    assert (names(event["inputs"]), names(event["outputs"]), errors(event)) == (["main.orders"], ["main.totals"], [])


def test_a_work_table_that_is_dropped_before_and_after_is_no_output():
    event = event_after(DROP, FROM_ORDERS, LOAD, DROP)
    assert (direct_edges(event), names(event["outputs"])) == ({"totals.custkey <- orders.custkey"}, ["main.totals"])


def test_a_table_that_is_made_again_at_the_end_is_an_output():
    assert direct_edges(event_after(FROM_ORDERS, DROP, FROM_ORDERS)) == {"w.k <- orders.custkey"}


def test_a_name_that_is_used_twice_keeps_its_two_sources_apart():
    event = event_after(FROM_ORDERS, keep("a"), DROP, FROM_CUSTOMER, keep("b"), DROP)
    assert direct_edges(event) == {"a.k <- orders.custkey", "b.k <- customer.custkey"}
    assert (names(event["outputs"]), errors(event)) == (["main.a", "main.b"], [])


def test_where_the_order_decides_the_source_there_are_tables_and_no_edges():
    event = event_after(FROM_ORDERS, keep("a"), DROP, FROM_CUSTOMER, keep("b"), DROP, FROM_ORDERS, keep("c"), DROP)
    assert direct_edges(event) == set()
    assert names(event["inputs"]) == ["main.customer", "main.orders"]
    assert names(event["outputs"]) == ["main.a", "main.b", "main.c"]
    assert "their order is not recorded" in errors(event)[0]


def test_doubt_passes_to_what_a_doubtful_table_fills_and_to_nothing_else():
    rounds = [FROM_ORDERS, keep("a"), DROP, FROM_CUSTOMER, DROP, FROM_ORDERS]
    after = [keep("v"), "CREATE TABLE c AS SELECT k FROM v", "DROP TABLE v", DROP]
    event = event_after(*rounds, *after, "CREATE TABLE d AS SELECT name FROM customer")
    assert direct_edges(event) == {"d.name <- customer.name"}


@pytest.mark.parametrize("has_catalog", [True, False])
def test_a_temporary_table_is_not_taken_for_the_lasting_one_that_a_later_call_reads(configure, has_catalog):
    configure(look_up_catalog=has_catalog)
    hook_for("shop").run("CREATE TEMP TABLE customer AS SELECT custkey FROM orders")
    event = event_after("CREATE TABLE ks AS SELECT custkey FROM customer")
    assert (direct_edges(event), names(event["outputs"])) == (set(), ["main.ks"])
    assert "both a temporary table" in errors(event)[0]


def test_a_statement_that_keeps_an_earlier_tasks_place_invents_no_table():
    hook = hook_for("shop")
    hook.run(["CREATE TEMP TABLE w AS SELECT custkey k FROM customer", LOAD])
    hook_lineage.begin_task()
    hook.run(["CREATE TEMP TABLE w AS SELECT custkey k FROM orders LIMIT 2", LOAD])
    event = last_event()
    assert (names(event["inputs"]), names(event["outputs"])) == (["main.orders"], ["main.totals"])
    assert direct_edges(event) == set()


@pytest.mark.parametrize(
    ("calls", "is_unordered"),
    [([EMPTY, FILL], False), ([EMPTY, FILL, FILL], False), ([EMPTY, FILL] * 3, True), ([FILL, EMPTY, FILL], True)],
)
def test_the_order_is_unknown_where_a_repeat_could_matter(calls, is_unordered):
    assert task_facet(event_after(*calls)).get("unordered", False) is is_unordered


def test_like_calls_are_one_step():
    event = event_after(*(f"INSERT INTO totals (custkey) VALUES ({key})" for key in range(150)))
    assert writes(event, "totals") == [{"step": 0, "does": "insert", "columns": ["custkey"]}]
