"""What capture adds to events: undone writes, suspended tasks, unseen programs, and values that pass through Python."""

import random

import pytest

from tests.graph.making import NAMESPACE, child_of, dataset, event, gaps, graph_of, hour, reached
from tests.graph.watched import QUERY, empties, fetches, inserts, listed, names, poked, ran, undone, unseen

COPY = "t.x <- a.x IDENTITY"
SQL = "SQLExecuteQueryOperator"
OTHER = event("other", "c.x <- b.x IDENTITY")


def copying(source="a", target="t", step=0):
    return {"reads": [names(source, "x", step=step)], "writes": [inserts(target, "x", step=step)]}


def arrivals(graph, column):
    return {str(each.column): each.exposure for each in graph.audit(column).arrivals if each.column}


def reasons(trail):
    return [spot.reason for spot in trail.blind_spots]


def failing(trail):
    return [each.job.name for each in trail.will_fail]


@pytest.mark.parametrize("reads", [[], [names("a", "x")]])
def test_an_undone_write_comes_back_neither_by_start_nor_by_a_child(reads):
    start = ran("load", COPY, state="START", operator=SQL, **copying())
    end = ran("load", at=2, state="FAIL", operator=SQL, reads=reads, own={"steps": 1, "undone": undone("t", "x")})
    child = event("shop.load.hll_query.1", "t.x <- a.x", at=2, state="FAIL", parent=child_of(end), job_facets=QUERY)
    graph = graph_of(start, child, end)
    assert (graph.trace("t.x").hops, arrivals(graph, "a.x")) == ([], {})
    assert graph.freshness("t.x").own.reason == "the last run of shop.load failed"
    assert failing(graph.impact("t.x")) == failing(graph.impact("a.x")) == ["shop.load"]
    assert reached(graph.impact("a.x").direct) == {"t.x identity"}
    assert graph.listing("jobs").rows[0]["state"] == "failed"


def test_a_rollback_in_a_task_that_succeeds_leaves_the_table_as_old_as_it_was():
    rolled_back = ran("load", at=9, day=2, reads=[names("a", "x")], own={"undone": undone("t", "x", "y")})
    graph = graph_of(ran("load", COPY, **copying()), rolled_back)
    assert graph.freshness("t.x").own.written == hour(1)
    assert reached(graph.trace("t.x").hops) == {"a.x identity"}
    assert failing(graph.impact("t.y")) == ["shop.load"]


@pytest.mark.parametrize(
    ("sql", "is_repeat"),
    [
        ("INSERT INTO tmp VALUES (17, 'it''s; ok'), (18, NULL)", True),
        ("CREATE TEMP TABLE tmp AS SELECT x FROM a WHERE y = 'red' AND z > 1.5 -- why", True),
        ("INSERT INTO tmp SELECT x FROM elsewhere", False),
    ],
)
def test_a_child_is_known_by_its_sql_though_the_task_has_it_masked(sql, is_repeat):
    masked = "CREATE TEMP TABLE tmp AS SELECT x FROM a WHERE y = '***' AND z > 0;\nINSERT INTO tmp VALUES (0, '***')"
    task = ran("load", COPY, sql=masked, own={"unseen": unseen("limit")}, **copying())
    child = event("shop.load.query.1", at=1, writes=["tmp"], sql=sql, parent=child_of(task), job_facets=QUERY)
    assert (graph_of(task, child).listing("jobs").rows[0]["writes"] == ["t"]) == is_repeat


def test_a_child_that_the_provider_could_not_parse_is_no_blind_spot():
    task = ran("load", COPY, **copying())
    errors = {"errors": [{"errorMessage": "found: %"}]}
    child = event("shop.load.query.1", at=1, parent=child_of(task), job_facets=QUERY, extractionError=errors)
    assert graph_of(task, child).trace("t.x").is_complete


@pytest.mark.parametrize("seed", range(3))
def test_what_ran_before_a_deferral_comes_before_what_ran_after(seed):
    events = [
        ran("wait", at=1, state="START"),
        poked("wait", "work.x <- a.x IDENTITY", at=2, **copying("a", "work")),
        ran("wait", at=3, state="START"),
        poked("wait", "t.x <- work.x IDENTITY", at=4, **copying("work", "t")),
        poked("wait", at=5, writes=[empties("work")]),
        ran("wait", "u.x <- work.x IDENTITY", at=6, **copying("work", "u")),
    ]
    graph = graph_of(*random.Random(seed).sample(events * 2, len(events) * 2))
    assert arrivals(graph, "a.x") == {"t.x": "raw"}
    (job,) = graph.trace("t.x", run="day_1").jobs
    assert (job.name, job.owners) == ("shop.wait", ("ana",))


@pytest.mark.parametrize("ends", [[], [ran("wait", at=3, state="FAIL")]])
def test_a_poke_has_written_whatever_becomes_of_its_task(ends):
    graph = graph_of(ran("wait", state="START"), poked("wait", COPY, at=2, **copying()), *ends)
    assert graph.freshness("t.x").own.written == hour(2)
    assert graph.listing("jobs").rows[0]["state"] == ("failed" if ends else "unfinished")


def test_like_pokes_are_held_once_and_still_feed_each_other():
    chain = [("c", "d"), ("b", "c"), ("a", "b")]
    parts = {
        "reads": [names(source, "x", step=step) for step, (source, _) in enumerate(chain)],
        "writes": [inserts(target, "x", step=step) for step, (_, target) in enumerate(chain)],
    }
    edges = [f"{target}.x <- {source}.x IDENTITY" for source, target in chain]
    graph = graph_of(ran("wait", state="START"), *(poked("wait", *edges, at=at, **parts) for at in range(2, 300)))
    assert arrivals(graph, "a.x").keys() == {"b.x", "c.x", "d.x"}
    assert len(graph.coverage().tasks[0].job.runs) == 3


@pytest.mark.parametrize(
    ("cause", "message", "fix"),
    [
        ("program", "it ran dbt: run dbt-ol", "run dbt-ol in place of dbt"),
        ("program", "it ran dbt-ol", "have dbt-ol send its events"),
        ("container", "it started a pod", "declare its inlets and outlets"),
        ("driver", "it may have used pyodbc", "declare its inlets and outlets"),
    ],
)
def test_unseen_work_is_a_blind_spot_with_its_cause_and_a_fix(cause, message, fix):
    (spot,) = graph_of(OTHER, ran("run", own={"unseen": unseen(cause, message)})).impact("b.x").blind_spots
    assert (spot.reason, spot.job) == (cause, "shop.run")
    assert fix in spot.message


@pytest.mark.parametrize(("namespace", "expected"), [(NAMESPACE, ["program"]), ("mysql://far:3306", [])])
def test_unseen_work_on_a_known_database_is_a_blind_spot_only_there(namespace, expected):
    task = ran("run", own={"unseen": unseen("program", namespace=namespace)})
    assert reasons(graph_of(OTHER, task).impact("b.x")) == expected


def test_unseen_work_stays_though_start_stands_in_for_the_datasets():
    start = ran("run", COPY, state="START", **copying())
    trail = graph_of(start, ran("run", at=2, own={"unseen": unseen("program")})).impact("a.x")
    assert (reached(trail.direct), reasons(trail)) == ({"t.x identity"}, ["program"])


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"reads": ["in"], "writes": ["out"]}, []),
        ({"own": {"declared": "nothing"}}, []),
        ({}, ["program"]),
        (copying(), ["program"]),
        ({"writes": ["out"], "state": "FAIL"}, ["program"]),
    ],
)
def test_only_a_declaration_closes_the_blind_spot_of_earlier_runs(later, expected):
    graph = graph_of(OTHER, ran("run", own={"unseen": unseen("program")}), ran("run", at=9, day=2, **later))
    assert reasons(graph.impact("b.x")) == reasons(graph.audit("b.x")) == expected


def test_a_description_closes_the_blind_spot_of_earlier_runs():
    later = {"day": 2, "operator": "KubernetesPodOperator", **copying()}
    events = ran("run", own={"unseen": unseen("container")}), ran("run", at=8, state="START", **later)
    assert reasons(graph_of(OTHER, *events).audit("b.x")) == ["container"]
    assert reasons(graph_of(OTHER, *events, ran("run", at=9, **later)).audit("b.x")) == []


def dbt_in_bash(day, *models, by_root=False):
    task = ran(
        "dbt", at=day * 10 + 3, day=day, operator="BashOperator", own={"unseen": unseen("program", "it ran dbt")}
    )
    command = event("dbt-run", at=day * 10 + 1, parent=child_of(task))
    parent = child_of(command) | ({"root": child_of(task)} if by_root else {})
    runs = [event(name, f"{name}.x <- a.x IDENTITY", at=day * 10 + 2, parent=parent) for name in models]
    return [task, *runs, *([] if by_root else [command])]


@pytest.mark.parametrize("by_root", [False, True])
def test_a_programs_runs_are_the_tasks_own(by_root):
    graph = graph_of(*dbt_in_bash(1, "t", by_root=by_root))
    trail = graph.impact("a.x")
    assert [(each.job.name, each.job.owners) for each in trail.will_fail] == [("shop.dbt", ("ana",))]
    assert trail.is_complete
    assert reached(graph.trace("t.x", run="day_1").hops) == {"a.x identity"}


def test_a_programs_runs_go_with_its_task():
    graph = graph_of(*dbt_in_bash(1, "t"), listed(50, 2, another={}))
    assert (graph.impact("a.x").hops, arrivals(graph, "a.x")) == ([], {"t.x": "raw"})


def test_a_run_whose_program_reported_nothing_is_still_a_blind_spot():
    assert reasons(graph_of(*dbt_in_bash(1, "t"), *dbt_in_bash(2)).impact("a.x")) == ["program"]


def test_a_model_that_the_last_run_lacks_may_have_been_deleted():
    trail = graph_of(*dbt_in_bash(1, "t", "u"), *dbt_in_bash(2, "t")).impact("u.x")
    assert (trail.will_fail, len(trail.may_fail)) == ([], 1)


def test_the_tasks_of_a_triggered_dag_are_their_own():
    task = ran("trigger", own={"unseen": unseen("program")})
    triggered = ran("load", COPY, day=2, **copying())
    trail = graph_of(task, event("shop", run=2, parent=child_of(task)), triggered).impact("a.x")
    assert (failing(trail), reasons(trail)) == (["shop.load"], ["program"])


SOURCES = event("fill", "a.x <- raw.x IDENTITY", "a.y <- lookup.y IDENTITY", "a.z <- unread.z IDENTITY")


@pytest.mark.parametrize("operator", ["PythonOperator", "TeamsOwnOperator"])
def test_values_flow_through_python_from_exactly_the_columns_that_were_read(operator):
    parts = {"reads": [fetches("a", "x", filters=["y"])], "writes": [inserts("t", "v", step=1, does="update")]}
    graph = graph_of(SOURCES, ran("move", operator=operator, **parts))
    upstream = {"a.x may flow", "raw.x may flow", "a.y influence at most", "lookup.y influence at most"}
    assert reached(graph.trace("t.v").hops) == upstream
    assert [arrivals(graph, f"a.{name}") for name in "xyz"] == [{"t": "unknown"}, {"t": "influence"}, {}]
    assert {each.table.name for each in graph.freshness("t.v").upstream} == {"a", "raw", "lookup"}


@pytest.mark.parametrize("read", [names("t", step=1), names("t", "v", step=1), names("t", "id")])
def test_a_look_at_its_own_table_does_not_explain_where_a_tasks_values_came_from(read):
    trail = graph_of(ran("load", reads=[read], writes=[inserts("t", "v", does="update")])).trace("t.v")
    assert ("None", "no_inputs") in gaps(trail)


def test_a_table_that_is_fetched_whole_is_one_line(ask):
    events = [ran("move", reads=[fetches("a", "x", "y")], writes=[inserts("t", "v", step=1)])]
    assert "└─ a (all 2 columns)  may flow" in ask("trace", "t.v", events=events)[1]


def test_a_files_columns_reach_every_write_of_the_task_that_read_them():
    doubt = {"unseen": [{"message": "which columns fill those of out is not known", "scope": "datasets"}]}
    writes = [inserts("out", "v"), inserts("t", "v", step=1)]
    graph = graph_of(SOURCES, ran("move", reads=[fetches("a", "x")], writes=writes, own=doubt))
    assert (arrivals(graph, "a.x"), arrivals(graph, "a.z")) == ({"out": "unknown", "t": "unknown"}, {})


def test_what_a_write_hands_back_is_fetched():
    writes = [inserts("a", does="delete", clears="rows"), inserts("t", "v", step=1)]
    schema = event("look", reads=[dataset("a", columns="xyz")])
    sql = "DELETE FROM a RETURNING x;\nINSERT INTO t VALUES (%s)"
    graph = graph_of(SOURCES, schema, ran("move", writes=writes, sql=sql))
    assert (arrivals(graph, "raw.x"), arrivals(graph, "unread.z")) == ({"t": "unknown"}, {})


def test_a_field_that_a_load_by_position_calls_otherwise_is_not_lost():
    dump = event("dump", "rows.email <- a.x IDENTITY", writes=[dataset("rows", "file", ["email"])])
    steps = [{"step": 0, "unknown": True, "unnamed": ["v"]}]
    file = dataset("rows", "file") | {"inputFacets": {"olExtReads": {"steps": steps}}}
    graph = graph_of(dump, ran("load", "t.v <- rows.v IDENTITY", reads=[file], writes=[inserts("t", "v")]))
    assert arrivals(graph, "a.x")["t"] == "unknown"


def extract(**options):
    return ran("extract", reads=[fetches("a", "x")], **options)


def load(**options):
    return ran("load", **{"at": 5, "after": ["extract"], "writes": [inserts("t", "v")]} | options)


def test_values_that_a_task_hands_on_are_those_that_it_found():
    between = ran("empty", at=2, after=["extract"], writes=[empties("a")])
    reload = event("reload", "a.x <- later.x IDENTITY", at=3)
    graph = graph_of(SOURCES, extract(), between, reload, load(after=["empty"]))
    assert [arrivals(graph, each) for each in ("raw.x", "unread.z")] == [{"t": "unknown"}, {}]
    assert "t" not in arrivals(graph, "later.x")
    assert reached(hop for hop in graph.trace("t.v").hops if hop.column) == {"a.x may flow", "raw.x may flow"}
    assert (gaps(graph.impact("a.x")), failing(graph.impact("a"))[0]) == ({("t", "xcom")}, "shop.extract")
    assert "shop.load" not in failing(graph.impact("a"))
    (source,) = (each for each in graph.freshness("t.v").upstream if each.table.name == "a")
    assert (source.written, source.reason) == (hour(0), "reload wrote it again 2h after shop.extract had read it")


def test_values_are_handed_on_past_tasks_that_send_no_events():
    silent = {"operator": "EmptyOperator"}
    dag = listed(0, 1, extract={"downstream_task_ids": ["one"]}, one=silent | {"downstream_task_ids": ["two"]})
    assert arrivals(graph_of(dag, extract(), load(after=["two"])), "a.x") == {"t": "unknown"}


@pytest.mark.parametrize(
    "events",
    [
        [extract(), load(after=[])],
        [extract(), load(day=2)],
        [extract(operator="SQLValueCheckOperator"), load()],
        [ran("extract", reads=[names("a", "x")]), load()],
        [extract(), ran("load", "t.x <- b.x IDENTITY", at=5, after=["extract"], **copying("b"))],
        [extract(writes=[inserts("u", "v", step=1)]), load(reads=[fetches("b", "x", step=1)])],
    ],
    ids=["other branch", "other run", "a check", "a count", "pure SQL", "each works alone"],
)
def test_nothing_is_handed_on(events):
    assert "t" not in arrivals(graph_of(*events), "a.x")


def test_an_edit_of_the_fetching_task_ends_the_handover_for_impact():
    edited = ran("extract", at=9, day=2, reads=[fetches("a", "y")], own={"code": "edited"})
    graph = graph_of(extract(), load(), edited)
    assert (graph.impact("a.x").hops, arrivals(graph, "a.x")) == ([], {"t": "unknown"})


def test_a_programs_events_do_not_answer_for_a_second_program():
    events = list(dbt_in_bash(1, "t"))
    for own in (each["run"]["facets"]["olExtTask"] for each in events if "olExtTask" in each["run"]["facets"]):
        own["unseen"] = [*unseen("program", "it ran dbt-ol"), *unseen("program", "it ran python")]
    [spot] = graph_of(*events).impact("a.x").blind_spots
    assert "it ran python" in spot.message


def relay(task, source, target, *, at=1, after=(), **own):
    parts = {"reads": [fetches(source, "x")], "writes": [inserts(target, "v", step=1)]}
    return ran(task, at=at, after=after, own=own, **parts)


@pytest.mark.parametrize(
    ("first", "between", "last", "is_reached"),
    [
        ({"pushed": True}, {}, {"pulled": ["one"]}, True),
        ({"pushed": True}, {}, {"pulled": ["*"]}, True),
        ({"pushed": True}, {"pulled": ["one"], "pushed": True}, {"pulled": ["two"]}, True),
        ({"pushed": True}, None, {"pulled": ["two"]}, True),
        ({"pushed": True}, {"pushed": True}, {"pulled": ["two"]}, False),
        ({"pushed": True}, {"pulled": ["one"]}, {"pulled": ["two"]}, False),
        ({"pushed": True}, {}, {}, False),
        ({}, {}, {"pulled": ["one"]}, False),
    ],
)
def test_two_tasks_that_each_fetch_and_write_are_joined_by_their_xcoms(first, between, last, is_reached):
    events = [
        relay("one", "a", "u", **first),
        ran("two", at=2, after=["one"], own=between),
        relay("three", "b", "t", at=3, after=["two"], **last),
    ]
    assert arrivals(graph_of(*events), "a.x") == {"u": "unknown"} | ({"t": "unknown"} if is_reached else {})


def test_a_call_or_an_open_file_is_a_blind_spot_only_where_it_could_reach():
    narrow = [
        {"message": "it called Slack", "cause": "http", "scope": "namespace", "namespace": "https://slack.com"},
        {"message": "it used open()", "cause": "file", "scope": "namespace", "namespace": "file"},
    ]
    export = event("export", "rows.x <- b.x IDENTITY", writes=[dataset("rows", "file", ["x"])])
    graph = graph_of(
        export, ran("tell", own={"unseen": narrow}), ran("load", COPY, own={"unseen": narrow}, **copying())
    )
    assert (reasons(graph.impact("a.x")), reasons(graph.impact("rows.x"))) == ([], ["file", "file"])
    assert [(each.level, each.cause) for each in graph.coverage().tasks] == [("unknown", "http"), ("column", "http")]
