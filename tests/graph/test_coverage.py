import csv
import json

import pytest

from tests.graph.making import child_of, event, graph_of
from tests.graph.watched import EVENTS, fetches, inserts, listed, names, ran, unseen

COPY = {"reads": [names("a", "x")], "writes": [inserts("t", "x")]}
EDGE = "t.x <- a.x IDENTITY"
UNWATCHED = {"watched": False}
BASH = ran("task", operator="BashOperator", own=None)


@pytest.mark.parametrize(
    ("events", "level", "cause", "fix"),
    [
        ([ran("task", EDGE, **COPY)], "column", None, None),
        ([ran("task", reads=[fetches("a", "x")])], "column", None, None),
        ([ran("task", writes=[inserts("t", "x")])], "table", "no_inputs", "copies()"),
        ([ran("task", reads=["a"], writes=["t"], operator="BashOperator")], "table", "no_column_lineage", "copies()"),
        ([ran("task", EDGE, own={"unseen": unseen("limit")}, **COPY)], "unknown", "limit", "parameters"),
        ([ran("task")], "no_data", None, None),
        ([ran("task", own={"declared": "nothing"} | UNWATCHED)], "no_data", None, None),
        ([ran("task", state="FAIL")], "unknown", "no_success", "succeed"),
        ([ran("task", own=UNWATCHED)], "unknown", "not_watched", "capture"),
        ([ran("task", EDGE, own=UNWATCHED, **COPY)], "column", "not_watched", "capture"),
        ([BASH], "unknown", "not_watched", "AutoExtractor"),
        ([ran("task", "t.x <- a.x", own=None)], "column", "untyped", "AutoExtractor"),
        ([ran("task", own=None, extractionError={"errors": [{}]})], "unknown", "extraction_error", "AutoExtractor"),
        ([ran("task", own=None, operator="TimeDeltaSensor")], "no_data", None, None),
        ([BASH, event("spark", EDGE, parent=child_of(BASH))], "column", None, None),
        (
            [BASH, event("spark", reads=["a"], writes=["t"], parent=child_of(BASH))],
            "table",
            "no_column_lineage",
            "program",
        ),
        ([ran("task", "t.x <- b.x", own=None), ran("task", EDGE, at=2, day=2, **COPY)], "column", None, None),
        ([ran("task", EDGE, **COPY), ran("task", at=2, day=2)], "column", None, None),
        ([listed(0, 1, task={}, start={"operator": "EmptyOperator"})], "unknown", "idle_job", "run it"),
        ([listed(0, 1, task={"emits_ol_events": False})], "unknown", "no_events", "OpenLineage on"),
    ],
)
def test_a_tasks_level_cause_and_fix(events, level, cause, fix):
    (task,) = graph_of(*events).coverage().tasks
    assert (task.job.name, task.level, task.cause) == ("shop.task", level, cause)
    assert fix in task.fix if fix else task.fix is None


def test_only_tasks_that_exist_are_listed():
    events = [*EVENTS, event("spark", EDGE), listed(9, 2, totals={}, notify={})]
    assert [task.job.name for task in graph_of(*events).coverage().tasks] == ["shop.totals", "shop.notify"]
    assert graph_of(*events, retired=["shop"]).coverage().tasks == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        *((["--min", share], 0) for share in ("60", "60%", "0.6", ".6", "1%")),
        *((["--min", share], 1) for share in ("60.1", "61%", "0.61", "1", "100")),
        *((["--min", share], 2) for share in ("101", "-1", "most", "nan")),
        (["--min-by-column", "40"], 0),
        (["--min-by-column", "41"], 1),
        (["shop.totals", "--min", "100"], 0),
        (["shop.notify", "--min", "100"], 0),
        (["nowhere"], 2),
    ],
)
def test_the_exit_code(ask, words, expected):
    status, _, error = ask("coverage", *words, events=EVENTS)
    assert (status, bool(error)) == (expected, bool(expected))


def test_every_format_has_every_task(ask):
    answer = json.loads(ask("coverage", "--format", "json", events=EVENTS)[1])
    assert (answer["version"], answer["share"], answer["share_by_column"]) == (1, 0.6, 0.4)
    assert answer["dags"][0]["counts"] == answer["counts"] == {"column": 2, "table": 1, "unknown": 2, "no_data": 1}
    rows = csv.DictReader(ask("coverage", "--format", "csv", events=EVENTS)[1].splitlines())
    assert [(row["job"], row["level"]) for row in rows] == [(task["job"], task["level"]) for task in answer["tasks"]]
    assert "| run dbt-ol in place of dbt |" in ask("coverage", "--format", "markdown", events=EVENTS)[1]


def test_damaged_events_are_owned_up_to(ask):
    assert "1 damaged event was skipped" in ask("coverage", events=[*EVENTS, EVENTS[0] | {"eventTime": "never"}])[1]
