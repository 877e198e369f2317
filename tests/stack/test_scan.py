"""A scan of the example DAGs, beside their run under a real scheduler."""

import json

import pytest

from airflow_ol_ext.scan import ScanOptions, scan_folder
from tests.scan.reading import Scanned, edges_in, whole_name
from tests.support.dags import EXAMPLES

pytestmark = pytest.mark.server

FOUND_AS_THEY_RUN = {"own_found_outputs.with_mixin", "own_found_outputs.with_extractor"}
PARTLY_READ = {"as_teams_write.score_churn"}
RUN_A_PROGRAM = {"lineage_doctor.examine", "replay_spool.replay"}


@pytest.fixture(scope="module")
def ends(stack_run):
    return {event["job"]["name"]: event for event in stack_run.events if event["eventType"] == "COMPLETE"}


@pytest.fixture(scope="module")
def tasks(stack, stack_run, ends, tmp_path_factory):
    """The history is given too. It is taken only for a task that the scan could not read, which it then says."""
    history = tmp_path_factory.mktemp("scan") / "history.jsonl"
    history.write_text("\n".join(map(json.dumps, stack_run.events)))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in stack.environment.items():
            patch.setenv(name, value)
        scanned = Scanned(scan_folder(EXAMPLES, ScanOptions(history=(history,))))
    assert scanned.result.failed == []
    found = {event["job"]["name"]: scanned[event["job"]["name"]] for event in scanned.events}
    return {name: task for name, task in found.items() if "task" in task.own["scanned"] and name in ends}


def test_every_task_has_the_name_the_code_the_datasets_and_the_edges_of_its_run(tasks, ends):
    def essence(event, own):
        datasets = [sorted(map(whole_name, event[side])) for side in ("inputs", "outputs")]
        return event["job"]["namespace"], own.get("code"), datasets, edges_in(event)

    dags = {name.partition(".")[0] for name in tasks}
    assert tasks.keys() == {name for name in ends if name.count(".") == 1 and name.partition(".")[0] in dags}
    assert any(edges_in(task.event) for task in tasks.values())
    assert {name: essence(task.event, task.own) for name, task in tasks.items()} == {
        name: essence(ends[name], ends[name]["run"]["facets"]["olExtTask"]) for name in tasks
    }


def test_only_the_tasks_that_cannot_be_read_need_their_history(tasks):
    recalled = {name for name, task in tasks.items() if "from_history" in task.own}
    assert recalled == (FOUND_AS_THEY_RUN | PARTLY_READ | RUN_A_PROGRAM) & tasks.keys()
