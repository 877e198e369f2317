"""`airflow-ol-ext run`, as a user runs it."""

import gzip
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from devstack.event_files import read_events
from devstack.servers.process import HOST, free_port
from tests.support.dags import EXAMPLES, run_dags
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
    (folder / "mishaps.jsonl").write_text('{"eventType": "OTHER"}')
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


def test_events_are_added_to_those_that_the_file_has(mishaps, folder):
    assert [event["eventType"] for event in read_events(folder / "mishaps.jsonl")[:2]] == ["OTHER", "START"]


@pytest.mark.server
def test_a_trial_alerts_nobody(tmp_path):
    closed = json.dumps({"conn_type": "smtp", "host": HOST, "port": free_port(), "extra": {"retry_limit": 1}})
    alerts = tmp_path / "alerts"
    env = {"ALERTS": str(alerts), "AIRFLOW_CONN_SMTP_DEFAULT": closed, "AIRFLOW__EMAIL__EMAIL_BACKEND": "alerts.alert"}
    result = run_dags(DAGS / "alerts.py", env=env)
    assert sorted(result.failed) == ["alerts.fails", "alerts.mapped[0]"]
    assert result.states["alerts.mails"] == result.states["calm.passes"] == "success"
    assert not alerts.exists(), alerts.read_text()


def test_an_attribute_does_not_survive_a_deferral(mishaps):
    assert "third.defers ... success" in mishaps.stderr


def test_every_dag_of_the_file_runs(mishaps):
    assert "second.passes ... success" in mishaps.stderr


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (None, [], "dag.py: no such file"),
        ("x = 1", [], "dag.py defines no DAG"),
        ("\nimport nowhere", [], "dag.py:2 cannot be imported: ModuleNotFoundError: No module named 'nowhere'"),
        ("from airflow import DAG\ndag = DAG('a')", ["--dag", "b"], "there is no DAG b, only a"),
        ("x = 1", ["--events", "dag.py"], "would write into the Python file dag.py"),
        ("x = 1", ["--events", "old.gz"], "cannot add events to old.gz"),
        ("x = 1", ["--events", "."], "cannot write .: Is a directory"),
    ],
)
def test_bad_input_is_one_line(source, options, message, tmp_path):
    if source:
        (tmp_path / "dag.py").write_text(source)
    (tmp_path / "kept.jsonl").write_text("earlier events")
    (tmp_path / "old.gz").write_bytes(gzip.compress(b"{}"))

    done = run("dag.py", "--events", "kept.jsonl", *options, cwd=tmp_path)

    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("Starting")]
    assert message in line
    assert (done.returncode, done.stdout) == (2, "")
    assert (tmp_path / "kept.jsonl").read_text() == "earlier events"


def test_the_help_warns_that_tasks_really_run():
    assert "THE TASKS REALLY RUN" in run("--help").stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.server)])
def test_stopping_it_stops_everything_and_saves_the_events(tmp_path, stop):
    arguments = [*COMMAND, DAGS / "endless.py", "--events", "events.jsonl"]
    env = os.environ | {"TMPDIR": str(tmp_path), "MARKS": str(tmp_path)}
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell has its background jobs ignore it.
    with subprocess.Popen(arguments, cwd=tmp_path, env=env, preexec_fn=heeding) as command:
        while not (tmp_path / "waiting").exists():
            assert command.poll() is None
            time.sleep(0.1)
        children = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(stop)
        assert command.wait(60) == 128 + stop
    psutil.wait_procs(children, timeout=2)
    assert [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE] == []
    assert [file.name for file in (*tmp_path.glob("airflow-ol-ext-*"), *tmp_path.glob("next"))] == []
    saved = [(event["job"]["name"], event["eventType"]) for event in read_events(tmp_path / "events.jsonl")]
    assert ("endless.first", "COMPLETE") in saved
    assert ("endless.next", "START") not in saved


@pytest.mark.server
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
