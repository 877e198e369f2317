"""Starting Airflow from inside a task, as ``doctor`` and ``replay`` do when a DAG runs them."""

import os

_BLOCKED_DATABASE = "airflow-db-not-allowed:"
_EMPTY_DATABASE = "sqlite://"


def environment_for_airflow() -> dict[str, str]:
    """Airflow 3 keeps a task from the metadata database with a URL on which ``import airflow`` fails in a new process.

    An empty database in memory keeps it away just the same.
    """
    return {
        name: _EMPTY_DATABASE if value.startswith(_BLOCKED_DATABASE) else value for name, value in os.environ.items()
    }


def has_metadata_database() -> bool:
    return os.environ.get("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN") != _EMPTY_DATABASE
