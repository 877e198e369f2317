"""What a test may find missing."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from devstack.needs import missing, need_module, need_program

__all__ = ["missing", "need_module", "need_program", "reference_data"]


def reference_data(name):
    """Other people's data (TPC queries, the OpenLineage schemas), which the project must pass its tests without."""
    folder = os.environ.get("OL_EXT_REFERENCE_DATA")
    if not folder or not (Path(folder) / name).exists():
        pytest.skip(f"set OL_EXT_REFERENCE_DATA to a folder that holds {name}")
    return Path(folder) / name


def hooks_record_sql():
    return find_spec("airflow.providers.common.sql.hooks.lineage") is not None
