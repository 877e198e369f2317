"""Names that moved from Airflow's core into the Task SDK, at various points of Airflow 3."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def moved_to_sdk(module: str, name: str) -> Any:
    try:
        return getattr(import_module(f"airflow.sdk.{module}"), name)
    except (ImportError, AttributeError):
        return getattr(import_module(f"airflow.{module}"), name)


def read_option(section: str, key: str) -> str:
    return str(moved_to_sdk("configuration", "conf").get(section, key, fallback="") or "")
