"""`airflow-ol-ext run`, as a user runs it."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from devstack.event_files import read_events
from tests.support.dags import EXAMPLES
from tests.support.demo import DOCUMENTED_EDGES, edges_of

COMMAND = [sys.executable, "-m", "airflow_ol_ext.cli", "run"]
DAGS = Path(__file__).parent / "dags"


def run(*arguments, cwd=None, **env):
    return subprocess.run(
        [*COMMAND, *arguments], cwd=cwd, env=os.environ | env, capture_output=True, text=True, timeout=600
    )


def sqlite_at(path):
    return json.dumps({"conn_type": "sqlite", "host": str(path)})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("a user's folder")


@pytest.fixture(scope="module")
def demo(folder):
    """The demo, run by a user whose shell is set up for a deployment in ``real/``."""
    real = folder / "real"
    real.mkdir()
    backend = {"type": "file", "log_file_path": str(real / "events"), "append": True}
    (folder / "openlineage.yml").write_text(json.dumps({"transport": backend}))
    (folder / "airflow.cfg").write_text(f"[database]\nsql_alchemy_conn = sqlite:///{real}/from-file.db\n")
    deployment = {
        "AIRFLOW_HOME": str(real),
        "AIRFLOW_CONFIG": str(folder / "airflow.cfg"),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{real}/airflow.db",
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(backend),
        "AIRFLOW__OPENLINEAGE__CONFIG_PATH": str(folder / "openlineage.yml"),
        "OPENLINEAGE_DISABLED": "true",
    }
    arguments = [EXAMPLES / "customer_revenue.py", "--events", "out/events.jsonl"]
    return run(*arguments, cwd=folder, AIRFLOW_CONN_WAREHOUSE=sqlite_at(folder / "shop.db"), **deployment)


def test_the_tasks_really_run(demo, folder):
    assert demo.returncode == 0, demo.stderr
    rows = sqlite3.connect(folder / "shop.db").execute("SELECT * FROM tier_summary ORDER BY tier").fetchall()
    assert rows == [("gold", 1, 1350), ("standard", 2, 90)]


def test_the_demo_has_the_documented_edges(demo, folder):
    assert edges_of(read_events(folder / "out/events.jsonl"), "build_revenue") == DOCUMENTED_EDGES


def test_it_shows_progress_lineage_and_where_the_events_are(demo):
    assert "customer_revenue.build_revenue ... success\n" in demo.stderr
    lines = [" ".join(line.split()) for line in demo.stdout.splitlines()]
    assert "total_revenue <- main.orders.totalprice aggregation" in lines
    assert "filter main.orders.orderstatus" in lines
    assert lines[-1].endswith("events are saved in out/events.jsonl")


def test_the_users_own_deployment_is_not_touched(demo, folder):
    assert list((folder / "real").iterdir()) == []


@pytest.fixture(scope="module")
def mishaps(folder):
    return run(DAGS / "mishaps.py", "--events", folder / "mishaps.jsonl", TMPDIR=str(folder))


def test_a_failed_task_gives_its_cause_its_log_and_exit_code_1(mishaps):
    assert mishaps.returncode == 1
    assert "mishaps.fails ... failed: ValueError: no luck \\x1b[2J at postgres://me:***@db/x" in mishaps.stderr
    assert "1 upstream_failed" in mishaps.stdout
    assert "no luck" in Path(mishaps.stderr.split("Airflow's log is in ")[1].strip()).read_text()


def test_a_retry_does_not_wait_for_its_delay(mishaps):
    assert mishaps.stderr.count("mishaps.fails ... failed") == 2


def test_a_task_never_claims_what_an_earlier_task_did(mishaps, folder):
    ends = [event for event in read_events(folder / "mishaps.jsonl") if event["eventType"] == "COMPLETE"]
    outputs = {event["job"]["name"]: [output["name"] for output in event["outputs"]] for event in ends}
    assert outputs["mishaps.writes"] == ["/data/report.csv"]
    assert outputs["mishaps.does_nothing"] == []


def test_every_dag_of_the_file_runs(mishaps):
    assert "second.passes ... success" in mishaps.stderr


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (None, [], "dag.py: no such file"),
        ("x = 1", [], "dag.py defines no DAG"),
        ("\nimport nowhere", [], "dag.py:2 cannot be imported: ModuleNotFoundError: No module named 'nowhere'"),
        ("from airflow import DAG\ndag = DAG('a')", ["--dag", "b"], "there is no DAG b, only a"),
        ("x = 1", ["--events", "dag.py"], "would overwrite the Python file dag.py"),
        ("x = 1", ["--events", "."], "cannot write .: Is a directory"),
    ],
)
def test_bad_input_is_one_line(source, options, message, tmp_path):
    if source:
        (tmp_path / "dag.py").write_text(source)
    (tmp_path / "kept.jsonl").write_text("earlier events")

    done = run("dag.py", "--events", "kept.jsonl", *options, cwd=tmp_path)

    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("Starting")]
    assert message in line
    assert (done.returncode, done.stdout) == (2, "")
    assert (tmp_path / "kept.jsonl").read_text() == "earlier events"


def test_the_help_warns_that_tasks_really_run():
    assert "THE TASKS REALLY RUN" in run("--help").stdout


@pytest.mark.server
def test_stopping_it_stops_the_task_and_removes_the_home(tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*COMMAND, DAGS / "endless.py"], env=env, stderr=subprocess.PIPE) as command:
        progress = b""
        while b"endless.waits ..." not in progress:
            assert command.poll() is None, progress
            progress += command.stderr.read1()
        children = psutil.Process(command.pid).children(recursive=True)
        time.sleep(0.5)
        command.send_signal(signal.SIGTERM)
        assert command.wait(60) == 128 + signal.SIGTERM
    assert children
    assert [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE] == []
    assert list(tmp_path.glob("airflow-ol-ext-*")) == []


def test_the_events_until_then_are_saved_if_airflow_dies(tmp_path):
    (tmp_path / "dies.py").write_text(
        "import os\n"
        "from airflow import DAG\n"
        "from airflow.providers.standard.operators.python import PythonOperator\n"
        "with DAG('dies'):\n"
        "    first = PythonOperator(task_id='first', python_callable=lambda: None)\n"
        "    first >> PythonOperator(task_id='second', python_callable=lambda: os._exit(9))\n"
    )
    done = run(tmp_path / "dies.py", "--events", tmp_path / "events.jsonl")
    assert (done.returncode, "Airflow stopped early, with exit code 9" in done.stderr) == (2, True)
    saved = [(event["job"]["name"], event["eventType"]) for event in read_events(tmp_path / "events.jsonl")]
    assert ("dies.first", "COMPLETE") in saved
