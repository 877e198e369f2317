"""Keeps every test, and every process that one starts, away from the developer's own Airflow and cloud accounts."""

import os
import shutil
import tempfile
from pathlib import Path

from airflow_ol_ext._environment import prepare_home

NO_CLOUD = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_GCE_CHECK": "true",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
}
PERSONAL = ("AIRFLOW_CONN_", "AIRFLOW_VAR_", "AIRFLOW__", "AWS_PROFILE", "AWS_SESSION", "GOOGLE_APPLICATION_CRED")

pytest_plugins = ["tests.support.servers.fixtures"]

HOME = Path(tempfile.mkdtemp(prefix="airflow-ol-ext-tests-"))


def isolate():
    for name in [name for name in os.environ if name.startswith(PERSONAL)]:
        del os.environ[name]
    environment = prepare_home(HOME) | NO_CLOUD
    # The client's tests choose their own configuration file.
    del environment["OPENLINEAGE_CONFIG"]
    os.environ.clear()
    os.environ.update(environment)


# Airflow reads its settings when it is imported, which can be before any fixture runs.
isolate()


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)
