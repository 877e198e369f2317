"""The libraries that `capture` wraps. An entry there has a ``wrap(module)``, and is imported with its library."""

from typing import NamedTuple


class Library(NamedTuple):
    name: str
    """For ``[ol_ext] capture``."""
    module: str
    entry: str
    conn_types: tuple[str, ...] = ()
    """Those of the Airflow connections whose hooks use it."""


AIRFLOW = (
    Library("hooks", "airflow.providers.common.sql.hooks.lineage", "hooks"),
    Library("connections", "airflow.sdk.definitions.connection", "connections"),
    Library("connections", "airflow.models.connection", "connections"),
)
"""These only listen to what Airflow says by itself, so the setting does not apply."""

LIBRARIES = (
    Library("processes", "multiprocessing.process", "processes"),
    Library("processes", "airflow.providers.standard.operators.python", "processes"),
    Library("processes", "airflow.operators.python", "processes"),
    # Drivers
    Library("psycopg", "psycopg", "drivers.psycopg", ("postgres",)),
    Library("psycopg2", "psycopg2", "drivers.psycopg2", ("postgres",)),
    Library("sqlite3", "sqlite3", "drivers.sqlite3", ("sqlite",)),
    # Clients and data frames
    # Programs
)
