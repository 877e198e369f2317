"""One real Airflow for all of these tests. It runs each DAG of dags_examples/ and tests/stack/dags/ once.

For a quick run, choose files by name: OL_EXT_STACK_DAGS=customer_revenue,deferral* pytest tests/stack/test_x.py
"""

import os
from fnmatch import fnmatch
from pathlib import Path

import pytest

from devstack import examples
from devstack.running import running_stack
from devstack.settings import section, settings_for_tests
from tests.support.dags import EXAMPLES

DAGS = Path(__file__).parent / "dags"
# Import paths of the extractors that the DAGs of tests/stack/dags/ need.
EXTRACTORS = []


def chosen_files():
    patterns = os.environ.get("OL_EXT_STACK_DAGS", "*").split(",")
    files = [*EXAMPLES.glob("*.py"), *DAGS.glob("*.py")]
    return [file for file in files if any(fnmatch(file.stem, pattern) for pattern in patterns)]


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    home, dags_folder = tmp_path_factory.mktemp("stack"), tmp_path_factory.mktemp("stack-dags")
    files = chosen_files()
    for file in [*files, *EXAMPLES.glob("*.sql"), *DAGS.glob("*.sql")]:
        (dags_folder / file.name).symlink_to(file)
    env = settings_for_tests() | section("openlineage", extractors=";".join(examples.EXTRACTORS + EXTRACTORS))
    env["PYTHONPATH"] = os.pathsep.join([str(EXAMPLES), str(DAGS)])
    with examples.running_services(files) as connections, running_stack(home, dags_folder, env=env | connections) as up:
        yield up


@pytest.fixture(scope="session")
def stack_run(stack):
    """The events, task states and logs of all the DAGs, as a ``RunResult``."""
    return stack.run()
