"""docker-compose.yaml, as far as it can be checked without a Docker engine."""

import json
import re
import subprocess
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from devstack import examples
from tests.support.dags import ROOT
from tests.support.needs import need_program

pytestmark = pytest.mark.server

ONE_SHOT = {"airflow-migrate", "first-run"}
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()


@pytest.fixture(scope="module")
def services():
    command = [need_program("docker-compose"), "config", "--format", "json"]
    config = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert config.stderr == ""
    return json.loads(config.stdout)["services"]


@pytest.fixture(scope="module")
def airflow_services(services):
    return [service for service in services.values() if "build" in service]


@pytest.fixture(scope="module")
def settings(services):
    return services["airflow-scheduler"]["environment"]


def test_images_are_pinned(services):
    images = [service["image"] for service in services.values() if "image" in service]
    images += re.findall(r"^FROM (\S+)", DOCKERFILE, re.MULTILINE)
    assert len(images) == 4
    assert [image for image in images if not re.search(r":\d+\.\d+", image)] == []


def test_the_image_has_the_airflow_that_the_tests_use():
    assert f"FROM apache/airflow:{version('apache-airflow')}-" in DOCKERFILE


def test_ports_are_bound_to_localhost(services):
    assert {port.get("host_ip") for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}


def test_every_lasting_service_has_a_health_check(services):
    assert {name for name, service in services.items() if "healthcheck" not in service} == ONE_SHOT


def test_mounted_files_exist(services):
    volumes = [volume for service in services.values() for volume in service.get("volumes", [])]
    mounted = {Path(volume["source"]) for volume in volumes if volume["type"] == "bind"}
    assert ROOT / "dags_examples" in mounted
    assert all(path.exists() for path in mounted)


def test_copied_files_are_in_the_build_context():
    copied = {name for line in re.findall(r"^COPY \S+ (.*) \S+$", DOCKERFILE, re.MULTILINE) for name in line.split()}
    assert copied == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / name).exists() for name in copied)


def test_airflow_accepts_every_command(airflow_services):
    from airflow.cli.cli_parser import get_parser

    checks = [service.get("healthcheck", {}).get("test", []) for service in airflow_services]
    commands = [service["command"] for service in airflow_services] + [c[2:] for c in checks if "airflow" in c]
    assert len(commands) == 8
    for command in commands:
        assert callable(get_parser().parse_args(command).func)


def test_airflow_knows_every_setting(settings):
    from airflow.configuration import retrieve_configuration_description

    sections = retrieve_configuration_description()
    known = {f"AIRFLOW__{name}__{key}".upper() for name, section in sections.items() for key in section["options"]}
    assert {name for name in settings if name.startswith("AIRFLOW__")} <= known


def test_the_extractors_are_those_that_the_examples_are_tested_with(settings):
    assert settings["AIRFLOW__OPENLINEAGE__EXTRACTORS"].split("; ") == examples.EXTRACTORS


def test_events_go_through_lasting_spools_to_the_store_and_to_marquez(services, settings, tmp_path):
    from openlineage.client.transport import get_default_factory

    spools = json.loads(settings["AIRFLOW__OPENLINEAGE__TRANSPORT"])["transports"]
    volumes = {volume["target"]: volume["type"] for volume in services["airflow-scheduler"]["volumes"]}
    for spool in spools:
        assert volumes[spool["directory"]] == "volume"
        assert spool["directory"] in DOCKERFILE.split()
        built = get_default_factory().create(spool | {"directory": str(tmp_path / Path(spool["directory"]).name)})
        assert type(built).__name__ == "SpoolTransport"

    to_store, to_marquez = (spool["transport"] for spool in spools)
    marquez = yaml.safe_load((ROOT / "docker/marquez.yml").read_text())
    assert to_marquez["url"] == f"http://marquez:{marquez['server']['applicationConnectors'][0]['port']}"
    assert to_store == {"type": "airflow_ol_ext.transports.StoreTransport"}


def test_each_service_can_log_in_to_its_database_and_make_tables(settings, postgres_server):
    import psycopg

    marquez = yaml.safe_load((ROOT / "docker/marquez.yml").read_text())["db"]
    names = ("AIRFLOW_CONN_WAREHOUSE", "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "AIRFLOW__OL_EXT__STORE")
    urls = [urlsplit(settings[name]) for name in names]
    logins = [(url.username, url.password, url.path[1:]) for url in urls]
    logins.append((marquez["user"], marquez["password"], marquez["url"].rpartition("/")[2]))

    # The test server's own user is called airflow, so every name and password gets a prefix.
    script = re.sub(
        r"\b(airflow|warehouse|lineage|marquez)\b", r"compose_\1", (ROOT / "docker/databases.sql").read_text()
    )
    for statement in script.split(";")[:-1]:
        postgres_server.run(statement)
    for login in logins:
        user, password, name = (f"compose_{word}" for word in login)
        with psycopg.connect(
            host="127.0.0.1", port=postgres_server.port, user=user, password=password, dbname=name
        ) as db:
            assert db.execute("CREATE TABLE t AS SELECT 1").rowcount == 1
