"""Runs a function as a watched task in this process, and gives its last event."""

from contextlib import contextmanager

from airflow_ol_ext import capture
from tests.python_tasks.running import last_event, python_task


@contextmanager
def watching(task=None):
    task = task or python_task()
    capture.start(task)
    try:
        yield task
    finally:
        capture.stop()


def event_of(function, moment="complete"):
    with watching(python_task(function)) as task:
        function()
    return last_event(moment, task)
