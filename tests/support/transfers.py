"""Making real transfer operators, and reading their events."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tests.support.needs import missing, need_module

# Those that every environment has come first.
PROVIDERS = ["common.sql", "common.io", "amazon", "snowflake", "apache.hive", "ftp", "google", "microsoft.azure"]
PROVIDERS += ["mysql", "oracle", "presto", "sftp", "teradata", "trino"]


@cache
def modules_by_class(provider):
    """Where each operator of a provider is, found without importing any: some import other providers."""
    try:
        folder = Path(find_spec(f"airflow.providers.{provider}").origin).parent
    except (AttributeError, ImportError):
        return missing(f"the provider {provider}")
    files = sorted([*folder.rglob("transfers/*.py"), *folder.rglob("operators/*.py")])
    return {
        name: ".".join(["airflow.providers", provider, *file.relative_to(folder).with_suffix("").parts])
        for file in files
        for name in re.findall(r"^class (\w+Operator|GenericTransfer)\(", file.read_text(), re.MULTILINE)
    }


def operator_class(name):
    modules = (modules_by_class(provider).get(name) for provider in PROVIDERS)
    return getattr(need_module(next(filter(None, modules))), name)


def transfer(name, /, **arguments):
    return operator_class(name)(task_id="move", **arguments)


def connect(monkeypatch, **connections):
    """Each is a test server, or a connection's fields."""
    for conn_id, to in connections.items():
        environment = {f"AIRFLOW_CONN_{conn_id.upper()}": json.dumps(to)} if isinstance(to, dict) else to.env(conn_id)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)


def full_names(datasets):
    return sorted(f"{dataset['namespace']} {dataset['name']}" for dataset in datasets)


def edges(event):
    """``target <- field`` for each DIRECT edge, with its subtype unless that is IDENTITY."""
    return {
        f"{column} <- {field['field']} {step['subtype']}".removesuffix(" IDENTITY")
        for output in event["outputs"]
        for column, entry in output.get("facets", {}).get("columnLineage", {}).get("fields", {}).items()
        for field in entry["inputFields"]
        for step in field.get("transformations", ())
        if step["type"] == "DIRECT"
    }
