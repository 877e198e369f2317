"""The environment of a throwaway Airflow: the user's connections and variables, and nothing of their deployment."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

AUTO_EXTRACTOR = "airflow_ol_ext.extractors.AutoExtractor"
EXTRACTORS = "AIRFLOW__OPENLINEAGE__EXTRACTORS"

# Any of these may point at a real metadata database, secrets store, log bucket or lineage backend.
_DEPLOYMENT = ("AIRFLOW__", "_AIRFLOW", "AIRFLOW_HOME", "AIRFLOW_CONFIG", "OPENLINEAGE")
# These only shape the events.
_KEPT = (
    "AIRFLOW__OL_EXT__",
    EXTRACTORS,
    "AIRFLOW__OPENLINEAGE__NAMESPACE",
    "AIRFLOW__OPENLINEAGE__CUSTOM_RUN_FACETS",
    "AIRFLOW__OPENLINEAGE__DISABLED_FOR_OPERATORS",
    "AIRFLOW__OPENLINEAGE__DISABLE_SOURCE_CODE",
)


def without_deployment(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value for name, value in environment.items() if name.startswith(_KEPT) or not name.startswith(_DEPLOYMENT)
    }


def prepare_home(home: Path) -> dict[str, str]:
    """Make ``home`` an Airflow home, and return the whole environment of a process that uses it."""
    (home / "dags").mkdir(parents=True, exist_ok=True)
    # Without these, Airflow takes time to write its own, and the client reads the user's openlineage.yml.
    (home / "airflow.cfg").touch()
    (home / "openlineage.yml").write_text("filters: []\n")
    return without_deployment(os.environ) | {
        "AIRFLOW_HOME": str(home),
        "OPENLINEAGE_CONFIG": str(home / "openlineage.yml"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE": "False",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
        "AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACK_DEPTH": "50",
        "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "False",
        "AIRFLOW__EMAIL__EMAIL_BACKEND": "airflow_ol_ext.compat.dag_test.send_no_email",
        "AIRFLOW__DATAHUB__ENABLED": "False",
        "AIRFLOW__DATAHUB__DISABLE_OPENLINEAGE_PLUGIN": "False",
        "SCARF_ANALYTICS": "false",
        "DO_NOT_TRACK": "true",
        "PYTHONUNBUFFERED": "1",
    }


def lineage_settings(events_file: Path, *, stock: bool) -> dict[str, str]:
    return {
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(
            {"type": "file", "log_file_path": str(events_file), "append": True}
        ),
        EXTRACTORS: "" if stock else with_ours(os.environ.get(EXTRACTORS, "")),
        # An event that takes longer is lost, and a laptop may be slow.
        "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "60",
        # Airflow 3 serves dag.test() from a thread. A fork has no such thread, and would wait for it for ever.
        "AIRFLOW__OPENLINEAGE__EXECUTE_IN_THREAD": "True",
    }


def connection_variables(connections: Mapping[str, str | Mapping[str, Any]]) -> dict[str, str]:
    """``AIRFLOW_CONN_*`` variables, from URIs or from dictionaries of a connection's fields."""
    return {
        f"AIRFLOW_CONN_{conn_id.upper()}": connection if isinstance(connection, str) else json.dumps(dict(connection))
        for conn_id, connection in connections.items()
    }


def with_ours(extractors: str) -> str:
    if "airflow_ol_ext.extractors." in extractors:
        return extractors
    return ";".join(filter(None, [extractors.strip("; "), AUTO_EXTRACTOR]))
