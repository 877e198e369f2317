import json

import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.events import to_dict, to_json
from tests.events.samples import task_event


@pytest.fixture
def validate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(lines, *options):
        (tmp_path / "events.jsonl").write_text("\n".join(lines) + "\n")
        return main(["validate", "events.jsonl", *options]), *capsys.readouterr()

    return run


def test_valid_events(validate):
    status, out, err = validate([to_json(task_event()), "a line of a log", to_json(task_event(), pretty=True)])
    assert (status, out) == (0, "Checked 2 events: 0 errors, 0 warnings.\n")
    assert "events.jsonl:2" in err


def test_each_fault_has_its_file_line_and_path(validate):
    good = to_dict(task_event())
    lines = [
        to_json(good),
        to_json(good | {"eventType": "\x1b[2J"}),
        to_json(good)[:200],
        to_json(good | {"inputs": []}),
    ]
    status, out, _ = validate(lines)
    first, second, third, summary = out.splitlines()
    assert first.startswith('events.jsonl:2: error: $.eventType: "\\u001b[2J" is not one of START')
    assert second.startswith("events.jsonl:3: error: $: ")
    assert third.startswith("events.jsonl:4: warning: $.outputs[0].facets.columnLineage.fields.id.inputFields[0]: ")
    assert (status, summary) == (1, "Checked 3 events: 2 errors, 1 warning.")


def test_warnings_fail_only_when_strict(validate):
    lines = [to_json(to_dict(task_event()) | {"inputs": []})]
    assert (validate(lines)[0], validate(lines, "--strict")[0]) == (0, 1)


def test_json(validate):
    _, out, _ = validate([to_json(to_dict(task_event()) | {"producer": 1})], "--format", "json")
    fault = {"path": "$.producer", "message": "must be a string, not a number", "severity": "error"}
    assert json.loads(out) == {"file": "events.jsonl", "line": 1, **fault}


def test_no_events_is_no_success(validate):
    assert validate(["nothing here"])[0] == 1
    status, _, err = validate([], "missing.json")
    assert status == 2
    assert "missing.json" in err


def test_a_files_name_cannot_steer_the_terminal(tmp_path, capsys):
    (tmp_path / "notes\x1b[2J.txt").write_text("no event\n")
    main(["validate", str(tmp_path)])
    shown = capsys.readouterr().err
    assert "notes\\x1b[2J.txt" in shown
    assert "\x1b" not in shown
