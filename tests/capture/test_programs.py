"""Programs that a task really starts, and work that cannot be followed."""

import asyncio
import json
import os
import platform
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from airflow_ol_ext import capture
from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat.connections import connection_for
from airflow_ol_ext.extractors import AutoExtractor, File, LineageExtractor
from airflow_ol_ext.extractors._routing import watch
from airflow_ol_ext.mixins import touches_no_data
from airflow_ol_ext.operators.description import recording_of
from tests.capture.running import event_of, watching
from tests.python_tasks.running import direct_edges, last_event, python_task
from tests.support.events import errors, event_at, names, task_facet, unseen, writes
from tests.support.shop import shop, sql_task  # noqa: F401

COPY = "DELETE FROM totals; INSERT INTO totals (custkey) SELECT custkey FROM customer WHERE name <> 'Ada'"
EDGE = {"totals.custkey <- customer.custkey"}
ANY_PROGRAM = {"scope": "anywhere", "cause": "program"}


@pytest.fixture
def database(shop, tmp_path, monkeypatch):  # noqa: F811
    """With a stand-in for SQLite's shell, which only ends as it is told."""
    program = tmp_path / "bin" / "sqlite3"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nexit "${CODE:-0}"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return str(shop)


def run_unknown():
    subprocess.run([sys.executable, "-S", "-c", "", "--password=hunter2"], check=True)


async def in_loop(*words):
    await (await asyncio.create_subprocess_exec(*words)).wait()


STARTS = {
    "run": lambda file: subprocess.run(["sqlite3", file, COPY]),
    "shell": lambda file: subprocess.call(f'sqlite3 shop.db "{COPY}"', shell=True, cwd=Path(file).parent),
    "input": lambda file: subprocess.run(["sqlite3", file], input=COPY.encode()),
    "system": lambda file: os.system(f'sqlite3 {file} "{COPY}"'),
    "asyncio": lambda file: asyncio.run(in_loop("sqlite3", file, COPY)),
}


@pytest.mark.parametrize("code", ["0", "3"])
@pytest.mark.parametrize("start", STARTS)
def test_each_way_to_start_one(database, start, code, monkeypatch):
    monkeypatch.setenv("CODE", code)
    event = event_of(lambda: STARTS[start](database))
    assert direct_edges(event) == EDGE
    assert any("clears" in step for step in writes(event, "totals")) == (code == "0")
    assert (errors(event), unseen(event)) == ([], [])
    assert "Ada" not in json.dumps(event)


def test_a_file_may_be_gone_by_the_end(database, tmp_path):
    (tmp_path / "a.sql").write_text(COPY)
    command = f"sqlite3 {database} < a.sql && rm a.sql"
    assert direct_edges(event_of(lambda: subprocess.run(command, shell=True, cwd=tmp_path))) == EDGE


def test_a_file_that_changed_meanwhile_is_not_believed(database, tmp_path):
    (tmp_path / "a.sql").write_text(COPY)
    command = f"truncate -s 0 a.sql; sqlite3 {database} < a.sql"
    event = event_of(lambda: subprocess.run(command, shell=True, cwd=tmp_path))
    assert (event["outputs"], {each["scope"] for each in unseen(event)}) == ([], {"anywhere", "database"})


def test_repeats_take_no_room(database):
    with watching():
        for number in range(20):
            subprocess.run(["sqlite3", database, f"DELETE FROM totals WHERE custkey = {number}"])
        assert len(journal.current.entries) == 1


def test_harmless_programs_and_those_that_never_start_say_nothing():
    with watching() as task:
        subprocess.run("echo hi && sleep 0", shell=True)
        platform.architecture()
        with pytest.raises(FileNotFoundError):
            subprocess.run(["no-such-program"])
    assert not journal.has_news(task)


def test_nothing_stays_wrapped():
    def state():
        return dict(vars(subprocess.Popen)), os.system, dict(vars(asyncio.base_subprocess.BaseSubprocessTransport))

    before = state()
    with watching():
        assert state() != before
    assert state() == before


def test_a_fault_of_ours_costs_the_task_nothing(monkeypatch):
    monkeypatch.setattr("airflow_ol_ext.capture.shell.follow", None)
    with watching() as task:
        assert subprocess.check_output(iter(["echo", "hi"])) == b"hi\n"
    assert [each["scope"] for each in unseen(last_event(task=task))] == ["anywhere"]


def test_an_unknown_program_is_named_without_its_arguments():
    event = event_of(run_unknown)
    assert unseen(event) == [ANY_PROGRAM]
    assert "hunter2" not in json.dumps(event)


@pytest.mark.server
@pytest.mark.parametrize("is_handed_over", [True, False])
def test_it_stays_on_the_one_database_that_it_was_handed(postgres, monkeypatch, is_handed_over):
    monkeypatch.setenv(*postgres.env("crm").popitem())

    def task():
        uri = connection_for("crm").get_uri()
        subprocess.run([sys.executable, "-S", "-c", ""], env={"TARGET": uri * is_handed_over})

    on_crm = {"scope": "database", "namespace": postgres.namespace, "database": postgres.database, "cause": "program"}
    assert unseen(event_of(task)) == [on_crm if is_handed_over else ANY_PROGRAM]


def test_bigquery_tables_of_an_unknown_project_are_not_named(tmp_path):
    (tmp_path / "bq").symlink_to(shutil.which("true"))
    sql = "INSERT INTO p.d.t (a) SELECT a FROM d.s"
    event = event_of(lambda: subprocess.run([tmp_path / "bq", "query", sql], env={}))
    assert (names(event["inputs"]), names(event["outputs"])) == ([], ["p.d.t"])
    assert unseen(event)


def ended(task, work=run_unknown, extractor=None):
    watch(task, AutoExtractor, [AutoExtractor])
    try:
        work()
    finally:
        capture.stop()
    return event_at("complete", task, extractor)


@pytest.mark.usefixtures("shop")
def test_an_owner_who_declares_the_lineage_ends_the_alarm():
    from airflow.providers.common.compat.assets import Asset
    from openlineage.client.event_v2 import Dataset

    class Own(LineageExtractor):
        def describe(self, lineage):
            lineage.writes(File("/data/out.csv"))

    def with_outlet(outlet):
        task = python_task()
        task.outlets = [outlet]
        return task

    recording, harmless = python_task(), python_task()
    recording_of(recording).reads("/data/in.csv")
    recording_of(harmless).touches_no_data()
    assert unseen(ended(with_outlet(Asset("orders-are-ready")))) == [ANY_PROGRAM]
    assert unseen(ended(sql_task(COPY))) == [ANY_PROGRAM]
    assert ANY_PROGRAM not in unseen(ended(sql_task(COPY), extractor=Own))
    assert unseen(ended(with_outlet(Dataset("s3://lake", "orders")))) == []
    assert unseen(ended(recording)) == []
    for task in (harmless, touches_no_data(python_task())):
        event = ended(task)
        assert (task_facet(event)["declared"], unseen(event)) == ("nothing", [])


def test_an_operator_that_works_elsewhere():
    class GlueJobOperator(type(python_task())):
        pass

    class Ours(GlueJobOperator):
        pass

    assert unseen(ended(Ours(task_id="job", python_callable=print), lambda: None)) == [ANY_PROGRAM]


@pytest.fixture
def driver(monkeypatch):
    module = ModuleType("jaydebeapi")
    module.Connection = type("Connection", (), {"cursor": lambda self: None})
    monkeypatch.setitem(sys.modules, "jaydebeapi", module)
    return module


def test_a_driver_without_an_entry_counts_only_when_it_is_used(driver):
    assert unseen(event_of(lambda: None)) == []
    assert unseen(event_of(lambda: driver.Connection().cursor())) == [{"scope": "anywhere", "cause": "driver"}]


def test_a_hooks_own_record_answers_for_its_driver(driver, shop):  # noqa: F811
    pytest.importorskip("airflow.providers.common.sql.hooks.lineage")
    from airflow.providers.sqlite.hooks.sqlite import SqliteHook

    class Hook(SqliteHook):
        def get_conn(self):
            driver.Connection().cursor()
            return sqlite3.Connection(shop)

    event = event_of(lambda: Hook("shop").run(COPY.split(";")))
    assert (direct_edges(event), unseen(event)) == (EDGE, [])
    assert len(unseen(event_of(lambda: Hook("shop").get_conn().close()))) == 1


@pytest.mark.server
def test_psql_gives_the_tables_of_the_sql_operator(postgres, tmp_path, monkeypatch):
    postgres.run("CREATE TABLE a (x int, y text); CREATE TABLE b (LIKE a); CREATE TABLE c (LIKE a)")
    (tmp_path / "a.csv").write_text("1,Ada\n")
    script = f"""psql {postgres.uri} -v ON_ERROR_STOP=1 -v target=b <<'SQL'
\\copy a FROM 'a.csv' CSV
INSERT INTO :target SELECT * FROM a WHERE y = 'Ada';
SQL
psql {postgres.uri} -c BEGIN -c 'INSERT INTO c SELECT * FROM a' -c ROLLBACK"""
    event = event_of(lambda: subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True))
    assert (postgres.run("TABLE b"), postgres.run("TABLE c")) == ([(1, "Ada")], [])
    assert direct_edges(event) == {"a.x <- a.csv.x", "a.y <- a.csv.y", "b.x <- a.x", "b.y <- a.y"}
    assert (errors(event), unseen(event)) == ([], [])
    assert not any(secret in json.dumps(event) for secret in ("Ada", f":{postgres.connection['password']}@"))
    same_as_operator(event, postgres, monkeypatch)


@pytest.mark.server
def test_mariadb_gives_the_tables_of_the_sql_operator(mariadb, monkeypatch):
    mariadb.run("CREATE TABLE a (x int); CREATE TABLE b (x int)")
    client = f"mariadb -h127.0.0.1 -P{mariadb.port} -uairflow {mariadb.database}"
    monkeypatch.setenv("MYSQL_PWD", mariadb.connection["password"])
    event = event_of(lambda: subprocess.run(f"echo 'INSERT INTO b SELECT * FROM a' | {client}", shell=True, check=True))
    assert (direct_edges(event), errors(event), unseen(event)) == ({"b.x <- a.x"}, [], [])
    same_as_operator(event, mariadb, monkeypatch)


def same_as_operator(event, server, monkeypatch):
    monkeypatch.setenv(*server.env("shop").popitem())
    [theirs] = event_at("start", sql_task("INSERT INTO b SELECT * FROM a"))["outputs"]
    assert (theirs["namespace"], theirs["name"]) in [(each["namespace"], each["name"]) for each in event["outputs"]]


@pytest.mark.parametrize(
    "start",
    [
        lambda file: os.spawnlp(os.P_WAIT, "sqlite3", "sqlite3", file, COPY),
        lambda file: os.waitpid(os.posix_spawnp("sqlite3", ["sqlite3", file, COPY], os.environ), 0),
    ],
    ids=["spawnlp", "posix_spawnp"],
)
def test_a_spawned_program_is_followed(database, start):
    assert direct_edges(event_of(lambda: start(database))) == EDGE


@pytest.mark.parametrize(
    ("command", "conditional"),
    [
        ("cp a.csv b.csv", [None]),
        ("if test -f a.csv; then cp a.csv b.csv; fi", [True]),
        ("if test -f none; then cp a.csv b.csv; fi", None),
        ("test -f none && sort a.csv > b.csv", None),
        ("cp none.csv b.csv", None),
        ("if test -f a.csv; then cp a.csv b.csv; mv b.csv c.csv; fi", [True]),
    ],
)
def test_a_copy_that_may_not_have_run_says_so_and_one_that_did_not_is_no_write(tmp_path, command, conditional):
    (tmp_path / "a.csv").write_text("x\n")
    event, name = event_of(lambda: subprocess.call(command, shell=True, cwd=tmp_path)), str(tmp_path / "b.csv")
    if conditional:
        assert [step.get("conditional") for step in writes(event, name)] == conditional
    else:
        assert (event["outputs"], names(task_facet(event)["undone"])) == ([], [name])


def test_the_edges_of_a_load_in_a_branch_say_if_it_ran(database):
    command = f"if test -f none; then sqlite3 {database} '.import /data/a.csv totals'; fi"
    (output,) = event_of(lambda: os.system(command))["outputs"]
    (source,) = output["facets"]["columnLineage"]["fields"]["custkey"]["inputFields"]
    assert source["transformations"][0]["description"].endswith(", if it ran)")
