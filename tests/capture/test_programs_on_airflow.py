"""Bash tasks on real Airflow."""

import json
import shutil
from pathlib import Path

from tests.support.dags import run_dags
from tests.support.events import names, task_facet, unseen


def test_bash_tasks(tmp_path):
    (tmp_path / "a.csv").write_text("1\n")
    for client in ("mysql", "psql"):
        (tmp_path / client).symlink_to(shutil.which("false"))
    result = run_dags(Path(__file__).parent / "dags" / "shell_tasks.py", env={"WORK": str(tmp_path)})
    assert result.failed == ["shell_tasks.fails"], result.log[-5000:]

    pack = result.event("pack")
    assert names(pack["inputs"] + pack["outputs"]) == [f"{tmp_path}/a.csv", f"{tmp_path}/a.gz"]
    parent = f"OPENLINEAGE_PARENT_ID={pack['job']['namespace']}/shell_tasks.pack/{pack['run']['runId']}"
    assert parent in (tmp_path / "variables").read_text().splitlines()
    assert task_facet(pack)["code"] == task_facet(result.event("pack", "START"))["code"]
    assert "OPENLINEAGE__PARENT" not in json.dumps(result.events)

    assert names(result.event("copy")["outputs"]) == [f"{tmp_path}/b.csv"]
    assert names(result.event("fails", "FAIL")["outputs"]) == ["shop.t"]
    assert "hunter" not in json.dumps(result.events)
    assert unseen(result.event("poke")) == [{"scope": "anywhere", "cause": "program"}]
    assert unseen(result.event("greet")) == unseen(result.event("ping")) == unseen(result.event("add")) == []
    assert [task_facet(result.event(each))["declared"] for each in ("ping", "warm")] == ["nothing"] * 2
    assert task_facet(result.event("greet"))["watched"]
