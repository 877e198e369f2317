"""Each check, in this process, against the real provider and client."""

import json
import os
import sys
from importlib import metadata
from types import SimpleNamespace

import pytest
from openlineage.client.transport import get_default_factory
from packaging.version import Version

from airflow_ol_ext.doctor import examination, extractors, own_settings, switches, transports
from airflow_ol_ext.doctor.findings import Finding
from airflow_ol_ext.doctor.secrecy import without_secrets
from tests.support.backend import running_backend

TRANSPORT = "AIRFLOW__OPENLINEAGE__TRANSPORT"
HTTP = {"type": "http", "url": "http://127.0.0.1:9"}
OUR_HTTP = "airflow_ol_ext.transports.HttpTransport"
ASTRO = {"ASTRO_DEPLOYMENT_ID": "d", "OPENLINEAGE__TRANSPORT__TYPE": "composite", "OPENLINEAGE_URL": HTTP["url"]}
MEMBER = {
    "OPENLINEAGE__TRANSPORT__TRANSPORTS__A__TYPE": "http",
    "OPENLINEAGE__TRANSPORT__TRANSPORTS__A__URL": HTTP["url"],
}


def findings(reports):
    return [report for report in reports if isinstance(report, Finding)]


def troubles(reports):
    found = [finding for finding in findings(reports) if finding.level != "ok"]
    assert all(finding.fix for finding in found)
    return [f"{finding.level} {finding.check}: {finding.cause} {finding.fix}" for finding in found]


def assert_only(reports, start, *words):
    [trouble] = troubles(reports)
    assert trouble.startswith(start), trouble
    assert all(word in trouble for word in words), trouble


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({TRANSPORT: ""}, "fault no-transport"),
        ({"AIRFLOW__OPENLINEAGE__DISABLED": "True"}, "fault provider-disabled: [openlineage] disabled"),
        ({"OPENLINEAGE_DISABLED": "true"}, "fault provider-disabled: The variable"),
        ({TRANSPORT: "{'type': 'http'}"}, "fault provider-setting: [openlineage] transport"),
        ({TRANSPORT: '["http"]'}, "fault provider-setting: [openlineage] transport"),
        ({"AIRFLOW__OPENLINEAGE__DISABLED": "nope"}, "fault provider-setting: [openlineage] disabled"),
        ({"AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "10s"}, "fault provider-setting: [openlineage] execution_timeout"),
        ({"AIRFLOW__OPENLINEAGE__SELECTIVE_ENABLE": "true"}, "warning selective-enable"),
    ],
)
def test_what_turns_the_provider_off(environment, variables, expected):
    environment({TRANSPORT: json.dumps(HTTP)} | variables)
    assert_only(switches.check_provider(), expected)


def test_full_task_info_is_a_fault_only_where_it_loses_events(environment):
    environment({TRANSPORT: json.dumps(HTTP), "AIRFLOW__OPENLINEAGE__INCLUDE_FULL_TASK_INFO": "true"})
    airflow, provider = (Version(metadata.version(f"apache-airflow{name}")) for name in ("", "-providers-openlineage"))
    expected = ["fault full-task-info"] if airflow.major >= 3 and provider < Version("2.19") else []
    assert [trouble.partition(":")[0] for trouble in troubles(switches.check_provider())] == expected


@pytest.mark.parametrize(
    ("variables", "is_fault"),
    [({}, True), ({"DISABLE_OPENLINEAGE_PLUGIN": "False"}, False), ({"ENABLED": "False"}, False)],
)
def test_datahubs_plugin_turns_it_off_by_default(environment, monkeypatch, tmp_path, variables, is_fault):
    for key in ("ENABLED", "DISABLE_OPENLINEAGE_PLUGIN"):
        os.environ.pop(f"AIRFLOW__DATAHUB__{key}", None)
    assert troubles(switches.check_datahub()) == []

    plugin = SimpleNamespace(value="datahub_airflow_plugin.datahub_plugin:DatahubPlugin")
    monkeypatch.setattr(switches, "entry_points", lambda group: [plugin])
    environment({f"AIRFLOW__DATAHUB__{key}": value for key, value in variables.items()})
    assert len(troubles(switches.check_datahub())) == is_fault


@pytest.mark.parametrize(
    ("listed", "expected", "word"),
    [
        ("team_extractors.Plain,team_extractors.ForSql", "extractor-separator", "Plain;team_extractors.ForSql"),
        ("team_extractors.Plain\nteam_extractors.ForSql", "extractor-separator", "line breaks"),
        ("'team_extractors.Plain'", "extractor-import", "Write it as team_extractors.Plain"),
        ("nowhere.Extractor", "extractor-import", "PYTHONPATH"),
        ("team_extractors.Plane", "extractor-import", "did you mean Plain?"),
        ("airflow_ol_ext.extractors.SQLExtractor", "extractor-import", "did you mean SqlExtractor?"),
        ("team_extractors.Operator", "not-an-extractor", "no task sends any event"),
        ("team_extractors.function", "not-an-extractor", "is not an extractor"),
        ("team_extractors.NoOperators", "not-an-extractor", "matches no task"),
        ("team_extractors.Text", "not-an-extractor", "no list"),
        ("team_extractors.Dotted", "not-an-extractor", "bare name"),
        ("team_extractors.NotAClassMethod", "not-an-extractor", "classmethod"),
        ("team_extractors.Abstract", "not-an-extractor", "Implement _execute_extraction"),
        ("team_extractors.Plain;team_extractors.Rival", "duplicate-extractor", "one class, Export"),
    ],
)
def test_a_bad_extractor(environment, listed, expected, word):
    environment(AIRFLOW__OPENLINEAGE__EXTRACTORS=f"{extractors.AUTO};{listed}")
    assert_only(extractors.check_extractors(), f"fault {expected}", word)


@pytest.mark.parametrize(
    ("source", "expected", "word"),
    [
        ("from broken_operators import Operator\nclass Extractor: ...", "circular-import", "inside the extractor's"),
        ("1 / 0", "extractor-import", "no task sends any event"),
        ("raise SystemExit(3)", "extractor-import", "SystemExit"),
        ("def (", "extractor-import", "SyntaxError"),
        ("import a_package_that_is_missing", "extractor-import", "a_package_that_is_missing"),
    ],
)
def test_a_module_that_does_not_import(environment, tmp_path, monkeypatch, source, expected, word):
    (tmp_path / "broken.py").write_text(source)
    (tmp_path / "broken_operators.py").write_text("from broken import Extractor\nclass Operator: ...")
    monkeypatch.syspath_prepend(tmp_path)
    environment(AIRFLOW__OPENLINEAGE__EXTRACTORS=f"{extractors.AUTO};broken.Extractor")
    assert_only(extractors.check_extractors(), f"fault {expected}", word)
    assert "broken" not in sys.modules


def test_a_teams_extractor_beside_a_built_in_one_is_no_rival(environment):
    environment(AIRFLOW__OPENLINEAGE__EXTRACTORS=f" {extractors.AUTO} ; team_extractors.ForSql;")
    assert troubles(extractors.check_extractors()) == []


def test_listing_none_of_ours_is_a_warning(environment):
    assert_only(extractors.check_extractors(), "warning not-listed", extractors.AUTO)


@pytest.mark.parametrize(
    ("variable", "expected", "word"),
    [
        ("OL_EXT__MASK_LITERAL", "unknown-setting", "Did you mean mask_literals?"),
        ("OL_EXT__EXTRACTORS", "unknown-setting", "[openlineage] extractors"),
        ("OL_EXT__ZZZ", "unknown-setting", "The keys are"),
        ("OLEXT__DEADLINE", "unknown-setting", "Name the section ol_ext"),
        ("OL_EXT__MAX_EVENT_BYTES", "bad-setting", "1000000"),
    ],
)
def test_a_bad_setting(environment, variable, expected, word):
    environment({f"AIRFLOW__{variable}": "x"})
    assert_only(own_settings.check_settings(), f"fault {expected}", word)


@pytest.mark.parametrize(
    ("package", "version", "is_fault"),
    [
        ("apache-airflow", "2.10.5", True),
        ("apache-airflow", "3.3.2+astro.1", False),
        ("apache-airflow", "3.4.0rc1", False),
        ("apache-airflow-providers-openlineage", "1.14.0", True),
        ("sqlglot", "25.0.0", True),
    ],
)
def test_versions(monkeypatch, package, version, is_fault):
    installed = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: version if name == package else installed(name))
    assert [f"{package} {version} is not" in each for each in troubles(examination.check_versions())] == [
        True
    ] * is_fault


@pytest.mark.parametrize(
    ("config", "expected", "word"),
    [
        ({"url": HTTP["url"]}, "fault no-transport", "no type"),
        ({"type": "htpp"}, "fault transport", "the types are"),
        ({"type": "http"}, "fault transport", "url"),
        ({"type": OUR_HTTP}, "fault transport", "url"),
        ({"type": "json.JSONDecoder"}, "fault transport", "not a subclass"),
        ({"type": "composite", "transports": [HTTP, {"type": "nope"}]}, "fault transport", "nope"),
        ({"type": "console"}, "warning transport", "only prints"),
    ],
)
def test_a_bad_transport(environment, config, expected, word):
    environment({TRANSPORT: json.dumps(config)})
    assert_only(transports.check_transport(send_test_event=False), expected, word)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"OPENLINEAGE_URL": HTTP["url"]}, None),
        (ASTRO | MEMBER, None),
        (ASTRO | {TRANSPORT: json.dumps(HTTP)}, "warning astro-transport"),
        ({"OPENLINEAGE_URL": HTTP["url"], TRANSPORT: json.dumps(HTTP)}, "warning replaced-transport"),
        (MEMBER, "fault no-transport"),
        ({"AIRFLOW__OPENLINEAGE__CONFIG_PATH": "missing.yml"}, "fault transport"),
    ],
)
def test_transports_from_the_environment(environment, variables, expected):
    environment(variables)
    found = troubles([*switches.check_provider(), *transports.check_transport(send_test_event=False)])
    assert [trouble.partition(":")[0] for trouble in found] == ([expected] if expected else [])


def test_each_backend_is_contacted_only_when_asked(environment, tmp_path):
    with running_backend() as backend:
        spool = {"type": "airflow_ol_ext.transports.SpoolTransport", "directory": str(tmp_path / "spool")}
        members = [{"type": "http", "url": backend.url}, spool | {"transport": {"type": OUR_HTTP, "url": backend.url}}]
        environment({TRANSPORT: json.dumps({"type": "composite", "transports": members})})

        assert troubles(transports.check_transport(send_test_event=False)) == []
        assert backend.requests == []
        assert troubles(transports.check_transport(send_test_event=True)) == []
        assert [event["job"]["name"] for event in backend.accepted] == [transports.TEST_JOB] * 2
        assert all(event["run"]["facets"]["processing_engine"]["name"] for event in backend.accepted)

        backend.answer = 401
        assert ["401" in each for each in troubles(transports.check_transport(send_test_event=True))] == [True, True]
    assert not (tmp_path / "spool").exists()


def test_async_http_loses_events_only_without_a_spool(environment, tmp_path):
    if "async_http" not in get_default_factory().transports:
        pytest.skip("this client has no async_http")
    bare = HTTP | {"type": "async_http"}
    spooled = {"type": "airflow_ol_ext.transports.SpoolTransport", "directory": str(tmp_path), "transport": bare}
    environment({TRANSPORT: json.dumps({"type": "composite", "transports": [bare, spooled]})})
    assert_only(transports.check_transport(send_test_event=False), "warning transport", "async_http")


def test_a_store_is_tried_and_its_password_is_never_shown(environment, tmp_path):
    own, down = {"type": "airflow_ol_ext.transports.StoreTransport"}, "postgresql://ada:hunter2@127.0.0.1:1/db"
    environment({TRANSPORT: json.dumps(own | {"timeout": 60}), "AIRFLOW__OL_EXT__STORE": str(tmp_path / "s.db")})
    assert (troubles(transports.check_transport(send_test_event=False)), list(tmp_path.glob("s.db"))) == ([], [])
    assert troubles(transports.check_transport(send_test_event=True)) == []
    assert (tmp_path / "s.db").exists()
    environment({TRANSPORT: json.dumps(own | {"url": down})})
    elsewhere, refused = troubles(transports.check_transport(send_test_event=True))
    assert "the tab does not show it" in elsewhere
    assert "cannot use the store postgresql://127.0.0.1:1/db" in refused
    assert "hunter2" not in elsewhere + refused


def test_known_secrets_are_masked_wherever_they_are_quoted(environment):
    config = HTTP | {"auth": {"type": "api_key", "apiKey": "k-31337-k"}, "custom_headers": {"X": "Bearer h-31337"}}
    environment({TRANSPORT: json.dumps(config), "DB_PASSWORD": "p-31337", "AIRFLOW_CONN_A": "mysql://u:c-31337@db"})
    assert without_secrets("bad k-31337-k, h-31337, p-31337, c-31337") == "bad ***, ***, ***, ***"
