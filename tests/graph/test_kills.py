"""Tasks whose process sent no last event."""

import pytest

from tests.graph.making import event, graph_of
from tests.graph.watched import empties, inserts, names, ran, unseen

OTHER = event("other", "c.x <- b.x IDENTITY")
COPY = {"reads": [names("a", "x")], "writes": [inserts("t", "x")]}


def outside(state, at, day, operator="PythonOperator", **own):
    """An event that capture has no part in."""
    made = ran("load", at=at, day=day, state=state, operator=operator)
    made["run"]["facets"]["olExtTask"] = {"code": "same", "provisional": state == "START", **own}
    return made


def success(at, day, **own):
    return [outside("START", at, day, **own), ran("load", "t.x <- a.x IDENTITY", at=at + 1, day=day, own=own, **COPY)]


def reasons(answer):
    return [spot.reason for spot in answer.blind_spots]


RETRY = outside("START", 12, 2)
RETRY["run"]["runId"] = RETRY["run"]["runId"][::-1]
STARTED = outside("START", 10, 2)
ENDS = {
    "failed by the scheduler": outside("FAIL", 12, 2),
    "marked as a success": outside("COMPLETE", 12, 2),
    "its DAG run ended": event("shop", at=12, run=2, state="FAIL", airflowState={"tasksState": {"load": "failed"}}),
    "tried again": RETRY,
}


@pytest.mark.parametrize("ends", [[], *([each] for each in ENDS.values())], ids=["no end", *ENDS])
def test_code_that_was_never_seen_to_its_end_may_use_any_table(ends):
    graph = graph_of(OTHER, STARTED, *ends)
    assert reasons(graph.impact("b.x")) == reasons(graph.trace("c.x")) == reasons(graph.audit("b.x")) == ["killed"]
    assert graph_of(OTHER, STARTED, *ends, *success(20, 3)).impact("b.x").is_complete


@pytest.mark.parametrize("end", ENDS.values(), ids=list(ENDS))
def test_a_kill_of_known_code_is_a_doubt_for_its_tables_until_they_are_emptied(end):
    events = [OTHER, *success(1, 1), STARTED, end]
    graph = graph_of(*events)
    assert reasons(graph.trace("t.x")) == reasons(graph.audit("a.x")) == ["killed"]
    assert graph.trace("t.x").blind_spots[0].message.startswith("shop.load may write t: a run was killed")
    others = graph.impact("a.x"), graph.trace("c.x"), graph.audit("b.x"), graph.trace("t.x", run="day_1")
    assert [reasons(each) for each in others] == [[]] * 4
    assert (
        graph_of(*events, ran("empty", at=15, day=3, writes=[empties("t")]), *success(20, 3)).trace("t.x").is_complete
    )


def test_a_task_that_is_still_running_is_no_alarm_where_its_code_is_known():
    graph = graph_of(*success(1, 1), STARTED)
    assert reasons(graph.impact("a.x")) == reasons(graph.trace("t.x")) == reasons(graph.audit("a.x")) == []


def test_runs_of_other_code_do_not_answer_for_it():
    events = [OTHER, *success(1, 1, code="old"), STARTED, ENDS["failed by the scheduler"]]
    assert reasons(graph_of(*events).impact("b.x")) == ["killed"]
    mended = graph_of(*events, *success(20, 3, code="mended"))
    assert (reasons(mended.impact("b.x")), reasons(mended.audit("b.x"))) == ([], ["killed"])
    assert graph_of(*events, *success(20, 3, code="mended", declared="lineage")).audit("b.x").is_complete


def test_a_killed_run_may_have_started_what_its_code_starts():
    rebuilt = ran("other", at=5, writes=[inserts("c", "x", clears="rows")])
    events = [*success(1, 1, unseen=unseen("program")), rebuilt, STARTED]
    assert reasons(graph_of(*events).trace("c.x")) == []
    assert reasons(graph_of(*events, ENDS["failed by the scheduler"]).trace("c.x")) == ["program"]


@pytest.mark.parametrize(
    "events",
    [
        [STARTED, ran("load", at=12, day=2, state="FAIL")],
        [STARTED, outside("COMPLETE", 12, 2, watched=False)],
        [outside("START", 10, 2, provisional=False), outside("FAIL", 12, 2)],
        [outside("START", 10, 2, "ExternalTaskSensor")],
    ],
    ids=["failed by itself", "some connections are left out", "not watched", "only waits"],
)
def test_nothing_was_lost(events):
    assert graph_of(OTHER, *events).impact("b.x").is_complete
