"""Real dbt and OpenLineage's wrapper for it, in a Bash task on PostgreSQL."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.dags import run_dags
from tests.support.events import names, unseen

HERE, PROGRAMS = Path(__file__).parent, Path(sys.executable).parent
pytestmark = [pytest.mark.server, pytest.mark.skipif(not (PROGRAMS / "dbt-ol").exists(), reason="needs dbt-ol")]


def test_dbts_runs_are_children_of_the_task(postgres, tmp_path):
    postgres.run("CREATE TABLE orders (price int, status text, country text)")
    project, login = shutil.copytree(HERE / "dbt_shop", tmp_path / "shop"), postgres.connection
    target = {"type": "postgres", "user": login["login"], "dbname": postgres.database, "schema": "public"}
    target |= {key: login[key] for key in ("host", "port", "password")}
    (project / "profiles.yml").write_text(json.dumps({"shop": {"target": "dev", "outputs": {"dev": target}}}))
    transport = {"type": "file", "log_file_path": f"{tmp_path}/dbt.jsonl", "append": True}
    (project / "openlineage.yml").write_text(json.dumps({"transport": transport}))
    env = {"PROJECT": str(project), "PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    result = run_dags(HERE / "dags" / "dbt_in_bash.py", env=env)
    assert result.failed == [], result.log[-5000:]

    events = list(map(json.loads, (tmp_path / "dbt.jsonl").read_text().splitlines()))
    task = result.event("models")
    [command] = children_of(task, events)
    [model] = children_of(command, events)
    assert command["run"]["facets"]["parent"]["job"]["name"] == "dbt_in_bash.models"
    assert model["run"]["facets"]["parent"]["root"]["run"]["runId"] == task["run"]["facets"]["parent"]["run"]["runId"]
    assert names(model["outputs"]) == [f"{postgres.database}.public.paid"]
    assert unseen(task) == [{"scope": "anywhere", "cause": "program"}]


def children_of(parent, events):
    ended = (event for event in events if event["eventType"] == "COMPLETE")
    return [event for event in ended if event["run"]["facets"]["parent"]["run"]["runId"] == parent["run"]["runId"]]
