"""The transports by config alone, in real Airflow and the provider's forks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from openlineage.client import transport as stock

from airflow_ol_ext._environment import prepare_home
from airflow_ol_ext.events import validate_event
from tests.support.backend import running_backend
from tests.support.dags import EXAMPLES, run_dags
from tests.transports.test_slow_backend import until_drained
from tests.transports.test_spool import fill, waiting

DAG = Path(__file__).parent / "dags" / "secrets_dag.py"
TASKS = {"in_sql": "COMPLETE", "in_parameter": "COMPLETE", "echoed": "FAIL", "in_error": "FAIL", "in_hook": "COMPLETE"}
HAS_TRANSFORM = hasattr(stock, "TransformTransport")


def ours(name, **settings):
    return {"type": f"airflow_ol_ext.transports.{name}Transport", **settings}


def scrubbing(transport):
    transformer = "airflow_ol_ext.transports.ScrubbingTransformer"
    return (
        {"type": "transform", "transformer_class": transformer, "transport": transport} if HAS_TRANSFORM else transport
    )


def run_in_forks(folder, transport, **env):
    env |= {
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
        "AIRFLOW__OPENLINEAGE__EXECUTE_IN_THREAD": "False",
    }
    return run_dags(DAG, connections={"shop": {"conn_type": "sqlite", "host": str(folder / "shop.db")}}, env=env)


def airflow_ol_ext(*words, env):
    command = [sys.executable, "-m", "airflow_ol_ext.cli", *words]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=600, check=False)


def story(events):
    return [(event["run"]["runId"], event["eventType"]) for event in events]


def states_by_task(events):
    return {
        task: list(dict.fromkeys(each["eventType"] for each in events if each["job"]["name"] == f"secrets.{task}"))
        for task in TASKS
    }


@pytest.fixture(scope="module")
def outage(tmp_path_factory):
    """One DAG run that goes to every transport at once. One backend is down throughout, and is then replayed to."""
    folder = tmp_path_factory.mktemp("outage")
    with running_backend() as down, running_backend() as witness:
        down.answer = 503
        spool = ours("Spool", directory=str(folder / "spool"), transport=ours("Http", url=down.url, max_retries=0))
        others = [ours("Http", url=witness.url, timeout=60), ours("Console"), ours("Accumulating"), ours("Noop")]
        transport = {"type": "composite", "transports": [spool, *others]}
        result = run_in_forks(folder, transport)
        on_disk = "".join(path.read_text() for path in waiting(folder / "spool"))
        down.answer = 201
        replay = airflow_ol_ext("replay", env=os.environ | {"AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport)})
    assert replay.returncode == 0, replay.stdout + replay.stderr
    return {"log": result.log, "on disk": on_disk, "replayed": down.accepted, "witnessed": witness.accepted}


def test_a_run_during_an_outage_is_replayed_in_full(outage):
    assert states_by_task(outage["replayed"]) == {task: ["START", end] for task, end in TASKS.items()}
    assert sorted(story(outage["replayed"])) == sorted(story(outage["witnessed"]))


def test_every_transport_works_by_config(outage):
    assert "failed to emit event" not in outage["log"]
    assert '"eventType": "COMPLETE"' in outage["log"]
    assert [fault for event in outage["witnessed"] for fault in validate_event(event)] == []


def test_no_planted_secret_reaches_an_event_or_the_disk(outage):
    assert "hunter2" not in outage["on disk"] + json.dumps(outage["replayed"] + outage["witnessed"])


@pytest.mark.server
def test_a_backend_that_hangs_costs_no_event(tmp_path, backend):
    backend.answer, backend.longest_hang = "hang", 600
    spool = ours(
        "Spool", directory=str(tmp_path / "spool"), transport={"type": "http", "url": backend.url, "timeout": 600}
    )
    result = run_in_forks(tmp_path, scrubbing(spool), AIRFLOW__OPENLINEAGE__EXTRACTORS="")
    kept = [json.loads(path.read_text()) for path in waiting(tmp_path / "spool")]
    assert states_by_task(kept) == {task: ["START", end] for task, end in TASKS.items()}
    assert "expired and will be terminated" not in result.log
    if HAS_TRANSFORM:  # Without our extractor, the SQL of tasks and of child events is the provider's own.
        assert "hunter2" not in json.dumps(kept).replace("hunter2-echo", "")


@pytest.mark.server
def test_a_slow_backend_gets_every_event_without_a_replay(tmp_path, backend):
    backend.answer = lambda _: time.sleep(2.5) or 201
    http = ours("Http", url=backend.url)
    result = run_in_forks(tmp_path, ours("Spool", directory=str(tmp_path / "spool"), transport=http))
    until_drained(tmp_path / "spool", http)
    assert states_by_task(backend.accepted) == {task: ["START", end] for task, end in TASKS.items()}
    assert "expired and will be terminated" not in result.log


@pytest.mark.server
def test_the_example_dag_drains_the_spool(tmp_path, backend):
    fill(tmp_path, "abc")
    spool = ours("Spool", directory=str(tmp_path), transport=ours("Http", url=backend.url), share=1)
    env = {"AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(spool), "AIRFLOW__OPENLINEAGE__DISABLED": "True"}
    assert run_dags(EXAMPLES / "replay_spool.py", env=env).states == {"replay_spool.replay": "success"}
    assert len(backend.accepted) == 3


@pytest.mark.server
def test_replay_finds_a_config_in_airflows_database(tmp_path, backend):
    from airflow.providers.openlineage import conf

    if not hasattr(conf, "config_conn_id"):
        pytest.skip("this provider has no config_conn_id")
    fill(tmp_path / "spool", "a")
    http = ours("Http", url=backend.url, auth={"type": "airflow_connection_api_key"})
    extra = {"transport": ours("Spool", directory=str(tmp_path / "spool"), transport=http)}
    connection = json.dumps({"conn_type": "generic", "password": "key-1", "extra": extra})
    env = prepare_home(tmp_path / "home")
    for words in ["db", "migrate"], ["connections", "add", "lineage", "--conn-json", connection]:
        subprocess.run([sys.executable, "-m", "airflow", *words], env=env, check=True, capture_output=True, timeout=600)
    replay = airflow_ol_ext("replay", env=env | {"AIRFLOW__OPENLINEAGE__CONFIG_CONN_ID": "lineage"})
    assert replay.returncode == 0, replay.stderr
    assert backend.requests[0].headers["Authorization"] == "Bearer key-1"
