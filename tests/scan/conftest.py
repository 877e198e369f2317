"""One scan of the DAGs in dags/, which all these tests share."""

from pathlib import Path

import pytest

from airflow_ol_ext.scan import options_from, scan_folder
from tests.scan.reading import Scanned

FOLDER = Path(__file__).parent / "project" / "dags"


@pytest.fixture(scope="session")
def scanned():
    return Scanned(scan_folder(FOLDER, options_from(None, FOLDER)))
