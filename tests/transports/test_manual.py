"""The examples on the pages about the client, the transports, outages and secrets."""

import configparser
import inspect
import json
import re

import pytest
import yaml
from openlineage.client import facet_v2
from openlineage.client.transport import get_default_factory

from airflow_ol_ext import events, transports
from airflow_ol_ext.secrets import scrub_sql
from tests.support.dags import ROOT
from tests.transports.test_in_airflow import HAS_TRANSFORM


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def test_the_clients_examples_run(monkeypatch, backend):
    monkeypatch.setenv("OPENLINEAGE_URL", backend.url)
    exec("\n".join(blocks("reference/client.md", "python")), {})
    assert [event["eventType"] for event in backend.accepted] == ["START", "COMPLETE"]


def test_the_listed_facets_exist():
    listed = re.findall(r"`([a-z_]+)\.(\w+Facet)`", page("reference/client.md"))
    assert len(listed) == 14
    assert all(hasattr(getattr(facet_v2, module), name) for module, name in listed)


@pytest.mark.parametrize("name", ["reference/transports.md", "guides/outages.md", "guides/secrets.md"])
def test_the_configs_can_be_built(name, caplog):
    parser = configparser.ConfigParser()
    parser.read_string(*blocks(name, "ini"))
    configs = [json.loads(parser["openlineage"]["transport"])]
    configs += [yaml.safe_load(block)["transport"] for block in blocks(name, "yaml")]
    for config in configs:
        if HAS_TRANSFORM or config["type"] != "transform":
            assert get_default_factory().create(config).kind != "console"
    assert "unknown setting" not in caplog.text


def test_the_sql_examples():
    rows = re.findall(r"^\| `([A-Z].*)` \| `(.*)` \|$", page("guides/secrets.md"), re.MULTILINE)
    assert len(rows) == 10
    assert [(written, scrub_sql(written)) for written, _ in rows] == rows


def test_every_public_name_and_setting_is_described():
    text = page("reference/client.md") + page("reference/transports.md")
    classes = transports.HttpTransport, transports.SpoolTransport
    settings = [f"`{name}`" for kind in classes for name in list(inspect.signature(kind.__init__).parameters)[1:]]
    assert [name for name in [*events.__all__, *transports.__all__, *settings] if name not in text] == []
