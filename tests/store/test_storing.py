import json
import os
import signal
from functools import reduce

import pytest

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.store import Store, StoreError, _index
from airflow_ol_ext.store._database import FORMATS
from tests.graph import shop
from tests.graph.making import event, hour, save
from tests.store import freezing
from tests.store.comparing import what_holds
from tests.store.histories import history
from tests.support.forks import in_fork
from tests.support.needs import need_module

INDEX = ("ol_ext_runs", "ol_ext_keys", "ol_ext_events")


def rows(store, *tables):
    with store._database.reading() as transaction:
        return [set(map(tuple, transaction.run(f"SELECT * FROM {table}"))) for table in tables]


def run_sql(store, sql):
    with store._database.writing() as transaction:
        transaction.run(sql)


def forked(work):
    if not (child := os.fork()):
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return child


def test_events_come_back_as_they_were_sent(store):
    odd = event("nul\0 \ud800 'job' %s :x", "t\0.\udfff <- a.é IDENTITY", at=1, sql="SELECT '\0'", big=10**30, f=1.0)
    torn_facets = event("odd", at=2) | {"inputs": [None, 3, {"facets": []}], "outputs": {"facets": {"a": 1}}}
    described = {"namespace": "n", "name": "d", "facets": {"z": {}, "a": 1}}
    declared = {"eventTime": hour(3).isoformat(), "dataset": described}
    events = [odd, torn_facets, declared]
    before = json.dumps(events)
    assert store.add(reversed(events)) == 3
    assert json.dumps(list(store.events())) == json.dumps(events) == before
    assert store.graph().trace("t\0.\udfff").to_dict() == LineageGraph.from_events(events).trace("t\0.\udfff").to_dict()


def test_a_duplicate_changes_nothing(store):
    assert store.add([*shop.EVENTS, *shop.EVENTS]) == len(shop.EVENTS)
    revision = store.revision()
    assert (store.add(map(json.dumps, shop.EVENTS)), store.revision()) == (0, revision)
    assert (store.add([event("new")]), store.revision()) == (1, revision + 1)


def test_an_unusable_event_is_named_and_costs_no_other(store):
    with pytest.raises(ValueError, match="event 2 was not stored: it is an event without a valid eventTime"):
        store.add([event("a"), event("b") | {"eventTime": "soon"}, event("c")])
    assert len(list(store.events())) == 2


def test_an_event_that_is_stored_however_deep_can_be_read(tmp_path):
    store, faults = Store(tmp_path / "s.db"), []
    deep = [event(f"job{depth}", x=reduce(lambda inner, _: [inner], range(depth), 0)) for depth in (500, 930, 10**5)]
    count = store.add_saved(enumerate(deep), lambda *fault: faults.append(fault))
    assert (faults[-1], count + len(faults)) == ((2, "an event that is nested too deeply"), 3)
    assert len(list(store.events())) == count > 0


def test_many_writers_may_be_the_first_and_send_the_same_runs(url, tmp_path):
    events = history(1, days=4)
    alone = Store(tmp_path / "alone.db")
    alone.add(events)
    shares = [[events[at::4], events[::-3]] for at in range(4)]
    writers = [forked(lambda own=own: [*(Store(url).add(each) for each in own)]) for own in shares]
    assert [os.waitpid(writer, 0)[1] for writer in writers] == [0] * 4
    assert rows(Store(url), *INDEX) == rows(alone, *INDEX)


def test_a_fork_writes_beside_its_parents_connection(store):
    store.add([event("before")])
    assert in_fork(lambda: store.add([event("child")])) == 1
    assert store.add([event("after"), event("child")]) == 1


def test_what_was_acknowledged_survives_a_kill(url):
    reader, writer = os.pipe()

    def write():
        store = Store(url)
        for number in range(250):
            store.add([event(f"job{number}", "t.x <- a.x IDENTITY")])
            os.write(writer, bytes([number]))

    child = forked(write)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        acknowledged = pipe.read(10)
        os.kill(child, signal.SIGKILL)
        acknowledged += pipe.read()
    assert os.WTERMSIG(os.waitpid(child, 0)[1]) == signal.SIGKILL
    assert {job.name for job in Store(url).graph().impact("a.x").jobs} >= {f"job{number}" for number in acknowledged}


def test_it_leaves_airflows_tables_in_the_same_database_alone(url):
    from sqlalchemy import create_engine, inspect

    engine = create_engine(Store(url)._database._url)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num TEXT)")
        connection.exec_driver_sql("INSERT INTO alembic_version VALUES ('airflow')")
    Store(url).add(shop.EVENTS)
    assert [name for name in inspect(engine).get_table_names() if not name.startswith("ol_ext_")] == ["alembic_version"]
    assert rows(Store(url), "alembic_version") == [{("airflow",)}]


@pytest.mark.server
def test_it_may_live_in_a_schema_and_be_read_with_select_alone(postgres):
    reader = f"reader_{postgres.database}"
    postgres.run(f"CREATE SCHEMA lineage; CREATE USER {reader} PASSWORD 'reader-password'")
    Store(f"{postgres.uri}?options=-csearch_path%3Dlineage").add(shop.EVENTS)
    postgres.run(f"GRANT USAGE ON SCHEMA lineage TO {reader}; GRANT SELECT ON ALL TABLES IN SCHEMA lineage TO {reader}")
    url = f"postgresql://{reader}:reader-password@{postgres.uri.partition('@')[2]}?options=-csearch_path%3Dlineage"
    assert Store(url).graph().impact("orders.price").hops
    with pytest.raises(StoreError, match="permission denied"):
        Store(url).add([event("new")])


def test_a_store_of_a_newer_release_is_refused_even_by_a_writer_that_had_it_open(store, url):
    store.add(shop.EVENTS)
    run_sql(store, "UPDATE ol_ext_version SET version_num = '99'")
    for each in (store, Store(url)):
        for use in (lambda its: its.add([event("new")]), Store.revision, lambda its: its.prune(hour(999))):
            with pytest.raises(StoreError, match=r"format 99, from a newer release.*Nothing was changed"):
                use(each)


def test_a_refused_file_keeps_every_byte(tmp_path):
    newer, other = Store(tmp_path / "newer.db"), save(tmp_path / "events.jsonl", shop.EVENTS)
    newer.add(shop.EVENTS)
    run_sql(newer, "UPDATE ol_ext_version SET version_num = '99'")
    for file, why in ((tmp_path / "newer.db", "newer release"), (other, "not a database")):
        before = file.read_bytes()
        with pytest.raises(StoreError, match=why):
            Store(file).add([event("new")])
        assert file.read_bytes() == before


def test_the_index_can_be_made_again_from_the_events(store):
    store.add(history(1, days=4))
    before = rows(store, *INDEX)
    run_sql(store, "UPDATE ol_ext_events SET run = 1, kind = 2, moment = 3")
    with store._database.writing() as transaction:
        _index.reindex(transaction)
    assert rows(store, *INDEX) == before


def test_what_is_derived_from_events_changes_only_with_the_format(tmp_path):
    """If this fails, add a format whose migration calls `reindex`, and run `python -m tests.store.freezing`."""
    frozen, new = freezing.thawed(FORMATS[-1], tmp_path / "frozen.db"), Store(tmp_path / "new.db")
    new.add(freezing.EVENTS)
    assert rows(new, *INDEX) == rows(frozen, *INDEX)
    assert {role for role, _, _ in rows(new, "ol_ext_keys")[0]} == set(_index.Role)


@pytest.mark.parametrize("version", FORMATS)
def test_a_store_of_any_format_still_opens_and_takes_more(tmp_path, version):
    store, events = freezing.thawed(version, tmp_path / "s.db"), freezing.EVENTS
    assert list(store.events()) == list(map(json.loads, events))
    new = event("new", "z.x <- c.v IDENTITY", at=999)
    assert store.add([*events, new]) == 1
    files = LineageGraph.from_events([*events, new])
    assert store.graph().impact("a.v").to_dict() == files.impact("a.v").to_dict()
    assert store.graph().trace("z.x").to_dict() == files.trace("z.x").to_dict()
    assert store.prune(hour(999)) > 0
    assert what_holds(store.graph().whole) == what_holds(files)


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("postgresql://ada:hunter2@127.0.0.1:1/db", "cannot use the store postgresql://127.0.0.1:1/db: "),
        ("postgres://ada@127.0.0.1:1/db?password=hunter2", "cannot use the store postgresql://127.0.0.1:1/db: "),
        ("postgresql://ada:x@hunter2@127.0.0.1:1/db", "write it as %40"),
        ("postgresql://ada:x@hunter2/y@127.0.0.1:1/db", "write it as %40"),
        ("postgresql://ada:hunter2", "a store is a file's path"),
        ("postgresql:/ada:hunter2@127.0.0.1:1/db", "a store is a file's path"),
        ("host=127.0.0.1 password=hunter2", "a store is a file's path"),
        ("postgresql+nothing://ada:hunter2@127.0.0.1:1/db", "load plugin"),
        ("mysql://ada:hunter2@127.0.0.1:1/db", "SQLite or PostgreSQL, not in mysql"),
        ("sqlite://", "needs a file"),
    ],
)
def test_a_bad_url_gets_a_clear_message_without_its_password(command, url, said):
    status, _, error = command("export", "--store", url)
    assert (status, said in error, "hunter2" in error) == (2, True, False), error


def test_load_says_what_it_skipped_and_export_gives_the_rest_back(command, tmp_path):
    file = save(tmp_path / "events", [*shop.EVENTS, event("late") | {"eventTime": ""}])
    file.write_text(file.read_text() + '{"eventTime": "2026')
    status, output, error = command("load", "--store", "s.db", "--events", file)
    assert (status, output) == (1, f"Added {len(shop.EVENTS)} events to {tmp_path / 's.db'}.\n")
    assert "skipped 2 damaged pieces" in error
    (tmp_path / "again").write_text(command("export", "--store", "s.db")[1])
    assert sorted((tmp_path / "again").read_text().splitlines()[:-2]) == sorted(
        json.dumps(each, separators=(",", ":")) for each in shop.EVENTS
    )
    assert command("load", "--store", "s.db", "--events", "again")[:2] == (
        1,
        f"Added 0 events to {tmp_path / 's.db'}; it had the other {len(shop.EVENTS)}.\n",
    )
    assert command("prune", "--store", "s.db", "--older-than", "90d")[1].startswith("Removed 0 runs")


def test_damage_is_a_blind_spot_until_its_file_is_mended_or_it_is_given_up(command, tmp_path, url):
    def load(*events, torn=0):
        file = save(tmp_path / "events", events)
        file.write_text(file.read_text() + '{"eventTime": "2026\n' * torn)
        command("load", "--store", url, "--events", file)
        return said("--store", url)

    def said(*source):
        return json.loads(command("impact", "a.x", "--format", "json", *source)[1])

    first, second, next_day = (event(f"job{at}", "t.x <- a.x IDENTITY", at=at) for at in (1, 2, 30))
    found = load(first, second | {"eventTime": "soon"}, torn=1)
    assert found == said("--events", tmp_path / "events") == load(first, second | {"eventTime": "soon"}, torn=1)
    assert (found["complete"], found["blind_spots"][0]["message"]) == (False, "2 damaged events were skipped")
    assert "prune --damaged" in command("coverage", "--store", url)[2]
    (tmp_path / "exported").write_text(command("export", "--store", url)[1])
    assert said("--events", "exported")["blind_spots"] == found["blind_spots"]
    assert Store(url).graph().whole.impact("a.x").to_dict()["blind_spots"] == found["blind_spots"]
    assert load(first, second)["complete"]
    load(first, second, torn=1)
    assert load(next_day)["skipped"]["damaged"] == 1  # The file was rotated.
    assert command("prune", "--store", url, "--damaged")[1].startswith("Forgot 1 damaged event in")
    assert said("--store", url)["complete"]


@pytest.mark.server
def test_a_connection_that_was_cut_while_idle_costs_no_event(postgres):
    store = Store(postgres.uri)
    store.add([event("before")])
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    assert (True,) in postgres.run(f"SELECT pg_terminate_backend(pid, 5000) FROM {others}")
    assert store.add([event("after")]) == 1
    store.close()


def test_a_report_is_never_written_over_its_store(command):
    Store("s.db").add(shop.EVENTS)
    status, _, error = command("report", "--store", "sqlite:///s.db", "-o", "s.db")
    assert (status, "holds the events" in error, len(list(Store("s.db").events()))) == (2, True, len(shop.EVENTS))


def test_with_no_url_it_is_the_setting_or_a_file_in_airflows_home(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    assert Store().label == str(tmp_path / "ol_ext_store.db")
    monkeypatch.setenv("AIRFLOW__OL_EXT__STORE", "postgresql://ada:hunter2@127.0.0.1:1/db")
    assert repr(Store()) == "Store('postgresql://127.0.0.1:1/db')"


@pytest.mark.server
def test_psycopg_3_stores_the_same(postgres, tmp_path):
    if need_module("sqlalchemy").__version__.startswith("1."):
        pytest.skip("it needs SQLAlchemy 2")
    need_module("psycopg")
    stores = Store("postgresql+psycopg:" + postgres.uri.partition(":")[2]), Store(tmp_path / "s.db")
    for store in stores:
        store.add(shop.EVENTS)
    assert rows(stores[0], *INDEX) == rows(stores[1], *INDEX)
    assert stores[0].graph().impact("orders.price").to_dict() == stores[1].graph().impact("orders.price").to_dict()
    stores[0].close()
