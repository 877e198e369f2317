"""Airflow's metrics client, which moved into the Task SDK during Airflow 3."""

import logging
from datetime import timedelta
from importlib import import_module
from typing import Any

log = logging.getLogger(__name__)


def count(name: str) -> None:
    _send("incr", name)


def time(name: str, seconds: float) -> None:
    _send("timing", name, timedelta(seconds=seconds))


def _send(method: str, name: str, *values: object) -> None:
    try:
        getattr(_client(), method)(f"ol_ext.{name}", *values)
    except Exception:
        log.debug("Could not send the metric ol_ext.%s", name, exc_info=True)


def _client() -> Any:
    # The provider's adapter has already picked the right one for this Airflow.
    return import_module("airflow.providers.openlineage.plugins.adapter").Stats
