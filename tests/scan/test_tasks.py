"""What a scan says of the tasks in project/dags."""

import json

import pytest

from airflow_ol_ext.events import validate_event
from tests.scan.conftest import FOLDER

FILLS = {"orders.id > totals.id", "orders.price > totals.total"}


def test_every_event_is_a_valid_job_event(scanned):
    assert [str(fault) for event in scanned.events for fault in validate_event(event)] == []
    assert {event["schemaURL"].rpartition("/")[2] for event in scanned.events} == {"JobEvent"}


def test_a_task_says_where_it_and_its_sql_stand(scanned):
    about = scanned["plain.from_file"].own["scanned"]
    assert about == about | {
        "dag": "plain",
        "task": "from_file",
        "operator": "SQLExecuteQueryOperator",
        "upstream": ["paid"],
        "file": "plain.py",
        "line": 15,
        "logical_date": "2024-03-05T00:00:00+00:00",
        "sql": [{"file": "sql/day.sql", "line": 1, "first_line": 1}],
    }
    assert scanned["plain.paid"].own["scanned"]["sql"] == [{"file": "plain.py", "line": 10, "first_line": 1}]
    assert scanned["fills.helper_class"].own["scanned"]["sql"][0]["file"] == "team/warehouse.py"
    assert scanned["reader.copy"].event["job"]["facets"]["ownership"]["owners"] == [{"name": "ada"}, {"name": "alan"}]
    assert scanned["reader"].own["scanned"]["tasks"] == ["again", "contested", "copy"]


@pytest.mark.parametrize(
    ("task", "writes"),
    [
        ("plain.dated", {"t_20240306"}),
        ("plain.variables", {"described", "from_json"}),
        ("plain.defaults", {"a_b_c"}),
        ("plain.mapped", {"m1", "totals"}),
        ("plain.group.inner", {"g1", "g2"}),
        ("plain.psql", {"t_20240305"}),
        ("plain.declared", set()),
        ("plain.end", set()),
        ("branches.always", {"totals"}),
        ("branches.property", {"totals"}),
        ("branches.dated", {"weekly", "mondays", "monthly"}),
        ("north.empty", {"north"}),
        ("south.empty", {"south"}),
        ("python.branches", {"a", "b"}),
        ("python.frames", {"Ids", "s3://lake/ids.csv"}),
        ("python.rolled_back", set()),
        ("python.harmless", set()),
    ],
)
def test_known_tasks(scanned, task, writes):
    assert (scanned[task].writes, scanned[task].scopes) == (writes, set())


def test_the_instances_of_a_mapped_task_keep_their_own_steps(scanned):
    task = scanned["plain.mapped"]
    steps = [each["outputFacets"]["olExtWrites"]["steps"][0]["step"] for each in task.event["outputs"]]
    assert (steps, task.own["steps"], task.own["unordered"]) == ([0, 1], 2, True)


def test_tables_are_known_from_migrations_and_from_other_dags(scanned):
    assert scanned["reader.again"].copies == {f"copied.{name} > again.{name}" for name in ("id", "price", "status")}


def test_a_table_that_is_made_in_two_ways_is_known_only_downstream_of_one(scanned):
    assert scanned["plain.use_id"].copies == {"scratch.id > used_id.id"}
    assert scanned["plain.use_price"].copies == {"scratch.price > used_price.price"}
    assert (scanned["reader.contested"].copies, scanned["reader.contested"].scopes) == (set(), {"step"})


def test_constant_sql_is_found_however_python_sends_it(scanned):
    found = {
        name: (scanned[f"fills.{name}"].copies, scanned[f"fills.{name}"].messages) for name in scanned.names("fills")
    }
    assert len(found) == 14
    assert found == dict.fromkeys(found, (FILLS, ""))
    assert "price * 2" in scanned["fills.file"].sql


def test_the_rows_of_execute_values_are_as_wide_as_their_columns(scanned):
    assert (scanned["branches.rows"].writes, scanned["branches.rows"].own.get("faults")) == ({"totals"}, None)


def test_no_task_is_run_and_no_file_is_left(scanned):
    assert [each for each in FOLDER.parent.rglob("*") if each.name in ("was_run", "__pycache__")] == []


def test_no_stand_in_becomes_a_name(scanned):
    tasks = {name: scanned[f"names.{name}"] for name in scanned.names("names")}
    assert len(tasks) == 19
    found = {name: (task.reads, task.writes, task.copies, task.scopes) for name, task in tasks.items()}
    narrower = dict.fromkeys(("connection", "none"), (set(), {"totals"}, set(), {"statement"}))
    assert found == dict.fromkeys(tasks, (set(), {"totals"}, set(), {"database"})) | narrower
    assert "unknown__" not in json.dumps([[event["inputs"], event["outputs"]] for event in scanned.events])
    assert "qzxj" not in json.dumps(scanned.events).lower()


@pytest.mark.parametrize(
    ("task", "copies", "scopes"),
    [
        ("unknown.values", FILLS, set()),
        ("unknown.column", {"elsewhere.id > c.id"}, {"datasets"}),
        ("unknown.fragment", {"orders.id > after.id"}, {"database"}),
        ("unknown.condition", FILLS, {"database"}),
        ("unknown.branch", FILLS, {"database"}),
        ("unknown.broken_template", FILLS, {"database"}),
        ("unknown.schema", set(), {"database"}),
        ("unknown.temporary", set(), {"database"}),
        ("unknown.whole", set(), {"database"}),
        ("unknown.mapped", set(), {"database"}),
        ("unknown.shell", set(), {"database"}),
        ("unknown.no_connection", set(), {"anywhere"}),
        ("unknown.stubbed", set(), {"anywhere"}),
        ("branches.either", set(), {"anywhere"}),
        ("branches.callback", set(), {"database"}),
        ("branches.macro", set(), {"database"}),
        ("plain.program", set(), {"anywhere"}),
        ("python.uncertain_columns", set(), {"database"}),
        ("python.counted", set(), {"database"}),
        ("python.does_more", FILLS, {"anywhere"}),
    ],
)
def test_what_is_unknown_has_the_narrowest_true_scope(scanned, task, copies, scopes):
    assert (scanned[task].copies, scanned[task].scopes) == (copies, scopes)


def test_files_that_fail_are_named_and_leave_an_event(scanned):
    failed = dict(scanned.result.failed)
    assert failed.keys() == {"connects.py", "connects_natively.py", "exits.py", "measures.py", "raises.py"}
    assert "the variable missing is not known, and its length is needed" in failed["measures.py"]
    assert failed["exits.py"].endswith("SystemExit: 0")
    assert failed["raises.py"].startswith("raises.py, line 3: ValueError: cannot reach")
    assert all(failed[name].endswith("a scan has no network") for name in ("connects.py", "connects_natively.py"))
    for name in (*failed, "doubtful.py"):
        assert (scanned[f"file:{name}"].scopes, scanned[f"file:{name}"].own["scanned"]["file"]) == ({"anywhere"}, name)
    assert scanned.result.warnings == [
        "branches.py: what it defines depends on the variable env",
        "doubtful.py: what it defines depends on the variable tables",
    ]


def test_no_secret_of_a_connection_is_in_the_output(scanned):
    assert "etl:" in scanned["plain.secrets"].sql
    assert "-of-shop" not in repr(scanned.result)


def test_a_run_of_other_code_is_shown_and_does_not_answer_for_the_task(scanned):
    task = scanned["python.with_a_past"]
    assert (task.writes, task.scopes) == ({"lately"}, {"anywhere"})
    assert task.own["from_history"]["time"] == "2024-03-02T00:00:00Z"
