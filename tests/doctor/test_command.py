"""The command as a user runs it. Each run starts Airflow twice, so one run carries many faults."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from airflow_ol_ext.cli.main import main

TEAM = Path(__file__).parent / "team"
AUTO = "airflow_ol_ext.extractors.AutoExtractor"
KEY = "key-90417"
TRANSPORT = {"type": "http", "url": "http://127.0.0.1:9", "auth": {"type": "api_key", "apiKey": KEY}}
EXTRACTOR = """
from airflow_ol_ext.extractors import LineageExtractor
class Extractor(LineageExtractor):
    operators = ("SQLExecuteQueryOperator",)
"""


def doctor(home, *arguments, extractors, config="", **variables):
    (home / "airflow.cfg").write_text(f"[openlineage]\ntransport = {json.dumps(TRANSPORT)}\n{config}")
    settings = {"AIRFLOW_HOME": str(home), "AIRFLOW__OPENLINEAGE__EXTRACTORS": extractors, **variables}
    environment = {name: value for name, value in os.environ.items() if name != "PYTEST_VERSION"} | settings
    command = [Path(sys.executable).with_name("airflow-ol-ext"), "doctor", "--timeout=600", *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    config = "[ol_ext]\nexclude_connections = hr\n"
    muted = "disabled_for_operators = team_operators.Muted\n"
    options = {"extractors": f"{AUTO};team_extractors.Plain", "config": muted + config, "PYTHONPATH": str(TEAM)}
    options["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = "airflow-db-not-allowed:///"  # As inside an Airflow 3 task.
    result = doctor(tmp_path_factory.mktemp("healthy"), TEAM / "team_dag.py", "--format=json", **options)
    return result.returncode, json.loads(result.stdout)


def test_a_healthy_installation_has_no_fault(healthy):
    code, report = healthy
    assert [finding for finding in report["findings"] if finding["level"] == "fault"] == []
    assert (code, report["ok"]) == (0, True)
    assert {"versions", "provider", "transport", "extractors", "plugins"} <= {f["check"] for f in report["findings"]}


@pytest.mark.parametrize(
    ("task", "source", "words"),
    [
        ("sql", "extractor", "AutoExtractor"),
        ("mapped", "extractor", "AutoExtractor"),
        ("excluded", "methods", "left to the provider"),
        ("mapped_excluded", "methods", "left to the provider"),
        ("export", "extractor", "Plain"),
        ("subclass", "hooks", "Plain is for its parent Export"),
        ("mixin", "methods", "Mixin"),
        ("python", "hooks", "is captured as it runs"),
        ("upload", "hooks", "is captured"),
        ("external", "hooks", "is captured"),
        ("muted", "nothing", "turned off"),
        ("bash", "hooks", "is captured"),
        ("declared", "hooks", "it also has inlets or outlets"),
    ],
)
def test_each_tasks_source(healthy, task, source, words):
    [found] = [each for each in healthy[1]["tasks"] if each["task_id"] == task]
    assert found["source"] == source
    assert words in found["detail"]


def test_faults_that_only_a_fresh_airflow_shows(tmp_path):
    (tmp_path / "modules").mkdir()
    cycle = "from airflow.providers.openlineage.plugins.openlineage import OpenLineageProviderPlugin"
    (tmp_path / "modules/cyclic.py").write_text(cycle + EXTRACTOR)
    (tmp_path / "in_the_working_folder.py").write_text(EXTRACTOR)
    (tmp_path / "leaky.py").write_text(f"import airflow\nprint('{KEY}')\nraise ValueError('bad {KEY} \\x1b[2J')")
    result = doctor(
        tmp_path,
        "leaky.py",
        extractors=f"{AUTO};cyclic.Extractor;in_the_working_folder.Extractor",
        config="[ol_ext]\ndead_line = 3\n",
        PYTHONPATH=str(tmp_path / "modules"),
    )
    faults = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("FAULT")]

    assert sorted(faults) == ["circular-import:", "dag-file:", "extractor-import:", "unknown-setting:"], result.stdout
    assert (result.returncode, result.stdout.count("Fix: ") >= 4, result.stderr) == (1, True, "")
    assert KEY not in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.server  # It needs none, but is slow.
def test_an_extractor_that_ends_its_process_is_named(tmp_path):
    (tmp_path / "fatal.py").write_text("import os\nos._exit(7)")
    result = doctor(tmp_path, extractors="fatal.Extractor", PYTHONPATH=str(tmp_path))
    assert "Importing fatal.Extractor ended the process, with exit code 7" in result.stdout
    assert (result.returncode, "The OpenLineage provider is on" in result.stdout) == (1, True)


def test_a_broken_airflow_cfg_is_reported_without_its_line(tmp_path):
    result = doctor(tmp_path, extractors=AUTO, config=f"{KEY}\n")
    assert (result.returncode, result.stdout.count("FAULT    airflow:"), KEY in result.stdout) == (1, 1, False)


def test_it_gives_up_in_time(capsys):
    assert main(["doctor", "--timeout=0.001"]) == 1
    assert "took more than 0.001 s" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argument", "message"), [("missing.py", "no such file"), (".", "is a folder"), ("--timeout=nan", "above 0")]
)
def test_bad_arguments(capsys, argument, message):
    assert main(["doctor", argument]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(version("apache-airflow").startswith("2."), reason="a task on Airflow 2 has the database")
def test_inside_a_task_a_missing_variable_is_no_fault_of_the_file(tmp_path):
    (tmp_path / "reads.py").write_text("from airflow.sdk import DAG, Variable\nVariable.get('region')")
    result = doctor(
        tmp_path, "reads.py", extractors=AUTO, AIRFLOW__DATABASE__SQL_ALCHEMY_CONN="airflow-db-not-allowed:///"
    )
    assert [line.split()[0] for line in result.stdout.splitlines() if "dag-file:" in line] == ["WARNING"], result.stdout
