"""The workflow of the guide. GitHub cannot run here, so its scripts meet stand-ins for `gh` and for our command."""

import os
import subprocess

import pytest
import yaml

from airflow_ol_ext.scan.diff.rendering import MARKER
from tests.support.dags import ROOT
from tests.support.needs import need_program

WORKFLOW = ROOT / "docs/guides/lineage-diff.yml"
JOBS = yaml.safe_load(WORKFLOW.read_text())["jobs"]


@pytest.mark.server
def test_actionlint_accepts_it():
    done = subprocess.run([need_program("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_no_script_is_made_from_what_a_pull_request_says():
    assert not any("${{" in step.get("run", "") for job in JOBS.values() for step in job["steps"])


def run_last_script(job, folder, program, body):
    (folder / program).write_text(f"#!/bin/sh\n{body}\n")
    (folder / program).chmod(0o755)
    script = [step["run"] for step in JOBS[job]["steps"] if "run" in step][-1]
    given = {"GITHUB_REPOSITORY": "a/b", "NUMBER": "7", "RUNNER_TEMP": folder, "GITHUB_STEP_SUMMARY": folder / "page"}
    given["PATH"] = f"{folder}:{os.environ['PATH']}"
    return subprocess.run(["bash", "-e", "-c", script], env=given, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("ids", "call"), [("", "repos/a/b/issues/7/comments"), ("4 5", "PATCH repos/a/b/issues/comments/4")]
)
def test_one_comment_is_kept(tmp_path, ids, call):
    done = run_last_script(
        "comment", tmp_path, "gh", f'case $2 in --paginate) printf "%s\\n" {ids};; *) echo "$@";; esac'
    )
    assert done.stdout.endswith(f"{call} --field body=@diff.md\n")
    assert done.stdout.count("\n") == 1


@pytest.mark.parametrize(("body", "status", "said"), [("echo found; exit 1", 1, "found"), ("exit 2", 2, MARKER)])
def test_a_failure_fails_the_job_and_replaces_the_last_answer(tmp_path, body, status, said):
    assert run_last_script("diff", tmp_path, "airflow-ol-ext", body).returncode == status
    assert (tmp_path / "page").read_text().startswith(said)
