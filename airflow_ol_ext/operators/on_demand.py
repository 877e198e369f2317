"""What a built-in entry needs only while its task runs. The scheduler loads every entry, and describes no task."""

from importlib import import_module
from typing import Any


def make_hook(path: str, *arguments: Any, **options: Any) -> Any:
    """The operator that is running has imported this provider already."""
    module, _, name = f"airflow.providers.{path}".rpartition(".")
    return getattr(import_module(module), name)(*arguments, **options)


def services() -> Any:
    return import_module("airflow_ol_ext.databases.services")
