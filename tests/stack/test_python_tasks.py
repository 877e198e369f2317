"""The Python examples under a real scheduler, where each event is made in a fork."""

import json

import pytest

from tests.python_tasks.running import direct_edges, rows_written
from tests.support.events import dataset, names, reads, task_facet, unseen

pytestmark = pytest.mark.server


def test_a_python_tasks_sql_has_edges_on_postgresql(stack_run):
    assert direct_edges(stack_run.event("python_task.summarize")) == {
        "visits_by_page.page <- page_views.page",
        "visits_by_page.stay <- page_views.seconds",
    }


def test_doctor_reports_from_a_worker(stack_run):
    assert stack_run.states["lineage_doctor.examine"] == "success"
    assert "The OpenLineage provider is on." in stack_run.log


def test_cursors_and_engines_are_seen_with_no_change_to_the_dag(stack_run):
    seed, revenue, churn, prices = (
        stack_run.event(f"as_teams_write.{task}") for task in ("seed", "sum_revenue", "score_churn", "try_new_prices")
    )
    assert rows_written(dataset(seed["outputs"], "subscriptions")) == 2
    assert "@example.com" not in json.dumps(seed)
    assert direct_edges(revenue) == {
        "plan_revenue.plan <- subscriptions.plan",
        "plan_revenue.revenue <- subscriptions.months",
        "plan_revenue.revenue <- plan_prices.price",
    }
    assert (tables(churn["inputs"]), tables(churn["outputs"])) == (["subscriptions"], ["churn_scores"])
    assert (direct_edges(churn), reads(churn, "subscriptions")[0]["returned"]) == (set(), ["id", "months"])
    assert (prices["outputs"], tables(task_facet(prices)["undone"])) == ([], ["plan_prices"])
    assert [unseen(event) for event in (seed, revenue, churn, prices)] == [[]] * 4


@pytest.mark.parametrize(("task", "table"), [("defers", "before_deferral"), ("pokes", "first_poke")])
def test_what_ran_in_an_earlier_process_is_sent_as_part_of_the_run(stack_run, task, table):
    earlier, last = stack_run.event(f"capturing.{task}", "RUNNING"), stack_run.event(f"capturing.{task}")
    assert direct_edges(earlier) == {f"{table}.id <- captured.id"}
    assert (earlier["run"]["runId"], earlier["job"]["namespace"]) == (last["run"]["runId"], last["job"]["namespace"])


def test_that_event_cannot_hold_up_a_process_whose_task_is_due_again(stack_run, stack):
    (log,) = stack.home.glob("logs/dag_id=capturing/*/task_id=pokes/attempt=1.log")
    text = log.read_text()
    assert 0 < text.find("`RUNNING` event") < text.find("Rescheduling task")


def test_airflows_own_database_is_never_reported(stack_run):
    event = stack_run.event("capturing.uses_airflow")
    assert (event["inputs"], event["outputs"], unseen(event), task_facet(event)["watched"]) == ([], [], [], True)


def test_an_external_python_names_its_tables_as_the_operator_does(stack_run):
    [read], [made] = stack_run.event("capturing.elsewhere")["inputs"], stack_run.event("capturing.create")["outputs"]
    assert (read["namespace"], read["name"]) == (made["namespace"], made["name"])


def test_what_an_operator_rolled_back_is_no_write(stack_run):
    event = stack_run.event("capturing.rolls_back", "FAIL")
    assert (event["outputs"], tables(task_facet(event)["undone"])) == ([], ["undone"])


def tables(datasets):
    return [name.rpartition(".")[2] for name in names(datasets)]
