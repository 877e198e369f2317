"""The hash that tells a later run from an edit."""

import copy
import json
from datetime import datetime

import pytest
from airflow import DAG
from airflow.models import BaseOperator

from airflow_ol_ext.runtime.code_hash import code_hash
from airflow_ol_ext.secrets.event import EventScrubber, Policy
from tests.python_tasks.running import python_task
from tests.support.dags import run_dags
from tests.support.events import task_facet
from tests.support.shop import connection_json, sql_task

PYTHON = """
SQL = "SELECT a FROM t"
def helper(hook):
    hook.run("DELETE FROM u")
def work(hook):
    '''Reads from t.'''
    helper(hook, password="hunter2")
    hook.run(SQL)
"""
DAG_FILE = """
from datetime import datetime
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.standard.operators.python import PythonOperator

def work(site):
    return f"SELECT 1 FROM {site}"

with DAG("d", start_date=datetime(2020, 1, 1), params={"site": "a"}, default_args={"owner": "ada"}) as dag:
    Sql(task_id="text", conn_id="shop", sql=["SELECT '{{ ds }}' AS {{ params.site }}"])
    Sql(task_id="file", conn_id="shop", sql="q.sql")
    Sql.partial(task_id="mapped", conn_id="shop", sql="q.sql").expand(params=[{"site": "x"}, {"site": "y"}])
    PythonOperator(task_id="python", python_callable=work, op_args=["{{ params.site }}"])
"""


def hash_of(task, secrets=()):
    DAG("d", schedule=None, start_date=datetime(2020, 1, 1)).add_task(task)
    return code_hash(copy.copy(task), lambda plain: EventScrubber(plain, Policy()).scrubbed(), secrets)


def hash_of_python(source):
    module = {"__name__": "teams_dag"}
    exec(source, module)
    return hash_of(python_task(module["work"]))


def test_arguments_and_dates_are_no_edit():
    one = sql_task("SELECT a FROM t_20260101 WHERE at < '2026-01-01 10:00:00.1'", parameters=["a"], params={"b": "c"})
    other = sql_task("SELECT a FROM t_20260102 WHERE at < '2026-01-02 11:00:00.2'", parameters=["d"])
    assert hash_of(one) == hash_of(other) is not None


def test_the_sql_and_the_connection_count():
    tasks = sql_task("SELECT a"), sql_task("SELECT b"), sql_task("SELECT a", conn_id="other")
    assert len(set(map(hash_of, tasks))) == 3


def test_it_tells_nothing_of_a_password():
    assert hash_of(sql_task("ALTER USER u PASSWORD 'one'")) == hash_of(sql_task("ALTER USER u PASSWORD 'two'"))
    assert hash_of(sql_task("SELECT 'hunter2'"), secrets=["hunter2"]) is None


@pytest.mark.parametrize(
    ("old", "new", "is_edit"),
    [("a FROM", "b FROM", True), ("FROM u", "FROM v", True), ("hunter2", "x", False), ("Reads", "Takes", False)],
)
def test_a_functions_sql_counts_wherever_it_is(old, new, is_edit):
    assert (hash_of_python(PYTHON) != hash_of_python(PYTHON.replace(old, new))) is is_edit


def test_a_teams_own_execute_counts():
    def operator(text):
        class Mine(BaseOperator):
            QUERY = text

            def execute(self, context):
                return self.QUERY

        return Mine(task_id="t")

    assert hash_of(operator("SELECT a")) == hash_of(operator("SELECT a")) != hash_of(operator("SELECT b"))


def test_a_task_with_no_dag_has_none():
    assert code_hash(sql_task("SELECT 1"), dict, ()) is None


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    (folder / "d.py").write_text(DAG_FILE)

    def run(sql, **options):
        (folder / "q.sql").write_text(sql)
        return run_dags(folder / "d.py", connections={"shop": json.loads(connection_json(folder / "db"))}, **options)

    sql = "SELECT 1 AS {{ params.site }}"
    return run(sql, dag_ids=["d", "d"]), run(sql, logical_date="2026-01-02", conf={"site": "b"}), run(f"{sql}, missing")


def codes(run):
    found = {
        (task, task_facet(event)["code"])
        for task in ("text", "file", "mapped", "python")
        for event in run.events_of(task)
    }
    assert len(found) == 4
    return found


def test_on_airflow_only_an_edit_changes_it(runs):
    first, second, edited = map(codes, runs)
    assert first == second
    assert {task for task, _ in edited - first} == {"file", "mapped"}


def test_a_run_has_the_date_and_conf_that_it_was_given(runs):
    assert runs[1].event("text")["job"]["facets"]["sql"]["query"] == "SELECT '2026-01-02' AS b"


@pytest.mark.parametrize(("number", "ending", "state"), [(1, "COMPLETE", "success"), (2, "FAIL", "failed")])
def test_a_run_has_the_events_of_a_scheduler(runs, number, ending, state):
    start, end, task = runs[number].event("d", "START"), runs[number].event("d", ending), runs[number].event("text")
    assert set(start["job"]["facets"]["airflow"]["tasks"]) == {"text", "file", "mapped", "python"}
    assert end["run"]["facets"]["airflowState"]["tasksState"]["file"] == state
    assert start["run"]["runId"] == end["run"]["runId"] == task["run"]["facets"]["parent"]["run"]["runId"]
    assert start["eventTime"][:10] != "2026-01-02"
    assert start["eventTime"] < task["eventTime"] <= end["eventTime"]
    assert runs[number].event("text", "START")["job"]["facets"]["ownership"]["owners"] == [{"name": "ada"}]
    assert task["run"]["facets"]["airflow"]["taskInstance"]["try_number"] == 1
