"""The command, its options, and files that take the process with them."""

import argparse
import json
import shutil
from datetime import datetime, timezone

import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.scan import ScanError, add_scan_arguments, options_from
from airflow_ol_ext.scan.exports import NO_PASSWORD, connections_in
from tests.scan.conftest import FOLDER
from tests.scan.reading import Task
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
    assert (revenue.event["job"]["namespace"], revenue.reads) == ("prod", {"postgres://warehouse:5432/public.orders"})
