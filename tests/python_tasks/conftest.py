import pytest

from tests.support.shop import configure, shop  # noqa: F401


@pytest.fixture
def collector():
    """All that the test does is a watched task's. `last_event` ends it."""
    from airflow_ol_ext import capture
    from tests.python_tasks.running import begin_task

    begin_task()
    yield
    capture.stop()
