"""The command, its options, and files that take the process with them."""

import argparse
import json
import shutil
from datetime import datetime, timezone

import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.scan import ScanError, ScanOptions, add_scan_arguments, options_from, scan_folder
from airflow_ol_ext.scan.diff import compare
from airflow_ol_ext.scan.exports import NO_PASSWORD, connections_in
from tests.scan.conftest import FOLDER
from tests.scan.reading import Scanned, Task
from tests.support.dags import EXAMPLES


def parsed(*words):
    parser = argparse.ArgumentParser()
    add_scan_arguments(parser)
    return parser.parse_args(words)


def test_an_argument_beats_the_project_file():
    options = options_from(parsed("--logical-date", "2020-01-02T01:00+01:00", "--no-stub-missing"), FOLDER)
    assert (options.logical_date, options.stub_missing) == (datetime(2020, 1, 2, tzinfo=timezone.utc), False)
    assert options.variables == FOLDER.parent / "variables.json"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('varaibles = "v.json"', "did you mean variables"),
        ('variables = "v.json"', "there is no .*v.json"),
        ('stub-missing = "no"', "true or false"),
        ('logical-date = "03/05/2024"', "write it as 2025-01-31"),
        ("timeout = 0", "above 0"),
        ("schemas = [", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, line, cause):
    (tmp_path / "pyproject.toml").write_text(f"[tool.airflow-ol-ext]\n{line}\n")
    with pytest.raises(ScanError, match=cause):
        options_from(None, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        '{"a": {"conn_type": "postgres", "host": "db", "password": "hunter2", "extra": null}}',
        "a:\n  conn_type: postgres\n  host: db\n  password: hunter2\n",
        'a={"conn_type": "postgres", "host": "db", "password": "hunter2"}\n',
        "# Exported\nexport AIRFLOW_CONN_A='postgres://etl:hunter2@db/shop'  # Checked\n",
    ],
)
def test_each_format_of_connections_is_read_without_its_password(tmp_path, text):
    (tmp_path / "export").write_text(text)
    [(name, connection)] = connections_in(tmp_path / "export").items()
    assert (name, "hunter2" in connection) == ("AIRFLOW_CONN_A", False)
    assert all(word in connection for word in ("postgres", "db", NO_PASSWORD))


@pytest.mark.parametrize("text", ['{"a": {"password": "hunter2"', "a: [hunter2", "a=x://\nhunter2", '{"a": "hunter2"}'])
def test_a_bad_connections_file_is_refused_and_not_quoted(tmp_path, capsys, text):
    (tmp_path / "export").write_text(text)
    assert main(["scan", str(tmp_path), "--connections", str(tmp_path / "export")]) == 2
    error = capsys.readouterr().err
    assert ("export" in error, "hunter2" in error) == (True, False)


def test_a_bad_airflow_cfg_is_refused_and_not_quoted(tmp_path, capsys):
    (tmp_path / "dags").mkdir()
    (tmp_path / "airflow.cfg").write_text("password = hunter2")
    assert main(["scan", str(tmp_path / "dags")]) == 2
    error = capsys.readouterr().err
    assert ("airflow.cfg" in error, "hunter2" in error) == (True, False)


OWN = """
from airflow import DAG
from airflow.models import BaseOperator
from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

with DAG("own"):
    for name in ("First", "Second"):
        type(name, (BaseOperator,), {})(task_id=name)
    SQLExecuteQueryOperator(task_id="file", conn_id="near", sql="DELETE FROM t")
    ends = {"source_conn_id": "any", "destination_conn_id": "any", "destination_table": "t"}
    GenericTransfer(task_id="wide", sql="SELECT 1 a, 2 b", **ends)
    GenericTransfer(task_id="named", sql="SELECT 1 a", insert_args={"target_fields": ["gone"]}, **ends)
"""
EXTRACTOR = """
from airflow_ol_ext.extractors import LineageExtractor
from airflow_ol_ext.extractors import Table

class {0}(LineageExtractor):
    operators = ["{0}"]

    def describe(self, lineage):
        lineage.writes(Table("any", "{0}"))
"""


@pytest.mark.server
def test_a_teams_extractors_and_sqlite_files(tmp_path, monkeypatch):
    files = {
        "dags/own.py": OWN,
        "plugins/ours.py": EXTRACTOR.format("First") + EXTRACTOR.format("Second"),
        "airflow.cfg": "[openlineage]\nextractors = ours.First\nnamespace = prod\ntransport = 100%",
        "ddl.sql": "CREATE TABLE t (a int)",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("AIRFLOW_CONN_NEAR", '{"conn_type": "sqlite", "host": "data/shop.db"}')
    options = ScanOptions(
        default_connection_type="sqlite", extractors=("ours.Second",), schemas=(f"{tmp_path}/ddl.sql",)
    )
    result = scan_folder(tmp_path / "dags", options)
    scanned = Scanned(result)
    assert [scanned[f"own.{name}"].writes for name in ("First", "Second", "file")] == [
        {"sqlite:///any.unknown/main.First"},
        {"sqlite:///any.unknown/main.Second"},
        {f"sqlite://{tmp_path}/data/shop.db/main.t"},
    ]
    assert scanned["own"].event["job"]["namespace"] == "prod"
    before = [each for each in result.events if each["job"]["name"] == "own.file"]
    breaking = compare(*map(LineageGraph.from_events, (before, result.events))).of("breaking")
    assert [each.message for each in breaking] == [
        "will be refused: main.t has no such column (gone)",
        "will be refused: it has 2 values for 1 columns (main.t)",
    ]


@pytest.mark.server
def test_the_other_files_are_scanned_when_some_hang_or_end_the_process(tmp_path, capsys, monkeypatch):
    dags, events = tmp_path / "dags", tmp_path / "events.jsonl"
    dags.mkdir()
    bodies = {
        "a_sleeps": "time.sleep(600)",
        "b_ends": "os._exit(3)",
        "c_holds": "signal.signal(signal.SIGALRM, signal.SIG_IGN)\ntime.sleep(600)",
    }
    for name, body in bodies.items():
        (dags / f"{name}.py").write_text(f"import airflow, os, signal, time  # DAG\n{body}\n")
    for name in ("revenue.py", "same_id.py"):
        shutil.copy(EXAMPLES / "customer_revenue.py", dags / name)
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__NAMESPACE", "prod")
    monkeypatch.setenv("AIRFLOW__OL_EXT__DROP_DATASETS", "*.customer")

    words = ["scan", str(dags), "--events", str(events), "--default-connection-type", "postgres", "--timeout", "4"]
    assert main(words) == 1
    output = capsys.readouterr()
    assert output.err.splitlines() == [
        "a_sleeps.py was not scanned: it did not finish in 4 s",
        "b_ends.py was not scanned: it ended the process, with exit code 3",
        "c_holds.py was not scanned: it did not finish in 4 s",
        "same_id.py was not scanned: revenue.py has a DAG customer_revenue too",
    ]
    assert output.out.startswith("4 tasks in 1 DAG: 4 known by column, 0 by table, 0 not at all")
    tasks = {each["job"]["name"]: Task(each) for each in map(json.loads, events.read_text().splitlines())}
    revenue = tasks["customer_revenue.build_revenue"]
    assert (revenue.event["job"]["namespace"], revenue.reads) == (
        "prod",
        {"postgres://warehouse.unknown:5432/public.orders"},
    )
