"""What a task's last event takes over from its first. Each event is made in a real fork."""

import sqlite3
from contextlib import closing

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from airflow_ol_ext.datasets.databases import Database
from airflow_ol_ext.sql import _parsing
from airflow_ol_ext.tasks import handover
from airflow_ol_ext.tasks.handover import CAPACITY, Handover
from tests.support.events import columns, dataset, errors, event_at, sources
from tests.support.forks import in_fork
from tests.support.shop import REVENUE, sql_task

INSERT = "INSERT INTO totals SELECT custkey, totalprice, orderstatus FROM orders"


@pytest.fixture
def work_at(shop, monkeypatch):
    """Gives an event, and the slow work that was done for it."""
    done = []
    parse, look_up = _parsing.parse, Database.look_up_names
    monkeypatch.setattr(_parsing, "parse", lambda *given: done.append("parse") or parse(*given))
    monkeypatch.setattr(
        Database, "look_up_names", lambda self, names: done.extend(["look-up"] * bool(names)) or look_up(self, names)
    )
    return lambda moment, task: in_fork(lambda: (event_at(moment, task), done))


def started(task, work_at):
    handover.begin_task(task)
    assert work_at("start", task)[1] == ["parse", "look-up"]
    return task


def run(shop, sql):
    with closing(sqlite3.connect(shop)) as connection:
        connection.executescript(sql)


@pytest.mark.parametrize("moment", ["complete", "fail", "skipped"])
@pytest.mark.parametrize(
    "sql", [INSERT, "SELECT * FROM open_orders", "UPDATE totals SET note = total", "DELETE FROM totals"]
)
def test_sql_that_changes_only_rows_is_parsed_and_looked_up_once(work_at, sql, moment):
    afresh, _ = work_at(moment, sql_task(sql))
    assert work_at(moment, started(sql_task(sql), work_at)) == [afresh, []]


def test_a_table_that_the_task_made_is_looked_up_again_for_its_types(work_at, shop):
    task = started(sql_task(REVENUE), work_at)
    run(shop, REVENUE)
    event, work = work_at("complete", task)
    assert work == ["look-up"]
    assert columns(dataset(event["outputs"], "revenue"))[0] == ("name", "TEXT")


class Evolving(SQLExecuteQueryOperator):
    def execute(self, context):
        """It may add a column first."""


class OnlyDefaults(SQLExecuteQueryOperator):
    def __init__(self, **arguments):
        super().__init__(autocommit=True, **arguments)


@pytest.mark.parametrize(
    ("sql", "arguments"),
    [
        (f"ALTER TABLE orders ADD extra TEXT; {INSERT}", {}),
        (f"CALL reshape(); {INSERT}", {}),
        (f"SELEC 1; {INSERT}", {}),
        ("INSERT INTO totals SELECT 1, 2, a FROM not_there_yet", {}),
        ("MERGE INTO totals USING orders ON 1 = 1 WHEN MATCHED THEN UPDATE SET note = orderstatus", {}),
        (INSERT, {"operator_class": Evolving}),
        (INSERT, {"pre_execute": print}),
        (INSERT, {"on_execute_callback": print}),
    ],
)
def test_the_catalog_is_asked_again_if_anything_could_have_changed_it(work_at, sql, arguments):
    assert work_at("complete", started(sql_task(sql, **arguments), work_at))[1] == ["look-up"]


def test_a_subclass_that_only_sets_arguments_runs_no_code_of_its_own(work_at):
    assert work_at("complete", started(sql_task(INSERT, OnlyDefaults), work_at))[1] == []


def test_sql_that_changed_while_the_task_ran_is_read_anew(work_at):
    task = started(sql_task(INSERT), work_at)
    task.sql = INSERT.replace("orderstatus", "orderkey")
    event, work = work_at("complete", task)
    assert (work, sources(event["outputs"][0], "note")) == (["parse", "look-up"], {"orders.orderkey IDENTITY"})


def test_a_failed_look_up_is_not_kept(work_at, shop):
    content = shop.read_bytes()
    shop.write_text("no database" * 100)
    task = started(sql_task(INSERT), work_at)
    shop.write_bytes(content)
    event, work = work_at("complete", task)
    assert (work, errors(event)) == (["look-up"], [])


def test_another_task_takes_nothing_over(work_at):
    started(sql_task(INSERT), work_at)
    assert work_at("complete", sql_task(INSERT))[1] == ["parse", "look-up"]


def test_what_does_not_fit_is_left_out_and_the_rest_stays():
    shared = Handover(None)
    in_fork(lambda: [shared.leave(key, b"x" * size) for key, size in (("a", 5), ("large", CAPACITY), ("b", 2))])
    assert [shared.take(key) for key in ("a", "large", "b", "other")] == [b"xxxxx", None, b"xx", None]


def test_a_record_that_was_cut_off_is_not_taken():
    shared = Handover(None)
    shared.leave("a", b"whole")
    shared._memory[shared._memory.find(b"whole", 0) + 4] = 0
    assert shared.take("a") is None
