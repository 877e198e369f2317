"""Statements that run again, over work tables whose contents depend on the order."""

import pytest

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


def test_the_order_decides_the_source():
    event = event_after(FROM_ORDERS, keep("a"), DROP, FROM_CUSTOMER, keep("b"), DROP, FROM_ORDERS, keep("c"), DROP)
    assert direct_edges(event) == {"a.k <- orders.custkey", "b.k <- customer.custkey", "c.k <- orders.custkey"}
    assert names(event["outputs"]) == ["main.a", "main.b", "main.c"]


@pytest.mark.parametrize("has_catalog", [True, False])
def test_a_temporary_table_is_not_taken_for_the_lasting_one_that_a_later_call_reads(configure, has_catalog):
    configure(look_up_catalog=has_catalog)
    hook_for("shop").run("CREATE TEMP TABLE customer AS SELECT custkey FROM orders")
    event = event_after("CREATE TABLE ks AS SELECT custkey FROM customer")
    assert (direct_edges(event), names(event["outputs"])) == ({"ks.custkey <- customer.custkey"}, ["main.ks"])


@pytest.mark.parametrize(
    ("calls", "is_unordered"),
    [([[EMPTY, FILL] * 3], False), ([FILL, EMPTY, FILL], False), ([[EMPTY, FILL] * 150], True)],
)
def test_the_order_is_unknown_only_where_a_long_loop_could_matter(calls, is_unordered):
    assert task_facet(event_after(*calls)).get("unordered", False) is is_unordered


def test_like_calls_are_one_step():
    event = event_after(*(f"INSERT INTO totals (custkey) VALUES ({key})" for key in range(150)))
    assert writes(event, "totals") == [{"step": 0, "does": "insert", "columns": ["custkey"]}]


def test_a_long_loop_leaves_a_work_table_with_what_came_last():
    loop = [FROM_ORDERS, DROP, FROM_CUSTOMER, DROP] * 100
    event = event_after([*loop, FROM_CUSTOMER, DROP, FROM_ORDERS, keep("a"), DROP])
    assert direct_edges(event) == {"a.k <- orders.custkey"}
