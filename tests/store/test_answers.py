import json
import os
from pathlib import Path

import pytest

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.store import Store, _excerpt
from tests.graph import shop, watched
from tests.graph.making import child_of, dataset, event, hour, save
from tests.graph.watched import inserts, listed, names, ran
from tests.store.comparing import answer, assert_answers_as_files_do, what_holds
from tests.store.histories import history

IS_LONG = bool(os.environ.get("OL_EXT_LONG_TESTS"))
SAVED = sorted((Path(__file__).parents[1] / "graph" / "events").glob("*.jsonl"))
KNOWN = {"shop": shop.EVENTS, "watched": watched.EVENTS}
KNOWN |= {file.stem: [*map(json.loads, file.read_text().splitlines())] for file in SAVED}


@pytest.mark.parametrize("name", KNOWN)
def test_the_graphs_own_histories_are_answered_as_from_files(store, name):
    assert_answers_as_files_do(store, KNOWN[name], seed=name, count=8)


@pytest.mark.parametrize("seed", range(300) if IS_LONG else (1, 3))
def test_a_long_history_is_answered_as_from_files(store, seed):
    assert_answers_as_files_do(store, history(seed), seed, count=24 if IS_LONG else 12)


def nightly(days, **how):
    """Two chains of tasks that share no table."""
    for day in range(1, days + 1):
        yield listed(24 * day, day, **{f"to_{name}": {} for name in "bcyz"})
        for at, (source, target) in enumerate(("ab", "bc", "xy", "yz"), 24 * day + 1):
            parts = {"reads": [names(source, "v")], "writes": [inserts(target, "v", **how)], "operator": "SQLOperator"}
            yield ran(f"to_{target}", f"{target}.v <- {source}.v IDENTITY", at=at, day=day, sql=f"-- {day}", **parts)


@pytest.mark.parametrize("how", [{}, {"clears": "rows"}], ids=["appended", "overwritten"])
def test_a_question_reads_no_more_of_a_longer_history_and_nothing_beside_its_trail(store, monkeypatch, how):
    read, stored_events = [], _excerpt.stored_events
    monkeypatch.setattr(
        _excerpt, "stored_events", lambda *its: (read.append(each) or each for each in stored_events(*its))
    )
    counts = []
    for days in (6, 30):
        store.add(events := list(nightly(days, **how)))
        read.clear()
        for question in (("impact", ["a.v"], {}), ("trace", ["c.v"], {}), ("freshness", ["c.v"], {"now": hour(999)})):
            assert answer(store.graph(), question) == answer(LineageGraph.from_events(events), question)
        counts.append(len(read))
        assert {each["job"]["name"] for each in read} == {"shop", "shop.to_b", "shop.to_c"}
    assert counts[0] == counts[1]
    assert store.graph().impact("a.v").to_dict()["direct"][0]["run_count"] == 30


@pytest.mark.parametrize("known", [("postgres://loader.unknown", "s.t"), ("postgres://db", "shop.s.t")])
def test_a_table_on_an_unknown_server_may_be_any_of_its_name(store, known):
    loaded, read = dataset(known[1], known[0]), dataset("s.t", "postgres://reporter.unknown")
    events = [
        event("load", f"{known[1]}.x <- raw.x IDENTITY", writes=[loaded]),
        event("report", "sums.x <- s.t.x IDENTITY", reads=[read], at=1),
        event("other_schema", "a.x <- z.t.x IDENTITY", reads=[dataset("z.t", "postgres://reporter.unknown")]),
        event("other_kind", "b.x <- s.t.x IDENTITY", reads=[dataset("s.t", "mysql://reporter.unknown")]),
    ]
    store.add(events)
    for graph in (LineageGraph.from_events(events), store.graph()):
        for trail, job in ((graph.impact("raw.x"), "report"), (graph.trace("sums.x"), "load")):
            assert (len(trail.hops), [(spot.reason, spot.job) for spot in trail.blind_spots]) == (
                1,
                [("connection", job)],
            )


def test_a_task_that_was_skipped_and_then_run_by_hand_has_succeeded(store):
    dag_runs = [event("shop", at=day, run=day, airflowState={"tasksState": {"mail": "skipped"}}) for day in range(9)]
    airflow = {"dag": {"dag_id": "shop"}, "taskInstance": {"try_number": 1}}
    mail = event("shop.mail", at=20, airflow=airflow, parent=child_of(dag_runs[3]), olExtTask={"code": "same"})
    store.add(events := [*dag_runs, mail])
    rows = store.graph().listing("jobs").rows
    assert rows == LineageGraph.from_events(events).listing("jobs").rows
    assert "succeeded" in rows[0].values()


@pytest.mark.parametrize("seed", range(200) if IS_LONG else [2])
def test_pruning_changes_no_edge_and_no_path(store, seed):
    store.add(events := history(seed, days=26))
    before = store.revision()
    assert store.prune(hour(24 * (22 if seed % 2 else 99))) > 0
    assert store.revision() > before
    assert what_holds(store.graph().whole) == what_holds(LineageGraph.from_events(events))


def test_pruning_keeps_the_one_run_that_carried_a_value_on(store):
    def night(day):
        source = "secret" if day == 9 else "plain"
        staged = {"reads": [names(source, "v")], "writes": [inserts("stage", "v", clears="rows")]}
        yield ran("stage", f"stage.v <- {source}.v IDENTITY", at=24 * day, day=day, **staged)
        added = {"reads": [names("stage", "v")], "writes": [inserts("facts", "v")]}
        yield ran("add", "facts.v <- stage.v IDENTITY", at=24 * day + 1, day=day, **added)

    store.add(each for day in range(1, 21) for each in night(day))
    assert store.prune(hour(24 * 19)) >= 30
    assert [str(each.column) for each in store.graph().audit("secret.v").exposed("raw")] == ["facts.v"]
    assert store.prune(hour(24 * 19)) == 0


@pytest.mark.parametrize(
    "words",
    [
        ["trace", "revenue"],
        ["impact", "orders.price", "--format", "json", "--fail-if-affected"],
        ["impact", "orders.prise"],
        ["trace", "ordrs.price"],
        ["audit", "--pattern", "*mail*", "--format", "csv"],
        ["list", "jobs", "--retired", "shop.*"],
        ["coverage"],
        ["report"],
    ],
    ids=" ".join,
)
def test_a_command_prints_the_same_from_a_store(command, tmp_path, words):
    def output(*source):
        return command(*words, *source), [page.read_bytes() for page in tmp_path.glob("*.html")]

    save(tmp_path / "events", [*shop.EVENTS, *watched.EVENTS])
    assert command("load", "--store", "s.db", "--events", "events")[0] == 0
    assert output("--store", "s.db") == output("--events", "events")


def test_diff_compares_two_dates_of_a_store(command, tmp_path):
    later = ran("to_c", "c.w <- b.v IDENTITY", at=999, day=9, reads=[names("b", "v")], writes=[inserts("c", "w")])
    Store("s.db").add(events := [*nightly(3), later])
    from_store = command("diff", "--store", "s.db", "--since", hour(500).isoformat())
    assert from_store == command("diff", save(tmp_path / "events", events), "--since", hour(500).isoformat())
    assert "c.w" in from_store[1]


def test_an_empty_or_missing_store_never_says_that_nothing_is_affected(command, tmp_path):
    status, _, error = command("impact", "t.x", "--store", "typo.db")
    assert (status, "does not exist yet" in error, list(tmp_path.glob("typo*"))) == (2, True, [])
    Store("s.db").add([])
    assert "has no events" in command("list", "tables", "--store", "s.db")[2]
    Store("s.db").add([event("load", "t.x <- a.x IDENTITY")])
    assert "has no events from before 2020" in command("list", "tables", "--store", "s.db", "--as-of", "2020-01-01")[2]
