"""`catalog` on files, and what `sql` makes of its snapshot."""

import json

import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.protocol.validation import require_valid
from tests.catalog.conftest import HERE, NAMES, catalog, edges_in, kind_of, reached
from tests.support.shop import configure  # noqa: F401

DDL = (HERE / "postgres.sql").read_text()
SECRET = """CREATE TABLE t (a int); CREATE PROCEDURE p() LANGUAGE plpgsql AS $$
    BEGIN ALTER USER etl PASSWORD 'hunter2hunter2'; DELETE FROM t; END $$"""


def test_events_are_valid_and_have_what_marquez_and_datahub_need(from_ddl, capsys):
    events = from_ddl(DDL, "--complete")
    assert capsys.readouterr().out.startswith("8 tables, 3 views, 1 materialized view, 2 partitions, 3 routines, 1 tri")
    assert not any(map(require_valid, events))
    for event in filter(kind_of, events):
        assert (event["eventType"], event["run"]["facets"]["processing_engine"]["name"]) == ("COMPLETE", "postgres")
        fields = {f"{t['name']}.{each['name']}" for t in event["inputs"] for each in t["facets"]["schema"]["fields"]}
        assert {edge[2] for edge in edges_in([event])} <= fields
        assert not any("lifecycleStateChange" in each["facets"] for each in event["outputs"])
    types = {kind_of(each): each["job"]["facets"]["jobType"]["jobType"] for each in filter(kind_of, events)}
    assert [types[kind] for kind in ("view", "routine", "trigger")] == ["VIEW", "ROUTINE", "TRIGGER"]


def test_a_run_id_changes_only_with_its_definition(from_ddl):
    first, second = (
        {each["job"]["name"]: each["run"]["runId"] for each in from_ddl(ddl) if "job" in each}
        for ddl in (DDL, DDL.replace("price > 0", "price > 1"))
    )
    assert [name for name in first if first[name] != second[name]] == ["shop.public.paid"]


def test_the_settings_drop_and_rename_jobs_too(from_ddl, configure):  # noqa: F811
    configure(drop_datasets="*.unread", rewrite_names=r"shop\.(.*) => prod.\1", rewrite_namespaces=".* => postgres://x")
    events = from_ddl(DDL, "--complete")
    assert "unread" not in json.dumps(events)
    jobs = {(each["job"]["namespace"], each["job"]["name"].split(".")[0]) for each in events if "job" in each}
    assert jobs == {("postgres://x", "prod")}
    trail = LineageGraph.from_events(events).trace("buyers.who")
    assert (reached(trail), trail.is_complete) == ({"paid.email", "orders.email"}, True)


def test_a_partition_under_its_parents_name_has_no_event(from_ddl, configure):  # noqa: F811
    configure(rewrite_names=r"(.*visits)_\w+ => \1")
    assert "partition" not in map(kind_of, from_ddl(DDL))


def test_a_snapshot_is_the_same_in_any_order_and_gives_the_same_events(tmp_path, from_ddl):
    (tmp_path / "ddl").mkdir()
    tables, views, rest = DDL.partition("CREATE VIEW")
    (tmp_path / "ddl" / "a.sql").write_text(views + rest)
    (tmp_path / "ddl" / "b.sql").write_text(tables)
    events = from_ddl(DDL, "--snapshot", tmp_path / "one.json")
    catalog(tmp_path, "--ddl", tmp_path / "ddl", *NAMES, "--snapshot", tmp_path / "two.json")
    assert (tmp_path / "one.json").read_text() == (tmp_path / "two.json").read_text()
    assert edges_in(catalog(tmp_path, "--ddl", tmp_path / "one.json")) == edges_in(events)


def test_no_secret_reaches_an_event_or_the_snapshot(tmp_path, from_ddl):
    events = from_ddl(SECRET, "--snapshot", tmp_path / "s.json")
    for text in (json.dumps(events), (tmp_path / "s.json").read_text()):
        assert ("ALTER USER etl" in text, "hunter2" in text) == (True, False)


def test_it_says_when_masking_spoils_a_definition(tmp_path, from_ddl, configure, capsys):  # noqa: F811
    configure(mask_literals=True)
    ddl = "CREATE TABLE t (a int); CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'UPDATE t SET a = a + 1'"
    from_ddl(ddl, "--snapshot", tmp_path / "s.json", status=1)
    assert "shop.public.f.routine: with its secrets masked" in capsys.readouterr().err


def test_events_are_sent_through_a_transport(tmp_path, from_ddl):
    transport = {"type": "file", "log_file_path": str(tmp_path / "sent.jsonl"), "append": True}
    events = from_ddl(DDL, "--transport", json.dumps(transport))
    sent = [json.loads(line) for line in (tmp_path / "sent.jsonl").read_text().splitlines()]
    assert (len(sent), edges_in(sent)) == (len(events), edges_in(events))


def test_what_cannot_be_read_is_named_and_nothing_then_counts_as_dropped(from_ddl, capsys):
    events = from_ddl("CREATE TABLE t (a int);\nCREATE VIEW v AS SELECT FROM WHERE (;", "--complete", status=1)
    assert "ddl.sql:2: " in capsys.readouterr().err
    assert "schema" not in map(kind_of, events)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a CONNECTION"),
        (["--ddl", "shop.sql"], "which database it is of"),
        (["--ddl", "missing.sql", *NAMES], "cannot read missing.sql"),
        (["--ddl", "shop.sql", "--namespace", "postgres://db"], "--database"),
        (["--ddl", "shop.sql", "--namespace", "db:5432"], "starts with one of"),
        (["--ddl", "shop.sql", *NAMES, "--snapshot", "shop.sql"], "would be overwritten"),
        (["--ddl", "shop.sql", *NAMES, "--schema", "other"], "no table, view or routine"),
        (["--ddl", "shop.sql", "postgres://me:top/secret@127.0.0.1:1/shop"], "percent-encoded"),
        (["host=127.0.0.1 port=1 password=top/secret"], "not a driver's DSN"),
    ],
)
def test_bad_input_is_refused(tmp_path, monkeypatch, capsys, caplog, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.sql").write_text(DDL)
    assert main(["catalog", *words]) == 2
    shown = capsys.readouterr().err
    assert message in shown
    assert not any(part in shown + caplog.text for part in ("top/", "'top'", "secret@"))


def test_sql_shows_the_views_that_it_reaches(tmp_path, capsys):
    (tmp_path / "q.sql").write_text("SELECT who FROM buyers")
    words = ["sql", str(tmp_path / "q.sql"), "--schema", str(HERE / "postgres.sql"), "--dialect", "postgres"]
    assert main(words) == 0
    assert "view paid (in the schema)\n  reads orders\n  defines paid\n" in capsys.readouterr().out
    assert main([*words, "--format", "json"]) == 0
    assert [view["name"] for view in json.loads(capsys.readouterr().out)["views"]] == ["buyers", "paid"]
