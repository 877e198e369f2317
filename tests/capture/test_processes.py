"""Real child processes. The virtualenv has neither Airflow nor this package."""

import multiprocessing
import sqlite3
import sys
import tempfile
import venv
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from airflow_ol_ext.testing import lineage_of
from tests.capture.running import event_of
from tests.python_tasks.running import direct_edges
from tests.support.events import errors, unseen
from tests.support.shop import configure, shop  # noqa: F401


def copy_names(path, table="names"):
    import sqlite3

    with sqlite3.connect(path) as connection:
        connection.execute(f"CREATE TABLE {table} AS SELECT * FROM (SELECT name FROM customer)")


@pytest.fixture(autouse=True)
def leaves_no_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.glob("airflow-ol-ext*")) == []


def in_pool(context, path):
    with context.Pool(2) as pool:
        pool.starmap(copy_names, [(path, "a"), (path, "b")])


def in_executor(context, path):
    with ProcessPoolExecutor(2, context) as pool:
        list(pool.map(copy_names, [path] * 2, "ab"))


def in_processes(context, path):
    for table in "ab":
        process = context.Process(target=copy_names, args=(path, table))
        process.start()
        process.join()


@pytest.mark.parametrize("run", [in_pool, in_executor, in_processes])
def test_what_a_fork_does_is_the_tasks(shop, run):  # noqa: F811
    event = event_of(lambda: run(multiprocessing.get_context("fork"), shop))
    assert direct_edges(event) == {"a.name <- customer.name", "b.name <- customer.name"}
    assert (errors(event), unseen(event)) == ([], [])


def test_a_spawned_process_is_watched_too(shop):  # noqa: F811
    code = f"import sqlite3; sqlite3.connect({str(shop)!r}).execute('CREATE TABLE a AS SELECT * FROM totals')"

    def task():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(exec, [code, {}])

    assert "a.total <- totals.total" in direct_edges(event_of(task))


def test_a_pool_that_only_computes_says_nothing():
    def task():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map(abs, [-1]) == [1]

    assert "olExtTask" not in event_of(task)["run"]["facets"]


def external(function, python, *arguments):
    from airflow import DAG
    from airflow.providers.standard.operators.python import ExternalPythonOperator

    options = {"python": str(python), "python_callable": function, "op_args": arguments, "expect_airflow": False}
    return ExternalPythonOperator(task_id="step", dag=DAG("external", schedule=None), **options)


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("bare"))
    return Path(folder, "bin", "python")


def test_an_external_python_is_watched_though_it_lacks_the_package(shop, bare_python, monkeypatch):  # noqa: F811
    monkeypatch.delenv("PYTHONPATH", raising=False)
    lineage = lineage_of(external(copy_names, bare_python, str(shop)), execute=True, schemas="live")
    assert direct_edges(lineage.event) == {"names.name <- customer.name"}
    assert unseen(lineage.event) == []


def test_an_external_python_that_leaves_no_word_is_unseen():
    def vanishes():
        import os

        os._exit(1)

    lineage = lineage_of(external(vanishes, sys.executable), "failure", execute=True)
    assert unseen(lineage.event) == [{"scope": "anywhere", "cause": "process"}]


def test_a_childs_error_reaches_the_task_and_writes_nothing(shop):  # noqa: F811
    def task():
        with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(sqlite3.OperationalError):
            pool.apply(copy_names, [shop, "customer"])

    assert event_of(task)["outputs"] == []
